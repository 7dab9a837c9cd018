//! The kinds whose controllers do not run here, against their real CRDs and the real Kueue. No pod is made.

use crate::support::*;

#[test]
fn each_waits_whole_is_explained_and_holds_up_an_uninstall() {
    let cluster = Cluster::start();
    for crds in ["jobset", "kuberay", "other-kinds"] {
        cluster.install_crds(crds).unwrap();
    }
    let (train_job, runtime) = Work::train_job();
    cluster.create(&runtime);
    let all = [Work::ray_service(), Work::mpi_job(), train_job, Work::app_wrapper(), Work::spark_application()];
    let mut all: Vec<_> = all.into_iter().chain(Work::training_jobs()).collect();
    // The status names the first few.
    all.sort_by(|a, b| a.kind().cmp(b.kind()));
    let integrations: Vec<_> = all.iter().map(|work| work.integration).chain(["batch/job"]).collect();
    cluster.install("");
    assert_eq!(cluster.deploy(&one_queue(4, &json!({"integrations": integrations})))["warnings"], Value::Null);

    for (index, work) in all.iter().enumerate() {
        let holder = format!("holder-{index}");
        cluster.submit_running(&holder, "a", &json!({GPU: 2}));
        cluster.create(&work.in_queue("a"));
        assert_has(&cluster.await_why(&work.target(), "Waiting", "QuotaInUse"), "It needs 3 nvidia.com/gpu");
        cluster.finish(&holder);
        cluster.await_why(&work.target(), "NotWaiting", "Admitted");
        work.delete(&cluster);
    }
    assert_eq!(cluster.events_in_ml(), [""; 0]);

    // With no Workload, since its priority class is missing, only its own fields tell that it waits.
    for work in &all {
        cluster.create(&with_label(work.in_queue("a"), PRIORITY_LABEL, "later"));
        cluster.await_why(&work.target(), "Stuck", "PriorityClassNotFound");
    }
    cluster.delete(ADDON, NAME);
    for work in &all {
        let name = format!("{} ml/work", work.kind());
        cluster.await_status(&format!("the uninstall waits for {name}"), |status| {
            status["message"].text().contains(&name)
        });
        work.delete(&cluster);
    }
    cluster.await_gone(ADDON, NAME);
}

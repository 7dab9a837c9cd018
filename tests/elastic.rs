//! A Job that grows and shrinks while it runs.

use crate::support::*;

#[test]
fn an_elastic_job_grows_and_shrinks_within_its_quota() {
    let cluster = Cluster::deployed(&queues(&json!([{"name": "training", "quota": {"gpu": 4}}])));
    let tenant = cluster.tenant();
    let resize = |pods: u32| {
        cluster.kubectl(&format!(r#"patch job elastic -n ml {tenant} -p {{"spec":{{"parallelism":{pods}}}}}"#)).ok();
    };
    let running = || -> Vec<_> {
        let own = cluster.pods_labelled("job-name", "elastic").into_iter();
        own.filter(|pod| pod["status"]["phase"] == "Running").map(|pod| pod["metadata"]["uid"].clone()).collect()
    };
    let await_size = |pods: usize| {
        eventually(&format!("{pods} pods run"), || running().len() == pods);
        cluster.await_why("job/elastic", "NotWaiting", "Admitted");
    };
    cluster.kubectl(&format!("create -f examples/workloads/elastic-job.yaml {tenant}")).ok();
    await_size(1);
    let first = running().remove(0);
    resize(2);
    await_size(2);

    cluster.submit_running("other", "training", &json!({GPU: 1}));
    resize(4);
    assert_has(
        &cluster.await_why("job/elastic", "Waiting", "QuotaInUse"),
        "this is about what it asks for now. It needs 2 nvidia.com/gpu, and ClusterQueue training uses 3",
    );
    throughout(2, "it keeps its size", || running().len() == 2);
    cluster.finish("other");
    await_size(4);
    assert!(running().contains(&first));
    assert_eq!(cluster.events("elastic"), [""; 0]);

    resize(5);
    assert_has(&cluster.await_stuck("job/elastic", "CannotGrow"), "At its new size it needs 5 nvidia.com/gpu");
    assert_eq!(running().len(), 4);

    resize(1);
    await_size(1);
    cluster.submit_running("fills-the-rest", "training", &json!({GPU: 3}));
    cluster.submit("next", "training", &json!({GPU: 1}));
    assert_has(
        &cluster.await_why("job/next", "Waiting", "QuotaInUse"),
        "Job ml/fills-the-rest holds 3 and Job ml/elastic holds 1.",
    );
}

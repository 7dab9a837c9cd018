//! What the rendered queues admit, with the real Kueue deciding.

use crate::support::*;

#[test]
fn a_job_waits_until_its_queue_has_room() {
    let cluster = Cluster::deployed(&queues(
        &json!([{"name": "cpus", "quota": {"cpu": 4}}, {"name": "gpus", "quota": {"gpu": 4}}]),
    ));
    for (queue, resource) in [("cpus", "cpu"), ("gpus", GPU)] {
        let (first, second) = (format!("{queue}-1"), format!("{queue}-2"));
        cluster.submit_running(&first, queue, &json!({resource: 3}));
        cluster.submit_waiting(&second, queue, &json!({resource: 3}));
        cluster.finish(&first);
        cluster.await_running(&second);
    }
    cluster.submit_running("mixed", "gpus", &json!({GPU: 1, "cpu": 8, "memory": "64Gi", "ephemeral-storage": "10Gi"}));
    cluster.finish("gpus-2");
    cluster.finish("mixed");
    cluster.submit_waiting("too-large", "gpus", &json!({GPU: 5}));

    let tolerations = |name: &str| cluster.job(name)["spec"]["template"]["spec"]["tolerations"].items().len();
    assert_eq!((tolerations("cpus-2"), tolerations("gpus-2")), (0, 1), "only GPU work is let onto GPU nodes");
}

#[test]
fn a_cohort_lends_idle_quota_and_no_more() {
    let cluster = Cluster::deployed(&queues(&json!([
        {"name": "small", "cohort": "c", "quota": {"gpu": 2, "cpu": 4}},
        {"name": "large", "cohort": "c", "quota": {"gpu": 6}},
        {"name": "none", "cohort": "c", "quota": {"gpu": 0}},
        {"name": "guest", "cohort": "c"},
    ])));
    cluster.submit_waiting("zero-cannot-borrow", "none", &json!({GPU: 1}));
    cluster.submit_running("zero-runs-cpu-work", "none", &json!({"cpu": 8}));
    cluster.submit_waiting("above-cpu-limit", "small", &json!({"cpu": 5}));
    cluster.submit_running("borrower", "small", &json!({GPU: 5}));
    cluster.submit_running("unset-borrows", "guest", &json!({GPU: 3}));
    cluster.submit_waiting("lender", "large", &json!({GPU: 4}));
    cluster.finish("borrower");
    cluster.await_running("lender");
}

#[test]
fn six_and_six_on_eight_gpus_never_admit_more_than_eight() {
    let cluster = Cluster::deployed(&queues(
        &json!([{"name": "a", "cohort": "c", "quota": {"gpu": 6}}, {"name": "b", "cohort": "c", "quota": {"gpu": 6}}]),
    ));
    assert_has(&cluster.await_warning("GpuOvercommitted"), "a from 6 to 4 and b from 6 to 4");
    cluster.submit_running("a-six", "a", &json!({GPU: 6}));
    cluster.submit_waiting("b-six", "b", &json!({GPU: 6}));
    cluster.submit_running("b-two", "b", &json!({GPU: 2}));
    cluster.submit_waiting("ninth", "b", &json!({GPU: 1}));
    cluster.delete(JOB, "ml/ninth");
    cluster.finish("a-six");
    cluster.await_running("b-six");

    cluster.create(&node("gpu-2", 4));
    eventually("the cut is lifted", || cluster.quota("a", GPU) == "6" && cluster.status()["warnings"].is_null());
}

#[test]
fn lower_priority_evicts_and_never_waits() {
    let cluster = Cluster::deployed(&queues(
        &json!([{"name": "evicts", "quota": {"gpu": 4}}, {"name": "waits", "quota": {"gpu": 4}, "preemption": "Never"}]),
    ));
    cluster.create(&object(PRIORITY_CLASS, "urgent", &json!({"value": 1000, "preemptionPolicy": "Never"})));
    for queue in ["evicts", "waits"] {
        cluster.submit_running(&format!("{queue}-low"), queue, &json!({GPU: 4}));
        cluster
            .create(&with_pods(gpu_job(&format!("{queue}-high"), queue, 4), &json!({"priorityClassName": "urgent"})));
    }
    cluster.await_running("evicts-high");
    assert_eq!(cluster.job("evicts-low")["spec"]["suspend"], true);
    cluster.await_waiting("waits-high");
    assert!(cluster.has_run_undisturbed("waits-low"));
}

#[test]
fn gang_scheduling_requeues_a_job_that_never_starts_and_spares_earlier_work() {
    let cluster = Cluster::deployed(&one_queue(8, &json!({})));
    cluster.submit_long_started("earlier", "a");
    cluster.deploy(&one_queue(8, &json!({"gangScheduling": {"enabled": true, "timeout": "1m"}})));

    cluster.create(&never_ready(gpu_job("stuck", "a", 2)));
    eventually("the Job is admitted", || cluster.has_run_undisturbed("stuck"));
    cluster.submit_running("not-blocked", "a", &json!({GPU: 2}));
    eventually("it is evicted", || {
        cluster.workload("stuck")["status"].condition("Evicted")["reason"] == "PodsReadyTimeout"
    });
    eventually("it is suspended", || cluster.job("stuck")["spec"]["suspend"] == true);
    assert_eq!(cluster.workload("stuck")["status"]["requeueState"]["count"], 1);
    eventually("it is admitted again", || cluster.job("stuck")["spec"]["suspend"] == false);
    assert!(cluster.has_run_undisturbed("earlier") && cluster.has_run_undisturbed("not-blocked"));
}

#[test]
fn every_example_is_accepted_everywhere_and_admits_a_job() {
    let cluster = Cluster::installed("");
    let files = files_in("examples");
    assert!(files.len() >= 4);
    for (index, file) in files.iter().enumerate() {
        cluster.apply_example(file);
        for queue in cluster.names(LOCAL_QUEUE) {
            let name = format!("{queue}-{index}");
            cluster.submit_running(&name, &queue, &json!({"cpu": 1, GPU: u32::from(queue != "preprocessing")}));
            cluster.finish(&name);
        }
    }
    let created = cluster.kubectl("create -f examples/workloads/job.yaml -o name").ok();
    eventually("the example Job runs", || {
        cluster.job(created.trim().rsplit('/').next().unwrap())["status"]["ready"] == 3
    });
}

//! Resources that Kueue charges as others.

use crate::support::*;

const SLICE: &str = "nvidia.com/mig-1g.10gb";

#[test]
fn transformed_work_is_charged_and_explained_in_what_the_quota_counts() {
    let cluster = Cluster::installed("");
    cluster.create(&merged(node("mig-1", 1), &json!({"status": {"capacity": {GPU: "0", SLICE: "14"}}})));
    let mut spec = cluster.apply_example("examples/fleet/gpu-memory.yaml");
    assert_eq!(cluster.status()["warnings"], Value::Null);
    cluster.submit_running("whole", "training", &json!({GPU: 2}));
    cluster.submit_running("slices", "training", &json!({SLICE: 3}));
    cluster.submit("huge", "training", &json!({GPU: 3}));
    assert_has(
        &cluster.await_stuck("job/huge", "ExceedsQuota"),
        "It needs 240 example.com/gpu-memory (in which Kueue charges nvidia.com/gpu and",
    );
    cluster.delete(JOB, "ml/huge");
    let model = replicated(DEPLOYMENT, "ml/llm", "training", 1, &json!({GPU: 3}));
    assert_has(
        &cluster.sandbox.create(&model, true).unwrap_err().to_string(),
        "One replica needs 240 example.com/gpu-memory",
    );

    // In a strict queue Kueue never adds up the work behind the first.
    spec["configuration"]["workloadQueueing"]["clusterQueues"][0]["queueing"] = json!("StrictFIFO");
    cluster.deploy(&spec);
    cluster.submit_waiting("first", "training", &json!({GPU: 1}));
    cluster.await_next_second("first");
    cluster.submit("small", "training", &json!({SLICE: 1}));
    cluster.submit("large", "training", &json!({SLICE: 2}));
    assert_has(
        &cluster.await_why("job/first", "Waiting", "QuotaInUse"),
        "uses 190 with a quota of 200: Job ml/whole holds 160 and Job ml/slices holds 30.",
    );
    cluster.await_why("job/small", "Waiting", "BehindOthers");
    assert_has(&cluster.await_why("job/large", "Waiting", "QuotaInUse"), "It needs 20 example.com/gpu-memory");
    throughout(5, "nothing is called stuck", || {
        cluster.events("small").is_empty() && cluster.events("large").is_empty()
    });
    cluster.finish("whole");
    for name in ["first", "small", "large"] {
        cluster.await_running(name);
    }
}

/// Behind the head of a strict queue Kueue adds up nothing, so that the first answer is ours alone.
#[test]
fn our_charge_is_kueues_own() {
    const CREDITS: &str = "example.com/credits";
    let rules = json!([
        {"input": "example.com/a", "strategy": "Replace", "outputs": {CREDITS: "0.3"}},
        {"input": "example.com/b", "strategy": "Replace", "multiplyBy": "example.com/a", "outputs": {CREDITS: 7}},
        {"input": "cpu", "outputs": {CREDITS: "1500m"}},
    ]);
    let settings = json!({
        "gpuResource": CREDITS,
        "gpuCapacity": 1,
        "clusterQueues": [{"name": "a", "quota": {"gpu": 1}, "queueing": "StrictFIFO"}],
        "kueueConfiguration": {"resources": {"transformations": rules}},
    });
    let cluster = Cluster::deployed(&one_queue(1, &settings));
    cluster.submit_waiting("head", "a", &json!({"cpu": 2}));
    cluster.await_next_second("head");
    let jobs = samples(5, 8, &(2..4u32, 1..5u32, 0..3u32, 1..3000u32));
    let mut ours = Vec::new();
    for (index, (pods, a, b, millis)) in jobs.into_iter().enumerate() {
        let requests = json!({"example.com/a": a, "example.com/b": b, "cpu": format!("{millis}m")});
        cluster.create(&merged(job(&format!("ml/j{index}"), "a", &requests), &json!({"spec": {"parallelism": pods}})));
        ours.push(cluster.await_why(&format!("job/j{index}"), "Stuck", "ExceedsQuota"));
        assert_eq!(cluster.workload(&format!("j{index}"))["status"]["resourceRequests"], Value::Null);
    }
    cluster.deploy(&merged(one_queue(1, &settings), &queues(&json!([{"name": "a", "quota": {"gpu": 1}}]))));
    for (index, ours) in ours.iter().enumerate() {
        cluster.await_waiting(&format!("j{index}"));
        let kueues = &cluster.workload(&format!("j{index}"))["status"]["resourceRequests"][0]["resources"][CREDITS];
        assert_has(ours, &format!("It needs {} {CREDITS}", kueues.text()));
    }
}

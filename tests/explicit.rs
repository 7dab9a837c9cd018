//! Explicit queues, `kueueSpec` and `queuedNamespaces`, with the real Kueue deciding.

use crate::support::*;

fn in_flavor(resources: &Value) -> Value {
    json!({"flavors": [{"name": "any", "resources": resources}]})
}

fn with_flavor(cluster_queues: &Value, settings: &Value) -> Value {
    let flavors = json!({"flavors": [{"name": "any", "resource": "none", "tolerations": [{"operator": "Exists"}]}]});
    merged(merged(queues(cluster_queues), &queueing(&flavors)), &queueing(settings))
}

#[test]
fn an_explicit_quota_has_kueues_meaning_and_is_held_to_the_ceiling() {
    let spec = |gpus: u32| {
        let queues = json!([
            {"name": "a", "cohort": "c", "quota": in_flavor(&json!({GPU: 0, "ephemeral-storage": "1Gi"})), "labels": {"team": "a"}},
            {"name": "pool", "cohort": "c", "closed": true, "quota": in_flavor(&json!({GPU: gpus}))},
        ]);
        with_flavor(&queues, &json!({"builtInIgnoredResources": false}))
    };
    let cluster = Cluster::installed("");
    assert_has(
        &refuse(&cluster, &spec(9), "GpuQuotaAboveCapacity"),
        "clusterQueues[pool].quota.flavors[any].resources.nvidia.com/gpu is 9",
    );
    cluster.deploy(&spec(4));
    assert_eq!(cluster.names(FLAVOR), ["any"]);
    cluster.submit_running("zero-borrows", "a", &json!({GPU: 4}));
    for (name, queue, requests, reason) in [
        ("much-disk", "a", json!({"ephemeral-storage": "2Gi"}), "ExceedsQuota"),
        ("some-cpu", "a", json!({"cpu": 1}), "ResourceNotCovered"),
        ("to-the-lender", "pool", json!({GPU: 1}), "QueueClosed"),
    ] {
        cluster.submit_waiting(name, queue, &requests);
        cluster.await_stuck(&format!("job/{name}"), reason);
    }
    cluster.set_spec(&spec(2));
    assert_has(
        &cluster.await_warning("UsageAboveQuota"),
        "allows 2 nvidia.com/gpu in flavor any, and admitted work holds 4",
    );
    cluster.patch(CLUSTER_QUEUE, "pool", &json!({"spec": {"namespaceSelector": {}}}));
    cluster.patch(CLUSTER_QUEUE, "a", &json!({"metadata": {"labels": {"team": "b"}}}));
    eventually("both are repaired", || {
        cluster.get(CLUSTER_QUEUE, "pool")["spec"]["namespaceSelector"].is_null()
            && cluster.get(CLUSTER_QUEUE, "a")["metadata"]["labels"]["team"] == "a"
    });
}

#[test]
fn work_under_concurrent_admission_moves_to_the_preferred_flavor_and_counts_once() {
    let cluster = Cluster::installed("");
    for pool in ["reserved", "spot"] {
        cluster.create(&with_label(node(pool, 4), "example.com/pool", pool));
    }
    let spec = cluster.apply_example("examples/fleet/concurrent-admission.yaml");
    let pool = |name: &str| cluster.job(name)["spec"]["template"]["spec"]["nodeSelector"]["example.com/pool"].clone();
    cluster.submit_running("first", "training", &json!({GPU: 4}));
    eventually("the first is in the reserved pool", || pool("first") == "reserved" && cluster.is_running("first"));
    cluster.submit_running("second", "training", &json!({GPU: 4}));
    cluster.submit("third", "training", &json!({GPU: 4}));
    eventually("each has a variant for each flavor", || cluster.list(WORKLOAD).len() == 9);
    let why = cluster.await_why("job/third", "Waiting", "QuotaInUse");
    assert!(why.contains("holds 4") && why.contains("first in line"), "{why}");
    let queue = cluster.run("wq", "status -o json", "").json()["queues"][0].take();
    assert_eq!(
        json!([queue["admitted"], queue["waiting"], queue["resources"].each("used")[..2]]),
        json!([2, 1, ["4", "4"]])
    );
    assert_has(&cluster.run("wq", "status", "").ok(), "  in reserved  gpu      [##########]         4/4");

    cluster.delete(JOB, "ml/third");
    eventually("its Workloads have gone", || cluster.list(WORKLOAD).len() == 6);
    cluster.finish("first");
    eventually("the second has moved", || pool("second") == "reserved" && cluster.is_running("second"));
    let changed = replaced(&spec, "TryPreferredFlavors", "RetainFirstAdmission");
    assert_has(&refuse(&cluster, &changed, "CannotChange"), "Kueue does not let it change");
}

#[test]
fn only_the_selected_namespaces_are_queued_and_their_unlabelled_work_is_held() {
    let cluster = Cluster::installed("");
    cluster.kubectl("label namespace ml queued=yes").ok();
    cluster.create(&object(NAMESPACE, "free", &json!({})));
    cluster.deploy(&one_queue(
        4,
        &json!({"queuedNamespaces": {"selector": {"matchLabels": {"queued": "yes"}}, "unlabelledWork": true}}),
    ));
    cluster.await_kueue();
    cluster.create(&job("free/outside", "", &json!({"cpu": 1})));
    eventually("the Job outside runs", || cluster.get(JOB, "free/outside")["status"]["ready"] == 1);
    cluster.submit_waiting("unlabelled", "", &json!({"cpu": 1}));
    assert_has(
        &cluster.await_why("job/unlabelled", "Stuck", "QueueNotFound"),
        "It names no queue, and Kueue holds such work",
    );
    cluster.kubectl(&format!("label job unlabelled -n ml {QUEUE_LABEL}=a")).ok();
    cluster.await_running("unlabelled");
}

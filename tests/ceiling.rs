//! The ceiling on a live cluster, as its sources come, change and go.

use crate::support::*;

#[test]
fn a_pool_that_comes_later_is_picked_up_and_lowering_its_limit_only_warns() {
    let cluster = Cluster::installed("");
    cluster.delete(NODE, "gpu-1");
    cluster.set_down(Program::Operator, true);
    cluster.run("kubectl", "apply -f -", &addon(&one_queue(16, &json!({}))).to_string()).ok();
    assert_eq!(cluster.get(ADDON, NAME)["status"], json!({"observedGeneration": -1}));
    cluster.set_down(Program::Operator, false);
    assert_eq!(cluster.await_phase("Refused")["refusals"].each("reason"), ["NoGpuCapacity"]);

    cluster.create(&loose_crd(NODE_POOL));
    cluster.create(&node_pool("gpus", 8));
    cluster.await_status("the pool counts", |status| status["refusals"].each("reason") == ["GpuQuotaAboveCapacity"]);
    let set_limit = |gpus: u32| cluster.patch(NODE_POOL, "gpus", &json!({"spec": {"limits": {GPU: gpus}}}));
    set_limit(16);
    let status = cluster.await_phase("Deployed");
    assert_eq!(cluster.run("wq", "capacity -o json", "").json()["sources"][0], status["capacity"]["sources"][0]);

    set_limit(4);
    assert_has(&cluster.await_warning("GpuQuotaAboveCapacity"), "4 from NodePool gpus");
    assert_eq!(cluster.quota("a", GPU), "16");

    // A pool that cannot be read keeps its figure, across a restart, and lifts no refusal.
    cluster.set_spec(&one_queue(17, &json!({})));
    cluster.await_phase("Refused");
    let role = cluster.get(CLUSTER_ROLE, NAME);
    let rules: Vec<_> = role["rules"].items().iter().filter(|rule| rule["apiGroups"][0] != "karpenter.sh").collect();
    cluster.patch(CLUSTER_ROLE, NAME, &json!({"rules": rules}));
    cluster.restart_operator();
    let status = cluster
        .await_status("the failed read shows", |status| status["warnings"].to_string().contains("last good figures"));
    assert_eq!((status["phase"].text(), &status["capacity"]["atMost"]), ("Refused", &json!(4)));
}

#[test]
fn the_ceiling_holds_still_while_nodes_and_the_autoscaler_restart() {
    let cluster = Cluster::installed("");
    let [scaled, running] = autoscaled_group("kube-system");
    cluster.create(&scaled);
    cluster.create(&running);
    cluster.deploy(&json!({}));
    eventually("the group counts", || cluster.quota("default", GPU) == "20");

    let writes = cluster.operator_writes().len();
    let holds = |what: &str| {
        throughout(1, &format!("the ceiling holds through {what}"), || cluster.status()["capacity"]["atMost"] == 20);
    };
    for (what, patch) in [
        ("a device plugin restart", json!({"status": {"capacity": {GPU: "0"}, "allocatable": {GPU: "0"}}})),
        ("a cordon", json!({"spec": {"unschedulable": true}})),
        ("a node that is not Ready", json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}})),
    ] {
        cluster.patch(NODE, "gpu-1", &patch);
        holds(what);
    }
    cluster.delete(NODE, "scaled");
    holds("a group at zero");
    cluster.delete(CONFIG_MAP, "kube-system/cluster-autoscaler-status");
    cluster.await_warning("GpuCapacityUncertain");
    cluster.restart_operator();
    cluster.create(&merged(running.clone(), &json!({"data": {"status": "autoscalerStatus: Initializing"}})));
    holds("an autoscaler restart");
    cluster.apply(&running).unwrap();
    cluster.await_status("the warning clears", |status| status["warnings"].is_null());
    assert_eq!(cluster.changes_since(writes), [""; 0]);
}

#[test]
fn a_live_plan_needs_only_the_reader_role_and_agrees_with_one_from_files() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    let change = addon(&one_queue(6, &json!({}))).to_string();
    let user = cluster.user("ci");
    let denied = cluster.run("wq", &format!("plan -f - {user}"), &change);
    assert_eq!(denied.code, 2);
    assert_has(&denied.stderr, "ask for the ClusterRole workload-queueing-reader");

    cluster.grant("ci", "workload-queueing-reader");
    eventually("the role applies", || cluster.run("wq", &format!("plan -f - {user}"), &change).code == 0);
    let text = cluster.run("wq", &format!("plan -f - {user}"), &change).ok();
    assert_has(
        &text,
        "  ~ update ClusterQueue a\n      wq-gpu[nvidia.com/gpu].nominalQuota 4 -> 6\n  Kueue does not restart.",
    );
    assert!(!cluster.audit_log().unwrap().contains("serviceaccount:ml:ci"));

    let live = cluster.run("wq", "plan -f - -o json -n ml", &change).json();
    for format in ["yaml", "json"] {
        let saved = cluster.folder().join("cluster");
        std::fs::write(&saved, cluster.kubectl(&format!("get nodes,namespaces -o {format}")).ok()).unwrap();
        let from_files = wq(&format!("plan -f - -o json --cluster {}", saved.display()), &change).json();
        assert_eq!((&from_files["objects"], &from_files["capacity"]), (&live["objects"], &live["capacity"]));
    }
}

#[test]
fn a_remembered_figure_keeps_what_was_accepted_and_accepts_no_raise() {
    let cluster = Cluster::installed("");
    let [node, status] = autoscaled_group("kube-system");
    cluster.create(&node);
    cluster.create(&status);
    cluster.deploy(&one_queue(14, &json!({})));

    cluster.delete(CONFIG_MAP, "kube-system/cluster-autoscaler-status");
    cluster.await_warning("GpuCapacityUncertain");
    assert_has(&refuse(&cluster, &one_queue(18, &json!({})), "GpuQuotaAboveCapacity"), "as last read");
    assert_eq!(cluster.quota("a", GPU), "14");

    cluster.create(&status);
    cluster.await_phase("Deployed");
    assert_eq!(cluster.quota("a", GPU), "18");
}

#[test]
fn a_flavor_that_is_added_while_pools_cannot_be_read_stays_within_the_whole() {
    let cluster = Cluster::start();
    cluster.create(&loose_crd(NODE_POOL));
    cluster.create(&node_pool("gpus", 8));
    cluster.install("");
    assert_eq!(cluster.deploy(&one_queue(4, &json!({})))["capacity"]["atMost"], 16);
    let _revoked = cluster.revoke(&["list", "watch"], "karpenter.sh", "nodepools");
    cluster.restart_operator();
    cluster.await_warning("GpuCapacityUncertain");

    cluster.set_spec(&queueing(&json!({
        "flavors": [{"name": "g5", "nodeLabels": {"karpenter.k8s.aws/instance-family": "g5"}}],
        "clusterQueues": [{"name": "a", "quota": {"flavors": [{"name": "g5", "gpu": 100}]}}],
    })));
    let status = cluster.await_verdict();
    let at_most = &status["capacity"]["flavors"][0]["atMost"];
    assert!(at_most.as_u64().is_some_and(|gpus| gpus <= 16), "it is {} with {at_most}", status["phase"]);
    assert_eq!(status["refusals"].each("reason"), ["GpuQuotaAboveCapacity"]);
}

#[test]
fn a_compute_class_lets_the_default_queue_wake_a_pool_that_does_not_exist_yet() {
    const COMPUTE_CLASS: &str = "cloud.google.com/v1/ComputeClass";
    let cluster = Cluster::installed("");
    cluster.delete(NODE, "gpu-1");
    cluster.deploy(&json!({}));
    eventually("there are no GPUs", || cluster.quota("default", GPU) == "0");
    cluster.create(&loose_crd(COMPUTE_CLASS));
    let spec =
        json!({"nodePoolAutoCreation": {"enabled": true}, "priorities": [{"gpu": {"type": "nvidia-l4", "count": 1}}]});
    cluster.create(&object(COMPUTE_CLASS, "l4", &json!({"spec": spec})));
    cluster.create(&gpu_job("first", "default", 1));
    eventually("its pod asks for a node", || cluster.list(POD).iter().any(|pod| pod["metadata"]["namespace"] == "ml"));
    assert_eq!(cluster.status()["capacity"]["sources"][0]["name"], "ComputeClass/l4");
}

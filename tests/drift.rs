//! What is changed by hand is repaired, what others own survives, and at rest nothing is written.

use crate::support::*;

#[test]
fn drift_is_repaired_while_a_newer_spec_is_refused_and_across_a_restart() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    cluster.submit_running("running", "a", &json!({GPU: 3}));
    cluster.set_spec(&one_queue(16, &json!({})));
    cluster.await_phase("Refused");
    cluster.restart_operator();

    for (kind, path, field, edit) in [
        (CLUSTER_QUEUE, "a", "/spec/resourceGroups", json!({"spec": {"resourceGroups": []}})),
        (
            CLUSTER_QUEUE,
            "a",
            "/spec/namespaceSelector",
            json!({"spec": {"namespaceSelector": {"matchLabels": {"a": "b"}}}}),
        ),
        (FLAVOR, "wq-gpu", "/spec", json!({"spec": {"tolerations": null}})),
        (CLUSTER_ROLE, "kueue-clusterqueue-viewer-role", "/rules", json!({"rules": []})),
        (DEPLOYMENT, MANAGER, "/spec/replicas", json!({"spec": {"replicas": 0}})),
    ] {
        let before = cluster.get(kind, path);
        cluster.patch(kind, path, &edit);
        eventually(&format!("{path}{field} is repaired"), || {
            cluster.get(kind, path).pointer(field) == before.pointer(field)
        });
    }
    cluster.await_kueue();
    for (kind, path) in [(LOCAL_QUEUE, "ml/a"), (CLUSTER_QUEUE, "a"), (FLAVOR, "wq-gpu"), (MUTATING, KUEUE_WEBHOOKS)] {
        let uid = cluster.get(kind, path)["metadata"]["uid"].clone();
        cluster.delete(kind, path);
        eventually(&format!("{path} is made again"), || {
            ![uid.clone(), Value::Null].contains(&cluster.get(kind, path)["metadata"]["uid"])
        });
    }
    cluster.deploy(&one_queue(4, &json!({})));
    cluster.submit_waiting("still-counted", "a", &json!({GPU: 2}));
    cluster.submit_running("fits", "a", &json!({GPU: 1}));
    assert!(cluster.has_run_undisturbed("running"));
}

#[test]
fn other_writers_fields_survive_and_at_rest_only_the_lease_is_written() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    // As AKS does.
    let exclusion = json!({"matchExpressions": [{"key": "control-plane", "operator": "NotIn", "values": ["true"]}]});
    let mut webhooks = cluster.get(MUTATING, KUEUE_WEBHOOKS)["webhooks"].clone();
    for webhook in webhooks.as_array_mut().unwrap() {
        webhook["namespaceSelector"] = exclusion.clone();
    }
    cluster.patch(MUTATING, KUEUE_WEBHOOKS, &json!({"webhooks": webhooks}));
    cluster.patch(CLUSTER_QUEUE, "a", &json!({"metadata": {"labels": {"team": "x"}}, "spec": {"stopPolicy": "Hold"}}));
    let certificate = || cluster.get(SECRET, "kueue-system/kueue-webhook-server-cert")["data"].clone();
    let issued = certificate();

    cluster.deploy(&one_queue(6, &json!({"integrations": ["batch/job", "pod"]})));
    let webhooks = cluster.get(MUTATING, KUEUE_WEBHOOKS);
    let for_jobs = webhooks["webhooks"].items().iter().find(|webhook| webhook["name"] == "mjob.kb.io").unwrap();
    assert!(for_jobs["namespaceSelector"] == exclusion && for_jobs["clientConfig"]["caBundle"].is_string());
    assert!(issued.is_object() && certificate() == issued);
    let queue = cluster.get(CLUSTER_QUEUE, "a");
    assert_eq!((queue["spec"]["stopPolicy"].text(), queue["metadata"]["labels"]["team"].text()), ("Hold", "x"));
    cluster.patch(CLUSTER_QUEUE, "a", &json!({"spec": {"stopPolicy": "None"}}));

    cluster.await_status("the queues are Active", |status| status["queues"]["active"] == 2);
    let writes = cluster.await_rest();
    cluster.submit_running("comes-and-goes", "a", &json!({GPU: 1}));
    cluster.finish("comes-and-goes");
    cluster.patch(NODE, "gpu-1", &json!({"status": {"conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": "2026-01-01T00:00:00Z"}]}}));
    cluster.restart_operator();
    throughout(10, "nothing is written", || cluster.operator_writes().len() == writes);
    assert!(
        cluster.audit_log().unwrap().contains("workload-queueing/leases/workload-queueing"),
        "the log misses writes"
    );
}

#[test]
fn a_pause_or_a_lost_state_stops_the_operator_from_changing_anything() {
    let cluster = Cluster::deployed(&queues(&json!([{"name": "a"}, {"name": "b"}])));
    cluster.annotate("paused", Some("true"));
    cluster.await_status("it is paused", |status| status.condition("Ready")["reason"] == "Paused");
    let writes = cluster.operator_writes().len();
    cluster.delete(LOCAL_QUEUE, "ml/a");
    cluster.set_spec(&queues(&json!([{"name": "a"}, {"name": "b", "quota": {"gpu": 2}}])));
    assert_eq!(cluster.await_phase("Deploying").condition("Ready")["status"], "False");
    assert!(
        cluster.operator_writes()[writes..]
            .iter()
            .all(|write| write.ends_with("/status") || write.ends_with("/events"))
    );
    cluster.annotate("paused", None);
    cluster.await_phase("Deployed");
    assert!(cluster.has(LOCAL_QUEUE, "ml/a") && cluster.quota("b", GPU) == "2");

    cluster.set_spec(&one_queue(16, &json!({})));
    cluster.await_phase("Refused");
    let writes = cluster.operator_writes().len();
    cluster.patch(CONFIG_MAP, STATE, &json!({"binaryData": {"state.json.gz": "AAAA"}}));
    assert_has(cluster.await_phase("Failed")["message"].text(), "cannot read the state");
    cluster.delete(CONFIG_MAP, STATE);
    cluster.await_phase("Refused");
    assert_eq!(cluster.changes_since(writes), [""; 0]);
    cluster.deploy(&one_queue(4, &json!({})));
    assert_eq!(cluster.names(CLUSTER_QUEUE), ["a"]);
}

#[test]
fn a_queue_that_the_api_server_rejects_fails_at_once_and_holds_up_nothing_else() {
    let cluster = Cluster::deployed(&queues(&json!([{"name": "old"}])));
    let rule = json!({"apiGroups": ["kueue.x-k8s.io"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": ["localqueues"]});
    let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "object.metadata.name != 'banned'", "message": "against policy"}]});
    cluster.create(&object(POLICY, "names", &json!({"spec": policy})));
    cluster.create(&object(
        POLICY_BINDING,
        "names",
        &json!({"spec": {"policyName": "names", "validationActions": ["Deny"]}}),
    ));
    eventually("the policy applies", || {
        cluster.sandbox.create(&object(LOCAL_QUEUE, "ml/banned", &json!({})), true).is_err()
    });

    cluster.set_spec(&queues(&json!([{"name": "banned"}, {"name": "fine"}])));
    assert_has(cluster.await_phase("Failed")["message"].text(), "cannot apply LocalQueue ml/banned");
    eventually("the rest is done", || cluster.names(LOCAL_QUEUE) == ["fine"] && !cluster.has(CLUSTER_QUEUE, "old"));
    cluster.await_rest();
    cluster.deploy(&queues(&json!([{"name": "fine"}])));
}

#[test]
fn a_deployment_with_a_name_like_kueues_does_not_stop_its_repair() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    cluster.create(&replicated(DEPLOYMENT, "kueue-system/a-kueue-ui-controller-manager", "", 0, &json!({})));
    cluster.patch(DEPLOYMENT, MANAGER, &json!({"spec": {"replicas": 0}}));
    eventually("Kueue is repaired", || cluster.get(DEPLOYMENT, MANAGER)["spec"]["replicas"] == 1);
    assert_eq!(cluster.deploy(&one_queue(6, &json!({})))["warnings"], Value::Null);
    assert_eq!(cluster.quota("a", GPU), "6");
}

#[test]
fn only_the_operators_repeat_of_a_manifest_goes_past_kueues_webhook() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    let operator = format!("--as=system:serviceaccount:{NAME}:{NAME}");
    let is_checked = |user: &str, annotation: &str| {
        let output =
            cluster.kubectl(&format!("annotate clusterqueue a {annotation} --overwrite --dry-run=server {user}"));
        assert_eq!(output.code != 0, output.stderr.contains("vclusterqueue.kb.io"), "{}", output.stderr);
        output.code != 0
    };
    cluster.set_down(Program::Kueue, true);
    eventually("the admin's write needs Kueue", || is_checked("", "example.com/note=x"));
    assert!(is_checked(&operator, "platform.astropulse.io/applied=another"));
    assert!(!is_checked(&operator, "example.com/note=x"));
}

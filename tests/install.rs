//! From an empty cluster to a running Kueue.

use crate::support::*;

#[test]
fn helm_install_alone_gives_a_default_queue_that_follows_the_nodes() {
    let cluster = Cluster::start();
    cluster.helm(&format!("install {NAME} {CHART} --create-namespace")).ok();
    let status = cluster.await_phase("Deployed");
    assert_eq!(cluster.names(CLUSTER_QUEUE), ["default"]);
    assert_eq!(cluster.quota("default", GPU), "8");
    assert_eq!(
        (&status["kueueVersion"], &status["gpuQuota"], &status["capacity"]["atMost"]),
        (&json!(DEFAULT_KUEUE), &json!(8), &json!(8))
    );
    for (condition, value) in
        [("Ready", "True"), ("Reconciling", "False"), ("Stalled", "False"), ("KueueAvailable", "True")]
    {
        assert_eq!(status.condition(condition)["status"], value, "{condition}");
    }
    eventually("each phase is an Event", || cluster.events(NAME) == ["Deploying", "Deployed"]);
    let table = cluster.kubectl("get k8sclusteraddon --no-headers").ok();
    assert_eq!(table.split_whitespace().take(6).collect::<Vec<_>>(), [NAME, "Deployed", "1", "8", "8", DEFAULT_KUEUE]);
    assert_has(
        &cluster.kubectl("explain k8sclusteraddon.spec.configuration.workloadQueueing.clusterQueues.quota").ok(),
        "A whole number of GPUs",
    );

    cluster.create(&node("gpu-2", 4));
    eventually("the queue holds the new node's GPUs", || cluster.quota("default", GPU) == "12");

    cluster.kubectl("apply -f examples/default-queue.yaml").ok();
    cluster.await_phase("Deployed");
    cluster.submit_running("all", "gpus", &json!({GPU: 8}));
    assert_eq!(cluster.changes_since(0).iter().filter(|write| write.contains("kube-system")).count(), 0);
}

#[test]
fn queues_wait_for_a_webhook_that_really_answers_and_other_jobs_do_not() {
    let cluster = Cluster::installed("");
    cluster.set_cut_off("kueue-webhook-service", true);
    let spec = |timeout: &str| merged(one_queue(4, &json!({})), &json!({"options": {"timeout": timeout}}));
    let can_create_a_job = || cluster.sandbox.create(&job("default/hook", "", &json!({})), true).is_ok();
    cluster.set_spec(&spec("10m"));
    eventually("Kueue is Available", || {
        assert!(can_create_a_job());
        cluster.get(DEPLOYMENT, MANAGER)["status"]["availableReplicas"] == 1
    });
    let status = cluster
        .await_status("the webhook is blamed", |status| status["message"].text().contains("webhook does not answer"));
    assert_eq!(status.condition("KueueAvailable")["status"], "False");
    throughout(60, "the add-on is Reconciling with no queue", || {
        cluster.status().condition("Reconciling")["status"] == "True"
            && cluster.names(CLUSTER_QUEUE).is_empty()
            && can_create_a_job()
    });

    cluster.set_spec(&spec("3s"));
    let status = cluster.await_phase("Failed");
    assert_has(status["message"].text(), "not ready after 3s, and still trying: Kueue's webhook does not answer");
    assert_eq!(
        (status.condition("Stalled")["status"].text(), status.condition("Reconciling")["status"].text()),
        ("True", "False")
    );

    cluster.set_cut_off("kueue-webhook-service", false);
    cluster.await_phase("Deployed");
    cluster.submit_running("first", "a", &json!({GPU: 1}));
}

#[test]
fn only_a_change_of_configuration_restarts_kueue_and_high_adds_a_copy() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    let first = cluster.pods_of("kueue");
    let writes = cluster.operator_writes().len();
    cluster.deploy(&one_queue(6, &json!({})));
    assert_eq!(cluster.changes_since(writes), ["patch /apis/kueue.x-k8s.io/v1beta2/clusterqueues/a"]);
    assert_eq!((cluster.quota("a", GPU).as_str(), cluster.pods_of("kueue")), ("6", first.clone()));

    let both = one_queue(6, &json!({"integrations": ["batch/job", "deployment"]}));
    assert_eq!(cluster.plan(&both)["changes"].each("action"), ["Restart"]);
    cluster.deploy(&both);
    let second = cluster.pods_of("kueue");
    assert!(second.len() == 1 && second != first, "Deployed waits for the old pod to go: {first:?}, then {second:?}");
    assert_eq!(cluster.logs(Program::Kueue).matches("\"Initializing\"").count(), 2);
    cluster.create(&replicated(DEPLOYMENT, "ml/model", "a", 4, &json!({GPU: 2})));
    eventually("the new integration queues", || cluster.running_and_gated("model") == (3, 1));

    let reordered = one_queue(6, &json!({"integrations": ["deployment", "batch/job"]}));
    let status = cluster.deploy(&merged(reordered.clone(), &json!({"configuration": {"availability": "High"}})));
    assert_eq!(status["warnings"].each("reason"), ["HighAvailabilityOnOneNode"]);
    let third = cluster.pods_of("kueue");
    assert!(third.len() == 2 && third.contains(&second[0]), "{third:?}");
    eventually("one copy may be evicted", || cluster.get(BUDGET, MANAGER)["status"]["disruptionsAllowed"] == 1);

    cluster.deploy(&reordered);
    cluster.await_gone(BUDGET, MANAGER);
    cluster.create(&node("cpu-2", 0));
    eventually("a second fixed node raises availability", || {
        cluster.get(DEPLOYMENT, MANAGER)["status"]["availableReplicas"] == 2
    });
    cluster.patch(NODE, "cpu-2", &json!({"spec": {"unschedulable": true}}));
    cluster.restart_operator();
    assert_eq!(cluster.get(DEPLOYMENT, MANAGER)["spec"]["replicas"], 2);
}

#[test]
fn a_kueue_that_cannot_start_leaves_the_old_one_serving_with_its_own_configuration() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    let changed = one_queue(4, &json!({"integrations": ["batch/job", "pod"]}));
    let unschedulable =
        json!({"options": {"timeout": "2s"}, "configuration": {"resources": {"requests": {"memory": "2Ti"}}}});
    cluster.set_spec(&merged(changed.clone(), &unschedulable));
    cluster.await_status("it has Failed with the cause", |status| {
        status["phase"] == "Failed" && status["message"].text().contains("Insufficient memory")
    });

    assert_eq!(cluster.signal(Program::Kueue, None, Signal::TERM), 1);
    eventually("the old pod is back", || cluster.logs(Program::Kueue).matches("\"Starting manager\"").count() == 2);
    assert!(!cluster.logs(Program::Kueue).contains("- pod\\n"), "the old pod read the new Configuration");
    eventually("a Job can be submitted", || cluster.sandbox.create(&gpu_job("during", "a", 1), false).is_ok());
    cluster.await_running("during");

    cluster.deploy(&merged(
        changed,
        &json!({"configuration": {"resources": {"requests": {"memory": "1Gi", "cpu": 0.25}}}}),
    ));
    assert_has(&cluster.logs(Program::Kueue), "- pod\\n");
    let resources = &cluster.get(DEPLOYMENT, MANAGER)["spec"]["template"]["spec"]["containers"][0]["resources"];
    assert_eq!(
        *resources,
        json!({"requests": {"cpu": "250m", "memory": "1Gi"}, "limits": {"cpu": "2", "memory": "1Gi"}})
    );
    let configurations =
        || cluster.list(CONFIG_MAP).iter().filter(|map| map["metadata"]["namespace"] == "kueue-system").count();
    eventually("old Configurations are pruned", || configurations() == 1);
}

#[test]
fn a_configuration_that_kueue_rejects_fails_with_its_reason_while_admission_goes_on() {
    let cluster = Cluster::installed("");
    let spec = cluster.apply_example("examples/fleet/kueue-configuration.yaml");
    assert_has(&cluster.logs(Program::Kueue), "afterFinished: 24h");
    let serving = cluster.pods_of("kueue");
    for (name, keys, reason) in [
        ("field", json!({"noSuchField": 1}), "unknown field"),
        ("gate", json!({"featureGates": {"NoSuchGate": true}}), "NoSuchGate"),
    ] {
        cluster.set_spec(&merged(spec.clone(), &queueing(&json!({"kueueConfiguration": keys}))));
        let status = cluster.await_phase("Failed");
        assert_has(status["message"].text(), reason);
        assert_eq!(
            (status.condition("Stalled")["reason"].text(), status.condition("KueueAvailable")["status"].text()),
            ("ConfigurationRejected", "True")
        );
        cluster.submit_running(name, "training", &json!({GPU: 1}));
    }
    cluster.deploy(&spec);
    assert_eq!(cluster.pods_of("kueue"), serving);
}

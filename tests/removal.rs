//! Taking something out of the spec neither kills nor strands work.

use crate::support::*;

#[test]
fn a_removed_queue_stays_until_the_work_that_it_held_has_run() {
    let cluster = Cluster::deployed(&queues(
        &json!([{"name": "a", "quota": {"gpu": 2}}, {"name": "old", "quota": {"gpu": 4}}, {"name": "idle"}]),
    ));
    cluster.submit_running("running", "old", &json!({GPU: 4}));
    cluster.submit_waiting("waiting", "old", &json!({GPU: 4}));
    cluster.set_spec(&one_queue(3, &json!({})));
    assert_has(
        &cluster.await_warning("QueueDraining"),
        "ClusterQueue old is no longer in the spec, but stays as it is for 2 workloads",
    );
    assert_eq!(cluster.status()["queues"]["draining"], 2);
    assert_eq!(
        (cluster.names(CLUSTER_QUEUE), cluster.quota("a", GPU)),
        (vec!["a".to_owned(), "old".to_owned()], "3".to_owned())
    );

    cluster.restart_operator();
    cluster.await_next_second("waiting");
    cluster.submit_waiting("late", "old", &json!({GPU: 4}));
    eventually("the late Job is told", || cluster.events("late").contains(&"QueueDraining".to_owned()));
    assert!(cluster.has_run_undisturbed("running"));
    cluster.finish("running");
    cluster.await_running("waiting");
    cluster.patch(JOB, "ml/late", &json!({"metadata": {"labels": {QUEUE_LABEL: "a"}}}));
    cluster.finish("waiting");
    cluster.await_gone(CLUSTER_QUEUE, "old");
    cluster.await_no_warning();
    assert_eq!(cluster.names(LOCAL_QUEUE), ["a"]);
}

#[test]
fn rebinding_waits_for_the_work_and_lowering_a_quota_evicts_nothing() {
    let spec = |bound: &str, gpus: u32| {
        queueing(&json!({
            "clusterQueues": [{"name": "a", "quota": {"gpu": gpus}}, {"name": "b", "quota": {"gpu": 4}}],
            "localQueues": [{"namespace": "ml", "name": "team", "clusterQueue": bound}],
        }))
    };
    let cluster = Cluster::deployed(&spec("a", 4));
    let bound = || cluster.get(LOCAL_QUEUE, "ml/team")["spec"]["clusterQueue"].clone();
    cluster.submit_running("first", "team", &json!({GPU: 4}));
    cluster.set_spec(&spec("a", 1));
    assert_has(&cluster.await_warning("UsageAboveQuota"), "allows 1 nvidia.com/gpu, and admitted work holds 4");

    cluster.set_spec(&spec("b", 1));
    assert_has(&cluster.await_warning("QueueDraining"), "LocalQueue ml/team moves to ClusterQueue b");
    assert!(bound() == "a" && cluster.has_run_undisturbed("first"));
    cluster.await_next_second("first");
    cluster.submit_waiting("second", "team", &json!({GPU: 4}));
    cluster.finish("first");
    cluster.await_running("second");
    assert_eq!(bound(), "b");
    cluster.await_no_warning();
}

#[test]
fn turning_off_the_pod_integration_waits_for_its_pods_and_strands_none() {
    let cluster = Cluster::deployed(&one_queue(2, &json!({"integrations": ["batch/job", "pod"]})));
    let is_running = |name: &str| cluster.pod_is_running(&format!("ml/{name}"));
    cluster.create(&pod("ml/first", "a", &json!({GPU: 2})));
    eventually("the first pod runs", || is_running("first"));
    cluster.create(&pod("ml/gated", "a", &json!({GPU: 2})));
    eventually("the second is queued", || !cluster.workload("gated").is_null());

    let kueue = cluster.pods_of("kueue");
    cluster.set_spec(&one_queue(2, &json!({})));
    assert_has(&cluster.await_warning("QueueDraining"), "Pod ml/first and Pod ml/gated");
    assert_eq!(cluster.pods_of("kueue"), kueue);
    for name in ["first", "gated"] {
        eventually("the pod runs", || is_running(name));
        cluster.delete(POD, &format!("ml/{name}"));
        cluster.await_gone(POD, &format!("ml/{name}"));
    }
    cluster.await_status("the change is through", |status| {
        status["phase"] == "Deployed" && status["warnings"].is_null() && cluster.pods_of("kueue") != kueue
    });
    assert!(!cluster.get(MUTATING, KUEUE_WEBHOOKS)["webhooks"].each("name").contains(&"mpod.kb.io"));
}

#[test]
fn a_job_holds_its_queue_before_kueue_has_made_its_workload_and_a_later_model_is_denied() {
    let spec = |cluster_queues: Value| {
        merged(queues(&cluster_queues), &queueing(&json!({"integrations": ["batch/job", "deployment"]})))
    };
    let cluster = Cluster::deployed(&spec(json!([{"name": "a"}, {"name": "old", "quota": {"gpu": 1}}])));
    // Kueue makes no Workload while the class is missing.
    cluster.create(&with_label(gpu_job("early", "old", 1), PRIORITY_LABEL, "later"));
    cluster.await_rest();
    cluster.set_spec(&spec(json!([{"name": "a"}])));
    assert_has(&cluster.await_warning("QueueDraining"), "Job ml/early");
    let model = cluster.sandbox.create(&replicated(DEPLOYMENT, "ml/llm", "old", 1, &json!({})), true);
    assert_has(&model.unwrap_err().to_string(), "ClusterQueue old is being removed");

    cluster.create(&object(WORKLOAD_PRIORITY_CLASS, "later", &json!({"value": 1})));
    cluster.await_running("early");
    cluster.finish("early");
    cluster.await_gone(CLUSTER_QUEUE, "old");
}

#[test]
fn a_namespace_that_is_excluded_stays_queued_until_its_work_has_run() {
    let cluster = Cluster::deployed(&one_queue(2, &json!({})));
    cluster.submit_running("running", "a", &json!({GPU: 2}));
    cluster.submit_waiting("waiting", "a", &json!({GPU: 2}));
    cluster.install("--set excludedNamespaces={ml}");
    assert_has(&cluster.await_warning("QueueDraining"), "namespace ml is now excluded");
    cluster.finish("running");
    cluster.await_running("waiting");
    cluster.finish("waiting");
    let is_queued = || {
        cluster
            .sandbox
            .create(&job("ml/probe", "a", &json!({})), true)
            .map_or(true, |job| job["spec"]["suspend"] == true)
    };
    eventually("it is no longer queued", || !is_queued());
}

#[test]
fn a_queue_stays_for_work_that_the_watches_have_not_delivered() {
    let spec = |cluster_queues: Value| {
        merged(queues(&cluster_queues), &queueing(&json!({"integrations": ["batch/job", "jobset.x-k8s.io/jobset"]})))
    };
    let cluster = Cluster::start();
    cluster.install_crds("jobset").unwrap();
    cluster.install("");
    cluster.deploy(&spec(json!([{"name": "a"}, {"name": "old", "quota": {"gpu": 1}}])));
    let rights = cluster.revoke(&["list", "watch"], "jobset.x-k8s.io", "jobsets");
    cluster.restart_operator();

    // Kueue makes no Workload while the class is missing, so only the JobSet itself tells of it.
    let labels = json!({QUEUE_LABEL: "old", PRIORITY_LABEL: "later"});
    let part = json!({"name": "workers", "template": {"spec": job("x", "", &json!({GPU: 1}))["spec"]}});
    cluster.create(&object(
        JOB_SET,
        "ml/set",
        &json!({"metadata": {"labels": labels}, "spec": {"replicatedJobs": [part]}}),
    ));
    cluster.set_spec(&spec(json!([{"name": "a"}])));
    let stays = || cluster.has(CLUSTER_QUEUE, "old") && cluster.has(LOCAL_QUEUE, "ml/old");
    cluster.await_status("the unreadable kind is named", |status| {
        assert!(stays(), "the queue is deleted under the JobSet");
        status["warnings"].each("reason").contains(&"SourceUnreadable")
    });
    throughout(3, "the queue stays", stays);

    cluster.restore(rights);
    cluster.await_status("the JobSet is seen", |status| status["warnings"].to_string().contains("JobSet ml/set"));
    assert!(stays());
    cluster.delete(JOB_SET, "ml/set");
    cluster.await_gone(CLUSTER_QUEUE, "old");
    cluster.await_no_warning();
}

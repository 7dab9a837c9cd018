//! Deployments that name a queue: their LocalQueues, the webhook, and what they keep in place.

use crate::support::*;

fn for_models(cluster_queues: &Value) -> Value {
    queueing(&json!({"integrations": ["batch/job", "deployment"], "clusterQueues": cluster_queues}))
}

fn model(path: &str, queue: &str, replicas: u32, gpus: u32) -> Value {
    replicated(DEPLOYMENT, path, queue, replicas, &json!({GPU: gpus}))
}

#[test]
fn a_model_needs_no_local_queue_and_keeps_its_queue_in_place() {
    let with_queue =
        for_models(&json!([{"name": "serving", "quota": {"gpu": 2}}, {"name": "other", "quota": {"gpu": 2}}]));
    let cluster = Cluster::deployed(&with_queue);
    cluster.create(&model("ml/llm", "serving", 3, 1));
    eventually("two run and one is held", || cluster.running_and_gated("llm") == (2, 1));
    let why = cluster.await_why("deployment/llm", "Waiting", "QuotaInUse");
    assert_has(
        &why,
        "It needs 1 nvidia.com/gpu, and ClusterQueue serving uses 2 with a quota of 2: Deployment ml/llm holds 2.",
    );
    let status = cluster.run("wq", "status deploy/llm -n ml", "").ok();
    assert_has(&status, "Replicas   3 wanted, 2 admitted, 1 waiting (longest ");
    assert_has(&status, "Admission  mean ");
    assert_eq!(cluster.events("llm"), [""; 0]);

    let without_queue = for_models(&json!([{"name": "other", "quota": {"gpu": 2}}]));
    let with = |settings: Value| merged(with_queue.clone(), &queueing(&settings));
    for (spec, loss) in [
        (with(json!({"integrations": ["batch/job"]})), "integrations no longer has deployment"),
        (with(json!({"autoLocalQueues": false})), "autoLocalQueues no longer makes LocalQueue ml/serving"),
        (
            with(json!({"localQueues": [{"namespace": "ml", "name": "serving", "clusterQueue": "other"}]})),
            "localQueues rebinds LocalQueue ml/serving",
        ),
        (without_queue, "clusterQueues no longer has ClusterQueue serving"),
    ] {
        assert_has(
            &refuse(&cluster, &spec, "QueueInUse"),
            &format!("{loss}, which is still needed by Deployment ml/llm"),
        );
    }
    assert_eq!(cluster.running_and_gated("llm"), (2, 1));
    cluster.delete(DEPLOYMENT, "ml/llm");
    cluster.await_phase("Deployed");
    cluster.await_gone(LOCAL_QUEUE, "ml/serving");
    cluster.await_gone(CLUSTER_QUEUE, "serving");
}

#[test]
fn the_webhook_denies_a_model_that_could_never_run_and_nothing_else() {
    let cluster = Cluster::installed("");
    let apply =
        |object: &Value, flags: &str| cluster.run("kubectl", &format!("apply -f - {flags}"), &object.to_string());
    let assert_denied = |object: &Value, message: &str| {
        for flags in ["--dry-run=server", ""] {
            assert_has(
                &apply(object, flags).stderr,
                &format!("\"deployment.platform.astropulse.io\" denied the request: {message}"),
            );
        }
    };
    apply(&model("ml/before", "anything", 0, 99), "").ok();

    let cluster_queues = json!([{"name": "serving", "quota": {"gpu": 2}}, {"name": "other", "quota": {"gpu": 2}}]);
    cluster.deploy(&queueing(&json!({"clusterQueues": cluster_queues})));
    assert_denied(&model("ml/new", "serving", 1, 1), "IntegrationDisabled: deployment is not among");
    assert_denied(&model("ml/before", "", 0, 99), "QueueChanged");

    cluster.deploy(&for_models(&cluster_queues));
    assert_has(
        &cluster.await_why("deployment/before", "Stuck", "IntegrationDisabled"),
        "Kueue was not queueing Deployments when it was written",
    );
    cluster.delete(DEPLOYMENT, "ml/before");
    assert_denied(
        &model("ml/new", "servnig", 1, 1),
        "QueueNotFound: Namespace ml has no queue \"servnig\". Did you mean serving?",
    );
    assert_denied(&model("kube-system/new", "serving", 1, 1), "NamespaceNotQueued");
    assert_denied(
        &model("ml/new", "serving", 1, 3),
        "ExceedsQuota: One replica needs 3 nvidia.com/gpu, and ClusterQueue serving can never give more than 2.",
    );
    assert_denied(
        &replicated(DEPLOYMENT, "ml/new", "serving", 1, &json!({"example.com/fpga": 1})),
        "ResourceNotCovered",
    );
    assert_eq!(apply(&model("ml/llm", "serving", 0, 1), "").stderr, "");
    assert_denied(&model("ml/llm", "other", 0, 1), "QueueChanged");

    assert_has(&apply(&model("ml/llm", "serving", 2, 1), "").stderr, "Warning: RolloutBlocked: It cannot roll out");
    assert_eq!(
        apply(&merged(model("ml/small", "other", 2, 1), &json!({"spec": {"strategy": {"type": "Recreate"}}})), "")
            .stderr,
        ""
    );
    let grown = apply(&model("ml/llm", "serving", 2, 3), "");
    assert_has(&grown.stderr, "Warning: ExceedsQuota");
    grown.ok();
}

#[test]
fn the_default_queue_works_in_any_namespace_and_leaves_unlabelled_work_alone() {
    let cluster = Cluster::deployed(&json!({}));
    cluster.submit_running("labelled", "default", &json!({GPU: 8}));
    assert_eq!(cluster.names(LOCAL_QUEUE), ["default"]);
    cluster.await_rest();
    cluster.submit("unlabelled", "", &json!({"cpu": 1}));
    eventually("it runs", || cluster.job("unlabelled")["status"]["ready"] == 1);
    assert!(
        cluster.job("unlabelled")["metadata"]["labels"][QUEUE_LABEL].is_null()
            && cluster.workload("unlabelled").is_null()
    );
    cluster.await_why("job/unlabelled", "NotWaiting", "NotQueued");
    cluster.finish("labelled");
    cluster.await_gone(LOCAL_QUEUE, "ml/default");
    assert_eq!(cluster.events(NAME), ["Deploying", "Deployed"]);

    // One that is made by hand comes first, is left alone, and takes unlabelled work as Kueue has it.
    cluster.create(&object(LOCAL_QUEUE, "ml/default", &json!({"spec": {"clusterQueue": "default"}})));
    cluster.submit_running("second", "default", &json!({GPU: 1}));
    let is_captured =
        || cluster.sandbox.create(&job("ml/probe", "", &json!({})), true).unwrap()["spec"]["suspend"] == true;
    eventually("unlabelled work is queued", is_captured);
    assert!(cluster.get(LOCAL_QUEUE, "ml/default")["metadata"]["labels"].is_null());
}

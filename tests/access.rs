//! Who and what may use a queue: namespaces, admission checks and further kinds.

use crate::support::*;

#[test]
fn a_namespace_gains_and_loses_its_queue_with_a_label_and_others_are_kept_out() {
    let cluster = Cluster::installed("");
    let spec = cluster.apply_example("examples/fleet/team-namespaces.yaml");
    assert_eq!(cluster.names(LOCAL_QUEUE), [""; 0]);
    for flags in ["--dry-run=server", ""] {
        let model = replicated(DEPLOYMENT, "ml/llm", "vision", 1, &json!({GPU: 1})).to_string();
        assert_has(
            &cluster.run("kubectl", &format!("apply -f - {flags}"), &model).stderr,
            "denied the request: QueueClosed",
        );
    }
    cluster.create(&object(LOCAL_QUEUE, "ml/back-door", &json!({"spec": {"clusterQueue": "vision"}})));
    cluster.submit_waiting("intruder", "back-door", &json!({GPU: 1}));
    cluster.await_stuck("job/intruder", "QueueClosed");
    cluster.delete(JOB, "ml/intruder");

    cluster.kubectl("label namespace ml team=vision").ok();
    cluster.submit_running("member", "vision", &json!({GPU: 2}));
    cluster.create(&replicated(DEPLOYMENT, "ml/llm", "vision", 1, &json!({GPU: 1})));
    eventually("the model runs", || cluster.running_and_gated("llm") == (1, 0));
    let closed =
        json!([{"name": "vision", "quota": {"gpu": 4}, "namespaceSelector": {"matchLabels": {"team": "speech"}}}]);
    assert_has(
        &refuse(&cluster, &merged(spec.clone(), &queueing(&json!({"clusterQueues": closed}))), "QueueInUse"),
        "closes ClusterQueue vision to namespace ml",
    );
    cluster.deploy(&spec);

    cluster.kubectl("label namespace ml team-").ok();
    assert_has(&cluster.await_warning("QueueDraining"), "LocalQueue ml/vision");
    assert!(cluster.has_run_undisturbed("member"));
    cluster.finish("member");
    cluster.delete(DEPLOYMENT, "ml/llm");
    cluster.await_gone(LOCAL_QUEUE, "ml/vision");
}

#[test]
fn work_starts_only_once_its_admission_check_has_passed() {
    let cluster = Cluster::installed("");
    cluster.kubectl("apply -f examples/fleet/admission-check.yaml").ok();
    let status = cluster.await_status("the missing check is named", |status| {
        status["message"].text().contains("missing AdmissionCheck(s): capacity")
    });
    assert_eq!(status["warnings"].each("reason"), ["AdmissionCheckNotFound"]);

    cluster.create_active_check("capacity");
    cluster.apply_example("examples/fleet/admission-check.yaml");
    cluster.submit("checked", "training", &json!({GPU: 1}));
    assert_has(
        &cluster.await_why("job/checked", "Waiting", "AdmissionCheckPending"),
        "these admission checks pass: capacity",
    );
    assert_eq!(cluster.job("checked")["spec"]["suspend"], true);
    cluster.answer_check("checked", &json!({"state": "Ready"}));
    cluster.await_running("checked");
}

#[test]
fn a_job_set_a_stateful_set_and_a_pod_are_each_admitted_as_one_unit() {
    let cluster = Cluster::installed("");
    cluster.apply_example("examples/fleet/more-kinds.yaml");
    cluster.await_warning("IntegrationNotInstalled");
    cluster.install_crds("jobset").unwrap();
    cluster.await_status("the warning clears", |status| status["warnings"].is_null());
    cluster.submit_running("holder", "shared", &json!({GPU: 2}));

    let part = |name: &str, replicas: u32| json!({"name": name, "replicas": replicas, "template": {"spec": job("x", "", &json!({GPU: 1}))["spec"]}});
    cluster.create(&object(JOB_SET, "ml/set", &json!({"metadata": {"labels": {QUEUE_LABEL: "shared"}}, "spec": {"replicatedJobs": [part("driver", 1), part("workers", 2)]}})));
    assert_has(&cluster.await_why("jobset/set", "Waiting", "QuotaInUse"), "It needs 3 nvidia.com/gpu");
    assert_eq!(cluster.get(JOB_SET, "ml/set")["spec"]["suspend"], true);
    cluster.finish("holder");
    eventually("the JobSet is let go", || cluster.get(JOB_SET, "ml/set")["spec"]["suspend"] == false);

    cluster.create(&merged(
        replicated(STATEFUL_SET, "ml/shards", "shared", 4, &json!({GPU: 1})),
        &json!({"spec": {"podManagementPolicy": "Parallel"}}),
    ));
    assert_has(
        &cluster.await_why("statefulset/shards", "Waiting", "QuotaInUse"),
        "It needs 4 nvidia.com/gpu, and ClusterQueue shared uses 3 with a quota of 4: JobSet ml/set holds 3",
    );
    eventually("all its pods are held", || cluster.running_and_gated("shards") == (0, 4));
    cluster.delete(JOB_SET, "ml/set");
    eventually("all its pods run", || cluster.running_and_gated("shards") == (4, 0));

    cluster.create(&pod("ml/single", "shared", &json!({GPU: 1})));
    assert_has(&cluster.await_why("pod/single", "Waiting", "QuotaInUse"), "StatefulSet ml/shards holds 4");
    assert_has(
        &refuse(&cluster, &queueing(&json!({"integrations": ["statefulset"]})), "QueueInUse"),
        "StatefulSet ml/shards",
    );
    cluster.apply_example("examples/fleet/more-kinds.yaml");
    cluster.delete(STATEFUL_SET, "ml/shards");
    eventually("the pod runs", || cluster.pod_is_running("ml/single"));
}

#[test]
fn an_integration_whose_crd_serves_another_version_is_warned_of() {
    let cluster = Cluster::installed("");
    cluster.create(&loose_crd("kubeflow.org/v1/MPIJob"));
    let spec = one_queue(4, &json!({"integrations": ["kubeflow.org/mpijob"]}));
    cluster.deploy(&spec);
    let warning = cluster.await_warning("IntegrationNotInstalled");
    assert_has(&warning, "mpijobs.kubeflow.org does not serve v2beta1");
    assert_eq!(cluster.plan(&spec)["warnings"].each("message"), [warning]);

    cluster.delete(CRD, "mpijobs.kubeflow.org");
    cluster.await_gone(CRD, "mpijobs.kubeflow.org");
    cluster.create(&loose_crd("kubeflow.org/v2beta1/MPIJob"));
    cluster.await_status("the warning clears", |status| status["warnings"].is_null());
}

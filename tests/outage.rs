//! While Kueue is down, only work that uses a queue is held up.

use crate::support::*;

#[test]
fn with_kueue_down_the_rest_of_the_cluster_goes_on() {
    let cluster = Cluster::installed("--set excludedNamespaces={cni}");
    for name in ["cni", "captured", "doomed"] {
        cluster.create(&object(NAMESPACE, name, &json!({})));
    }
    let local = json!([{"namespace": "ml", "clusterQueue": "a"}, {"namespace": "captured", "clusterQueue": "a", "name": "default"}]);
    let status = cluster
        .deploy(&one_queue(2, &json!({"integrations": ["batch/job", "deployment", "pod"], "localQueues": local})));
    assert_eq!(status["warnings"].each("reason"), ["DefaultQueueCapturesNamespace"]);
    assert_eq!(
        cluster.create(&job("captured/unlabelled", "", &json!({})))["metadata"]["labels"][QUEUE_LABEL],
        "default"
    );
    cluster.submit_running("running", "a", &json!({GPU: 2}));

    cluster.set_down(Program::Kueue, true);
    cluster.await_status("the outage shows", |status| status.condition("KueueAvailable")["status"] == "False");
    let can_write = |namespace: &str, queue: &str| {
        let (path, none) = (format!("{namespace}/probe"), json!({}));
        let work = [job(&path, queue, &none), pod(&path, queue, &none), replicated(DEPLOYMENT, &path, queue, 1, &none)];
        work.map(|object| cluster.sandbox.create(&object, true).is_ok())
    };
    for namespace in ["kube-system", "kueue-system", NAME, "cni"] {
        assert_eq!([can_write(namespace, ""), can_write(namespace, "a")], [[true; 3]; 2], "{namespace}");
    }
    assert_eq!([can_write("default", ""), can_write("ml", "")], [[true; 3]; 2]);
    assert_eq!([can_write("ml", "a"), can_write("captured", "")], [[false; 3]; 2]);
    cluster.create(&replicated(STATEFUL_SET, "ml/kind-not-enabled", "a", 0, &json!({})));
    cluster.create(&replicated(DEPLOYMENT, "doomed/web", "", 1, &json!({})));
    eventually("an unqueued pod starts", || cluster.running_and_gated("web") == (1, 0));
    cluster.delete(NAMESPACE, "doomed");
    cluster.await_gone(NAMESPACE, "doomed");

    cluster.delete(DEPLOYMENT, MANAGER);
    cluster.set_down(Program::Kueue, false);
    cluster.await_kueue();
    cluster.await_phase("Deployed");
    assert!(cluster.has_run_undisturbed("running"));
}

#[test]
fn the_narrowed_webhooks_leave_no_way_round_the_quota() {
    let cluster =
        Cluster::deployed(&one_queue(2, &json!({"integrations": ["batch/job", "deployment", "statefulset"]})));
    cluster.submit_running("holder", "a", &json!({GPU: 2}));
    let is_denied = |kind: &str, path: &str, patch: Value| cluster.sandbox.patch(kind, path, &patch).is_err();
    let unlabel = json!({"metadata": {"labels": {QUEUE_LABEL: null}}});
    assert!(is_denied(JOB, "ml/holder", unlabel.clone()));

    cluster.create(&merged(gpu_job("eager", "a", 1), &json!({"spec": {"suspend": false}})));
    cluster.await_waiting("eager");
    cluster.create(&replicated(STATEFUL_SET, "ml/set", "a", 1, &json!({GPU: 1})));
    cluster.create(&replicated(DEPLOYMENT, "ml/model", "a", 1, &json!({GPU: 1})));
    eventually("their pods are gated", || {
        [cluster.running_and_gated("set"), cluster.running_and_gated("model")] == [(0, 1); 2]
    });
    assert!(is_denied(DEPLOYMENT, "ml/model", unlabel));

    // Kueue would gate a bare pod and never look at it again.
    assert!(cluster.create(&pod("ml/bare", "a", &json!({})))["spec"]["schedulingGates"].is_null());
    cluster.await_stuck("pod/bare", "IntegrationDisabled");
}

#[test]
fn a_visibility_api_that_does_not_answer_is_named_and_can_be_turned_off() {
    let cluster = Cluster::installed("--set kueue.visibility=true");
    cluster.set_spec(&json!({}));
    assert_has(&cluster.await_warning("VisibilityUnavailable"), "stalls the deletion of every namespace");
    assert!(cluster.changes_since(0).iter().any(|write| write.contains("/kube-system/rolebindings/")));

    cluster.install("");
    cluster.await_no_warning();
    assert!(!cluster.names(API_SERVICE).iter().any(|name| name.contains("visibility")));
    cluster.await_gone("rbac.authorization.k8s.io/v1/RoleBinding", "kube-system/kueue-visibility-server-auth-reader");
    cluster.create(&object(NAMESPACE, "doomed", &json!({})));
    cluster.delete(NAMESPACE, "doomed");
    cluster.await_gone(NAMESPACE, "doomed");
}

#[test]
fn kueue_prepares_a_train_job_that_names_no_queue_yet() {
    const TRAIN_JOB: &str = "trainer.kubeflow.org/v1alpha1/TrainJob";
    let cluster = Cluster::installed("");
    cluster.create(&loose_crd("trainer.kubeflow.org/v1alpha1/ClusterTrainingRuntime"));
    for kind in [TRAIN_JOB, "trainer.kubeflow.org/v1alpha1/TrainingRuntime", JOB_SET] {
        cluster.create(&merged(loose_crd(kind), &json!({"spec": {"scope": "Namespaced"}})));
    }
    cluster.deploy(&one_queue(2, &json!({"integrations": ["trainer.kubeflow.org/trainjob"]})));
    let stored = |path| {
        cluster.create(&object(TRAIN_JOB, path, &json!({"spec": {"runtimeRef": {"name": "torch"}}})))["spec"].clone()
    };
    let (queued, excluded) = (stored("ml/later"), stored("kube-system/never"));
    assert_has(queued["runtimePatches"][0]["manager"].text(), "kueue");
    assert!(queued["suspend"] != true && excluded["runtimePatches"].is_null(), "{queued} {excluded}");

    // Kueue would put it into a `default` LocalQueue that someone else's Job has brought about.
    cluster.deploy(&queueing(&json!({"integrations": ["batch/job", "trainer.kubeflow.org/trainjob"]})));
    cluster.submit_running("other", "default", &json!({GPU: 1}));
    assert_ne!(stored("ml/unqueued")["suspend"], true);
}

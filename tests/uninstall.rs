//! Deleting the add-on: waiting, forcing and keeping.

use crate::support::*;

#[test]
fn deletion_waits_for_work_and_then_leaves_the_cluster_as_it_was() {
    let cluster = Cluster::start();
    let before = cluster.inventory();
    cluster.install("");
    cluster.deploy(&merged(one_queue(4, &json!({})), &json!({"configuration": {"availability": "High"}})));
    cluster.submit_running("running", "a", &json!({GPU: 4}));
    cluster.submit_waiting("waiting", "a", &json!({GPU: 4}));
    cluster.create(&object(FLAVOR, "theirs", &json!({})));

    cluster.kubectl(&format!("delete k8sclusteraddon {NAME} --cascade=foreground --wait=false")).ok();
    let status = cluster.await_phase("Deleting");
    assert_has(
        status["message"].text(),
        "2 unfinished workloads (Job ml/running and Job ml/waiting) and 1 Kueue object",
    );
    eventually("it is an Event too", || cluster.events(NAME).contains(&"Deleting".to_owned()));
    cluster.finish("running");
    cluster.await_running("waiting");
    cluster.finish("waiting");
    cluster.await_status("only the flavor is left", |status| {
        status["message"].text().contains("waits for 1 Kueue object")
    });
    cluster.delete(FLAVOR, "theirs");
    cluster.await_gone(ADDON, NAME);

    cluster.kubectl("delete jobs --all -n ml").ok();
    cluster.helm(&format!("uninstall {NAME}")).ok();
    cluster.kubectl(&format!("delete namespace/{NAME} crd/k8sclusteraddons.platform.astropulse.io")).ok();
    eventually("only what was there is left", || cluster.inventory() == before);
    assert_ne!(cluster.create(&job("ml/after", "a", &json!({})))["spec"]["suspend"], true);
}

#[test]
fn a_forced_deletion_spares_running_work_even_with_kueue_down() {
    let spec = one_queue(4, &json!({"integrations": ["batch/job", "pod"]}));
    let mut cluster = Cluster::deployed(&spec);
    cluster.submit_running("running", "a", &json!({GPU: 3}));
    cluster.create(&pod("ml/bare", "a", &json!({GPU: 1})));
    eventually("the pod runs", || cluster.pod_is_running("ml/bare"));
    cluster.submit_waiting("suspended", "a", &json!({GPU: 1}));
    cluster.create(&pod("ml/gated", "a", &json!({GPU: 1})));

    cluster.delete(ADDON, NAME);
    cluster.await_phase("Deleting");
    cluster.set_down(Program::Kueue, true);
    cluster.annotate("force-uninstall", Some("true"));
    cluster.await_gone(ADDON, NAME);

    assert_eq!(
        cluster
            .inventory()
            .into_iter()
            .filter(|object| object.contains("kueue") && !object.contains("kueue-team"))
            .collect::<Vec<_>>(),
        ["ConfigMap ml/kueue-manager-config"]
    );
    assert!(cluster.has_run_undisturbed("running") && cluster.job("suspended")["spec"]["suspend"] == true);
    assert_eq!(cluster.get(POD, "ml/bare")["status"]["phase"], "Running");
    for pod in ["ml/bare", "ml/gated"].map(|name| cluster.get(POD, name)) {
        assert!(pod["metadata"]["finalizers"].is_null() && pod["spec"]["schedulingGates"].is_null(), "{pod}");
    }

    assert_has(&cluster.await_why("job/suspended", "NotWaiting", "NotQueued"), "set spec.suspend to false");

    // A new Kueue would stop the Job that runs with a queue's label.
    cluster.set_down(Program::Kueue, false);
    assert_has(&refuse(&cluster, &spec, "UnqueuedWorkRunning"), "Kueue would stop it: Job ml/running;");
    cluster.kubectl(&format!("label job running -n ml {QUEUE_LABEL}-")).ok();
    cluster.await_phase("Deployed");
    cluster.await_running("suspended");
    assert!(
        cluster.has_run_undisturbed("running")
            && cluster.get(POD, "ml/bare")["metadata"]["deletionTimestamp"].is_null()
    );

    cluster.plant(&object(CONFIG_MAP, "kueue-system/notes", &json!({})));
    cluster.annotate("force-uninstall", Some("true"));
    cluster.delete(ADDON, NAME);
    cluster.await_gone(ADDON, NAME);
}

#[test]
fn what_is_kept_is_picked_up_by_a_new_add_on_and_a_new_operator() {
    let spec = one_queue(4, &json!({}));
    let cluster = Cluster::deployed(&spec);
    cluster.submit_running("running", "a", &json!({GPU: 4}));
    let writes = cluster.await_rest();

    cluster.annotate("keep-on-delete", Some("true"));
    cluster.delete(ADDON, NAME);
    cluster.await_gone(ADDON, NAME);
    cluster.helm(&format!("uninstall {NAME} --wait")).ok();
    cluster.install("--set addon.create=true");
    throughout(3, "no empty add-on takes the queues away", || !cluster.has(ADDON, NAME));
    cluster.deploy(&spec);

    let is_own = |write: &String| {
        ["/workload-queueing", "-webhook", "-admission", "/resourceflavors"].iter().any(|end| write.ends_with(end))
    };
    assert_eq!(cluster.changes_since(writes).into_iter().filter(|write| !is_own(write)).collect::<Vec<_>>(), [""; 0]);
    assert!(cluster.has_run_undisturbed("running"));
}

#[test]
fn kueues_namespace_stays_for_someone_elses_object_of_any_kind() {
    const CUSTOM: &str = "example.com/v1/Note";
    const PATH: &str = "kueue-system/theirs";
    let cluster = Cluster::installed("");
    // What is removed does not depend on Kueue having run, and each round is shorter without it.
    cluster.set_down(Program::Kueue, true);
    let claim = json!({"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    for (kind, body) in [
        (SECRET, json!({})),
        (STATEFUL_SET, replicated(STATEFUL_SET, PATH, "", 0, &json!({}))),
        ("v1/PersistentVolumeClaim", claim),
        (CUSTOM, json!({})),
    ] {
        // Only now, since a kind that the operator cannot read would keep the namespace in every round.
        if kind == CUSTOM {
            cluster.create(&merged(loose_crd(CUSTOM), &json!({"spec": {"scope": "Namespaced"}})));
        }
        cluster.await_gone(NAMESPACE, "kueue-system");
        cluster.set_spec(&json!({}));
        eventually("Kueue is installed", || cluster.has(DEPLOYMENT, MANAGER));
        cluster.create(&object(kind, PATH, &body));

        cluster.delete(ADDON, NAME);
        eventually("the add-on is gone", || {
            let is_gone = !cluster.has(ADDON, NAME);
            assert_eq!(cluster.get(NAMESPACE, "kueue-system")["status"]["phase"], "Active", "with a {kind}");
            is_gone
        });
        assert!(cluster.has(kind, PATH) && !cluster.has(DEPLOYMENT, MANAGER), "with a {kind}");

        // The sandbox has no controller that would release a claim.
        cluster.patch(kind, PATH, &json!({"metadata": {"finalizers": null}}));
        cluster.delete(NAMESPACE, "kueue-system");
    }
}

#[test]
fn an_add_on_that_never_took_over_what_was_kept_removes_nothing() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    cluster.annotate("keep-on-delete", Some("true"));
    cluster.delete(ADDON, NAME);
    cluster.await_gone(ADDON, NAME);
    let writes = cluster.await_rest();

    let dry_run = merged(one_queue(6, &json!({})), &json!({"options": {"dryRun": true}}));
    for (spec, phase) in [(dry_run, "DryRun"), (one_queue(16, &json!({})), "Refused")] {
        cluster.set_spec(&spec);
        cluster.await_phase(phase);
        assert_eq!(cluster.get(ADDON, NAME)["metadata"]["finalizers"], Value::Null, "{phase}");
        cluster.delete(ADDON, NAME);
        cluster.await_gone(ADDON, NAME);
    }
    cluster.await_rest();
    assert_eq!(cluster.operator_writes()[writes..].iter().find(|write| write.starts_with("delete")), None);
    assert_eq!(cluster.quota("a", GPU), "4");
}

fn delete_with_unreadable_state(annotation: &str) -> Cluster {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    cluster.await_rest();
    cluster.patch(CONFIG_MAP, STATE, &json!({"binaryData": {"state.json.gz": "AAAA"}}));
    assert_has(cluster.await_phase("Failed")["message"].text(), "cannot read the state");
    cluster.annotate(annotation, Some("true"));
    cluster.delete(ADDON, NAME);
    cluster.await_gone(ADDON, NAME);
    cluster
}

#[test]
fn an_unreadable_state_does_not_block_a_forced_deletion() {
    let cluster = delete_with_unreadable_state("force-uninstall");
    assert!(!cluster.has(DEPLOYMENT, MANAGER) && !cluster.has(CRD, "clusterqueues.kueue.x-k8s.io"));
}

#[test]
fn an_unreadable_state_does_not_block_a_deletion_that_keeps_everything() {
    let cluster = delete_with_unreadable_state("keep-on-delete");
    cluster.await_rest();
    assert!(cluster.has(DEPLOYMENT, MANAGER) && cluster.quota("a", GPU) == "4");
    assert_eq!(cluster.get(CONFIG_MAP, STATE)["binaryData"]["state.json.gz"], "AAAA");
}

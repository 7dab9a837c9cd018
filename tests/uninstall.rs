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
    eventually("the pod runs", || cluster.get(POD, "ml/bare")["status"]["phase"] == "Running");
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
        write.ends_with("/workload-queueing") || write.ends_with("-webhook") || write.ends_with("/resourceflavors")
    };
    assert_eq!(cluster.changes_since(writes).into_iter().filter(|write| !is_own(write)).collect::<Vec<_>>(), [""; 0]);
    assert!(cluster.has_run_undisturbed("running"));
}

//! `kueue.mode: existing`, on a Kueue that was installed from upstream's manifest.

use crate::support::*;

#[test]
fn on_someone_elses_kueue_only_the_queues_are_kept() {
    let mut cluster = Cluster::installed("--set kueue.mode=existing");
    let spec = one_queue(4, &json!({}));
    assert_has(&refuse(&cluster, &spec, "KueueNotFound"), "no Kueue CRDs");
    for resource in ["clusterroles", "deployments", "mutatingwebhookconfigurations", "namespaces"] {
        let answer =
            cluster.kubectl(&format!("auth can-i create {resource} -A --as=system:serviceaccount:{NAME}:{NAME}"));
        assert_eq!(answer.stdout.trim(), "no", "{resource}");
    }

    cluster.install_upstream_kueue(DEFAULT_KUEUE);
    cluster.await_phase("Deployed");
    cluster.watch_over(CONFIG_MAP, "kueue-system/kueue-manager-config");
    cluster.submit_running("first", "a", &json!({GPU: 4}));
    let message =
        refuse(&cluster, &one_queue(4, &json!({"gangScheduling": {"enabled": true}})), "KueueConfigurationDiffers");
    assert_has(&message, "in ConfigMap kueue-system/kueue-manager-config, set waitForPodsReady: {");
    cluster.deploy(&one_queue(4, &json!({"integrations": ["deployment"]})));

    cluster.delete(ADDON, NAME);
    assert_has(cluster.await_phase("Deleting")["message"].text(), "Job ml/first");
    cluster.finish("first");
    cluster.await_gone(ADDON, NAME);
    assert!([CLUSTER_QUEUE, LOCAL_QUEUE, FLAVOR].iter().all(|kind| cluster.names(kind).is_empty()));
    let is_allowed = |write: &&String| write.contains("/kueue.x-k8s.io/") || write.contains(NAME);
    assert_eq!(cluster.changes_since(0).iter().find(|write| !is_allowed(write)), None);

    cluster.install("");
    assert_has(&refuse(&cluster, &spec, "KueueInstalledElsewhere"), "set the chart's kueue.mode to existing");
    cluster.delete(ADDON, NAME);
    cluster.await_gone(ADDON, NAME);
    assert_eq!(cluster.get(DEPLOYMENT, MANAGER)["status"]["availableReplicas"], 1);
}

#[test]
fn gates_that_kueue_gets_by_its_flag_count_and_are_advised_there() {
    let cluster = Cluster::beside_upstream_kueue(DEFAULT_KUEUE);
    let set_gates = |gates: &str| {
        let mut manager = cluster.get(DEPLOYMENT, MANAGER)["spec"]["template"]["spec"]["containers"][0].clone();
        manager["args"] = json!([manager["args"][0], format!("--feature-gates={gates}")]);
        cluster.patch(DEPLOYMENT, MANAGER, &json!({"spec": {"template": {"spec": {"containers": [manager]}}}}));
    };
    set_gates("PartialAdmission=true");
    let message =
        refuse(&cluster, &one_queue(4, &json!({"gangScheduling": {"enabled": false}})), "KueueConfigurationDiffers");
    let (place, advised) = message.split_once(", set the flag --feature-gates=").unwrap();
    assert_has(place, "in Deployment kueue-system/kueue-controller-manager");
    assert_eq!(advised, "DisableWaitForPodsReady=true,PartialAdmission=true");

    set_gates(advised);
    eventually("one pod with those gates is ready", || {
        let manager = cluster.get(DEPLOYMENT, MANAGER);
        let status = &manager["status"];
        status["observedGeneration"] == manager["metadata"]["generation"]
            && ["replicas", "updatedReplicas", "availableReplicas"].iter().all(|count| status[count] == 1)
    });
    cluster.await_phase("Deployed");
}

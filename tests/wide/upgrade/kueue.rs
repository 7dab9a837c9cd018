//! From Kueue v0.17.0 to the default.

use crate::support::*;

const UPGRADING: &str = "docs/upgrade.md";
const CLUSTER_QUEUES: &str = "clusterqueues.kueue.x-k8s.io";

fn at(version: &str) -> Value {
    merged(one_queue(4, &json!({})), &json!({"version": version}))
}

#[test]
fn kueue_moves_only_when_asked_spares_running_work_prunes_what_was_dropped_and_cannot_go_back() {
    let cluster = Cluster::installed("");
    // The old release, with a role that the next one drops.
    let old = std::fs::read_to_string(Tools::kueue_manifest("v0.17.0").unwrap()).unwrap();
    let dropped = object(CLUSTER_ROLE, "kueue-dropped", &json!({}));
    std::fs::write(cluster.checkout().join("manifests.yaml"), format!("{old}---\n{dropped}")).unwrap();
    cluster.follow(UPGRADING, "Another release");
    cluster.await_operator();
    cluster.deploy(&at("0.17.0"));
    cluster.submit_long_started("long", "a");
    cluster.submit_waiting("waiting", "a", &json!({GPU: 4}));
    assert!(cluster.has(CLUSTER_ROLE, "kueue-dropped"));
    let (queue, manager) = (cluster.get(CLUSTER_QUEUE, "a")["metadata"]["uid"].clone(), cluster.pods_of("kueue"));

    cluster.deploy(&one_queue(4, &json!({})));
    cluster.install("--reuse-values --set podLabels.release=next");
    cluster.await_rest();
    assert_has(&cluster.await_warning("KueueHasKnownFaults"), "set spec.version to v0.17.8");
    assert_eq!((cluster.status()["kueueVersion"].text(), cluster.pods_of("kueue")), ("v0.17.0", manager));

    let both = json!({"status": {"storedVersions": ["v1beta1", "v1beta2"]}});
    cluster.kubectl(&format!("patch crd {CLUSTER_QUEUES} --subresource=status --type=merge -p {both}")).ok();
    cluster.follow(UPGRADING, "Stored versions");
    assert_eq!(cluster.get(CRD, CLUSTER_QUEUES)["status"]["storedVersions"], json!(["v1beta2"]));

    cluster.set_spec(&at(DEFAULT_KUEUE));
    eventually("the upgrade is through", || {
        cluster.sandbox.create(&job("default/hook", "", &json!({})), true).unwrap();
        cluster.status()["phase"] == "Deployed"
    });
    assert_eq!((cluster.status()["kueueVersion"].text(), &cluster.status()["warnings"]), (DEFAULT_KUEUE, &Value::Null));
    cluster.await_gone(CLUSTER_ROLE, "kueue-dropped");
    cluster.submit_running("after", "a", &json!({GPU: 1}));
    assert!(cluster.has_run_undisturbed("long"), "gang scheduling is on by default in this release");
    assert_eq!(cluster.get(CLUSTER_QUEUE, "a")["metadata"]["uid"], queue);

    assert_has(&refuse(&cluster, &at("0.17.8"), "UnsafeUpgrade"), "cannot be downgraded");
    assert_eq!(cluster.deploy(&one_queue(6, &json!({})))["kueueVersion"], DEFAULT_KUEUE);
    cluster.await_running("waiting");
}

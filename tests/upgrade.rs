//! Moving between Kueue releases.

use crate::support::*;

const COHORTS: &str = "cohorts.kueue.x-k8s.io";

fn at(version: &str) -> Value {
    merged(one_queue(4, &json!({})), &json!({"version": version}))
}

#[test]
fn an_upgrade_spares_running_work_prunes_what_was_dropped_and_cannot_be_undone() {
    let cluster = Cluster::start();
    // As `kueue.releases` takes them: the next release, and the shipped one with a role that the next drops.
    let releases = cluster.folder().join("releases");
    let release = |version: &str| {
        std::fs::read_to_string(Tools::kueue_releases(version).unwrap().join(format!("{version}.yaml"))).unwrap()
    };
    std::fs::create_dir(&releases).unwrap();
    std::fs::write(releases.join("next.yaml"), release("v0.19.2")).unwrap();
    std::fs::write(
        releases.join("old.yaml"),
        format!("{}---\n{}", release("v0.17.0"), object(CLUSTER_ROLE, "kueue-dropped", &json!({}))),
    )
    .unwrap();
    cluster.install(&format!("--set kueue.releases.hostPath.path={}", releases.display()));
    cluster.deploy(&at("0.17.0"));
    cluster.submit_long_started("long", "a");
    cluster.submit_waiting("waiting", "a", &json!({GPU: 4}));
    assert!(cluster.has(CLUSTER_ROLE, "kueue-dropped"));
    let queue = cluster.get(CLUSTER_QUEUE, "a")["metadata"]["uid"].clone();

    cluster.set_spec(&at("v0.19.2"));
    eventually("the upgrade is through", || {
        cluster.sandbox.create(&job("default/hook", "", &json!({})), true).unwrap();
        cluster.status()["phase"] == "Deployed"
    });
    assert_eq!(cluster.status()["kueueVersion"], "v0.19.2");
    cluster.await_gone(CLUSTER_ROLE, "kueue-dropped");
    cluster.submit_running("after", "a", &json!({GPU: 1}));
    assert!(cluster.has_run_undisturbed("long"), "gang scheduling is on by default in this release");
    assert_eq!(cluster.get(CLUSTER_QUEUE, "a")["metadata"]["uid"], queue);

    assert_has(&refuse(&cluster, &at("0.17.0"), "UnsafeUpgrade"), "cannot be downgraded");
    assert_eq!(cluster.deploy(&one_queue(4, &json!({})))["kueueVersion"], "v0.19.2");

    cluster.install("");
    assert_has(&cluster.await_warning("UnknownVersion"), "so only the queues are kept");
    cluster.deploy(&one_queue(6, &json!({})));
    cluster.await_running("waiting");
}

#[test]
fn a_stored_version_that_the_release_drops_is_refused_before_any_write() {
    let cluster = Cluster::installed("");
    cluster.create(&loose_crd("kueue.x-k8s.io/v1alpha1/Cohort"));
    assert_has(&refuse(&cluster, &json!({}), "KueueInstalledElsewhere"), COHORTS);
    cluster.kubectl(&format!("label crd {COHORTS} app.kubernetes.io/managed-by={NAME}")).ok();
    assert_has(&refuse(&cluster, &at("0.17.0"), "UnsafeUpgrade"), &format!("drops v1alpha1 of the CRD {COHORTS}"));
    cluster.delete(CRD, COHORTS);
    cluster.await_phase("Deployed");
}

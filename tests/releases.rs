//! Choosing a Kueue release, and what is particular to the default one.

use crate::support::*;

const COHORTS: &str = "cohorts.kueue.x-k8s.io";

pub fn rest_a_stateful_set_and_uninstall(version: &str) {
    let cluster = Cluster::deployed(&merged(
        one_queue(4, &json!({"integrations": ["statefulset"]})),
        &json!({"version": version}),
    ));
    cluster.create(&replicated(STATEFUL_SET, "ml/set", "a", 1, &json!({GPU: 1})));
    eventually("it runs", || cluster.running_and_gated("set") == (1, 0));
    cluster.patch(STATEFUL_SET, "ml/set", &json!({"spec": {"replicas": 0}}));
    assert_has(&cluster.await_why("statefulset/set", "NotWaiting", "NotQueued"), "scaled to zero");
    cluster.delete(ADDON, NAME);
    cluster.await_gone(ADDON, NAME);
}

#[test]
fn a_stateful_set_at_zero_does_not_wait_and_holds_up_no_uninstall() {
    rest_a_stateful_set_and_uninstall(DEFAULT_KUEUE);
}

#[test]
fn ignoring_undeclared_resources_starts_kueue_and_leaves_gpus_counted() {
    let strategy = json!({"resources": {"quotaCheckStrategy": "IgnoreUndeclared"}});
    let cluster = Cluster::deployed(&one_queue(0, &json!({"kueueConfiguration": strategy})));
    cluster.submit("exotic", "a", &json!({"example.com/fpga": 1, "ephemeral-storage": "1Gi"}));
    eventually("it is admitted", || cluster.job("exotic")["spec"]["suspend"] == false);
    cluster.submit_waiting("gpu", "a", &json!({GPU: 1}));
    cluster.await_stuck("job/gpu", "ExceedsQuota");
}

#[test]
fn an_operator_that_loses_the_installed_release_keeps_the_queues() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    cluster.submit_waiting("waiting", "a", &json!({GPU: 6}));
    let mut operator = cluster.get(DEPLOYMENT, OPERATOR)["spec"]["template"]["spec"]["containers"].take();
    let releases = operator[0]["args"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .find(|argument| argument.text().starts_with("--kueue-releases"));
    *releases.unwrap() = json!("--kueue-releases=/");
    cluster.patch(DEPLOYMENT, OPERATOR, &json!({"spec": {"template": {"spec": {"containers": operator}}}}));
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
    assert_has(
        &refuse(&cluster, &json!({"version": DEFAULT_KUEUE}), "UnsafeUpgrade"),
        &format!("drops v1alpha1 of the CRD {COHORTS}"),
    );
    cluster.delete(CRD, COHORTS);
    cluster.await_phase("Deployed");
}

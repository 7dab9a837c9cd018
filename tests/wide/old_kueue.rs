//! The older releases that the image carries.

use crate::causes::limits::every_limit_holds_work_and_lets_it_go;
use crate::claims::{from_template, publish_devices, template};
use crate::releases::rest_a_stateful_set_and_uninstall;
use crate::support::*;

#[test]
fn each_admits_work_and_is_uninstalled() {
    for version in ["v0.17.0", "v0.17.8"] {
        rest_a_stateful_set_and_uninstall(version);
    }
}

#[test]
fn every_limit_works_on_the_oldest() {
    every_limit_holds_work_and_lets_it_go(&Cluster::installed(""), &json!({"version": "v0.17.0"}));
}

#[test]
fn every_limit_works_on_the_other() {
    every_limit_holds_work_and_lets_it_go(&Cluster::installed(""), &json!({"version": "v0.17.8"}));
}

#[test]
fn claims_are_warned_of_where_they_pass_the_quota_and_count_once_a_gate_is_on() {
    let at = |settings: &Value| merged(one_queue(1, settings), &json!({"version": "v0.17.8"}));
    let cluster = Cluster::installed("");
    publish_devices(&cluster);
    assert_eq!(cluster.deploy(&at(&json!({})))["warnings"].each("reason"), ["ClaimsNotCounted"]);
    assert_has(
        &cluster.await_warning("ClaimsNotCounted"),
        "gpu.nvidia.com, so pods with such a claim get their devices outside any quota",
    );

    cluster.create(&template("two", "gpu.nvidia.com", 2));
    cluster.create(&from_template("uncounted", "two"));
    cluster.submit_running("plain", "a", &json!({"cpu": 1}));
    cluster.await_running("uncounted");
    assert_has(&cluster.await_why("job/uncounted", "NotWaiting", "Admitted"), "outside any quota");
    eventually("its author is told", || cluster.events("uncounted") == ["ClaimsNotCounted"]);
    assert_eq!(cluster.events("plain"), [""; 0]);

    let gate = json!({"kueueConfiguration": {"featureGates": {"DynamicResourceAllocation": true}}});
    assert_eq!(cluster.deploy(&at(&gate))["warnings"], Value::Null);
    cluster.create(&from_template("counted", "two"));
    assert_has(&cluster.await_stuck("job/counted", "ExceedsQuota"), "It needs 2 nvidia.com/gpu");
}

#[test]
fn the_plan_for_an_upgrade_names_the_work_that_would_escape_its_quota() {
    let at = |version: &str| merged(one_queue(4, &json!({})), &json!({"version": version}));
    let cluster = Cluster::installed("");
    publish_devices(&cluster);
    cluster.deploy(&at("v0.17.8"));
    cluster.create(&template("two", "gpu.nvidia.com", 2));
    cluster.create(&from_template("claimer", "two"));
    cluster.create(&with_annotation(job("ml/elastic", "a", &json!({"cpu": 1})), "kueue.x-k8s.io/elastic-job", "true"));
    cluster.submit_running("plain", "a", &json!({"cpu": 1}));
    cluster.await_running("claimer");

    let warnings = cluster.plan(&at(DEFAULT_KUEUE))["warnings"].take();
    assert_eq!(warnings.each("reason"), ["WorkPredatesUpgrade"; 2]);
    assert_has(warnings[0]["message"].text(), "under Job ml/claimer. The resource claims");
    assert_has(warnings[1]["message"].text(), "under Job ml/elastic. It is marked elastic");
    assert_has(&cluster.dry_run(&at(DEFAULT_KUEUE)).stderr, "under Job ml/elastic.");
}

#[test]
fn someone_elses_kueue_of_the_oldest_release_gets_its_queues_and_the_warning() {
    let cluster = Cluster::beside_upstream_kueue("v0.17.0");
    cluster.deploy(&one_queue(4, &json!({"gangScheduling": {"enabled": false}})));
    assert_has(&cluster.await_warning("KueueHasKnownFaults"), "have it upgraded to v0.17.8");
    cluster.submit_running("first", "a", &json!({GPU: 4}));
    cluster.submit_waiting("second", "a", &json!({GPU: 1}));
}

#[test]
fn an_older_kueue_is_adopted_as_the_release_that_it_is() {
    let cluster = Cluster::start();
    cluster.install_upstream_kueue("v0.17.8");
    cluster.apply_by_hand(&foreign_queue("a", &json!({GPU: 4})));
    cluster.submit_running("first", "a", &json!({GPU: 4}));
    cluster.submit_waiting("second", "a", &json!({GPU: 1}));
    let before = cluster.queue_objects();
    cluster.follow(MOVING, "Moving in");
    assert_eq!(cluster.await_phase("Deployed")["kueueVersion"], "v0.17.8");
    cluster.await_adoption_of(&before);
    assert!(cluster.has_run_undisturbed("first"));
    cluster.finish("first");
    cluster.await_running("second");
}

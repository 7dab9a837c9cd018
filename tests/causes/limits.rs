//! Each limit: its effect, its cause in `wq why` and `wq status`, and that turning it on stops nothing.

use jiff::Timestamp;

use crate::support::*;

/// `base` has what the cluster's Kueue needs, such as its version.
pub fn every_limit_holds_work_and_lets_it_go(cluster: &Cluster, base: &Value) {
    let deploy = |fields: Value| drop(cluster.deploy(&merged(limited(&fields), base)));
    let (tenant, other) = (cluster.tenant(), cluster.member("other", "edit", "ml"));
    deploy(json!({}));
    cluster.create_as(&tenant, &gpu_job("first", "a", 2));
    cluster.await_running("first");

    deploy(json!({"quota": {"jobs": 1}}));
    cluster.create_as(&tenant, &gpu_job("capped", "a", 1));
    assert_has(&cluster.await_kept_out("capped", "Waiting", "JobCapReached"), "at most 1 workload at once");

    let changes = cluster.plan(&merged(limited(&json!({})), base))["changes"].take();
    assert_eq!(changes[0]["fields"], json!([{"field": "quota.jobs", "old": "1", "new": null}]));

    deploy(json!({"perUser": {"gpu": 2}}));
    assert_has(
        &cluster.await_kept_out("capped", "Waiting", "UserCapReached"),
        "Its submitter has 2 running or in line",
    );
    cluster.create_as(&other, &gpu_job("huge", "a", 3));
    cluster.create_as(&other, &gpu_job("others", "a", 1));
    cluster.await_running("others");
    assert_has(&cluster.await_kept_out("huge", "Stuck", "UserCapReached"), "gives one user at most 2");
    cluster.delete(JOB, "ml/huge");
    deploy(json!({"perUser": {"jobs": 1}}));
    eventually("the other cap holds it", || {
        cluster.await_kept_out("capped", "Waiting", "UserCapReached").contains("perUser.jobs")
    });

    deploy(json!({"budget": {"gpuHours": 0.001, "per": "Month"}}));
    assert_has(&cluster.await_kept_out("capped", "Waiting", "BudgetSpent"), "of its 0.001 GPU-hours for this month");
    cluster.submit_running("no-gpu", "a", &json!({"cpu": 1}));
    deploy(json!({"budget": {"gpuHours": 0.001, "whenSpent": "Warn"}}));
    cluster.await_started("job/capped");

    deploy(json!({"quota": {"jobs": 0}}));
    cluster.create_as(&tenant, &with_label(gpu_job("urgent", "a", 1), PRIORITY_LABEL, "high"));
    deploy(json!({"priorityClasses": ["low"]}));
    assert_has(&cluster.await_kept_out("urgent", "Stuck", "PriorityClassNotAllowed"), "allows only low");
    cluster.resubmit(&with_label(gpu_job("urgent", "a", 1), PRIORITY_LABEL, "low"));
    cluster.await_started("job/urgent");

    deploy(json!({"runTime": {"max": "10s"}}));
    cluster.create_as(&tenant, &gpu_job("runaway", "a", 1));
    assert_has(&cluster.await_told("job/runaway", "NotWaiting", "TimedOut"), "time limit of 10s");
    deploy(json!({"runTime": {"max": "1h"}}));
    cluster.as_tenant(&format!("label job/runaway --overwrite {TIME_LIMIT}=60"));
    throughout(2, "it names no limit that it never had", || {
        !cluster.await_why("job/runaway", "NotWaiting", "TimedOut").contains("of 1m")
    });
    for name in ["first", "others", "no-gpu", "capped", "urgent"] {
        assert!(cluster.has_run_undisturbed(name), "{}", cluster.job(name));
    }
    cluster.kubectl("delete jobs --all -n ml --cascade=foreground --timeout=2m").ok();
    eventually("no work is left", || cluster.list(WORKLOAD).is_empty());
    a_held_flavor_admits_nothing_until_it_is_lifted(cluster, base);
}

fn a_held_flavor_admits_nothing_until_it_is_lifted(cluster: &Cluster, base: &Value) {
    let spec = |hold: Option<&str>| {
        let quota = json!({"flavors": [{"name": "big", "gpu": 6}, {"name": "small", "gpu": 1}]});
        let flavors = queueing(&json!({"flavors": [{"name": "big", "hold": hold}, {"name": "small"}]}));
        merged(merged(queues(&json!([{"name": "a", "quota": quota}])), &flavors), base)
    };
    cluster.deploy(&spec(None));
    cluster.submit_running("before", "a", &json!({GPU: 1}));
    let held = spec(Some("driver upgrade until Friday"));
    assert_has(&cluster.plan(&held)["changes"].to_string(), "driver upgrade");
    cluster.deploy(&held);
    cluster.submit_running("elsewhere", "a", &json!({GPU: 1}));
    cluster.submit("either", "a", &json!({GPU: 1}));
    cluster.submit("needs-it", "a", &json!({GPU: 2}));
    cluster.create(&with_pods(gpu_job("tolerant", "a", 1), &json!({"tolerations": [{"operator": "Exists"}]})));
    assert_has(&cluster.await_told("job/either", "Waiting", "QuotaInUse"), "in flavor small");
    assert_has(
        &cluster.await_told("job/needs-it", "Waiting", "FlavorHeld"),
        "Flavor big is on hold: driver upgrade until Friday.",
    );
    assert_has(&cluster.await_told("job/tolerant", "Waiting", "FlavorHeld"), "tolerate every taint");
    assert_has(
        &cluster.run("wq", &format!("status -n ml {}", cluster.tenant()), "").ok(),
        "FlavorHeld: big admits nothing",
    );
    cluster.await_waiting("needs-it");
    let waiting = ["either", "needs-it", "tolerant"];
    assert!(waiting.iter().all(|name| cluster.workload(name)["status"]["admission"].is_null()));

    // Its admission would have Kueue look at the others again.
    cluster.delete(JOB, "ml/tolerant");
    cluster.deploy(&spec(None));
    cluster.await_started("job/needs-it");
    cluster.await_started("job/either");
    assert!(cluster.has_run_undisturbed("before"));
}

#[test]
fn every_limit_works_on_the_operators_own_kueue() {
    every_limit_holds_work_and_lets_it_go(&Cluster::installed("").with_patient_webhooks(), &json!({}));
}

#[test]
fn every_limit_works_on_someone_elses_kueue() {
    let cluster = Cluster::beside_upstream_kueue(DEFAULT_KUEUE).with_patient_webhooks();
    every_limit_holds_work_and_lets_it_go(&cluster, &json!({}));
}

#[test]
fn work_that_fits_only_a_coming_window_waits_for_it_and_takes_no_place() {
    let spec = |from: Option<Timestamp>| {
        let windows = |quota: Value| from.map(|from| json!([{"from": from, "quota": quota}]));
        let all = queues(&json!([
            {"name": "a", "quota": {"gpu": 1, "jobs": 1}, "windows": windows(json!({"gpu": 3}))},
            {"name": "lender", "cohort": "c", "quota": {"gpu": 1}, "windows": windows(json!({"gpu": 3}))},
            {"name": "borrower", "cohort": "c", "quota": {"gpu": 1}, "queueing": "StrictFIFO"},
            {"name": "capped", "quota": {"gpu": 0}, "perUser": {"gpu": 1}, "windows": windows(json!({"gpu": 2}))},
        ]));
        merged(all, &queueing(&json!({"integrations": ["batch/job", "deployment"], "timeZone": "Asia/Tokyo"})))
    };
    let far = "2099-01-01T00:00:00Z".parse().ok();
    let cluster = Cluster::deployed(&spec(far));
    for (name, queue, gpus) in [("own", "a", 3), ("borrows", "borrower", 4), ("never", "a", 4)] {
        cluster.submit(name, queue, &json!({GPU: gpus}));
    }
    for name in ["job/own", "job/borrows"] {
        assert_has(&cluster.await_told(name, "Waiting", "AwaitingWindow"), "until 2099-01-01 09:00 JST");
    }
    cluster.await_told("job/never", "Stuck", "ExceedsQuota");
    cluster.await_next_second("borrows");
    cluster.submit("behind", "borrower", &json!({"cpu": 1}));
    assert_has(&cluster.await_told("job/behind", "Waiting", "AwaitingWindow"), "ahead of it is Job ml/borrows");
    cluster.submit("greedy", "capped", &json!({GPU: 2}));
    cluster.await_told("job/greedy", "Stuck", "UserCapReached");
    let model = replicated(DEPLOYMENT, "ml/llm", "a", 1, &json!({GPU: 2}));
    let accepted = cluster.run("kubectl", "create --dry-run=server -f -", &model.to_string());
    assert!(accepted.code == 0 && accepted.stderr.contains("AwaitingWindow"), "{}", accepted.stderr);
    cluster.submit_running("small", "a", &json!({GPU: 1}));
    cluster.finish("small");
    assert_has(&cluster.run("wq", "status clusterqueue/a", "").ok(), "changes to 3 nvidia.com/gpu at 2099");
    let without = cluster.plan(&spec(None));
    assert_has(&without["warnings"].to_string(), "too little for Job ml/own");
    assert_has(&without["changes"].to_string(), r#""field":"windows.2099-01-01T00:00:00Z""#);

    let soon = spec(Timestamp::from_second(Timestamp::now().as_second() + 8).ok());
    assert_eq!(cluster.plan(&soon)["warnings"], json!([]));
    cluster.deploy(&soon);
    cluster.await_started("job/own");
    cluster.await_started("job/borrows");
}

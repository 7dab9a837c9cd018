//! A plan names the work that a change exposes, and the real Kueue then does as it said.

use crate::support::*;

/// Two teams on one flavor. The second takes its quota back.
fn teams(first: &Value, second_gpus: u32, flavor: &Value) -> Value {
    let team = |name: &str, gpus: u32| json!({"name": name, "cohort": "c", "quota": {"flavors": [{"name": "f", "gpu": gpus}]}});
    let both = json!([merged(team("a", 4), first), merged(team("b", second_gpus), &json!({"reclaim": "Any"}))]);
    let flavor = merged(json!({"name": "f", "nodeLabels": {"kubernetes.io/hostname": "gpu-1"}}), flavor);
    merged(queues(&both), &queueing(&json!({"flavors": [flavor]})))
}

#[track_caller]
fn warning(cluster: &Cluster, spec: &Value, reason: &str) -> String {
    let warnings = cluster.plan(spec)["warnings"].take();
    let found =
        warnings.items().iter().find(|warning| warning["reason"] == reason).unwrap_or_else(|| panic!("{warnings}"));
    eventually("the dry run warns of it too", || cluster.dry_run(spec).stderr.contains(found["message"].text()));
    found["message"].text().to_owned()
}

#[test]
fn work_that_a_lower_quota_or_a_cut_turns_into_borrowed_is_named_and_then_evicted() {
    let none = json!({});
    let cluster = Cluster::deployed(&teams(&none, 4, &none));
    cluster.submit_running("production", "a", &json!({GPU: 4}));
    let lower = teams(&json!({"quota": {"flavors": [{"name": "f", "gpu": 2}]}}), 6, &none);
    let said = warning(&cluster, &lower, "WorkBecomesReclaimable");
    assert_has(&said, "clusterQueues[a].quota goes from 4 to 2 nvidia.com/gpu");
    assert_has(&said, "b may evict Job ml/production");
    assert_has(&warning(&cluster, &teams(&none, 8, &none), "WorkBecomesReclaimable"), "goes from 4 to 3");

    let without_reclaim = replaced(&lower, "Any", "Never");
    for harmless in [without_reclaim, teams(&none, 2, &none)] {
        assert_eq!(cluster.plan(&harmless)["warnings"], json!([]));
    }
    cluster.deploy(&lower);
    cluster.submit_running("sweep", "b", &json!({GPU: 6}));
    cluster.await_why("job/production", "Waiting", "Preempted");
}

#[test]
fn work_that_would_never_fit_is_named_and_then_is_stuck() {
    let none = json!({});
    let cluster = Cluster::deployed(&teams(&none, 4, &none));
    cluster.submit_running("holder", "a", &json!({GPU: 4}));
    for (name, gpus) in [("fits", 7), ("whole", 8), ("never", 9)] {
        cluster.submit_waiting(name, "a", &json!({GPU: gpus}));
    }
    assert_has(&warning(&cluster, &teams(&none, 3, &none), "WorkBecomesStuck"), "too little for Job ml/whole, which");
    cluster.deploy(&teams(&none, 3, &none));
    cluster.await_why("job/whole", "Stuck", "ExceedsQuota");
    cluster.finish("holder");
    cluster.await_running("fits");
}

#[test]
fn a_borrower_under_a_hold_or_a_new_topology_is_named_and_then_not_evicted() {
    let none = json!({});
    let cluster = Cluster::deployed(&teams(&none, 4, &none));
    cluster.submit_running("borrower", "a", &json!({GPU: 6}));
    cluster.patch(CLUSTER_QUEUE, "a", &json!({"spec": {"stopPolicy": "Hold"}}));
    assert_eq!(cluster.plan(&teams(&none, 3, &none))["warnings"].each("reason"), ["ReclaimImpaired"]);
    cluster.patch(CLUSTER_QUEUE, "a", &json!({"spec": {"stopPolicy": null}}));
    let held = teams(&json!({"hold": true}), 4, &none);
    assert_has(&warning(&cluster, &held, "ReclaimImpaired"), "borrows 2 nvidia.com/gpu");
    cluster.set_spec(&held);
    assert_has(&cluster.await_warning("ReclaimImpaired"), "b cannot reclaim from Job ml/borrower");
    cluster.submit_waiting("owner", "b", &json!({GPU: 4}));
    throughout(3, "the borrower runs on", || cluster.has_run_undisturbed("borrower"));
    assert_has(
        &warning(&cluster, &teams(&none, 4, &none), "WorkBecomesReclaimable"),
        "Now b may evict Job ml/borrower",
    );
    cluster.deploy(&teams(&none, 4, &none));
    cluster.await_running("owner");
    cluster.finish("owner");
    cluster.await_running("borrower");

    let placed = teams(&none, 4, &json!({"topology": ["kubernetes.io/hostname"]}));
    assert_has(&warning(&cluster, &placed, "ReclaimImpaired"), "b cannot reclaim from Job ml/borrower, in queue a");
    cluster.deploy(&placed);
    cluster.submit_waiting("later-owner", "b", &json!({GPU: 4}));
    throughout(3, "the borrower runs on", || cluster.is_running("borrower"));
    cluster.finish("borrower");
    cluster.await_running("later-owner");
}

#[test]
fn renaming_a_busy_team_costs_the_others_nothing() {
    let named = |second: &str| {
        queues(&json!(
            ["a", second].map(|name| json!({"name": name, "cohort": "c", "quota": {"gpu": 4}, "reclaim": "Any"}))
        ))
    };
    let cluster = Cluster::deployed(&named("old"));
    cluster.submit_running("busy", "old", &json!({GPU: 4}));
    let said = warning(&cluster, &named("new"), "WorkBecomesReclaimable");
    assert_has(&said, "no longer has old, whose quota goes from 4 to 2");
    assert_has(&said, "may evict Job ml/busy");

    let untouched = cluster.get(CLUSTER_QUEUE, "a")["metadata"]["generation"].take();
    cluster.set_spec(&named("new"));
    assert_has(&cluster.await_warning("GpuOvercommitted"), "new from 4 to 2 and old from 4 to 2");
    cluster.restart_operator();
    cluster.submit_running("guaranteed", "a", &json!({GPU: 4}));
    cluster.submit_waiting("ninth", "new", &json!({GPU: 4}));
    assert_eq!(["a", "new", "old"].map(|queue| cluster.quota(queue, GPU)), ["4", "2", "2"]);
    assert!(cluster.has_run_undisturbed("busy"));

    cluster.finish("busy");
    cluster.await_running("ninth");
    eventually("the cut has ended", || cluster.quota("new", GPU) == "4");
    assert_eq!(cluster.get(CLUSTER_QUEUE, "a")["metadata"]["generation"], untouched);
}

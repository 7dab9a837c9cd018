//! Who goes first: priorities, reclaim, limits, weights, order and caps.

use crate::support::*;

#[test]
fn a_priority_class_preempts_and_lent_quota_is_limited_and_comes_back() {
    let cluster = Cluster::installed("");
    let spec = cluster.apply_example("examples/fleet/priorities-and-reclaim.yaml");
    cluster.submit("above-borrowing-limit", "research", &json!({GPU: 5}));
    assert_has(&cluster.await_why("job/above-borrowing-limit", "Stuck", "ExceedsQuota"), "never give more than 4");
    cluster.submit_running("borrower", "research", &json!({GPU: 4}));
    cluster.submit_running("owner", "production", &json!({GPU: 6}));
    cluster.await_why("job/borrower", "Waiting", "Preempted");
    cluster.create(&with_label(gpu_job("urgent", "production", 6), PRIORITY_LABEL, "urgent"));
    cluster.await_running("urgent");
    assert_eq!(cluster.job("owner")["spec"]["suspend"], true);

    // 6 and 6 on 8 GPUs are cut to 4 and 4. Each still reaches what it declared, and keeps what it kept.
    let cut = queues(&json!([
        {"name": "production", "cohort": "gpus", "quota": {"gpu": 6}, "lendingLimit": {"gpu": 5}, "borrowingLimit": {"gpu": 0}, "reclaim": "Any"},
        {"name": "research", "cohort": "gpus", "quota": {"gpu": 6}},
    ]));
    cluster.set_spec(&merged(merged(spec, &cut), &queueing(&json!({"priorityClasses": null}))));
    assert_has(
        &cluster.await_warning("QueueDraining"),
        "WorkloadPriorityClass urgent is no longer in the spec, but stays as it is for Job ml/urgent",
    );
    cluster.kubectl("delete jobs --all -n ml").ok();
    cluster.await_gone(WORKLOAD_PRIORITY_CLASS, "urgent");
    for (queue, most) in [("production", 6), ("research", 7)] {
        cluster.submit_waiting(&format!("{queue}-above"), queue, &json!({GPU: most + 1}));
        assert_has(
            &cluster.await_why(&format!("job/{queue}-above"), "Stuck", "ExceedsQuota"),
            &format!("more than {most},"),
        );
        cluster.submit_running(queue, queue, &json!({GPU: most}));
        cluster.finish(queue);
    }
    cluster.submit_running("second-borrower", "research", &json!({GPU: 7}));
    cluster.submit_running("within-its-share", "production", &json!({GPU: 4}));
    assert_eq!(cluster.job("second-borrower")["spec"]["suspend"], true);
}

#[test]
fn idle_quota_is_split_by_weight() {
    let cluster = Cluster::installed("");
    cluster.apply_example("examples/fleet/fair-sharing.yaml");
    for queue in ["small-team", "large-team"] {
        for index in 0..8 {
            cluster.submit(&format!("{queue}-{index}"), queue, &json!({GPU: 1}));
        }
    }
    let admitted = || {
        ["large-team", "small-team"]
            .map(|queue| cluster.get(CLUSTER_QUEUE, queue)["status"]["admittedWorkloads"].clone())
    };
    eventually("they have 6 and 2", || admitted() == [6, 2]);
    throughout(3, "it stays so", || admitted() == [6, 2]);
}

#[test]
fn strict_order_holds_small_work_back_and_a_hold_stops_admission() {
    let cluster = Cluster::installed("");
    let spec = cluster.apply_example("examples/fleet/order-and-hold.yaml");
    for queue in ["strict", "relaxed"] {
        cluster.submit_running(&format!("{queue}-running"), queue, &json!({GPU: 2}));
        cluster.submit_waiting(&format!("{queue}-large"), queue, &json!({GPU: 3}));
        cluster.await_next_second(&format!("{queue}-large"));
        cluster.submit(&format!("{queue}-small"), queue, &json!({GPU: 1}));
    }
    cluster.await_running("relaxed-small");
    assert_has(
        &cluster.await_why("job/strict-small", "Waiting", "BehindOthers"),
        "number 2 in line, after Job ml/strict-large",
    );
    cluster.finish("strict-running");
    cluster.await_running("strict-large");
    assert_eq!(cluster.job("strict-small")["metadata"]["generation"], 1);

    cluster.submit("held", "frozen", &json!({GPU: 1}));
    cluster.await_why("job/held", "Waiting", "QueueInactive");
    assert!(cluster.status()["phase"] == "Deployed" && !cluster.is_running("held"));
    assert_has(&cluster.run("wq", "status", "").ok(), "frozen (held)");
    let released = replaced(&spec, "\"hold\":true,", "");
    assert_eq!(
        cluster.plan(&released)["changes"][0]["fields"],
        json!([{"field": "stopPolicy", "old": "Hold", "new": null}])
    );
    cluster.deploy(&released);
    cluster.await_running("held");
}

#[test]
fn of_120_jobs_100_run_and_the_rest_follow() {
    let cluster = Cluster::installed("");
    cluster.apply_example("examples/fleet/job-cap.yaml");
    for index in 0..120 {
        cluster.submit(&format!("worker-{index}"), "workers", &json!({}));
    }
    let running = || cluster.list(JOB).into_iter().filter(|job| job["status"]["ready"] == 1).collect::<Vec<_>>();
    let counts = || {
        let status = &cluster.get(CLUSTER_QUEUE, "workers")["status"];
        [status["admittedWorkloads"].clone(), status["pendingWorkloads"].clone()]
    };
    eventually("20 wait", || counts() == [100, 20]);
    eventually("100 run", || running().len() == 100);
    assert_has(&cluster.await_why("job/worker-119", "Waiting", "QuotaInUse"), "It needs 1 pod,");
    for job in &running()[..20] {
        cluster.finish(job["metadata"]["name"].text());
    }
    eventually("the rest have followed", || counts() == [100, 0] && running().len() == 100);
}

//! In line.

use crate::support::*;

fn cohort(gpus: u32, lender: &Value, borrower: &Value) -> Value {
    let member = |name: &str, more| merged(json!({"name": name, "cohort": "c", "quota": {"gpu": gpus}}), more);
    queues(&json!([member("a", lender), member("b", borrower)]))
}

#[test]
fn work_that_waits_for_quota_in_a_cohort() {
    let (plain, reclaims) = (json!({}), json!({"reclaim": "Any"}));
    let cluster = Cluster::deployed(&cohort(4, &plain, &plain));
    cluster.submit_running("holder", "b", &json!({GPU: 7}));
    let told = [
        "Waiting",
        "QuotaInUse",
        "Job ml/holder holds 7. It is first in line. It starts when enough of that work ends",
    ];
    cluster.submit_and_mend(&gpu_job("next", "b", 2), told, || cluster.finish("holder"));

    cluster.submit_running("borrower", "b", &json!({GPU: 7}));
    cluster.submit_and_mend(&gpu_job("lender", "a", 2), ["Waiting", "QuotaLent", "with reclaim set"], || {
        cluster.deploy(&cohort(4, &reclaims, &plain));
        assert_has(&cluster.await_told("job/borrower", "Waiting", "Preempted"), "to make room for Job ml/lender");
    });
    cluster.await_started("job/borrower");

    cluster.deploy(&cohort(4, &reclaims, &json!({"hold": true})));
    cluster.submit_and_mend(&gpu_job("owner", "a", 2), ["Waiting", "ReclaimImpaired", "that hold is lifted"], || {
        cluster.deploy(&cohort(4, &reclaims, &plain));
    });
    cluster.await_started("job/borrower");

    cluster.deploy(&cohort(6, &plain, &plain));
    let told = ["Waiting", "AboveShare", "more than the share of 4 that ClusterQueue a was cut to from 6"];
    cluster.submit_and_mend(&gpu_job("above", "a", 6), told, || cluster.finish("borrower"));
}

#[test]
fn work_that_waits_behind_other_work() {
    let settings = json!({
        "integrations": ["batch/job", "pod"],
        "priorityClasses": [{"name": "urgent", "value": 1000}],
        "gangScheduling": {"enabled": true},
        "kueueConfiguration": {"waitForPodsReady": {"blockAdmission": true}},
    });
    let all =
        json!([{"name": "a", "quota": {"gpu": 2}}, {"name": "strict", "quota": {"gpu": 3}, "queueing": "StrictFIFO"}]);
    let cluster = Cluster::deployed(&merged(queues(&all), &queueing(&settings)));
    cluster.submit_running("holder", "strict", &json!({GPU: 2}));
    cluster.submit_waiting("head", "strict", &json!({GPU: 2}));
    cluster.await_next_second("head");
    let told = ["Waiting", "BehindOthers", "It is number 2 in line, after Job ml/head."];
    cluster.submit_and_mend(&gpu_job("small", "strict", 1), told, || cluster.finish("holder"));

    cluster.create(&never_ready(gpu_job("unready", "a", 1)));
    eventually("it has its pod", || cluster.has_run_undisturbed("unready"));
    let told = ["Waiting", "BehindUnreadyWork", "It waits for Job ml/unready to be ready or evicted."];
    cluster.submit_and_mend(&gpu_job("blocked", "a", 1), told, || cluster.as_tenant("delete job/unready"));

    // Of a group, Kueue waits until the pods have stopped.
    let group = json!({
        "metadata": {
            "labels": {"kueue.x-k8s.io/pod-group-name": "slow"},
            "annotations": {"kueue.x-k8s.io/pod-group-total-count": "1", sandbox::NEVER_STOPS: "true"},
        },
        "spec": {"terminationGracePeriodSeconds": 600},
    });
    cluster.create(&merged(pod("ml/victim", "a", &json!({GPU: 2})), &group));
    cluster.await_started("pod/victim");
    let urgent = with_label(gpu_job("urgent", "a", 2), PRIORITY_LABEL, "urgent");
    cluster.submit_and_mend(&urgent, ["Waiting", "Preempting", "once those pods have gone"], || {
        cluster.as_tenant(&format!("annotate pod/victim {}-", sandbox::NEVER_STOPS));
    });
}

#[test]
fn work_that_waits_for_a_check_or_for_room_in_a_topology() {
    let flavor =
        json!({"name": "f", "nodeLabels": {"kubernetes.io/hostname": "gpu-1"}, "topology": ["kubernetes.io/hostname"]});
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    cluster.create_active_check("capacity");
    let all = json!([
        {"name": "a", "quota": {"flavors": [{"name": "f", "gpu": 4}]}},
        {"name": "checked", "quota": {"cpu": 8}, "admissionChecks": ["capacity"]},
    ]);
    cluster.deploy(&merged(queues(&all), &queueing(&json!({"flavors": [flavor]}))));

    let checked = job("ml/checked", "checked", &json!({"cpu": 8}));
    cluster.submit_and_mend(&checked, ["Waiting", "AdmissionCheckPending", "checks pass: capacity"], || {
        cluster.submit_waiting("rival", "checked", &json!({"cpu": 8}));
        cluster.await_next_second("rival");
        cluster.answer_check("checked", &json!({"state": "Retry"}));
        cluster.await_why("job/rival", "Waiting", "AdmissionCheckPending");
        assert_has(&cluster.await_told("job/checked", "Waiting", "Evicted"), "for another try. It needs 8 cpu");
        cluster.as_tenant("delete job/rival");
        cluster.await_told("job/checked", "Waiting", "AdmissionCheckPending");
        cluster.answer_check("checked", &json!({"state": "Ready"}));
    });

    let wide = |name: &str| job(&format!("ml/{name}"), "a", &json!({GPU: 1, "cpu": 40}));
    cluster.create(&wide("holder"));
    cluster.await_running("holder");
    let told = ["Waiting", "TopologyFull", "It starts when enough other work there ends."];
    cluster.submit_and_mend(&wide("second"), told, || cluster.finish("holder"));
}

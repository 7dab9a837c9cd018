use super::*;

fn with_check(gpus_here: u64, controller: &str) -> Vec<Value> {
    let check = object("kueue.x-k8s.io/v1beta2/AdmissionCheck", "far", json!({"spec": {"controllerName": controller}}));
    [gpus(gpus_here), vec![check]].concat()
}

fn manager(gpus_here: u64) -> Vec<Value> {
    with_check(gpus_here, "kueue.x-k8s.io/multikueue")
}

fn far(name: &str, gpus: Option<u64>) -> Value {
    merged(json!({"name": name, "admissionChecks": ["far"]}), json!({"quota": gpus.map(|gpus| json!({"gpu": gpus}))}))
}

#[test]
fn a_queue_that_sends_its_work_away_is_neither_refused_nor_cut_nor_counted() {
    let in_cohort = |name: &str| merged(far(name, Some(50)), json!({"cohort": "c"}));
    let listed = json!([in_cohort("a"), in_cohort("b"), {"name": "here", "quota": {"gpu": 2}}]);
    let plan = first_plan(&queues(listed), &manager(2));
    assert_eq!(reasons(&plan), [""; 0]);
    assert_eq!(quota(&plan, "a", GPU), "50 - -");
    assert_eq!(quota(&first_plan(&queues(json!([far("whole", None)])), &manager(2)), "whole", GPU), "1G - -");
}

#[test]
fn any_other_check_or_a_stated_capacity_leaves_the_ceiling_in_force() {
    let one = queues(json!([far("a", Some(8))]));
    assert_eq!(reasons(&first_plan(&one, &with_check(0, "example.com/other"))), ["!NoGpuCapacity"]);
    assert_eq!(
        reasons(&first_plan(&merged(one, document(json!({"gpuCapacity": 4}))), &manager(0))),
        ["!GpuQuotaAboveCapacity"]
    );
}

#[test]
fn a_check_that_is_not_there_yet_excuses_only_a_stated_quota_on_a_cluster_without_gpus() {
    let one = queues(json!([far("a", Some(8))]));
    assert_eq!(reasons(&first_plan(&one, &gpus(0)))[0], "GpuCapacityUncertain");
    assert_eq!(reasons(&first_plan(&one, &gpus(2)))[0], "!GpuQuotaAboveCapacity");
    assert_eq!(quota(&first_plan(&queues(json!([far("a", None)])), &gpus(0)), "a", GPU), "0 - -");
}

#[test]
fn taking_the_check_off_is_a_raise() {
    let state = state_of(first_plan(&queues(json!([far("a", Some(8))])), &manager(0)));
    let plan = plan_after(&state, &queues(json!([{"name": "a", "quota": {"gpu": 8}}])), &manager(0));
    assert_eq!(reasons(&plan), ["!NoGpuCapacity"]);
}

#[test]
fn a_queue_that_runs_here_cannot_borrow_what_is_meant_for_workers() {
    let with_member = |gpus: u64| {
        let listed = [far("a", Some(50)), json!({"name": "here", "quota": {"gpu": gpus}})];
        first_plan(&queues(json!(listed.map(|queue| merged(queue, json!({"cohort": "c"}))))), &manager(2))
    };
    assert_eq!(reasons(&with_member(2)), ["!GpuQuotaAboveCapacity"]);
    assert!(with_member(2).review.findings.refusals[0].message.contains("share no cohort"));
    assert_eq!(reasons(&with_member(0)), [""; 0]);
}

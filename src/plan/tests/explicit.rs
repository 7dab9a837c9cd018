use super::*;

fn with_flavors(queueing: Value) -> Value {
    document(merged(
        json!({"flavors": [{"name": "f", "resource": "none"}, {"name": "g", "resource": "none"}]}),
        queueing,
    ))
}

fn explicit(fields: Value) -> Value {
    let queue = json!({"name": "a", "cohort": "c", "quota": {"flavors": [{"name": "f", "resources": {"cpu": 1}}]}});
    with_flavors(json!({"clusterQueues": [merged(queue, fields)]}))
}

#[test]
fn each_fault_gives_its_fix() {
    let keys = |spec: Value| explicit([("kueueSpec", spec)].into_iter().collect());
    let concurrent = json!({"concurrentAdmissionPolicy": {"migration": {"mode": "TryPreferredFlavors"}}});
    let uneven =
        json!([{"name": "f", "resources": {"cpu": 1}}, {"name": "g", "resources": {"cpu": 1, "memory": "1Gi"}}]);
    for (document, message) in [
        (explicit(json!({"quota": {"cpu": 1}})), "move it there"),
        (explicit(json!({"quota": {"flavors": uneven}})), "add the missing ones with 0"),
        (explicit(json!({"borrowingLimit": {"flavors": [{"name": "g", "resources": {"cpu": 1}}]}})), "limits nothing"),
        (explicit(json!({"closed": true, "namespaceSelector": {}})), "is set beside closed"),
        (explicit(json!({"labels": {"app.kubernetes.io/managed-by": "me"}})), "is the operator's own"),
        (explicit(json!({"hold": true, "kueueSpec": {"stopPolicy": "None"}})), "is also set by this entry's hold"),
        (keys(json!({"cohortName": "x"})), "write cohort in its place"),
        (keys(json!({"flavourFungibility": {"whenCanBorrow": "TryNextFlavor"}})), "did you mean flavorFungibility?"),
        (merged(keys(concurrent.clone()), json!({"spec": {"version": "v0.17.8"}})), "in Kueue v0.17.8"),
        (keys(json!({"preemption": {"borrowWithinCohort": {"policy": "LowerPriority"}}})), "set reclaim"),
        (keys(json!({"flavorFungibility": {"preference": "BorrowingOverPreemption"}})), "set both"),
        (
            keys(json!({"admissionChecksStrategy": {"admissionChecks": [{"name": "x", "onFlavors": ["g"]}]}})),
            "use one of f",
        ),
        (explicit(json!({"queueing": "StrictFIFO", "kueueSpec": concurrent})), "does not go with StrictFIFO"),
        (queues(json!([{"name": "a", "kueueSpec": concurrent}])), "make the quota explicit"),
        (document(json!({"flavors": [{"name": "f", "kueueSpec": {"nodeTaints": [{"key": "a"}]}}]})), "as its effect"),
        (document(json!({"cohorts": [{"name": "a", "parent": "b"}, {"name": "b", "parent": "a"}]})), "closes a cycle"),
        (document(json!({"cohorts": [{"name": "a", "lendingLimit": {"gpu": 1}}]})), "needs a parent"),
    ] {
        let refusals = first_plan(&document, &gpus(8)).review.findings.refusals;
        assert!(
            refusals.len() == 1
                && refusals[0].to_string().starts_with("InvalidSpec")
                && refusals[0].message.contains(message),
            "{message}: {refusals:?}"
        );
    }
}

#[test]
fn a_cycle_through_someone_elses_cohort_is_refused() {
    let theirs = object("kueue.x-k8s.io/v1beta2/Cohort", "theirs", json!({"spec": {"parentName": "top"}}));
    let plan = |parent: Option<&str>| {
        let cohorts = json!([{"name": "top", "parent": parent}, {"name": "low", "parent": "theirs"}]);
        reasons(&first_plan(&document(json!({"cohorts": cohorts})), &[gpus(8), vec![theirs.clone()]].concat()))
    };
    assert_eq!(plan(Some("low")), ["!CohortCycle"]);
    assert_eq!(plan(None), [""; 0]);
}

#[test]
fn an_explicit_quota_is_never_cut_and_the_short_ones_share_the_rest() {
    let explicit =
        json!({"name": "e", "cohort": "c", "quota": {"flavors": [{"name": "wq-gpu", "resources": {GPU: 6}}]}});
    let plan = first_plan(&queues(json!([explicit, {"name": "s", "cohort": "c", "quota": {"gpu": 6}}])), &gpus(8));
    assert_eq!([quota(&plan, "e", GPU), quota(&plan, "s", GPU)], ["6 - -", "2 - -"]);
}

#[test]
fn holding_unlabelled_work_is_warned_of_whenever_it_reaches_further() {
    let selector = json!({"matchLabels": {"queued": "yes"}});
    let running =
        crate::testing::kueue(&json!({"manageJobsWithoutQueueName": true, "managedJobsNamespaceSelector": selector}));
    let plan = |selector: &Value, integrations: Value| {
        let spec =
            json!({"queuedNamespaces": {"unlabelledWork": true, "selector": selector}, "integrations": integrations});
        reasons(&first_plan(&document(spec), &[gpus(8), running.clone()].concat()))
    };
    assert_eq!(plan(&selector, Value::Null), [""; 0]);
    assert_eq!(plan(&Value::Null, Value::Null), ["UnqueuedWorkRunning"]);
    assert_eq!(plan(&selector, json!(["batch/job", "pod"])), ["UnqueuedWorkRunning"]);
}

#[test]
fn likely_slips_beside_explicit_quota_are_warned_of() {
    let with = |resource: &str| explicit(json!({"quota": {"flavors": [{"name": "f", "resources": {resource: 1}}]}}));
    for (resource, expected) in
        [("gpu", 1), ("nvidia.com/gpus", 1), ("CPU", 1), (GPU, 0), ("pods", 0), ("nvidia.com/vgpu", 0)]
    {
        assert_eq!(reasons(&first_plan(&with(resource), &gpus(8))), vec!["SuspiciousResource"; expected], "{resource}");
    }
    let beside = |quota: Value| {
        let mut document = with(GPU);
        let queue = merged(json!({"name": "b", "cohort": "c"}), [("quota", quota)].into_iter().collect());
        document["spec"]["configuration"]["workloadQueueing"]["clusterQueues"].as_array_mut().unwrap().push(queue);
        reasons(&first_plan(&document, &gpus(8)))
    };
    assert_eq!(beside(json!({"gpu": 2})), ["NothingToBorrow"]);
    assert_eq!(beside(json!({"flavors": [{"name": "f", "gpu": 2}]})), [""; 0]);
}

use super::*;

#[test]
fn each_fault_names_its_field_and_the_likely_fix() {
    let queue = |fields: Value| queues(json!([merged(json!({"name": "a"}), fields)]));
    for (document, message) in [
        (queue(json!({"quota": {"gpus": 2}})), "clusterQueues[a].quota.gpus is not a known field; did you mean gpu?"),
        (queue(json!({"quota": {GPU: 2}})), "write gpu, which counts the resource that gpuResource names"),
        (
            queue(json!({"cohort": "c", "borrowingLimit": {"jobs": 2}})),
            "borrowingLimit.jobs cannot be shared between queues",
        ),
        (document(json!({"cohorts": [{"name": "c", "quota": {"jobs": 2}}]})), "set it in a ClusterQueue's quota"),
        (queue(json!({"runTime": {"max": "9s"}})), r#"runTime.max is "9s"; write a duration from 10s"#),
        (queue(json!({"runTime": {"default": "2d", "max": "1d"}})), "runTime.default is 2d0h, more than max"),
        (queue(json!({"budget": {"per": "Day"}})), "budget.gpuHours is missing"),
        (queue(json!({"budget": {"gpuHours": "5h"}})), "with no unit"),
        (queue(json!({"budget": {"gpuHours": 5, "per": "month"}})), "did you mean Month?"),
        (queue(json!({"priorityClasses": ["Very High"]})), "write the name of a priority class"),
        (queue(json!({"windows": [{"days": ["Mon"]}]})), "windows[0].quota is missing"),
        (queue(json!({"windows": [{"quota": {"gpu": 1}}]})), "does not say when it is open"),
        (queue(json!({"windows": [{"quota": {"gpu": 1}, "start": "6pm"}]})), "write a time of day as HH:MM"),
        (
            queue(json!({"windows": [{"quota": {"gpu": 1}, "until": "03/04/2027"}]})),
            r#"until is "03/04/2027"; write a time"#,
        ),
        (
            queue(json!({"windows": [{"quota": {"gpu": 1}, "until": "2027-01-01", "days": ["Mon"]}]})),
            "keep one of the two forms",
        ),
        (
            queue(json!({"windows": [{"quota": {"gpu": 1}, "until": "2027-01-01", "from": "2027-01-01"}]})),
            "not after its from",
        ),
        (queue(json!({"windows": [{"quota": {"gpu": 0.5}, "days": ["Mon"]}]})), "windows[0].quota.gpu is 0.5"),
        (
            queue(json!({"quota": {"gpu": 1}, "windows": [{"quota": {"flavors": [{"name": "f"}]}, "days": ["Mon"]}]})),
            "windows[0].quota.flavors is set, and the queue's own quota has gpu",
        ),
        (document(json!({"flavors": [{"name": "f", "hold": true}]})), "to hold the flavor, write why"),
        (document(json!({"flavors": [{"name": "f", "hold": "False"}]})), "otherwise remove the field"),
        (document(json!({"timeZone": "New York"})), "did you mean America/New_York?"),
        (document(json!({"timeZone": "Europe/Berlni"})), "did you mean Europe/Berlin?"),
        (document(json!({"timeZone": "PST"})), "write an IANA name"),
        (document(json!({"gpuHourlyPrice": "$2"})), r#"gpuHourlyPrice is "$2"; write a number"#),
        (
            document(json!({"flavors": [{"name": "f", "hold": "x", "tolerations": [{"operator": "Exists"}]}]})),
            "flavors[f].hold would hold nothing",
        ),
        (queue(json!({"gpu": 2})), "it belongs under spec.configuration.workloadQueueing.clusterQueues[].quota"),
        (queue(json!({"quota": {"memory": "16GB"}})), r#"quota.memory is "16GB", which is not a quantity; write 16Gi"#),
        (queue(json!({"quota": {"cpu": -1}})), "is negative"),
        (queue(json!({"quota": {"cpu": "1E"}})), "leave it out for no limit"),
        (queue(json!({"quota": {"gpu": 0.5}})), "pods ask for whole devices"),
        (queue(json!({"preemption": "never"})), r#"clusterQueues[a].preemption is "never"; did you mean Never?"#),
        (queue(json!({"name": false})), "put the text in quotes"),
        (queue(json!({"name": "A\u{1b}[2J"})), r#"clusterQueues[0].name is "A\u{1b}[2J"; use at most 253 lower-case"#),
        (queues(json!({"name": "a"})), "it must be a list"),
        (queues(json!([null])), "clusterQueues[0] is empty; fill it in or remove it"),
        (document(json!({"integrations": ["rayjob"]})), "did you mean ray.io/rayjob?"),
        (document(json!({"integrations": ["pod", "pod"]})), "repeats pod"),
        (document(json!({"gangScheduling": {"enabled": "true"}})), "write true or false, without quotes"),
        (document(json!({"gangScheduling": {"timeout": "1d"}})), "write a duration from 1m to 24h"),
        (document(json!({"gpuResource": "gpu"})), "write an extended resource name"),
        (document(json!({"ignoredResources": ["example.com/*"]})), "with no wildcard"),
    ] {
        let plan = first_plan(&document, &gpus(8));
        assert_eq!(reasons(&plan), ["!InvalidSpec"], "{document}");
        assert!(plan.review.findings.refusals[0].message.contains(message), "{}", plan.review.findings.refusals[0]);
    }
}

#[test]
fn all_findings_are_reported_at_once() {
    let document = document(json!({
        "integrations": ["ray.io/rayjob"],
        "clusterQueues": [{"name": "default"}, {"name": "a", "cohort": "gpus", "quota": {"gpu": 9, "memory": 16, "cpu": []}}, {"name": "b", "cohort": "gpsu"}],
        "localQueues": [{"namespace": "ml", "clusterQueue": "c", "name": "default"}, {"namespace": "lm", "clusterQueue": "a"}],
    }));
    let crd = object("apiextensions.k8s.io/v1/CustomResourceDefinition", "other.example.com", json!({}));
    let expected = "!InvalidSpec !ReservedQueueName !UnknownQueue !GpuQuotaAboveCapacity !NamespaceNotFound \
        IntegrationNotInstalled DefaultQueueCapturesNamespace SuspiciousQuantity SuspiciousCohort SuspiciousCohort";
    assert_eq!(reasons(&first_plan(&document, &[gpus(8), vec![crd]].concat())).join(" "), expected);
}

#[test]
fn an_allowed_class_that_is_almost_a_declared_one_is_taken_for_a_typo() {
    let allowing = |class: &str| {
        let queue = json!({"name": "a", "priorityClasses": [class]});
        let classes = json!([{"name": "urgent", "value": 1}]);
        reasons(&first_plan(&document(json!({"priorityClasses": classes, "clusterQueues": [queue]})), &gpus(8)))
            .concat()
    };
    assert_eq!(["urgnet", "urgent", "system-node-critical"].map(allowing), ["SuspiciousPriorityClass", "", ""]);
}

#[test]
fn the_stated_limits_hold_to_the_entry() {
    let with = |cluster: usize, local: usize, padding: usize| {
        let pad = "x".repeat(padding);
        let cluster_queues: Vec<_> = (0..cluster).map(|index| json!({"name": format!("{pad}q{index}")})).collect();
        let local_queues: Vec<_> =
            (0..local).map(|index| json!({"namespace": "ml", "clusterQueue": format!("{pad}q0"), "name": format!("{pad}l{index}")})).collect();
        reasons(&first_plan(&document(json!({"clusterQueues": cluster_queues, "localQueues": local_queues})), &gpus(8)))
    };
    assert_eq!(with(2_000, 10_000, 0), [""; 0]);
    for refused in [with(2_001, 0, 0), with(1, 10_001, 0), with(1, 10_000, 50)] {
        assert_eq!(refused, ["!InvalidSpec"]);
    }
}

#[test]
fn only_the_first_unknown_keys_are_looked_up_in_the_schema() {
    let listed: Vec<_> = (0..100).map(|index| json!({"name": format!("q{index}"), "cohrt": "a"})).collect();
    let refusals = first_plan(&queues(listed.into()), &gpus(8)).review.findings.refusals;
    assert_eq!(refusals.iter().filter(|refusal| refusal.message.contains("did you mean cohort?")).count(), 20);
}

#[test]
fn what_a_release_would_reject_or_change_is_named() {
    let strategy = json!({"kueueConfiguration": {"resources": {"quotaCheckStrategy": "IgnoreUndeclared"}}});
    for (version, settings, expected) in [
        ("v0.17.8", strategy.clone(), &["!KueueConfigurationDiffers"][..]),
        ("v0.19.9", strategy, &[]),
        ("v0.20.0", json!({}), &["KueueNotTested"]),
        ("v0.17.0", json!({}), &["KueueHasKnownFaults"]),
        ("v0.17.7", json!({}), &["KueueHasKnownFaults"]),
        ("v0.17.8", json!({"priorityClasses": [{"name": "default", "value": 1}]}), &["DefaultPriorityClass"]),
    ] {
        let (installation, facts) = (Installation::default().with_release(version.parse().unwrap()), facts(&gpus(8)));
        let document = merged(document(settings), json!({"spec": {"version": version}}));
        assert_eq!(
            reasons(&planned(&document, inputs(&installation, &State::default(), &facts))),
            expected,
            "{document}"
        );
    }
}

#[test]
fn a_new_install_gets_the_release_of_a_pinned_image_or_else_the_newest_shipped_one() {
    let installed = |installation: &Installation| {
        let plan = planned(&document(json!({})), inputs(installation, &State::default(), &facts(&gpus(8))));
        assert_eq!(plan.review.findings.refusals, []);
        plan.desired.kueue.unwrap().version.to_string()
    };
    let mut installation = Installation::default().with_release("v0.20.0".parse().unwrap());
    assert_eq!(installed(&installation), "v0.19.2");
    installation.kueue.image = Some("mirror.example.com/kueue:v0.17.0".to_owned());
    assert_eq!(installed(&installation), "v0.17.0");
    installation.kueue.image = None;
    installation.releases.truncate(1);
    assert_eq!(installed(&installation), "v0.17.0", "an older operator");
}

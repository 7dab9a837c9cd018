//! The fields for flavors, limits and sharing.

use super::*;

fn two_types() -> Vec<Value> {
    vec![node("a", 4, json!({"model": "a"})), node("b", 8, json!({"model": "b"}))]
}

fn with_flavors(cluster_queues: Value) -> Value {
    let flavors = json!([
        {"name": "a", "nodeLabels": {"model": "a"}},
        {"name": "b", "nodeLabels": {"model": "b"}},
        {"name": "racked", "nodeLabels": {"model": "b"}, "topology": ["rack"]},
    ]);
    merged(queues(cluster_queues), document(json!({"flavors": flavors})))
}

#[test]
fn a_cohort_is_cut_for_each_flavor_and_then_for_all_of_them() {
    let limited = json!({"name": "x", "cohort": "c", "quota": {"flavors": [{"name": "b", "gpu": 2}, {"name": "a", "gpu": 4}]},
        "borrowingLimit": {"flavors": [{"name": "a", "gpu": 0}]}, "lendingLimit": {"flavors": [{"name": "a", "gpu": 3}]}});
    let other = json!({"name": "y", "cohort": "c", "quota": {"flavors": [{"name": "a", "gpu": 4}]}});
    let plan = first_plan(&with_flavors(json!([limited, other])), &two_types());
    assert_eq!(["x", "y"].map(|queue| quota(&plan, queue, GPU)), ["2 - -, 2 2 1", "2 - -"]);
    assert_eq!(reasons(&plan), ["GpuOvercommitted"]);

    let any = json!({"name": "z", "cohort": "c", "quota": {"gpu": 12}});
    let plan = first_plan(&with_flavors(json!([other, any])), &two_types());
    assert_eq!(["y", "z"].map(|queue| quota(&plan, queue, GPU)), ["3 - -", "9 - -"]);
}

#[test]
fn a_stated_capacity_covers_what_the_cluster_does_not_show() {
    let asking = |gpus: u64| with_flavors(json!([{"name": "x", "quota": {"flavors": [{"name": "a", "gpu": gpus}]}}]));
    let stated = |gpus: u64, total: u64| {
        reasons(&first_plan(&merged(asking(gpus), document(json!({"gpuCapacity": total}))), &two_types()))
    };
    assert_eq!(
        [stated(5, 12), stated(12, 20), stated(13, 20)].concat(),
        ["!GpuQuotaAboveCapacity", "GpuCapacityUncertain", "!GpuQuotaAboveCapacity"]
    );
    let own = document(json!({"flavors": [{"name": "a", "nodeLabels": {"model": "a"}, "gpuCapacity": 40}]}));
    assert_eq!(reasons(&first_plan(&merged(asking(40), own), &two_types())), [""; 0]);
}

#[test]
fn each_fault_gives_its_fix() {
    let queue = |fields: Value| with_flavors(json!([merged(json!({"name": "x", "cohort": "c"}), fields)]));
    let flavor = |fields: Value| document(json!({"flavors": [merged(json!({"name": "f"}), fields)]}));
    let selector = |selector: Value| queue(json!({"namespaceSelector": selector}));
    for (document, message) in [
        (queue(json!({"quota": {"gpu": 1, "flavors": [{"name": "a"}]}})), "is set beside flavors"),
        (queue(json!({"quota": {"flavors": [{"name": "rackd"}]}})), "did you mean racked?"),
        (queue(json!({"quota": {"flavors": [{"name": "a"}, {"name": "a"}]}})), "is used by entries 0 and 1"),
        (
            queue(json!({"quota": {"flavors": [{"name": "a", "gpu": 1}, {"name": "racked", "gpu": 1}]}})),
            "give both a topology",
        ),
        (queue(json!({"cohort": null, "lendingLimit": {"gpu": 1}})), "needs a cohort"),
        (queue(json!({"quota": {"gpu": 1}, "lendingLimit": {"gpu": 2}})), "more than the queue's own quota of 1"),
        (queue(json!({"quota": {"gpu": 0}, "borrowingLimit": {"gpu": 2}})), "leave the quota out to only borrow"),
        (queue(json!({"borrowingLimit": {"cpu": 2}})), "limits nothing while quota.cpu is not set"),
        (
            queue(json!({"quota": {"flavors": [{"name": "a"}]}, "borrowingLimit": {"gpu": 2}})),
            "write this by flavor too",
        ),
        (queue(json!({"weight": -1})), "write a number from 0"),
        (queue(json!({"queueing": "FIFO"})), "use one of BestEffortFIFO, StrictFIFO"),
        (queue(json!({"admissionChecks": ["A"]})), "write the name of an AdmissionCheck"),
        (selector(json!({"team": "a"})), "use one of matchExpressions, matchLabels"),
        (selector(json!({"matchLabels": {"a b": "c"}})), "has the key \"a b\""),
        (selector(json!({"matchExpressions": [{"key": "a", "operator": "In"}]})), "list at least one"),
        (flavor(json!({"name": "wq-gpu"})), "choose another name"),
        (flavor(json!({"nodeLabels": {"spot": true}})), "put the text in quotes"),
        (flavor(json!({"topology": ["rack"]})), "add a label that they share"),
        (flavor(json!({"nodeLabels": {"a": "b"}, "topology": ["kubernetes.io/hostname", "rack"]})), "put it last"),
        (flavor(json!({"tolerations": [{"key": "a", "operator": "Exists", "value": "b"}]})), "remove it, or use Equal"),
        (document(json!({"localQueues": [{"namespace": "ml", "namespaceSelector": {}}]})), "remove one of the two"),
        (document(json!({"priorityClasses": [{"name": "p"}]})), "value is missing"),
        (document(json!({"priorityClasses": [{"name": "p", "value": 3_000_000_000u64}]})), "write a whole number from"),
        (
            document(json!({"kueueConfiguration": {"waitForPodsReady": {"timeout": "1m"}}})),
            "set gangScheduling.enabled",
        ),
        (
            document(
                json!({"gangScheduling": {"enabled": true}, "kueueConfiguration": {"waitForPodsReady": {"timeout": "1m"}}}),
            ),
            "gangScheduling sets it",
        ),
        (document(json!({"kueueConfiguration": {"featureGates": []}})), "must be a mapping"),
    ] {
        let plan = first_plan(&document, &two_types());
        assert_eq!(reasons(&plan), ["!InvalidSpec"], "{document}");
        assert!(plan.review.findings.refusals[0].message.contains(message), "{}", plan.review.findings.refusals[0]);
    }
}

#[test]
fn a_setting_that_can_have_no_effect_is_named() {
    for fields in [json!({"weight": 2}), json!({"reclaim": "Any"})] {
        assert_eq!(
            reasons(&first_plan(&queues(json!([merged(json!({"name": "x"}), fields)])), &gpus(8))),
            ["SettingIgnored"]
        );
    }
}

#[test]
fn a_queue_that_can_borrow_nothing_is_named() {
    let lender = json!({"name": "x", "cohort": "c", "quota": {"flavors": [{"name": "a", "gpu": 4}]}});
    assert_eq!(
        reasons(&first_plan(&with_flavors(json!([lender, {"name": "y", "cohort": "c"}])), &two_types())),
        ["NothingToBorrow"]
    );
}

#[test]
fn what_a_flavor_states_counts_for_a_plain_gpu_too() {
    let stated = document(json!({"flavors": [{"name": "a", "nodeLabels": {"model": "a"}, "gpuCapacity": 20}]}));
    let plan = first_plan(&merged(queues(json!([{"name": "x", "quota": {"gpu": 28}}])), stated), &two_types());
    assert_eq!((reasons(&plan), plan.review.capacity.at_most), (Vec::new(), 28.into()));
}

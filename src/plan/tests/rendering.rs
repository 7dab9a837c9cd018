use super::*;

#[test]
fn the_default_queue_holds_the_whole_capacity() {
    let pool = |limits: Value| object("karpenter.sh/v1/NodePool", "p", json!({"spec": {"limits": limits}}));
    for (objects, expected, warnings) in [
        (gpus(8), "8 - -", &[][..]),
        (gpus(0), "0 - -", &[]),
        (vec![pool(json!({GPU: 16}))], "16 - -", &[]),
        (vec![pool(json!({"cpu": 16})), node("n", 4, json!({}))], "4 - -", &["GpuCapacityUncertain"]),
        (vec![pool(json!({"cpu": 16}))], "1G - -", &["GpuCapacityUncertain"]),
    ] {
        let plan = first_plan(&json!({}), &objects);
        assert_eq!(quota(&plan, "default", GPU), expected);
        assert_eq!(
            (quota(&plan, "default", "cpu"), quota(&plan, "default", "memory")),
            ("1G - -".into(), "1Pi - -".into())
        );
        assert_eq!(reasons(&plan), warnings);
    }
}

#[test]
fn unset_zero_and_a_number_differ_among_several_queues() {
    let plan = first_plan(
        &queues(json!([
            {"name": "unset", "cohort": "c"},
            {"name": "zero", "cohort": "c", "quota": {"gpu": 0, "cpu": 0.5, "memory": "1024Mi"}},
            {"name": "alone", "cohort": "", "quota": {"gpu": "3", "cpu": ""}},
        ])),
        &gpus(8),
    );
    assert_eq!(["unset", "zero", "alone"].map(|queue| quota(&plan, queue, GPU)), ["0 - -", "0 0 -", "3 - -"]);
    assert_eq!(["unset", "zero", "alone"].map(|queue| quota(&plan, queue, "cpu")), ["1G - 0", "500m - -", "1G - -"]);
    assert_eq!(quota(&plan, "zero", "memory"), "1Gi - -");
    assert_eq!(rendered(&plan, "alone")["spec"].get("cohortName"), None);
}

#[test]
fn only_a_cohort_is_cut_to_the_ceiling() {
    let sized = |name: &str, cohort: &str| json!({"name": name, "cohort": cohort, "quota": {"gpu": 4}});
    let plan =
        first_plan(&queues(json!([sized("c", "x"), sized("b", "x"), sized("a", "x"), sized("d", "")])), &gpus(8));
    assert_eq!(["a", "b", "c", "d"].map(|queue| quota(&plan, queue, GPU)), ["3 - -", "3 - -", "2 - -", "4 - -"]);
    assert_eq!(reasons(&plan), ["GpuOvercommitted"; 2]);
}

#[test]
fn gang_scheduling_is_off_in_every_release_unless_it_is_on() {
    let installation = Installation::default().with_release("v0.19.2".parse().unwrap());
    for (version, enabled, wait, gate) in [
        ("0.17.0", false, None, None),
        ("0.19.2", false, None, Some(true)),
        ("0.17.0", true, Some("10m"), None),
        ("0.19.2", true, Some("10m"), None),
    ] {
        let document =
            merged(document(json!({"gangScheduling": {"enabled": enabled}})), json!({"spec": {"version": version}}));
        let plan = planned(&document, inputs(&installation, &State::default(), &facts(&[])));
        let setup = plan.desired.kueue.unwrap();
        let keys = setup.configuration.keys(setup.version);
        assert_eq!(
            (keys["waitForPodsReady"]["timeout"].as_str(), keys["featureGates"]["DisableWaitForPodsReady"].as_bool()),
            (wait, gate)
        );
    }
}

#[test]
fn a_flavor_of_parts_tolerates_the_whole_devices_taint_while_there_is_room() {
    for (resource, stated, expected) in [
        ("nvidia.com/mig-1g.10gb", 6, &["nvidia.com/mig-1g.10gb", GPU][..]),
        ("nvidia.com/mig-1g.10gb", 7, &["nvidia.com/mig-1g.10gb"]),
        ("aws.amazon.com/neuroncore", 0, &["aws.amazon.com/neuroncore", "aws.amazon.com/neuron"]),
        ("gpu.intel.com/xe", 0, &["gpu.intel.com/xe"]),
        ("example.com/fpga", 0, &["example.com/fpga"]),
    ] {
        let tolerations: Vec<_> =
            (0..stated).map(|index| json!({"key": format!("k{index}"), "operator": "Exists"})).collect();
        let plan = first_plan(
            &document(json!({"flavors": [{"name": "f", "resource": resource, "tolerations": tolerations}]})),
            &gpus(8),
        );
        let flavor = rendered(&plan, "f");
        let keys = flavor["spec"]["tolerations"].items().map(|toleration| toleration["key"].text());
        assert_eq!(keys.filter(|key| key.contains('/')).collect::<Vec<_>>(), expected);
    }
}

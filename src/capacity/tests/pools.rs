use super::*;

const AZURE: &str = "karpenter.azure.com";

#[test]
fn limits_apply_together_and_in_whole_nodes() {
    for (requirements, limits, expected) in [
        (&["family In g5"][..], json!({GPU: "1k"}), "1000"),
        (&["family In g5"], json!({GPU: 100, "cpu": 40}), "10"),
        (&["family In g5"], json!({"nodes": 3}), "24"),
        (&["family In g5"], json!({"nodes": 3, "cpu": 100}), "8..12"),
        (&["family In g5", "size In xlarge"], json!({"memory": "60Gi"}), "4"),
        (&["family In p4d"], json!({GPU: 4}), "0"),
        (&["family In p4d"], json!({GPU: 20}), "16"),
        (&["family In g5"], json!({GPU: 0}), "0"),
        (&["family In g5"], json!({"weight": 10}), "unbounded"),
        (&["category In c m r"], json!({GPU: 8}), "0"),
    ] {
        assert_eq!(ceiling(&[pool(AWS, requirements, limits.clone())]), expected, "{requirements:?} {limits}");
    }
}

#[test]
fn requirements_choose_the_instance_types() {
    for (requirements, expected) in [
        (&["family In g5 p4d", "family NotIn g5"][..], "8"),
        (&["family In g5", "gpu-count Lt 8"], "4"),
        (&["family In g5", "gpu-count Lte 1"], "1"),
        (&["family In g4dn", "gpu-count Gte 8"], "8"),
        (&["family In g4dn", "gpu-count Gt 8"], "0"),
        (&["gpu-name In t4g"], "2"),
        (&["gpu-name In t4g", "beta.kubernetes.io/arch In amd64"], "0"),
        (&["gpu-count DoesNotExist"], "0"),
        (&["gpu-manufacturer In amd"], "0"),
        (&["family In g4 p4"], "0"),
        (&["family In g6f"], "0"),
        (&["category NotIn g p"], "0..1"),
        (&["node.kubernetes.io/instance-type In g5.12xlarge", "topology.kubernetes.io/zone In a"], "4"),
    ] {
        for provider in [AWS, "eks.amazonaws.com"] {
            assert_eq!(ceiling(&[pool(provider, requirements, json!({"nodes": 1}))]), expected, "{requirements:?}");
        }
    }
}

#[test]
fn a_template_label_is_a_requirement() {
    let labels = json!({"spec": {"template": {"metadata": {"labels": {"karpenter.k8s.aws/instance-family": "g5g"}}}}});
    assert_eq!(ceiling(&[merged(pool(AWS, &[], json!({"nodes": 1})), labels)]), "2");
}

#[test]
fn a_type_that_the_table_lacks_widens_the_bounds() {
    for requirement in
        ["family In g9", "family In p6e-gb900", "gpu-name In z900", "node.kubernetes.io/instance-type In g5.96xlarge"]
    {
        assert_eq!(ceiling(&[pool(AWS, &[requirement], json!({"cpu": 100}))]), "0..unbounded", "{requirement}");
        assert_eq!(ceiling(&[pool(AWS, &[requirement], json!({GPU: 6}))]), "6", "{requirement}");
    }
}

#[test]
fn an_open_pool_is_certain_only_once_something_shows_intent() {
    let open = pool(AWS, &[], json!({"nodes": 2}));
    assert_eq!(ceiling(std::slice::from_ref(&open)), "0..32");
    let taint = json!({"spec": {"template": {"spec": {"taints": [{"key": GPU, "effect": "NoSchedule"}]}}}});
    assert_eq!(ceiling(&[merged(open.clone(), taint)]), "32");
    assert_eq!(ceiling(&[open, pooled("n", 1, "g5.xlarge")]), "32");
}

#[test]
fn a_static_pool_holds_its_replicas_up_to_its_node_limit() {
    for (replicas, limits, expected) in [(3, json!({}), "24"), (3, json!({"nodes": 2}), "16"), (0, json!({}), "0")] {
        let pool = merged(pool(AWS, &["family In p4d"], limits), json!({"spec": {"replicas": replicas}}));
        assert_eq!(ceiling(&[pool]), expected);
    }
}

#[test]
fn a_static_pool_is_certain_only_of_its_smallest_type() {
    for (requirement, expected) in [("family In g5", "2..16"), ("family In g5 m5", "0..16")] {
        assert_eq!(
            ceiling(&[merged(pool(AWS, &[requirement], json!({})), json!({"spec": {"replicas": 2}}))]),
            expected
        );
    }
}

#[test]
fn a_pool_holds_what_it_has_even_above_its_limit_or_while_it_is_deleted() {
    let limited = |gpus: u64| pool(AWS, &["family In g5"], json!({GPU: gpus}));
    assert_eq!(ceiling(&[limited(2), pooled("n", 4, "g5.12xlarge")]), "4");
    assert_eq!(ceiling(&[merged(limited(2), json!({"status": {"resources": {GPU: "8"}}}))]), "8");
    let deleted = merged(limited(16), json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}));
    assert_eq!(ceiling(&[deleted, pooled("n", 4, "g5.12xlarge")]), "4");
    assert_eq!(ceiling(&[pooled("of-a-missing-pool", 4, "g5.12xlarge")]), "4");
}

#[test]
fn a_pool_that_is_not_ready_still_counts_and_is_named() {
    let unready = json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}});
    let fleet = fleet(&[merged(pool(AWS, &["family In g5"], json!({GPU: 8})), unready)]);
    let survey = survey(&fleet, GPU, &CapacityHistory::default(), NOW);
    assert_eq!(show(&survey.capacity), "8");
    assert!(survey.cautions[0].starts_with("NodePool p is not Ready"));
}

#[test]
fn sharing_shows_on_a_live_node_or_in_an_overlay() {
    let two_nodes = || pool(AWS, &["node.kubernetes.io/instance-type In g5.xlarge"], json!({"nodes": 2}));
    assert_eq!(ceiling(&[two_nodes(), pooled("n", 4, "g5.xlarge")]), "8");
    let overlay = |pool: &str| {
        let requirements = json!([{"key": "karpenter.sh/nodepool", "operator": "In", "values": [pool]}]);
        object(
            "karpenter.sh/v1alpha1/NodeOverlay",
            "o",
            json!({"spec": {"requirements": requirements, "capacity": {GPU: 10}}}),
        )
    };
    assert_eq!(ceiling(&[two_nodes(), overlay("p")]), "20");
    assert_eq!(ceiling(&[two_nodes(), overlay("another")]), "2");
    let slices = || pool(AWS, &["family In g6f"], json!({"nodes": 2}));
    assert_eq!(ceiling(&[slices(), overlay("p")]), "20");
    assert_eq!(ceiling(&[slices(), overlay("another")]), "0");
}

#[test]
fn other_accelerators_are_counted_in_their_own_units() {
    for (family, resource, expected) in [
        ("inf2", "aws.amazon.com/neuron", "12"),
        ("inf2", "aws.amazon.com/neuroncore", "24"),
        ("inf2", GPU, "0"),
        ("g4ad", "amd.com/gpu", "4"),
        ("dl1", "habana.ai/gaudi", "8"),
    ] {
        let pool = pool(AWS, &[&format!("family In {family}")], json!({"nodes": 1}));
        assert_eq!(ceiling_of(resource, &[pool]), expected, "{family} {resource}");
    }
}

#[test]
fn an_azure_pool_goes_by_its_family_and_its_limit() {
    for (requirement, limits, expected) in [
        ("family In D", json!({GPU: 8}), "0"),
        ("family In N", json!({GPU: 8}), "8"),
        ("family In N", json!({}), "unbounded"),
        ("family In N", json!({"cpu": 100}), "0..unbounded"),
        ("gpu-count Exists", json!({}), "0..unbounded"),
        ("gpu-count In 0", json!({}), "0"),
        ("gpu-manufacturer In amd", json!({}), "0"),
        ("name In Standard_NV24ads_V710_v5 Standard_D4s_v5", json!({}), "0"),
    ] {
        assert_eq!(ceiling(&[pool(AZURE, &[requirement], limits)]), expected, "{requirement}");
    }
}

#[test]
fn a_v1beta1_pool_is_read_without_a_group() {
    let old = json!({"apiVersion": "karpenter.sh/v1beta1", "spec": {"template": {"spec": {"nodeClassRef": {"group": null, "name": "a"}}}}});
    assert_eq!(ceiling(&[merged(pool(AWS, &["family In g5"], json!({"cpu": 8})), old)]), "2");
}

#[test]
fn a_type_that_the_table_lacks_may_be_asked_for_by_its_attributes() {
    assert_eq!(
        ceiling(&[pool(AWS, &["category In p", "generation In 6", "kubernetes.io/arch In arm64"], json!({GPU: 72}))]),
        "72"
    );
}

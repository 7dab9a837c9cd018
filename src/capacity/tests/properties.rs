use proptest::prelude::*;
use proptest::sample::select;

use super::*;

const STATUSES: [&str; 2] = [
    "autoscalerStatus: Running\nnodeGroups:\n- name: eks-gpu-0a1b2c3d-1111-2222-3333-444455556666\n  health: {minSize: 0, maxSize: 5}\n- name: a/instanceGroups/gke-b-c-grp\n",
    "Cluster-autoscaler status at 2026:\nNodeGroups:\n  Name: aks-gpu-1-vmss\n  Health: Healthy (ready=1 cloudProviderTarget=1 (minSize=0, maxSize=5))\n",
];

/// A source of capacity with its nodes. `id` keeps its names apart from the others'.
fn source(id: usize) -> impl Strategy<Value = Vec<Value>> {
    let requirement = select(vec!["family In g5", "family In p4d", "category In c", "family In g9", "gpu-count Gt 1"]);
    let limit = select(vec![GPU, "cpu", "nodes", "weight"]);
    (0..3, requirement, limit, 0u64..200, prop::collection::vec(0u64..9, 0..3)).prop_map(
        move |(kind, requirement, limit, size, nodes)| {
            let name = format!("s{id}");
            let (owner, labels) = match kind {
                0 => (Some(pool(AWS, &[requirement], json!({limit: size}))), json!({"karpenter.sh/nodepool": name})),
                1 => (
                    Some(object("cluster.x-k8s.io/v1beta1/MachineSet", "ns/x", json!({"spec": {"replicas": size}}))),
                    json!({}),
                ),
                _ => (None, json!({})),
            };
            let nodes =
                nodes.iter().enumerate().map(|(index, gpus)| node(&format!("{name}-{index}"), *gpus, labels.clone()));
            nodes.chain(owner.map(|owner| merged(owner, json!({"metadata": {"name": name}})))).collect()
        },
    )
}

fn capacity(objects: &[Value]) -> crate::api::status::Capacity {
    survey(&fleet(objects), GPU, &CapacityHistory::default(), NOW).capacity
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn adding_a_source_never_lowers_the_ceiling(
        sources in (0..4).map(source).collect::<Vec<_>>(),
        group in (0u64..9, prop::collection::vec(0u64..9, 0..3)),
    ) {
        let members = group.1.iter().enumerate().map(|(index, gpus)| eks_node(&format!("eks-{index}"), *gpus));
        // An owner comes after its nodes, so this also adds sources over nodes that were counted before.
        let objects: Vec<_> = sources.concat().into_iter().chain(members).chain([autoscaler(&[(EKS_GROUP, group.0)])]).collect();
        let steps: Vec<_> = (0..=objects.len()).map(|count| capacity(&objects[..count])).collect();
        for pair in steps.windows(2) {
            prop_assert!(pair[0].at_least <= pair[1].at_least && pair[0].at_most <= pair[1].at_most, "{pair:?}");
            prop_assert!(pair[1].at_least <= pair[1].at_most);
        }
    }

    #[test]
    fn the_order_of_the_objects_changes_nothing(sources in (0..4).map(source).collect::<Vec<_>>()) {
        let mut fleet = fleet(&sources.concat());
        let forward = survey(&fleet, GPU, &CapacityHistory::default(), NOW);
        let forward = (forward.capacity, forward.history);
        fleet.nodes.reverse();
        fleet.pools.reverse();
        fleet.machine_groups.reverse();
        let backward = survey(&fleet, GPU, &CapacityHistory::default(), NOW);
        prop_assert_eq!(forward, (backward.capacity, backward.history));
    }
}

#[test]
fn an_autoscalers_status_survives_any_text() {
    crate::testing::for_any_text(&STATUSES, |bytes| {
        let capacity = capacity(&[status(&String::from_utf8_lossy(bytes)), eks_node("n", 4)]);
        assert!(capacity.at_least >= 4.into() && capacity.at_most >= capacity.at_least);
    });
}

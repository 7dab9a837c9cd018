//! Settings made into Kueue's flavors and queues. This cannot fail.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelectorRequirement;
use serde_json::Map;

use super::ceiling::Ceilings;
use super::planner::Planner;
use super::queues::Queues;
use crate::api;
use crate::base::{Bound, Quantity, json};
use crate::capacity::accelerator;
use crate::kueue::queue::{
    self, AdmissionCheckRule, AdmissionChecks, ClusterQueue, ClusterQueueSpec, CohortSpec, Flavor, FlavorQuotas,
    GENERAL_FLAVOR, GPU_FLAVOR, ResourceGroup, ResourceQuota,
};
use crate::kueue::queue_limits::{LaterQuota, QueueLimits};
use crate::object::Manifest;
use crate::settings::{self, Allotment, Entitlement};

pub fn queues(planner: &Planner<'_>, ceilings: &Ceilings) -> Queues {
    let settings = planner.settings;
    let cluster = settings.cluster_queues.iter().map(|queue| (queue.name.clone(), cluster_queue(queue, ceilings)));
    let mut queues = Queues {
        cohorts: settings.cohorts.iter().map(|own| (own.name.clone(), cohort(own, ceilings))).collect(),
        cluster: cluster.collect(),
        local: settings.local_queues.iter().map(|queue| (queue.key.clone(), queue.cluster_queue.clone())).collect(),
        extras: settings.extras(),
        explicit: settings.holders().filter(|holder| holder.quota.is_explicit()).map(|holder| holder.key()).collect(),
        ..Queues::default()
    };
    let main = &ceilings.main.capacity.resource;
    let groups = queues.cluster.values().flat_map(|queue| &queue.spec.resource_groups);
    let groups = groups.chain(queues.cohorts.values().flat_map(|cohort| &cohort.resource_groups));
    let listed: BTreeSet<_> = groups.flat_map(|group| &group.flavors).map(|flavor| flavor.name.as_str()).collect();
    let built_in = [(GENERAL_FLAVOR, Flavor::default()), (GPU_FLAVOR, Flavor::tolerating(accelerator::taints(main)))];
    let built_in = built_in.iter().filter(|(name, _)| settings.has_short_queues() || listed.contains(name));
    let class = |own: &settings::PriorityClass| queue::priority_class(&own.name, own.value, own.description.as_deref());
    queues.dependencies = (built_in.map(|(name, flavor)| flavor.manifest(name)))
        .chain(settings.flavors.iter().map(|declared| flavor(declared, main)))
        .chain(settings.topologies.iter().map(|own| queue::topology(&own.name, &own.levels)))
        .chain(settings.priority_classes.iter().map(class))
        .map(|manifest| (manifest.key.clone(), manifest))
        .collect();
    if planner.facts.manager().is_some_and(|(_, manager)| !manager.assumed_version().follows_flavor_taints()) {
        for queue in queues.cluster.values_mut() {
            mark_holds(&mut queue.spec, &settings.flavors);
        }
    }
    queues
}

/// Lifting a hold must change the queue's spec, for such a Kueue to look at its work again. The term leaves out no namespace.
fn mark_holds(spec: &mut ClusterQueueSpec, flavors: &[settings::Flavor]) {
    let held = flavors.iter().filter(|flavor| flavor.is_held && spec.flavors().any(|own| own.name == flavor.name));
    let values: Vec<_> = held.map(|flavor| json::digest(&flavor.name)).collect();
    if !values.is_empty()
        && let Some(selector) = &mut spec.namespace_selector
    {
        let term =
            LabelSelectorRequirement { key: api::HOLD.to_owned(), operator: "NotIn".to_owned(), values: Some(values) };
        selector.match_expressions.get_or_insert_default().push(term);
    }
}

fn flavor(declared: &settings::Flavor, main_resource: &str) -> Manifest {
    let room =
        if declared.has_resource { queue::MOST_TOLERATIONS.saturating_sub(declared.tolerations.len()) } else { 0 };
    let mut flavor =
        Flavor::tolerating(accelerator::taints(declared.resource.as_deref().unwrap_or(main_resource)).take(room));
    flavor.tolerations.retain(|own| !declared.tolerations.contains(own));
    flavor.tolerations.extend(declared.tolerations.clone());
    flavor.node_labels.clone_from(&declared.node_labels);
    flavor.topology_name.clone_from(&declared.topology_name);
    flavor.manifest(&declared.name)
}

fn cohort(cohort: &settings::Cohort, ceilings: &Ceilings) -> CohortSpec {
    let stated = || {
        let general = cohort.quota.general.iter().map(|(resource, own)| ResourceQuota::new(resource, own.as_written()));
        let mut by_resource: BTreeMap<&str, Vec<FlavorQuotas>> = BTreeMap::new();
        for share in &cohort.quota.gpus {
            let resource = &ceilings.of(share).capacity.resource;
            let quota = ResourceQuota::new(resource, share.allotment(Bound::Unbounded).as_written());
            by_resource.entry(resource).or_default().push(in_flavor(&share.flavor, vec![quota]));
        }
        let general = (!cohort.quota.general.is_empty()).then(|| vec![in_flavor(GENERAL_FLAVOR, general.collect())]);
        general.into_iter().chain(by_resource.into_values()).map(ResourceGroup::of).collect()
    };
    CohortSpec {
        parent_name: cohort.parent.clone(),
        resource_groups: cohort.quota.explicit.clone().unwrap_or_else(stated),
        fair_sharing: cohort.weight.map(|weight| queue::FairSharing { weight: Some(weight) }),
        rest: Map::new(),
    }
}

fn in_flavor(name: &str, resources: Vec<ResourceQuota>) -> FlavorQuotas {
    FlavorQuotas { name: name.to_owned(), resources }
}

fn cluster_queue(queue: &settings::ClusterQueue, ceilings: &Ceilings) -> ClusterQueue {
    let checks = queue.admission_checks.iter().map(|name| AdmissionCheckRule { name: name.clone(), on_flavors: None });
    let spec = ClusterQueueSpec {
        cohort_name: queue.cohort.clone(),
        namespace_selector: queue.namespace_selector.clone(),
        preemption: queue::Preemption {
            within_cluster_queue: queue.preemption,
            reclaim_within_cohort: queue.reclaim,
            rest: Map::new(),
        },
        queueing_strategy: queue.queueing,
        fair_sharing: queue.weight.map(|weight| queue::FairSharing { weight: Some(weight) }),
        admission_checks_strategy: (!queue.admission_checks.is_empty())
            .then(|| AdmissionChecks { admission_checks: checks.collect() }),
        resource_groups: groups(queue, &queue.quota, ceilings),
        rest: Map::new(),
    };
    let limits = QueueLimits { later_quotas: later_quotas(queue, &spec, ceilings), ..queue.limits.clone() };
    ClusterQueue { spec, declared: BTreeMap::new(), is_held: queue.is_held, limits: limits.boxed_if_any() }
}

fn later_quotas(queue: &settings::ClusterQueue, now: &ClusterQueueSpec, ceilings: &Ceilings) -> Vec<LaterQuota> {
    // An object's annotations may have 256 KiB together.
    const MOST_QUOTAS: usize = 256;
    let all = queue.coming.iter().map(|own| {
        LaterQuota::new(own.from, own.until, own.jobs, [&now.resource_groups, &groups(queue, &own.quota, ceilings)])
    });
    let mut count = 0;
    all.take_while(|later| {
        count += later.flavors.values().map(BTreeMap::len).sum::<usize>();
        count <= MOST_QUOTAS
    })
    .collect()
}

fn groups(queue: &settings::ClusterQueue, stated: &Entitlement, ceilings: &Ceilings) -> Vec<ResourceGroup> {
    if let Some(explicit) = &stated.explicit {
        return explicit.clone();
    }
    let quota = |resource: &str, allotment: Allotment| {
        ResourceQuota::new(resource, allotment.quota(resource, queue.cohort.is_some()))
    };
    let general: Vec<_> = stated.general.iter().map(|(resource, allotment)| quota(resource, *allotment)).collect();

    let mut by_resource: BTreeMap<&str, Vec<FlavorQuotas>> = BTreeMap::new();
    for share in &stated.gpus {
        let ceiling = ceilings.of(share);
        // Kueue places by topology only if every flavor that a pod draws on has one.
        let mut resources = if queue.has_topology { general.clone() } else { Vec::new() };
        resources.push(quota(&ceiling.capacity.resource, share.allotment(ceilings.whole_for(&queue.name, share))));
        by_resource.entry(&ceiling.capacity.resource).or_default().push(in_flavor(&share.flavor, resources));
    }
    if queue.has_topology {
        return by_resource.into_values().map(ResourceGroup::of).collect();
    }
    let main = &ceilings.main.capacity.resource;
    let none = Allotment { nominal: Some(Quantity::ZERO), borrowing: Some(Quantity::ZERO), lending: None };
    by_resource.entry(main).or_insert_with(|| vec![in_flavor(GPU_FLAVOR, vec![quota(main, none)])]);
    // Groups of their own, so that work without GPUs does not get a GPU flavor's tolerations.
    std::iter::once(vec![in_flavor(GENERAL_FLAVOR, general)])
        .chain(by_resource.into_values())
        .map(ResourceGroup::of)
        .collect()
}

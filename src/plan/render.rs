//! Settings made into Kueue's flavors and queues. This cannot fail.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::json;

use super::Planner;
use super::ceiling::Ceiling;
use super::settings::{self, GpuQuota};
use crate::api::Quantity;
use crate::api::spec::Preemption;
use crate::kueue::queue::{
    self, ClusterQueue, ClusterQueueSpec, FlavorQuotas, GENERAL_FLAVOR, GPU_FLAVOR, ResourceGroup, ResourceQuota,
};
use crate::object::{Key, Kind, Manifest};

#[derive(Clone, Debug, Default)]
pub struct Queues {
    /// What the queues refer to: flavors and the like.
    pub supports: BTreeMap<Key, Manifest>,
    pub cluster: BTreeMap<String, ClusterQueue>,
    /// Each LocalQueue's ClusterQueue.
    pub local: BTreeMap<Key, String>,
    /// The LocalQueues that exist only because work names them.
    pub automatic: BTreeSet<Key>,
}

impl Queues {
    pub fn contains(&self, key: &Key) -> bool {
        match key.kind {
            Kind::ClusterQueue => self.cluster.contains_key(&key.name),
            Kind::LocalQueue => self.local.contains_key(key),
            _ => self.supports.contains_key(key),
        }
    }

    pub fn manifests(self) -> Vec<Arc<Manifest>> {
        let cluster = self.cluster.iter().map(|(name, queue)| queue.manifest(name));
        let local = self
            .local
            .iter()
            .map(|(key, cluster_queue)| queue::local_queue(key.clone(), cluster_queue, self.automatic.contains(key)));
        self.supports.into_values().chain(cluster).chain(local).map(Arc::new).collect()
    }
}

pub(super) fn queues(planner: &Planner<'_>, ceiling: &Ceiling) -> Queues {
    let settings = planner.settings;
    let supports = [queue::general_flavor(), queue::gpu_flavor(&ceiling.capacity.resource)];
    Queues {
        supports: supports.into_iter().map(|manifest| (manifest.key.clone(), manifest)).collect(),
        cluster: settings
            .cluster_queues
            .iter()
            .map(|queue| (queue.name.clone(), cluster_queue(queue, ceiling)))
            .collect(),
        local: settings.local_queues.iter().map(|queue| (queue.key.clone(), queue.cluster_queue.clone())).collect(),
        automatic: BTreeSet::new(),
    }
}

fn cluster_queue(queue: &settings::ClusterQueue, ceiling: &Ceiling) -> ClusterQueue {
    let is_in_cohort = queue.cohort.is_some();
    let quota = |resource: &str, limit: Option<Quantity>| ResourceQuota {
        name: resource.to_owned(),
        nominal_quota: limit.unwrap_or(queue::no_limit(resource)),
        borrowing_limit: None,
        // Lent out, "no limit" would erase the limits of the cohort's other members.
        lending_limit: (is_in_cohort && limit.is_none()).then_some(Quantity::ZERO),
    };
    let resource = &ceiling.capacity.resource;
    let gpu = match queue.gpu {
        GpuQuota::Whole => quota(resource, ceiling.whole().finite().map(Quantity::whole)),
        GpuQuota::Borrowed => quota(resource, Some(Quantity::ZERO)),
        GpuQuota::Exactly(0) => ResourceQuota {
            borrowing_limit: is_in_cohort.then_some(Quantity::ZERO),
            ..quota(resource, Some(Quantity::ZERO))
        },
        GpuQuota::Exactly(gpus) => quota(resource, Some(Quantity::whole(gpus))),
    };
    let group = |flavor: &str, resources| ResourceGroup::of(vec![FlavorQuotas { name: flavor.to_owned(), resources }]);
    let within_cluster_queue = match queue.preemption {
        Preemption::LowerPriority => "LowerPriority",
        Preemption::Never => "Never",
    };
    let spec = ClusterQueueSpec {
        cohort_name: queue.cohort.clone(),
        namespace_selector: Some(json!({})),
        preemption: queue::Preemption {
            within_cluster_queue: within_cluster_queue.to_owned(),
            reclaim_within_cohort: "Never".to_owned(),
        },
        queueing_strategy: None,
        // Two groups, so that work without GPUs does not get the GPU flavor's toleration.
        resource_groups: vec![
            group(GENERAL_FLAVOR, vec![quota("cpu", queue.cpu), quota("memory", queue.memory)]),
            group(GPU_FLAVOR, vec![gpu]),
        ],
    };
    ClusterQueue { spec, declared: BTreeMap::new() }
}

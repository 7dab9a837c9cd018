//! Settings made into Kueue's flavors and queues. This cannot fail.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Map;

use super::ceiling::Ceilings;
use super::planner::Planner;
use crate::base::Quantity;
use crate::capacity::accelerator;
use crate::facts::Facts;
use crate::kueue::DEFAULT_QUEUE;
use crate::kueue::queue::{
    self, AdmissionCheckRule, AdmissionChecks, ClusterQueue, ClusterQueueSpec, Flavor, FlavorQuotas, GENERAL_FLAVOR,
    GPU_FLAVOR, ResourceGroup, ResourceQuota,
};
use crate::object::{Key, Kind, Manifest};
use crate::quota::{Member, Tree};
use crate::settings::{self, Allotment};

#[derive(Clone, Debug, Default)]
pub struct Queues {
    /// What the queues refer to: flavors and the like.
    pub dependencies: BTreeMap<Key, Manifest>,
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
            _ => self.dependencies.contains_key(key),
        }
    }

    /// The namespaces whose `default` LocalQueue takes unlabelled work. An automatic one does not.
    pub fn capturing_namespaces(&self, facts: &Facts) -> BTreeSet<String> {
        let live = facts.of_kind(Kind::LocalQueue).filter(|live| !live.is_automatic()).map(|live| &live.key);
        let declared = self.local.keys().filter(|key| !self.automatic.contains(key));
        declared.chain(live).filter(|key| key.name == DEFAULT_QUEUE).map(|key| key.namespace.clone()).collect()
    }

    pub fn members(&self) -> impl Iterator<Item = Member<'_>> {
        self.cluster.iter().map(|(name, queue)| queue.spec.member(name))
    }

    pub fn cut_as_in(self, tree: &Tree) -> Self {
        let cut = |(name, queue): (String, ClusterQueue)| {
            let queue = queue.cut_as_in(tree, &name);
            (name, queue)
        };
        Self { cluster: self.cluster.into_iter().map(cut).collect(), ..self }
    }

    pub fn manifests(self) -> Vec<Arc<Manifest>> {
        let cluster = self.cluster.iter().map(|(name, queue)| queue.manifest(name));
        let local = self
            .local
            .iter()
            .map(|(key, cluster_queue)| queue::local_queue(key.clone(), cluster_queue, self.automatic.contains(key)));
        self.dependencies.into_values().chain(cluster).chain(local).map(Arc::new).collect()
    }
}

pub(super) fn queues(planner: &Planner<'_>, ceilings: &Ceilings) -> Queues {
    let settings = planner.settings;
    let mut dependencies = vec![
        Flavor::default().manifest(GENERAL_FLAVOR),
        Flavor::tolerating(accelerator::taints(&ceilings.main.capacity.resource)).manifest(GPU_FLAVOR),
    ];
    dependencies.extend(settings.flavors.iter().flat_map(|declared| flavor(declared, ceilings)));
    dependencies.extend(settings.priority_classes.iter().map(|class| queue::priority_class(&class.name, class.value)));
    Queues {
        dependencies: dependencies.into_iter().map(|manifest| (manifest.key.clone(), manifest)).collect(),
        cluster: settings
            .cluster_queues
            .iter()
            .map(|queue| (queue.name.clone(), cluster_queue(queue, ceilings)))
            .collect(),
        local: settings.local_queues.iter().map(|queue| (queue.key.clone(), queue.cluster_queue.clone())).collect(),
        automatic: BTreeSet::new(),
    }
}

fn flavor(declared: &settings::Flavor, ceilings: &Ceilings) -> impl Iterator<Item = Manifest> {
    let topology = (!declared.topology.is_empty()).then(|| queue::topology(&declared.topology));
    let taints = accelerator::taints(&ceilings.of(&declared.name).capacity.resource);
    let mut flavor =
        Flavor::tolerating(taints.take(queue::MOST_TOLERATIONS.saturating_sub(declared.tolerations.len())));
    flavor.tolerations.retain(|own| !declared.tolerations.contains(own));
    flavor.tolerations.extend(declared.tolerations.clone());
    flavor.node_labels.clone_from(&declared.node_labels);
    flavor.topology_name = topology.as_ref().map(|topology| topology.key.name.clone());
    topology.into_iter().chain([flavor.manifest(&declared.name)])
}

fn cluster_queue(queue: &settings::ClusterQueue, ceilings: &Ceilings) -> ClusterQueue {
    let checks = queue.admission_checks.iter().map(|name| AdmissionCheckRule { name: name.clone(), on_flavors: None });
    let spec = ClusterQueueSpec {
        cohort_name: queue.cohort.clone(),
        namespace_selector: Some(queue.namespace_selector.clone().unwrap_or_default()),
        preemption: queue::Preemption {
            within_cluster_queue: queue.preemption,
            reclaim_within_cohort: queue.reclaim,
            rest: Map::new(),
        },
        queueing_strategy: queue.queueing,
        fair_sharing: queue.weight.map(|weight| queue::FairSharing { weight: Some(weight) }),
        admission_checks_strategy: (!queue.admission_checks.is_empty())
            .then(|| AdmissionChecks { admission_checks: checks.collect() }),
        resource_groups: resource_groups(queue, ceilings),
        rest: Map::new(),
    };
    ClusterQueue { spec, declared: BTreeMap::new(), is_held: queue.is_held }
}

fn resource_groups(queue: &settings::ClusterQueue, ceilings: &Ceilings) -> Vec<ResourceGroup> {
    let quota = |resource: &str, allotment: Allotment| {
        ResourceQuota::new(resource, allotment.quota(resource, queue.cohort.is_some()))
    };
    let general: Vec<_> = queue.general.iter().map(|(resource, allotment)| quota(resource, *allotment)).collect();
    let in_flavor = |name: &str, resources| FlavorQuotas { name: name.to_owned(), resources };

    let mut by_resource: BTreeMap<&str, Vec<FlavorQuotas>> = BTreeMap::new();
    for share in &queue.gpus {
        let ceiling = ceilings.of(&share.flavor);
        // Kueue places by topology only if every flavor that a pod draws on has one.
        let mut resources = if queue.has_topology { general.clone() } else { Vec::new() };
        resources
            .push(quota(&ceiling.capacity.resource, share.allotment(ceilings.whole_for(&queue.name, &share.flavor))));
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

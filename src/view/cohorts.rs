//! Each cohort's use against its quota, both summed over all that is in it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::resource_use::ResourceUse;
use crate::base::Quantity;
use crate::explain::Scene;
use crate::object::{Key, Kind};
use crate::quota::{self, Account, NodeId};

#[derive(Debug, Serialize, Deserialize)]
pub struct CohortUse {
    pub name: String,
    pub parent: Option<String>,
    pub resources: Vec<ResourceUse>,
    /// Whether it has a Cohort object, and is more than a name that queues share.
    #[serde(rename = "declared")]
    pub is_declared: bool,
}

/// In the order of their names.
pub fn of(scene: &Scene<'_>) -> Vec<CohortUse> {
    let (facts, tree) = (scene.queues.facts, &scene.queues.tree);
    let mut sums: BTreeMap<NodeId, BTreeMap<&Account, [Quantity; 2]>> = BTreeMap::new();
    let held = tree
        .queues()
        .flat_map(|id| scene.usage.accounts(id).map(move |(account, used)| (id, account, [used, Quantity::ZERO])));
    let quotas = tree.queues().chain(tree.cohorts());
    let quotas = quotas
        .flat_map(|id| tree.quotas(id).map(move |(account, quota)| (id, account, [Quantity::ZERO, quota.nominal])));
    for (id, account, [used, quota]) in held.chain(quotas) {
        for node in tree.ancestry(id) {
            let sum = sums.entry(node).or_default().entry(account).or_default();
            *sum = [sum[0] + used, sum[1] + quota];
        }
    }
    let cohort_use = |id: NodeId| {
        let (name, parent) = (tree.name(id), tree.cohort(id));
        let resource_use = |(account, [used, quota]): (&Account, [Quantity; 2])| {
            let quota = Some(quota).filter(|quota| *quota < quota::no_limit(&account.resource));
            let borrowed = parent.and(quota).map_or(Quantity::ZERO, |quota| used - quota);
            ResourceUse::new(account, used, quota, borrowed)
        };
        CohortUse {
            name: name.to_owned(),
            parent: parent.map(|parent| tree.name(parent).to_owned()),
            resources: ResourceUse::sorted(sums.remove(&id).into_iter().flatten().map(resource_use)),
            is_declared: facts.objects.contains_key(&Key::cluster(Kind::Cohort, name)),
        }
    };
    tree.cohorts().map(cohort_use).collect()
}

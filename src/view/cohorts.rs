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

#[derive(Default)]
struct Sum {
    used: Quantity,
    quota: Quantity,
}

/// In the order of their names.
pub fn of(scene: &Scene<'_>) -> Vec<CohortUse> {
    let (facts, tree) = (scene.queues.facts, &scene.queues.tree);
    let mut sums: BTreeMap<NodeId, BTreeMap<&Account, Sum>> = BTreeMap::new();
    for id in tree.queues() {
        for (account, used) in scene.usage.accounts(id) {
            for node in tree.ancestry(id) {
                sums.entry(node).or_default().entry(account).or_default().used += used;
            }
        }
    }
    for id in tree.queues().chain(tree.cohorts()) {
        for (account, quota) in tree.quotas(id) {
            for node in tree.ancestry(id) {
                sums.entry(node).or_default().entry(account).or_default().quota += quota.nominal;
            }
        }
    }
    let cohort_use = |id: NodeId| {
        let (name, parent) = (tree.name(id), tree.cohort(id));
        let resource_use = |(account, Sum { used, quota }): (&Account, Sum)| {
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

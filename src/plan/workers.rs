//! Queues whose work MultiKueue sends to other clusters. What this one can provision says nothing about them.

use std::collections::BTreeSet;

use super::ceiling::Ceilings;
use super::planner::Planner;
use crate::base::Bound;
use crate::facts::Facts;
use crate::kueue::live::Detail;
use crate::object::{Key, Kind};
use crate::settings::{ClusterQueue, GpuQuota, GpuShare, Settings};

/// The queues of these settings that no ceiling binds, and those of that kind which still drain.
pub fn unbound_queues(planner: &Planner<'_>, settings: &Settings, ceilings: &Ceilings) -> BTreeSet<String> {
    let facts = planner.facts;
    // A stated capacity is that of the workers.
    if settings.gpu_capacity.is_some() {
        return BTreeSet::new();
    }
    let is_unbound = |queue: &&ClusterQueue| {
        let ceiling = |share: &GpuShare| ceilings.of(&share.flavor);
        // The check cannot be made before the add-on has installed Kueue. Until then the queue admits nothing.
        let may_be_manager = || {
            queue
                .gpus
                .iter()
                .all(|share| share.quota != GpuQuota::Whole && ceiling(share).capacity.at_most == Bound::ZERO)
        };
        queue.admission_checks.iter().any(|check| is_multikueue(facts, check).unwrap_or_else(may_be_manager))
            && !queue.gpus.iter().any(|share| ceiling(share).is_stated())
    };
    let declared: BTreeSet<_> = settings.cluster_queues.iter().map(|queue| queue.name.as_str()).collect();
    let draining = facts.cluster_queues().filter(|(name, queue)| {
        let mut checks = queue.spec.admission_checks_strategy.iter().flat_map(|strategy| &strategy.admission_checks);
        checks.any(|check| is_multikueue(facts, &check.name) == Some(true)) && !declared.contains(name)
    });
    let unbound = settings.cluster_queues.iter().filter(is_unbound).map(|queue| queue.name.clone());
    unbound.chain(draining.map(|(name, _)| name.to_owned())).collect()
}

/// `None` if there is no such AdmissionCheck.
fn is_multikueue(facts: &Facts, check: &str) -> Option<bool> {
    let live = facts.objects.get(&Key::cluster(Kind::AdmissionCheck, check))?;
    Some(live.detail == Detail::AdmissionCheck { is_multikueue: true })
}

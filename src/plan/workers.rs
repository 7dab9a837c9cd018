//! Queues whose work MultiKueue sends to other clusters. What this one can provision says nothing about them.

use std::collections::BTreeSet;

use super::ceiling::Ceilings;
use super::planner::Planner;
use crate::base::{Bound, text};
use crate::facts::Facts;
use crate::kueue::live::Detail;
use crate::object::{Key, Kind};
use crate::settings::{ClusterQueue, Findings, GpuQuota, GpuShare, Reason, Settings};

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
    let (unbound, bound): (Vec<_>, Vec<_>) = settings.cluster_queues.iter().partition(is_unbound);
    // A member whose work runs here could borrow what is meant for the workers.
    let may_borrow = |queue: &&ClusterQueue| queue.gpus.iter().any(|share| share.quota != GpuQuota::Exactly(0));
    let mixed: BTreeSet<_> = bound.into_iter().filter(may_borrow).filter_map(|queue| queue.cohort.as_ref()).collect();

    let declared: BTreeSet<_> = settings.cluster_queues.iter().map(|queue| queue.name.as_str()).collect();
    let draining = facts.cluster_queues().filter(|(name, queue)| {
        let mut checks = queue.spec.admission_checks_strategy.iter().flat_map(|strategy| &strategy.admission_checks);
        checks.any(|check| is_multikueue(facts, &check.name) == Some(true)) && !declared.contains(name)
    });
    let unbound = unbound.into_iter().map(|queue| (queue.name.as_str(), &queue.cohort));
    unbound
        .chain(draining.map(|(name, queue)| (name, &queue.spec.cohort_name)))
        .filter(|(_, cohort)| cohort.as_ref().is_none_or(|cohort| !mixed.contains(cohort)))
        .map(|(name, _)| name.to_owned())
        .collect()
}

/// To end the message about a bound queue's quota.
pub fn hint(facts: &Facts, queue: &ClusterQueue) -> &'static str {
    if queue.admission_checks.iter().all(|check| is_multikueue(facts, check) == Some(false)) {
        return "";
    }
    ". If MultiKueue sends its work elsewhere, create its AdmissionCheck first and share no cohort with a queue that runs here, \
     or state the workers' GPUs as gpuCapacity"
}

/// Warns of each quota that passes only because a check, which is not there, may be MultiKueue's.
pub fn warn_of_guesses(planner: &Planner<'_>, ceilings: &Ceilings, findings: &mut Findings) {
    let is_guess = |queue: &&ClusterQueue| {
        ceilings.unbound.contains(&queue.name)
            && queue.gpus.iter().any(|share| matches!(share.quota, GpuQuota::Exactly(1..)))
            && !queue.admission_checks.iter().any(|check| is_multikueue(planner.facts, check) == Some(true))
    };
    for queue in planner.settings.cluster_queues.iter().filter(is_guess) {
        let field = queue.field.key("quota");
        let message = format!(
            "{field} has GPUs, and {} can provision none. That is right only if MultiKueue sends its work elsewhere; \
             create the AdmissionCheck {}, or remove the quota",
            planner.cluster(),
            text::list(queue.admission_checks.iter().filter(|check| is_multikueue(planner.facts, check).is_none()))
        );
        findings.warn(Reason::GpuCapacityUncertain, &field, message);
    }
}

/// `None` if there is no such AdmissionCheck.
fn is_multikueue(facts: &Facts, check: &str) -> Option<bool> {
    let live = facts.objects.get(&Key::cluster(Kind::AdmissionCheck, check))?;
    Some(live.detail == Detail::AdmissionCheck { is_multikueue: true })
}

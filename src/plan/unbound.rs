//! Queues whose work MultiKueue sends to other clusters. What this one can provision says nothing about them.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::Bound;
use crate::facts::Facts;
use crate::kueue::live::Detail;
use crate::object::{Key, Kind};
use crate::settings::{ClusterQueue, GpuQuota, GpuShare, Holder, Settings};

/// What no ceiling binds.
#[derive(Default)]
pub struct Unbound {
    /// With those of that kind which still drain.
    pub queues: BTreeSet<String>,
    /// The tops of their trees.
    roots: BTreeSet<String>,
}

impl Unbound {
    /// `ceiling_of` gives the most that a share's flavor can have, and whether that is stated.
    pub fn find(facts: &Facts, settings: &Settings, ceiling_of: impl Fn(&GpuShare) -> (Bound, bool)) -> Self {
        // A stated capacity is that of the workers.
        if settings.gpu_capacity.is_some() {
            return Self::default();
        }
        let is_unbound = |queue: &&ClusterQueue| {
            let shares = || queue.quota.gpus.iter().map(|share| (share, ceiling_of(share)));
            // The check cannot be made before the add-on has installed Kueue. Until then the queue admits nothing.
            let may_be_manager =
                || shares().all(|(share, (most, _))| share.quota != GpuQuota::Whole && most == Bound::ZERO);
            queue.admission_checks.iter().any(|check| is_multikueue(facts, check).unwrap_or_else(may_be_manager))
                && !shares().any(|(_, (_, is_stated))| is_stated)
        };
        let (unbound, bound): (Vec<_>, Vec<_>) = settings.cluster_queues.iter().partition(is_unbound);
        // A member whose work runs here could borrow what is meant for the workers.
        let may_borrow =
            |queue: &&ClusterQueue| queue.quota.gpus.iter().any(|share| share.quota != GpuQuota::Exactly(0));
        let mixed: BTreeSet<_> = bound.into_iter().filter(may_borrow).filter_map(|queue| queue.root.as_ref()).collect();

        let declared: BTreeSet<_> = settings.cluster_queues.iter().map(|queue| queue.name.as_str()).collect();
        let draining = facts.cluster_queues().filter(|(name, queue)| {
            let mut checks =
                queue.spec.admission_checks_strategy.iter().flat_map(|strategy| &strategy.admission_checks);
            checks.any(|check| is_multikueue(facts, &check.name) == Some(true)) && !declared.contains(name)
        });
        let roots: BTreeMap<_, _> = settings.cohorts.iter().map(|own| (&own.name, &own.root)).collect();
        let members: Vec<_> = (unbound.into_iter().map(|queue| (queue.name.as_str(), queue.root.as_ref())))
            .chain(draining.map(|(name, queue)| {
                (name, queue.spec.cohort_name.as_ref().map(|cohort| *roots.get(cohort).unwrap_or(&cohort)))
            }))
            .filter(|(_, root)| root.is_none_or(|root| !mixed.contains(root)))
            .collect();
        Self {
            queues: members.iter().map(|(name, _)| (*name).to_owned()).collect(),
            roots: members.iter().filter_map(|(_, root)| root.cloned()).collect(),
        }
    }

    pub fn contains(&self, holder: &Holder<'_>) -> bool {
        match holder.kind {
            Kind::Cohort => holder.root.is_some_and(|root| self.roots.contains(root)),
            _ => self.queues.contains(holder.name),
        }
    }
}

/// `None` if there is no such AdmissionCheck.
pub fn is_multikueue(facts: &Facts, check: &str) -> Option<bool> {
    let live = facts.objects.get(&Key::cluster(Kind::AdmissionCheck, check))?;
    Some(live.detail == Detail::AdmissionCheck { is_multikueue: true })
}

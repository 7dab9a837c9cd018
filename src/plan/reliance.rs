//! Work comes and goes all the time, and a plan rests on little of it.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::api::Integration;
use crate::facts::Facts;
use crate::kueue::DEFAULT_QUEUE;
use crate::kueue::live::Live;
use crate::object::{Key, Kind, Ownership};
use crate::state::Draining;

/// Which work a plan rests on, besides the claims that every plan does.
#[derive(Clone, Debug, Default)]
pub struct Reliance {
    /// The queues whose work counts, if it was submitted up to that second.
    queues: BTreeMap<Key, i64>,
    follows_all: bool,
}

type Cutoffs<K> = BTreeMap<K, i64>;

impl Reliance {
    pub fn everything() -> Self {
        Self { queues: BTreeMap::new(), follows_all: true }
    }

    pub(super) fn new(facts: &Facts, draining: &[Draining], overdrawn: Vec<Key>, follows_all: bool) -> Self {
        let is_in_between = |live: &&Live| live.stored.is_deleting || live.stored.ownership == Ownership::Labelled;
        let in_between = facts.of_kind(Kind::ClusterQueue).filter(is_in_between).map(|live| live.key.clone());
        let mut queues: BTreeMap<_, _> = draining.iter().map(|entry| (entry.key.clone(), entry.cutoff)).collect();
        queues.extend(in_between.chain(overdrawn).map(|key| (key, i64::MAX)));
        Self { queues, follows_all }
    }

    /// While this stays the same, no change to work alone can change the plan.
    pub fn fingerprint(&self, facts: &Facts) -> u64 {
        let mut hasher = DefaultHasher::new();
        claims(facts).hash(&mut hasher);
        for stray in facts.fleet.iter().flat_map(|fleet| &fleet.stray_autoscalers) {
            stray.namespace.hash(&mut hasher);
        }

        let (local, cluster) = self.cutoffs(facts);
        let last_second = |namespace, queue, reserved_in: Option<&str>| {
            let cutoff = local.get(&(namespace, queue)).max(reserved_in.and_then(|name| cluster.get(name))).copied();
            if self.follows_all { Some(i64::MAX) } else { cutoff }
        };
        for work in &facts.submissions {
            let queue = work.queue.as_deref().unwrap_or_default();
            if work.integration.is_long_running() || last_second(&work.namespace, queue, None) >= Some(work.created) {
                (work.subject(), queue, work.is_suspended, work.is_held, &work.priority_class).hash(&mut hasher);
            }
        }
        for work in &facts.workloads {
            let reserved_in = work.reserved_in();
            // A model's replicas hold its queue however late they come.
            let is_replica = work
                .owner
                .as_ref()
                .is_some_and(|owner| owner.integration.queues_pods() || owner.integration.is_long_running());
            if last_second(&work.namespace, &work.local_queue, reserved_in)
                .is_some_and(|last| is_replica || work.created <= last)
            {
                (&work.uid, &work.local_queue, work.has_ready_pods, work.is_admitted(), reserved_in).hash(&mut hasher);
                work.has_timed_out().hash(&mut hasher);
                for (_, amount) in work.reservation.iter().flat_map(|held| &held.usage) {
                    amount.nanos().hash(&mut hasher);
                }
            }
        }
        hasher.finish()
    }

    /// By LocalQueue, counting that of the ClusterQueue behind it, and by ClusterQueue.
    fn cutoffs<'a>(&'a self, facts: &'a Facts) -> (Cutoffs<(&'a str, &'a str)>, Cutoffs<&'a str>) {
        let cluster = self.queues.iter().filter(|(key, _)| key.kind == Kind::ClusterQueue);
        let cluster: BTreeMap<_, _> = cluster.map(|(key, cutoff)| (key.name.as_str(), *cutoff)).collect();
        let local = facts.of_kind(Kind::LocalQueue).filter_map(|live| {
            let cutoff = self.queues.get(&live.key).max(cluster.get(live.bound_queue()?))?;
            Some(((live.key.namespace.as_str(), live.key.name.as_str()), *cutoff))
        });
        (local.collect(), cluster)
    }
}

/// The automatic LocalQueues that work names, and the `default` ones that it would bring about. Each comes with
/// the kind that names it, since only some kinds count.
fn claims(facts: &Facts) -> BTreeSet<((&str, &str), Option<Integration>)> {
    let automatic = facts.of_kind(Kind::LocalQueue).filter(|live| live.is_automatic());
    let automatic: BTreeSet<_> = automatic.map(|live| (live.key.namespace.as_str(), live.key.name.as_str())).collect();
    let submitted = facts
        .submissions
        .iter()
        .filter_map(|work| Some(((work.namespace.as_str(), work.queue.as_deref()?), Some(work.integration))));
    let queued = facts.workloads.iter().map(|work| ((work.namespace.as_str(), work.local_queue.as_str()), None));
    let mut claims = BTreeSet::new();
    claims.extend(submitted.chain(queued).filter(|(named, _)| named.1 == DEFAULT_QUEUE || automatic.contains(named)));
    claims
}

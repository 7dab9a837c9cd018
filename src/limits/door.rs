//! Whether a new Workload may go straight into the line, which spares it three writes and a wait for the leader.
//!
//! Any copy of the operator may be asked, and each counts the cluster's work only once a second. So each lets
//! through no more than a quarter of the room that it last saw under a cap, and leaves close calls to the leader.

use std::collections::{BTreeMap, BTreeSet};

use super::bars::{self, User};
use super::caps::Load;
use crate::facts::{Facts, Lineage};
use crate::kueue::queue_limits::QueueLimits;
use crate::kueue::workload::{Gate, Workload};

const SHARES_OF_ROOM: u64 = 4;
const MILLIS_BETWEEN_COUNTS: u64 = 1000;
/// One that has not shown up after this long was never made, or is over already.
const MILLIS_TO_SHOW_UP: i64 = 10_000;

/// Times are Unix milliseconds.
#[derive(Default)]
pub struct Door {
    counted_at: i64,
    /// All the work of each queue with caps, whether it has been let in or not.
    seen: BTreeMap<String, Loads>,
    unseen: Vec<Arrival>,
}

#[derive(Default)]
struct Loads {
    all: Load,
    users: BTreeMap<User<String>, Load>,
}

pub struct Arrival {
    at: i64,
    path: (String, String),
    queue: String,
    user: User<String>,
    load: Load,
}

impl Arrival {
    pub fn of<'a>(facts: &Facts, lineage: &Lineage<'a>, workload: &'a Workload, queue: &str, at: i64) -> Self {
        let user = match bars::user_of(lineage, workload) {
            User::Named(name) => User::Named(name.to_owned()),
            User::In(namespace) => User::In(namespace.to_owned()),
        };
        let path = (workload.namespace.clone(), workload.name.clone());
        Self { at, path, queue: queue.to_owned(), user, load: Load::of(facts, workload) }
    }
}

impl Loads {
    fn add(&mut self, arrival: &Arrival) {
        self.all.add(arrival.load);
        self.users.entry(arrival.user.clone()).or_default().add(arrival.load);
    }

    fn of(&self, user: &User<String>) -> Load {
        self.users.get(user).copied().unwrap_or_default()
    }
}

impl Door {
    pub fn is_stale(&self, queue: &str, now: i64) -> bool {
        now.abs_diff(self.counted_at) >= MILLIS_BETWEEN_COUNTS || !self.seen.contains_key(queue)
    }

    pub fn count(&mut self, facts: &Facts, now: i64) {
        let capped = facts.cluster_queues().filter(|(name, _)| facts.limits(name).is_some_and(QueueLimits::has_caps));
        self.counted_at = now;
        self.seen = capped.map(|(name, _)| (name.to_owned(), Loads::default())).collect();
        let lineage = Lineage::of(facts);
        let mut paths = BTreeSet::new();
        for (workload, queue) in facts.workloads.iter().filter_map(|own| Some((own, facts.queue_of(own)?))) {
            if let Some(loads) = self.seen.get_mut(queue) {
                let arrival = Arrival::of(facts, &lineage, workload, queue, now);
                loads.add(&arrival);
                paths.insert((arrival.path, queue));
            }
        }
        self.unseen.retain(|own| now - own.at < MILLIS_TO_SHOW_UP && !paths.contains(&(own.path.clone(), &own.queue)));
    }

    /// The cap that is too close to call, if one is.
    pub fn admit(&mut self, limits: &QueueLimits, arrival: Arrival) -> Option<Gate> {
        let mut unseen = Loads::default();
        for own in self.unseen.iter().chain([&arrival]).filter(|own| own.queue == arrival.queue) {
            unseen.add(own);
        }
        let seen = if self.is_stale(&arrival.queue, arrival.at) { None } else { self.seen.get(&arrival.queue) };
        let is_close = |cap: Option<u64>, part: &dyn Fn(&Loads) -> u64| {
            let room = |cap: u64| seen.map_or(0, |seen| cap.saturating_sub(part(seen)));
            cap.is_some_and(|cap| part(&unseen).saturating_mul(SHARES_OF_ROOM) > room(cap))
        };
        let is_close_for_user = is_close(limits.jobs_per_user, &|loads| loads.of(&arrival.user).jobs)
            || arrival.load.gpus > 0 && is_close(limits.gpu_per_user, &|loads| loads.of(&arrival.user).gpus);
        let gate = if is_close(limits.jobs, &|loads| loads.all.jobs) {
            Some(Gate::JobCapReached)
        } else {
            is_close_for_user.then_some(Gate::UserCapReached)
        };
        self.unseen.push(arrival);
        gate
    }
}

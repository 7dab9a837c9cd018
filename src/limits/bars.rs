//! Which of the waiting Workloads may be in Kueue's line now.
//!
//! It is worked out anew from the work that exists, so nothing is remembered that a crash could lose. A cap counts
//! what holds quota, and then lets the rest in by Kueue's order until it is full.

use std::collections::{BTreeMap, BTreeSet};

use super::budget::Spending;
use super::caps::{Caps, Full, Load};
use super::entry;
use crate::facts::meter::Alarm;
use crate::facts::{Facts, Lineage};
use crate::kueue::claims::Claims;
use crate::kueue::live::Live;
use crate::kueue::queue::{self, ClusterQueue};
use crate::kueue::queue_limits::QueueLimits;
use crate::kueue::submission::{Subject, Submission};
use crate::kueue::workload::{Gate, Workload};

/// Why a Workload may not be in line.
#[derive(Clone, Debug, PartialEq)]
pub enum Bar {
    /// With the replicas that its model may keep, if that had any.
    Budget(Spending, Option<u64>),
    Jobs {
        cap: u64,
        /// The workloads that the cap lets in before it.
        ahead: u64,
    },
    UserJobs {
        cap: u64,
    },
    UserGpus {
        cap: u64,
        taken: u64,
        needed: u64,
    },
    /// It tolerates every taint, so nothing else keeps it from this flavor.
    HeldFlavor(String),
    PriorityClass(String),
    /// It could not start anyway, and would take up a place under a cap.
    CannotStart,
}

/// What would come of letting a Workload into the line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prospect {
    MayStart,
    /// Until a hold or another gate is lifted.
    Stopped,
    /// That may be known only from Kueue's own words, which it would lose if it were taken out of the line.
    Never,
}

/// What the decision needs of Kueue's ways.
pub trait Line {
    /// Lower is earlier.
    fn rank(&self, workload: &Workload) -> impl Ord;
    fn prospect(&self, workload: &Workload) -> Prospect;
}

/// Work that came while the operator was down has no submitter, and counts as that of one user for each namespace.
pub fn user_of<'a>(lineage: &Lineage<'a>, workload: &'a Workload) -> User<&'a str> {
    lineage.root(workload).and_then(|work| work.user.as_deref()).map_or(User::In(&workload.namespace), User::Named)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum User<T> {
    Named(T),
    In(T),
}

impl Bar {
    pub fn gate(&self) -> Gate {
        match self {
            Self::Budget(..) => Gate::BudgetSpent,
            Self::Jobs { .. } | Self::CannotStart => Gate::JobCapReached,
            Self::UserJobs { .. } | Self::UserGpus { .. } => Gate::UserCapReached,
            Self::HeldFlavor(_) => Gate::FlavorHeld,
            Self::PriorityClass(_) => Gate::PriorityClassNotAllowed,
        }
    }
}

/// Whether any queue or flavor has something that could be a bar.
pub fn are_possible(facts: &Facts) -> bool {
    facts.has_limits
        && facts
            .objects
            .values()
            .any(|live| live.limits().is_some() || live.as_flavor().is_some_and(|own| own.hold.is_some()))
}

/// By the uid of each Workload that has one.
pub fn all<'a>(facts: &'a Facts, lineage: &Lineage<'a>, line: &impl Line, now: i64) -> BTreeMap<String, Bar> {
    let mut bars = BTreeMap::new();
    if !are_possible(facts) {
        return bars;
    }
    for (name, workloads) in facts.workloads_by(|workload| facts.queue_of(workload)) {
        let Some(name) = name else { continue };
        let Some(queue) = facts.cluster_queue(name).and_then(Live::as_cluster_queue) else { continue };
        // One that is gated and still has its quota is about to lose it.
        let (running, mut waiting): (Vec<_>, Vec<_>) =
            workloads.into_iter().partition(|own| own.reservation.is_some() && (own.is_active || own.gate.is_none()));
        waiting.retain(|own| is_subject(own) && !own.has_timed_out() && lineage.holder(own).is_none());
        // Within one second, what is in line stays there.
        waiting.sort_by_key(|own| (line.rank(own), !own.is_active, &own.name));

        let mut queue = Queue::new(facts, lineage, name, queue, now);
        for workload in running {
            queue.count(workload);
        }
        for workload in waiting {
            if let Err(bar) = queue.let_in(workload, line) {
                bars.insert(workload.uid.clone(), bar);
            }
        }
    }
    bars
}

/// Deactivating the Workload with which an elastic job grows would stop the part of it that runs.
pub fn is_subject(workload: &Workload) -> bool {
    (workload.is_active || workload.gate.is_some())
        && !workload.is_remote
        && !workload.is_dormant
        && workload.grows_from.is_none()
}

/// A model is judged when it is written. Barring its replicas would end it one by one.
pub fn of_class(facts: &Facts, limits: Option<&QueueLimits>, root: Option<&Submission>) -> Option<Bar> {
    let named = root.filter(|work| !work.is_long_running())?.priority_classes();
    entry::forbidden_class(facts, limits?, named).map(|class| Bar::PriorityClass(class.to_owned()))
}

/// What bars it whatever other work there is. A model's replica may pass a spent budget all the same.
pub fn of_itself(facts: &Facts, live: &ClusterQueue, spending: Option<Spending>, workload: &Workload) -> Option<Bar> {
    let is_gpu_work = || Load::of(facts, workload).gpus > 0 || workload.claims != Claims::Absent;
    let budget = || spending.filter(|own| own.holds_work() && is_gpu_work()).map(|own| Bar::Budget(own, None));
    let mut unstoppable = workload.demand.pod_sets.iter().filter(|pods| queue::passes_holds(&pods.tolerations));
    let held = unstoppable.find_map(|pods| {
        let drawn = live.spec.flavors().filter(|own| own.resources.iter().any(|quota| pods.asks_for(&quota.name)));
        drawn
            .map(|own| &own.name)
            .find(|name| facts.flavor(name).is_some_and(|own| own.hold.is_some() && own.has_labels_for(pods)))
    });
    held.cloned().map(Bar::HeldFlavor).or_else(budget)
}

/// One ClusterQueue, with what has been let in so far.
struct Queue<'a, 'l> {
    facts: &'a Facts,
    lineage: &'l Lineage<'a>,
    name: &'a str,
    live: &'a ClusterQueue,
    limits: Option<&'a QueueLimits>,
    spending: Option<Spending>,
    caps: Caps<User<&'a str>>,
    turned_away: u64,
    replicas: BTreeMap<Subject<'a>, u64>,
    /// The elastic jobs that are counted. For a moment each has two Workloads with quota.
    growing: BTreeSet<Subject<'a>>,
}

impl<'a, 'l> Queue<'a, 'l> {
    fn new(facts: &'a Facts, lineage: &'l Lineage<'a>, name: &'a str, live: &'a ClusterQueue, now: i64) -> Self {
        let limits = facts.limits(name);
        Self {
            facts,
            lineage,
            name,
            live,
            limits,
            spending: Spending::of(facts, name, now),
            caps: Caps::new(limits.and_then(|own| own.jobs), limits, live.spec.is_strict()),
            turned_away: 0,
            replicas: BTreeMap::new(),
            growing: BTreeSet::new(),
        }
    }

    fn count(&mut self, workload: &'a Workload) {
        let root = self.lineage.root(workload);
        if self.limits.is_none() || root.is_some_and(|work| work.is_elastic && !self.growing.insert(work.subject())) {
            return;
        }
        self.caps.count(user_of(self.lineage, workload), Load::of(self.facts, workload));
        if let Some(model) = root.filter(|work| work.is_long_running()) {
            *self.replicas.entry(model.subject()).or_default() += 1;
        }
    }

    fn let_in(&mut self, workload: &'a Workload, line: &impl Line) -> Result<(), Bar> {
        let root = self.lineage.root(workload);
        if let Some(bar) = of_class(self.facts, self.limits, root) {
            return Err(bar);
        }
        match of_itself(self.facts, self.live, self.spending, workload) {
            Some(Bar::Budget(spending, _)) => self.pass_as_replica(root).map_err(|kept| Bar::Budget(spending, kept))?,
            Some(bar) => return Err(bar),
            None => {}
        }
        if let Some(limits) = self.limits.filter(|limits| limits.has_caps()) {
            let is_over_alone = || limits.gpu_per_user.is_some_and(|cap| Load::of(self.facts, workload).gpus > cap);
            match line.prospect(workload) {
                Prospect::MayStart => self.pass_caps(workload)?,
                Prospect::Stopped if is_over_alone() => self.pass_caps(workload)?,
                Prospect::Never if workload.is_active => return Ok(()),
                Prospect::Never | Prospect::Stopped => return Err(Bar::CannotStart),
            }
        }
        self.count(workload);
        Ok(())
    }

    /// The error has how many replicas its model may keep.
    fn pass_as_replica(&self, root: Option<&'a Submission>) -> Result<(), Option<u64>> {
        let kept = |work: &Submission| match self.facts.meters.as_ref()?.queues.get(self.name)?.alarm.as_ref()? {
            Alarm::Spent(replicas) => replicas.get(&work.subject().to_string()).copied(),
            Alarm::Low => None,
        };
        let (work, kept) = root.and_then(|work| Some((work, kept(work)?))).ok_or(None)?;
        let surge = work.model().filter(|model| model.has_old_pods).map_or(0, |model| model.max_surge);
        let has = self.replicas.get(&work.subject()).copied().unwrap_or_default();
        // The model's owner sets the surge, and may keep a rollout going for ever.
        if has < kept.saturating_add(surge.min(kept)) { Ok(()) } else { Err(Some(kept)) }
    }

    fn pass_caps(&mut self, workload: &'a Workload) -> Result<(), Bar> {
        let checked = self.caps.check(user_of(self.lineage, workload), Load::of(self.facts, workload).gpus);
        checked.map_err(|full| match full {
            Full::UserGpus { cap, taken, needed } => Bar::UserGpus { cap, taken, needed },
            Full::UserJobs { cap } => Bar::UserJobs { cap },
            Full::Jobs { cap } => {
                self.turned_away += 1;
                Bar::Jobs { cap, ahead: self.turned_away - 1 }
            }
        })
    }
}

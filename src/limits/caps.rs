//! A queue's caps, as work is counted against them in Kueue's order. The gate and the simulator both go by this.

use std::collections::BTreeMap;

use crate::base::Quantity;
use crate::facts::Facts;
use crate::kueue::queue_limits::QueueLimits;
use crate::kueue::workload::Workload;

/// What a cap counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    pub jobs: u64,
    pub gpus: u64,
}

impl Load {
    pub fn of(facts: &Facts, workload: &Workload) -> Self {
        let held =
            workload.reservation.iter().flat_map(|held| &held.usage).map(|(own, amount)| (&*own.resource, amount));
        let amounts = held.chain(workload.demand.amounts.iter().map(|(resource, amount)| (&**resource, amount)));
        let gpus: Quantity =
            amounts.filter(|(resource, _)| facts.is_accelerator(resource)).map(|(_, amount)| *amount).sum();
        Self { jobs: 1, gpus: gpus.floor() }
    }

    pub fn add(&mut self, other: Self) {
        self.jobs += other.jobs;
        self.gpus = self.gpus.saturating_add(other.gpus);
    }
}

/// The cap that has no room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Full {
    Jobs { cap: u64 },
    UserJobs { cap: u64 },
    UserGpus { cap: u64, taken: u64, needed: u64 },
}

pub struct Caps<U> {
    job_cap: Option<u64>,
    gpu_per_user: Option<u64>,
    jobs_per_user: Option<u64>,
    is_strict: bool,
    jobs: u64,
    users: BTreeMap<U, Load>,
    /// In a strict queue, nobody's work passes their own earlier work.
    stopped_users: BTreeMap<U, Full>,
}

impl<U: Ord> Caps<U> {
    /// The cap on jobs is given apart, since windows change it.
    pub fn new(job_cap: Option<u64>, limits: Option<&QueueLimits>, is_strict: bool) -> Self {
        Self {
            job_cap,
            gpu_per_user: limits.and_then(|own| own.gpu_per_user),
            jobs_per_user: limits.and_then(|own| own.jobs_per_user),
            is_strict,
            jobs: 0,
            users: BTreeMap::new(),
            stopped_users: BTreeMap::new(),
        }
    }

    pub fn count(&mut self, user: U, load: Load) {
        self.jobs += load.jobs;
        self.users.entry(user).or_default().add(load);
    }

    /// Whether there is room for one more piece of work, with so many GPUs.
    pub fn check(&mut self, user: U, needed: u64) -> Result<(), Full> {
        let Load { jobs, gpus: taken } = self.users.get(&user).copied().unwrap_or_default();
        if let Some(cap) = self.gpu_per_user.filter(|cap| needed > 0 && taken.saturating_add(needed) > *cap) {
            let full = Full::UserGpus { cap, taken, needed };
            if self.is_strict && needed <= cap {
                self.stopped_users.entry(user).or_insert(full);
            }
            return Err(full);
        }
        if let Some(full) = self.stopped_users.get(&user) {
            return Err(*full);
        }
        match (self.jobs_per_user, self.job_cap) {
            (Some(cap), _) if jobs >= cap => Err(Full::UserJobs { cap }),
            (_, Some(cap)) if self.jobs >= cap => Err(Full::Jobs { cap }),
            _ => Ok(()),
        }
    }
}

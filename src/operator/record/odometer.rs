//! The GPU-seconds since this copy began to lead, for a Prometheus counter.

use std::collections::BTreeMap;

use crate::base::calendar;
use crate::operator::runtime::Metrics;
use crate::usage::{Ledger, Run};

/// By queue and flavor.
type Seconds = BTreeMap<(String, String), f64>;

pub struct Odometer {
    pub since: i64,
    ended: Seconds,
}

impl Odometer {
    pub fn new(since: i64) -> Self {
        Self { since, ended: Seconds::new() }
    }

    pub fn add_ended<'r>(&mut self, runs: impl Iterator<Item = &'r Run>) {
        add(&mut self.ended, runs, self.since, i64::MIN);
    }

    pub fn publish(&self, metrics: &Metrics, ledger: &Ledger) {
        let mut all = self.ended.clone();
        add(&mut all, ledger.open_runs().map(|run| &**run), self.since, ledger.until);
        for ((queue, flavor), seconds) in all {
            metrics.raise_gpu_seconds(&queue, &flavor, seconds);
        }
    }
}

fn add<'r>(sums: &mut Seconds, runs: impl Iterator<Item = &'r Run>, since: i64, now: i64) {
    for run in runs.filter(|run| run.gpu > 0.0) {
        let seconds = run.within(&(since..i64::MAX), now).map_or(0.0, |part| calendar::length(&part));
        *sums.entry((run.queue.clone(), run.flavor.clone())).or_default() += run.gpu * seconds;
    }
}

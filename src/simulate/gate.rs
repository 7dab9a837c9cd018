//! The operator's gate over time: a queue's caps, and its budget.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::ops::Range;

use jiff::tz::TimeZone;

use super::amount::{Amount, ONE, real, whole};
use super::need::{Needs, Piece};
use crate::facts::meter::period_at;
use crate::kueue::queue_limits::Budget;
use crate::limits::caps::{Caps, Full, Load};

/// All the work that waits in a queue with caps.
#[derive(Default)]
pub struct Gate {
    /// By user and need. What keeps out the first of these keeps out the rest.
    waiting: BTreeMap<(usize, usize), BTreeSet<usize>>,
    /// Those that are in Kueue's line, sorted.
    pub let_in: Vec<usize>,
}

impl Gate {
    pub fn add(&mut self, number: usize, piece: &Piece) {
        self.waiting.entry((piece.user, piece.need)).or_default().insert(number);
    }

    pub fn remove(&mut self, number: usize, piece: &Piece) {
        let key = (piece.user, piece.need);
        if self.waiting.get_mut(&key).is_some_and(|alike| alike.remove(&number) && alike.is_empty()) {
            self.waiting.remove(&key);
        }
        self.let_in.retain(|own| *own != number);
    }

    pub fn pieces(&self) -> impl Iterator<Item = usize> {
        self.waiting.values().flatten().copied()
    }

    /// Who may be in line beside the work that `caps` has counted. `may_start` tells that of a need.
    pub fn choose(&self, mut caps: Caps<usize>, needs: &Needs, may_start: impl Fn(usize) -> bool) -> Vec<usize> {
        let entry = |(user, need): (usize, usize), piece: usize| (needs.all[need].priority, Reverse(piece), user, need);
        let open = self.waiting.iter().filter(|((_, need), _)| may_start(*need));
        let mut next: BinaryHeap<_> = open.filter_map(|(key, alike)| Some(entry(*key, *alike.first()?))).collect();
        let mut chosen = Vec::new();
        while let Some((_, Reverse(piece), user, need)) = next.pop() {
            let gpus = needs.all[need].whole_gpus();
            match caps.check(user, gpus) {
                Ok(()) => {
                    caps.count(user, Load { jobs: 1, gpus });
                    chosen.push(piece);
                    next.extend(
                        self.waiting[&(user, need)].range(piece + 1..).next().map(|own| entry((user, need), *own)),
                    );
                }
                Err(Full::Jobs { .. }) => break,
                Err(_) => {}
            }
        }
        chosen.sort_unstable();
        chosen
    }
}

/// What a queue has used of its budget.
pub struct Meter {
    budget: Budget,
    period: Range<i64>,
    pub gpu_seconds: f64,
    read_at: i64,
    gpus: Amount,
}

impl Meter {
    pub fn new(budget: Budget, gpu_seconds: f64, now: i64, zone: &TimeZone) -> Self {
        Self { budget, period: period_at(budget.per, now, zone), gpu_seconds, read_at: now, gpus: 0 }
    }

    /// From `now` on, the queue holds that many more.
    pub fn advance(&mut self, now: i64, more_gpus: Amount, zone: &TimeZone) {
        if now >= self.period.end {
            self.period = period_at(self.budget.per, now, zone);
            (self.gpu_seconds, self.read_at) = (0.0, self.period.start);
        }
        self.gpu_seconds += real(self.gpus) / real(ONE) * real(now - self.read_at);
        (self.read_at, self.gpus) = (now, self.gpus + more_gpus);
    }

    pub fn left(&self) -> f64 {
        self.budget.gpu_hours * 3600.0 - self.gpu_seconds
    }

    pub fn period_end(&self) -> i64 {
        self.period.end
    }

    /// When it may next be spent, or no longer.
    pub fn next_change(&self) -> Option<i64> {
        let lasts = whole((self.left() * real(ONE) / real(self.gpus)).ceil()).max(1);
        match (self.left() > 0.0, self.gpus > 0) {
            (true, true) => Some(self.period.end.min(self.read_at + lasts)),
            (true, false) => None,
            (false, _) => (self.budget.gpu_hours > 0.0).then_some(self.period.end),
        }
        .filter(|at| *at > self.read_at)
    }
}

//! The head of the record: the runs that are open, and those that have ended and are not filed yet.
//!
//! No second of a Workload counts twice, whatever is seen again and by whom: a run that the ledger does not
//! have open starts no earlier than that Workload's last run ended, or than all is `settled`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::gap;
use super::observer::{Observer, Stretch};
use super::run::{Outcome, Run};
use super::totals::{SECONDS_KEPT, Totals};
use crate::base::calendar::{self, DAY};
use crate::facts::meter::{Meters, PERIODS, period_at};

/// For how many seconds a run that has ended is remembered. It allows for a watch that lags and clocks that differ.
const MEMORY: i64 = 300;
const MOST_GAPS: usize = 1000;
/// The ledger is written whole, so it is kept short.
const LONGEST_JOURNAL: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Ledger {
    /// When recording began, and until when all is in it.
    pub since: i64,
    pub until: i64,
    pub gaps: Vec<Range<i64>>,
    /// From then until `since`, runs were lost with an earlier ledger.
    pub lost_since: Option<i64>,
    pub settled: i64,
    /// By the digest of each Workload's uid.
    open: BTreeMap<u64, Open>,
    last_ends: BTreeMap<u64, i64>,
    /// The number of the journal's first run.
    pub first: u64,
    pub journal: Vec<Arc<Run>>,
    /// The days that have totals, so that one which is missing is noticed.
    pub days: BTreeSet<Date>,
    /// Single runs that ended before this may be gone.
    pub runs_since: i64,
    /// The oldest part of those that is kept.
    pub first_part: u64,
    /// Totals from before this may be cut at the midnights of another zone.
    pub zone_since: i64,
    /// Of the runs that have ended.
    pub meters: Meters,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Open {
    shape: u64,
    run: Arc<Run>,
}

impl Ledger {
    /// With no earlier one nothing can count twice, so what Kueue still shows of the past is taken too.
    pub fn begin(now: i64) -> Self {
        Self { since: now, until: now, settled: now - SECONDS_KEPT, ..Self::default() }
    }

    pub fn open_runs(&self) -> impl Iterator<Item = &Arc<Run>> {
        self.open.values().map(|open| &open.run)
    }

    /// Each with its number.
    pub fn unfiled(&self) -> impl Iterator<Item = (u64, &Run)> + Clone {
        (self.first..).zip(self.journal.iter().map(|run| &**run))
    }

    pub fn next_number(&self) -> u64 {
        self.first + self.journal.len() as u64
    }

    /// Whether it is worth a write. That time has passed is not.
    pub fn says_more_than(&self, earlier: &Self) -> bool {
        let alarms = |ledger: &'_ Self| -> Vec<_> {
            ledger
                .meters
                .queues
                .iter()
                .filter_map(|(queue, meter)| Some((queue.clone(), meter.alarm.clone()?)))
                .collect()
        };
        (self.since, self.next_number(), &self.open, &self.gaps, &self.meters.time_zone)
            != (earlier.since, earlier.next_number(), &earlier.open, &earlier.gaps, &earlier.meters.time_zone)
            || alarms(self) != alarms(earlier)
    }

    /// Also once it has runs of two days, so that damage to it costs no more than one.
    pub fn is_due_for_filing(&self) -> bool {
        let zone = self.meters.zone();
        let ends = || self.journal.iter().filter_map(|run| run.ended);
        let [first, last] = [ends().min(), ends().max()].map(|end| end.map(|end| calendar::date_of(end, &zone)));
        self.journal.len() >= LONGEST_JOURNAL || first != last
    }

    /// Drops from the observer what is counted already, and returns what has to be described before [`Self::absorb`].
    pub fn sift<'o>(&self, observer: &'o mut Observer) -> Vec<&'o mut Stretch> {
        observer.ended.retain(|own| self.open.contains_key(&own.id) || !self.has_counted(own));
        let mut new = Vec::new();
        for stretch in observer.ended.iter_mut().chain(observer.open.values_mut()).filter(|own| own.run().is_none()) {
            match self.open.get(&stretch.id).filter(|open| open.shape == stretch.shape) {
                Some(open) => stretch.describe(open.run.clone()),
                None => new.push(stretch),
            }
        }
        new
    }

    fn counted_until(&self, id: u64) -> i64 {
        self.last_ends.get(&id).copied().unwrap_or(self.settled)
    }

    fn has_counted(&self, stretch: &Stretch) -> bool {
        stretch.ended().is_some_and(|ended| ended <= self.counted_until(stretch.id))
    }

    /// The observer must be watching, so that what it does not have open has ended.
    pub fn absorb(&mut self, observer: &Observer, now: i64) {
        self.roll_meters(now);
        let mut seen: BTreeMap<u64, Vec<&Stretch>> = self.open.keys().map(|id| (*id, Vec::new())).collect();
        for stretch in observer.ended.iter().chain(observer.open.values()) {
            seen.entry(stretch.id).or_default().push(stretch);
        }
        let before = self.journal.len();
        let is_blank = self.next_number() == 0 && seen.is_empty();
        for (id, stretches) in seen {
            for stretch in self.continue_open(id, &stretches) {
                if let Some(run) = stretch.run()
                    && !self.has_counted(stretch)
                {
                    let run = Run { started: stretch.started.max(self.counted_until(id)), ..Run::clone(run) };
                    self.enter(id, Open { shape: stretch.shape, run: run.into() }, stretch.end);
                }
            }
        }
        self.journal[before..].sort_by_key(|run| run.ended);
        meter(&mut self.meters, &self.journal[before..]);

        self.gaps.extend(observer.gaps.iter().map(|gap| gap.start.max(self.until)..gap.end));
        self.gaps.retain(|gap| gap.end > now - SECONDS_KEPT);
        gap::merge(&mut self.gaps, MOST_GAPS);
        // Installing Kueue breaks the watch more than once. A record with nothing in it just begins after that.
        if is_blank && self.lost_since.is_none() {
            self.since = self.gaps.drain(..).map(|gap| gap.end).fold(self.since, i64::max);
        }
        self.until = self.until.max(now - Observer::LAG);
        self.settled = self.settled.max(self.until - MEMORY);
        self.last_ends.retain(|_, ended| *ended > self.settled);
    }

    /// Settles the run that is open for a Workload, and returns the stretches that come after it.
    fn continue_open<'s>(&mut self, id: u64, stretches: &'s [&'s Stretch]) -> &'s [&'s Stretch] {
        let Some(open) = self.open.remove(&id) else { return stretches };
        let is_same = |own: &&Stretch| own.shape == open.shape && own.ended().is_none_or(|end| end >= open.run.started);
        if let Some(place) = stretches.iter().position(is_same) {
            self.enter(id, open, stretches[place].end);
            return &stretches[place + 1..];
        }
        let next = stretches.iter().map(|own| own.started).find(|started| *started > open.run.started);
        let ended = self.until.min(next.unwrap_or(i64::MAX)).max(open.run.started);
        self.enter(id, open, Some((ended, Outcome::Unknown)));
        stretches
    }

    fn enter(&mut self, id: u64, open: Open, end: Option<(i64, Outcome)>) {
        if let Some((ended, outcome)) = end {
            self.last_ends.insert(id, ended.max(self.settled));
            self.journal.push(Run { ended: Some(ended), outcome, ..Arc::unwrap_or_clone(open.run) }.into());
        } else {
            self.open.insert(id, open);
        }
    }

    pub fn set_zone(&mut self, name: &str, now: i64) {
        // The day that is under way in the old zone may end a day after that in the new one has begun.
        if self.meters.time_zone != name && !self.days.is_empty() {
            self.zone_since = now + DAY;
        }
        name.clone_into(&mut self.meters.time_zone);
    }

    /// For one that takes the place of a lost one, so that no budget starts anew.
    pub fn recall(&mut self, date: Date, totals: &Totals) {
        let zone = self.meters.zone();
        let periods = PERIODS.map(|per| period_at(per, self.meters.at, &zone));
        for (keys, amounts) in &totals.0 {
            let meter = self.meters.queues.entry(keys.queue.clone()).or_default();
            for (used, period) in meter.gpu_seconds.iter_mut().zip(&periods) {
                if period.contains(&calendar::start_of(date, &zone)) {
                    *used += amounts.gpu_seconds;
                }
            }
        }
    }

    fn roll_meters(&mut self, now: i64) {
        let meters = &mut self.meters;
        let zone = meters.zone();
        for per in PERIODS.into_iter().filter(|per| period_at(*per, now, &zone).start > meters.at) {
            for meter in meters.queues.values_mut() {
                meter.gpu_seconds[per as usize] = 0.0;
            }
        }
        meters.queues.retain(|_, meter| meter.alarm.is_some() || meter.gpu_seconds.iter().any(|used| *used > 0.0));
        meters.at = meters.at.max(now);
    }

    /// With the runs that are open.
    pub fn read_meters(&self) -> Meters {
        let mut meters = self.meters.clone();
        meter(&mut meters, self.open_runs());
        meters
    }

    /// How many Workloads each model has running in a queue.
    pub fn replicas(&self, queue: &str) -> BTreeMap<String, u64> {
        let mut replicas = BTreeMap::new();
        for run in self.open_runs().filter(|run| run.queue == queue && run.is_long_running()) {
            *replicas.entry(run.subject().to_string()).or_default() += 1;
        }
        replicas
    }
}

fn meter<'r>(meters: &mut Meters, runs: impl IntoIterator<Item = &'r Arc<Run>>) {
    let periods = PERIODS.map(|per| period_at(per, meters.at, &meters.zone()));
    for run in runs.into_iter().filter(|run| run.gpu > 0.0) {
        let meter = meters.queues.entry(run.queue.clone()).or_default();
        for (used, period) in meter.gpu_seconds.iter_mut().zip(&periods) {
            *used += run.gpu * run.within(period, meters.at).map_or(0.0, |part| calendar::length(&part));
        }
        if run.ended.is_none() {
            meter.gpus += run.gpu;
        }
    }
}

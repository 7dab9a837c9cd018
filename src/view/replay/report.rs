//! What recorded work would have met under another spec, beside what it did meet.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use crate::base::calendar;
use crate::simulate::{Errors, History, LeftOut, Replay, Setting, Sums};
use crate::view::tally::AdmissionTimes;

/// A mean wait has changed if it has by one part in so many, and by [`LEAST_CHANGE_SECONDS`].
const LEAST_CHANGE_PARTS: i64 = 20;
const LEAST_CHANGE_SECONDS: i64 = 5;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReplayReport {
    /// The first arrival, and the last recorded end.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub recorded: Side,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<Side>,
    pub proposed: Side,
    /// For each queue, the proposal against the base, or else against the record. The largest change is first.
    pub changes: Vec<Comparison>,
    pub left_out: BTreeSet<LeftOut>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimates: Option<EstimateCheck>,
    pub missing: Option<String>,
}

#[derive(Serialize)]
pub struct Side {
    /// The share of the accelerators' quota that was held, from the first arrival to this side's last end.
    pub utilization: Option<f64>,
    /// By the names that they have in the proposal.
    pub queues: Vec<QueueOutcome>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QueueOutcome {
    pub name: String,
    /// Pieces of work, however often each was interrupted.
    pub runs: usize,
    pub never_fit: usize,
    pub timed_out: usize,
    pub preemptions: usize,
    pub gpu_hours: f64,
    /// `None` if nothing ran.
    pub wait_seconds: Option<Waits>,
}

#[derive(Serialize)]
pub struct Waits {
    #[serde(flatten)]
    pub usual: AdmissionTimes,
    pub max: i64,
}

#[derive(Serialize)]
pub struct Comparison {
    pub name: String,
    pub change: Change,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Change {
    Gains,
    Loses,
    Same,
}

/// Of the work that had to wait under the proposal.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EstimateCheck {
    pub estimated: usize,
    pub not_estimated: usize,
    pub within_range: usize,
    pub median_wait_seconds: Option<i64>,
    pub median_error_seconds: Option<i64>,
    pub plain_median_error_seconds: Option<i64>,
}

type Replayed<'a> = (&'a Setting, Replay<'a>);

impl ReplayReport {
    pub fn of(
        history: &History,
        (setting, mut replay): Replayed<'_>,
        base: Option<Replayed<'_>>,
        missing: Option<String>,
    ) -> Self {
        let period = history.period();
        let side = |replay: Replay<'_>, quota: &Setting, least_gpus: f64| {
            let period = period.as_ref().map(|own| own.start).zip(replay.last_end).map(|(start, end)| start..end);
            let capacity =
                period.and_then(|own| Some(quota.gpu_seconds(&own)?.max(least_gpus * calendar::length(&own))));
            Side::of(replay.queues, &setting.routes, capacity)
        };
        let base_setting = base.as_ref().map(|(setting, _)| *setting);
        let left_out = std::iter::once(setting)
            .chain(base_setting)
            .flat_map(|own| own.routes.values().flat_map(|queue| LeftOut::of(&own.facts, queue)))
            .collect();
        let estimates = replay.errors.take().map(EstimateCheck::of);
        // The record does not have the quota that was in force.
        let recorded = side(Replay::recorded(history), base_setting.unwrap_or(setting), history.peak_gpus());
        let base = base.map(|(setting, replay)| side(replay, setting, 0.0));
        let proposed = side(replay, setting, 0.0);
        Self {
            since: period.as_ref().map(|own| calendar::timestamp(own.start)),
            until: period.as_ref().map(|own| calendar::timestamp(own.end)),
            changes: compare(base.as_ref().unwrap_or(&recorded), &proposed),
            recorded,
            base,
            proposed,
            left_out,
            estimates,
            missing,
        }
    }

    /// What the proposal is compared with.
    pub fn before(&self) -> &Side {
        self.base.as_ref().unwrap_or(&self.recorded)
    }
}

impl Side {
    fn of(queues: BTreeMap<&str, Sums>, names: &BTreeMap<String, String>, gpu_seconds_of_quota: Option<f64>) -> Self {
        let held: f64 = queues.values().map(|sums| sums.gpu_seconds).sum();
        let mut renamed = BTreeMap::<&str, Sums>::new();
        for (name, mut sums) in queues {
            let all = renamed.entry(names.get(name).map_or(name, String::as_str)).or_default();
            all.pieces += sums.pieces;
            all.preemptions += sums.preemptions;
            all.timed_out += sums.timed_out;
            all.gpu_seconds += sums.gpu_seconds;
            all.waits.append(&mut sums.waits);
        }
        let outcome = |(name, mut sums): (&str, Sums)| QueueOutcome {
            name: name.to_owned(),
            runs: sums.pieces,
            never_fit: sums.never_fit(),
            timed_out: sums.timed_out,
            preemptions: sums.preemptions,
            gpu_hours: sums.gpu_seconds / 3600.0,
            wait_seconds: AdmissionTimes::of_waits(&mut sums.waits)
                .zip(sums.waits.last())
                .map(|(usual, &max)| Waits { usual, max }),
        };
        Self {
            utilization: gpu_seconds_of_quota.filter(|all| *all > 0.0).map(|all| held / all),
            queues: renamed.into_iter().map(outcome).collect(),
        }
    }

    pub fn queue(&self, name: &str) -> Option<&QueueOutcome> {
        self.queues.binary_search_by_key(&name, |queue| &queue.name).ok().map(|place| &self.queues[place])
    }
}

impl QueueOutcome {
    pub fn mean_wait(&self) -> Option<i64> {
        self.wait_seconds.as_ref().map(|waits| waits.usual.mean)
    }
}

/// Work that no longer gets to its end counts for more than any wait.
fn compare(before: &Side, after: &Side) -> Vec<Comparison> {
    let difference = |(old, new): (&QueueOutcome, &QueueOutcome)| {
        let [was, is] = [old, new].map(|own| own.mean_wait().unwrap_or_default());
        let is_notable = (is - was).abs() >= (was / LEAST_CHANGE_PARTS).max(LEAST_CHANGE_SECONDS);
        let [had, has] = [old, new].map(|own| (own.never_fit + own.timed_out).cast_signed());
        (has - had, if is_notable { is - was } else { 0 })
    };
    let mut all: Vec<_> =
        before.queues.iter().zip(&after.queues).map(|pair| (difference(pair), &pair.1.name)).collect();
    all.sort_by_key(|((lost, wait), _)| Reverse((lost.abs(), wait.abs())));
    let comparison = |(difference, name): ((isize, i64), &String)| Comparison {
        name: name.clone(),
        change: match difference.cmp(&(0, 0)) {
            Ordering::Less => Change::Gains,
            Ordering::Equal => Change::Same,
            Ordering::Greater => Change::Loses,
        },
    };
    all.into_iter().map(comparison).collect()
}

impl EstimateCheck {
    fn of(Errors { mut of_likely, mut of_plain_guess, mut waits, within_range, unanswered }: Errors) -> Self {
        let median = |all: &mut [i64]| AdmissionTimes::of_waits(all).map(|own| own.median);
        Self {
            estimated: waits.len(),
            not_estimated: unanswered,
            within_range,
            median_wait_seconds: median(&mut waits),
            median_error_seconds: median(&mut of_likely),
            plain_median_error_seconds: median(&mut of_plain_guess),
        }
    }
}

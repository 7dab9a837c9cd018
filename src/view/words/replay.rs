//! A replay: its figures, and what they rest on.

use jiff::tz::TimeZone;

use crate::base::{calendar, text};
use crate::view::replay::{Comparison, QueueOutcome, ReplayReport};

pub const NO_RUNS: &str = "No work has held quota in that time, so there is nothing to replay.";
/// The rest changed less.
const MOST_QUEUES_SHOWN: usize = 20;

type Measure = (&'static str, fn(&QueueOutcome) -> Option<String>);

pub const MEASURES: [Measure; 9] = [
    ("mean wait", |queue| queue.mean_wait().map(text::seconds)),
    ("median wait", |queue| queue.wait_seconds.as_ref().map(|waits| text::seconds(waits.usual.median))),
    ("p95 wait", |queue| queue.wait_seconds.as_ref().map(|waits| text::seconds(waits.usual.p95))),
    ("longest wait", |queue| queue.wait_seconds.as_ref().map(|waits| text::seconds(waits.max))),
    ("runs", |queue| Some(queue.runs.to_string())),
    ("never fit", |queue| Some(queue.never_fit.to_string())),
    ("timed out", |queue| Some(queue.timed_out.to_string())),
    ("preemptions", |queue| Some(queue.preemptions.to_string())),
    ("GPU-hours", |queue| Some(text::decimal(queue.gpu_hours))),
];

pub fn most_changed(report: &ReplayReport) -> &[Comparison] {
    &report.changes[..report.changes.len().min(MOST_QUEUES_SHOWN)]
}

fn compared_with(report: &ReplayReport) -> &'static str {
    if report.base.is_some() { "base" } else { "record" }
}

/// `None` if there are no runs.
pub fn basis(report: &ReplayReport, zone: &TimeZone) -> Option<Vec<String>> {
    let [since, until] = [report.since?, report.until?].map(|at| calendar::show(at.as_second(), zone));
    let runs = text::count(report.recorded.queues.iter().map(|queue| queue.runs).sum::<usize>(), "run");
    let mut remarks =
        vec![format!("It replays {runs} from {since} until {until}, and compares with the {}.", compared_with(report))];
    if report.base.is_none() {
        remarks.push("The record has no quota, so its utilization goes by the proposal's.".to_owned());
    }
    Some(remarks)
}

pub fn no_change(report: &ReplayReport) -> String {
    format!("No queue's wait differs much from the {}.", compared_with(report))
}

pub fn left_out(report: &ReplayReport) -> Option<String> {
    (!report.left_out.is_empty()).then(|| format!("Not simulated: {}.", text::list(&report.left_out)))
}

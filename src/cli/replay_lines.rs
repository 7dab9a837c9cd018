//! A replay as text: who gains and who loses, and then the figures side by side.

use jiff::tz::TimeZone;

use super::output::{self, BAD, GOOD, paint};
use super::past;
use crate::base::{calendar, text};
use crate::view::{Change, Comparison, QueueOutcome, ReplayReport, Side};

/// The rest changed less.
const MOST_QUEUES_SHOWN: usize = 20;

type Measure = (&'static str, fn(&QueueOutcome) -> Option<String>);

const MEASURES: [Measure; 9] = [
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

pub fn of(report: &ReplayReport, zone: &TimeZone) -> Vec<String> {
    let Some([since, until]) = report
        .since
        .zip(report.until)
        .map(|times| <[_; 2]>::from(times).map(|at| calendar::show(at.as_second(), zone)))
    else {
        return vec!["No work has held quota in that time, so there is nothing to replay.".to_owned()];
    };
    let (before, called) = report.base.as_ref().map_or((&report.recorded, "record"), |base| (base, "base"));
    let shown = &report.changes[..report.changes.len().min(MOST_QUEUES_SHOWN)];
    let mut verdicts: Vec<_> = shown
        .iter()
        .filter_map(|own| verdict(own, before.queue(&own.name)?, report.proposed.queue(&own.name)?))
        .collect();
    if verdicts.is_empty() {
        verdicts.push(format!("No queue's wait differs much from the {called}."));
    }
    let runs = text::count(report.recorded.queues.iter().map(|queue| queue.runs).sum::<usize>(), "run");
    let mut remarks = vec![format!("It replays {runs} from {since} until {until}, and compares with the {called}.")];
    remarks.extend(
        report.base.is_none().then(|| "The record has no quota, so its utilization goes by the proposal's.".to_owned()),
    );
    let more = report.changes.len() - shown.len();
    remarks.extend((more > 0).then(|| format!("-o json has {} that changed less.", text::count(more, "more queue"))));
    remarks.extend((!report.left_out.is_empty()).then(|| format!("Not simulated: {}.", text::list(&report.left_out))));
    let sections = [verdicts, table(report, shown), output::wrap(&remarks.join(" ")), estimates(report)];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join(&String::new())
}

fn verdict(Comparison { name, change }: &Comparison, old: &QueueOutcome, new: &QueueOutcome) -> Option<String> {
    let verb = match change {
        Change::Gains => paint(GOOD, "gains"),
        Change::Loses => paint(BAD, "loses"),
        Change::Same => return None,
    };
    let differences = ["never fit", "timed out", "mean wait"].into_iter().filter_map(|label| {
        let (_, measure) = MEASURES.iter().find(|(own, _)| *own == label)?;
        let (old, new) = measure(old).zip(measure(new)).filter(|(old, new)| old != new)?;
        Some(format!("{label} {old} -> {new}"))
    });
    Some(format!("{} {verb}: {}", text::name(name), differences.collect::<Vec<_>>().join(", ")))
}

fn table(report: &ReplayReport, shown: &[Comparison]) -> Vec<String> {
    let sides =
        [("recorded", Some(&report.recorded)), ("base", report.base.as_ref()), ("proposed", Some(&report.proposed))];
    let (names, sides): (Vec<_>, Vec<&Side>) = sides.into_iter().filter_map(|(name, side)| Some((name, side?))).unzip();
    let mut rows = Vec::new();
    for Comparison { name, .. } in shown {
        for (index, (label, measure)) in MEASURES.into_iter().enumerate() {
            let cells: Vec<_> =
                sides.iter().map(|side| side.queue(name).and_then(measure).unwrap_or_default()).collect();
            if cells.iter().any(|cell| cell != "0") {
                rows.push([vec![if index == 0 { name } else { " " }.to_owned(), label.to_owned()], cells].concat());
            }
        }
    }
    let shares =
        sides.iter().map(|side| side.utilization.map(|share| format!("{:.0}%", share * 100.0)).unwrap_or_default());
    rows.push(["(all)", "utilization"].map(str::to_owned).into_iter().chain(shares).collect());
    past::table(&[&["queue", ""], &names[..]].concat(), rows.into_iter(), 2)
}

fn estimates(report: &ReplayReport) -> Vec<String> {
    let Some(check) = &report.estimates else { return Vec::new() };
    let asked = text::count(check.estimated + check.not_estimated, "run");
    let medians = [check.median_error_seconds, check.plain_median_error_seconds, check.median_wait_seconds];
    output::wrap(&match medians.map(|median| median.map(text::seconds)) {
        [Some(error), Some(plain), Some(wait)] => format!(
            "Estimates: of {asked} that had to wait, {} got a likely start, and {} started within its range. Their median wait was {wait}. \
             The median error was {error}, against {plain} for the queue's recent mean wait.",
            check.estimated, check.within_range
        ),
        _ => format!("Estimates: of {asked} that had to wait, none got a likely start."),
    })
}

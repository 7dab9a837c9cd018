//! A replay as text: who gains and who loses, and then the figures side by side.

use jiff::tz::TimeZone;

use super::output::{self, BAD, GOOD, paint};
use super::past;
use crate::base::text;
use crate::view::words::replay::{self, MEASURES};
use crate::view::{Change, Comparison, QueueOutcome, ReplayReport, Side};

pub fn of(report: &ReplayReport, zone: &TimeZone) -> Vec<String> {
    let Some(mut remarks) = replay::basis(report, zone) else { return vec![replay::NO_RUNS.to_owned()] };
    let (before, shown) = (report.before(), replay::most_changed(report));
    let mut verdicts: Vec<_> = shown
        .iter()
        .filter_map(|own| verdict(own, before.queue(&own.name)?, report.proposed.queue(&own.name)?))
        .collect();
    if verdicts.is_empty() {
        verdicts.push(replay::no_change(report));
    }
    let more = report.changes.len() - shown.len();
    if more > 0 {
        remarks.push(format!("-o json has {} that changed less.", text::count(more, "more queue")));
    }
    remarks.extend(replay::left_out(report));
    output::sections([verdicts, table(report, shown), output::wrap(&remarks.join(" ")), estimates(report)])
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

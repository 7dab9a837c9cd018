//! An estimated start, as a sentence and as a cell. The likely one is a range, since a single time would claim too much.

use jiff::Timestamp;

use crate::base::text;
use crate::view::start::EstimatedStart;

fn from_now(at: Timestamp, now: i64) -> String {
    text::seconds((at.as_second() - now).max(0))
}

fn likely(start: &EstimatedStart, now: i64, [to, or_more]: [&str; 2]) -> Option<String> {
    let from = from_now(start.likely_from?, now);
    Some(match start.likely_until.map(|at| from_now(at, now)) {
        None => from + or_more,
        Some(until) if from == until => from,
        Some(until) => from + to + &until,
    })
}

pub fn paragraph(start: &EstimatedStart, now: i64) -> String {
    format!("Start: {}. {}", times(start, now), start.basis)
}

pub fn times(start: &EstimatedStart, now: i64) -> String {
    let likely = likely(start, now, [" to ", " or more"]).map(|range| format!("likely in {range}"));
    let latest = start.latest.map(|at| format!("at the latest in {}", from_now(at, now)));
    let times = likely.into_iter().chain(latest).reduce(|likely, latest| format!("{likely}, and {latest}"));
    times.unwrap_or_else(|| "not known".to_owned())
}

pub fn cell(start: &EstimatedStart, now: i64) -> Option<String> {
    likely(start, now, ["-", "+"]).or_else(|| start.latest.map(|at| format!("<={}", from_now(at, now))))
}

/// It continues "Starts in".
pub fn briefly(start: &EstimatedStart, now: i64) -> Option<String> {
    likely(start, now, [" to ", " or more"]).or_else(|| start.latest.map(|at| format!("at most {}", from_now(at, now))))
}

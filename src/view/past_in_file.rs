//! Who has used how much, by a history file.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use jiff::tz::TimeZone;

use super::past::UsageReport;
use super::period::Coverage;
use crate::base::{calendar, text};
use crate::usage::{Grouping, Run, Tally, history_file};

/// The exports of two periods both have a run that touches each.
#[derive(Default)]
struct Repeats {
    /// Hashes, since there may be millions.
    seen: HashSet<u64>,
    count: usize,
}

impl Repeats {
    /// A Job holds quota once at a time. Other kinds have several runs at once, alike in all that a file says.
    fn is_new(&mut self, run: &Run) -> bool {
        let is_unique = run.kind == "Job" && !run.name.is_empty() && run.ended != Some(run.started);
        let key = (&run.namespace, &run.name, &run.queue, &run.flavor, run.started);
        let is_new = !is_unique || self.seen.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(key));
        self.count += usize::from(!is_new);
        is_new
    }
}

impl UsageReport {
    /// In UTC. A run that has not ended counts until the last time in the file.
    pub fn of_file(file: &str, (since, until): (Option<i64>, Option<i64>), by: &[Grouping]) -> Result<Self, String> {
        let period = since.unwrap_or(i64::MIN)..until.unwrap_or(i64::MAX);
        let (mut tally, mut open) = (Tally::new(period.clone(), TimeZone::UTC, by, None), Vec::new());
        let (mut seen, mut repeats): (Option<(i64, i64)>, _) = (None, Repeats::default());
        history_file::read(file, |run| {
            let last = run.ended.unwrap_or(run.started);
            seen = Some(seen.map_or((run.started, last), |(first, latest)| (first.min(run.started), latest.max(last))));
            if run.ended.is_none() {
                open.push(run);
            } else if repeats.is_new(&run) {
                tally.add_run(&run, &period, last);
            }
        })?;
        let (first, last) = seen.or(since.or(until).map(|edge| (edge, edge))).unwrap_or_default();
        open.retain(|run| repeats.is_new(run));
        for run in &open {
            tally.add_run(run, &period, last);
        }
        let start = since.unwrap_or(first.min(period.end));
        let coverage = Coverage::new(start..until.unwrap_or(last.max(start)), TimeZone::UTC, start);
        Ok(Self { missing: remarks(open.len(), last, repeats.count), ..Self::of(tally, coverage) })
    }
}

fn remarks(open: usize, last: i64, repeats: usize) -> Option<String> {
    let last = calendar::show(last, &TimeZone::UTC);
    let remarks = [
        (open, format!("Counted until {last}, the file's last time: {} with no end.", text::count(open, "run"))),
        (repeats, format!("Left out: {} repeating a Job's run.", text::count(repeats, "row"))),
    ];
    remarks.into_iter().filter(|(count, _)| *count > 0).map(|(_, words)| words).reduce(|all, next| all + " " + &next)
}

//! The runs of a history file, each once and each with an end. People join the exports of several periods.

use std::collections::HashSet;

use jiff::tz::TimeZone;

use super::history_file;
use super::run::{Outcome, Run};
use crate::base::{calendar, hash, text};

/// What a file turned out to hold.
#[derive(Default)]
pub struct Extent {
    /// The first start and the last time of all.
    pub times: Option<(i64, i64)>,
    open: usize,
    repeats: usize,
}

/// Hands over each run with its place in the file. Those with no end come last, and end at the last time in the file.
pub fn read(file: &str, mut take: impl FnMut(usize, Run)) -> Result<Extent, String> {
    let mut extent = Extent::default();
    let mut open = Vec::new();
    let mut seen = Seen::default();
    let mut place = 0;
    history_file::read(file, |run| {
        let last = run.ended.unwrap_or(run.started);
        let (first, latest) = extent.times.unwrap_or((run.started, last));
        extent.times = Some((first.min(run.started), latest.max(last)));
        if run.ended.is_none() {
            open.push((place, run));
        } else if seen.is_new(&run) {
            take(place, run);
        }
        place += 1;
    })?;
    open.retain(|(_, run)| seen.is_new(run));
    (extent.open, extent.repeats) = (open.len(), seen.repeats);
    for (place, run) in open {
        take(place, Run { ended: extent.times.map(|(_, last)| last), outcome: Outcome::Running, ..run });
    }
    Ok(extent)
}

impl Extent {
    pub fn remarks(&self) -> Option<String> {
        let (_, last) = self.times?;
        let mut remarks = Vec::new();
        if self.open > 0 {
            let (last, runs) = (calendar::show(last, &TimeZone::UTC), text::count(self.open, "run"));
            remarks.push(format!("Counted until {last}, the file's last time: {runs} with no end."));
        }
        if self.repeats > 0 {
            remarks.push(format!("Left out: {} repeating a Job's run.", text::count(self.repeats, "row")));
        }
        if remarks.is_empty() { None } else { Some(remarks.join(" ")) }
    }
}

/// The exports of two periods both have a run that touches each.
#[derive(Default)]
struct Seen {
    /// Hashes, since there may be millions.
    runs: HashSet<u64>,
    repeats: usize,
}

impl Seen {
    /// A Job holds quota once at a time. Other kinds have several runs at once, alike in all that a file says.
    fn is_new(&mut self, run: &Run) -> bool {
        let is_unique = run.kind == "Job" && !run.name.is_empty() && run.ended != Some(run.started);
        let key = (&run.namespace, &run.name, &run.queue, &run.flavor, run.started);
        let is_new = !is_unique || self.runs.insert(hash::of(key));
        self.repeats += usize::from(!is_new);
        is_new
    }
}

//! Who has used how much, by a history file.

use jiff::tz::TimeZone;

use super::past::UsageReport;
use super::period::Coverage;
use crate::usage::{Grouping, Tally, joined};

impl UsageReport {
    /// In UTC. `now` stands for the period of a file with no runs.
    pub fn of_file(
        file: &str,
        (since, until): (Option<i64>, Option<i64>),
        by: &[Grouping],
        now: i64,
    ) -> Result<Self, String> {
        let period = since.unwrap_or(i64::MIN)..until.unwrap_or(i64::MAX);
        let mut tally = Tally::new(period.clone(), TimeZone::UTC, by, None);
        let extent = joined::read(file, |_, run| tally.add_run(&run, &period, run.started))?;
        let edge = since.or(until).unwrap_or(now);
        let (first, last) = extent.times.unwrap_or((edge, edge));
        let start = since.unwrap_or(first.min(period.end));
        let coverage = Coverage::new(start..until.unwrap_or(last.max(start)), TimeZone::UTC, start);
        Ok(Self { missing: extent.remarks(), ..Self::of(tally, coverage) })
    }
}

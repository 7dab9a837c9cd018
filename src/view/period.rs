//! The time that a report is about, and how much of it the record has.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::span::Span;
use crate::api::spec::Period;
use crate::base::calendar::DAY;
use crate::base::{Duration, calendar, text};
use crate::facts::meter::period_at;
use crate::usage::{DAYS_KEPT, Gap, GapReason};

/// As it was typed, since the time zone is the record's.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct AskedPeriod {
    pub month: Option<String>,
    pub since: Option<String>,
    pub until: Option<String>,
}

impl AskedPeriod {
    pub fn starting(since: impl Into<String>) -> Self {
        Self { since: Some(since.into()), ..Self::default() }
    }

    /// With no start it is a month. It goes no further than the current second.
    pub fn resolve(&self, zone: &TimeZone, now: i64) -> Result<Range<i64>, String> {
        let (since, until) = self.edges(zone, now)?;
        let until = until.unwrap_or(i64::MAX).min(now + 1);
        let since = since.unwrap_or_else(|| period_at(Period::Month, until - 1, zone).start);
        Ok(since..until.max(since))
    }

    pub fn edges(&self, zone: &TimeZone, now: i64) -> Result<(Option<i64>, Option<i64>), String> {
        if let Some(month) = &self.month {
            let first: Date = format!("{month}-01")
                .parse()
                .map_err(|_| format!("--month is {}; write it as YYYY-MM, such as 2027-03", text::quoted(month)))?;
            let month = period_at(Period::Month, calendar::start_of(first, zone), zone);
            return Ok((Some(month.start), Some(month.end)));
        }
        let edge = |flag: &str, written: &Option<String>| {
            let Some(text) = written else { return Ok(None) };
            let ago = || now.checked_sub_unsigned(Duration::parse_with_days(text)?.value().as_secs());
            calendar::parse_moment(text, zone).or_else(ago).map(Some).ok_or_else(|| {
                format!(
                    "{flag} is {}; write a date such as 2027-03-01, a time such as 2027-03-01T09:00:00Z, or how long ago, such as 7d",
                    text::quoted(text)
                )
            })
        };
        match (edge("--since", &self.since)?, edge("--until", &self.until)?) {
            (Some(since), Some(until)) if since >= until => {
                Err("--until is not after --since; a period ends just before --until, so for one day give the next"
                    .to_owned())
            }
            edges => Ok(edges),
        }
    }
}

pub struct Coverage {
    pub period: Range<i64>,
    pub zone: TimeZone,
    pub whole_since: i64,
    gaps: Vec<Gap>,
    is_rounded: bool,
}

impl Coverage {
    pub fn new(period: Range<i64>, zone: TimeZone, whole_since: i64) -> Self {
        Self { period, zone, whole_since, gaps: Vec::new(), is_rounded: false }
    }

    pub fn add_gap(&mut self, gap: &Range<i64>, reason: GapReason) {
        let [since, until] = [gap.start, gap.end].map(calendar::timestamp);
        self.gaps.push(Gap { since, until, reason });
    }

    /// The whole days of the period, which totals answer for, and the rest, which takes single runs.
    /// An edge from before `runs_since` is moved out to the whole day.
    pub fn split(&mut self, runs_since: i64, now: i64) -> (Range<i64>, Vec<Range<i64>>) {
        self.whole_since = self.whole_since.max(now - DAYS_KEPT * DAY);
        let day = |second| period_at(Period::Day, second, &self.zone);
        let asked = self.period.clone();
        if asked.is_empty() {
            return (asked, Vec::new());
        }
        let (first, last) = (day(asked.start), day(asked.end - 1));
        let start = if asked.start < runs_since { first.start } else { asked.start };
        let end =
            if last.start.max(start) < runs_since && asked.end <= now { last.end.min(now + 1) } else { asked.end };
        let whole_start = if start == first.start { start } else { first.end.min(end) };
        // The rest of today is empty.
        let whole_end = if end == last.end || end > now { end } else { last.start.max(whole_start) };
        self.period = start..end;
        self.is_rounded = self.period != asked;
        let edges = [start..whole_start, whole_end..end].into_iter().filter(|edge| !edge.is_empty());
        (whole_start..whole_end, edges.collect())
    }

    pub(super) fn into_span(mut self) -> Span {
        let [since, until] = [self.period.start, self.period.end].map(calendar::timestamp);
        for gap in &mut self.gaps {
            (gap.since, gap.until) = (gap.since.max(since), gap.until.min(until));
        }
        self.gaps.retain(|gap| gap.since < gap.until);
        self.gaps.sort();
        Span {
            since,
            until,
            time_zone: calendar::zone_name(&self.zone).to_owned(),
            whole_since: calendar::timestamp(self.whole_since),
            rounded: self.is_rounded,
            gaps: self.gaps,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_is_whole_days_and_edges_and_is_rounded_where_its_runs_are_gone() {
        let split = |period: Range<i64>, runs_since: i64| {
            let mut coverage = Coverage::new(period, TimeZone::UTC, 0);
            let (days, edges) = coverage.split(runs_since, 9 * DAY + 50);
            (days, edges.into_iter().map(|edge| (edge.start, edge.end)).collect::<Vec<_>>(), coverage.is_rounded)
        };
        assert_eq!(split(DAY..9 * DAY + 51, 0), (DAY..9 * DAY + 51, vec![], false));
        assert_eq!(split(10..3 * DAY + 5, 0), (DAY..3 * DAY, vec![(10, DAY), (3 * DAY, 3 * DAY + 5)], false));
        assert_eq!(split(10..20, 0), (20..20, vec![(10, 20)], false));
        assert_eq!(split(0..20, 0), (0..0, vec![(0, 20)], false));
        assert_eq!(split(10..3 * DAY + 5, DAY), (0..3 * DAY, vec![(3 * DAY, 3 * DAY + 5)], true));
        assert_eq!(split(10..20, DAY), (0..DAY, vec![], true));
    }

    #[test]
    fn a_month_and_a_date_are_those_of_the_zone() {
        let (zone, at) =
            (calendar::zone("Europe/Berlin"), |time| calendar::parse_moment(time, &TimeZone::UTC).unwrap());
        let resolve = |[month, since, until]: [&str; 3]| {
            let [month, since, until] = [month, since, until].map(|text| (!text.is_empty()).then(|| text.to_owned()));
            AskedPeriod { month, since, until }.resolve(&zone, at("2027-04-30T22:30"))
        };
        assert_eq!(resolve(["2027-03", "", ""]), Ok(at("2027-02-28T23:00")..at("2027-03-31T22:00")));
        assert_eq!(resolve(["", "", ""]), Ok(at("2027-04-30T22:00")..at("2027-04-30T22:30:01")));
        assert_eq!(resolve(["", "2d", "2027-04-30"]), Ok(at("2027-04-28T22:30")..at("2027-04-29T22:00")));
        for (asked, part) in
            [(["2027-13", "", ""], "YYYY-MM"), (["", "3/4/27", ""], "--since is"), (["", "1d", "2d"], "not after")]
        {
            assert!(resolve(asked).unwrap_err().contains(part), "{asked:?}");
        }
    }
}

//! When a window is open.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::{Time, Weekday};
use jiff::tz::TimeZone;

use super::field::Field;
use super::finding::Findings;
use crate::api::spec::{self, Day};
use crate::base::calendar::DAY;
use crate::base::{calendar, text};

/// How far ahead a weekly window is worked out, in seconds. A change of the clocks can swallow one week's stretch.
pub const HORIZON: i64 = 14 * DAY;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// In Unix seconds.
    Once(Range<i64>),
    /// With no days, it starts on each.
    Weekly { days: Vec<Weekday>, start: Time, end: Time },
}

impl Schedule {
    pub fn read(written: &spec::Window, window: &Field, zone: &TimeZone, findings: &mut Findings) -> Option<Self> {
        let faults = findings.refusals.len();
        let mut moment = |key: &str, text: &Option<String>| {
            let parse = |text: &str| calendar::parse_moment(text, zone);
            parsed(text.as_deref(), parse, "a time such as 2027-03-01T09:00:00Z", &window.key(key), findings)
        };
        let (from, until) = (moment("from", &written.from), moment("until", &written.until));
        let mut time = |key: &str, text: &Option<String>| {
            parsed(text.as_deref(), time_of_day, "a time of day as HH:MM, such as 18:00", &window.key(key), findings)
        };
        let (start, end) = (time("start", &written.start), time("end", &written.end));
        if findings.refusals.len() > faults {
            return None;
        }
        let days: Vec<_> = written.days.iter().flatten().map(|day| weekday(*day)).collect();
        let once = from.unwrap_or(i64::MIN)..until.unwrap_or(i64::MAX);
        let is_dated = from.is_some() || until.is_some();
        let is_weekly = start.is_some() || end.is_some() || !days.is_empty();
        let problem = match (is_dated, is_weekly) {
            (true, false) if !once.is_empty() => return Some(Self::Once(once)),
            (false, true) => {
                return Some(Self::Weekly { days, start: start.unwrap_or_default(), end: end.unwrap_or_default() });
            }
            (true, false) => "has an until that is not after its from; correct one of the two",
            (true, true) => "has from or until beside days, start or end; keep one of the two forms",
            (false, false) => "does not say when it is open; give it from and until, or days, start and end",
        };
        findings.invalid(window, problem);
        None
    }

    pub fn dates(&self) -> Vec<i64> {
        match self {
            Self::Once(stretch) => vec![stretch.start, stretch.end],
            Self::Weekly { .. } => Vec::new(),
        }
    }

    /// Its stretches that have not ended, at least up to [`HORIZON`].
    pub fn ahead(&self, now: i64, zone: &TimeZone) -> Vec<Range<i64>> {
        let mut stretches: Vec<_> = match self {
            Self::Once(stretch) => std::iter::once(stretch.clone()).collect(),
            Self::Weekly { days, start, end } => {
                let dates = calendar::date_of(now, zone).saturating_sub(1.day()).series(1.day()).take(17);
                let dates = dates.filter(|date| days.is_empty() || days.contains(&date.weekday()));
                let stretches = dates.map(|date| {
                    let last = if end <= start { date.saturating_add(1.day()) } else { date };
                    calendar::moment(date.to_datetime(*start), zone)..calendar::moment(last.to_datetime(*end), zone)
                });
                stretches.collect()
            }
        };
        stretches.retain(|stretch| !stretch.is_empty() && stretch.end > now);
        stretches
    }
}

fn parsed<T>(
    written: Option<&str>,
    parse: impl Fn(&str) -> Option<T>,
    form: &str,
    field: &Field,
    findings: &mut Findings,
) -> Option<T> {
    let text = written.map(str::trim).filter(|text| !text.is_empty())?;
    findings.check(field, parse(text).map(Some).ok_or_else(|| format!("is {}; write {form}", text::quoted(text))))
}

fn time_of_day(text: &str) -> Option<Time> {
    if text == "24:00" { Some(Time::midnight()) } else { Time::strptime("%H:%M", text).ok() }
}

fn weekday(day: Day) -> Weekday {
    Weekday::Monday.wrapping_add(day as i8)
}

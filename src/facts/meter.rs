//! What each queue has used in the day, the week and the month that are under way.
//!
//! A meter is read at one moment and runs on from there, so nothing need be written while work merely runs.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::ToSpan;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::api::spec::Period;
use crate::base::calendar;

pub const PERIODS: [Period; 3] = [Period::Day, Period::Week, Period::Month];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Meters {
    pub time_zone: String,
    /// When they were read, in Unix seconds.
    pub at: i64,
    pub queues: BTreeMap<String, Meter>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Meter {
    /// For each of [`PERIODS`].
    pub gpu_seconds: [f64; 3],
    /// What it holds, and so adds each second.
    pub gpus: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alarm: Option<Alarm>,
}

/// How far its budget is gone, once that is worth telling.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Alarm {
    Low,
    /// With the replicas that each model then had, by `Kind namespace/name`.
    Spent(BTreeMap<String, u64>),
}

impl Meters {
    pub fn zone(&self) -> TimeZone {
        calendar::zone(&self.time_zone)
    }

    /// The GPU-hours of a queue in the period that `now` is in, and that period.
    pub fn used(&self, queue: &str, per: Period, now: i64) -> (f64, Range<i64>) {
        let now = now.max(self.at);
        let period = period_at(per, now, &self.zone());
        let seconds = self.queues.get(queue).map_or(0.0, |meter| {
            let read = if period.contains(&self.at) { meter.gpu_seconds[per as usize] } else { 0.0 };
            read + meter.gpus * calendar::length(&(self.at.max(period.start)..now))
        });
        (seconds / 3600.0, period)
    }
}

pub fn period_at(per: Period, now: i64, zone: &TimeZone) -> Range<i64> {
    let today = calendar::date_of(now, zone);
    let (first, length) = match per {
        Period::Day => (today, 1.day()),
        Period::Week => (today.saturating_sub(today.weekday().to_monday_zero_offset().days()), 7.days()),
        Period::Month => (today.first_of_month(), 1.month()),
    };
    calendar::start_of(first, zone)..calendar::start_of(first.saturating_add(length), zone)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(time: &str) -> i64 {
        calendar::parse_moment(time, &TimeZone::UTC).unwrap()
    }

    #[test]
    fn periods_follow_the_calendar_of_their_zone() {
        for (zone, per, now, start, hours) in [
            ("Europe/Berlin", Period::Day, "2027-03-28T21:59:59", "2027-03-27T23:00", 23),
            ("Europe/Berlin", Period::Day, "2027-10-30T22:00", "2027-10-30T22:00", 25),
            ("Europe/Berlin", Period::Week, "2027-03-28T12:00", "2027-03-21T23:00", 167),
            ("Europe/Berlin", Period::Month, "2027-10-31T22:59", "2027-09-30T22:00", 745),
            ("Asia/Tokyo", Period::Month, "2028-01-31T15:00", "2028-01-31T15:00", 29 * 24),
            ("UTC", Period::Week, "2027-01-01T00:00", "2026-12-28T00:00", 168),
            // Its clocks skip midnight itself.
            ("America/Santiago", Period::Day, "2027-09-05T12:00", "2027-09-05T04:00", 23),
        ] {
            assert_eq!(
                period_at(per, at(now), &calendar::zone(zone)),
                at(start)..at(start) + hours * 3600,
                "{zone} {now}"
            );
        }
    }

    #[test]
    fn a_meter_runs_on_and_starts_anew_with_each_period() {
        let meter = Meter { gpu_seconds: [3600.0, 7200.0, 36_000.0], gpus: 2.0, alarm: None };
        let meters = Meters {
            time_zone: "UTC".to_owned(),
            at: at("2027-03-31T23:00"),
            queues: [("a".to_owned(), meter)].into(),
        };
        let used = |now| PERIODS.map(|per| meters.used("a", per, at(now)).0.to_string());
        assert_eq!(used("2027-03-31T23:30"), ["2", "3", "11"]);
        assert_eq!(used("2027-04-01T02:00"), ["4", "8", "4"]);
    }
}

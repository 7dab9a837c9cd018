//! Days and moments in a time zone. Moments are Unix seconds, as Kubernetes has no finer ones.

use std::ops::Range;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// In seconds, where no change of clocks matters.
pub const DAY: i64 = 86_400;

/// `None` unless it starts with the year. One without an offset is in `zone`.
pub fn parse_moment(text: &str, zone: &TimeZone) -> Option<i64> {
    let local = || zone.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse().ok().or_else(local).map(Timestamp::as_second)
}

pub fn timestamp(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or(if second < 0 { Timestamp::MIN } else { Timestamp::MAX })
}

pub fn date_of(second: i64, zone: &TimeZone) -> Date {
    zone.to_datetime(timestamp(second)).date()
}

/// A time that the clocks skip is taken as that much later, and one that they repeat as the first.
pub fn moment(local: DateTime, zone: &TimeZone) -> i64 {
    zone.to_timestamp(local).map_or(if local.year() < 0 { i64::MIN } else { i64::MAX }, Timestamp::as_second)
}

pub fn start_of(date: Date, zone: &TimeZone) -> i64 {
    moment(date.into(), zone)
}

pub fn end_of(date: Date, zone: &TimeZone) -> i64 {
    date.tomorrow().map_or(i64::MAX, |next| start_of(next, zone))
}

/// In seconds.
pub fn length(stretch: &Range<i64>) -> f64 {
    SignedDuration::from_secs(stretch.end.saturating_sub(stretch.start).max(0)).as_secs_f64()
}

/// For people: "2026-03-01 08:00 CET".
pub fn show(second: i64, zone: &TimeZone) -> String {
    let format = if second % 60 == 0 { "%Y-%m-%d %H:%M %Z" } else { "%Y-%m-%d %H:%M:%S %Z" };
    timestamp(second).to_zoned(zone.clone()).strftime(format).to_string()
}

/// UTC for a name that is not known.
pub fn zone(name: &str) -> TimeZone {
    TimeZone::get(name).unwrap_or(TimeZone::UTC)
}

pub fn zone_name(zone: &TimeZone) -> &str {
    zone.iana_name().unwrap_or("UTC")
}

//! What runs add up to on one day.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Range};

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::run::Run;
use crate::base::calendar::{self, DAY};

pub const DAYS_KEPT: i64 = 400;
pub const SECONDS_KEPT: i64 = DAYS_KEPT * DAY;
/// A tenant can make any number of users, and a day must fit its ConfigMap.
const MOST_ROWS: usize = 5000;
/// In place of a name that is not kept, or that the reader may not see.
pub const OTHERS: &str = "(others)";

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Keys {
    pub queue: String,
    pub cohort: String,
    pub namespace: String,
    pub user: String,
    pub flavor: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Amounts {
    pub gpu_seconds: f64,
    pub cpu_seconds: f64,
    /// The runs that started in this time, and those that were under way when it began.
    pub started: u64,
    pub carried: u64,
    /// `None` if no run had a price.
    pub cost: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<(Keys, Amounts)>", into = "Vec<(Keys, Amounts)>")]
pub struct Totals(pub BTreeMap<Keys, Amounts>);

impl Totals {
    pub fn add(&mut self, run: &Run, amounts: Amounts) {
        let mut keys = Keys::of(run);
        if self.0.len() >= MOST_ROWS && !self.0.contains_key(&keys) {
            OTHERS.clone_into(&mut keys.user);
        }
        *self.0.entry(keys).or_default() += amounts;
    }
}

impl From<Vec<(Keys, Amounts)>> for Totals {
    fn from(rows: Vec<(Keys, Amounts)>) -> Self {
        Self(rows.into_iter().collect())
    }
}

impl From<Totals> for Vec<(Keys, Amounts)> {
    fn from(totals: Totals) -> Self {
        totals.0.into_iter().collect()
    }
}

impl Keys {
    pub(super) fn of(run: &Run) -> Self {
        let [queue, cohort, namespace, user, flavor] =
            [&run.queue, &run.cohort, &run.namespace, &run.user, &run.flavor].map(String::clone);
        Self { queue, cohort, namespace, user, flavor }
    }
}

impl Amounts {
    /// Of a part of the run.
    pub(super) fn of(run: &Run, part: &Range<i64>) -> Self {
        let (seconds, is_first) = (calendar::length(part), part.start == run.started);
        Self {
            gpu_seconds: run.gpu * seconds,
            cpu_seconds: run.cpu * seconds,
            started: is_first.into(),
            carried: (!is_first).into(),
            cost: run.price.map(|price| price * run.gpu * seconds / 3600.0),
        }
    }

    /// A part of the run, cut at each midnight.
    pub fn by_day(run: &Run, part: Range<i64>, zone: &TimeZone) -> impl Iterator<Item = (Date, Self)> {
        let last = calendar::date_of(part.end.saturating_sub(1).max(part.start), zone);
        calendar::date_of(part.start, zone).series(1.day()).take_while(move |date| *date <= last).map(move |date| {
            let day = calendar::start_of(date, zone).max(part.start)..calendar::end_of(date, zone).min(part.end);
            (date, Self::of(run, &day))
        })
    }
}

impl AddAssign for Amounts {
    fn add_assign(&mut self, other: Self) {
        self.gpu_seconds += other.gpu_seconds;
        self.cpu_seconds += other.cpu_seconds;
        self.started = self.started.saturating_add(other.started);
        self.carried = self.carried.saturating_add(other.carried);
        self.cost = self.cost.into_iter().chain(other.cost).reduce(|sum, cost| sum + cost);
    }
}

//! Sums over a period, from totals and from single runs alike.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::run::Run;
use super::totals::{Amounts, Keys, OTHERS, Totals};
use crate::base::calendar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Grouping {
    Queue,
    Cohort,
    Namespace,
    User,
    Flavor,
    Day,
}

impl Grouping {
    pub fn name(self) -> &'static str {
        match self {
            Self::Queue => "queue",
            Self::Cohort => "cohort",
            Self::Namespace => "namespace",
            Self::User => "user",
            Self::Flavor => "flavor",
            Self::Day => "day",
        }
    }
}

pub struct Tally {
    pub period: Range<i64>,
    pub zone: TimeZone,
    pub by: Vec<Grouping>,
    /// If set, the others appear only as sums by queue.
    pub only_namespace: Option<String>,
    pub only_queue: Option<String>,
    /// By their values of `by`. A run is in `carried` only where it is in no `started`.
    pub rows: BTreeMap<Vec<String>, Amounts>,
}

impl Tally {
    pub fn new(period: Range<i64>, zone: TimeZone, by: &[Grouping], only_namespace: Option<&str>) -> Self {
        let mut seen = BTreeSet::new();
        let by = by.iter().copied().filter(|key| seen.insert(*key)).collect();
        Self {
            period,
            zone,
            by,
            only_namespace: only_namespace.map(str::to_owned),
            only_queue: None,
            rows: BTreeMap::new(),
        }
    }

    /// `stretch` is a part of the period. A run that is open counts until `now`.
    pub fn add_run(&mut self, run: &Run, stretch: &Range<i64>, now: i64) {
        let Some(part) = run.within(stretch, now) else { return };
        let keys = Keys::of(run);
        if self.by.contains(&Grouping::Day) {
            for (date, amounts) in Amounts::by_day(run, part, &self.zone.clone()) {
                self.add(&keys, Some(date), amounts, true);
            }
        } else {
            self.add(&keys, None, Amounts::of(run, &part), part.start == self.period.start);
        }
    }

    /// The whole day must lie in the period, as far as it has passed.
    pub fn add_day(&mut self, date: Date, totals: &Totals) {
        let is_first = self.by.contains(&Grouping::Day) || calendar::start_of(date, &self.zone) == self.period.start;
        for (keys, amounts) in &totals.0 {
            self.add(keys, Some(date), *amounts, is_first);
        }
    }

    fn add(&mut self, keys: &Keys, date: Option<Date>, amounts: Amounts, is_first_of_row: bool) {
        if self.only_queue.as_ref().is_some_and(|own| *own != keys.queue) {
            return;
        }
        let is_hidden = self.only_namespace.as_ref().is_some_and(|own| *own != keys.namespace);
        let value = |key: &Grouping| match key {
            Grouping::Queue => keys.queue.clone(),
            Grouping::Cohort => keys.cohort.clone(),
            Grouping::Day => date.map(|date| date.to_string()).unwrap_or_default(),
            _ if is_hidden => OTHERS.to_owned(),
            Grouping::Namespace => keys.namespace.clone(),
            Grouping::User => keys.user.clone(),
            Grouping::Flavor => keys.flavor.clone(),
        };
        let carried = if is_first_of_row { amounts.carried } else { 0 };
        *self.rows.entry(self.by.iter().map(value).collect()).or_default() += Amounts { carried, ..amounts };
    }
}

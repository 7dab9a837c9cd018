//! Who has used how much.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::history::known;
use super::period::Coverage;
use super::span::Span;
use crate::usage::history_file::{self, Cell};
use crate::usage::{Amounts, Grouping, Tally, joined};

#[derive(Serialize, Deserialize)]
pub struct UsageReport {
    #[serde(flatten)]
    pub span: Span,
    pub by: Vec<Grouping>,
    pub rows: Vec<UsageRow>,
    /// With days among the keys, a run counts once for each.
    pub total: Sums,
    pub missing: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct UsageRow {
    #[serde(flatten)]
    pub sums: Sums,
    /// `None` for what is not known, or that the run has none of.
    #[serde(flatten)]
    pub keys: BTreeMap<Grouping, Option<String>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sums {
    pub gpu_hours: f64,
    pub cpu_hours: f64,
    pub runs: u64,
    /// Of the runs that had a price.
    pub cost: Option<f64>,
}

impl From<Amounts> for Sums {
    fn from(Amounts { gpu_seconds, cpu_seconds, started, carried, cost }: Amounts) -> Self {
        Self {
            gpu_hours: gpu_seconds / 3600.0,
            cpu_hours: cpu_seconds / 3600.0,
            runs: started.saturating_add(carried),
            cost,
        }
    }
}

impl UsageRow {
    /// Empty where there is none.
    pub fn values(&self, by: &[Grouping]) -> impl Iterator<Item = &str> {
        by.iter().map(|key| self.keys.get(key).and_then(Option::as_deref).unwrap_or_default())
    }
}

impl UsageReport {
    pub fn header(&self, sums: [&'static str; 4]) -> Vec<&'static str> {
        self.by.iter().map(|key| key.name()).chain(sums).collect()
    }

    pub fn csv(&self) -> String {
        let rows = self.rows.iter().map(|row| {
            let Sums { gpu_hours, cpu_hours, runs, cost } = row.sums;
            let sums = [
                gpu_hours.to_string(),
                cpu_hours.to_string(),
                runs.to_string(),
                cost.map(|own| own.to_string()).unwrap_or_default(),
            ];
            row.values(&self.by).map(Cell::Text).chain(sums.map(Cell::Value))
        });
        history_file::write(&self.header(["gpuHours", "cpuHours", "runs", "cost"]), rows)
    }

    /// By day, and then with the heaviest use first.
    pub fn of(Tally { by, rows, only_namespace, .. }: Tally, coverage: Coverage) -> Self {
        let mut total = Amounts::default();
        let row = |(values, amounts): (Vec<String>, Amounts)| {
            total += amounts;
            UsageRow { keys: by.iter().copied().zip(values.into_iter().map(known)).collect(), sums: amounts.into() }
        };
        let mut rows: Vec<_> = rows.into_iter().map(row).collect();
        rows.sort_by(|a, b| {
            let by_day = a.keys.get(&Grouping::Day).cmp(&b.keys.get(&Grouping::Day));
            by_day.then(b.sums.gpu_hours.total_cmp(&a.sums.gpu_hours))
        });
        let missing =
            only_namespace.map(|own| format!("Work outside namespace {own} is counted by queue, and not named."));
        Self { span: coverage.into_span(), by, rows, total: total.into(), missing }
    }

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

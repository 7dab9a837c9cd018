//! Use over time, as a chart takes it.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::usage::{Sums, UsageReport};
use crate::base::calendar::{self, DAY};
use crate::usage::{DAYS_KEPT, Grouping};

const MOST_NAMES: usize = 5;
/// A longer period goes by the week.
const MOST_DAYS: usize = 92;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Measure {
    #[default]
    GpuHours,
    Cost,
}

pub struct Series {
    /// The largest first. The last stands for all the rest, if there are too many.
    pub names: Vec<String>,
    pub days_in_step: usize,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub first_day: Date,
    /// One for each name.
    pub amounts: Vec<f64>,
    pub total: f64,
}

impl Measure {
    pub fn of(self, sums: &Sums) -> f64 {
        match self {
            Self::GpuHours => sums.gpu_hours,
            Self::Cost => sums.cost.unwrap_or_default(),
        }
    }
}

impl Series {
    /// The report must be by `key` and by day.
    pub fn of(report: &UsageReport, key: Grouping, measure: Measure) -> Self {
        let zone = calendar::zone(&report.span.time_zone);
        let (since, last) = (report.span.since.as_second(), report.span.until.as_second() - 1);
        let [first, last] = [since.max(last - DAYS_KEPT * DAY), last].map(|second| calendar::date_of(second, &zone));
        let days: Vec<_> = first.series(1.day()).take_while(|day| *day <= last).collect();
        let days_in_step = if days.len() > MOST_DAYS { 7 } else { 1 };

        let rows = report.rows.iter().filter_map(|row| {
            let value = |key| row.keys.get(&key).and_then(Option::as_deref);
            let day = days.binary_search(&value(Grouping::Day)?.parse().ok()?).ok()?;
            Some((value(key).unwrap_or("(none)"), day / days_in_step, measure.of(&row.sums)))
        });
        let rows: Vec<_> = rows.filter(|(.., amount)| *amount > 0.0).collect();
        let mut totals = BTreeMap::<&str, f64>::new();
        for (name, _, amount) in &rows {
            *totals.entry(name).or_default() += amount;
        }
        let mut names: Vec<_> = totals.keys().copied().collect();
        names.sort_by(|a, b| totals[b].total_cmp(&totals[a]));
        let rest = names.split_off(if names.len() > MOST_NAMES + 1 { MOST_NAMES } else { names.len() });

        let step = |day: &Date| Step {
            first_day: *day,
            amounts: vec![0.0; names.len() + usize::from(!rest.is_empty())],
            total: 0.0,
        };
        let mut steps: Vec<_> = days.iter().step_by(days_in_step).map(step).collect();
        for (name, step, amount) in rows {
            steps[step].amounts[names.iter().position(|own| *own == name).unwrap_or(names.len())] += amount;
            steps[step].total += amount;
        }
        let rest = (!rest.is_empty()).then(|| format!("{} more", rest.len()));
        Self { names: names.into_iter().map(str::to_owned).chain(rest).collect(), days_in_step, steps }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn series(days: u8, queues: u8) -> Series {
        let run = |queue| format!("2027-01-01T00:00:00Z,2027-01-01T00:00:00Z,2027-01-02T12:00:00Z,q{queue},{queue}\n");
        let file = ["submitted,started,ended,queue,gpu\n".to_owned()]
            .into_iter()
            .chain((1..=queues).map(run))
            .collect::<String>();
        let since = calendar::parse_moment("2027-01-01", &jiff::tz::TimeZone::UTC).unwrap();
        let edges = (Some(since), Some(since + i64::from(days) * DAY));
        Series::of(
            &UsageReport::of_file(&file, edges, &[Grouping::Queue, Grouping::Day], since).unwrap(),
            Grouping::Queue,
            Measure::GpuHours,
        )
    }

    #[test]
    fn small_users_are_summed_and_idle_days_are_kept() {
        let series = series(3, 7);
        assert_eq!(series.names, ["q7", "q6", "q5", "q4", "q3", "2 more"]);
        assert_eq!(series.steps[1].amounts, [84.0, 72.0, 60.0, 48.0, 36.0, 36.0]);
        assert_eq!(series.steps.iter().map(|step| step.total).collect::<Vec<_>>(), [672.0, 336.0, 0.0]);
    }

    #[test]
    fn a_long_period_goes_by_the_week() {
        let series = series(100, 1);
        assert_eq!((series.days_in_step, series.steps.len(), &series.steps[0].amounts[..]), (7, 15, &[36.0][..]));
    }
}

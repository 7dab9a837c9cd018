//! Who has used how much, and the runs behind that.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::period::{AskedPeriod, Coverage};
use super::span::Span;
use crate::base::calendar;
use crate::kueue::submission::WorkName;
use crate::usage::history_file::{self, Cell};
use crate::usage::{Amounts, Grouping, Outcome, Run, Tally};

#[derive(Clone, Serialize, Deserialize)]
pub struct PastQuestion {
    pub period: AskedPeriod,
    /// `None` asks for the single runs.
    pub usage_by: Option<Vec<Grouping>>,
    #[serde(default)]
    pub only: Option<Only>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Only {
    /// The use of one ClusterQueue.
    Queue(String),
    /// The runs of one piece of work.
    Work(WorkName),
}

#[derive(Serialize, Deserialize)]
pub enum PastReport {
    Usage(UsageReport),
    History(HistoryReport),
}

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

#[derive(Serialize, Deserialize)]
pub struct HistoryReport {
    #[serde(flatten)]
    pub span: Span,
    pub runs: Vec<RunRow>,
    pub missing: Option<String>,
}

/// A run, with its times in RFC 3339.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "ShownRun", into = "ShownRun")]
pub struct RunRow(pub Run);

#[derive(Serialize, Deserialize)]
struct ShownRun {
    submitted: Timestamp,
    started: Timestamp,
    ended: Option<Timestamp>,
    queue: String,
    gpu: f64,
    namespace: String,
    kind: String,
    name: String,
    user: Option<String>,
    priority: i64,
    flavor: String,
    cpu: f64,
    memory: u64,
    pods: u64,
    outcome: Outcome,
    cohort: Option<String>,
    price: Option<f64>,
}

impl From<RunRow> for ShownRun {
    fn from(RunRow(run): RunRow) -> Self {
        let Run { queue, gpu, namespace, kind, name, priority, flavor, cpu, memory, pods, outcome, price, .. } = run;
        let [submitted, started] = [run.submitted, run.started].map(calendar::timestamp);
        let (ended, user, cohort) = (run.ended.map(calendar::timestamp), known(run.user), known(run.cohort));
        Self {
            submitted,
            started,
            ended,
            queue,
            gpu,
            namespace,
            kind,
            name,
            user,
            priority,
            flavor,
            cpu,
            memory,
            pods,
            outcome,
            cohort,
            price,
        }
    }
}

impl From<ShownRun> for RunRow {
    fn from(run: ShownRun) -> Self {
        let ShownRun { queue, gpu, namespace, kind, name, priority, flavor, cpu, memory, pods, outcome, price, .. } =
            run;
        let [submitted, started] = [run.submitted, run.started].map(Timestamp::as_second);
        let (ended, [user, cohort]) =
            (run.ended.map(Timestamp::as_second), [run.user, run.cohort].map(Option::unwrap_or_default));
        Self(Run {
            submitted,
            started,
            ended,
            queue,
            gpu,
            namespace,
            kind,
            name,
            user,
            priority,
            flavor,
            cpu,
            memory,
            pods,
            outcome,
            cohort,
            price,
        })
    }
}

impl RunRow {
    /// How long it has lasted by the end of the span.
    pub fn seconds(&self, span: &Span) -> i64 {
        (self.0.ended.unwrap_or(span.until.as_second() - 1) - self.0.started).max(0)
    }
}

fn known(name: String) -> Option<String> {
    (!name.is_empty()).then_some(name)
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
}

impl HistoryReport {
    pub fn of(mut runs: Vec<Run>, coverage: Coverage, only_namespace: Option<&str>) -> Self {
        runs.sort_by(|a, b| (a.started, a.submitted, a.subject()).cmp(&(b.started, b.submitted, b.subject())));
        let missing = only_namespace.map(|own| {
            format!(
                "Only namespace {own} is shown. Other namespaces' runs need the ClusterRole workload-queueing-reader."
            )
        });
        Self { span: coverage.into_span(), runs: runs.into_iter().map(RunRow).collect(), missing }
    }
}

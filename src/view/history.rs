//! The single runs of a period.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::period::Coverage;
use super::span::Span;
use crate::base::calendar;
use crate::usage::{Outcome, Run};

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
        let ended = run.ended.map(calendar::timestamp);
        let [user, cohort] = [run.user, run.cohort].map(known);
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
        let ended = run.ended.map(Timestamp::as_second);
        let [user, cohort] = [run.user, run.cohort].map(Option::unwrap_or_default);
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

/// The record has an empty name where a report has none.
pub(super) fn known(name: String) -> Option<String> {
    (!name.is_empty()).then_some(name)
}

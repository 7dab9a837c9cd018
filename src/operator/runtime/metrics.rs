//! The Prometheus metrics. Every label takes its values from an enum or from the admin's queues and flavors, so the series are bounded.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use prometheus::core::Collector;
use prometheus::{CounterVec, Gauge, GaugeVec, Histogram, HistogramOpts, IntCounterVec, Opts, Registry, TextEncoder};

use crate::api::status::{KUEUE_AVAILABLE, Phase, Status};
use crate::base::{Bound, calendar};
use crate::cluster::CallError;
use crate::explain::Cause;
use crate::limits::budget::Spending;
use crate::settings::Findings;

const NO_LABELS: &[&str] = &[];
const ERROR_KINDS: [&str; 3] = ["conflict", "terminal", "transient"];

pub struct Metrics {
    registry: Registry,
    leader: Gauge,
    reconcile_seconds: Histogram,
    reconcile_errors: IntCounterVec,
    review_seconds: Histogram,
    // The rest are vectors even without labels, so that a copy which does not lead has no series.
    phase: GaugeVec,
    findings: GaugeVec,
    ceiling: GaugeVec,
    quota: GaugeVec,
    kueue_available: GaugeVec,
    stuck: GaugeVec,
    gpu_seconds: CounterVec,
    budget: GaugeVec,
    budget_used: GaugeVec,
    budgeted: Mutex<Vec<String>>,
    unrecorded: GaugeVec,
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        fn add<C: Collector + Clone + 'static>(
            registry: &Registry,
            metric: prometheus::Result<C>,
        ) -> prometheus::Result<C> {
            let metric = metric?;
            registry.register(Box::new(metric.clone())).map(|()| metric)
        }
        let registry = Registry::new();
        let gauges =
            |name: &str, help: &str, labels: &[&str]| add(&registry, GaugeVec::new(Opts::new(name, help), labels));
        let buckets = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0];
        let seconds = |name: &str, help: &str| {
            add(&registry, Histogram::with_opts(HistogramOpts::new(name, help).buckets(buckets.into())))
        };
        let errors = Opts::new("wq_reconcile_errors_total", "Requests that ended a pass.");
        let gpu_seconds = Opts::new("wq_gpu_seconds_total", "The GPU time that work has reserved.");
        let metrics = Self {
            leader: add(&registry, Gauge::new("wq_leader", "1 on the copy that holds the lease."))?,
            reconcile_seconds: seconds("wq_reconcile_duration_seconds", "How long a pass over the add-on takes.")?,
            review_seconds: seconds(
                "wq_review_duration_seconds",
                "How long the webhooks take to judge a write or to answer wq.",
            )?,
            reconcile_errors: add(&registry, IntCounterVec::new(errors, &["kind"]))?,
            phase: gauges(
                "wq_addon_phase",
                "1 for the phase that the add-on is in, and 0 for the others.",
                &["phase"],
            )?,
            findings: gauges("wq_findings", "The add-on's refusals and warnings.", &["severity", "reason"])?,
            ceiling: gauges("wq_gpu_ceiling", "How many GPUs the cluster can provision.", &["bound"])?,
            quota: gauges("wq_gpu_quota", "The GPU quota of all queues in force, as declared.", &[])?,
            kueue_available: gauges("wq_kueue_available", "1 while Kueue is available.", &[])?,
            stuck: gauges(
                "wq_stuck_workloads",
                "Work that cannot start until someone changes something.",
                &["reason"],
            )?,
            gpu_seconds: add(&registry, CounterVec::new(gpu_seconds, &["cluster_queue", "flavor"]))?,
            budget: gauges("wq_budget_gpu_seconds", "A queue's budget for one period.", &["cluster_queue"])?,
            budget_used: gauges("wq_budget_used_gpu_seconds", "What it has used of that.", &["cluster_queue"])?,
            unrecorded: gauges("wq_record_lag_seconds", "How far the record of runs is behind.", &[])?,
            budgeted: Mutex::default(),
            registry,
        };
        for kind in ERROR_KINDS {
            metrics.reconcile_errors.with_label_values(&[kind]);
        }
        Ok(metrics)
    }

    pub fn encode(&self) -> String {
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }

    pub fn set_leading(&self, is_leading: bool) {
        self.leader.set(is_leading.into());
        self.forget_addon();
        self.stuck.reset();
    }

    pub fn observe_pass(&self, took: Duration) {
        self.reconcile_seconds.observe(took.as_secs_f64());
    }

    pub fn observe_review(&self, took: Duration) {
        self.review_seconds.observe(took.as_secs_f64());
    }

    pub fn count_error(&self, error: &CallError) {
        let [conflict, terminal, transient] = ERROR_KINDS;
        let kind = if error.is_conflict() {
            conflict
        } else if error.is_terminal() {
            terminal
        } else {
            transient
        };
        self.reconcile_errors.with_label_values(&[kind]).inc();
    }

    pub fn forget_addon(&self) {
        for gauges in [&self.phase, &self.findings, &self.ceiling, &self.quota, &self.kueue_available] {
            gauges.reset();
        }
    }

    /// `findings` are all of them, where the status lists only the first.
    pub fn set_addon(&self, status: &Status, findings: Option<&Findings>) {
        let number =
            |bound: Bound| bound.finite().and_then(|count| u32::try_from(count).ok()).map_or(f64::INFINITY, f64::from);
        self.forget_addon();
        for phase in Phase::ALL {
            self.phase.with_label_values(&[phase.to_string()]).set((status.phase == Some(phase)).into());
        }
        if let Some(findings) = findings {
            for (severity, found) in [("refusal", &findings.refusals), ("warning", &findings.warnings)] {
                for finding in found {
                    self.findings.with_label_values(&[severity, &finding.reason.to_string()]).inc();
                }
            }
        }
        if let Some(capacity) = &status.capacity {
            self.ceiling.with_label_values(&["at_least"]).set(number(capacity.at_least));
            self.ceiling.with_label_values(&["at_most"]).set(number(capacity.at_most));
        }
        if let Some(quota) = status.gpu_quota {
            self.quota.with_label_values(NO_LABELS).set(number(quota));
        }
        if let Some(available) = status.condition(KUEUE_AVAILABLE) {
            self.kueue_available.with_label_values(NO_LABELS).set((available.status == "True").into());
        }
    }

    pub fn raise_gpu_seconds(&self, queue: &str, flavor: &str, total: f64) {
        let counter = self.gpu_seconds.with_label_values(&[queue, flavor]);
        counter.inc_by((total - counter.get()).max(0.0));
    }

    pub fn set_budgets(&self, spendings: &[(&str, Spending)]) {
        // A reset shows to a scrape that comes just then, so it is only for a budget that has gone.
        let mut known = self.budgeted.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.iter().eq(spendings.iter().map(|(queue, _)| queue)) {
            self.budget.reset();
            self.budget_used.reset();
            *known = spendings.iter().map(|(queue, _)| (*queue).to_owned()).collect();
        }
        for (queue, spending) in spendings {
            self.budget.with_label_values(&[queue]).set(spending.budget.gpu_hours * 3600.0);
            self.budget_used.with_label_values(&[queue]).set(spending.used_gpu_hours * 3600.0);
        }
    }

    pub fn set_unrecorded(&self, since: i64, now: i64) {
        self.unrecorded.with_label_values(NO_LABELS).set(calendar::length(&(since..now)));
    }

    pub fn forget_record(&self) {
        self.gpu_seconds.reset();
        self.unrecorded.reset();
        self.set_budgets(&[]);
    }

    pub fn set_stuck(&self, counts: &BTreeMap<Cause, u32>) {
        self.stuck.reset();
        for (cause, count) in counts {
            self.stuck.with_label_values(&[cause.to_string()]).set((*count).into());
        }
    }
}

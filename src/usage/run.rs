//! One run. Times are Unix seconds, and an empty name is one that is not known.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::api::Integration;
use crate::base::{Quantity, text};
use crate::facts::{Facts, Lineage};
use crate::kueue::submission::Subject;
use crate::kueue::workload::{Reservation, Workload};
use crate::settings::Settings;

/// So that a part of the record fits its ConfigMap whatever people call their work.
const LONGEST_NAME: usize = 128;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub submitted: i64,
    pub started: i64,
    pub ended: Option<i64>,
    pub queue: String,
    pub gpu: f64,
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub user: String,
    pub priority: i64,
    pub flavor: String,
    pub cpu: f64,
    /// In bytes.
    pub memory: u64,
    pub pods: u64,
    pub outcome: Outcome,
    pub cohort: String,
    /// Of one GPU-hour.
    pub price: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    #[default]
    Running,
    Succeeded,
    Failed,
    Preempted,
    Evicted,
    TimedOut,
    Resized,
    Deleted,
    /// It ended while nobody was watching.
    #[serde(other)]
    Unknown,
}

impl Outcome {
    /// Whether the work goes on in a further run.
    pub fn is_interruption(self) -> bool {
        matches!(self, Self::Preempted | Self::Evicted | Self::Resized)
    }
}

/// What was submitted, and by whom.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    kind: &'static str,
    name: String,
    user: String,
}

impl Origin {
    pub fn of<'a>(lineage: &Lineage<'a>, workload: &'a Workload) -> Option<Self> {
        let root = lineage.root(workload)?;
        let user = root.user.as_deref().unwrap_or_default().to_owned();
        Some(Self { kind: root.integration.kind(), name: root.name.clone(), user })
    }
}

impl Run {
    /// Without its cohort, and its start and end.
    pub fn of(
        workload: &Workload,
        held: &Reservation,
        origin: Option<&Origin>,
        facts: &Facts,
        settings: Option<&Settings>,
    ) -> Self {
        let gpus = || held.usage.iter().filter(|(account, _)| facts.is_accelerator(&account.resource));
        let gpu = gpus().map(|(_, amount)| *amount).sum::<Quantity>().as_f64();
        let mut flavors: BTreeSet<_> = gpus().map(|(account, _)| &*account.flavor).collect();
        if flavors.is_empty() {
            flavors.extend(held.usage.first().map(|(account, _)| &*account.flavor));
        }
        let prices =
            gpus().filter_map(|(account, amount)| Some(settings?.price(&account.flavor)? * (amount.as_f64() / gpu)));
        let own = workload.subject();
        Self {
            submitted: workload.created,
            queue: held.cluster_queue.clone(),
            gpu,
            namespace: workload.namespace.clone(),
            kind: origin.map_or(own.kind, |origin| origin.kind).to_owned(),
            name: text::plain(origin.map_or(own.name, |origin| &origin.name), LONGEST_NAME),
            user: origin.map(|origin| text::plain(&origin.user, LONGEST_NAME)).unwrap_or_default(),
            priority: workload.priority,
            flavor: Vec::from_iter(flavors).join("+"),
            cpu: held.of("cpu").as_f64(),
            memory: held.of("memory").floor(),
            pods: held.pods,
            price: if gpu > 0.0 { prices.reduce(|sum, price| sum + price) } else { None },
            ..Self::default()
        }
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { kind: &self.kind, namespace: &self.namespace, name: &self.name }
    }

    pub fn is_long_running(&self) -> bool {
        Integration::of_kind(&self.kind).is_some_and(Integration::is_long_running)
    }

    /// Its part of a period, if it has one. A run that is open counts until `now`.
    pub fn within(&self, period: &Range<i64>, now: i64) -> Option<Range<i64>> {
        let part = self.started.max(period.start)..self.ended.unwrap_or(now).max(self.started).min(period.end);
        // One that lasts less than a second is still a run.
        (!part.is_empty() || period.contains(&self.started)).then_some(part)
    }
}

//! A queue's limits, and how near it is to them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::viewer::Viewer;
use crate::explain::{self, Cause};
use crate::facts::Facts;
use crate::kueue::queue_limits::{Budget, LaterQuota, RunTime};
use crate::kueue::workload::Workload;
use crate::limits::budget::Spending;
use crate::object::Kind;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LimitUse {
    pub jobs: Option<u64>,
    pub per_user: PerUser,
    pub run_time: Option<RunTime>,
    pub budget: Option<BudgetUse>,
    pub priority_classes: Option<Vec<String>>,
    pub next_quota_change: Option<Timestamp>,
    pub next_quota: Option<LaterQuota>,
    /// The workloads that the limits keep out of the line, by reason.
    pub waiting: BTreeMap<Cause, usize>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PerUser {
    pub gpu: Option<u64>,
    pub jobs: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum BudgetUse {
    Known(Spending),
    Unknown(Budget),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct HeldFlavor {
    pub name: String,
    pub reason: String,
}

impl LimitUse {
    pub(super) fn of(viewer: Viewer<'_>, queue: &str, work: &[&Workload]) -> Option<Self> {
        let (scene, facts) = (viewer.scene, viewer.scene.queues.facts);
        let limits = facts.limits(queue)?;
        let mut waiting = BTreeMap::new();
        for cause in work.iter().filter_map(|workload| explain::limit_on(scene, workload)) {
            *waiting.entry(cause).or_default() += 1;
        }
        let known = Spending::of(facts, queue, viewer.now).map(BudgetUse::Known);
        Some(Self {
            jobs: limits.jobs,
            per_user: PerUser { gpu: limits.gpu_per_user, jobs: limits.jobs_per_user },
            run_time: limits.run_time,
            budget: known.or(limits.budget.map(BudgetUse::Unknown)),
            priority_classes: limits.priority_classes.clone(),
            next_quota_change: limits.next_quota_change,
            next_quota: limits.later_quotas.first().cloned(),
            waiting,
        })
    }
}

pub(super) fn held_flavors(facts: &Facts) -> Vec<HeldFlavor> {
    let flavors = facts.of_kind(Kind::ResourceFlavor);
    flavors
        .filter_map(|live| Some(HeldFlavor { name: live.key.name.clone(), reason: live.as_flavor()?.hold.clone()? }))
        .collect()
}

//! What a ClusterQueue and Kueue's Configuration say about order and preemption.

use serde_json::Value;

use super::left_out::LeftOut;
use crate::api::spec::WhenSpent;
use crate::base::json::ValueExt;
use crate::facts::Facts;
use crate::kueue::live::Activity;
use crate::kueue::live_configuration::LiveConfiguration;
use crate::kueue::queue::Victims;
use crate::kueue::queue_limits::{Budget, QueueLimits};

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub is_strict: bool,
    pub is_stopped: bool,
    /// Something that is not simulated decides which of its work starts.
    pub is_unpredictable: bool,
    pub preemption: Victims,
    pub reclaim: Victims,
    /// If it may evict other queues' work in order to borrow: the highest priority of that work.
    pub evicts_to_borrow: Option<i64>,
    pub fungibility: Fungibility,
    pub limits: QueueLimits,
}

/// When the search for a flavor ends.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fungibility {
    pub goes_on_if_borrowing: bool,
    pub stops_if_preempting: bool,
    pub avoids_borrowing: bool,
}

/// When one queue's work may take the place of another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FairRule {
    AtMostFinalShare,
    BelowInitialShare,
}

impl Policy {
    pub fn of(facts: &Facts, name: &str) -> Self {
        let Some((live, queue)) = facts.cluster_queue(name).and_then(|live| Some((live, live.as_cluster_queue()?)))
        else {
            return Self { is_stopped: true, ..Self::default() };
        };
        let (spec, unset) = (&queue.spec, &Value::Null);
        let borrowing = spec.preemption.rest.get("borrowWithinCohort").unwrap_or(unset);
        let search = spec.rest.get("flavorFungibility").unwrap_or(unset);
        Self {
            is_strict: spec.is_strict(),
            is_stopped: spec.rest.get("stopPolicy").is_some_and(|policy| policy != "None")
                || matches!(live.activity, Some(Activity::Inactive(_)))
                || live.stored.is_deleting,
            is_unpredictable: LeftOut::of(facts, name).any(LeftOut::decides_starts),
            preemption: spec.preemption.within_cluster_queue,
            reclaim: spec.preemption.reclaim_within_cohort,
            evicts_to_borrow: (borrowing["policy"] == "LowerPriority")
                .then(|| borrowing["maxPriorityThreshold"].as_i64().unwrap_or(i64::MAX)),
            fungibility: Fungibility {
                goes_on_if_borrowing: search["whenCanBorrow"] == "TryNextFlavor",
                stops_if_preempting: search.get("whenCanPreempt").is_some_and(|policy| policy != "TryNextFlavor"),
                avoids_borrowing: search["preference"] == "PreemptionOverBorrowing",
            },
            limits: facts.limits(name).cloned().unwrap_or_default(),
        }
    }

    /// One that only warns is none here.
    pub fn budget(&self) -> Option<Budget> {
        self.limits.budget.filter(|budget| budget.when_spent == WhenSpent::Hold)
    }

    /// Whether a head that is turned down keeps others from borrowing what it waits for. Not if it could take that back from anyone.
    pub fn sets_quota_aside(&self) -> bool {
        self.reclaim != Victims::Any
    }

    pub fn has_user_caps(&self) -> bool {
        self.limits.gpu_per_user.or(self.limits.jobs_per_user).is_some()
    }
}

impl FairRule {
    /// Empty without fair sharing.
    pub fn all_of(configuration: &LiveConfiguration) -> Vec<Self> {
        if !configuration.has_fair_sharing() {
            return Vec::new();
        }
        let named = |name: &Value| match name.text() {
            "LessThanInitialShare" => Self::BelowInitialShare,
            _ => Self::AtMostFinalShare,
        };
        let rules: Vec<_> = configuration.written["fairSharing"]["preemptionStrategies"].items().map(named).collect();
        if rules.is_empty() { vec![Self::AtMostFinalShare, Self::BelowInitialShare] } else { rules }
    }
}

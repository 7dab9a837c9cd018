//! The limits of a ClusterQueue for which Kueue has no field. They are in an annotation on it, so that a plan
//! shows them as changes, and whoever can see the queue can see them. Only add fields, with defaults.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::api::spec::{Period, WhenSpent};
use crate::quota::Quota;

pub const ANNOTATION: &str = "platform.astropulse.io/limits";

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QueueLimits {
    pub jobs: Option<u64>,
    pub gpu_per_user: Option<u64>,
    pub jobs_per_user: Option<u64>,
    pub run_time: Option<RunTime>,
    pub budget: Option<Budget>,
    pub priority_classes: Option<Vec<String>>,
    pub next_quota_change: Option<Timestamp>,
    /// The soonest first. Where two overlap, the later one holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub later_quotas: Vec<LaterQuota>,
}

/// What a window gives, or the end of one, the next time that it does.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaterQuota {
    pub from: Timestamp,
    pub until: Option<Timestamp>,
    pub jobs: Option<u64>,
    /// Only what differs from now, by flavor and resource.
    pub flavors: BTreeMap<String, BTreeMap<String, Quota>>,
}

#[skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunTime {
    pub default_seconds: i64,
    pub max_seconds: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Budget {
    pub gpu_hours: f64,
    pub per: Period,
    pub when_spent: WhenSpent,
}

impl QueueLimits {
    pub fn has_caps(&self) -> bool {
        self.jobs.or(self.gpu_per_user).or(self.jobs_per_user).is_some()
    }

    pub fn boxed_if_any(self) -> Option<Box<Self>> {
        (self != Self::default()).then(|| self.into())
    }
}

impl RunTime {
    /// How long work may run that has stated this limit, or none.
    pub fn granted(self, stated: Option<i64>) -> i64 {
        stated.unwrap_or(self.default_seconds).min(self.max_seconds.unwrap_or(i64::MAX))
    }

    /// For any work.
    pub fn is_below(self, other: Self) -> bool {
        [None, Some(i64::MAX)].into_iter().any(|stated| self.granted(stated) < other.granted(stated))
    }
}

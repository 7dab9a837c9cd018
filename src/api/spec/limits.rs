//! Limits on time, on work and on each user, as users write them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::scalars::{Count, Scalar};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RunTime {
    /// For work that states none in the label kueue.x-k8s.io/max-exec-time-seconds, such as 8h. Default: max.
    #[schemars(length(max = 32))]
    pub default: Option<String>,
    /// Work that asks for more is denied. From 10s, with the units s, m, h and d.
    #[schemars(length(max = 32))]
    pub max: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Budget {
    /// The GPU-hours that the queue may reserve in each period, such as 500 or 0.5.
    pub gpu_hours: Option<Scalar>,
    /// Day, Week (from Monday) or Month (the default), in timeZone.
    pub per: Option<Period>,
    /// Hold (the default) makes further GPU work wait for the next period. Warn only says so.
    pub when_spent: Option<WhenSpent>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Period {
    Day,
    Week,
    #[default]
    Month,
}

impl Period {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum WhenSpent {
    #[default]
    Hold,
    Warn,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct PerUser {
    /// The most GPUs that one submitter's work may hold or stand in line for.
    pub gpu: Option<Count>,
    /// The most workloads that one submitter may have running or in line.
    pub jobs: Option<Count>,
}

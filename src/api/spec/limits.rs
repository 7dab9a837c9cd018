//! Limits on time, on work and on each user, as users write them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::queues::Quota;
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

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Window {
    /// The keys of the queue's quota that are others meanwhile. Flavors are matched by name.
    pub quota: Option<Quota>,
    /// When it starts, such as 2027-03-01T09:00:00Z. Without an offset it is in timeZone. Unset means at once.
    #[schemars(length(max = 64))]
    pub from: Option<String>,
    /// When it ends. Unset means never.
    #[schemars(length(max = 64))]
    pub until: Option<String>,
    /// In place of from and until: the days on which it starts each week. Unset means every day.
    #[schemars(length(max = 7))]
    pub days: Option<Vec<Day>>,
    /// The time of day at which it starts, as HH:MM in timeZone. Default 00:00.
    #[schemars(length(max = 32))]
    pub start: Option<String>,
    /// When it ends. One that is no later than start is on the next day. Default 00:00.
    #[schemars(length(max = 32))]
    pub end: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Day {
    Mon,
    Tue,
    Wed,
    Thu,
    Fri,
    Sat,
    Sun,
}

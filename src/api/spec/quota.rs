//! Quota as users write it, and the windows in which it is another.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::scalars::{Count, Mapping, Name, Scalar};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Quota {
    /// A quantity of cores, such as 64 or 0.5. Unset or empty means no limit but the cluster.
    pub cpu: Option<Scalar>,
    /// A quantity of bytes, such as 256Gi. Unset or empty means no limit but the cluster.
    pub memory: Option<Scalar>,
    /// A whole number of GPUs. 0 means none, not even borrowed. Unset means all of them for the
    /// only queue, and only borrowed ones for one of several.
    pub gpu: Option<Count>,
    /// In place of gpu: a number or resources for each flavor. In a quota, the order is that of preference.
    #[schemars(length(max = 256))]
    pub flavors: Option<Vec<FlavorQuota>>,
    /// A whole number of pods at once. Unset means no limit.
    pub pods: Option<Count>,
    /// Only in a ClusterQueue's quota: the most workloads at once, whatever their pods. Unset means no limit.
    pub jobs: Option<Count>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("required" = ["name"]))]
pub struct FlavorQuota {
    /// The name of an entry of flavors.
    pub name: Option<Name>,
    /// A whole number of that flavor's accelerators. 0 and unset mean what they do for gpu.
    pub gpu: Option<Count>,
    /// In place of gpu: a quantity for each resource. The quota is then explicit, and has Kueue's meaning:
    /// 0 may borrow, and work that asks for any other resource never starts.
    pub resources: Option<Mapping>,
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

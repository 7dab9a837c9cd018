//! What the operator reports. Doc comments here are what `kubectl explain` shows.

use std::fmt;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::Bound;

pub const KUEUE_AVAILABLE: &str = "KueueAvailable";

/// What the operator made of the spec, and how far it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// Deployed means that Kueue runs this configuration, its webhook answers and every queue is
    /// Active or held on purpose. Refused means that nothing was changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
    /// The phase, explained in a sentence.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The generation that this status describes; -1 until the operator has seen the add-on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Why the spec is refused. Only the first 20 are listed; `wq plan` gives them all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<Finding>,
    /// What deserves a look but stops nothing. Only the first 20 are listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Finding>,
    /// In a dry run, what applying the spec would do. Only the first 20 are listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
    /// How many GPUs the cluster can provision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capacity: Option<Capacity>,
    /// The GPU quota of all ClusterQueues in force, as declared: a number or "unbounded".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_quota: Option<Bound>,
    /// When a window next changes a queue's quota.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_quota_change: Option<Time>,
    /// The Kueue release that is installed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kueue_version: Option<String>,
    /// The queues in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queues: Option<QueueCounts>,
    /// Ready, Reconciling and Stalled as kstatus reads them, and KueueAvailable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

impl Status {
    pub fn condition(&self, type_: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.type_ == type_)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Phase {
    Deploying,
    Deployed,
    Refused,
    Failed,
    DryRun,
    Deleting,
}

impl Phase {
    pub const ALL: [Self; 6] =
        [Self::Deploying, Self::Deployed, Self::Refused, Self::Failed, Self::DryRun, Self::Deleting];
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// A stable name for the kind of finding, such as GpuQuotaAboveCapacity.
    pub reason: String,
    /// The field that it is about.
    pub field: String,
    /// The values involved and the way out.
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Capacity {
    /// The resource that is counted, such as nvidia.com/gpu.
    pub resource: String,
    /// What the cluster is known to be set up for: a number or "unbounded". Quota above it warns.
    pub at_least: Bound,
    /// What the cluster cannot exceed: a number or "unbounded". Quota above it is refused.
    pub at_most: Bound,
    /// The node pools, node groups and fixed nodes behind the two numbers, largest first.
    pub sources: Vec<CapacitySource>,
    /// The same for each declared flavor.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flavors: Vec<FlavorCapacity>,
}

impl Capacity {
    pub fn of(resource: &str, sources: Vec<CapacitySource>) -> Self {
        Self {
            resource: resource.to_owned(),
            at_least: sources.iter().map(|source| source.at_least).sum(),
            at_most: sources.iter().map(|source| source.at_most).sum(),
            sources,
            flavors: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlavorCapacity {
    /// The flavor's name.
    pub name: String,
    /// The resource that it counts.
    pub resource: String,
    /// What the cluster is known to be set up for, of this flavor.
    pub at_least: Bound,
    /// What the cluster cannot exceed, of this flavor.
    pub at_most: Bound,
    /// What is behind the two numbers. The status lists only the three largest.
    pub sources: Vec<CapacitySource>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CapacitySource {
    /// NodePool, MachineGroup, NodeGroup, Nodes, Devices or Declared.
    pub kind: String,
    /// The name of the pool or group.
    pub name: String,
    /// Its share of atLeast.
    pub at_least: Bound,
    /// Its share of atMost.
    pub at_most: Bound,
    /// How the figures came about.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueueCounts {
    /// How many ClusterQueues there are.
    pub cluster_queues: usize,
    /// How many LocalQueues there are.
    pub local_queues: usize,
    /// How many of both are Active.
    pub active: usize,
    /// How many more were removed from the spec and still finish their work.
    pub draining: usize,
}

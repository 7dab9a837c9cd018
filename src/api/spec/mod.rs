//! The spec as users write it. Doc comments here are what `kubectl explain` shows.
//!
//! These types only give the shape. `settings` turns them into values that cannot be wrong.

mod flavors;
mod limits;
mod marks;
mod queues;
mod quota;
mod scalars;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

pub use flavors::{Flavor, TaintEffect, Toleration, TolerationOperator, Topology};
pub use limits::{Budget, Period, RunTime, WhenSpent};
pub use marks::Marks;
pub use queues::{
    ClusterQueue, Cohort, LocalQueue, Preemption, Queueing, Reclaim, Selector, SelectorOperator, SelectorTerm,
};
pub use quota::{Day, FlavorQuota, Quota, Window};
pub use scalars::{Count, MAX_COUNT, Mapping, Name, NameOrEmpty, NamespaceName, Scalar, Timeout};

use super::integration::Integration;
use super::status::Status;

pub type GangTimeout = Timeout<60>;

const MAX_CLUSTER_QUEUES: usize = 2_000;
const MAX_LOCAL_QUEUES: usize = 10_000;
pub const MAX_SPEC_BYTES: usize = 1_200_000;

/// What to run and how to share it. Every field is optional, and leaving one out means its default.
#[skip_serializing_none]
#[derive(CustomResource, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "platform.astropulse.io",
    version = "v1",
    kind = "K8sClusterAddon",
    status = "Status",
    doc = "Runs Kueue and its queues, with GPU quota checked against what the cluster can provision.",
    printcolumn = r#"{"name": "Phase", "type": "string", "jsonPath": ".status.phase"}"#,
    printcolumn = r#"{"name": "Queues", "type": "integer", "jsonPath": ".status.queues.clusterQueues"}"#,
    printcolumn = r#"{"name": "GPU-Quota", "type": "string", "jsonPath": ".status.gpuQuota"}"#,
    printcolumn = r#"{"name": "GPU-Capacity", "type": "string", "jsonPath": ".status.capacity.atMost"}"#,
    printcolumn = r#"{"name": "Version", "type": "string", "jsonPath": ".status.kueueVersion"}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name": "Message", "type": "string", "jsonPath": ".status.message"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// The cluster that this file is for. It is named in messages, and an operator that was given
    /// another cluster name refuses the spec.
    #[schemars(length(max = 253))]
    pub cluster_name: Option<String>,
    /// The Kueue release, such as v0.19.2. Unset keeps the installed one, or installs the default.
    #[schemars(length(max = 63))]
    pub version: Option<String>,
    /// How a change is carried out.
    pub options: Option<Options>,
    /// Kueue and its queues.
    pub configuration: Option<Configuration>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    /// Check this spec and report the plan in status. The spec last accepted stays in force.
    pub dry_run: Option<bool>,
    /// Default true. False reports Deployed once everything is applied, without waiting for the
    /// queues to be Active.
    pub wait_for_ready: Option<bool>,
    /// How long a change or an outage may last before the phase is Failed, from 1s to 24h.
    /// Default 10m. The operator keeps trying afterwards.
    pub timeout: Option<Timeout<1>>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Configuration {
    /// Standard runs one copy of Kueue. High runs two, spread over nodes, with a disruption budget.
    /// Unset is High once the cluster has two schedulable nodes that no autoscaler may remove.
    pub availability: Option<Availability>,
    /// What each copy of Kueue requests and may use.
    pub resources: Option<Resources>,
    /// The queues, and what goes through them.
    pub workload_queueing: Option<WorkloadQueueing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Availability {
    Standard,
    High,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Resources {
    /// Default cpu 500m and memory 512Mi. A request above the default limit raises that limit.
    pub requests: Option<Compute>,
    /// Default cpu 2 and memory 512Mi.
    pub limits: Option<Compute>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Compute {
    /// A quantity of cores, such as 2 or 500m.
    pub cpu: Option<Scalar>,
    /// A quantity of bytes, such as 1Gi.
    pub memory: Option<Scalar>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadQueueing {
    /// The pools of quota. With none, one queue named "default" holds every GPU.
    #[schemars(length(max = MAX_CLUSTER_QUEUES))]
    pub cluster_queues: Option<Vec<ClusterQueue>>,
    /// Cohorts that have a parent, quota, limits or a weight. Any other exists by being named.
    #[schemars(length(max = MAX_CLUSTER_QUEUES))]
    pub cohorts: Option<Vec<Cohort>>,
    /// The names under which namespaces reach the ClusterQueues. A workload picks one with the
    /// label kueue.x-k8s.io/queue-name.
    #[schemars(length(max = MAX_LOCAL_QUEUES))]
    pub local_queues: Option<Vec<LocalQueue>>,
    /// Default true: a Deployment that names a ClusterQueue, and any work that names the default
    /// queue, gets a LocalQueue of that name. Any namespace may then use any queue that has no
    /// namespaceSelector.
    pub auto_local_queues: Option<bool>,
    /// Which namespaces are queued, and how much of their work.
    pub queued_namespaces: Option<QueuedNamespaces>,
    /// Evict and requeue a workload whose pods do not all become ready in time.
    pub gang_scheduling: Option<GangScheduling>,
    /// The kinds that are queued. Default [batch/job]; a list replaces the default.
    #[schemars(length(max = 64))]
    pub integrations: Option<Vec<Integration>>,
    /// The resource that "gpu" counts. Default nvidia.com/gpu, or the cluster's one other known
    /// accelerator if it has no NVIDIA GPU.
    #[schemars(length(max = 317))]
    pub gpu_resource: Option<String>,
    /// How many GPUs the cluster can provision, for a cluster whose objects do not show it.
    pub gpu_capacity: Option<Count>,
    /// Prefixes of resource names that quota ignores, besides ephemeral storage, hugepages and
    /// network devices. A workload that asks for any other resource without a quota never starts.
    #[schemars(length(max = 64), inner(length(max = 317)))]
    pub ignored_resources: Option<Vec<String>>,
    /// Default true. False lets quota bind ephemeral storage, hugepages and network devices too.
    pub built_in_ignored_resources: Option<bool>,
    /// Kinds of accelerator node, such as GPU types, spot pools or TPUs. Each has a ceiling of its
    /// own, and a queue takes from them with quota.flavors.
    #[schemars(length(max = 256))]
    pub flavors: Option<Vec<Flavor>>,
    /// Named layouts of nodes, which a flavor picks with topologyName.
    #[schemars(length(max = 64))]
    pub topologies: Option<Vec<Topology>>,
    /// Priorities that work picks with the label kueue.x-k8s.io/priority-class. They order a queue
    /// and decide preemption, and do not change a pod's own priority.
    #[schemars(length(max = 256))]
    pub priority_classes: Option<Vec<PriorityClass>>,
    /// Split a cohort's idle quota between its busy queues by their weights.
    pub fair_sharing: Option<FairSharing>,
    /// An IANA name such as Europe/Berlin, for days, months and windows. Default UTC.
    #[schemars(length(max = 64))]
    pub time_zone: Option<String>,
    /// The price of one GPU-hour in any flavor that states none, for the cost in wq usage.
    pub gpu_hourly_price: Option<Scalar>,
    /// Further keys of Kueue's Configuration. Keys that other fields set are refused. If Kueue does
    /// not start with them, the old pods keep serving and the status says why.
    pub kueue_configuration: Option<Mapping>,
    /// The reasons of warnings that are no longer given, such as DefaultQueueCapturesNamespace. No refusal is lifted.
    #[schemars(length(max = 64), inner(length(max = 63)))]
    pub acknowledged_warnings: Option<Vec<String>>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("required" = ["name", "value"]))]
pub struct PriorityClass {
    /// Unique among the priority classes.
    pub name: Option<Name>,
    /// Higher goes first. Work without a class has its pods' priority, which is usually 0.
    #[schemars(range(min = i32::MIN, max = i32::MAX))]
    pub value: Option<i32>,
    /// When to use it, for people.
    #[schemars(length(max = 2048))]
    pub description: Option<String>,
    #[serde(flatten)]
    pub marks: Marks,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueuedNamespaces {
    /// Kueue leaves the work of any other namespace alone. Unset means all but those that the chart excludes.
    pub selector: Option<Selector>,
    /// Default false. True holds work that names no queue too, until it names one.
    pub unlabelled_work: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FairSharing {
    /// Default false.
    pub enabled: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GangScheduling {
    /// Default false. Turning it on evicts nothing that already runs.
    pub enabled: Option<bool>,
    /// How long the pods have to become ready, from 1m to 24h. Default 10m. Allow for new nodes,
    /// image pulls and model loading.
    pub timeout: Option<GangTimeout>,
}

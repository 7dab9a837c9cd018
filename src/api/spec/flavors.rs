//! Flavors and topologies as users write them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::marks::Marks;
use super::scalars::{Count, Mapping, Name, NameOrEmpty, Scalar};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("required" = ["name"]))]
pub struct Flavor {
    /// Unique among the flavors. Names that start with "wq-" are reserved.
    pub name: Option<Name>,
    /// Up to 8 labels that pick out its nodes. Admitted pods get them as a node selector.
    pub node_labels: Option<BTreeMap<String, String>>,
    /// Added to admitted pods. Up to 7 beside the one for the resource's own NoSchedule taint, or 8 without.
    #[schemars(length(max = 8))]
    pub tolerations: Option<Vec<Toleration>>,
    /// The resource that it counts, such as google.com/tpu. Default: the one that "gpu" counts.
    /// With "none", no toleration is added.
    #[schemars(length(max = 317))]
    pub resource: Option<String>,
    /// Node label keys, widest first, such as block, rack and kubernetes.io/hostname. Kueue then
    /// admits work only where it fits on real nodes, and can keep its pods within one of these.
    #[schemars(length(max = 16), inner(length(max = 316)))]
    pub topology: Option<Vec<String>>,
    /// In place of topology: the name of an entry of topologies.
    pub topology_name: Option<NameOrEmpty>,
    /// How many of them the cluster can provision, where its objects do not show it.
    pub gpu_capacity: Option<Count>,
    /// The price of one of them for an hour. Default: gpuHourlyPrice.
    pub hourly_price: Option<Scalar>,
    /// A reason, such as "driver upgrade until Friday". Nothing new is admitted to the flavor, and nothing is evicted.
    #[schemars(length(max = 256))]
    pub hold: Option<String>,
    /// Further keys of the ResourceFlavor's spec, such as nodeTaints. A key that this entry sets too is refused.
    pub kueue_spec: Option<Mapping>,
    #[serde(flatten)]
    pub marks: Marks,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("required" = ["name"]))]
pub struct Topology {
    /// Unique among the topologies. Names that start with "wq-" are reserved.
    pub name: Option<Name>,
    /// Node label keys, widest first. Kueue does not let them change.
    #[schemars(length(max = 16), inner(length(max = 316)))]
    pub levels: Option<Vec<String>>,
    #[serde(flatten)]
    pub marks: Marks,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Toleration {
    /// The taint's key. With Exists, leaving it out tolerates every taint.
    pub key: Option<String>,
    /// Equal (the default) or Exists.
    pub operator: Option<TolerationOperator>,
    /// The taint's value, for Equal.
    pub value: Option<String>,
    /// NoSchedule, PreferNoSchedule or NoExecute. Unset means all.
    pub effect: Option<TaintEffect>,
    /// For NoExecute, how long a pod stays after the taint appears.
    #[schemars(range(min = 0, max = i32::MAX))]
    #[serde(rename = "tolerationSeconds")]
    pub seconds: Option<i32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum TolerationOperator {
    #[default]
    Equal,
    Exists,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum TaintEffect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

//! What the operator has decided. It is saved before it is carried out, so that a crash loses nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::api::Integration;
use crate::kueue::Version;
use crate::kueue::queue::ClusterQueueSpec;
use crate::object::{Extras, Key};
use crate::settings::Document;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Decisions {
    /// The add-on last accepted, without its metadata and status.
    pub accepted: Option<Arc<Document>>,
    /// The accelerator that the cluster was first seen to have.
    pub gpu_resource: Option<String>,
    /// Whether availability has risen by itself.
    pub has_risen_to_high: bool,
    pub kueue: Option<Installed>,
    pub draining_queues: Vec<Draining>,
    /// The ClusterQueues that were added or raised as those began to drain, and make room for them.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub successors: BTreeSet<String>,
    /// For each integration that was turned off, as [`Draining::cutoff`].
    pub draining_integrations: BTreeMap<Integration, i64>,
    /// For each queue with a `runTime`, the Unix second from which it has had that one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub run_time_since: BTreeMap<String, i64>,
    /// The uninstall has passed the point from which Kueue is not brought back.
    pub is_uninstalling: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Installed {
    pub version: Version,
    pub namespace: String,
}

/// A queue that has left the spec and still has work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draining {
    pub key: Key,
    /// When the newest workload that it held at removal was created, in Unix seconds. That is the
    /// API server's clock, as is every time that it is compared with.
    pub cutoff: i64,
    pub was: RetainedSpec,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extras: Option<Extras>,
    #[serde(default, rename = "isExplicit", skip_serializing_if = "std::ops::Not::not")]
    pub is_explicit: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RetainedSpec {
    ClusterQueue(Box<ClusterQueueSpec>),
    BoundTo(String),
}

//! The nodes of a cluster, and the things that make nodes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::group::SourceKind;
use super::{autoscaler, devices, karpenter, machines, node, on_demand};

#[derive(Clone, Debug, Default)]
pub struct Fleet {
    pub nodes: Vec<Arc<node::Node>>,
    pub pools: Vec<Arc<karpenter::NodePool>>,
    pub overlays: Vec<Arc<karpenter::Overlay>>,
    pub compute_classes: Vec<Arc<on_demand::ComputeClass>>,
    pub machine_groups: Vec<Arc<machines::MachineGroup>>,
    pub machine_templates: Vec<Arc<machines::Template>>,
    pub autoscalers: Vec<Arc<autoscaler::Report>>,
    pub stray_autoscalers: Vec<Arc<autoscaler::Stray>>,
    pub slices: Vec<Arc<devices::Slice>>,
    pub device_classes: Vec<Arc<devices::Class>>,
    /// The sources that could not be read, and why.
    pub unread: BTreeMap<SourceKind, String>,
}

impl Fleet {
    /// Whether anything in sight may add a node, or could if it were read.
    pub fn may_grow(&self) -> bool {
        !(self.pools.is_empty()
            && self.compute_classes.is_empty()
            && self.machine_groups.is_empty()
            && self.autoscalers.is_empty()
            && self.stray_autoscalers.is_empty()
            && self.unread.is_empty())
    }
}

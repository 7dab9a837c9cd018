//! What every source comes down to: a named group of nodes with two bounds.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::node::Node;
use crate::base::{Bound, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum SourceKind {
    /// A Karpenter, EKS Auto Mode or AKS node pool, or a GKE compute class.
    NodePool,
    /// A Cluster API or OpenShift group.
    MachineGroup,
    /// A group in the cluster autoscaler's status.
    NodeGroup,
    /// Nodes that belong to no group.
    Nodes,
    /// Devices that are published through dynamic resource allocation.
    Devices,
}

impl fmt::Display for SourceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The cluster autoscaler's groups, by name.
pub type Groups = BTreeMap<String, Size>;

/// In nodes, as the autoscaler's status gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Size {
    #[serde(rename = "maxSize")]
    pub max: Option<u64>,
    #[serde(rename = "minSize")]
    pub min: Option<u64>,
    #[serde(rename = "cloudProviderTarget")]
    pub target: Option<u64>,
}

/// A live node and what it holds; `None` if it has accelerators in an unknown number.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub node: &'a Node,
    pub units: Option<u64>,
}

impl Member<'_> {
    /// False if the number is unknown.
    pub fn holds_any(&self) -> bool {
        self.units.is_some_and(|units| units > 0)
    }
}

pub fn live_units(members: &[Member<'_>]) -> Bound {
    members.iter().filter_map(|member| member.units).map(Bound::from).sum()
}

/// One group's share of the ceiling.
#[derive(Clone, Debug, Default)]
pub struct Share {
    pub at_least: Bound,
    pub at_most: Bound,
    pub detail: String,
    pub shape: Option<Shape>,
    /// A pool that could launch such nodes, if its limits let it.
    pub is_stopped_by_limit: bool,
}

impl Share {
    pub fn exactly(units: Bound, detail: String) -> Self {
        Self::between(units, units, detail)
    }

    pub fn between(at_least: Bound, at_most: Bound, detail: String) -> Self {
        Self { at_least, at_most, detail, ..Self::default() }
    }

    /// Nodes that nothing will add to.
    pub fn of_nodes(members: &[Member<'_>]) -> Self {
        let live = live_units(members);
        let holders = members.iter().filter(|member| member.holds_any()).count();
        let uncounted: Vec<_> = members.iter().filter(|member| member.units.is_none()).collect();
        let detail = format!("{live} on {holders} of {}", text::count(members.len(), "node"));
        if uncounted.is_empty() {
            return Self::exactly(live, detail);
        }
        let names = text::list(uncounted.iter().map(|member| text::name(&member.node.name)));
        Self::between(live, Bound::Unbounded, format!("{detail}; labels show accelerators on {names}, but no count"))
    }

    /// A group of up to `size` equal nodes.
    pub fn of_sized_group(size: u64, shape: Option<(Shape, Evidence)>, members: &[Member<'_>]) -> Self {
        let live = live_units(members);
        let nodes = text::count(size, "node");
        match shape {
            Some((shape, evidence)) => {
                let full = Bound::of(u128::from(size) * u128::from(shape.units));
                let mut detail = format!("up to {nodes} x {} each, {evidence}", shape.units);
                if live > full {
                    detail = format!("{detail}; it holds {live} now");
                }
                Self { shape: Some(shape), ..Self::exactly(full.max(live), detail) }
            }
            None if size == 0 => Self::of_nodes(members),
            None => Self::between(live, Bound::Unbounded, format!("up to {nodes}, and nothing shows what each holds")),
        }
    }
}

/// What one node of a group holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shape {
    pub units: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance_type: Option<String>,
}

impl Shape {
    /// The first evidence found, in order of trust.
    pub fn find(
        members: &[Member<'_>],
        stated: Option<(Self, Evidence)>,
        last_seen: Option<&Self>,
    ) -> Option<(Self, Evidence)> {
        let last_seen = last_seen.cloned().map(|shape| (shape, Evidence::LastSeen));
        let Some(live) = Self::of_largest(members) else {
            let is_unknown = members.iter().any(|member| member.units.is_none());
            return stated.into_iter().chain(last_seen).find(|(shape, _)| shape.units > 0 || !is_unknown);
        };
        if live.units > 0 || members.iter().any(|member| member.node.has_reported()) {
            return Some((live, Evidence::Nodes));
        }
        // A new node looks like a CPU node until its device plugin has started.
        let same_type = last_seen.filter(|(shape, _)| shape.instance_type == live.instance_type);
        stated.into_iter().chain(same_type).find(|(shape, _)| shape.units > 0).or(Some((live, Evidence::Nodes)))
    }

    fn of_largest(members: &[Member<'_>]) -> Option<Self> {
        let largest = members.iter().max_by_key(|member| (member.units, &member.node.instance_type))?;
        let units = largest.units.filter(|units| *units > 0 || members.iter().all(|member| member.units.is_some()))?;
        Some(Self { units, instance_type: largest.node.instance_type.clone() })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Evidence {
    Nodes,
    Annotation,
    Template,
    SiblingZone,
    VmSize,
    LastSeen,
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nodes => "as on its nodes",
            Self::Annotation => "by its annotation",
            Self::Template => "by its machine template",
            Self::SiblingZone => "as in another zone of its pool",
            Self::VmSize => "by its VM size",
            Self::LastSeen => "as last seen",
        })
    }
}

//! What work asks of quota, and of the nodes that its pods go to.

use k8s_openapi::api::core::v1::Toleration;

use crate::base::Quantity;
use crate::base::labels::{Labels, Test};

pub type Amounts = Box<[(Box<str>, Quantity)]>;

/// What a Workload asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    pub amounts: Amounts,
    pub pod_sets: Box<[PodSet]>,
}

/// Pods that are alike.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodSet {
    pub count: u64,
    /// What one of them asks of its node.
    pub each: Amounts,
    pub node_selector: Labels,
    /// A node must pass all the tests of one of these terms, if there is any.
    pub node_affinity: Box<[Vec<(String, Test)>]>,
    pub tolerations: Box<[Toleration]>,
    /// That may add tolerations as each pod is made.
    pub has_runtime_class: bool,
    pub topology: Option<Box<TopologyRequest>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TopologyRequest {
    /// The node label whose value its pods should share.
    pub level: Option<String>,
    pub is_required: bool,
}

impl Demand {
    /// Whether it has several sets of pods, which may each get another flavor.
    pub fn is_divisible(&self) -> bool {
        self.pod_sets.len() > 1
    }

    pub fn deduct(&mut self, resource: &str, held: Quantity) {
        for (_, amount) in self.amounts.iter_mut().filter(|(name, _)| **name == *resource) {
            *amount = *amount - held;
        }
    }

    pub fn of(&self, resource: &str) -> Quantity {
        self.amounts.iter().find(|(name, _)| **name == *resource).map_or(Quantity::ZERO, |(_, amount)| *amount)
    }
}

// A `Toleration` has only text and whole numbers, and merely lacks the derive.
impl Eq for PodSet {}

impl PodSet {
    /// Whether its selector and affinity pass. `label` gives a label's value, or `None` for a key that is passed over.
    pub fn selects<'a>(&self, label: impl Fn(&str) -> Option<Option<&'a str>>) -> bool {
        let passes = |(key, test): &(String, Test)| label(key).is_none_or(|value| test.admits(value));
        self.node_selector.iter().all(|(key, wanted)| label(key).is_none_or(|value| value == Some(wanted)))
            && (self.node_affinity.is_empty() || self.node_affinity.iter().any(|term| term.iter().all(passes)))
    }

    pub fn asks_for(&self, resource: &str) -> bool {
        self.each.iter().any(|(name, _)| **name == *resource)
    }

    /// The node label whose value all its pods must share.
    pub fn required_level(&self) -> Option<&str> {
        self.topology.as_ref().filter(|request| request.is_required)?.level.as_deref()
    }
}

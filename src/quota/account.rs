//! What quota is counted in, and what work asks of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::api::spec::MAX_COUNT;
use crate::base::Quantity;
use crate::base::labels::{Labels, Test};

/// Kueue charges one of these for each pod, if the queue has a quota for it.
pub const PODS: &str = "pods";

/// One resource in one flavor.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Account {
    pub flavor: Arc<str>,
    pub resource: Arc<str>,
}

impl Account {
    pub fn new(flavor: &str, resource: &str) -> Self {
        Self { flavor: flavor.into(), resource: resource.into() }
    }

    /// Whether the resource is a vendor's, as accelerators are.
    pub fn is_extended(&self) -> bool {
        self.resource.contains('/')
    }
}

/// A limit that is `None` does not limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quota {
    pub nominal: Quantity,
    pub borrowing: Option<Quantity>,
    pub lending: Option<Quantity>,
}

impl Quota {
    pub fn is_unlimited(&self, account: &Account) -> bool {
        self.nominal >= no_limit(&account.resource)
    }
}

/// Kueue has no "unlimited", and admits against this number like any other. It is beyond any cluster,
/// and its sum over the largest cohort that is allowed still fits the unchecked arithmetic of v0.17.
pub fn no_limit(resource: &str) -> Quantity {
    if resource == "memory" { Quantity::mebi(1 << 30) } else { Quantity::whole(MAX_COUNT) }
}

/// What a Workload asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    pub amounts: Box<[(Box<str>, Quantity)]>,
    /// Kept only for a single set of pods, as is the affinity.
    pub node_selector: Labels,
    /// A node must pass all the tests of one of these terms, if there is any.
    pub node_affinity: Box<[Vec<(String, Test)>]>,
    /// Whether it has several sets of pods, which may each get another flavor.
    pub is_divisible: bool,
}

impl Demand {
    /// Whether it may get a flavor with these node labels. Kueue passes over what it asks of other keys,
    /// though v0.17 also holds the keys of the flavor's siblings against it.
    pub fn accepts(&self, labels: &BTreeMap<String, String>) -> bool {
        let passes = |(key, test): &(String, Test)| labels.get(key).is_none_or(|value| test.admits(Some(value)));
        labels.iter().all(|(key, value)| self.node_selector.get(key).is_none_or(|wanted| wanted == value))
            && (self.node_affinity.is_empty() || self.node_affinity.iter().any(|term| term.iter().all(passes)))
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

//! What quota is counted in.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::api::spec::MAX_COUNT;
use crate::base::Quantity;

/// Kueue charges one of these for each pod, if the queue has a quota for it.
pub const PODS: &str = "pods";
/// What a short quota counts beside accelerators.
pub const GENERAL_RESOURCES: [&str; 3] = ["cpu", "memory", PODS];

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
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quota {
    pub nominal: Quantity,
    pub borrowing: Option<Quantity>,
    pub lending: Option<Quantity>,
}

impl Quota {
    /// The part that is never lent.
    pub fn kept(&self) -> Quantity {
        self.nominal - self.lending.unwrap_or(self.nominal)
    }

    pub fn is_unlimited(&self, account: &Account) -> bool {
        self.nominal >= no_limit(&account.resource)
    }
}

/// Kueue has no "unlimited", and admits against this number like any other. It is beyond any cluster,
/// and its sum over the largest cohort that is allowed still fits the unchecked arithmetic of v0.17.
pub fn no_limit(resource: &str) -> Quantity {
    if resource == "memory" { Quantity::mebi(1 << 30) } else { Quantity::whole(MAX_COUNT) }
}

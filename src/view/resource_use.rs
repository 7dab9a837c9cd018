//! The use of one resource in one flavor.

use serde::{Deserialize, Serialize};

use crate::base::Quantity;
use crate::quota::{Account, Balance};

#[derive(Debug, Serialize, Deserialize)]
pub struct ResourceUse {
    pub flavor: String,
    pub resource: String,
    pub used: Quantity,
    /// `None` if there is no limit, or it is out of sight.
    pub quota: Option<Quantity>,
    pub borrowed: Quantity,
}

impl ResourceUse {
    pub(super) fn new(account: &Account, used: Quantity, quota: Option<Quantity>, borrowed: Quantity) -> Self {
        Self { flavor: account.flavor.to_string(), resource: account.resource.to_string(), used, quota, borrowed }
    }

    pub(super) fn of_queue(account: &Account, used: Quantity, balance: Option<Balance>) -> Self {
        let limited = balance.filter(|balance| !balance.quota.is_unlimited(account));
        Self::new(
            account,
            used,
            limited.map(|own| own.quota.nominal),
            limited.map_or(Quantity::ZERO, |own| own.borrowed),
        )
    }

    /// "gpu" for "nvidia.com/gpu".
    pub fn short_name(&self) -> &str {
        self.resource.rsplit('/').next().unwrap_or_default()
    }

    pub fn is_device(&self) -> bool {
        self.resource.contains('/')
    }

    pub fn is_worth_showing(&self) -> bool {
        self.quota.is_some() || self.is_device()
    }

    /// The part of its use that is not borrowed.
    pub fn own(&self) -> Quantity {
        self.used - self.borrowed
    }

    /// The part of its quota that it does not use. Its cohort may have that on loan.
    pub fn free(&self) -> Option<Quantity> {
        self.quota.map(|quota| quota - self.used)
    }

    /// Accelerators first.
    pub(super) fn sorted(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut all = Vec::from_iter(all);
        all.sort_by_key(|account| !account.is_device());
        all
    }
}

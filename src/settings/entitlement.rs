//! What a queue or a cohort may hold, once its quota and its limits are read.

use super::field::Field;
use crate::base::{Bound, Quantity};
use crate::kueue::queue::ResourceGroup;
use crate::object::{Key, Kind};
use crate::quota;

#[derive(Clone, Debug)]
pub struct Entitlement {
    /// In the short form: of what is no accelerator, by resource.
    pub general: Vec<(&'static str, Allotment)>,
    /// In order of preference.
    pub gpus: Vec<GpuShare>,
    /// In the explicit form: all of it, as Kueue is to get it.
    pub explicit: Option<Vec<ResourceGroup>>,
}

impl Entitlement {
    pub fn is_explicit(&self) -> bool {
        self.explicit.is_some()
    }
}

/// A ClusterQueue or a cohort.
#[derive(Clone, Copy)]
pub struct Holder<'a> {
    pub kind: Kind,
    pub name: &'a str,
    pub field: &'a Field,
    /// The top of its tree. `None` for a queue outside any cohort.
    pub root: Option<&'a str>,
    pub quota: &'a Entitlement,
}

impl Holder<'_> {
    pub fn key(&self) -> Key {
        Key::cluster(self.kind, self.name)
    }
}

/// `None` means no limit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allotment {
    pub nominal: Option<Quantity>,
    pub borrowing: Option<Quantity>,
    pub lending: Option<Quantity>,
}

impl Allotment {
    /// As Kueue takes it, where no quota is none.
    pub fn as_written(self) -> quota::Quota {
        quota::Quota { nominal: self.nominal.unwrap_or_default(), borrowing: self.borrowing, lending: self.lending }
    }

    pub fn quota(self, resource: &str, is_in_cohort: bool) -> quota::Quota {
        let Self { nominal, borrowing, lending } = self;
        match (nominal, is_in_cohort) {
            (_, false) => {
                quota::Quota { nominal: nominal.unwrap_or(quota::no_limit(resource)), borrowing: None, lending: None }
            }
            // Lent out, "no limit" would erase the limits of the cohort's other members.
            (None, true) => {
                quota::Quota { nominal: quota::no_limit(resource), borrowing, lending: Some(Quantity::ZERO) }
            }
            (Some(nominal), true) => {
                quota::Quota { nominal, borrowing, lending: lending.map(|lending| lending.min(nominal)) }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuQuota {
    /// All that the cluster has, following it as it changes.
    Whole,
    /// None of its own, but it may borrow.
    Borrowed,
    /// Zero rules out borrowing too.
    Exactly(u64),
}

/// Accelerators of one flavor.
#[derive(Clone, Debug)]
pub struct GpuShare {
    pub field: Field,
    pub flavor: String,
    /// `None` for the one that the flavor counts.
    pub resource: Option<String>,
    pub quota: GpuQuota,
    pub(super) borrowing: Option<u64>,
    pub(super) lending: Option<u64>,
}

impl GpuShare {
    pub(super) fn explicit(field: Field, flavor: &str, resource: &str, allotment: Allotment) -> Self {
        let [nominal, borrowing, lending] =
            [allotment.nominal, allotment.borrowing, allotment.lending].map(|amount| amount.map(Quantity::floor));
        let quota = match nominal.unwrap_or_default() {
            0 if borrowing != Some(0) => GpuQuota::Borrowed,
            gpus => GpuQuota::Exactly(gpus),
        };
        Self { field, flavor: flavor.to_owned(), resource: Some(resource.to_owned()), quota, borrowing, lending }
    }

    pub(super) fn short(field: Field, flavor: String, quota: GpuQuota) -> Self {
        Self { field, flavor, resource: None, quota, borrowing: None, lending: None }
    }

    pub fn allotment(&self, whole: Bound) -> Allotment {
        let (quota, borrowing) = match self.quota {
            GpuQuota::Whole => (whole.finite(), self.borrowing),
            GpuQuota::Borrowed => (Some(0), self.borrowing),
            GpuQuota::Exactly(0) => (Some(0), Some(0)),
            GpuQuota::Exactly(gpus) => (Some(gpus), self.borrowing),
        };
        Allotment {
            nominal: quota.map(Quantity::whole),
            borrowing: borrowing.map(Quantity::whole),
            lending: self.lending.map(Quantity::whole),
        }
    }
}

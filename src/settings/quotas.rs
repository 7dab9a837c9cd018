//! `quota`, `borrowingLimit` and `lendingLimit`, which have one shape, and their short form, read resource by resource.

use serde_json::json;

use super::entitlement::{Allotment, Entitlement, GpuQuota, GpuShare};
use super::field::Field;
use super::finding::Findings;
use super::flavors::Flavors;
use super::values;
use crate::api::spec::{self, Count, NameOrEmpty, Quota};
use crate::base::{Bound, Quantity};
use crate::kueue::queue::{GENERAL_FLAVOR, GPU_FLAVOR};
use crate::quota::{GENERAL_RESOURCES, PODS};

pub const QUOTA: &str = "quota";
pub const BORROWING: &str = "borrowingLimit";
pub const LENDING: &str = "lendingLimit";
const MOST_SHORT_FLAVORS: usize = 16;

/// The three lists of one entry, as written.
pub struct Quotas<'a> {
    holder: &'a Field,
    /// Its limits were written for the usual quota, so they bind as far as they can and are no fault.
    pub window: Option<&'a Field>,
    pub is_of_cohort: bool,
    quota: Quota,
    borrowing: Quota,
    lending: Quota,
}

/// The GPUs that a list in the short form gives one flavor.
struct FlavorCount {
    flavor: String,
    name_field: Field,
    field: Field,
    count: Option<u64>,
}

impl<'a> Quotas<'a> {
    pub fn of_queue(entry: &spec::ClusterQueue, queue: &'a Field, findings: &mut Findings) -> Self {
        Self::of(
            [&entry.quota, &entry.borrowing_limit, &entry.lending_limit],
            ("cohort", entry.cohort.as_ref()),
            queue,
            findings,
        )
    }

    pub fn of_cohort(entry: &spec::Cohort, cohort: &'a Field, findings: &mut Findings) -> Self {
        let lists = [&entry.quota, &entry.borrowing_limit, &entry.lending_limit];
        refuse_jobs(entry.quota.as_ref(), &cohort.key(QUOTA), findings);
        Self { is_of_cohort: true, ..Self::of(lists, ("parent", entry.parent.as_ref()), cohort, findings) }
    }

    fn of(
        [quota, borrowing, lending]: [&Option<Quota>; 3],
        (link, above): (&str, Option<&NameOrEmpty>),
        holder: &'a Field,
        findings: &mut Findings,
    ) -> Self {
        let is_linked = above.is_some_and(|name| !name.0.is_empty());
        let mut limit = |name: &str, written: &Option<Quota>| {
            refuse_jobs(written.as_ref(), &holder.key(name), findings);
            let is_set = written.as_ref().is_some_and(|limit| json!(limit) != json!({}));
            if is_set && !is_linked {
                findings.invalid(
                    &holder.key(name),
                    format_args!("needs a {link} to share with; set {link}, or remove the limit"),
                );
            }
            if is_linked { written.clone().unwrap_or_default() } else { Quota::default() }
        };
        let (borrowing, lending) = (limit(BORROWING, borrowing), limit(LENDING, lending));
        Self { holder, window: None, is_of_cohort: false, quota: quota.clone().unwrap_or_default(), borrowing, lending }
    }

    pub fn in_window(&self, quota: Quota, window: &'a Field) -> Self {
        Self { quota, window: Some(window), borrowing: self.borrowing.clone(), lending: self.lending.clone(), ..*self }
    }

    pub fn list(&self, name: &str) -> Field {
        match self.window {
            Some(window) if name == QUOTA => window.key(name),
            _ => self.holder.key(name),
        }
    }

    pub fn lists(&self) -> [(&'static str, &Quota); 3] {
        [(QUOTA, &self.quota), (BORROWING, &self.borrowing), (LENDING, &self.lending)]
    }

    pub fn is_explicit(&self) -> bool {
        self.lists().iter().flat_map(|(_, list)| list.flavors.iter().flatten()).any(|flavor| flavor.resources.is_some())
    }

    /// `unset` is what a missing number of GPUs means for this queue.
    pub fn short_of_queue(&self, flavors: &Flavors, unset: GpuQuota, findings: &mut Findings) -> Entitlement {
        let mut general = self.general(findings);
        general.retain(|(resource, allotment)| *resource != PODS || allotment.nominal.is_some());
        Entitlement { general, gpus: self.gpus(flavors, unset, findings), explicit: None }
    }

    /// A cohort has only what it states.
    pub fn short_of_cohort(&self, flavors: &Flavors, findings: &mut Findings) -> Entitlement {
        let mut general = self.general(findings);
        general.retain(|(_, own)| own.nominal.or(own.borrowing).or(own.lending).is_some());
        let mut gpus: Vec<GpuShare> = Vec::new();
        for (list, written) in self.lists() {
            for FlavorCount { flavor, name_field, field, count } in self.counts(list, written, findings) {
                if !flavors.check_known(&flavor, &name_field, findings) || count.is_none() {
                    continue;
                }
                let place = gpus.iter().position(|share| share.flavor == flavor).unwrap_or_else(|| {
                    gpus.push(GpuShare::short(field, flavor, GpuQuota::Borrowed));
                    gpus.len() - 1
                });
                match (list, count) {
                    (BORROWING, _) => gpus[place].borrowing = count,
                    (LENDING, _) => gpus[place].lending = count,
                    (_, Some(count @ 1..)) => gpus[place].quota = GpuQuota::Exactly(count),
                    _ => {}
                }
            }
        }
        Entitlement { general, gpus, explicit: None }
    }

    fn general(&self, findings: &mut Findings) -> Vec<(&'static str, Allotment)> {
        GENERAL_RESOURCES.into_iter().map(|resource| (resource, self.allotment(resource, findings))).collect()
    }

    fn allotment(&self, resource: &str, findings: &mut Findings) -> Allotment {
        let field = |list: &str| self.list(list).key(resource);
        let faults = findings.refusals.len();
        let mut read = |list: &str, written: &Quota| match resource {
            PODS => values::count(written.pods.as_ref(), &field(list), findings).map(Quantity::whole),
            "cpu" => values::quantity(written.cpu.as_ref(), resource, &field(list), findings),
            _ => values::quantity(written.memory.as_ref(), resource, &field(list), findings),
        };
        let allotment = Allotment {
            nominal: read(QUOTA, &self.quota),
            borrowing: read(BORROWING, &self.borrowing),
            lending: read(LENDING, &self.lending),
        };
        let limits = [(BORROWING, allotment.borrowing), (LENDING, allotment.lending)];
        match allotment.nominal {
            // A cohort's limits bind its members' quota too.
            _ if self.is_of_cohort => {}
            None if findings.refusals.len() == faults => {
                for (list, _) in limits.into_iter().filter(|(_, limit)| limit.is_some()) {
                    findings.invalid(
                        &field(list),
                        format_args!("limits nothing while quota.{resource} is not set; set that, or remove this"),
                    );
                }
            }
            _ if self.window.is_some() => {}
            quota => check_lending(allotment.lending, quota, &field(LENDING), findings),
        }
        allotment
    }

    fn gpus(&self, flavors: &Flavors, unset: GpuQuota, findings: &mut Findings) -> Vec<GpuShare> {
        let mut shares: Vec<GpuShare> = Vec::new();
        for FlavorCount { flavor, name_field, field, count } in self.counts(QUOTA, &self.quota, findings) {
            if flavors.check_known(&flavor, &name_field, findings) {
                shares.push(GpuShare::short(field, flavor, count.map_or(unset, GpuQuota::Exactly)));
            }
        }
        for (list, written) in [(BORROWING, &self.borrowing), (LENDING, &self.lending)] {
            for FlavorCount { flavor, field, count: limit, .. } in self.counts(list, written, findings) {
                if limit.is_none() {
                    continue;
                }
                let Some(share) = shares.iter_mut().find(|share| share.flavor == flavor) else {
                    let fix = if flavor == GPU_FLAVOR {
                        "the quota is by flavor, so write this by flavor too"
                    } else {
                        "add that flavor to quota.flavors first"
                    };
                    findings.invalid(&field, format_args!("limits nothing; {fix}"));
                    continue;
                };
                if list == LENDING {
                    share.lending = limit;
                    let allotment = share.allotment(Bound::Unbounded);
                    if self.window.is_none() {
                        check_lending(allotment.lending, allotment.nominal, &field, findings);
                    }
                } else if share.quota == GpuQuota::Exactly(0) && limit > Some(0) && self.window.is_none() {
                    findings.invalid(
                        &field,
                        "has no effect, since a quota of 0 forbids borrowing; leave the quota out to only borrow",
                    );
                } else {
                    share.borrowing = limit;
                }
            }
        }
        shares
    }

    /// A plain `gpu` is the built-in flavor.
    fn counts(&self, list: &str, written: &Quota, findings: &mut Findings) -> Vec<FlavorCount> {
        let (plain, by_flavor) = (self.list(list).key("gpu"), self.list(list).key("flavors"));
        let entries = written.flavors.as_deref().unwrap_or_default();
        if entries.is_empty() {
            let count = values::devices(written.gpu.as_ref(), &plain, findings);
            return vec![FlavorCount { flavor: GPU_FLAVOR.to_owned(), name_field: plain.clone(), field: plain, count }];
        }
        if written.gpu.as_ref().is_some_and(|Count(gpus)| gpus != "") {
            findings.invalid(&plain, "is set beside flavors, which takes its place; remove one of the two");
        }
        if entries.len() > MOST_SHORT_FLAVORS {
            findings.invalid(
                &by_flavor,
                format_args!("has {} entries, and the limit is {MOST_SHORT_FLAVORS}; remove some", entries.len()),
            );
        }
        let named = values::named_entries(entries, |entry| entry.name.as_ref(), &by_flavor, findings);
        let count = |(name, field, entry): (&str, Field, &spec::FlavorQuota)| {
            if [GPU_FLAVOR, GENERAL_FLAVOR].contains(&name) {
                findings.invalid(
                    &field.key("name"),
                    "is the operator's own flavor; write gpu in place of flavors to use it",
                );
            }
            FlavorCount {
                flavor: name.to_owned(),
                name_field: field.key("name"),
                field: field.key("gpu"),
                count: values::devices(entry.gpu.as_ref(), &field.key("gpu"), findings),
            }
        };
        named.into_iter().map(count).collect()
    }
}

fn refuse_jobs(written: Option<&Quota>, list: &Field, findings: &mut Findings) {
    if written.is_some_and(|list| list.jobs.is_some()) {
        findings.invalid(&list.key("jobs"), "cannot be shared between queues; set it in a ClusterQueue's quota");
    }
}

pub fn check_lending(lending: Option<Quantity>, quota: Option<Quantity>, field: &Field, findings: &mut Findings) {
    if let (Some(lending), Some(quota)) = (lending, quota)
        && lending > quota
    {
        findings.invalid(field, format_args!("is {lending}, more than the queue's own quota of {quota}; lower it"));
    }
}

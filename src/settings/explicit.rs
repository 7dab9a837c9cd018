//! Explicit quota: any resources for each flavor, with Kueue's meaning.

use std::collections::BTreeMap;

use super::entitlement::{Allotment, Entitlement, GpuShare};
use super::field::Field;
use super::finding::{Findings, Reason};
use super::flavors::Flavors;
use super::quotas::{self, BORROWING, LENDING, QUOTA, Quotas};
use super::values;
use crate::api::spec::{Mapping, Quota};
use crate::base::json::ValueExt;
use crate::base::{Quantity, names, text};
use crate::capacity::accelerator;
use crate::kueue::queue::{FlavorQuotas, ResourceGroup, ResourceQuota};
use crate::quota;

const MOST_GROUPS: usize = 16;
/// Of flavors, and of resources.
const MOST_IN_GROUP: usize = 64;
const MOST_RESOURCES: usize = 256;
const MOST_QUOTAS_IN_GROUP: usize = 512;

/// A flavor's allotments, each with the field that first names it.
struct Listed<'a> {
    name: &'a str,
    resources: BTreeMap<&'a str, (Field, Allotment)>,
}

pub fn read(quotas: &Quotas<'_>, flavors: &Flavors, findings: &mut Findings) -> Entitlement {
    let mut listed: Vec<Listed<'_>> = Vec::new();
    for (list, written) in quotas.lists() {
        for (name, field, resources) in entries(written, &quotas.list(list), flavors, findings) {
            for (resource, value) in resources.0.entries() {
                let field = field.key("resources").key(resource);
                let Some(amount) = amount(resource, value, &field, findings) else { continue };
                let is_listed = listed.iter().any(|own| own.name == name && own.resources.contains_key(resource));
                // A cohort's limits bind its members' quota too.
                if list != QUOTA && !is_listed && !quotas.is_of_cohort {
                    findings.invalid(&field, "limits nothing; add that flavor and resource to quota.flavors first");
                    continue;
                }
                let place = listed.iter().position(|own| own.name == name).unwrap_or_else(|| {
                    listed.push(Listed { name, resources: BTreeMap::new() });
                    listed.len() - 1
                });
                let (_, own) = listed[place].resources.entry(resource).or_insert((field.clone(), Allotment::default()));
                match list {
                    BORROWING => own.borrowing = Some(amount),
                    LENDING if quotas.window.is_some() => own.lending = Some(amount).min(own.nominal),
                    LENDING => own.lending = Some(amount),
                    _ => own.nominal = Some(amount),
                }
                if list == LENDING && !quotas.is_of_cohort {
                    quotas::check_lending(own.lending, own.nominal, &field, findings);
                }
            }
        }
    }
    let mut gpus = Vec::new();
    for Listed { name, resources } in &listed {
        let accelerators = resources.iter().filter(|(resource, _)| flavors.is_accelerator(name, resource));
        gpus.extend(
            accelerators.map(|(resource, (field, own))| GpuShare::explicit(field.clone(), name, resource, *own)),
        );
    }
    let groups = groups(&listed, &quotas.list(QUOTA).key("flavors"), findings);
    Entitlement { general: Vec::new(), gpus, explicit: Some(groups) }
}

/// The flavors of one list, none of which may be in the short form.
fn entries<'a>(
    written: &'a Quota,
    list: &Field,
    flavors: &Flavors,
    findings: &mut Findings,
) -> Vec<(&'a str, Field, &'a Mapping)> {
    const MIXED: &str = "is set beside a flavor's resources, which take its place; move it there";
    let short = [
        ("cpu", written.cpu.is_some()),
        ("memory", written.memory.is_some()),
        ("gpu", written.gpu.is_some()),
        ("pods", written.pods.is_some()),
    ];
    for (key, is_set) in short {
        if is_set {
            findings.invalid(&list.key(key), MIXED);
        }
    }
    let all = written.flavors.as_deref().unwrap_or_default();
    let mut entries = Vec::new();
    for (name, field, entry) in values::named_entries(all, |entry| entry.name.as_ref(), &list.key("flavors"), findings)
    {
        if !flavors.check_known(name, &field.key("name"), findings) {
            continue;
        }
        match &entry.resources {
            _ if entry.gpu.is_some() => findings.invalid(&field.key("gpu"), MIXED),
            Some(resources) if resources.0.entries().next().is_some() => entries.push((name, field, resources)),
            _ => findings.invalid(
                &field.key("resources"),
                "is missing; in an explicit quota every flavor lists some, such as cpu: 8",
            ),
        }
    }
    entries
}

fn amount(resource: &str, value: &serde_json::Value, field: &Field, findings: &mut Findings) -> Option<Quantity> {
    if !names::is_qualified_name(resource) {
        findings.invalid(field, "is not the name of a resource; write one such as cpu or nvidia.com/gpu");
        return None;
    }
    warn_of_misspelling(resource, field, findings);
    let amount = values::amount(value, field, findings)?;
    // With no way to leave it out, people write a huge number for no limit.
    if amount < quota::no_limit(resource) {
        values::warn_of_slip(value, amount, resource, field, findings);
    }
    Some(amount)
}

/// Any name may be a counter of someone's own, so only the likeliest slips are told.
fn warn_of_misspelling(resource: &str, field: &Field, findings: &mut Findings) {
    let word = resource.to_lowercase();
    let meant = match word.trim_end_matches('s') {
        "gpu" => Some(accelerator::NVIDIA),
        "mem" => Some("memory"),
        word => accelerator::known().chain(["cpu", "memory"]).find(|known| *known == word),
    };
    if let Some(meant) = meant.filter(|meant| *meant != resource) {
        let message = format!(
            "{field} is no resource that pods usually ask for, and here names are as in a pod; did you mean {meant}?"
        );
        findings.warn(Reason::SuspiciousResource, field, message);
    }
}

/// Flavors with the same resources form a group, and no resource may be in two.
fn groups(listed: &[Listed<'_>], field: &Field, findings: &mut Findings) -> Vec<ResourceGroup> {
    let mut groups: Vec<ResourceGroup> = Vec::new();
    for Listed { name, resources } in listed {
        let quota = |(resource, (_, own)): (&&str, &(Field, Allotment))| ResourceQuota::new(resource, own.as_written());
        let flavor = FlavorQuotas { name: (*name).to_owned(), resources: resources.iter().map(quota).collect() };
        let overlaps =
            |group: &&mut ResourceGroup| group.covered_resources.iter().any(|own| resources.contains_key(own.as_str()));
        match groups.iter_mut().find(overlaps) {
            None => groups.push(ResourceGroup::of(vec![flavor])),
            Some(group) if group.covered_resources.iter().eq(resources.keys()) => group.flavors.push(flavor),
            Some(group) => findings.invalid(
                field,
                format_args!(
                    "has {name} with {}, and {} with {}; flavors that share a resource must share all, so add the missing ones with 0",
                    text::list(resources.keys()),
                    group.flavors[0].name,
                    text::list(&group.covered_resources)
                ),
            ),
        }
    }
    let is_too_large = |ResourceGroup { covered_resources, flavors }: &ResourceGroup| {
        covered_resources.len().max(flavors.len()) > MOST_IN_GROUP
            || covered_resources.len() * flavors.len() > MOST_QUOTAS_IN_GROUP
    };
    let resources: usize = groups.iter().map(|group| group.covered_resources.len()).sum();
    if groups.len() > MOST_GROUPS || resources > MOST_RESOURCES || groups.iter().any(is_too_large) {
        findings.invalid(
            field,
            format_args!(
                "is more than Kueue takes: {MOST_RESOURCES} resources in {MOST_GROUPS} groups, each of {MOST_IN_GROUP} flavors, {MOST_IN_GROUP} resources \
                 and {MOST_QUOTAS_IN_GROUP} quotas; remove some"
            ),
        );
    }
    groups
}

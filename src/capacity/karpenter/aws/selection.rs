//! Which instance types a pool's requirements select, in the table and beyond it.

use std::borrow::Cow;

use crate::capacity::instance_type::{self, InstanceType, Name};
use crate::capacity::karpenter::pool::NodePool;
use crate::capacity::requirement::{self, ARCH, INSTANCE_TYPE, Requirement, Test};

/// Keys that the table does not model, such as the zone, pass.
pub fn passes(requirements: &[Requirement], name: &Name<'_>, row: &InstanceType) -> bool {
    let own_prefix = if row.vendor == "aws" { "accelerator" } else { "gpu" };
    requirements.iter().all(|requirement| {
        let number = |number: u64| Some(Cow::from(number.to_string()));
        let label = match (requirement.subject(), device_key(requirement)) {
            (_, Some((prefix, _))) if prefix != own_prefix => None,
            (_, Some((_, "name"))) => Some(row.model.into()),
            (_, Some((_, "manufacturer"))) => Some(row.vendor.into()),
            (_, Some((_, "count"))) => number(row.devices),
            (_, Some((_, "memory"))) => return admits_device_memory(requirement, row),
            ("cpu", _) => number(row.cpus),
            ("memory", _) => number(row.mebibytes),
            (ARCH, _) => Some(row.arch.into()),
            _ => return passes_by_name(requirement, name),
        };
        requirement.admits(label.as_deref())
    })
}

/// Karpenter releases have labelled the same GPU with its nominal and with its usable memory.
fn admits_device_memory(requirement: &Requirement, row: &InstanceType) -> bool {
    let nominal = (row.device_mebibytes << 20).div_ceil(1_000_000_000) << 10;
    let admits = |mebibytes: u64| requirement.admits(Some(&mebibytes.to_string()));
    admits(row.device_mebibytes) || !row.device_mebibytes.is_multiple_of(1024) && admits(nominal)
}

/// `gpu-count` as `("gpu", "count")`, and likewise for `accelerator-`.
fn device_key(requirement: &Requirement) -> Option<(&str, &str)> {
    let key = requirement::provider_key(&requirement.key)?;
    key.split_once('-').filter(|(prefix, _)| matches!(*prefix, "gpu" | "accelerator"))
}

/// Judges the keys that a type's name alone decides, and lets the others pass.
fn passes_by_name(requirement: &Requirement, name: &Name<'_>) -> bool {
    match (requirement.subject(), name.size, &requirement.test) {
        ("category", ..) => requirement.admits(Some(name.category)),
        ("family", ..) => requirement.admits(Some(name.family)),
        ("generation", ..) => requirement.admits(Some(&name.generation.to_string())),
        ("size", Some(size), _) => requirement.admits(Some(size)),
        (INSTANCE_TYPE, Some(size), _) => requirement.admits(Some(&format!("{}.{size}", name.family))),
        (INSTANCE_TYPE, None, Test::In(types)) => {
            types.iter().any(|listed| listed.split('.').next() == Some(name.family))
        }
        _ => true,
    }
}

/// Whether it asks for an accelerator category, and names no type or model.
pub fn asks_by_attributes(pool: &NodePool, vendor: &str) -> bool {
    let categories = || pool.requirements_on(&["category"]);
    let is_attribute = |requirement: &Requirement| match requirement.subject() {
        "family" | INSTANCE_TYPE | "gpu-name" | "accelerator-name" => {
            matches!(requirement.test, Test::NotIn(_) | Test::Exists)
        }
        "gpu-manufacturer" | "accelerator-manufacturer" => requirement.admits(Some(vendor)),
        "gpu-count" | "accelerator-count" => requirement.admits_a_positive_count(),
        _ => true,
    };
    let is_own = |(name, row): (Name<'_>, &InstanceType)| {
        row.vendor == vendor && categories().all(|requirement| requirement.admits(Some(name.category)))
    };
    pool.requirements.iter().all(is_attribute)
        && categories().any(|requirement| selects_accelerators(requirement, vendor))
        && instance_type::listed_names().any(is_own)
}

/// Whether the requirements ask for a type, a model or a generation that the table lacks.
pub fn allows_unlisted_types(pool: &NodePool, vendor: &str) -> bool {
    let may_pass = |name: &Name<'_>| {
        pool.requirements.iter().all(|requirement| match device_key(requirement) {
            Some((prefix, _)) if (prefix == "accelerator") != (vendor == "aws") => requirement.admits(None),
            Some((_, "manufacturer")) => requirement.admits(Some(vendor)),
            Some((_, "count")) => requirement.admits_a_positive_count(),
            Some(_) => requirement.test != Test::DoesNotExist,
            None => passes_by_name(requirement, name),
        })
    };
    let mut named = pool
        .requirements_on(&["family", INSTANCE_TYPE])
        .flat_map(Requirement::named_values)
        .filter_map(|value| Name::parse(value));
    if named.any(|name| name.may_be_unlisted(vendor) && may_pass(&name)) {
        return true;
    }

    let is_listed_model = |model: &String| InstanceType::all().any(|row| row.model == model);
    let names_new_model = !pool
        .requirements_on(&["gpu-name", "accelerator-name"])
        .flat_map(Requirement::named_values)
        .all(is_listed_model);
    let own = || instance_type::listed_names().filter(|(_, row)| row.vendor == vendor).map(|(name, _)| name);
    let needs_new_generation = pool.requirements_on(&["generation"]).next().is_some()
        && !own().any(|name| {
            pool.requirements_on(&["category", "generation"]).all(|requirement| passes_by_name(requirement, &name))
        });
    let newest = |category: &str| {
        instance_type::listed_names()
            .filter(|(name, _)| name.category == category)
            .map(|(name, _)| name.generation)
            .max()
    };
    let mut successors = own().filter(|name| Some(name.generation) == newest(name.category)).flat_map(|name| {
        (1..=3).map(move |step| Name { generation: name.generation + step, family: "", size: None, ..name })
    });
    (names_new_model || needs_new_generation) && successors.any(|name| may_pass(&name))
}

pub fn selects_only_accelerators(requirement: &Requirement, vendor: &str) -> bool {
    let alone = |value: &String| Requirement::new(&requirement.key, Test::In(vec![value.clone()]));
    selects_accelerators(requirement, vendor)
        && requirement.named_values().iter().all(|value| selects_accelerators(&alone(value), vendor))
}

pub fn selects_accelerators(requirement: &Requirement, vendor: &str) -> bool {
    let is_own_category = |category: &str| {
        instance_type::listed_names().any(|(name, row)| name.category == category && row.vendor == vendor)
    };
    if device_key(requirement).is_some() {
        return matches!(requirement.test, Test::In(_) | Test::Exists | Test::AtLeast(_));
    }
    requirement.named_values().iter().any(|value| match requirement.subject() {
        "category" => is_own_category(value),
        "family" | INSTANCE_TYPE => Name::parse(value).is_some_and(|name| is_own_category(name.category)),
        _ => false,
    })
}

//! Karpenter on AWS and EKS Auto Mode, whose instance types are in a table.

use std::borrow::Cow;

use super::pool::{Allowance, NODES, NodePool, Overlay};
use crate::base::{Bound, Quantity};
use crate::capacity::accelerator;
use crate::capacity::group::Member;
use crate::capacity::instance_type::{self, InstanceType, Name};
use crate::capacity::requirement::{self, ARCH, INSTANCE_TYPE, Requirement, Test};

/// Karpenter expects 7.5% of a machine's memory to be taken before the kubelet starts.
const USABLE_MEMORY_PER_MILLE: u64 = 925;

/// An instance type that the pool may launch, and how much of the resource it would advertise.
struct Candidate {
    row: &'static InstanceType,
    units: u64,
}

pub fn allowance(pool: &NodePool, overlays: &[&Overlay], resource: &str, members: &[Member<'_>]) -> Allowance {
    let is_live = members.iter().any(|member| member.units.is_some_and(|units| units > 0));
    let Some(vendor) = accelerator::hardware_vendor(resource) else {
        let is_expected = is_live || !overlays.is_empty() || pool.limits.contains_key(resource);
        return if is_expected { pool.allowance_by_limits(resource) } else { none_with(resource) };
    };
    let passing = || instance_type::listed_names().filter(|(name, row)| passes(&pool.requirements, name, row));
    let allowed = || passing().filter(|(_, row)| row.devices > 0);
    // An overlay also gives the resource to a type that has no whole device.
    let candidates: Vec<_> = passing()
        .map(|(name, row)| {
            let overlaid = overlays.iter().filter(|overlay| passes(&overlay.requirements, &name, row));
            let overlaid = overlaid.filter_map(|overlay| overlay.capacity.get(resource).copied()).max().unwrap_or(0);
            Candidate { row, units: overlaid.max(shared_units(row, resource, members)) }
        })
        .filter(|candidate| candidate.units > 0)
        .collect();

    // How a GPU will be partitioned shows only on a live node or in an overlay.
    let is_partition_unknown = accelerator::is_nvidia_partition(resource)
        && candidates.is_empty()
        && allowed().any(|(_, row)| row.vendor == vendor);
    let runs_unlisted_types = members.iter().any(|member| {
        member.units != Some(0)
            && member
                .node
                .instance_type
                .as_deref()
                .and_then(Name::parse)
                .is_some_and(|name| name.may_be_unlisted(vendor))
    });
    let describes_unlisted_types = allowed().next().is_none() && asks_by_attributes(pool, vendor);
    let mut listed = listed_allowance(pool, resource, candidates);
    if pool.is_static
        && !listed.is_ruled_out
        && !pool.requirements.iter().any(|own| selects_only_accelerators(own, vendor))
    {
        listed.reached = Bound::ZERO;
        listed.detail = format!("{}; it may launch a cheaper type without {resource}", listed.detail);
    }
    if is_partition_unknown || runs_unlisted_types || describes_unlisted_types || allows_unlisted_types(pool, vendor) {
        let open = pool.allowance_by_limits(resource);
        return Allowance { reached: open.reached.max(listed.reached), ..open };
    }
    listed
}

fn none_with(resource: &str) -> Allowance {
    Allowance::ruled_out(format!("it allows no instance type with {resource}"))
}

/// A row's units, scaled by the widest sharing that the pool's nodes show.
fn shared_units(row: &InstanceType, resource: &str, members: &[Member<'_>]) -> u64 {
    let is_same_hardware =
        accelerator::hardware_vendor(resource) == Some(row.vendor) && resource != accelerator::NEURON_CORE;
    let scaled = members
        .iter()
        .filter(|_| is_same_hardware)
        .filter_map(|member| Some(row.devices.saturating_mul(member.units?).div_ceil(member.node.physical_devices()?)));
    scaled.fold(row.units(resource), u64::max)
}

fn listed_allowance(pool: &NodePool, resource: &str, mut candidates: Vec<Candidate>) -> Allowance {
    if candidates.is_empty() {
        return none_with(resource);
    }
    candidates.retain(|candidate| pool.limits.iter().all(|(key, limit)| candidate.charge(key, resource) <= *limit));
    // Nodes come whole, so only sums of their sizes can be reached.
    let Some(step) = candidates.iter().map(|candidate| candidate.units).reduce(gcd) else {
        return Allowance::exactly(
            Bound::ZERO,
            format!("every instance type with {resource} that it allows is above its limits"),
        );
    };
    let bounds = pool.limits.iter().filter_map(|(key, limit)| {
        let reach = |candidate: &Candidate| {
            limit.nanos().saturating_mul(candidate.units.into()).checked_div(candidate.charge(key, resource).nanos())
        };
        let reaches: Option<Vec<_>> = candidates.iter().map(|candidate| Some((reach(candidate)?, candidate))).collect();
        let (units, densest) = reaches?.into_iter().rev().max_by_key(|(units, _)| *units)?;
        let detail = if key == resource {
            format!("limit {key} {limit}")
        } else {
            format!("limit {key} {limit}, with {} on each {}", densest.units, densest.row.name)
        };
        Some((units, detail))
    });
    let (most, detail) = match bounds.min_by_key(|(units, _)| *units) {
        None => (Bound::Unbounded, "no limit applies".to_owned()),
        Some((units, detail)) => match units % u128::from(step) {
            0 => (Bound::of(units), detail),
            spare => (Bound::of(units - spare), format!("{detail}, in whole nodes of {step}")),
        },
    };
    // Each limit may favour another type. Pods steer a pool to the best one, but a static pool takes the cheapest.
    let filled = || candidates.iter().map(|candidate| (candidate.fill(pool, resource), candidate.row.name));
    let ((least, worst), (best, _)) = (filled().min().unwrap_or((most, "")), filled().max().unwrap_or((most, "")));
    // Under a limit on the resource alone, smaller types fill what larger ones leave.
    let depends_on_type = least < most && pool.limits.keys().any(|key| key != resource);
    Allowance {
        reached: if pool.is_static { least } else { best },
        most,
        detail: if depends_on_type { format!("{detail}; only {least} if its pods get {worst}") } else { detail },
        is_ruled_out: false,
    }
}

impl Candidate {
    /// What the pool holds once its limits allow no further instance of this type.
    fn fill(&self, pool: &NodePool, resource: &str) -> Bound {
        let fitting =
            pool.limits.iter().filter_map(|(key, limit)| limit.nanos().checked_div(self.charge(key, resource).nanos()));
        fitting.min().map_or(Bound::Unbounded, |count| Bound::of(count.saturating_mul(self.units.into())))
    }

    /// How much of the limit `key` one instance uses up.
    fn charge(&self, key: &str, resource: &str) -> Quantity {
        Quantity::whole(match key {
            _ if key == resource => self.units,
            NODES => 1,
            "cpu" => self.row.cpus,
            "memory" => (self.row.mebibytes << 20) * USABLE_MEMORY_PER_MILLE / 1000,
            other => self.row.units(other),
        })
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// Keys that the table does not model, such as the zone, pass.
fn passes(requirements: &[Requirement], name: &Name<'_>, row: &InstanceType) -> bool {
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
    let spellings = [Some(row.device_mebibytes), (!row.device_mebibytes.is_multiple_of(1024)).then_some(nominal)];
    spellings.into_iter().flatten().any(|mebibytes| requirement.admits(Some(&mebibytes.to_string())))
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
            types.iter().any(|name_| name_.split('.').next() == Some(name.family))
        }
        _ => true,
    }
}

/// Whether it asks for an accelerator category, and names no type or model.
fn asks_by_attributes(pool: &NodePool, vendor: &str) -> bool {
    let is_category = |requirement: &Requirement| requirement.subject() == "category";
    let is_attribute = |requirement: &Requirement| match requirement.subject() {
        "family" | INSTANCE_TYPE | "gpu-name" | "accelerator-name" => {
            matches!(requirement.test, Test::NotIn(_) | Test::Exists)
        }
        "gpu-manufacturer" | "accelerator-manufacturer" => requirement.admits(Some(vendor)),
        "gpu-count" | "accelerator-count" => requirement.admits_a_positive_count(),
        _ => true,
    };
    let is_own = |(name, row): (Name<'_>, &InstanceType)| {
        row.vendor == vendor
            && pool
                .requirements
                .iter()
                .filter(|requirement| is_category(requirement))
                .all(|requirement| requirement.admits(Some(name.category)))
    };
    pool.requirements.iter().all(is_attribute)
        && pool
            .requirements
            .iter()
            .any(|requirement| is_category(requirement) && selects_accelerators(requirement, vendor))
        && instance_type::listed_names().any(is_own)
}

/// Whether the requirements ask for a type, a model or a generation that the table lacks.
fn allows_unlisted_types(pool: &NodePool, vendor: &str) -> bool {
    let may_pass = |name: &Name<'_>| {
        pool.requirements.iter().all(|requirement| match device_key(requirement) {
            Some((prefix, _)) if (prefix == "accelerator") != (vendor == "aws") => requirement.admits(None),
            Some((_, "manufacturer")) => requirement.admits(Some(vendor)),
            Some((_, "count")) => requirement.admits_a_positive_count(),
            Some(_) => requirement.test != Test::DoesNotExist,
            None => passes_by_name(requirement, name),
        })
    };
    let on = |subjects: &'static [&str]| {
        pool.requirements.iter().filter(|requirement| subjects.contains(&requirement.subject()))
    };
    let mut named =
        on(&["family", INSTANCE_TYPE]).flat_map(Requirement::named_values).filter_map(|value| Name::parse(value));
    if named.any(|name| name.may_be_unlisted(vendor) && may_pass(&name)) {
        return true;
    }

    let is_listed_model = |model: &String| InstanceType::all().any(|row| row.model == model);
    let names_new_model =
        !on(&["gpu-name", "accelerator-name"]).flat_map(Requirement::named_values).all(is_listed_model);
    let own = || instance_type::listed_names().filter(|(_, row)| row.vendor == vendor).map(|(name, _)| name);
    let needs_new_generation = on(&["generation"]).next().is_some()
        && !own().any(|name| on(&["category", "generation"]).all(|requirement| passes_by_name(requirement, &name)));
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

fn selects_only_accelerators(requirement: &Requirement, vendor: &str) -> bool {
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

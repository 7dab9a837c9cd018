//! Karpenter on AWS and EKS Auto Mode, whose instance types are in a table.

mod selection;

pub use selection::selects_accelerators;
use selection::{allows_unlisted_types, asks_by_attributes, passes, selects_only_accelerators};

use super::pool::{Allowance, NODES, NodePool, Overlay};
use crate::base::{Bound, Quantity};
use crate::capacity::accelerator;
use crate::capacity::group::Member;
use crate::capacity::instance_type::{self, InstanceType, Name};

/// Karpenter expects 7.5% of a machine's memory to be taken before the kubelet starts.
const USABLE_MEMORY_PER_MILLE: u64 = 925;

/// An instance type that the pool may launch, and how much of the resource it would advertise.
struct Candidate {
    row: &'static InstanceType,
    units: u64,
}

pub fn allowance(pool: &NodePool, overlays: &[&Overlay], resource: &str, members: &[Member<'_>]) -> Allowance {
    let is_live = members.iter().any(Member::holds_any);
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
        let name = || member.node.instance_type.as_deref().and_then(Name::parse);
        member.units != Some(0) && name().is_some_and(|name| name.may_be_unlisted(vendor))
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
    if accelerator::hardware_vendor(resource) != Some(row.vendor) || resource == accelerator::NEURON_CORE {
        return row.units(resource);
    }
    let scaled = members
        .iter()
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
    let (least, worst) = filled().min().unwrap_or((most, ""));
    let best = filled().max().map_or(most, |(units, _)| units);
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

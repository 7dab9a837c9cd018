//! AKS pools. There is no table of VM sizes; the N family is the one with GPUs.

use super::pool::NodePool;
use crate::capacity::accelerator;
use crate::capacity::requirement::{INSTANCE_TYPE, Requirement, Test};

/// The GPUs that a size has in its name, as in `Standard_NC24ads_A100_v4`.
pub const MODELS: [&str; 5] = ["T4", "A10", "A100", "H100", "H200"];

pub fn rules_out(pool: &NodePool, resource: &str) -> bool {
    let vendor = match accelerator::hardware_vendor(resource) {
        Some(vendor @ ("nvidia" | "amd")) => vendor,
        Some(_) => return true,
        None => return !pool.limits.contains_key(resource),
    };
    let is_allowed = |size: &String| {
        let model = size.split('_').find(|word| MODELS.contains(word));
        pool.requirements_on(&["name", INSTANCE_TYPE]).all(|other| other.admits(Some(size)))
            && pool.requirements_on(&["gpu-name"]).all(|other| model.is_none() || other.admits(model))
    };
    let mut named = pool.requirements_on(&["name", INSTANCE_TYPE]).flat_map(Requirement::named_values).peekable();
    if named.peek().is_some() && !named.any(is_allowed) {
        return true;
    }
    pool.requirements.iter().any(|requirement| match (requirement.subject(), &requirement.test) {
        ("family", _) => !requirement.admits(Some("N")),
        ("gpu-manufacturer", _) => !requirement.admits(Some(vendor)),
        ("gpu-count", _) => !requirement.admits_a_positive_count(),
        ("gpu-name", Test::DoesNotExist) => true,
        ("name" | "series" | INSTANCE_TYPE, Test::In(sizes)) => !sizes.iter().any(|size| is_gpu_size(size, vendor)),
        _ => false,
    })
}

pub fn selects_accelerators(requirement: &Requirement, vendor: &str) -> bool {
    match (requirement.subject(), &requirement.test) {
        ("family" | "name" | "series" | INSTANCE_TYPE, Test::In(values)) => {
            values.iter().any(|value| is_gpu_size(value, vendor))
        }
        // CPU sizes carry a count of 0.
        ("gpu-count", _) => !requirement.admits(Some("0")),
        ("gpu-name" | "gpu-manufacturer", Test::In(_) | Test::Exists) => true,
        _ => false,
    }
}

fn is_gpu_size(size: &str, vendor: &str) -> bool {
    let size = size.to_lowercase();
    let size = size.strip_prefix("standard_").unwrap_or(&size);
    let is_amd = ["_v710_", "_v620_", "_mi300x_"].iter().any(|model| size.contains(model));
    size.starts_with('n') && !(is_amd && vendor != "amd")
}

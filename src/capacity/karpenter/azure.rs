//! AKS pools. There is no table of VM sizes; the N family is the one with GPUs.

use super::NodePool;
use crate::capacity::accelerator;
use crate::capacity::requirement::{INSTANCE_TYPE, Requirement, Test};

pub fn rules_out(pool: &NodePool, resource: &str) -> bool {
    let vendor = match accelerator::hardware_vendor(resource) {
        Some(vendor @ ("nvidia" | "amd")) => vendor,
        Some(_) => return true,
        None => return !pool.limits.contains_key(resource),
    };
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

//! The accelerators that are known by name.

pub const NVIDIA: &str = "nvidia.com/gpu";
pub const NEURON_CORE: &str = "aws.amazon.com/neuroncore";

/// Each resource that counts whole devices, with its vendor as node labels spell it.
const KNOWN: [(&str, &str); 7] = [
    (NVIDIA, "nvidia"),
    ("amd.com/gpu", "amd"),
    ("google.com/tpu", "google"),
    ("aws.amazon.com/neuron", "aws"),
    ("habana.ai/gaudi", "habana"),
    ("gpu.intel.com/i915", "intel"),
    ("gpu.intel.com/xe", "intel"),
];

/// The drivers of dynamic resource allocation whose devices are those of a resource.
const DRIVERS: [(&str, &str); 4] = [
    ("gpu.nvidia.com", NVIDIA),
    ("gpu.amd.com", "amd.com/gpu"),
    ("tpu.google.com", "google.com/tpu"),
    ("neuron.aws.com", "aws.amazon.com/neuron"),
];

pub fn of_driver(driver: &str) -> Option<&'static str> {
    DRIVERS.iter().find_map(|(name, resource)| (*name == driver).then_some(*resource))
}

/// The taints that nodes with `resource` usually have. One that counts parts lies on nodes tainted for the whole.
pub fn taints(resource: &str) -> impl Iterator<Item = &str> {
    let whole = known().find(|whole| vendor(resource).is_none() && vendor(whole) == hardware_vendor(resource));
    std::iter::once(resource).chain(whole)
}

/// The vendor whose whole devices `resource` counts.
pub fn vendor(resource: &str) -> Option<&'static str> {
    KNOWN.iter().find_map(|(name, vendor)| (*name == resource).then_some(*vendor))
}

/// Whether `resource` counts parts of NVIDIA GPUs, which then leave `nvidia.com/gpu`.
pub fn is_nvidia_partition(resource: &str) -> bool {
    resource.strip_prefix("nvidia.com/").is_some_and(|name| name.starts_with("mig-") || name.ends_with(".shared"))
}

/// The vendor whose hardware is behind `resource`, in whatever unit it counts.
pub fn hardware_vendor(resource: &str) -> Option<&'static str> {
    match resource {
        NEURON_CORE => Some("aws"),
        _ if is_nvidia_partition(resource) => Some("nvidia"),
        _ => vendor(resource),
    }
}

/// Whether `resource` counts accelerators, or parts of them.
pub fn is_known(resource: &str) -> bool {
    hardware_vendor(resource).is_some()
}

pub fn known() -> impl Iterator<Item = &'static str> {
    KNOWN.into_iter().map(|(resource, _)| resource)
}

//! GKE makes node pools for pods that wait, and deletes them once empty. No object shows its limits.

use kube::ResourceExt;
use kube::api::DynamicObject;
use serde_json::Value;

use super::accelerator;
use super::gke;
use super::group::{Groups, Share};
use super::node::NodeLabels;
use crate::base::Bound;
use crate::base::json::ValueExt;

/// The source that stands for node auto-provisioning. It is a key of the history.
pub(super) const AUTO_PROVISIONING: &str = "auto-provisioning";
const CLASS_LABEL: &str = "cloud.google.com/compute-class";
const POOL_LABEL: &str = "cloud.google.com/gke-nodepool";
const NVIDIA: &str = "nvidia";
const GOOGLE: &str = "google";
/// The machine families that come with their GPUs.
const GPU_FAMILIES: [&str; 6] = ["a2", "a3", "a4", "a4x", "g2", "g4"];

/// A ComputeClass for which pools with accelerators are made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ComputeClass {
    /// As `ComputeClass/NAME`.
    pub(super) name: String,
    vendors: Vec<&'static str>,
}

impl ComputeClass {
    pub fn read(object: &DynamicObject) -> Option<Self> {
        let spec = &object.data["spec"];
        let makes_pools = spec["nodePoolAutoCreation"]["enabled"] == true || spec["autopilot"]["enabled"] == true;
        let vendors: Vec<_> = spec["priorities"].items().filter_map(vendor).collect();
        if !makes_pools || vendors.is_empty() {
            return None;
        }
        Some(Self { name: format!("ComputeClass/{}", object.name_any()), vendors })
    }
}

fn vendor(priority: &Value) -> Option<&'static str> {
    let machine = priority["machineType"].as_str().unwrap_or(priority["machineFamily"].text());
    let family = machine.split('-').next().unwrap_or_default();
    if priority["gpu"].is_object() || GPU_FAMILIES.contains(&family) {
        Some(NVIDIA)
    } else if priority["tpu"].is_object() || family.starts_with("ct") || family.starts_with("tpu") {
        Some(GOOGLE)
    } else {
        None
    }
}

/// Whether one of them is a pool that auto-provisioning has made.
pub(super) fn shows_auto_provisioning(groups: &Groups) -> bool {
    groups.keys().filter_map(|group| gke::base_name(group)).any(|name| name.contains("-nap-"))
}

/// That of the pools yet to be made: for a class, or else by auto-provisioning.
pub(super) fn share(class: Option<&ComputeClass>, resource: &str, labels: &NodeLabels) -> Share {
    let vendors = class.map_or(&[NVIDIA, GOOGLE][..], |class| &class.vendors);
    let is_of_another_class =
        |wanted: &String| class.is_some_and(|class| class.name != format!("ComputeClass/{wanted}"));
    let may_give = accelerator::vendor(resource).is_some_and(|vendor| vendors.contains(&vendor))
        && labels.get(POOL_LABEL).is_none_or(|pool| pool.starts_with("nap-"))
        && !labels.get(CLASS_LABEL).is_some_and(is_of_another_class);
    if may_give {
        Share::between(
            Bound::ZERO,
            Bound::Unbounded,
            "GKE makes pools on demand, under limits that no object shows; gpuCapacity can state them".to_owned(),
        )
    } else {
        Share::exactly(Bound::ZERO, format!("it makes no such pool with {resource}"))
    }
}

//! A pod's PriorityClass. Kueue takes a Workload's priority from it, unless a label names one of its own.

use kube::ResourceExt;
use kube::api::DynamicObject;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PodPriorityClass {
    pub name: String,
    pub value: i64,
    pub is_default: bool,
}

impl PodPriorityClass {
    pub fn read(object: &DynamicObject) -> Self {
        Self {
            name: object.name_any(),
            value: object.data["value"].as_i64().unwrap_or_default(),
            is_default: object.data["globalDefault"] == true,
        }
    }
}

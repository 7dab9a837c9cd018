//! Accelerators that are published through dynamic resource allocation instead of on the Node.

use std::collections::BTreeMap;
use std::sync::Arc;

use kube::ResourceExt;
use kube::api::DynamicObject;
use serde_json::Value;

use super::accelerator;
use crate::base::json::ValueExt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    driver: String,
    node: String,
    pool: String,
    generation: i64,
    whole_devices: u64,
}

impl Slice {
    pub fn read(object: &DynamicObject) -> Self {
        let spec = &object.data["spec"];
        // MIG slices and pass-through views are the same hardware again.
        let is_whole = |device: &&Value| {
            let attributes = &device.get("basic").unwrap_or(device)["attributes"];
            !matches!(attributes["type"]["string"].text(), "mig" | "vfio")
        };
        Self {
            driver: spec["driver"].text().to_owned(),
            node: spec["nodeName"].text().to_owned(),
            pool: spec["pool"]["name"].text().to_owned(),
            generation: spec["pool"]["generation"].as_i64().unwrap_or_default(),
            whole_devices: spec["devices"].items().filter(is_whole).count() as u64,
        }
    }
}

/// A DeviceClass whose devices are those of a resource: the one that it names, or else that of its driver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    pub name: String,
    pub resource: String,
    /// Its name and each text in its selectors. The driver is among them.
    words: Vec<String>,
}

impl Class {
    pub fn read(object: &DynamicObject) -> Option<Self> {
        let spec = &object.data["spec"];
        let expressions = || spec["selectors"].items().map(|selector| selector["cel"]["expression"].text());
        let literals = expressions().flat_map(|expression| expression.split(['\'', '"']).skip(1).step_by(2));
        let words: Vec<_> = literals.map(str::to_owned).chain([object.name_any()]).collect();
        let is_of_parts = expressions().any(|expression| {
            let compact = expression.replace('"', "'").replace(' ', "");
            ["=='mig'", "in['mig']", ".profile"].iter().any(|sign| compact.contains(sign))
        });
        let of_driver = if is_of_parts { None } else { words.iter().find_map(|word| accelerator::of_driver(word)) };
        let resource = spec["extendedResourceName"].as_str().or(of_driver)?.to_owned();
        Some(Self { name: object.name_any(), resource, words })
    }

    fn selects(&self, driver: &str) -> bool {
        self.words.iter().any(|word| word == driver)
    }
}

/// Whether this driver's devices count as `resource`.
pub(super) fn serves(classes: &[Arc<Class>], driver: &str, resource: &str) -> bool {
    classes.iter().any(|class| class.resource == resource && class.selects(driver))
}

/// The devices on each node that serve `resource`.
pub(super) fn by_node<'a>(slices: &'a [Arc<Slice>], classes: &[Arc<Class>], resource: &str) -> BTreeMap<&'a str, u64> {
    let slices = || slices.iter().filter(|slice| serves(classes, &slice.driver, resource));
    let mut newest = BTreeMap::new();
    for slice in slices() {
        let generation = newest.entry((&slice.driver, &slice.pool)).or_insert(slice.generation);
        *generation = slice.generation.max(*generation);
    }
    let mut counts = BTreeMap::new();
    for slice in slices().filter(|slice| newest.get(&(&slice.driver, &slice.pool)) == Some(&slice.generation)) {
        *counts.entry(slice.node.as_str()).or_default() += slice.whole_devices;
    }
    counts
}

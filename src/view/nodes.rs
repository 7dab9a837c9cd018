//! The accelerators that quota takes for free, and that are not.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::viewer::Viewer;
use crate::base::Quantity;
use crate::capacity::accelerator;
use crate::explain;
use crate::kueue::submission::WorkName;

/// Held by pods that go through no queue.
#[derive(Debug, Serialize, Deserialize)]
pub struct HeldOutside {
    pub resource: String,
    pub amount: Quantity,
    /// As far as the reader may see it, largest first.
    pub work: Vec<WorkName>,
}

/// On nodes that are cordoned or not ready.
#[derive(Debug, Serialize, Deserialize)]
pub struct Unavailable {
    pub resource: String,
    pub amount: Quantity,
    pub nodes: usize,
}

/// `None` if the pods cannot be read.
pub fn held_outside(viewer: Viewer<'_>) -> Option<Vec<HeldOutside>> {
    let scene = viewer.scene;
    let pods = scene.queues.facts.pods.as_ref()?.iter().map(|pod| &**pod);
    let pods: Vec<_> = pods.filter(|pod| !pod.devices.is_empty() && explain::is_outside_queues(scene, pod)).collect();
    let resources: BTreeSet<_> = pods.iter().flat_map(|pod| &pod.devices).map(|(resource, _)| &**resource).collect();
    let sum_up = |resource: &str| {
        let held = explain::held_by(scene, pods.iter().copied(), resource);
        HeldOutside {
            resource: resource.to_owned(),
            amount: held.iter().map(|(_, amount)| *amount).sum(),
            work: held.into_iter().map(|(work, _)| work).filter(|work| viewer.reader.sees(&work.namespace)).collect(),
        }
    };
    Some(resources.into_iter().filter(|resource| accelerator::is_known(resource)).map(sum_up).collect())
}

/// `None` if the nodes cannot be read.
pub fn unavailable(viewer: Viewer<'_>) -> Option<Vec<Unavailable>> {
    let mut sums: BTreeMap<&str, (Quantity, usize)> = BTreeMap::new();
    let nodes = viewer.scene.queues.facts.fleet.as_ref()?.nodes.iter().filter(|node| !node.is_available());
    for (resource, amount) in nodes.flat_map(|node| node.accelerators()) {
        let (sum, count) = sums.entry(resource).or_default();
        *sum += amount;
        *count += 1;
    }
    Some(
        sums.into_iter()
            .map(|(resource, (amount, nodes))| Unavailable { resource: resource.to_owned(), amount, nodes })
            .collect(),
    )
}

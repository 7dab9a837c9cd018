//! Whether any node could ever take a set of pods. Quota says nothing of that.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::queues::Queue;
use super::scene::Scene;
use super::why::NoNode;
use crate::base::Quantity;
use crate::base::taint::Taint;
use crate::capacity::node::Node;
use crate::capacity::{self, CapacityHistory, Fleet, accelerator};
use crate::kueue::queue::Flavor;
use crate::quota::PodSet;

/// Pods, with the flavors that Kueue has yet to choose from for them.
pub(super) struct Seeker<'a> {
    pub pods: &'a PodSet,
    /// For each resource group.
    choices: Vec<Vec<&'a Flavor>>,
}

impl<'a> Seeker<'a> {
    /// `queue` is `None` for a pod that exists, and so has its flavors' labels and tolerations.
    pub fn new(scene: &'a Scene<'_>, queue: Option<Queue<'_>>, pods: &'a PodSet) -> Self {
        let mut choices = queue.map(|queue| scene.queues.flavors(queue).choices(pods)).unwrap_or_default();
        choices.retain(|flavors| !flavors.is_empty());
        Self { pods, choices }
    }

    pub fn has_topology(&self) -> bool {
        self.choices.iter().any(|flavors| flavors.iter().all(|flavor| flavor.topology_name.is_some()))
    }

    /// Whether one of the pods could run there, were it empty.
    pub fn suits(&self, node: &Node) -> bool {
        self.has_room_on(node) && self.selects(node) && self.untolerated(node).is_none()
    }

    fn has_room_on(&self, node: &Node) -> bool {
        self.pods.each.iter().all(|(resource, needed)| node.room(resource).is_none_or(|room| *needed <= room))
    }

    fn selects(&self, node: &Node) -> bool {
        self.pods.selects(|key| Some(node.labels.get(key)))
            && self
                .choices
                .iter()
                .all(|flavors| flavors.iter().any(|flavor| node.labels.contains_all(&flavor.node_labels)))
    }

    fn untolerated<'n>(&self, node: &'n Node) -> Option<&'n Taint> {
        // Kueue places by topology before there is a pod, and so before its RuntimeClass adds any.
        if self.pods.has_runtime_class && !self.choices.is_empty() && !self.has_topology() {
            return None;
        }
        let added = || self.choices.iter().flatten().flat_map(|flavor| &flavor.tolerations);
        node.lasting_taints().find(|taint| !taint.is_tolerated_by(self.pods.tolerations.iter().chain(added())))
    }

    /// The most of them that one domain of their required level holds, or else all nodes, if each holds so many.
    pub fn most_together<'n>(&self, holding: impl Iterator<Item = (&'n Node, u64)>) -> u64 {
        let mut domains: BTreeMap<_, u64> = BTreeMap::new();
        for (node, count) in holding {
            if let Some(domain) = self.pods.required_level().map_or(Some(""), |level| node.labels.get(level)) {
                domains.entry(domain).and_modify(|sum| *sum = sum.saturating_add(count)).or_insert(count);
            }
        }
        domains.into_values().max().unwrap_or_default()
    }
}

/// How many times `each` goes into `room`.
pub(super) fn copies(room: Quantity, each: Quantity) -> u64 {
    room.nanos().checked_div(each.nanos()).and_then(|copies| copies.try_into().ok()).unwrap_or(u64::MAX)
}

/// The cluster's nodes, if the queue's work runs on them and their accelerators are counted there.
pub(super) fn fleet<'s>(scene: &Scene<'s>, queue: Option<Queue<'_>>) -> Option<&'s Fleet> {
    // An admission check may bring nodes, or send the work to another cluster.
    let may_run_elsewhere = queue.is_some_and(|queue| queue.live.spec.admission_checks().next().is_some());
    if may_run_elsewhere {
        return None;
    }
    scene.queues.facts.fleet.as_ref().filter(|fleet| fleet.slices.is_empty())
}

/// `None` wherever there is doubt. `queue` is as for [`Seeker::new`].
pub(super) fn none_fits(scene: &Scene<'_>, queue: Option<Queue<'_>>, pods: &PodSet) -> Option<NoNode> {
    if scene.queues.facts.has_stated_capacity || pods.count == 0 {
        return None;
    }
    let fleet = fleet(scene, queue)?;
    scene.memo.no_nodes.get_or(queue.map(|queue| queue.id), pods, || {
        let seeker = Seeker::new(scene, queue, pods);
        if fleet.may_grow() { above_any_possible(fleet, &seeker) } else { on_live_nodes(fleet, &seeker) }
    })
}

/// Of a node that is yet to come, only the number of its accelerators can be told.
fn above_any_possible(fleet: &Fleet, seeker: &Seeker<'_>) -> Option<NoNode> {
    if fleet.nodes.iter().any(|node| seeker.has_room_on(node)) {
        return None;
    }
    seeker.pods.each.iter().filter(|(resource, _)| accelerator::is_known(resource)).find_map(|(resource, needed)| {
        let survey = capacity::survey(fleet, resource, &CapacityHistory::default(), Timestamp::UNIX_EPOCH);
        let most = Quantity::whole(survey.largest_node.finite().filter(|most| *most > 0)?);
        (*needed > most).then(|| NoNode::TooLarge { resource: resource.to_string(), needed: *needed, most })
    })
}

fn on_live_nodes(fleet: &Fleet, seeker: &Seeker<'_>) -> Option<NoNode> {
    let pods = seeker.pods;
    let all = || fleet.nodes.iter().map(|node| &**node);
    if all().any(|node| seeker.suits(node)) {
        let level = pods.required_level()?;
        let held = |node: &Node| {
            pods.each
                .iter()
                .filter_map(|(resource, each)| Some(copies(node.room(resource)?, *each)))
                .min()
                .unwrap_or(u64::MAX)
        };
        let most = seeker.most_together(all().filter(|node| seeker.suits(node)).map(|node| (node, held(node))));
        return (most < pods.count).then(|| NoNode::DomainTooSmall { level: level.to_owned(), pods: pods.count, most });
    }
    // A device plugin that has not started yet looks just like that.
    let is_nowhere = |resource: &str| all().all(|node| node.room(resource) == Some(Quantity::ZERO));
    if fleet.nodes.is_empty() || pods.each.iter().any(|(resource, _)| is_nowhere(resource)) {
        return None;
    }
    let selected: Vec<_> = all().filter(|node| seeker.selects(node)).collect();
    if selected.is_empty() {
        return Some(NoNode::Unselected);
    }
    if let Some(taint) =
        selected.iter().filter(|node| seeker.has_room_on(node)).find_map(|node| seeker.untolerated(node))
    {
        return Some(NoNode::Tainted { key: taint.key.clone() });
    }
    let too_large = pods.each.iter().rev().find_map(|(resource, needed)| {
        let most = selected.iter().map(|node| node.room(resource)).collect::<Option<Vec<_>>>()?.into_iter().max()?;
        (*needed > most).then(|| NoNode::TooLarge { resource: resource.to_string(), needed: *needed, most })
    });
    Some(too_large.unwrap_or(NoNode::TooLargeTogether))
}

//! What is on the nodes now, and why that leaves no room for pods whose quota is there.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::nodes::{self, Seeker, copies};
use super::queues::{Access, Queue};
use super::scene::Scene;
use super::why::{CrowdedBy, Crowding};
use crate::base::Quantity;
use crate::capacity::accelerator;
use crate::capacity::node::Node;
use crate::kueue::pod_state::PodState;
use crate::kueue::submission::{Subject, WorkName};
use crate::quota::PodSet;

/// One node that the pods could run on, and what it has of their accelerator.
struct Host<'a> {
    node: &'a Node,
    occupants: Vec<&'a PodState>,
    free: Quantity,
    held_outside: Quantity,
}

/// Whether no queue counts what the pod holds.
pub fn is_outside_queues(scene: &Scene<'_>, pod: &PodState) -> bool {
    let has_quota = |subject: Subject<'_>| scene.workloads_of(subject).iter().any(|own| own.reservation.is_some());
    // Other projects put kinds of their own between a pod and what is queued.
    let is_of_unknown_maker = pod.maker().is_none_or(|maker| scene.lineage.get(maker).is_none());
    !(pod.is_leaving || scene.lineage.makers(pod).any(has_quota) || pod.has_queue_marks && is_of_unknown_maker)
}

/// By the work that made them, largest first.
pub fn held_by<'a>(
    scene: &'a Scene<'_>,
    pods: impl Iterator<Item = &'a PodState>,
    resource: &str,
) -> Vec<(WorkName, Quantity)> {
    let mut held: BTreeMap<_, Quantity> = BTreeMap::new();
    for pod in pods.filter(|pod| pod.holds(resource) > Quantity::ZERO) {
        *held.entry(scene.lineage.makers(pod).last().unwrap_or(pod.subject())).or_default() += pod.holds(resource);
    }
    let mut held: Vec<_> = held.into_iter().map(|(work, amount)| (work.into(), amount)).collect();
    held.sort_by_key(|(_, amount)| Reverse(*amount));
    held
}

/// `None` if their accelerators are not what is in the way, or the nodes are simply full.
pub(super) fn of(scene: &Scene<'_>, queue: Option<Queue<'_>>, pods: &PodSet) -> Option<Crowding> {
    if scene.queues.access < Access::Queues {
        return None;
    }
    let fleet = nodes::fleet(scene, queue)?;
    let (resource, each) = pods.each.iter().find(|(resource, _)| accelerator::is_known(resource))?;
    let all = scene.queues.facts.pods.as_ref()?;
    let occupants = scene.memo.occupants.get_or_init(|| {
        let mut occupants: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, pod) in all.iter().enumerate() {
            if let Some(node) = &pod.node {
                occupants.entry(node.clone()).or_default().push(index);
            }
        }
        occupants
    });
    scene.memo.crowdings.get_or(queue.map(|queue| queue.id), pods, || {
        let seeker = Seeker::new(scene, queue, pods);
        let hosts = fleet.nodes.iter().filter(|node| seeker.suits(node)).map(|node| {
            let occupants: Vec<_> =
                occupants.get(&node.name).into_iter().flatten().map(|index| &*all[*index]).collect();
            let outside = occupants.iter().filter(|pod| is_outside_queues(scene, pod));
            Some(Host {
                node,
                free: node.room(resource)? - occupants.iter().map(|pod| pod.holds(resource)).sum(),
                held_outside: outside.map(|pod| pod.holds(resource)).sum(),
                occupants,
            })
        });
        let by = crowded_by(scene, &seeker, hosts.collect::<Option<_>>()?, resource, *each)?;
        let level = pods.required_level().map(str::to_owned);
        Some(Crowding { resource: resource.to_string(), each: *each, pods: pods.count, level, by })
    })
}

/// The first cause that would be enough to mend, or else the first that plays a part.
fn crowded_by(
    scene: &Scene<'_>,
    seeker: &Seeker<'_>,
    hosts: Vec<Host<'_>>,
    resource: &str,
    each: Quantity,
) -> Option<CrowdedBy> {
    let (mut open, mut closed): (Vec<_>, Vec<_>) = hosts.into_iter().partition(|host| host.node.is_available());
    closed.retain(|host| host.free > Quantity::ZERO);
    let fits = |rooms: &mut dyn Iterator<Item = (&Node, Quantity)>| {
        seeker.most_together(rooms.map(|(node, room)| (node, copies(room, each)))) >= seeker.pods.count
    };
    if fits(&mut open.iter().map(|host| (host.node, host.free))) {
        return None;
    }
    let unavailable = CrowdedBy::UnavailableNodes { nodes: closed.iter().map(|host| host.node.name.clone()).collect() };
    if fits(&mut open.iter().chain(&closed).map(|host| (host.node, host.free))) {
        return Some(unavailable);
    }
    let everyone = open.iter().flat_map(|host| host.occupants.iter().copied());
    let outside = held_by(scene, everyone.filter(|pod| is_outside_queues(scene, pod)), resource);
    if fits(&mut open.iter().map(|host| (host.node, host.free + host.held_outside))) {
        return Some(CrowdedBy::WorkOutside(outside));
    }
    let free: Quantity = open.iter().map(|host| host.free).sum();
    if free < each * seeker.pods.count {
        if !closed.is_empty() {
            return Some(unavailable);
        }
        return if outside.is_empty() { None } else { Some(CrowdedBy::WorkOutside(outside)) };
    }
    // The nodes that are nearest to being empty are those that it would get first.
    open.sort_by_key(|host| Reverse(host.free));
    let nearest = open.iter().filter(|host| !host.occupants.is_empty()).take(seeker.pods.count.try_into().ok()?);
    Some(CrowdedBy::Scattering {
        free,
        most: open.first()?.free,
        in_the_way: held_by(scene, nearest.flat_map(|host| host.occupants.iter().copied()), resource),
        has_topology: seeker.has_topology(),
    })
}

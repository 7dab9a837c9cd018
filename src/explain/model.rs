//! What is particular to a model: a Deployment whose replicas are queued one by one.

use std::collections::BTreeMap;

use super::queues::{Queue, Queues};
use super::scene::Scene;
use super::turn;
use super::why::{Asker, Obstacle, Why};
use crate::kueue::event::{GANG_EVICTION, PREEMPTION};
use crate::kueue::eviction::{Eviction, Preemption};
use crate::kueue::submission::{Form, Model, Submission};
use crate::kueue::workload::Workload;

/// Kubernetes ends the name of each replica with this many random characters.
const POD_SUFFIX: usize = 5;
/// In seconds: a replica that is made this soon after an eviction takes the place of the one evicted.
const REPLACEMENT_DELAY: i64 = 60;

/// Judges a Deployment before it is stored. An error is a reason to deny it; the rest is advice.
/// `gets_local_queue` tells whether naming a ClusterQueue is enough.
pub fn review_model<'s>(
    queues: &'s Queues<'s>,
    work: &'s Submission,
    gets_local_queue: bool,
) -> Result<Option<Why<'s>>, Why<'s>> {
    let (Some(name), Some(model)) = (work.queue.as_deref(), work.model()) else { return Ok(None) };
    queues.takes_up(work)?;
    let behind = queues.facts.bound_queue(&work.namespace, name).or(gets_local_queue.then_some(name));
    let Some(live) = behind.and_then(|behind| queues.facts.cluster_queue(behind)) else {
        return Ok(queues.route(&work.namespace, name).map(|_| None)?);
    };
    let Some(queue) = queues.open_queue(live, &work.namespace)? else { return Ok(None) };

    let charge = queues.configuration.and_then(|configuration| configuration.charge(&model.replica));
    if let Some(obstacle) = charge.as_ref().and_then(|charge| queues.never_fits(queue, charge, Asker::Replica)) {
        return Err(obstacle.into());
    }
    let from = charge.and_then(|charge| queues.awaited_window(queue, &charge));
    let window = from.map(|from| Obstacle::AwaitingWindow { queue: queue.name, from, behind: None });
    let wait = queues.stop(&work.namespace, name).or(window);
    Ok(wait.or_else(|| blocked_rollout(queues, queue, model)).map(Why::from))
}

pub(super) fn obstacle<'s>(scene: &'s Scene<'_>, work: &'s Submission) -> Option<Obstacle<'s>> {
    let model = work.model()?;
    if model.has_old_pods
        && let Some(waiting) = scene.workloads_of(work.subject()).iter().find(|workload| workload.reservation.is_none())
        && let Some(queue) = scene.queues.route_of(waiting)
        && let Some(obstacle) = blocked_rollout(&scene.queues, queue, model)
    {
        return Some(obstacle);
    }
    evicted_for_ever(scene, work)
}

fn blocked_rollout<'s>(queues: &Queues<'_>, queue: Queue<'s>, model: &Model) -> Option<Obstacle<'s>> {
    let fitting = queues.most_copies_today(queue, &*queues.charge(&model.replica)?).filter(|fitting| *fitting > 0)?;
    let enough_unavailable = model.replicas.checked_sub(fitting)? + 1;
    (model.max_unavailable? < enough_unavailable).then_some(Obstacle::RolloutBlocked {
        queue: queue.name,
        fitting,
        enough_unavailable,
    })
}

/// How many such replicas their queue could hold with its cohort idle.
pub(super) fn most_replicas(scene: &Scene<'_>, replica: &Workload) -> Option<u64> {
    let queue = scene.queues.route_of(replica)?;
    scene.queues.most_copies_ever(queue, &*scene.queues.charge_of(replica)?)
}

/// The stem of a pod's name stands for its revision.
fn stem(pod: &str) -> Option<&str> {
    pod.get(..pod.len().checked_sub(POD_SUFFIX)?)
}

/// An evicted replica is deleted with its Workload, and the next one starts from nothing.
fn evicted_for_ever(scene: &Scene<'_>, work: &Submission) -> Option<Obstacle<'static>> {
    let mut has_ready_pod: BTreeMap<&str, bool> = BTreeMap::new();
    for pod in scene.workloads_of(work.subject()).iter().filter_map(|workload| scene.lineage.get(workload.subject())) {
        *has_ready_pod.entry(stem(&pod.name)?).or_default() |= matches!(pod.form, Form::Pod { is_ready: true, .. });
    }
    let was_evicted =
        |stem: &str| scene.events_on_replicas(&work.namespace, stem).iter().any(|event| event.reason == GANG_EVICTION);
    if has_ready_pod.into_iter().any(|(stem, is_ready)| !is_ready && was_evicted(stem)) {
        return scene.queues.gang_timeout.clone().map(Obstacle::EvictedForEver);
    }
    None
}

/// Adds who took the place of the replica before it. Only an Event is left of that one.
pub(super) fn with_preemption<'s>(scene: &'s Scene<'_>, replica: &Workload, wait: Why<'s>) -> Why<'s> {
    let events = stem(replica.subject().name).map(|stem| scene.events_on_replicas(&replica.namespace, stem));
    let is_its_cause = |at: i64| (replica.created - at).abs() <= REPLACEMENT_DELAY;
    let preemptions = events.into_iter().flatten().filter(|event| event.reason == PREEMPTION && is_its_cause(event.at));
    match preemptions.max_by_key(|event| event.at) {
        Some(event) if replica.eviction.is_none() && replica.reservation.is_none() => {
            turn::after(scene, Eviction::Preempted(Preemption::read(&event.message)), true, wait)
        }
        _ => wait,
    }
}

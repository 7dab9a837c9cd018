//! What is particular to a model: a Deployment whose replicas are queued one by one.

use std::collections::BTreeMap;

use super::queues::{Queue, Queues};
use super::scene::Scene;
use super::why::{Asker, Why};
use crate::kueue::submission::{Form, Model, Submission};

/// Kubernetes ends the name of each replica with this many random characters.
const POD_SUFFIX: usize = 5;

/// Judges a Deployment before it is stored. An error is a reason to deny it; the rest is advice.
/// `gets_local_queue` tells whether naming a ClusterQueue is enough.
pub fn review_model<'s>(
    queues: &'s Queues<'s>,
    work: &'s Submission,
    gets_local_queue: bool,
) -> Result<Option<Why<'s>>, Why<'s>> {
    let (Some(name), Some(model)) = (work.queue.as_deref(), work.model()) else { return Ok(None) };
    queues.takes_up(work)?;
    let route = queues.route(&work.namespace, name);
    let behind = queues.facts.bound_queue(&work.namespace, name).or(gets_local_queue.then_some(name));
    let Some(live) = behind.and_then(|behind| queues.facts.cluster_queue(behind)) else { return route.map(|_| None) };
    let Some(queue) = queues.open_queue(Some(live), &work.namespace)? else { return Ok(None) };

    let charge = queues.configuration.and_then(|configuration| configuration.charge(&model.replica));
    if let Some(why) = charge.and_then(|charge| queues.never_fits(queue, &charge, Asker::Replica)) {
        return Err(why);
    }
    match route {
        Err(why @ Why::QueueInactive { .. }) => Ok(Some(why)),
        _ => Ok(blocked_rollout(queues, queue, model)),
    }
}

pub(super) fn obstacle<'s>(scene: &'s Scene<'_>, work: &'s Submission) -> Option<Why<'s>> {
    let model = work.model()?;
    if model.has_old_pods
        && let Some(waiting) = scene.workloads_of(work).iter().find(|workload| workload.reservation.is_none())
        && let Ok(Some(queue)) = scene.queues.route(&waiting.namespace, &waiting.local_queue)
        && let Some(why) = blocked_rollout(&scene.queues, queue, model)
    {
        return Some(why);
    }
    evicted_for_ever(scene, work)
}

fn blocked_rollout<'s>(queues: &Queues<'_>, queue: Queue<'s>, model: &Model) -> Option<Why<'s>> {
    let replica = queues.charge(&model.replica)?;
    let copies = queues.tree.most_copies(queue.id, &replica, |flavor| queues.allows(&replica, flavor))?;
    let fitting = u64::try_from(copies).ok().filter(|fitting| *fitting > 0)?;
    let enough_unavailable = model.replicas.checked_sub(fitting)? + 1;
    (model.max_unavailable? < enough_unavailable).then_some(Why::RolloutBlocked {
        queue: queue.name,
        fitting,
        enough_unavailable,
    })
}

/// An evicted replica is deleted with its Workload, and the next one starts from nothing.
fn evicted_for_ever(scene: &Scene<'_>, work: &Submission) -> Option<Why<'static>> {
    // The stem of a pod's name stands for its revision.
    let mut has_ready_pod: BTreeMap<&str, bool> = BTreeMap::new();
    for pod in scene.workloads_of(work).iter().filter_map(|workload| scene.lineage.get(workload.subject())) {
        if let Some(stem) = pod.name.len().checked_sub(POD_SUFFIX).and_then(|end| pod.name.get(..end)) {
            *has_ready_pod.entry(stem).or_default() |= matches!(pod.form, Form::Pod { is_ready: true, .. });
        }
    }
    let was_evicted = |stem: &str| {
        let prefix = format!("pod-{stem}");
        let next = scene.gang_evicted.range((work.namespace.as_str(), prefix.as_str())..).next();
        next.is_some_and(|(namespace, name)| *namespace == work.namespace && name.starts_with(&prefix))
    };
    if has_ready_pod.into_iter().any(|(stem, is_ready)| !is_ready && was_evicted(stem)) {
        return scene.queues.gang_timeout.clone().map(Why::EvictedForEver);
    }
    None
}

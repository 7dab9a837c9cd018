//! What keeps work from ever being admitted, until someone changes something.

use super::model;
use super::queues::{Access, Queues};
use super::scene::Scene;
use super::why::{Asker, Cause, Why};
use crate::kueue::submission::Submission;
use crate::kueue::workload::Workload;
use crate::object::{Key, Kind};

pub fn of_submission<'s>(scene: &'s Scene<'_>, work: &'s Submission) -> Option<Why<'s>> {
    let workloads = scene.workloads_of(work);
    let seen = if workloads.is_empty() {
        before_workload(&scene.queues, work).err()
    } else {
        let mut waiting = workloads.iter().filter(|workload| workload.reservation.is_none());
        waiting.find_map(|workload| of_workload(scene, workload)).or_else(|| model::obstacle(scene, work))
    };
    let is_waiting = workloads.is_empty() || workloads.iter().any(|workload| !workload.is_admitted());
    if seen.is_none() && is_waiting { reported(scene, work) } else { seen }
}

pub fn of_workload<'s>(scene: &'s Scene<'_>, workload: &'s Workload) -> Option<Why<'s>> {
    match scene.smaller_self(workload) {
        Some(_) => in_queue(&scene.queues, workload, Asker::Grown).map(|why| Why::Growing(why.into())),
        None => in_queue(&scene.queues, workload, Asker::Work),
    }
}

fn in_queue<'s>(queues: &'s Queues<'s>, workload: &'s Workload, asker: Asker) -> Option<Why<'s>> {
    if !workload.is_active {
        return Some(Why::Deactivated { workload: &workload.name });
    }
    let queue = match queues.route(&workload.namespace, &workload.local_queue) {
        Ok(queue) => queue,
        Err(obstacle) => return Some(obstacle),
    };
    if let Some(fault) = workload.claims.certain_fault(queue.is_some_and(|queue| queue.live.spec.is_strict())) {
        return Some(Why::ClaimRejected { fault, kueue_says: workload.pending_message.as_deref()? });
    }
    queues.never_fits(queue?, &*queues.charge_of(workload)?, asker)
}

fn before_workload<'s>(queues: &Queues<'s>, work: &'s Submission) -> Result<(), Why<'s>> {
    let Some(queue) = &work.queue else { return Ok(()) };
    queues.takes_up(work)?;
    queues.route(&work.namespace, queue)?;
    let exists = |class: &str| queues.facts.objects.contains_key(&Key::cluster(Kind::WorkloadPriorityClass, class));
    match &work.priority_class {
        Some(class) if queues.access == Access::Cluster && !exists(class) => Err(Why::PriorityClassNotFound(class)),
        _ => Ok(()),
    }
}

fn reported<'s>(scene: &'s Scene<'_>, work: &Submission) -> Option<Why<'s>> {
    let (events, workloads) = (scene.events.get(work.uid.as_str())?, scene.workloads_of(work));
    let lacks_only_room =
        |workload: &&Workload| workload.pending_message.as_ref().is_some_and(|words| words.contains("unused quota"));
    // An Event outlasts its cause.
    let is_outdated = |cause: Cause| match cause {
        Cause::QueueNotFound | Cause::QueueInactive | Cause::Deactivated | Cause::ClaimRejected => {
            scene.queues.access == Access::Namespace
        }
        Cause::NamespaceNotQueued | Cause::IntegrationDisabled | Cause::PriorityClassNotFound => !workloads.is_empty(),
        Cause::RolloutBlocked => work.model().is_some_and(|model| !model.has_old_pods),
        _ => workloads.iter().any(lacks_only_room),
    };
    events.iter().find_map(|event| {
        let cause = serde_json::from_value(event.reason.as_str().into()).ok()?;
        (!is_outdated(cause)).then_some(Why::Reported { cause, message: &event.message })
    })
}

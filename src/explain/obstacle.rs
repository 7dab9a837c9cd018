//! What keeps a Workload from being admitted, or its pods from being placed, however long it waits.

use super::cause::Cause;
use super::queues::Access;
use super::scene::Scene;
use super::why::{Asker, Obstacle, Start, Why};
use super::{limits, line, nodes};
use crate::kueue::submission::Submission;
use crate::kueue::workload::{Gate, Workload};

/// For one that holds no quota. What only a person can mend comes before what is waited out.
pub fn of<'s>(scene: &'s Scene<'_>, workload: &'s Workload) -> Option<Why<'s>> {
    if let Some(obstacle) = set_aside(scene, workload) {
        return Some(obstacle.into());
    }
    let lasting = match scene.smaller_self(workload) {
        Some(_) => in_queue(scene, workload, Asker::Grown).map(|why| Why::Growing(why.into())),
        None => in_queue(scene, workload, Asker::Work),
    };
    lasting
        .or_else(|| limits::bar(scene, workload).map(Why::from).filter(Why::is_stuck))
        .or_else(|| passing(scene, workload).map(Why::from))
}

fn passing<'s>(scene: &'s Scene<'_>, workload: &'s Workload) -> Option<Obstacle<'s>> {
    if let Some(by) = &workload.gated_by {
        return Some(Obstacle::AdmissionGated(by));
    }
    let queues = &scene.queues;
    queues
        .stop(&workload.namespace, &workload.local_queue)
        .or_else(|| limits::quota_to_come(queues, queues.route_of(workload)?, workload))
        .or_else(|| limits::bar(scene, workload))
        .or_else(|| match workload.gate {
            Some(gate) if !workload.is_active => Some(Obstacle::AtGate(gate)),
            _ => line::behind_window(scene, queues.route_of(workload)?, workload),
        })
}

fn set_aside<'s>(scene: &'s Scene<'_>, workload: &'s Workload) -> Option<Obstacle<'s>> {
    let cause = workload.deactivation()?;
    if workload.has_timed_out() || workload.gate.is_none() {
        return Some(Obstacle::Deactivated { workload: &workload.name, cause });
    }
    match scene.lineage.holder(workload) {
        Some(work) => Some(Obstacle::Held { work: work.subject() }),
        None => workload.gate.filter(|gate| *gate == Gate::Held).map(Obstacle::AtGate),
    }
}

fn in_queue<'s>(scene: &'s Scene<'_>, workload: &'s Workload, asker: Asker) -> Option<Why<'s>> {
    let queue = match scene.queues.route(&workload.namespace, &workload.local_queue) {
        Ok(queue) => queue,
        Err(obstacle) => return Some(obstacle.into()),
    };
    if let Some(obstacle) = scene.queues.turns_down(queue, workload, asker) {
        return Some(obstacle.into());
    }
    let queue = queue?;
    if let Some(lack) = workload.demand.pod_sets.iter().find_map(|pods| nodes::none_fits(scene, Some(queue), pods)) {
        return Some(Start::NoNode(lack).into());
    }
    Some(Obstacle::BehindStuckWork { queue: queue.name, blocker: line::blocker(scene, queue, workload)? }.into())
}

/// What the operator has said in an Event, for someone who cannot see the queues while it is down.
pub fn reported<'s>(scene: &'s Scene<'_>, work: &'s Submission) -> Option<Why<'s>> {
    let workloads = scene.workloads_of(work.subject());
    // An Event outlasts its cause, and some causes can be seen from the namespace.
    let holds = |cause: Cause| match cause {
        Cause::QueueNotFound | Cause::QueueInactive | Cause::Deactivated | Cause::ClaimRejected => {
            scene.queues.access == Access::Submissions
        }
        Cause::NamespaceNotQueued | Cause::IntegrationDisabled | Cause::PriorityClassNotFound => workloads.is_empty(),
        Cause::RolloutBlocked => work.model().is_some_and(|model| model.has_old_pods),
        Cause::QueueClosed
        | Cause::ResourceNotCovered
        | Cause::NoMatchingFlavor
        | Cause::ExceedsQuota
        | Cause::CannotGrow
        | Cause::GangTimeout => !workloads.iter().any(|workload| workload.says(&["unused quota"]).is_some()),
        _ => false,
    };
    scene.events_on(work).filter(|event| event.is_ours).find_map(|event| {
        let cause = serde_json::from_value(event.reason.as_str().into()).ok()?;
        holds(cause).then_some(Why::Reported { cause, message: &event.message })
    })
}

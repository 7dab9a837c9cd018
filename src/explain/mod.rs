//! Why work waits. It is pure, and behind the Events, the Deployment webhook and `wq why` alike.
//!
//! Work first has to get past every *obstacle*, which only a person can remove. After that it is
//! waiting its *turn*, and once admitted its pods still have to *start*. Each answer is a [`Why`].

mod model;
mod obstacle;
mod queues;
mod scene;
mod start;
#[cfg(test)]
mod tests;
mod turn;
mod why;
mod wording;

pub use model::review_model;
pub use queues::{Access, Queues};
pub use scene::Scene;
pub use why::{Cause, Outlook, Why};
pub use wording::UNCOUNTED_CLAIMS;

use crate::kueue::claims::Claims;
use crate::kueue::submission::Submission;
use crate::kueue::workload::Workload;

/// All the work that is stuck.
pub fn stuck<'s>(scene: &'s Scene<'_>) -> Vec<(&'s Submission, Why<'s>)> {
    if scene.queues.lacks_kueue() {
        return Vec::new();
    }
    scene.lineage.roots().filter_map(|work| Some((work, obstacle::of_submission(scene, work)?))).collect()
}

/// The admitted work that holds devices which no quota counts.
pub fn with_uncounted_claims<'s>(scene: &'s Scene<'_>) -> impl Iterator<Item = &'s Submission> {
    let has_some = |workload: &&Workload| workload.is_admitted() && workload.claims != Claims::None;
    let roots = scene.queues.ignores_claims.then(|| scene.lineage.roots()).into_iter().flatten();
    roots.filter(move |work| scene.workloads_of(work).iter().any(has_some))
}

pub fn submission<'s>(scene: &'s Scene<'_>, work: &'s Submission) -> Why<'s> {
    if work.is_over {
        return Why::Finished;
    }
    if !scene.queues.lacks_kueue()
        && let Some(obstacle) = obstacle::of_submission(scene, work)
    {
        return obstacle;
    }
    let (admitted, waiting): (Vec<&Workload>, Vec<_>) =
        scene.workloads_of(work).iter().partition(|own| own.is_admitted());
    match (waiting.into_iter().min_by_key(|own| own.queued_at), admitted.first(), work.model()) {
        (Some(next), Some(_), Some(model)) => {
            Why::NextReplica { admitted: admitted.len(), wanted: model.replicas, then: turn::of(scene, next).into() }
        }
        (Some(next), ..) => turn::of(scene, next),
        (None, Some(admitted), _) => start::of(scene, admitted, work.subject()),
        (None, None, _) => without_workload(&scene.queues, work),
    }
}

pub fn workload<'s>(scene: &'s Scene<'_>, workload: &'s Workload) -> Why<'s> {
    if workload.is_admitted() {
        return start::of(scene, workload, workload.subject());
    }
    obstacle::of_workload(scene, workload).unwrap_or_else(|| turn::of(scene, workload))
}

fn without_workload(queues: &Queues<'_>, work: &Submission) -> Why<'static> {
    if work.queue.is_none() {
        Why::NamesNoQueue
    } else if queues.lacks_kueue() {
        Why::NoKueue { is_suspended: work.is_suspended && !work.integration.queues_pods() }
    } else if work.is_scaled_to_zero() {
        Why::ScaledToZero
    } else if queues.access == Access::Submissions {
        Why::OutOfSight
    } else if queues.facts.manager().is_some_and(|(_, manager)| manager.available == 0) {
        Why::KueueIsDown
    } else {
        Why::NoWorkloadYet
    }
}

//! Why work waits. It is pure, and behind the Events, the Deployment webhook and `wq why` alike.
//!
//! Work goes through four steps, and is explained by the first that it has not passed. At its *entry* it
//! gets a Workload. That has to be clear of every *obstacle*, and then waits its *turn*. Once it is
//! admitted, its pods have to *start*. Each answer is a [`Why`], which a [`Reader`] puts into words.

mod cause;
mod crowding;
mod entry;
mod estimate;
mod flavors;
mod holders;
mod limits;
pub mod line;
mod memo;
mod model;
mod nodes;
mod obstacle;
mod outlook;
mod preview;
mod queues;
mod scene;
mod start;
#[cfg(test)]
mod tests;
mod turn;
mod way;
mod why;
mod wording;

pub use cause::{Cause, Outlook};
pub use crowding::{held_by, is_outside_queues};
pub use estimate::{Estimate, Estimates};
pub use model::review_model;
pub use preview::{Rejections, preview};
pub use queues::{Access, Queues};
pub use scene::Scene;
pub use why::{Entry, Why};
pub use wording::{Reader, UNCOUNTED_CLAIMS};

use self::why::Obstacle;
use crate::kueue::claims::Claims;
use crate::kueue::submission::Submission;
use crate::kueue::workload::Workload;

/// All the work that its author should hear about: what is stuck, has timed out, or runs past its queue by mistake.
pub fn troubled<'s>(scene: &'s Scene<'_>) -> Vec<(&'s Submission, Why<'s>)> {
    if scene.queues.lacks_kueue() {
        return Vec::new();
    }
    let is_trouble = |why: &Why<'_>| why.is_stuck() || matches!(why.reason(), Cause::TimedOut | Cause::LabelMisplaced);
    let mut troubled = Vec::new();
    for work in scene.lineage.roots().filter(|work| !work.is_over) {
        if let Ok(why) = out_of_line(scene, work)
            && is_trouble(&why)
        {
            troubled.push((work, despite_label(scene, work, why)));
        }
    }
    troubled
}

/// The admitted work that holds devices which no quota counts.
pub fn with_uncounted_claims<'s>(scene: &'s Scene<'_>) -> impl Iterator<Item = &'s Submission> {
    let has_some = |workload: &&Workload| workload.is_admitted() && workload.claims != Claims::Absent;
    let roots = scene.queues.ignores_claims.then(|| scene.lineage.roots()).into_iter().flatten();
    roots.filter(move |work| scene.workloads_of(work.subject()).iter().any(has_some))
}

pub fn submission<'s>(scene: &'s Scene<'_>, work: &'s Submission) -> Why<'s> {
    if work.is_over {
        return if work.has_failed { Entry::Failed } else { Entry::Finished }.into();
    }
    let why = out_of_line(scene, work).unwrap_or_else(|next| {
        let wait = turn::of(scene, next);
        let all = scene.workloads_of(work.subject());
        match (work.model(), all.iter().filter(|own| own.is_admitted()).count()) {
            (None, _) => wait,
            (Some(_), 0) => model::with_preemption(scene, next, wait),
            (Some(model), admitted) => Why::NextReplica {
                admitted,
                wanted: model.replicas,
                most: model::most_replicas(scene, next).filter(|most| *most < model.replicas),
                then: model::with_preemption(scene, next, wait).into(),
            },
        }
    });
    despite_label(scene, work, why)
}

fn despite_label<'s>(scene: &'s Scene<'_>, work: &'s Submission, why: Why<'s>) -> Why<'s> {
    match (scene.workloads_of(work.subject()), &work.queue) {
        ([own], Some(label)) if own.eviction.is_some() && own.local_queue != *label => {
            Why::LeftBehind { label, then: why.into() }
        }
        _ => why,
    }
}

pub fn workload<'s>(scene: &'s Scene<'_>, workload: &'s Workload) -> Why<'s> {
    if workload.is_admitted() {
        return start::of(scene, workload, workload.subject()).into();
    }
    if workload.reservation.is_none()
        && let Some(obstacle) = obstacle::of(scene, workload)
    {
        return obstacle;
    }
    turn::of(scene, workload)
}

/// The limit that keeps it out of the line, whatever else is in its way.
pub fn limit_on(scene: &Scene<'_>, workload: &Workload) -> Option<Cause> {
    Some(Why::from(limits::bar(scene, workload)?).reason())
}

/// Of some workloads, the one that is admitted next.
pub fn next_of<'w>(scene: &Scene<'_>, workloads: &[&'w Workload]) -> Option<&'w Workload> {
    workloads.iter().copied().filter(|own| !own.is_admitted()).min_by_key(|own| line::rank(scene, own))
}

/// A model that a limit keeps from growing still runs.
fn as_next_replica<'s>(work: &Submission, workloads: &[&Workload], why: Why<'s>) -> Why<'s> {
    let is_limit = matches!(
        why,
        Why::Obstacle(
            Obstacle::Barred { .. } | Obstacle::AtGate(_) | Obstacle::FlavorsHeld(_) | Obstacle::AwaitingWindow { .. }
        )
    );
    match (work.model(), workloads.iter().filter(|own| own.is_admitted()).count()) {
        (Some(model), admitted @ 1..) if is_limit => {
            Why::NextReplica { admitted, wanted: model.replicas, most: None, then: why.into() }
        }
        _ => why,
    }
}

/// The cause, or else the Workload that waits its turn. That takes a look at other work, which most callers can spare.
fn out_of_line<'s>(scene: &'s Scene<'_>, work: &'s Submission) -> Result<Why<'s>, &'s Workload> {
    let workloads = scene.workloads_of(work.subject());
    let reported = || if scene.queues.access < Access::Queues { obstacle::reported(scene, work) } else { None };
    let started =
        workloads.iter().find(|own| own.is_admitted()).map(|own| Why::from(start::of(scene, own, work.subject())));
    let Some(next) = next_of(scene, workloads) else {
        return Ok(match started {
            Some(why) if why.outlook() != Outlook::NotWaiting => why,
            Some(why) => model::obstacle(scene, work).map_or(why, Why::from),
            None => match entry::of(scene, work) {
                why if why.reason() == Cause::Pending => reported().unwrap_or(why),
                why => why,
            },
        });
    };
    let mut waiting = workloads.iter().filter(|workload| workload.reservation.is_none());
    let obstacle = waiting.find_map(|workload| obstacle::of(scene, workload));
    let obstacle = obstacle.map(|why| as_next_replica(work, workloads, why)).or(started.filter(Why::is_stuck));
    obstacle.or_else(|| model::obstacle(scene, work).map(Why::from)).or_else(reported).ok_or(next)
}

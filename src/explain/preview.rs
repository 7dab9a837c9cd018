//! What would become of work that is not submitted yet.

use std::borrow::Cow;

use super::queues::{Access, Queue};
use super::scene::Scene;
use super::why::{Entry, Obstacle, Turn, Why};
use super::{entry, holders, line, obstacle, start, turn};
use crate::kueue::submission::{Subject, Submission};
use crate::kueue::workload::Workload;
use crate::limits;
use crate::quota::Shortage;

/// What the API server has said to a dry run of the work, and of one of its pods.
#[derive(Clone, Copy)]
pub struct Rejections<'a> {
    pub of_work: Option<&'a str>,
    pub of_pod: Option<&'a str>,
}

/// The scene holds both `work` and `workload`, which is what Kueue would make of it, or of one replica.
pub fn preview<'s>(
    scene: &'s Scene<'_>,
    called: Subject<'s>,
    work: &'s Submission,
    workload: &'s Workload,
    rejections: Rejections<'s>,
) -> Why<'s> {
    let name = match &work.queue {
        Some(name) if !scene.queues.lacks_kueue() => name.as_str(),
        _ => return entry::of(scene, work),
    };
    let obstacle = entry::way_in(&scene.queues, work, name).err().or_else(|| {
        if work.is_held { Some(Obstacle::Held { work: called }.into()) } else { obstacle::of(scene, workload) }
    });
    // Someone who may not make a dry run has not heard the webhook.
    let facts = scene.queues.facts;
    let denial = || limits::entry::review(facts, facts.bound_queue(&work.namespace, name)?, work, None).err();
    let rejected = rejections.of_work.map(Cow::from).or_else(|| denial().map(Cow::from));
    let rejected = rejected.map(|words| Entry::Denied(words).into());
    let rejected = rejected.or(rejections.of_pod.map(|words| start::rejected_with(words).into()));
    if let Some(why) = obstacle.into_iter().chain(rejected).min_by_key(|why: &Why<'_>| !why.is_stuck()) {
        return why;
    }
    if work.is_scaled_to_zero() {
        return Entry::ScaledToZero.into();
    }
    let queue = match scene.queues.route(&work.namespace, name) {
        Ok(Some(queue)) if scene.queues.access >= Access::Queues => queue,
        _ => return Entry::OutOfSight.into(),
    };
    let wanted = work.model().map_or(1, |model| model.replicas);
    let evicts = match turn::of(scene, workload) {
        Why::Turn(Turn::Pending(_)) => false,
        Why::Turn(Turn::Short { .. }) if would_preempt(scene, queue, workload, 1) => {
            wanted == 1 || would_preempt(scene, queue, workload, wanted)
        }
        wait => return wait,
    };
    with_quota(scene, queue, workload, wanted, evicts)
}

fn would_preempt<'s>(scene: &'s Scene<'_>, queue: Queue<'_>, workload: &'s Workload, copies: u64) -> bool {
    let is_considered = !queue.live.spec.is_strict() || line::place(scene, queue, workload).number == 1;
    let of_all = |shortage: Shortage<'s>| Shortage { needed: shortage.needed * copies, ..shortage };
    let mut shortages = turn::shortages(scene, queue, workload).into_iter().map(of_all);
    is_considered && shortages.any(|shortage| holders::would_make_room(scene, queue, &shortage, workload.priority))
}

/// It, or its first replica, would get its quota. `evicts` tells whether evictions make room for all that are `wanted`.
fn with_quota<'s>(scene: &'s Scene<'_>, queue: Queue<'s>, workload: &Workload, wanted: u64, evicts: bool) -> Why<'s> {
    let Some(charge) = scene.queues.charge_of(workload) else { return Turn::Pending(None).into() };
    let now = scene.queues.most_copies_now(&scene.usage, queue, &charge).unwrap_or(u64::MAX);
    let ever = scene.queues.most_copies_ever(queue, &charge).unwrap_or(u64::MAX);
    if wanted > 1 && now < wanted && !evicts {
        return Turn::SomeWouldStart { queue: queue.name, now, ever, wanted }.into();
    }
    let checks: Vec<_> = queue.live.spec.admission_checks().collect();
    if !checks.is_empty() {
        return Turn::AdmissionChecksPending(checks).into();
    }
    let crowded = if evicts { None } else { turn::on_nodes(scene, queue, workload, wanted) };
    crowded.unwrap_or(Turn::WouldStart { queue: queue.name, evicts }.into())
}

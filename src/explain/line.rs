//! The order in which Kueue considers waiting work, and each piece's place in it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::flavors;
use super::memo::{Backlog, InLine, Line};
use super::queues::{Access, Queue, Queues};
use super::scene::Scene;
use super::why::{Asker, Obstacle, Place};
use crate::kueue::eviction::Eviction;
use crate::kueue::live::Activity;
use crate::kueue::live_configuration::LiveConfiguration;
use crate::kueue::submission::Subject;
use crate::kueue::workload::Workload;
use crate::quota::NodeId;

const MOST_NAMED: usize = 4;
const ALL_LANES: u64 = u64::MAX;

/// Lower is earlier.
pub fn rank<'w>(scene: &Scene<'_>, workload: &'w Workload) -> (Reverse<i64>, i64, &'w str) {
    rank_in(&scene.queues, workload)
}

pub(super) fn rank_in<'w>(queues: &Queues<'_>, workload: &'w Workload) -> (Reverse<i64>, i64, &'w str) {
    let goes_to_the_back = match workload.eviction.as_deref() {
        Some(Eviction::GangTimeout { .. }) => {
            !queues.configuration.is_some_and(LiveConfiguration::requeues_by_creation)
        }
        Some(Eviction::CheckRetry { .. }) => true,
        _ => false,
    };
    let since = match workload.evicted_at {
        Some(evicted_at) if goes_to_the_back => evicted_at,
        _ => workload.created,
    };
    (Reverse(workload.priority), since, &workload.uid)
}

/// `None` if it is not in line, or if the order cannot be told.
pub fn number(scene: &Scene<'_>, workload: &Workload) -> Option<usize> {
    let (line, position) = find(scene, scene.queues.route_of(workload)?, workload)?;
    Some(line.entries[position].place)
}

/// Its number is 0 where [`number`] is `None`.
pub(super) fn place<'s>(scene: &'s Scene<'_>, queue: Queue<'_>, workload: &Workload) -> Place<'s> {
    let Some((line, position)) = find(scene, queue, workload) else {
        return Place { number: 0, ahead: Vec::new() };
    };
    let own = &line.entries[position];
    let rivals = line.entries.iter().filter(|other| other.lanes & own.lanes != 0);
    let ahead = rivals.take(MOST_NAMED.min(own.place - 1)).map(|other| name(scene, other)).collect();
    Place { number: own.place, ahead }
}

/// The work ahead of it that a strict queue never gets past.
pub(super) fn blocker<'s>(scene: &'s Scene<'_>, queue: Queue<'_>, workload: &Workload) -> Option<Subject<'s>> {
    let (line, position) = find_if_strict(scene, queue, workload)?;
    Some(name(scene, &line.entries[line.blocker.filter(|blocker| *blocker < position)?]))
}

/// If a strict queue gets past the work ahead of it only once a window opens.
pub(super) fn behind_window<'s>(scene: &'s Scene<'_>, queue: Queue<'s>, workload: &Workload) -> Option<Obstacle<'s>> {
    let (line, position) = find_if_strict(scene, queue, workload)?;
    let (first, from) = line.awaiting.filter(|(first, _)| *first < position)?;
    Some(Obstacle::AwaitingWindow { queue: queue.name, from, behind: Some(name(scene, &line.entries[first])) })
}

fn find_if_strict<'s>(scene: &'s Scene<'_>, queue: Queue<'_>, workload: &Workload) -> Option<(&'s Line, usize)> {
    if queue.live.spec.is_strict() { find(scene, queue, workload) } else { None }
}

fn name<'s>(scene: &'s Scene<'_>, entry: &InLine) -> Subject<'s> {
    scene.lineage.name(&scene.queues.facts.workloads[entry.workload])
}

/// Its line, and its position in that. `None` also if the order cannot be told.
fn find<'s>(scene: &'s Scene<'_>, queue: Queue<'_>, workload: &Workload) -> Option<(&'s Line, usize)> {
    if scene.queues.access < Access::Queues || queue.live.spec.orders_by_usage() {
        return None;
    }
    let backlog = scene.memo.backlogs.get_or_init(|| backlogs(&scene.queues)).get(&queue.id)?;
    let line = backlog.line.get_or_init(|| form(scene, queue, &backlog.waiting));
    Some((line, *line.positions.get(workload.uid.as_str())?))
}

fn backlogs(queues: &Queues<'_>) -> BTreeMap<NodeId, Backlog> {
    let mut backlogs: BTreeMap<_, Backlog> = BTreeMap::new();
    for (index, workload) in queues.facts.workloads.iter().enumerate() {
        if is_considered(workload)
            && let Some(way) = queues.way(&workload.namespace, &workload.local_queue)
            && way.local.activity != Some(Activity::Held)
            && let Some(id) = way.id(&queues.tree)
        {
            backlogs.entry(id).or_default().waiting.push(index);
        }
    }
    backlogs
}

fn is_considered(workload: &Workload) -> bool {
    workload.reservation.is_none()
        && workload.is_active
        && workload.gated_by.is_none()
        && workload.eviction.as_deref().and_then(Eviction::retry_at).is_none()
}

/// A queue that is not strict passes over what does not fit an idle cohort, and work there competes only for the flavors it may have.
fn form(scene: &Scene<'_>, queue: Queue<'_>, waiting: &[usize]) -> Line {
    let queues = &scene.queues;
    let is_strict = queue.live.spec.is_strict();
    let mut waiting: Vec<_> = waiting.iter().map(|index| (*index, &*queues.facts.workloads[*index])).collect();
    waiting.retain(|(_, own)| {
        queues.way(&own.namespace, &own.local_queue).is_some_and(|way| way.is_open(queues.facts))
            && own.claims.certain_fault(is_strict).is_none()
    });
    waiting.sort_by_cached_key(|&(_, workload)| rank(scene, workload));

    let mut line = Line::default();
    let mut counts = BTreeMap::<u64, usize>::new();
    for (index, workload) in waiting {
        if queues.turns_down(Some(queue), workload, Asker::Work).is_some() {
            if !is_strict {
                continue;
            }
            line.blocker.get_or_insert(line.entries.len());
        } else if let Some(from) = queues.window_awaited_by(queue, workload) {
            if !is_strict {
                continue;
            }
            line.awaiting.get_or_insert((line.entries.len(), from));
        }
        let lanes = if is_strict { ALL_LANES } else { lanes(scene, queue, workload).unwrap_or(ALL_LANES) };
        *counts.entry(lanes).or_default() += 1;
        let place = counts.iter().filter(|(others, _)| *others & lanes != 0).map(|(_, count)| count).sum();
        line.positions.insert(workload.uid.as_str().into(), line.entries.len());
        line.entries.push(InLine { workload: index, lanes, place });
    }
    line
}

/// Of its scarcest group, which is that of its accelerators if it has any.
fn lanes(scene: &Scene<'_>, queue: Queue<'_>, workload: &Workload) -> Option<u64> {
    let (queues, tree) = (&scene.queues, &scene.queues.tree);
    let demand = queues.charge_of(workload)?;
    let scarcest = tree.groups_for(queue.id, &demand).next_back()?;
    let is_own = |name: &str| flavors::names(scarcest).any(|own| own == name) && queues.allows(queue, &demand, name);
    let all = tree.groups(queue.id).iter().flat_map(flavors::names).zip((0..u64::BITS).cycle());
    all.filter(|(name, _)| is_own(name)).map(|(_, bit)| 1 << bit).reduce(|lanes, lane| lanes | lane)
}

//! Work that can be admitted, and has to wait its turn.

use super::memo::Rivals;
use super::nodes::Seeker;
use super::queues::{Access, Queue};
use super::scene::Scene;
use super::why::{Entry, Lack, Start, Turn, Why};
use super::{crowding, holders, line};
use crate::base::Quantity;
use crate::base::labels::Labels;
use crate::kueue::eviction::Eviction;
use crate::kueue::live_configuration::LiveConfiguration;
use crate::kueue::workload::Workload;
use crate::quota::{Misfit, PodSet, Shortage};

pub fn of<'s>(scene: &'s Scene<'_>, workload: &'s Workload) -> Why<'s> {
    // Its figures are stale then: the work that holds the quota may long have ended.
    if scene.queues.is_kueue_down() {
        return Entry::KueueIsDown.into();
    }
    if workload.reservation.is_some() {
        return match &*workload.pending_checks {
            [] => Turn::Pending(None).into(),
            checks => Turn::AdmissionChecksPending(checks.iter().map(String::as_str).collect()).into(),
        };
    }
    let queue = if scene.queues.access >= Access::Queues { scene.queues.route_of(workload) } else { None };
    let wait = queue.and_then(|queue| for_quota(scene, queue, workload)).map(Why::from);
    let wait = wait.unwrap_or_else(|| despite_quota(scene, queue, workload));
    match workload.eviction.as_deref() {
        _ if scene.smaller_self(workload).is_some() => Why::Growing(wait.into()),
        None | Some(Eviction::Deactivated(_)) => wait,
        Some(eviction @ Eviction::GangTimeout { .. }) => {
            let is_short = matches!(wait, Why::Turn(Turn::Short { .. }));
            let crowded = match queue {
                Some(queue) if !is_short => on_nodes(scene, queue, workload, 1),
                _ => None,
            };
            after(scene, eviction.clone(), false, crowded.unwrap_or(wait))
        }
        Some(eviction) => after(scene, eviction.clone(), false, wait),
    }
}

pub(super) fn after<'s>(scene: &'s Scene<'_>, eviction: Eviction, is_replica: bool, then: Why<'s>) -> Why<'s> {
    let by = match &eviction {
        Eviction::Preempted(preemption) => scene.workload_of_owner(&preemption.by),
        _ => None,
    };
    Why::Evicted { eviction, by: by.map(|winner| scene.lineage.name(winner)), is_replica, then: then.into() }
}

/// What keeps it out of each flavor that it may have; empty if it fits one.
pub(super) fn shortages<'s>(scene: &'s Scene<'_>, queue: Queue<'_>, workload: &'s Workload) -> Vec<Shortage<'s>> {
    let Some(mut lacking) = scene.queues.charge_of(workload) else { return Vec::new() };
    if let Some(held) = scene.smaller_self(workload).and_then(|own| own.reservation.as_ref()) {
        for (account, amount) in &held.usage {
            lacking.to_mut().deduct(&account.resource, *amount);
        }
    }
    match scene.queues.fit_now(&scene.usage, queue, &lacking) {
        Err(Misfit::Short(shortages)) => shortages,
        _ => Vec::new(),
    }
}

fn for_quota<'s>(scene: &'s Scene<'_>, queue: Queue<'s>, workload: &'s Workload) -> Option<Turn<'s>> {
    let shortages = shortages(scene, queue, workload);
    let place = line::place(scene, queue, workload);
    let is_behind = queue.live.spec.is_strict() && place.number > 1;
    let Some(&shortage) =
        shortages.iter().find(|shortage| shortage.needed <= shortage.balance.reach).or(shortages.first())
    else {
        let is_known_to_fit = scene.queues.charge_of(workload).is_some();
        return (is_behind && is_known_to_fit).then_some(Turn::BehindOthers { queue: queue.name, place });
    };
    if !is_behind && workload.says(&["Pending the preemption", "after these preemptions"]).is_some() {
        return Some(Turn::Preempting { queue: queue.name });
    }
    let Shortage { account, needed, balance } = shortage;
    let tree = &scene.queues.tree;
    let cohort = if balance.quota.borrowing == Some(Quantity::ZERO) { queue.id } else { tree.root(queue.id) };
    let (lack, rivals) = match queue.live.declared.get(&*account.flavor) {
        Some(declared) if *declared.name == *account.resource && needed > balance.quota.nominal => {
            (Lack::AboveShare { declared: declared.nominal_quota }, Rivals::Below(cohort))
        }
        _ if balance.used + needed <= balance.quota.nominal => (
            Lack::Lent(holders::reclaim(scene, queue, &shortage, workload.priority, Quantity::ZERO)),
            Rivals::Borrowers,
        ),
        _ => match tree.limiting_cohort(&scene.usage, queue.id, account, needed) {
            Some(cohort) => (Lack::CohortLimit { cohort: tree.name(cohort) }, Rivals::Below(cohort)),
            None => (Lack::InUse { is_in_cohort: tree.cohort(queue.id).is_some() }, Rivals::Below(cohort)),
        },
    };
    let holders = holders::of(scene, queue, account, rivals);
    Some(Turn::Short { queue: queue.name, shortage: shortage.into(), lack, holders, place })
}

/// Its quota is free, or out of sight.
fn despite_quota<'s>(scene: &'s Scene<'_>, queue: Option<Queue<'s>>, workload: &'s Workload) -> Why<'s> {
    let queues = &scene.queues;
    if queues.gang_timeout.is_some() && queues.configuration.is_some_and(LiveConfiguration::blocks_admission) {
        let unready = scene.those(&scene.memo.unready, |own| own.reservation.is_some() && !own.has_ready_pods);
        let unready: Vec<_> = unready.map(|own| scene.lineage.name(own)).collect();
        if !unready.is_empty() {
            return Turn::BehindUnreadyWork(unready).into();
        }
    }
    if let Some(queue) = queue {
        if workload.says(&["Pending the preemption"]).is_some() {
            return Turn::Preempting { queue: queue.name }.into();
        }
        if workload.says(&["no longer fits after processing another workload"]).is_some() {
            return Turn::BehindLender { queue: queue.name }.into();
        }
        if workload.demand.pod_sets.iter().any(|pods| Seeker::new(scene, Some(queue), pods).has_topology())
            && let Some(crowded) = on_nodes(scene, queue, workload, 1)
        {
            return crowded;
        }
    }
    match workload.says(&["topology"]).or_else(|| twin(scene, workload)?.says(&["topology"])) {
        Some(words) => Turn::TopologyFull(words).into(),
        None => Turn::Pending(workload.pending_message.as_deref()).into(),
    }
}

/// Once Kueue has turned a Workload down, it passes over those just like it in silence.
fn twin<'s>(scene: &'s Scene<'_>, workload: &Workload) -> Option<&'s Workload> {
    let is_twin = |other: &&Workload| {
        (&other.local_queue, &other.namespace) == (&workload.local_queue, &workload.namespace)
            && other.demand.pod_sets == workload.demand.pod_sets
    };
    scene.those(&scene.memo.without_room, |other| other.says(&["topology"]).is_some()).find(is_twin)
}

/// What its pods would meet on the nodes, were so many copies of it admitted now.
pub(super) fn on_nodes<'s>(
    scene: &'s Scene<'_>,
    queue: Queue<'_>,
    workload: &Workload,
    copies: u64,
) -> Option<Why<'s>> {
    let charge = if copies == 1 { scene.queues.charge_of(workload) } else { None };
    let flavor = charge.and_then(|charge| scene.queues.first_fit(&scene.usage, queue, &charge));
    let labels: Labels = flavor.iter().flat_map(|flavor| &flavor.node_labels).collect();
    let as_admitted = |pods: &PodSet| PodSet {
        count: pods.count.saturating_mul(copies),
        node_selector: pods.node_selector.iter().chain(labels.iter()).collect(),
        ..pods.clone()
    };
    let mut pod_sets = workload.demand.pod_sets.iter().map(as_admitted);
    let crowding = pod_sets.find_map(|pods| crowding::of(scene, Some(queue), &pods))?;
    Some(Start::Crowded(crowding.into()).into())
}

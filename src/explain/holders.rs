//! Who holds the quota that work lacks, and how much of it Kueue would take from them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::memo::Rivals;
use super::queues::Queue;
use super::scene::Scene;
use super::start;
use super::why::{Holder, Reclaim, Shield};
use crate::base::Quantity;
use crate::kueue::live::Activity;
use crate::kueue::queue::Victims;
use crate::quota::{Account, NodeId, Shortage};

/// The queue's own first, and then the largest.
pub(super) fn of(scene: &Scene<'_>, queue: Queue<'_>, account: &Account, rivals: Rivals) -> Rc<[Holder]> {
    let mut known = scene.memo.holders.borrow_mut();
    known.entry((queue.id, account.clone(), rivals)).or_insert_with(|| find(scene, queue, account, rivals)).clone()
}

fn find(scene: &Scene<'_>, queue: Queue<'_>, account: &Account, rivals: Rivals) -> Rc<[Holder]> {
    let (facts, tree) = (scene.queues.facts, &scene.queues.tree);
    let is_rival = |other: NodeId| match rivals {
        Rivals::Own => other == queue.id,
        Rivals::Below(cohort) => tree.ancestry(other).any(|above| above == cohort),
        Rivals::Borrowers => {
            other != queue.id
                && tree.root(other) == tree.root(queue.id)
                && tree.balance(&scene.usage, other, account).is_none_or(|balance| balance.borrowed > Quantity::ZERO)
        }
    };
    let has_topology = facts.flavor(&account.flavor).is_some_and(|flavor| flavor.topology_name.is_some());
    let mut holders = BTreeMap::new();
    for (workload, held) in facts.workloads.iter().filter_map(|own| Some((own, own.reservation.as_ref()?))) {
        let amount: Quantity = held.usage.iter().filter(|(own, _)| own == account).map(|(_, amount)| *amount).sum();
        if amount == Quantity::ZERO || !tree.queue(&held.cluster_queue).is_some_and(is_rival) {
            continue;
        }
        let shield =
            if facts.cluster_queue(&held.cluster_queue).is_some_and(|live| live.activity == Some(Activity::Held)) {
                Some(Shield::HeldQueue)
            } else {
                (has_topology && !held.has_topology).then_some(Shield::NoTopology)
            };
        let name = scene.lineage.name(workload);
        let holder = holders.entry((name, &held.cluster_queue)).or_insert_with(|| Holder {
            work: name.into(),
            queue: held.cluster_queue.clone(),
            amount: Quantity::ZERO,
            priority: workload.priority,
            shield,
            is_stuck: workload.is_admitted() && start::of(scene, workload, workload.subject()).is_stuck(),
        });
        holder.amount += amount;
    }
    let mut holders: Vec<_> = holders.into_values().collect();
    holders.sort_by_key(|holder| (holder.queue != queue.name, Reverse(holder.amount)));
    holders.into()
}

/// Whether evicting borrowers makes room, with `freed` on top of what is free.
pub(super) fn reclaim(
    scene: &Scene<'_>,
    queue: Queue<'_>,
    shortage: &Shortage<'_>,
    priority: i64,
    freed: Quantity,
) -> Reclaim {
    let policy = queue.live.spec.preemption.reclaim_within_cohort;
    let borrowers = of(scene, queue, shortage.account, Rivals::Borrowers);
    let in_reach = || borrowers.iter().filter(|holder| may_evict(policy, priority, holder));
    let is_enough = |taken: Quantity| shortage.balance.free + freed + taken >= shortage.needed;
    if policy == Victims::Never {
        Reclaim::Off
    } else if is_enough(in_reach().filter(|holder| holder.shield.is_none()).map(|holder| holder.amount).sum()) {
        Reclaim::UnderWay
    } else {
        in_reach().find_map(|holder| holder.shield).map_or(Reclaim::OnlyFromLowerPriority, Reclaim::Shielded)
    }
}

/// Whether Kueue would evict enough for work that comes now.
pub(super) fn would_make_room(scene: &Scene<'_>, queue: Queue<'_>, shortage: &Shortage<'_>, priority: i64) -> bool {
    let Shortage { needed, balance, account } = *shortage;
    let policy = queue.live.spec.preemption.within_cluster_queue;
    let own = of(scene, queue, account, Rivals::Own);
    let victims = own.iter().filter(|holder| holder.shield.is_none() && may_evict(policy, priority, holder));
    let freed: Quantity = victims.map(|holder| holder.amount).sum();
    let stays_within_quota = balance.used - freed + needed <= balance.quota.nominal;
    needed <= balance.quota.nominal
        && (balance.free + freed >= needed
            || stays_within_quota && reclaim(scene, queue, shortage, priority, freed) == Reclaim::UnderWay)
}

/// Work that comes now is the newest, so it evicts none of equal priority.
fn may_evict(policy: Victims, priority: i64, holder: &Holder) -> bool {
    match policy {
        Victims::Never => false,
        Victims::LowerPriority | Victims::LowerOrNewerEqualPriority => holder.priority < priority,
        Victims::Any => true,
    }
}

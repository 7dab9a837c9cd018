//! Work that can be admitted, and has to wait its turn.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::queues::{Access, Queue};
use super::scene::Scene;
use super::why::{Asker, Holder, Lack, Why};
use crate::base::Quantity;
use crate::kueue::submission::Subject;
use crate::kueue::workload::{Eviction, Reservation, Workload};
use crate::quota::{Misfit, NodeId, Shortage};

pub fn of<'s>(scene: &'s Scene<'_>, workload: &'s Workload) -> Why<'s> {
    if workload.reservation.is_some() {
        return Why::AdmissionChecksPending(&workload.pending_checks);
    }
    let wait = match scene.queues.route(&workload.namespace, &workload.local_queue) {
        Ok(Some(queue)) if scene.queues.access >= Access::Queues => wait_for_quota(scene, queue, workload),
        _ => None,
    };
    let wait = wait.unwrap_or(Why::Pending(workload.pending_message.as_deref()));
    if scene.smaller_self(workload).is_some() {
        return Why::Growing(wait.into());
    }
    match workload.eviction.as_deref() {
        Some(Eviction::Preempted { by }) => {
            let mut all = scene.queues.facts.workloads.iter();
            let winner = all.find(|other| other.owner.as_ref().is_some_and(|owner| owner.uid == *by));
            Why::Preempted { by: winner.map(|winner| scene.lineage.name(winner)), then: wait.into() }
        }
        Some(&Eviction::GangTimeout { requeues, retry_at }) => Why::GangEvicted {
            timeout: scene.queues.gang_timeout.clone(),
            times: requeues,
            retry_at,
            then: wait.into(),
        },
        None => wait,
    }
}

fn wait_for_quota<'s>(scene: &'s Scene<'_>, queue: Queue<'s>, workload: &'s Workload) -> Option<Why<'s>> {
    let ahead = ahead_of(scene, queue, workload);
    let mut lacking = scene.queues.charge_of(workload)?;
    for (account, held) in
        scene.smaller_self(workload).iter().flat_map(|own| &own.reservation).flat_map(|own| &own.usage)
    {
        lacking.to_mut().deduct(&account.resource, *held);
    }
    let Err(Misfit::Short(shortages)) = scene.queues.fit(&scene.usage, queue, &lacking) else {
        return (queue.live.spec.is_strict() && !ahead.is_empty())
            .then_some(Why::BehindOthers { queue: queue.name, ahead });
    };
    let shortage = *shortages.iter().find(|shortage| shortage.needed <= shortage.balance.reach).or(shortages.first())?;
    let Shortage { account, needed, balance } = shortage;
    let tree = &scene.queues.tree;
    let lack = match queue.live.declared.get(&*account.flavor) {
        Some(declared) if *declared.name == *account.resource && needed > balance.quota.nominal => {
            Lack::AboveShare { declared: declared.nominal_quota }
        }
        _ if balance.used + needed <= balance.quota.nominal => Lack::Lent,
        _ => match tree.limiting_cohort(&scene.usage, queue.id, account, needed) {
            Some(cohort) => Lack::CohortLimit { cohort: tree.name(cohort) },
            None => Lack::InUse { is_in_cohort: tree.cohort(queue.id).is_some() },
        },
    };
    Some(Why::Short {
        queue: queue.name,
        shortage: shortage.into(),
        lack,
        holders: holders(scene, queue, &shortage, lack),
        ahead,
    })
}

/// The waiting work that Kueue considers first, without that which can never fit.
fn ahead_of<'s>(scene: &'s Scene<'_>, queue: Queue<'_>, workload: &Workload) -> Vec<Subject<'s>> {
    fn rank(workload: &Workload) -> (Reverse<i64>, i64, &str) {
        (Reverse(workload.priority), workload.queued_at, &workload.name)
    }
    let facts = scene.queues.facts;
    let (queues, is_strict) = (&scene.queues, queue.live.spec.is_strict());
    let never_fits = |other: &Workload| {
        queues.charge_of(other).is_some_and(|charge| queues.never_fits(queue, &charge, Asker::Work).is_some())
    };
    let is_ahead = |other: &&Arc<Workload>| {
        other.reservation.is_none()
            && other.is_active
            && rank(other) < rank(workload)
            && facts.queue_of(other) == Some(queue.name)
            && other.claims.certain_fault(is_strict).is_none()
            && (is_strict || !never_fits(other))
    };
    let mut ahead: Vec<_> = facts.workloads.iter().filter(is_ahead).collect();
    ahead.sort_by_key(|other| rank(other));
    ahead.into_iter().map(|other| scene.lineage.name(other)).collect()
}

/// Whose work stands in the way: the queue's own first, and then the largest.
fn holders<'s>(scene: &'s Scene<'_>, queue: Queue<'_>, shortage: &Shortage<'_>, lack: Lack<'_>) -> Vec<Holder<'s>> {
    let (tree, account) = (&scene.queues.tree, shortage.account);
    let is_rival = |other: NodeId| {
        let balance = tree.balance(&scene.usage, other, account);
        match lack {
            _ if tree.root(other) != tree.root(queue.id) => false,
            Lack::CohortLimit { cohort } => tree.ancestry(other).any(|above| Some(above) == tree.cohort_named(cohort)),
            Lack::Lent => balance.is_none_or(|balance| balance.borrowed > Quantity::ZERO),
            _ => other == queue.id || shortage.balance.quota.borrowing != Some(Quantity::ZERO),
        }
    };
    let mut held: BTreeMap<_, Quantity> = BTreeMap::new();
    for workload in &scene.queues.facts.workloads {
        if let Some(Reservation { cluster_queue, usage, .. }) = &workload.reservation
            && tree.queue(cluster_queue).is_some_and(is_rival)
        {
            let amount = usage.iter().filter(|(own, _)| own == account).map(|(_, amount)| *amount).sum();
            *held.entry((scene.lineage.name(workload), cluster_queue.as_str())).or_default() += amount;
        }
    }
    let mut holders: Vec<_> =
        held.into_iter().map(|((subject, queue), amount)| Holder { subject, queue, amount }).collect();
    holders.retain(|holder| holder.amount > Quantity::ZERO);
    holders.sort_by_key(|holder| (holder.queue != queue.name, Reverse(holder.amount)));
    holders
}

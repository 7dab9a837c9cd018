//! Whether an elastic Job that runs may grow. The gate cannot hold its growth, since that would stop all of it.

use super::bars;
use super::budget::Spending;
use super::caps::Load;
use crate::base::text;
use crate::facts::{Facts, Lineage};
use crate::kueue::submission::Subject;

/// Why the Job is denied this many pods, if it is.
pub fn objection(facts: &Facts, job: Subject<'_>, pods: u64, now: i64) -> Option<String> {
    let running = facts.workloads.iter().find(|own| own.subject() == job && own.reservation.is_some())?;
    let held = running.reservation.as_ref()?;
    let gpus = Load::of(facts, running).gpus;
    let needed = gpus.saturating_mul(pods).checked_div(held.pods).filter(|needed| *needed > gpus)?;
    let (queue, name) = (&held.cluster_queue, text::name(&held.cluster_queue));
    if let Some(spending) = Spending::of(facts, queue, now).filter(Spending::holds_work) {
        return Some(format!(
            "BudgetSpent: ClusterQueue {name} has used {spending}, so its work cannot grow until {}. Wait for that, or have the budget raised.",
            spending.until
        ));
    }
    let cap = facts.limits(queue)?.gpu_per_user?;
    let lineage = Lineage::of(facts);
    let others = facts
        .workloads
        .iter()
        .filter(|own| own.is_active && own.subject() != job && facts.queue_of(own) == Some(queue));
    let same_user = others.filter(|own| bars::user_of(&lineage, own) == bars::user_of(&lineage, running));
    let taken = same_user.map(|own| Load::of(facts, own).gpus).fold(0, u64::saturating_add);
    (taken.saturating_add(needed) > cap).then(|| {
        format!(
            "UserCapReached: At that size it needs {}, its submitter has {taken} more running or in line, and ClusterQueue {name} gives one user at most {cap}. \
             Ask for less, or have perUser.gpu raised.",
            text::count(needed, "GPU")
        )
    })
}

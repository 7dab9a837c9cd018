//! Notices when a budget runs low or is spent. The ledger remembers that, so each is told once.

use crate::base::{calendar, text};
use crate::cluster::Snapshot;
use crate::facts::meter::{Alarm, Meters};
use crate::kueue::queue_limits::Budget;
use crate::limits::budget::Spending;
use crate::operator::events::Note;
use crate::operator::runtime::Context;
use crate::usage::Ledger;

fn budgets(snapshot: &Snapshot) -> impl Iterator<Item = (&str, Budget)> {
    let queues = match snapshot.settings() {
        Some(settings) if snapshot.facts.has_limits => &settings.cluster_queues[..],
        _ => &[],
    };
    queues.iter().filter_map(|queue| Some((queue.name.as_str(), queue.limits.budget?)))
}

/// Whether it is low, and whether it is spent.
fn level(meters: &Meters, queue: &str) -> (bool, bool) {
    let alarm = meters.queues.get(queue).and_then(|meter| meter.alarm.as_ref());
    (alarm.is_some(), matches!(alarm, Some(Alarm::Spent(_))))
}

/// Also sets the budgets' metrics.
pub fn are_outdated(context: &Context, snapshot: &Snapshot, ledger: &Ledger, now: i64) -> bool {
    let Some(meters) = &snapshot.facts.meters else { return false };
    let spendings: Vec<_> =
        budgets(snapshot).map(|(queue, budget)| (queue, Spending::read(meters, queue, budget, now))).collect();
    context.metrics.set_budgets(&spendings);
    let raised = ledger.meters.queues.values().filter(|meter| meter.alarm.is_some()).count();
    spendings.iter().any(|(queue, spending)| (spending.is_low(), spending.is_spent()) != level(&ledger.meters, queue))
        || raised != spendings.iter().filter(|(_, spending)| spending.is_low()).count()
}

/// `told` has the alarms that were last raised.
pub async fn update(context: &Context, snapshot: &Snapshot, next: &mut Ledger, told: &Ledger) {
    let meters = next.read_meters();
    for meter in next.meters.queues.values_mut() {
        meter.alarm = None;
    }
    for (queue, budget) in budgets(snapshot) {
        let spending = Spending::read(&meters, queue, budget, meters.at);
        if !spending.is_low() {
            continue;
        }
        let (alarm, reason) = match told.meters.queues.get(queue).and_then(|meter| meter.alarm.clone()) {
            Some(spent @ Alarm::Spent(_)) if spending.is_spent() => (spent, None),
            _ if spending.is_spent() => (Alarm::Spent(next.replicas(queue)), Some("BudgetSpent")),
            Some(_) => (Alarm::Low, None),
            None => (Alarm::Low, Some("BudgetLow")),
        };
        next.meters.queues.entry(queue.to_owned()).or_default().alarm = Some(alarm);
        if let Some(reason) = reason
            && let Some(addon) = &snapshot.addon
        {
            let effect = if spending.holds_work() {
                " Further GPU work waits until then, or until the budget is raised."
            } else {
                ""
            };
            let message = format!(
                "ClusterQueue {} has used {spending}, which ends at {}.{effect}",
                text::name(queue),
                calendar::show(spending.until.as_second(), &snapshot.facts.zone())
            );
            Note::on_budget(addon, reason, message).send(context).await;
        }
    }
}

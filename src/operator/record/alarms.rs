//! Notices when a budget runs low or is spent. The ledger remembers that, so each is told once.

use crate::base::{calendar, text};
use crate::cluster::Snapshot;
use crate::facts::meter::{Alarm, Meters};
use crate::kueue::queue_limits::Budget;
use crate::limits::budget::Spending;
use crate::operator::events::Note;
use crate::operator::runtime::Context;
use crate::usage::Ledger;

fn budgets(own: &Snapshot) -> impl Iterator<Item = (&str, Budget)> {
    let queues =
        own.settings().filter(|_| own.facts.has_limits).into_iter().flat_map(|settings| &settings.cluster_queues);
    queues.filter_map(|queue| Some((queue.name.as_str(), queue.limits.budget?)))
}

/// Whether it is low, and whether it is spent.
fn level(meters: &Meters, queue: &str) -> (bool, bool) {
    let alarm = meters.queues.get(queue).and_then(|meter| meter.alarm.as_ref());
    (alarm.is_some(), matches!(alarm, Some(Alarm::Spent(_))))
}

/// Also sets the budgets' metrics.
pub fn are_outdated(context: &Context, own: &Snapshot, ledger: &Ledger, now: i64) -> bool {
    let Some(meters) = &own.facts.meters else { return false };
    let spendings: Vec<_> =
        budgets(own).map(|(queue, budget)| (queue, Spending::read(meters, queue, budget, now))).collect();
    context.metrics.set_budgets(&spendings);
    let raised = ledger.meters.queues.values().filter(|meter| meter.alarm.is_some()).count();
    spendings.iter().any(|(queue, own)| (own.is_low(), own.is_spent()) != level(&ledger.meters, queue))
        || raised != spendings.iter().filter(|(_, own)| own.is_low()).count()
}

/// `told` has the alarms that were last raised.
pub async fn update(context: &Context, own: &Snapshot, next: &mut Ledger, told: &Ledger) {
    let meters = next.read_meters();
    next.meters.queues.values_mut().for_each(|meter| meter.alarm = None);
    for (queue, budget) in budgets(own) {
        let spending = Spending::read(&meters, queue, budget, meters.at);
        let (alarm, reason) = match told.meters.queues.get(queue).and_then(|meter| meter.alarm.clone()) {
            _ if !spending.is_low() => continue,
            Some(spent @ Alarm::Spent(_)) if spending.is_spent() => (spent, None),
            _ if spending.is_spent() => (Alarm::Spent(next.replicas(queue)), Some("BudgetSpent")),
            earlier => (Alarm::Low, earlier.is_none().then_some("BudgetLow")),
        };
        next.meters.queues.entry(queue.to_owned()).or_default().alarm = Some(alarm);
        if let Some((reason, addon)) = reason.zip(own.addon.as_ref()) {
            let effect = if spending.holds_work() {
                " Further GPU work waits until then, or until the budget is raised."
            } else {
                ""
            };
            let message = format!(
                "ClusterQueue {} has used {spending}, which ends at {}.{effect}",
                text::name(queue),
                calendar::show(spending.until.as_second(), &own.facts.zone())
            );
            Note::on_budget(addon, reason, message).send(context).await;
        }
    }
}

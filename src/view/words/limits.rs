//! A queue's limits, in words.

use jiff::Timestamp;

use crate::api::spec::WhenSpent;
use crate::base::{calendar, text};
use crate::view::limits::{BudgetUse, HeldFlavor, LimitUse};
use crate::view::overview::QueueUse;

/// Each with its label.
pub fn of(limits: &LimitUse, zone: &str) -> Vec<(&'static str, String)> {
    let time = |at: Timestamp| calendar::show(at.as_second(), &calendar::zone(zone));
    let budget = limits.budget.as_ref().map(|budget| match budget {
        BudgetUse::Known(spending) => {
            let effect = match (spending.is_spent(), spending.budget.when_spent) {
                (false, _) => "",
                (true, WhenSpent::Hold) => ", so GPU work waits",
                (true, WhenSpent::Warn) => ", and work still starts (whenSpent: Warn)",
            };
            format!("has used {spending}{effect}; it starts anew at {}", time(spending.until))
        }
        BudgetUse::Unknown(budget) => {
            format!("{} GPU-hours a {}; its use is not known at the moment", budget.gpu_hours, budget.per.noun())
        }
    });
    let run_time = limits.run_time.map(|own| match own.max_seconds {
        Some(max) if max == own.default_seconds => format!("at most {}", text::seconds(max)),
        Some(max) => format!("{} unless stated, at most {}", text::seconds(own.default_seconds), text::seconds(max)),
        None => format!("{} unless stated", text::seconds(own.default_seconds)),
    });
    let per_user = [(limits.per_user.gpu, "GPU"), (limits.per_user.jobs, "workload")];
    let per_user = text::list(per_user.into_iter().filter_map(|(cap, noun)| Some(text::count(cap?, noun))));
    let classes =
        limits.priority_classes.as_ref().map(|names| match text::list(names.iter().map(|own| text::name(own))) {
            names if names.is_empty() => "no class".to_owned(),
            names => format!("only {names}"),
        });
    let next_quota = limits.next_quota.as_ref().map(|later| later.words(limits.jobs)).filter(|own| !own.is_empty());
    let next_quota = next_quota.map(|words| format!(" to {words}")).unwrap_or_default();
    let waiting = text::list(limits.waiting.iter().map(|(cause, count)| format!("{count} as {cause}")));
    let rows = [
        ("Budget", budget),
        ("Jobs", limits.jobs.map(|cap| format!("at most {cap} at once"))),
        ("Per user", (!per_user.is_empty()).then(|| format!("at most {per_user}"))),
        ("Run time", run_time),
        ("Priority", classes),
        ("Window", limits.next_quota_change.map(|at| format!("the quota changes{next_quota} at {}", time(at)))),
        ("Kept out", (!waiting.is_empty()).then_some(waiting)),
    ];
    rows.into_iter().filter_map(|(label, words)| Some((label, words?))).collect()
}

/// One paragraph for each queue that has limits, and one for each held flavor.
pub fn remarks(queues: &[QueueUse], held: &[HeldFlavor], zone: &str) -> Vec<String> {
    let limited = queues.iter().filter_map(|queue| {
        let parts: Vec<_> =
            of(queue.limits.as_ref()?, zone).into_iter().map(|(label, words)| format!("{label}: {words}.")).collect();
        Some(format!("Queue {}. {}", queue.name, parts.join(" ")))
    });
    let held = held.iter().map(|own| format!("FlavorHeld: {}", hold(own)));
    limited.chain(held).collect()
}

pub fn hold(flavor: &HeldFlavor) -> String {
    format!("{} admits nothing: {}", text::name(&flavor.name), flavor.reason)
}

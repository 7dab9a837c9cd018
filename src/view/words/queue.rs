//! A queue's or a cohort's settings, and the accelerators that no queue can give.

use super::limits;
use crate::base::text;
use crate::kueue::queue::{GENERAL_FLAVOR, GPU_FLAVOR};
use crate::kueue::submission::WorkName;
use crate::view::detail::Detail;
use crate::view::overview::{Overview, QueueUse};

/// Each with its label.
pub fn settings(detail: &Detail) -> Vec<(&'static str, String)> {
    let mut rows = Vec::from_iter(detail.parent.as_ref().map(|cohort| ("In cohort", text::name(cohort))));
    rows.extend(detail.weight.map(|weight| ("Weight", weight.to_string())));
    if let Some(policy) = &detail.policy {
        rows.push(("Order", if policy.is_strict { "strict" } else { "what fits may pass what does not" }.to_owned()));
        rows.push(("Preemption", format!("{:?}", policy.preemption)));
        if detail.parent.is_some() {
            rows.push(("Reclaim", format!("{:?}", policy.reclaim)));
        }
        for (label, names) in [("Checks", &policy.admission_checks), ("Reached by", &policy.local_queues)] {
            if !names.is_empty() {
                rows.push((label, text::list(names.iter().map(|name| text::name(name)))));
            }
        }
    }
    for limit in &detail.limits {
        let flavor = chosen_flavor(&limit.flavor).map(|name| format!(" in {}", text::name(name))).unwrap_or_default();
        for (label, amount) in [("Borrows", limit.borrowing_limit), ("Lends", limit.lending_limit)] {
            if let Some(amount) = amount {
                rows.push((label, format!("at most {amount} {}{flavor}", text::name(&limit.resource))));
            }
        }
    }
    if let Some(own) = detail.own_limits() {
        rows.extend(limits::of(own, &detail.time_zone));
    }
    rows.extend(detail.held_flavors.iter().map(|flavor| ("FlavorHeld", limits::hold(flavor))));
    rows
}

/// `None` for those that the operator makes by itself.
pub fn chosen_flavor(flavor: &str) -> Option<&str> {
    (![GENERAL_FLAVOR, GPU_FLAVOR].contains(&flavor)).then_some(flavor)
}

/// A LocalQueue, without its namespace.
pub fn local(queue: &QueueUse) -> String {
    let name = queue.name.rsplit('/').next().unwrap_or_default();
    let behind = queue.cluster_queue.as_ref().filter(|behind| *behind != name);
    let behind = behind.map(|behind| format!(" (to {})", text::name(behind))).unwrap_or_default();
    format!("{}{behind}{}", text::name(name), if queue.draining { " (draining)" } else { "" })
}

/// A sentence for each.
pub fn lost_accelerators(overview: &Overview) -> Vec<String> {
    let mut remarks = Vec::new();
    for held in overview.outside.iter().flatten() {
        let by = text::list(held.work.iter().map(WorkName::subject));
        let by = if by.is_empty() { by } else { format!(", by {by}") };
        remarks.push(format!("Held outside any queue: {} {}{by}.", held.amount, text::name(&held.resource)));
    }
    for lost in overview.unavailable.iter().flatten() {
        let nodes = text::count(lost.nodes, "node");
        remarks.push(format!("Cordoned or not ready: {} {} on {nodes}.", lost.amount, text::name(&lost.resource)));
    }
    remarks
}

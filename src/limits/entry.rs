//! What a queue's limits make of work as it is submitted or changed.

use crate::base::text;
use crate::facts::Facts;
use crate::kueue::TIME_LIMIT_LABEL;
use crate::kueue::queue_limits::QueueLimits;
use crate::kueue::submission::{Form, Submission};

/// The time limit to give it, in seconds, or why it is denied. What `old` had already is not held against it.
pub fn review(facts: &Facts, queue: &str, work: &Submission, old: Option<&Submission>) -> Result<Option<i64>, String> {
    let Some(limits) = facts.limits(queue) else { return Ok(None) };
    let as_before = old.filter(|old| old.queue == work.queue);
    let is_new = |class: &&str| as_before.is_none_or(|old| old.priority_classes().all(|own| own != *class));
    if let Some(class) = forbidden_class(facts, limits, work.priority_classes().filter(is_new)) {
        return Err(format!("PriorityClassNotAllowed: {}", class_advice(queue, limits, class)));
    }
    if work.is_long_running() {
        return Ok(None);
    }
    let Some(run_time) = limits.run_time else { return Ok(None) };
    let is_changed = as_before.is_none_or(|old| old.time_limit != work.time_limit);
    match (work.time_limit, old) {
        (Some(..=0), _) if is_changed => Err(format!(
            "Its label {TIME_LIMIT_LABEL} is no time limit. Write whole seconds, such as \"3600\" for an hour."
        )),
        (Some(asked), _) if is_changed && run_time.granted(Some(asked)) < asked => {
            let name = text::name(queue);
            let most = run_time.granted(Some(asked));
            Err(format!(
                "RunTimeAboveMax: Its label {TIME_LIMIT_LABEL} asks for {}, and ClusterQueue {name} allows at most {}. \
                 Set it to {most} or less, or use another queue.",
                text::seconds(asked),
                text::seconds(most)
            ))
        }
        (Some(_), _) => Ok(None),
        // Its Workload may exist already, and Kueue stops work whose label differs from that. The operator keeps its limit.
        (None, _) if work.prebuilt_workload.is_some() || matches!(work.form, Form::Pod { group: Some(_), .. }) => {
            Ok(None)
        }
        // Kueue lets the label change only while the work is suspended.
        (None, Some(old)) if !(old.is_suspended && work.is_suspended) => Ok(old.time_limit),
        (None, _) => Ok(Some(run_time.granted(None))),
    }
}

/// The cluster's default class is no choice of the work's own.
pub fn forbidden_class<'c>(
    facts: &Facts,
    limits: &QueueLimits,
    mut named: impl Iterator<Item = &'c str>,
) -> Option<&'c str> {
    let allowed = limits.priority_classes.as_ref()?;
    let is_default = |class: &str| facts.pod_priority_classes.iter().any(|own| own.is_default && *own.name == *class);
    named.find(|class| !allowed.iter().any(|own| own == class) && !is_default(class))
}

pub fn class_advice(queue: &str, limits: &QueueLimits, class: &str) -> String {
    let allowed = text::list(limits.priority_classes.iter().flatten().map(|name| text::name(name)));
    let choice = if allowed.is_empty() { "none".to_owned() } else { format!("only {allowed}") };
    format!(
        "It names the priority class {}, and ClusterQueue {} allows {choice}. Submit it without that class, or use another queue.",
        text::quoted(class),
        text::name(queue)
    )
}

//! The queues' limits: since when they stand, and where they may not do what their author expects.

use std::collections::{BTreeMap, BTreeSet};

use super::planner::Planner;
use crate::base::text;
use crate::kueue::queue_limits::RunTime;
use crate::settings::{Findings, Reason, Settings};

/// A limit that is lowered counts as new, so that it stops nothing that runs.
pub fn run_time_since(planner: &Planner<'_>) -> BTreeMap<String, i64> {
    fn limits(settings: &Settings) -> impl Iterator<Item = (&String, RunTime)> {
        settings.cluster_queues.iter().filter_map(|own| Some((&own.name, own.limits.run_time?)))
    }
    let before: BTreeMap<_, _> = planner.accepted.into_iter().flat_map(limits).collect();
    let since = |(name, limit): (&String, RunTime)| {
        let stands = before.get(name).is_some_and(|before| !limit.is_below(*before));
        let earlier = if stands { planner.decisions.run_time_since.get(name) } else { None };
        (name.clone(), earlier.copied().unwrap_or(planner.now.as_second()))
    };
    limits(planner.settings).map(since).collect()
}

/// `written` still has the windows that have ended.
pub fn warn(planner: &Planner<'_>, written: &Settings, findings: &mut Findings) {
    of_misspelt_classes(planner, findings);
    if planner.is_change {
        of_ended_windows(planner, written, findings);
        of_shortened_work(planner, findings);
    }
}

fn of_misspelt_classes(planner: &Planner<'_>, findings: &mut Findings) {
    const MOST_COMPARED: usize = 50;
    let (facts, settings) = (planner.facts, planner.settings);
    let known: BTreeSet<&str> = (settings.priority_classes.iter().map(|own| own.name.as_str()))
        .chain(facts.priority_classes().map(|(name, _)| name))
        .chain(facts.pod_priority_classes.iter().map(|own| &*own.name))
        .collect();
    let allowed = settings.cluster_queues.iter().flat_map(|queue| {
        queue.limits.priority_classes.iter().flatten().enumerate().map(move |(index, name)| (queue, index, name))
    });
    for (queue, index, name) in allowed.filter(|(_, _, name)| !known.contains(name.as_str())).take(MOST_COMPARED) {
        if let Some(meant) = text::nearest(name, known.iter().copied()) {
            let field = queue.field.key("priorityClasses").entry(index, None);
            let message = format!("{field} is {}, which is no known class; did you mean {meant}?", text::name(name));
            findings.warn(Reason::SuspiciousPriorityClass, &field, message);
        }
    }
}

/// Only of those that are known to be new, since a loan that has run its course is no mistake.
fn of_ended_windows(planner: &Planner<'_>, written: &Settings, findings: &mut Findings) {
    let Some(accepted) = &planner.decisions.accepted else { return };
    let before = accepted.settings().cluster_queues.iter();
    let before: BTreeMap<_, _> = before.map(|queue| (&queue.name, &queue.windows)).collect();
    for queue in &written.cluster_queues {
        for window in &queue.windows {
            let is_old =
                before.get(&queue.name).is_some_and(|all| all.iter().any(|own| own.schedule == window.schedule));
            if !is_old && window.schedule.ahead(planner.now.as_second(), &written.time_zone).is_empty() {
                let field = window.field.key("until");
                let message =
                    format!("{field} has passed, so the window has no effect; correct it, or remove the window");
                findings.warn(Reason::SettingIgnored, &field, message);
            }
        }
    }
}

fn of_shortened_work(planner: &Planner<'_>, findings: &mut Findings) {
    fn maxima(settings: &Settings) -> BTreeMap<&str, i64> {
        let queues = settings.cluster_queues.iter();
        queues.filter_map(|own| Some((own.name.as_str(), own.limits.run_time?.max_seconds?))).collect()
    }
    let facts = planner.facts;
    let before = planner.accepted.map(maxima).unwrap_or_default();
    let mut lowered = maxima(planner.settings);
    lowered.retain(|queue, max| before.get(queue).is_none_or(|before| *max < *before));
    let mut shortened: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for workload in facts.workloads.iter().filter(|own| own.reservation.is_none() && !own.has_timed_out()) {
        if let Some((queue, max)) = facts.queue_of(workload).and_then(|queue| lowered.get_key_value(queue))
            && workload.limit_seconds.is_some_and(|limit| i64::from(limit) > *max)
        {
            shortened.entry(*queue).or_default().insert(planner.lineage().name(workload));
        }
    }
    for queue in &planner.settings.cluster_queues {
        if let Some(work) = shortened.get(queue.name.as_str()) {
            let field = queue.field.key("runTime").key("max");
            let message = format!(
                "{field} is less than {} asked for, and applies to work that waits; let that work start first, or tell its owners",
                text::list(work)
            );
            findings.warn(Reason::RunTimeShortened, &field, message);
        }
    }
}

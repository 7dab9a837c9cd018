//! When running work is stopped.
//!
//! Kueue does that for work whose label states a limit, even while the operator is down. The operator does it for
//! work that got past its webhook, since the label cannot be added once the work runs.

use crate::facts::{Facts, Lineage};
use crate::kueue::workload::Workload;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deadline {
    /// In Unix seconds.
    pub at: i64,
    pub limit_seconds: i64,
    pub is_kept_by_kueue: bool,
}

pub fn deadline<'a>(facts: &Facts, lineage: &Lineage<'a>, workload: &'a Workload) -> Option<Deadline> {
    deadline_if(facts, lineage, workload, &workload.reservation.as_ref()?.cluster_queue, workload.admitted_at?)
}

/// If it is admitted to that queue at that moment.
pub fn deadline_if<'a>(
    facts: &Facts,
    lineage: &Lineage<'a>,
    workload: &'a Workload,
    queue: &str,
    admitted: i64,
) -> Option<Deadline> {
    let stated = workload.limit_seconds.map(i64::from);
    let imposed = || {
        let since = *facts.run_time_since.get(queue)?;
        let work = lineage.root(workload)?;
        // Kueue's own clock starts anew each time that a job grows.
        let start = match work.elastic_since {
            Some(first) if workload.grows_from.is_some() => first.min(admitted),
            _ => admitted,
        };
        let has_run_before = start <= since || workload.past_seconds > 0 && workload.created <= since;
        if has_run_before || workload.is_remote || work.is_long_running() {
            return None;
        }
        Some((start, facts.limits(queue)?.run_time?.granted(stated)))
    };
    let of_kueue = stated.map(|limit| (admitted, limit));
    let (start, limit_seconds) = imposed().or(of_kueue)?;
    Some(Deadline {
        at: start + limit_seconds - i64::from(workload.past_seconds),
        limit_seconds,
        is_kept_by_kueue: of_kueue == Some((start, limit_seconds)),
    })
}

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
    let (admitted, stated) = (workload.admitted_at?, workload.limit_seconds.map(i64::from));
    let queue = &workload.reservation.as_ref()?.cluster_queue;
    let imposed = || {
        let since = *facts.run_time_since.get(queue)?;
        let has_run_before = admitted <= since || workload.past_seconds > 0 && workload.created <= since;
        let is_exempt = has_run_before || workload.is_remote || lineage.root(workload)?.is_long_running();
        // Growing admits it anew.
        let is_old_elastic = workload.grows_from.is_some() && lineage.root(workload)?.created <= since;
        Some(facts.limits(queue)?.run_time.filter(|_| !is_exempt && !is_old_elastic)?.granted(stated))
    };
    let limit_seconds = imposed().or(stated)?;
    Some(Deadline {
        at: admitted + limit_seconds - i64::from(workload.past_seconds),
        limit_seconds,
        is_kept_by_kueue: stated == Some(limit_seconds),
    })
}

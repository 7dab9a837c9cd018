//! The gate: a Workload that may not be in line is deactivated, and marked so that no other is ever activated.
//!
//! Of Kueue's levers only this one fits. Work that waits for an admission check has reserved its quota already,
//! a ClusterQueue on hold shields its borrowers from reclaim, and suspending a Job merely restarts its pods.

use serde_json::{Value, json};

use crate::api::{self, Integration};
use crate::facts::{Facts, Lineage};
use crate::kueue::workload::Workload;

/// What is known of the work that a Workload stands for.
#[derive(Clone, Copy)]
pub struct Standing {
    pub is_held: bool,
    /// Nothing would make its pods anew.
    pub is_bare: bool,
}

impl Standing {
    pub fn of<'a>(lineage: &Lineage<'a>, workload: &'a Workload) -> Self {
        let is_bare = lineage.ancestry(workload.subject()).all(|work| work.integration == Integration::Pod);
        Self { is_held: lineage.holder(workload).is_some(), is_bare }
    }
}

/// The merge patch that brings a Workload into line with its work, if it needs one.
pub fn patch(workload: &Workload, Standing { is_held, is_bare }: Standing) -> Option<Value> {
    let mark = |why: Option<&str>| json!({"annotations": {api::GATED: why}});
    let would_be_lost = is_bare && workload.reservation.is_some();
    if is_held {
        (workload.is_active && !would_be_lost)
            .then(|| json!({"metadata": mark(Some("Held")), "spec": {"active": false}}))
    } else {
        workload.is_gated.then(|| json!({"metadata": mark(None), "spec": {"active": !workload.has_timed_out()}}))
    }
}

/// The Workloads that need a [`patch`], as far as the facts tell.
pub fn due(facts: &Facts) -> Vec<&Workload> {
    if !facts.submissions.iter().any(|work| work.is_held) && !facts.workloads.iter().any(|own| own.is_gated) {
        return Vec::new();
    }
    let lineage = Lineage::of(facts);
    let is_due = |workload: &&Workload| patch(workload, Standing::of(&lineage, workload)).is_some();
    facts.workloads.iter().map(|workload| &**workload).filter(is_due).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kueue::eviction::{Deactivation, Eviction};
    use crate::kueue::workload::Reservation;

    #[test]
    fn only_what_the_gate_has_closed_is_opened_and_never_work_that_timed_out() {
        let active = |workload: &Workload, is_held, is_bare| {
            patch(workload, Standing { is_held, is_bare }).map(|patch| patch["spec"]["active"] == true)
        };
        let waiting = Workload { is_active: true, ..Workload::default() };
        let held = Reservation { cluster_queue: String::new(), since: 0, usage: Vec::new(), has_topology: false };
        let running = Workload { reservation: Some(held), ..waiting.clone() };
        let (by_hand, gated) = (Workload::default(), Workload { is_gated: true, ..Workload::default() });
        let eviction = Some(Eviction::Deactivated(Deactivation::TimedOut { limit_seconds: None }).into());
        let timed_out = Workload { eviction, ..gated.clone() };

        assert_eq!([active(&waiting, true, true), active(&running, true, false)], [Some(false); 2]);
        assert_eq!(
            [active(&running, true, true), active(&by_hand, true, false), active(&by_hand, false, false)],
            [None; 3]
        );
        assert_eq!([active(&gated, false, false), active(&timed_out, false, false)], [Some(true), Some(false)]);
    }
}

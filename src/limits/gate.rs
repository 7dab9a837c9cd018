//! The gate: a Workload that may not be in line is deactivated, and marked so that no other is ever activated.
//!
//! Of Kueue's levers only this one fits. Work that waits for an admission check has reserved its quota already,
//! a ClusterQueue on hold shields its borrowers from reclaim, and suspending a Job merely restarts its pods.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::bars::{self, Bar, Line};
use super::run_time::{self, Deadline};
use crate::api::{self, Integration};
use crate::facts::{Facts, Lineage};
use crate::kueue::workload::{Gate, Workload};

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

/// What is done to a Workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Close(Gate),
    /// It stays closed, for another reason.
    Mark(Gate),
    Open,
    /// It has timed out, so it is no longer the gate's to open.
    Unmark,
    /// For good, at its limit of so many seconds.
    Stop(i64),
}

impl Move {
    /// What brings a Workload into line with its work and with what bars it, if anything has to.
    pub fn of(workload: &Workload, Standing { is_held, is_bare }: Standing, bar: Option<Gate>) -> Option<Self> {
        let is_running = workload.is_active && workload.reservation.is_some();
        let is_cap = |gate| matches!(gate, Gate::JobCapReached | Gate::UserCapReached);
        let wanted = if is_held {
            Some(Gate::Held)
        } else if is_running {
            None
        } else {
            bar
        };
        match (wanted, workload.gate) {
            (Some(_), _) if is_running && is_bare => None,
            (Some(gate), _) if workload.is_active => Some(Self::Close(gate)),
            // Which cap is the nearer changes all the time, and a backlog is not marked anew for that.
            (Some(gate), Some(mark)) if gate != mark && !(is_cap(gate) && is_cap(mark)) => Some(Self::Mark(gate)),
            (None, Some(_)) => Some(if workload.has_timed_out() { Self::Unmark } else { Self::Open }),
            _ => None,
        }
    }

    /// The limit that it is for, if it is for one.
    pub fn gate(self) -> Option<Gate> {
        match self {
            Self::Close(gate) | Self::Mark(gate) if gate != Gate::Held => Some(gate),
            _ => None,
        }
    }

    /// As a merge patch.
    pub fn patch(self) -> Value {
        let (annotations, is_active) = match self {
            Self::Close(gate) | Self::Mark(gate) => (json!({api::GATED: gate}), false),
            Self::Open | Self::Unmark => (json!({api::GATED: null}), self == Self::Open),
            Self::Stop(limit) => (json!({api::GATED: null, api::TIMED_OUT: limit.to_string()}), false),
        };
        json!({"metadata": {"annotations": annotations}, "spec": {"active": is_active}})
    }
}

/// The moves that the facts call for, and when time alone calls for another.
#[derive(Default)]
pub struct Round<'a> {
    pub moves: Vec<(&'a Workload, Move)>,
    pub next_deadline: Option<i64>,
}

/// What takes turns in a [`Round`].
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group<'a> {
    LimitedQueue(&'a str),
    Namespace(&'a str),
}

/// Whether a [`Round`] could have anything in it. This is cheap.
pub fn is_in_use(facts: &Facts) -> bool {
    bars::are_possible(facts)
        || facts.submissions.iter().any(|work| work.is_held)
        || facts.workloads.iter().any(|own| own.gate.is_some())
}

impl<'a> Round<'a> {
    /// Queues with limits and namespaces take turns, so that one with a great many moves delays no other.
    pub fn of(facts: &'a Facts, line: &impl Line, now: i64) -> Self {
        let lineage = Lineage::of(facts);
        let bars = bars::all(facts, &lineage, line, now);
        let mut next_deadline: Option<i64> = None;
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for workload in facts.workloads.iter().map(|workload| &**workload) {
            let deadline =
                run_time::deadline(facts, &lineage, workload).filter(|own| !own.is_kept_by_kueue && workload.is_active);
            let step = match deadline {
                Some(deadline) if deadline.at <= now => Some(Move::Stop(deadline.limit_seconds)),
                _ => Move::of(workload, Standing::of(&lineage, workload), bars.get(&workload.uid).map(Bar::gate)),
            };
            if let Some(Deadline { at, .. }) = deadline
                && at > now
            {
                next_deadline = Some(next_deadline.map_or(at, |next| next.min(at)));
            }
            if let Some(step) = step {
                let group = match facts.queue_of(workload) {
                    Some(queue) if facts.limits(queue).is_some() => Group::LimitedQueue(queue),
                    _ => Group::Namespace(&workload.namespace),
                };
                groups.entry(group).or_default().push((workload, step));
            }
        }
        let mut turns = Vec::new();
        for (group, mut moves) in groups {
            // A place under a cap is free only once its holder is out of the line.
            let makes_room =
                |(workload, step): &(&Workload, Move)| matches!(step, Move::Close(_)) && workload.reservation.is_none();
            if matches!(group, Group::LimitedQueue(_)) && moves.iter().any(makes_room) {
                moves.retain(|(_, step)| *step != Move::Open);
            }
            moves.sort_by_key(|(workload, step)| (matches!(step, Move::Mark(_)), line.rank(workload), &workload.name));
            turns.extend(moves.into_iter().enumerate());
        }
        turns.sort_by_key(|(turn, _)| *turn);
        Self { moves: turns.into_iter().map(|(_, step)| step).collect(), next_deadline }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kueue::eviction::{Deactivation, Eviction};
    use crate::kueue::workload::Reservation;

    #[test]
    fn only_what_the_gate_has_closed_is_opened_and_never_work_that_timed_out() {
        let step = |workload: &Workload, is_held, is_bare| Move::of(workload, Standing { is_held, is_bare }, None);
        let waiting = Workload { is_active: true, ..Workload::default() };
        let held =
            Reservation { cluster_queue: String::new(), since: 0, usage: Vec::new(), pods: 1, has_topology: false };
        let running = Workload { reservation: Some(held), ..waiting.clone() };
        let (by_hand, gated) = (Workload::default(), Workload { gate: Some(Gate::Held), ..Workload::default() });
        let eviction = Some(Eviction::Deactivated(Deactivation::TimedOut { limit_seconds: None }).into());
        let timed_out = Workload { eviction, ..gated.clone() };

        assert_eq!([step(&waiting, true, true), step(&running, true, false)], [Some(Move::Close(Gate::Held)); 2]);
        assert_eq!([step(&running, true, true), step(&by_hand, true, false), step(&by_hand, false, false)], [None; 3]);
        assert_eq!(
            [step(&gated, false, false), step(&timed_out, false, false)],
            [Some(Move::Open), Some(Move::Unmark)]
        );
        assert_eq!(Move::of(&running, Standing { is_held: false, is_bare: false }, Some(Gate::BudgetSpent)), None);
    }
}

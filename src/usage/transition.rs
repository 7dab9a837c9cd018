//! The moments at which a Workload takes or gives back quota.

use super::run::{Origin, Outcome};
use crate::kueue::eviction::Eviction;
use crate::kueue::workload::{Finish, Workload};

/// Times are Unix seconds. A relist may bring one again.
#[derive(Debug)]
pub enum Transition {
    Takes {
        holding: Box<Holding>,
        at: Moment,
    },
    GivesBack {
        uid: String,
        outcome: Outcome,
        at: Moment,
    },
    /// From now on every change to a Workload is seen, or some may be missed.
    Watching {
        is_watching: bool,
        at: i64,
    },
}

/// A Workload as it was when a run began.
#[derive(Clone, Debug)]
pub struct Holding {
    pub workload: Workload,
    pub origin: Option<Origin>,
}

/// By the API server's clock where the Workload says when, and otherwise when it was seen. `None` if only a list shows it.
pub type Moment = Option<i64>;

/// `old` and `new` have the same name. Any number of versions between them may have been missed.
pub fn between(old: Option<&Workload>, new: Option<&Workload>, seen: Moment) -> Vec<Transition> {
    let gives_back =
        |workload: &Workload, outcome, at| Transition::GivesBack { uid: workload.uid.clone(), outcome, at };
    let takes = |workload: &Workload, at| Transition::Takes {
        holding: Holding { workload: workload.clone(), origin: None }.into(),
        at,
    };
    let same = old.filter(|old| new.is_some_and(|new| new.uid == old.uid));
    let mut transitions = Vec::new();
    if same.is_none()
        && let Some(old) = old
        && old.reservation.is_some()
    {
        transitions.push(gives_back(old, if seen.is_some() { Outcome::Deleted } else { Outcome::Unknown }, seen));
    }
    let Some(new) = new else { return transitions };

    match (same.and_then(|old| old.reservation.as_ref()), &new.reservation) {
        (Some(held), Some(holds)) if held.since == holds.since => {
            if held != holds && new.finished_at.is_none() {
                transitions.extend([gives_back(new, Outcome::Resized, seen), takes(new, seen)]);
            }
        }
        (held, Some(holds)) => {
            if held.is_some() {
                transitions.push(gives_back(new, Outcome::Evicted, seen.min(Some(holds.since))));
            }
            transitions.push(takes(new, Some(holds.since)));
        }
        (Some(_), None) if new.finished_at.is_none() => {
            let outcome = match new.eviction.as_deref() {
                _ if new.has_timed_out() => Outcome::TimedOut,
                Some(Eviction::Preempted(_)) => Outcome::Preempted,
                _ => Outcome::Evicted,
            };
            // It keeps its quota after the eviction, until its pods have stopped.
            transitions.push(gives_back(new, outcome, seen.or(new.evicted_at)));
        }
        (_, None) => {}
    }
    if let Some(second) = new.finished_at {
        let outcome = match new.finish {
            Finish::Succeeded => Outcome::Succeeded,
            Finish::Failed => Outcome::Failed,
            Finish::Replaced => Outcome::Resized,
            Finish::OwnerGone => Outcome::Deleted,
        };
        transitions.push(gives_back(new, outcome, Some(second)));
    }
    transitions
}

//! The moments at which a Workload takes or gives back quota.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;

use crate::base::text;
use crate::kueue::workload::{Reservation, Workload};
use crate::quota::Demand;

/// A relist may bring one again. Its uid and time are the same then, which is how to count it once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transition {
    pub uid: String,
    /// By the API server's clock where the Workload says when, and otherwise when it was seen.
    pub at: Timestamp,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Queued(Arc<Demand>),
    Admitted(Reservation),
    Resized(Reservation),
    Evicted,
    Finished,
    Deleted,
}

/// `old` and `new` have the same name. Any number of versions between them may have been missed.
pub fn between(old: Option<&Workload>, new: Option<&Workload>, now: Timestamp) -> Vec<Transition> {
    let at = |workload: &Workload, second: Option<i64>, change| Transition {
        uid: workload.uid.clone(),
        at: second.and_then(|second| Timestamp::from_second(second).ok()).unwrap_or(now),
        change,
    };
    let same = old.filter(|old| new.is_some_and(|new| new.uid == old.uid));
    let mut transitions = Vec::new();
    if let (Some(old), None) = (old, same) {
        transitions.push(at(old, None, Change::Deleted));
    }
    let Some(new) = new else { return transitions };

    let held = same.and_then(|old| old.reservation.as_ref());
    match (held, &new.reservation) {
        (Some(held), Some(holds)) if held.since == holds.since => {
            if held != holds && new.finished_at.is_none() {
                transitions.push(at(new, None, Change::Resized(holds.clone())));
            }
        }
        (_, Some(holds)) => {
            transitions.extend(held.map(|_| at(new, Some(holds.since), Change::Evicted)));
            transitions.push(at(new, Some(holds.since), Change::Admitted(holds.clone())));
        }
        (_, None) if new.finished_at.is_some() => {}
        (Some(_), None) => transitions.extend([
            at(new, new.evicted_at, Change::Evicted),
            at(new, new.evicted_at, Change::Queued(new.demand.clone())),
        ]),
        (None, None) if same.is_some() => {}
        (None, None) => transitions.push(at(new, Some(new.queued_at), Change::Queued(new.demand.clone()))),
    }
    transitions.extend(new.finished_at.map(|second| at(new, Some(second), Change::Finished)));
    transitions
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Queued(_) => f.write_str("queued"),
            Self::Admitted(held) => write!(f, "admitted by {}", text::name(&held.cluster_queue)),
            Self::Resized(held) => write!(f, "resized in {}", text::name(&held.cluster_queue)),
            Self::Evicted => f.write_str("evicted"),
            Self::Finished => f.write_str("finished"),
            Self::Deleted => f.write_str("deleted"),
        }
    }
}

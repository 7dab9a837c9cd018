//! Why a Workload lost its last admission, or was taken out of its queue.

use jiff::Timestamp;

use super::reasons::{self, Meaning};
use super::workload_body::Body;
use crate::base::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Eviction {
    Preempted(Preemption),
    GangTimeout {
        requeues: u64,
        retry_at: Option<Timestamp>,
    },
    /// An admission check has asked for another try.
    CheckRetry {
        retry_at: Option<Timestamp>,
    },
    QueueStopped,
    NodeFailed,
    /// In Kueue's words.
    Other(String),
    Deactivated(Deactivation),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Preemption {
    /// The uid of the Job or pod that took its place.
    pub by: String,
    /// Whether that was to take back quota that it had borrowed.
    pub is_reclaim: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Deactivation {
    ByHand,
    TimedOut {
        limit_seconds: Option<i64>,
    },
    RetriesSpent,
    /// In Kueue's words.
    CheckRejected(String),
}

impl Preemption {
    /// Kueue has the same message in the condition and in its Event.
    pub fn read(message: &str) -> Self {
        let by = message.split_once("JobUID: ").and_then(|(_, rest)| rest.split(')').next());
        Self { by: text::name(by.unwrap_or_default()), is_reclaim: message.contains("reclamation") }
    }
}

impl Eviction {
    pub(super) fn read(body: &Body<'_>, generation: Option<i64>) -> Option<Self> {
        let evicted = body.true_condition("Evicted")?;
        let requeue = &body.status.requeue_state;
        let words = || text::plain(evicted.message, 300);
        if let Some(cause) = evicted.reason.strip_prefix("DeactivatedDueTo") {
            return Some(Self::Deactivated(match reasons::meaning(cause) {
                // The limit may have been changed since.
                Some(Meaning::TimedOut) if evicted.observed_generation < generation => {
                    Deactivation::TimedOut { limit_seconds: None }
                }
                Some(Meaning::TimedOut) => {
                    Deactivation::TimedOut { limit_seconds: body.spec.maximum_execution_time_seconds.map(i64::from) }
                }
                Some(Meaning::RetriesSpent) => Deactivation::RetriesSpent,
                Some(Meaning::CheckFailed) => Deactivation::CheckRejected(words()),
                _ => Deactivation::ByHand,
            }));
        }
        Some(match reasons::meaning(evicted.reason) {
            Some(Meaning::Preempted) => Self::Preempted(Preemption::read(evicted.message)),
            Some(Meaning::GangTimeout) => {
                Self::GangTimeout { requeues: requeue.count.unwrap_or(1), retry_at: requeue.requeue_at }
            }
            Some(Meaning::CheckFailed) => Self::CheckRetry { retry_at: requeue.requeue_at },
            Some(Meaning::QueueStopped) => Self::QueueStopped,
            Some(Meaning::NodeFailed) => Self::NodeFailed,
            Some(Meaning::Deactivated) => Self::Deactivated(Deactivation::ByHand),
            _ => Self::Other(words()),
        })
    }

    /// Until then it is out of the line.
    pub fn retry_at(&self) -> Option<Timestamp> {
        match self {
            Self::GangTimeout { retry_at, .. } | Self::CheckRetry { retry_at } => *retry_at,
            _ => None,
        }
    }
}

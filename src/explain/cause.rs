//! The names that causes go by. They are public, and only ever added to.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Cause {
    NotQueued,
    LabelMisplaced,
    NamespaceNotQueued,
    IntegrationDisabled,
    Denied,

    QueueNotFound,
    QueueClosed,
    QueueInactive,
    PriorityClassNotFound,
    GroupIncomplete,
    WorkloadNotMade,
    KueueDown,

    Held,
    BudgetSpent,
    JobCapReached,
    UserCapReached,
    FlavorHeld,
    AwaitingWindow,
    PriorityClassNotAllowed,
    AdmissionGated,
    Deactivated,
    TimedOut,
    RequestsRejected,
    ClaimRejected,

    ResourceNotCovered,
    NoMatchingFlavor,
    ExceedsQuota,
    RolloutBlocked,
    CannotGrow,

    QuotaInUse,
    QuotaLent,
    ReclaimImpaired,
    AboveShare,
    Preempting,
    BehindOthers,
    BehindStuckWork,
    BehindUnreadyWork,
    TopologyFull,
    AdmissionCheckPending,

    Preempted,
    GangTimeout,
    Evicted,

    NamespaceQuota,
    PodsRejected,
    SchedulingGated,
    AwaitingScheduler,
    NoNodeFits,
    NodesUnavailable,
    HeldOutsideQueues,
    Scattered,
    VolumeNotFound,
    Unschedulable,
    ImageNotPulled,
    ContainerMisconfigured,
    Crashing,

    Pending,
    WouldStart,
    Admitted,
    Finished,
}

impl Cause {
    /// Whether such a wait ends as other work does, or as time passes.
    pub fn is_about_quota(self) -> bool {
        matches!(
            self,
            Self::BudgetSpent
                | Self::JobCapReached
                | Self::UserCapReached
                | Self::AwaitingWindow
                | Self::QuotaInUse
                | Self::QuotaLent
                | Self::ReclaimImpaired
                | Self::AboveShare
                | Self::Preempting
                | Self::BehindOthers
                | Self::BehindUnreadyWork
                | Self::TopologyFull
                | Self::Preempted
                | Self::GangTimeout
                | Self::Evicted
        )
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outlook {
    /// It does not get through a queue until someone changes something.
    Stuck,
    Waiting,
    NotWaiting,
}

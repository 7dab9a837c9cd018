//! A cause with its figures. The reason, the outlook and the sentence all follow from it.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::{Duration, Quantity};
use crate::kueue::claims::Fault;
use crate::kueue::submission::{Subject, Submission};
use crate::object::Key;
use crate::quota::Shortage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Cause {
    NamespaceNotQueued,
    IntegrationDisabled,
    QueueNotFound,
    QueueClosed,
    QueueInactive,
    PriorityClassNotFound,
    ResourceNotCovered,
    NoMatchingFlavor,
    ExceedsQuota,
    RolloutBlocked,
    Deactivated,
    GangTimeout,
    ClaimRejected,
    CannotGrow,

    QuotaInUse,
    QuotaLent,
    AboveShare,
    Preempted,
    BehindOthers,
    AdmissionCheckPending,
    Unschedulable,
    Pending,

    Admitted,
    Finished,
    NotQueued,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Outlook {
    /// It does not get through a queue until someone changes something.
    Stuck,
    Waiting,
    NotWaiting,
}

#[derive(Debug)]
pub enum Why<'a> {
    NamespaceNotQueued(&'a Submission),
    IntegrationDisabled(&'a Submission),
    /// A Deployment that was written while Kueue did not queue them.
    NotTakenUp,
    QueueNotFound {
        namespace: &'a str,
        queue: &'a str,
    },
    QueueClosed {
        namespace: &'a str,
        queue: &'a str,
    },
    QueueInactive {
        queue: &'a Key,
        stop: Stop<'a>,
    },
    PriorityClassNotFound(&'a str),
    ResourceNotCovered {
        asker: Asker,
        queue: &'a str,
        resource: String,
    },
    NoMatchingFlavor {
        queue: &'a str,
        flavors: Vec<&'a str>,
    },
    ExceedsQuota {
        asker: Asker,
        queue: &'a str,
        closest: Box<Shortage<'a>>,
        may_borrow: bool,
    },
    RolloutBlocked {
        queue: &'a str,
        fitting: u64,
        enough_unavailable: u64,
    },
    Deactivated {
        workload: &'a str,
    },
    /// Each replica of a model is evicted before it is ready.
    EvictedForEver(Duration),
    ClaimRejected {
        fault: Fault,
        kueue_says: &'a str,
    },
    /// An obstacle that the user cannot see, from the operator's Event.
    Reported {
        cause: Cause,
        message: &'a str,
    },

    Short {
        queue: &'a str,
        shortage: Box<Shortage<'a>>,
        lack: Lack<'a>,
        holders: Vec<Holder<'a>>,
        ahead: Vec<Subject<'a>>,
    },
    BehindOthers {
        queue: &'a str,
        ahead: Vec<Subject<'a>>,
    },
    Preempted {
        by: Option<Subject<'a>>,
        then: Box<Self>,
    },
    GangEvicted {
        timeout: Option<Duration>,
        times: u64,
        retry_at: Option<Timestamp>,
        then: Box<Self>,
    },
    AdmissionChecksPending(&'a [String]),
    Unschedulable {
        queue: &'a str,
        pod: &'a str,
        scheduler_says: &'a str,
    },
    NextReplica {
        admitted: usize,
        wanted: u64,
        then: Box<Self>,
    },
    /// An elastic job runs, and this is about its further pods.
    Growing(Box<Self>),
    /// In Kueue's own words, if it has said any.
    Pending(Option<&'a str>),
    NoWorkloadYet,
    KueueIsDown,
    OutOfSight,

    Admitted {
        queue: &'a str,
        gang_deadline: Option<Duration>,
        has_uncounted_claims: bool,
    },
    AtWorker {
        queue: &'a str,
        worker: &'a str,
    },
    Finished,
    NamesNoQueue,
    NoKueue {
        is_suspended: bool,
    },
    ScaledToZero,
}

#[derive(Clone, Copy, Debug)]
pub enum Asker {
    Work,
    Replica,
    /// An elastic job at its new size.
    Grown,
}

#[derive(Clone, Copy, Debug)]
pub enum Stop<'a> {
    Deleting,
    Held,
    Broken(&'a str),
}

/// Why a queue has too little free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack<'a> {
    InUse {
        is_in_cohort: bool,
    },
    Lent,
    /// A cohort above it may borrow no more.
    CohortLimit {
        cohort: &'a str,
    },
    AboveShare {
        declared: Quantity,
    },
}

#[derive(Debug)]
pub struct Holder<'a> {
    pub subject: Subject<'a>,
    pub queue: &'a str,
    pub amount: Quantity,
}

impl Why<'_> {
    pub fn reason(&self) -> Cause {
        self.class().1
    }

    pub fn outlook(&self) -> Outlook {
        self.class().0
    }

    fn class(&self) -> (Outlook, Cause) {
        use Outlook::{NotWaiting, Stuck, Waiting};
        match self {
            Self::NamespaceNotQueued(_) => (Stuck, Cause::NamespaceNotQueued),
            Self::IntegrationDisabled(_) | Self::NotTakenUp => (Stuck, Cause::IntegrationDisabled),
            Self::QueueNotFound { .. } => (Stuck, Cause::QueueNotFound),
            Self::QueueClosed { .. } => (Stuck, Cause::QueueClosed),
            Self::QueueInactive { .. } => (Stuck, Cause::QueueInactive),
            Self::PriorityClassNotFound(_) => (Stuck, Cause::PriorityClassNotFound),
            Self::ResourceNotCovered { .. } => (Stuck, Cause::ResourceNotCovered),
            Self::NoMatchingFlavor { .. } => (Stuck, Cause::NoMatchingFlavor),
            Self::ExceedsQuota { .. } => (Stuck, Cause::ExceedsQuota),
            Self::RolloutBlocked { .. } => (Stuck, Cause::RolloutBlocked),
            Self::Deactivated { .. } => (Stuck, Cause::Deactivated),
            Self::EvictedForEver(_) => (Stuck, Cause::GangTimeout),
            Self::ClaimRejected { .. } => (Stuck, Cause::ClaimRejected),
            Self::Growing(then) if then.outlook() == Stuck => (Stuck, Cause::CannotGrow),
            Self::Reported { cause, .. } => (Stuck, *cause),
            Self::Short { lack: Lack::InUse { .. } | Lack::CohortLimit { .. }, .. } => (Waiting, Cause::QuotaInUse),
            Self::Short { lack: Lack::Lent, .. } => (Waiting, Cause::QuotaLent),
            Self::Short { lack: Lack::AboveShare { .. }, .. } => (Waiting, Cause::AboveShare),
            Self::BehindOthers { .. } => (Waiting, Cause::BehindOthers),
            Self::Preempted { .. } => (Waiting, Cause::Preempted),
            Self::GangEvicted { .. } => (Waiting, Cause::GangTimeout),
            Self::AdmissionChecksPending(_) => (Waiting, Cause::AdmissionCheckPending),
            Self::Unschedulable { .. } => (Waiting, Cause::Unschedulable),
            Self::NextReplica { then, .. } | Self::Growing(then) => then.class(),
            Self::Pending(_) | Self::NoWorkloadYet | Self::KueueIsDown | Self::OutOfSight => (Waiting, Cause::Pending),
            Self::Admitted { .. } | Self::AtWorker { .. } => (NotWaiting, Cause::Admitted),
            Self::Finished => (NotWaiting, Cause::Finished),
            Self::NamesNoQueue | Self::NoKueue { .. } | Self::ScaledToZero => (NotWaiting, Cause::NotQueued),
        }
    }
}

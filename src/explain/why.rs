//! A cause with its figures. The reason, the outlook and the sentence all follow from it.

use std::borrow::Cow;
use std::rc::Rc;

use super::cause::Cause;
use crate::base::{Duration, Quantity};
use crate::kueue::claims::Fault;
use crate::kueue::eviction::{Deactivation, Eviction};
use crate::kueue::pod_state::Snag;
use crate::kueue::submission::{Subject, Submission, WorkName};
use crate::kueue::workload::Gate;
use crate::limits::bars::Bar;
use crate::limits::run_time::Deadline;
use crate::object::Key;
use crate::quota::Shortage;

/// One variant for each step from `kubectl apply` to a running pod, and one for each way to frame such a cause.
#[derive(Debug)]
pub enum Why<'a> {
    Entry(Entry<'a>),
    Obstacle(Obstacle<'a>),
    Turn(Turn<'a>),
    Start(Start<'a>),

    /// It has lost an admission, and `then` is why it has no new one.
    Evicted {
        eviction: Eviction,
        /// What took its place.
        by: Option<Subject<'a>>,
        is_replica: bool,
        then: Box<Self>,
    },
    NextReplica {
        admitted: usize,
        wanted: u64,
        /// The most that its queue could hold, if that is fewer.
        most: Option<u64>,
        then: Box<Self>,
    },
    /// An elastic job runs, and this is about its further pods.
    Growing(Box<Self>),
    /// Its label names another queue than that which it is in.
    LeftBehind {
        label: &'a str,
        then: Box<Self>,
    },
    /// An obstacle that the user cannot see, from the operator's Event.
    Reported {
        cause: Cause,
        message: &'a str,
    },
}

/// Before it has a Workload.
#[derive(Debug)]
pub enum Entry<'a> {
    NamesNoQueue(&'a Submission),
    /// The label is on the pods of a Job or a model, and not on that.
    LabelOnPods(Subject<'a>),
    LabelOnCronJob,
    /// The key of a label or an annotation that was meant to be the label.
    LabelMisspelt(&'a str),
    /// Its owner reference makes Kueue take it for a part of other work.
    ClaimsOwner(Subject<'a>),
    NamespaceNotQueued(&'a Submission),
    IntegrationDisabled(&'a Submission),
    /// A Deployment that was written while Kueue did not queue them.
    NotTakenUp,
    /// In the API server's words.
    Denied(Cow<'a, str>),
    PriorityClassNotFound(&'a str),
    PodClassNotFound(&'a str),
    GroupIncomplete {
        group: &'a str,
        present: usize,
        size: usize,
    },
    PrebuiltNotFound(&'a str),
    /// In Kueue's words.
    WorkloadNotMade(&'a str),
    KueueIsDown,
    NoKueue {
        is_suspended: bool,
    },
    ScaledToZero,
    NoWorkloadYet,
    OutOfSight,
    Finished,
    Failed,
}

/// What keeps a Workload out of the line, or would turn it down at its head even in an idle cluster.
#[derive(Debug)]
pub enum Obstacle<'a> {
    Held {
        work: Subject<'a>,
    },
    Barred {
        queue: &'a str,
        bar: &'a Bar,
    },
    /// What the operator has closed it for is over or out of sight.
    AtGate(Gate),
    FlavorsHeld(Vec<&'a str>),
    AwaitingWindow {
        queue: &'a str,
        from: i64,
        /// In a strict queue, the work ahead of it that needs the window.
        behind: Option<Subject<'a>>,
    },
    AdmissionGated(&'a str),
    Deactivated {
        workload: &'a str,
        cause: &'a Deactivation,
    },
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
    /// In Kueue's words.
    RequestsRejected(&'a str),
    ClaimRejected {
        fault: Fault,
        pending_message: &'a str,
    },
    ResourceNotCovered {
        asker: Asker,
        queue: &'a str,
        resource: String,
    },
    NoMatchingFlavor {
        queue: &'a str,
        flavors: Vec<(&'a str, Mismatch)>,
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
    /// Each replica of a model is evicted before it is ready.
    EvictedForEver(Duration),
    /// Work that can never fit is ahead of it in a strict queue.
    BehindStuckWork {
        queue: &'a str,
        blocker: Subject<'a>,
    },
}

/// In line.
#[derive(Debug)]
pub enum Turn<'a> {
    Short {
        queue: &'a str,
        shortage: Box<Shortage<'a>>,
        lack: Lack<'a>,
        holders: Rc<[Holder]>,
        place: Place<'a>,
    },
    Preempting {
        queue: &'a str,
    },
    BehindOthers {
        queue: &'a str,
        place: Place<'a>,
    },
    /// It would have to borrow what Kueue sets aside for work in another queue.
    BehindLender {
        queue: &'a str,
    },
    BehindUnreadyWork(Vec<Subject<'a>>),
    /// In Kueue's words.
    TopologyFull(&'a str),
    AdmissionChecksPending(Vec<&'a str>),
    /// Nothing that is known is in its way. With Kueue's words, if it has said any.
    Pending(Option<&'a str>),
    WouldStart {
        queue: &'a str,
        evicts: bool,
    },
    SomeWouldStart {
        queue: &'a str,
        now: u64,
        ever: u64,
        wanted: u64,
    },
}

/// Admitted, or as it would be then.
#[derive(Debug)]
pub enum Start<'a> {
    /// In the API server's words.
    PodsRejected(&'a str),
    NamespaceQuota {
        quota: &'a str,
        figures: &'a str,
        never_fits: bool,
    },
    NoNode(NoNode),
    Crowded(Box<Crowding>),
    Snagged {
        pod: &'a str,
        snag: &'a Snag,
    },
    VolumeNotFound {
        pod: &'a str,
        scheduler_says: &'a str,
    },
    Admitted {
        queue: &'a str,
        gang_deadline: Option<Duration>,
        deadline: Option<Deadline>,
        has_uncounted_claims: bool,
    },
    AtWorker {
        queue: &'a str,
        worker: &'a str,
    },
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

/// Why Kueue gives some pods no share of a flavor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    Labels,
    /// It lacks a label that only another flavor of its group has.
    SiblingKey,
    Taint(String),
    HasNoTopology,
    LacksLevel(String),
    IsOnlyForTopology,
}

/// Why a queue has too little free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack<'a> {
    InUse {
        is_in_cohort: bool,
    },
    Lent(Reclaim),
    /// A cohort above it may borrow no more.
    CohortLimit {
        cohort: &'a str,
    },
    AboveShare {
        declared: Quantity,
    },
}

/// Whether a queue gets back what it has lent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reclaim {
    Off,
    OnlyFromLowerPriority,
    Shielded(Shield),
    UnderWay,
}

/// What keeps Kueue from evicting work that its policies would let it evict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shield {
    HeldQueue,
    /// It was admitted before its flavor had a topology.
    NoTopology,
}

#[derive(Clone, Debug)]
pub struct Holder {
    pub work: WorkName,
    pub queue: String,
    pub amount: Quantity,
    pub priority: i64,
    pub shield: Option<Shield>,
    /// Its pods never start, so it never ends.
    pub is_stuck: bool,
}

#[derive(Debug)]
pub struct Place<'a> {
    /// The head of the line is 1.
    pub number: usize,
    /// The first few.
    pub ahead: Vec<Subject<'a>>,
}

/// Why no node, live or possible, takes its pods.
#[derive(Clone, Debug)]
pub enum NoNode {
    TooLarge {
        resource: String,
        needed: Quantity,
        most: Quantity,
    },
    /// Each of its requests fits some node, and none has room for all.
    TooLargeTogether,
    Unselected,
    Tainted {
        key: String,
    },
    DomainTooSmall {
        level: String,
        pods: u64,
        most: u64,
    },
}

/// Why nodes that could take its pods do not take them now.
#[derive(Clone, Debug)]
pub struct Crowding {
    pub resource: String,
    pub each: Quantity,
    pub pods: u64,
    pub level: Option<String>,
    pub by: CrowdedBy,
}

#[derive(Clone, Debug)]
pub enum CrowdedBy {
    UnavailableNodes { nodes: Vec<String> },
    WorkOutside(Vec<(WorkName, Quantity)>),
    Scattering { free: Quantity, most: Quantity, in_the_way: Vec<(WorkName, Quantity)>, has_topology: bool },
}

macro_rules! steps {
    ($($step:ident)*) => {
        $(impl<'a> From<$step<'a>> for Why<'a> {
            fn from(step: $step<'a>) -> Self {
                Self::$step(step)
            }
        })*
    };
}

steps!(Entry Obstacle Turn Start);

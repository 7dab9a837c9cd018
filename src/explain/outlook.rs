//! The reason that each cause goes by, and whether its work is stuck or waiting.

use super::cause::{Cause, Outlook};
use super::why::{CrowdedBy, Entry, Lack, Obstacle, Reclaim, Start, Stop, Turn, Why};
use crate::kueue::eviction::{Deactivation, Eviction};
use crate::kueue::pod_state::{ContainerFault, Snag};
use crate::kueue::workload::Gate;
use crate::limits::bars::Bar;

impl Why<'_> {
    pub fn reason(&self) -> Cause {
        self.class().1
    }

    pub fn outlook(&self) -> Outlook {
        self.class().0
    }

    pub fn is_stuck(&self) -> bool {
        self.outlook() == Outlook::Stuck
    }

    fn class(&self) -> (Outlook, Cause) {
        match self {
            Self::Entry(entry) => entry.class(),
            Self::Obstacle(obstacle) => obstacle.class(),
            Self::Turn(turn) => turn.class(),
            Self::Start(start) => start.class(),
            Self::Growing(then) if then.is_stuck() => (Outlook::Stuck, Cause::CannotGrow),
            Self::NextReplica { then, .. } | Self::Growing(then) | Self::LeftBehind { then, .. } => then.class(),
            Self::Reported { cause, .. } => (Outlook::Stuck, *cause),
            Self::Evicted { eviction, then, .. } => match (eviction, &**then) {
                // That is what has to be mended, and would get it evicted again.
                (_, Self::Start(_) | Self::Obstacle(_)) => then.class(),
                (Eviction::Preempted(_), _) => (Outlook::Waiting, Cause::Preempted),
                (Eviction::GangTimeout { .. }, _) => (Outlook::Waiting, Cause::GangTimeout),
                _ => (Outlook::Waiting, Cause::Evicted),
            },
        }
    }
}

impl Entry<'_> {
    fn class(&self) -> (Outlook, Cause) {
        use Outlook::{NotWaiting, Stuck, Waiting};
        match self {
            Self::NamesNoQueue(_) | Self::ClaimsOwner(_) | Self::NoKueue { .. } | Self::ScaledToZero => {
                (NotWaiting, Cause::NotQueued)
            }
            Self::LabelOnPods(_) | Self::LabelOnCronJob | Self::LabelMisspelt(_) => (NotWaiting, Cause::LabelMisplaced),
            Self::NamespaceNotQueued(_) => (Stuck, Cause::NamespaceNotQueued),
            Self::IntegrationDisabled(_) | Self::NotTakenUp => (Stuck, Cause::IntegrationDisabled),
            Self::Denied(_) => (Stuck, Cause::Denied),
            Self::PriorityClassNotFound(_) | Self::PodClassNotFound(_) => (Stuck, Cause::PriorityClassNotFound),
            Self::GroupIncomplete { .. } => (Waiting, Cause::GroupIncomplete),
            Self::PrebuiltNotFound(_) | Self::WorkloadNotMade(_) => (Stuck, Cause::WorkloadNotMade),
            Self::KueueIsDown => (Waiting, Cause::KueueDown),
            Self::NoWorkloadYet | Self::OutOfSight => (Waiting, Cause::Pending),
            Self::Finished | Self::Failed => (NotWaiting, Cause::Finished),
        }
    }
}

impl Obstacle<'_> {
    fn class(&self) -> (Outlook, Cause) {
        use Outlook::{NotWaiting, Stuck, Waiting};
        match self {
            Self::Held { .. } => (Waiting, Cause::Held),
            Self::Barred { bar: Bar::UserGpus { cap, needed, .. }, .. } if needed > cap => {
                (Stuck, Cause::UserCapReached)
            }
            Self::Barred { bar, .. } => Self::AtGate(bar.gate()).class(),
            Self::AtGate(gate) => match gate {
                Gate::Held => (Waiting, Cause::Held),
                Gate::BudgetSpent => (Waiting, Cause::BudgetSpent),
                Gate::JobCapReached => (Waiting, Cause::JobCapReached),
                Gate::UserCapReached => (Waiting, Cause::UserCapReached),
                Gate::FlavorHeld => (Waiting, Cause::FlavorHeld),
                Gate::PriorityClassNotAllowed => (Stuck, Cause::PriorityClassNotAllowed),
            },
            Self::FlavorsHeld(_) => (Waiting, Cause::FlavorHeld),
            Self::AwaitingWindow { .. } => (Waiting, Cause::AwaitingWindow),
            Self::AdmissionGated(_) => (Waiting, Cause::AdmissionGated),
            Self::Deactivated { cause: Deactivation::TimedOut { .. }, .. } => (NotWaiting, Cause::TimedOut),
            Self::Deactivated { .. } => (Stuck, Cause::Deactivated),
            Self::QueueNotFound { .. } => (Stuck, Cause::QueueNotFound),
            Self::QueueClosed { .. } => (Stuck, Cause::QueueClosed),
            Self::QueueInactive { stop: Stop::Held, .. } => (Waiting, Cause::QueueInactive),
            Self::QueueInactive { .. } => (Stuck, Cause::QueueInactive),
            Self::RequestsRejected(_) => (Stuck, Cause::RequestsRejected),
            Self::ClaimRejected { .. } => (Stuck, Cause::ClaimRejected),
            Self::ResourceNotCovered { .. } => (Stuck, Cause::ResourceNotCovered),
            Self::NoMatchingFlavor { .. } => (Stuck, Cause::NoMatchingFlavor),
            Self::ExceedsQuota { .. } => (Stuck, Cause::ExceedsQuota),
            Self::RolloutBlocked { .. } => (Stuck, Cause::RolloutBlocked),
            Self::EvictedForEver(_) => (Stuck, Cause::GangTimeout),
            Self::BehindStuckWork { .. } => (Stuck, Cause::BehindStuckWork),
        }
    }
}

impl Turn<'_> {
    fn class(&self) -> (Outlook, Cause) {
        let cause = match self {
            Self::Short { lack: Lack::InUse { .. } | Lack::CohortLimit { .. }, .. } | Self::SomeWouldStart { .. } => {
                Cause::QuotaInUse
            }
            Self::Short { lack: Lack::Lent(Reclaim::Shielded(_)), .. } => Cause::ReclaimImpaired,
            Self::Short { lack: Lack::Lent(_), .. } => Cause::QuotaLent,
            Self::Short { lack: Lack::AboveShare { .. }, .. } => Cause::AboveShare,
            Self::Preempting { .. } => Cause::Preempting,
            Self::BehindOthers { .. } | Self::BehindLender { .. } => Cause::BehindOthers,
            Self::BehindUnreadyWork(_) => Cause::BehindUnreadyWork,
            Self::TopologyFull(_) => Cause::TopologyFull,
            Self::AdmissionChecksPending(_) => Cause::AdmissionCheckPending,
            Self::Pending(_) => Cause::Pending,
            Self::WouldStart { .. } => return (Outlook::NotWaiting, Cause::WouldStart),
        };
        (Outlook::Waiting, cause)
    }
}

impl Start<'_> {
    pub fn is_stuck(&self) -> bool {
        self.class().0 == Outlook::Stuck
    }

    fn class(&self) -> (Outlook, Cause) {
        use Outlook::{NotWaiting, Stuck, Waiting};
        match self {
            Self::PodsRejected(words) => (if is_final(words) { Stuck } else { Waiting }, Cause::PodsRejected),
            Self::NamespaceQuota { never_fits, .. } => {
                (if *never_fits { Stuck } else { Waiting }, Cause::NamespaceQuota)
            }
            Self::NoNode(_) => (Stuck, Cause::NoNodeFits),
            Self::Crowded(crowding) => match crowding.by {
                CrowdedBy::UnavailableNodes { .. } => (Waiting, Cause::NodesUnavailable),
                CrowdedBy::WorkOutside(_) => (Waiting, Cause::HeldOutsideQueues),
                CrowdedBy::Scattering { .. } => (Waiting, Cause::Scattered),
            },
            Self::VolumeNotFound { .. } => (Stuck, Cause::VolumeNotFound),
            Self::Snagged { snag, .. } => match snag {
                Snag::Gated { .. } => (Waiting, Cause::SchedulingGated),
                Snag::Unseen { .. } => (Waiting, Cause::AwaitingScheduler),
                Snag::Unschedulable { .. } => (Waiting, Cause::Unschedulable),
                Snag::Container { fault, .. } => match fault {
                    ContainerFault::ImageNotPulled => (Waiting, Cause::ImageNotPulled),
                    ContainerFault::ImageUnusable => (Stuck, Cause::ImageNotPulled),
                    ContainerFault::Misconfigured => (Stuck, Cause::ContainerMisconfigured),
                    ContainerFault::Crashes => (Waiting, Cause::Crashing),
                },
            },
            Self::Admitted { .. } | Self::AtWorker { .. } => (NotWaiting, Cause::Admitted),
        }
    }
}

/// Whether the API server has judged a pod, and not just failed to. A new namespace is briefly without these two.
pub fn is_final(rejection: &str) -> bool {
    let has = |parts: &[&str]| parts.iter().any(|part| rejection.contains(part));
    has(&["is forbidden", "is invalid", "denied"]) && !has(&["serviceaccount \"default\"", "status unknown for quota"])
}

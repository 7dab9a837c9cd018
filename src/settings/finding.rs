//! Refusals and warnings: each has a reason, a field and a message that gives the way out.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::field::Field;
use crate::api::status;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Reason {
    InvalidSpec,
    ReservedQueueName,
    UnknownQueue,

    WrongCluster,
    KubernetesTooOld,
    KueueInstalledElsewhere,
    KueueNotFound,
    KueueConfigurationDiffers,
    UnknownVersion,
    UnsafeUpgrade,
    NoGpuCapacity,
    GpuQuotaAboveCapacity,
    NamespaceNotFound,
    NamespaceNotQueued,
    NameTaken,
    QueueInUse,
    UnqueuedWorkRunning,
    KueueImageDiffers,
    StateTooLarge,
    CannotChange,
    CohortCycle,

    GpuOvercommitted,
    GpuCapacityUncertain,
    IntegrationNotInstalled,
    DefaultQueueCapturesNamespace,
    SuspiciousQuantity,
    SuspiciousCohort,
    WorkBecomesReclaimable,
    ReclaimImpaired,
    WorkBecomesStuck,
    UsageAboveQuota,
    QueueDraining,
    HighAvailabilityOnOneNode,
    SettingIgnored,
    VisibilityUnavailable,
    NeedsServerSideApply,
    AdmissionCheckNotFound,
    QueueClosed,
    NothingToBorrow,
    WebhooksNotNarrowed,
    AutoscalerStatusIgnored,
    SourceUnreadable,
    KueueNotTested,
    DefaultPriorityClass,
    KueueHasKnownFaults,
    ClaimsNotCounted,
    WorkPredatesUpgrade,
    AdoptedFromTool,
    SuspiciousResource,
    SuspiciousPriorityClass,
    RunTimeShortened,
}

impl Reason {
    /// Whether the spec alone is at fault, so that no change to the cluster can clear it.
    pub fn is_fault_of_spec(self) -> bool {
        matches!(self, Self::InvalidSpec | Self::ReservedQueueName | Self::UnknownQueue)
    }

    /// Whether it tells of work that a change stops, slows or lays open to eviction.
    pub fn exposes_work(self) -> bool {
        matches!(
            self,
            Self::QueueInUse
                | Self::UnqueuedWorkRunning
                | Self::WorkBecomesReclaimable
                | Self::WorkBecomesStuck
                | Self::UsageAboveQuota
                | Self::QueueDraining
                | Self::WorkPredatesUpgrade
                | Self::RunTimeShortened
        )
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub reason: Reason,
    pub field: Field,
    pub message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.reason, self.message)
    }
}

impl From<&Finding> for status::Finding {
    fn from(finding: &Finding) -> Self {
        Self { reason: finding.reason.to_string(), field: finding.field.full(), message: finding.message.clone() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub refusals: Vec<Finding>,
    pub warnings: Vec<Finding>,
    /// Fields that were refused and then blanked. What follows from the blank is not reported.
    blanked: BTreeSet<Field>,
    pub(super) acknowledged: BTreeSet<Reason>,
}

impl Findings {
    pub fn refuse(&mut self, reason: Reason, field: &Field, message: String) {
        if !self.is_blanked(field) {
            self.refusals.push(Finding { reason, field: field.clone(), message });
        }
    }

    pub fn warn(&mut self, reason: Reason, field: &Field, message: String) {
        self.warnings.push(Finding { reason, field: field.clone(), message });
    }

    /// Refuses a fault of the spec alone. `problem` continues a sentence that starts with the field.
    pub fn invalid(&mut self, field: &Field, problem: impl fmt::Display) {
        self.refuse(Reason::InvalidSpec, field, format!("{field} {problem}"));
    }

    /// The value, unless it is unset or at fault.
    pub fn check<T>(&mut self, field: &Field, parsed: Result<Option<T>, String>) -> Option<T> {
        parsed.unwrap_or_else(|problem| {
            self.invalid(field, problem);
            None
        })
    }

    /// The cluster refuses only what a change adds or raises. For the rest it warns.
    pub fn refuse_if_new(&mut self, is_new: bool, reason: Reason, field: &Field, message: String) {
        if is_new { self.refuse(reason, field, message) } else { self.warn(reason, field, message) }
    }

    /// Refuses the field, and nothing further at or below it.
    pub fn blank(&mut self, field: &Field, problem: impl fmt::Display) {
        self.invalid(field, problem);
        self.blanked.insert(field.clone());
    }

    /// A suggestion takes a search, so only the first few refusals get one.
    pub fn may_suggest(&self) -> bool {
        self.refusals.len() < 20
    }

    pub fn has(&self, reason: Reason) -> bool {
        self.refusals.iter().chain(&self.warnings).any(|finding| finding.reason == reason)
    }

    pub fn append(&mut self, other: Self) {
        self.refusals.extend(other.refusals);
        self.warnings.extend(other.warnings);
        self.drop_acknowledged();
    }

    pub fn drop_acknowledged(&mut self) {
        self.warnings.retain(|warning| !self.acknowledged.contains(&warning.reason));
    }

    /// Puts the gravest reasons first, and keeps the spec's order within each.
    pub fn sort(&mut self) {
        self.refusals.sort_by_key(|finding| finding.reason);
        self.warnings.sort_by_key(|finding| finding.reason);
    }

    fn is_blanked(&self, field: &Field) -> bool {
        !self.blanked.is_empty() && field.ancestors().any(|above| self.blanked.contains(&above))
    }
}

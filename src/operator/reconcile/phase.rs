//! Which phase the outcome of a pass amounts to.

use super::readiness::Progress;
use crate::api::status::{Phase, QueueCounts};
use crate::api::{self, Addon};
use crate::base::text;
use crate::cluster::CallError;
use crate::facts::Facts;
use crate::plan::{Decision, Review, Verdict, changes};

pub const DEPLOYING: &str = "Deploying";
pub const DEPLOYED: &str = "Deployed";

pub enum Outcome {
    Progress(Progress),
    /// Trying again will not help until something changes.
    Stuck(String),
    Paused,
    /// The deletion waits for someone else.
    Blocked(String),
    /// The add-on is deleted, and has no status to write.
    Gone,
}

impl Outcome {
    pub fn of_error(error: &CallError) -> Self {
        let message = text::causes(error);
        if error.is_terminal() { Self::Stuck(message) } else { Self::Progress(Progress::Waiting(message)) }
    }
}

pub struct Report<'a> {
    pub decision: Option<(&'a Decision, &'a Facts)>,
    pub outcome: Outcome,
    /// Whether Kueue is available, or why not; `None` if that is not known.
    pub availability: Option<Result<(), String>>,
}

impl Report<'_> {
    pub fn without_plan(outcome: Outcome) -> Self {
        Self { decision: None, outcome, availability: None }
    }

    pub fn review(&self) -> Option<&Review> {
        self.decision.map(|(decision, _)| decision.candidate.review())
    }
}

/// The phase, with the reason that the conditions give for it.
pub struct Standing {
    pub phase: Phase,
    pub reason: String,
    pub message: String,
}

impl Standing {
    pub fn new(phase: Phase, reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self { phase, reason: reason.into(), message: message.into() }
    }

    pub fn of(addon: &Addon, report: &Report<'_>, queues: QueueCounts) -> Self {
        let cause = match &report.outcome {
            Outcome::Paused => return Self::paused(addon),
            Outcome::Blocked(cause) => return Self::new(Phase::Deleting, "DeletionBlocked", cause),
            Outcome::Progress(progress) => progress.cause(),
            Outcome::Stuck(cause) => Some(cause.as_str()),
            Outcome::Gone => None,
        };
        if addon.is_deleting() {
            return Self::new(Phase::Deleting, "Deleting", cause.unwrap_or("removing Kueue"));
        }
        if let Some((decision, facts)) = report.decision
            && let Some(mut standing) = Self::not_in_force(&decision.candidate, facts)
        {
            if let Some(cause) = cause {
                standing.message =
                    format!("{}. Meanwhile the spec in force is not in place: {cause}", standing.message);
            }
            return standing;
        }
        match (&report.outcome, cause) {
            (Outcome::Stuck(cause), _) => Self::new(Phase::Failed, "Rejected", cause),
            (Outcome::Progress(Progress::Rejected(cause)), _) => {
                Self::new(Phase::Failed, "ConfigurationRejected", cause)
            }
            (_, Some(cause)) => Self::new(Phase::Deploying, DEPLOYING, cause),
            (_, None) => Self::deployed(queues, report.review().map_or(0, |review| review.findings.warnings.len())),
        }
    }

    fn paused(addon: &Addon) -> Self {
        let phase = match addon.status.phase {
            _ if addon.is_deleting() => Phase::Deleting,
            Some(unchanged) if addon.has_current_status() => unchanged,
            _ => Phase::Deploying,
        };
        Self::new(
            phase,
            "Paused",
            format!("paused: nothing is applied or repaired until the annotation {} is removed", api::PAUSED),
        )
    }

    /// For a spec that is refused or a dry run.
    fn not_in_force(candidate: &Verdict, facts: &Facts) -> Option<Self> {
        let dry_run = |fate: String| Self::new(Phase::DryRun, "DryRun", format!("dry run: the spec would be {fate}"));
        match candidate {
            Verdict::Accepted(plan) if plan.review.options.is_dry_run => {
                Some(dry_run(format!("accepted, with {}", text::count(changes::of(plan, facts).len(), "change"))))
            }
            Verdict::Accepted(_) => None,
            Verdict::Refused(review) => {
                let (first, rest) = review.findings.refusals.split_first()?;
                let more = if rest.is_empty() {
                    String::new()
                } else {
                    format!(" (and {} more in status.refusals)", rest.len())
                };
                let summary = format!("{}{more}", first.message);
                Some(if review.options.is_dry_run {
                    dry_run(format!("refused: {summary}"))
                } else {
                    Self::new(Phase::Refused, first.reason.to_string(), summary)
                })
            }
        }
    }

    fn deployed(queues: QueueCounts, warnings: usize) -> Self {
        let warnings = if warnings > 0 {
            format!("; see {} in status.warnings", text::count(warnings, "warning"))
        } else {
            String::new()
        };
        let cluster = text::count(queues.cluster_queues, "ClusterQueue");
        let local = text::count(queues.local_queues, "LocalQueue");
        Self::new(Phase::Deployed, DEPLOYED, format!("Kueue runs {cluster} and {local}{warnings}"))
    }
}

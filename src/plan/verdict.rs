//! What comes of planning a spec.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::closing::Closing;
use super::reliance::Reliance;
use crate::api::status::Capacity;
use crate::base::Bound;
use crate::kueue::Setup;
use crate::object::{Extras, Key, Manifest};
use crate::settings::{Findings, Options};
use crate::state::{Decisions, Histories};

pub enum Verdict {
    Accepted(Plan),
    Refused(Review),
}

pub struct Plan {
    pub review: Review,
    pub desired: Box<Desired>,
    /// What to remember before it is carried out.
    pub next: Box<Decisions>,
}

/// What was found out, whatever the verdict.
pub struct Review {
    pub findings: Findings,
    pub unchecked: Vec<Unchecked>,
    pub capacity: Capacity,
    /// What to know about the ceiling's sources. These are among the warnings too.
    pub cautions: Vec<String>,
    pub options: Options,
    pub history: Histories,
    /// The work that would change it.
    pub reliance: Reliance,
    /// When time alone changes it.
    pub valid_until: Option<Timestamp>,
}

#[derive(Default)]
pub struct Desired {
    /// `None` if Kueue is not the operator's to change, and only the queues are kept.
    pub kueue: Option<Setup>,
    /// Flavors and queues, in the order in which they are applied.
    pub queues: Vec<Arc<Manifest>>,
    /// Queues that stay as they were, until their work is done. They take the place of a queue of
    /// the same key.
    pub draining: Vec<Arc<Manifest>>,
    /// What is to be deleted, in order. A rebound LocalQueue is here and in `queues`.
    pub obsolete: Vec<Key>,
    /// The LocalQueues that come and go with other people's work. The phase does not depend on them.
    pub automatic: BTreeSet<Key>,
    /// What is someone else's now, and becomes ours before anything is applied to it.
    pub adopted: BTreeSet<Key>,
    /// For a spec that is a change: the extras of the one in force.
    pub former_extras: BTreeMap<Key, Extras>,
    pub closings: Vec<Closing>,
    pub gpu_quota: Bound,
    pub next_quota_change: Option<Timestamp>,
}

/// Checks that were skipped for want of facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unchecked {
    Capacity,
    Namespaces,
    Crds,
    Kueue,
    /// What is in force could not be read, so the spec is judged as new.
    State,
}

impl Verdict {
    pub(super) fn on(plan: Plan) -> Self {
        if plan.review.findings.refusals.is_empty() { Self::Accepted(plan) } else { Self::Refused(plan.review) }
    }

    /// With further findings, such as those about the file around the spec.
    pub fn with(mut self, findings: Findings) -> Self {
        let (Self::Accepted(Plan { review, .. }) | Self::Refused(review)) = &mut self;
        review.findings.append(findings);
        match self {
            Self::Accepted(plan) => Self::on(plan),
            refused @ Self::Refused(_) => refused,
        }
    }

    pub fn review(&self) -> &Review {
        let (Self::Accepted(Plan { review, .. }) | Self::Refused(review)) = self;
        review
    }

    pub fn plan(&self) -> Option<&Plan> {
        if let Self::Accepted(plan) = self { Some(plan) } else { None }
    }
}

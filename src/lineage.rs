//! Leads from a Workload or a pod back to what its author submitted.

use std::collections::BTreeMap;

use crate::facts::Facts;
use crate::kueue::submission::{Subject, Submission};
use crate::kueue::workload::Workload;

/// A pod of a Job of a JobSet of a TrainJob is the deepest case. Owners can also form a loop.
const DEEPEST: usize = 5;

pub struct Lineage<'a>(BTreeMap<Subject<'a>, &'a Submission>);

impl<'a> Lineage<'a> {
    pub fn of(facts: &'a Facts) -> Self {
        Self(facts.submissions.iter().map(|submission| (submission.subject(), &**submission)).collect())
    }

    pub fn get(&self, subject: Subject<'a>) -> Option<&'a Submission> {
        self.0.get(&subject).copied()
    }

    /// The submission and those that made it, as far as they are known.
    pub fn ancestry(&self, subject: Subject<'a>) -> impl Iterator<Item = &'a Submission> {
        let parent = |child: &&'a Submission| {
            let (integration, name) = child.parent.as_ref()?;
            self.get(Subject { kind: integration.kind(), namespace: &child.namespace, name })
        };
        std::iter::successors(self.get(subject), parent).take(DEEPEST)
    }

    pub fn root(&self, workload: &'a Workload) -> Option<&'a Submission> {
        self.ancestry(workload.subject()).last()
    }

    /// The submissions that no other known one has made.
    pub fn roots(&self) -> impl Iterator<Item = &'a Submission> {
        self.0.values().copied().filter(|submission| self.ancestry(submission.subject()).count() == 1)
    }

    /// What to call a workload in a message.
    pub fn name(&self, workload: &'a Workload) -> Subject<'a> {
        self.root(workload).map_or_else(|| workload.subject(), Submission::subject)
    }
}

//! Leads from a Workload or a pod back to what its author submitted.

use std::collections::BTreeSet;

use ahash::HashMap;

use super::known::Facts;
use crate::api::Integration;
use crate::kueue::pod_state::PodState;
use crate::kueue::submission::{Subject, Submission};
use crate::kueue::workload::{Reservation, Workload};
use crate::object::{Key, Kind};

/// A pod of a Job of a JobSet of a TrainJob is the deepest case. Owners can also form a loop.
pub const DEEPEST: usize = 5;

/// A Workload, or a submission that is about to get one.
pub struct Piece<'a> {
    /// What to call it in a message.
    pub name: Subject<'a>,
    pub root: Option<&'a Submission>,
    /// What owns the Workload, and its kind.
    pub submission: Option<&'a Submission>,
    pub integration: Option<Integration>,
    pub local_queue: &'a str,
    pub cluster_queue: Option<&'a str>,
    /// When it was submitted, in Unix seconds.
    pub created: i64,
    pub reservation: Option<&'a Reservation>,
    /// It has timed out or its owner holds it, so its queue would wait for it in vain.
    pub is_set_aside: bool,
}

impl<'a> Piece<'a> {
    /// Each once, however many replicas it has.
    pub fn names(pieces: impl IntoIterator<Item = &'a Self>) -> BTreeSet<Subject<'a>> {
        pieces.into_iter().map(|piece| piece.name).collect()
    }

    /// Its LocalQueue, and the ClusterQueue that it runs in or waits for.
    pub fn queues(&self) -> impl Iterator<Item = Key> {
        let local = Key::namespaced(Kind::LocalQueue, self.name.namespace, self.local_queue);
        std::iter::once(local).chain(self.cluster_queue.map(|name| Key::cluster(Kind::ClusterQueue, name)))
    }
}

pub struct Lineage<'a>(HashMap<Subject<'a>, &'a Submission>);

impl<'a> Lineage<'a> {
    pub fn of(facts: &'a Facts) -> Self {
        Self::among(facts.submissions.iter().map(|submission| &**submission))
    }

    pub fn among(submissions: impl Iterator<Item = &'a Submission>) -> Self {
        Self(submissions.map(|submission| (submission.subject(), submission)).collect())
    }

    pub fn get(&self, subject: Subject<'a>) -> Option<&'a Submission> {
        self.0.get(&subject).copied()
    }

    /// The submission and those that made it, as far as they are known.
    pub fn ancestry(&self, subject: Subject<'a>) -> impl Iterator<Item = &'a Submission> {
        let parent = |child: &&'a Submission| self.owner(child).filter(|owner| !is_forged(child, owner));
        std::iter::successors(self.get(subject), parent).take(DEEPEST)
    }

    /// What it says has made it.
    pub fn owner(&self, child: &'a Submission) -> Option<&'a Submission> {
        let (integration, name) = child.parent.as_ref()?;
        self.get(Subject { kind: integration.kind(), namespace: &child.namespace, name })
    }

    /// The pod, and whatever has made it.
    pub fn makers(&self, pod: &'a PodState) -> impl Iterator<Item = Subject<'a>> {
        // One that names a queue is known with its submitter, and so is not taken at its word.
        let maker = pod
            .maker()
            .filter(|maker| self.get(*maker).is_none() || self.get(pod.subject()).is_none_or(|own| !self.is_root(own)));
        let above = maker.into_iter().flat_map(|maker| self.ancestry(maker).skip(1)).map(Submission::subject);
        std::iter::once(pod.subject()).chain(maker).chain(above)
    }

    /// The work that the Workload stands for and that has a hold on it.
    pub fn holder(&self, workload: &'a Workload) -> Option<&'a Submission> {
        workload.subjects().flat_map(|subject| self.ancestry(subject)).find(|work| work.is_held)
    }

    pub fn root(&self, workload: &'a Workload) -> Option<&'a Submission> {
        self.root_of(workload.subject())
    }

    pub fn root_of(&self, subject: Subject<'a>) -> Option<&'a Submission> {
        self.ancestry(subject).last()
    }

    /// Whether no other known submission has made it.
    pub fn is_root(&self, submission: &'a Submission) -> bool {
        submission.parent.is_none() || self.ancestry(submission.subject()).count() == 1
    }

    /// By kind, namespace and name.
    pub fn roots(&self) -> impl Iterator<Item = &'a Submission> {
        let mut roots: Vec<_> = self.0.iter().filter(|(_, submission)| self.is_root(submission)).collect();
        roots.sort_unstable_by_key(|(subject, _)| *subject);
        roots.into_iter().map(|(_, submission)| *submission)
    }

    /// The submissions that name a queue and have no Workload.
    pub fn without_workload(&self, facts: &'a Facts) -> impl Iterator<Item = &'a Submission> {
        let owners = facts.workloads.iter().flat_map(|workload| workload.subjects());
        let served: BTreeSet<_> = owners.filter_map(|owner| Some(self.root_of(owner)?.subject())).collect();
        self.roots().filter(move |submission| submission.queue.is_some() && !served.contains(&submission.subject()))
    }

    /// All work that is in a queue or on its way there. Kueue makes a Workload only later, and much
    /// later after a burst or while it restarts.
    pub fn queued_work(&self, facts: &'a Facts, unqueued: &BTreeSet<String>) -> Vec<Piece<'a>> {
        let made = facts.workloads.iter().map(|workload| {
            let submission = self.get(workload.subject());
            Piece {
                name: self.name(workload),
                root: self.root(workload),
                submission,
                integration: workload.owner.as_ref().map(|owner| owner.integration),
                local_queue: &workload.local_queue,
                cluster_queue: facts.queue_of(workload),
                created: submission.map_or(workload.created, |owner| owner.created),
                reservation: workload.reservation.as_ref(),
                is_set_aside: workload.reservation.is_none()
                    && (workload.has_timed_out() || self.holder(workload).is_some()),
            }
        });
        let integrations = facts.running_integrations().unwrap_or_default();
        let expected = self.without_workload(facts).filter_map(|submission| {
            let local_queue = submission.queue.as_deref()?;
            let is_expected = submission.is_suspended
                && integrations.contains(&submission.integration)
                && !unqueued.contains(&submission.namespace);
            is_expected.then(|| Piece {
                name: submission.subject(),
                root: Some(submission),
                submission: Some(submission),
                integration: Some(submission.integration),
                local_queue,
                cluster_queue: facts.bound_queue(&submission.namespace, local_queue),
                created: submission.created,
                reservation: None,
                is_set_aside: submission.is_held,
            })
        });
        made.chain(expected).collect()
    }

    /// What to call a workload in a message.
    pub fn name(&self, workload: &'a Workload) -> Subject<'a> {
        self.root(workload).map_or_else(|| workload.subject(), Submission::subject)
    }
}

/// Anyone can write an owner reference, but what Kubernetes' own controllers make always has its owner's submitter.
fn is_forged(child: &Submission, owner: &Submission) -> bool {
    matches!(owner.integration, Integration::Job | Integration::Deployment | Integration::StatefulSet)
        && child.user.as_ref().zip(owner.user.as_ref()).is_some_and(|(own, owners)| own != owners)
}

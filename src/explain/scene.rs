//! The queues with all their work, indexed so that one piece can be looked at without a search.

use std::collections::{BTreeMap, BTreeSet};

use super::queues::{Access, Queues};
use crate::facts::Lineage;
use crate::kueue::event::{GANG_EVICTION, ObservedEvent};
use crate::kueue::submission::{Subject, Submission};
use crate::kueue::workload::Workload;
use crate::quota::Usage;

pub struct Scene<'a> {
    pub queues: Queues<'a>,
    pub usage: Usage,
    pub lineage: Lineage<'a>,
    /// Each workload, under its owner and under everything that made the owner.
    workloads: BTreeMap<Subject<'a>, Vec<&'a Workload>>,
    /// By the uid of what they are about.
    pub(super) events: BTreeMap<&'a str, Vec<&'a ObservedEvent>>,
    /// The namespace and name of each Workload that gang scheduling has evicted.
    pub(super) gang_evicted: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> Scene<'a> {
    pub fn new(queues: Queues<'a>) -> Self {
        let (facts, lineage) = (queues.facts, Lineage::of(queues.facts));
        let mut workloads: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for workload in &facts.workloads {
            for submission in workload.subjects().flat_map(|subject| lineage.ancestry(subject)) {
                let own = workloads.entry(submission.subject()).or_default();
                if own.last().is_none_or(|last: &&Workload| last.name != workload.name) {
                    own.push(&**workload);
                }
            }
        }
        let (mut events, mut gang_evicted): (BTreeMap<_, Vec<_>>, _) = (BTreeMap::new(), BTreeSet::new());
        for event in &facts.events {
            if event.reason == GANG_EVICTION {
                gang_evicted.insert((event.namespace.as_str(), event.name.as_str()));
            } else if queues.access < Access::Queues {
                events.entry(event.uid.as_str()).or_default().push(&**event);
            }
        }
        Self { usage: facts.usage(&queues.tree), queues, lineage, workloads, events, gang_evicted }
    }

    pub fn workloads_of<'s>(&'s self, submission: &'s Submission) -> &'s [&'s Workload] {
        self.workloads.get(&submission.subject()).map_or(&[], Vec::as_slice)
    }

    /// Of an elastic job that waits to grow: what runs meanwhile.
    pub(super) fn smaller_self<'s>(&'s self, workload: &'s Workload) -> Option<&'s Workload> {
        let name = workload.grows_from.as_deref()?;
        self.workloads.get(&workload.subject())?.iter().copied().find(|own| own.name == name && own.is_admitted())
    }

    /// A pod or Job that Kueue queues as part of something larger stands for that.
    pub fn queued_as(&self, submission: &'a Submission) -> &'a Submission {
        let ancestry = || self.lineage.ancestry(submission.subject());
        let with_workload = ancestry().find(|candidate| !self.workloads_of(candidate).is_empty());
        with_workload.or_else(|| ancestry().filter(|candidate| candidate.queue.is_some()).last()).unwrap_or(submission)
    }
}

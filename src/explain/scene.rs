//! The queues with all their work, indexed so that one piece can be looked at without a search.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use ahash::{HashMap, HashMapExt};

use super::memo::Memo;
use super::queues::Queues;
use crate::api::Integration;
use crate::facts::{Facts, Lineage};
use crate::kueue::event::{NO_WORKLOAD, ObservedEvent};
use crate::kueue::pod_state::PodState;
use crate::kueue::submission::{Form, Subject, Submission};
use crate::kueue::workload::Workload;
use crate::quota::Usage;

pub struct Scene<'a> {
    pub queues: Queues<'a>,
    pub usage: Usage,
    pub lineage: Lineage<'a>,
    /// Each workload, under its owner and under everything that made the owner. So is each pod with a snag.
    workloads: HashMap<Subject<'a>, Vec<&'a Workload>>,
    snagged: BTreeMap<Subject<'a>, Vec<&'a PodState>>,
    /// By the namespace and name of what they are about, newest first.
    events: BTreeMap<(String, String), Vec<&'a ObservedEvent>>,
    /// By namespace and name.
    pub(super) groups: BTreeMap<(&'a str, &'a str), PodGroup<'a>>,
    pub(super) memo: Memo,
}

#[derive(Default)]
pub(super) struct PodGroup<'a> {
    /// Its pods that have not ended.
    pub present: usize,
    /// Why Kueue makes no Workload of them.
    pub complaint: Option<&'a str>,
}

impl<'a> Scene<'a> {
    pub fn new(queues: Queues<'a>) -> Self {
        let facts = queues.facts;
        let lineage = Lineage::of(facts);
        let mut workloads: HashMap<_, Vec<_>> = HashMap::with_capacity(facts.workloads.len());
        for workload in &facts.workloads {
            let makers = workload.subjects().flat_map(|subject| lineage.ancestry(subject)).map(Submission::subject);
            for subject in workload.subjects().chain(makers) {
                let own = workloads.entry(subject).or_default();
                if own.last().is_none_or(|last: &&Workload| last.name != workload.name) {
                    own.push(&**workload);
                }
            }
        }
        let mut snagged: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for pod in facts.pods.iter().flatten().filter(|pod| pod.snag.is_some()) {
            for subject in lineage.makers(pod) {
                snagged.entry(subject).or_default().push(&**pod);
            }
        }
        let mut events: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for event in &facts.events {
            events.entry((event.namespace.clone(), event.name.clone())).or_default().push(&**event);
        }
        for own in events.values_mut() {
            own.sort_by_key(|event| std::cmp::Reverse(event.at));
        }
        let usage = facts.usage(&queues.tree);
        let groups = pod_groups(facts, &lineage);
        Self { queues, usage, lineage, workloads, snagged, events, groups, memo: Memo::default() }
    }

    /// The workloads that pass a test, which is made only once for each `memo`.
    pub(super) fn those<'s>(
        &'s self,
        memo: &'s OnceCell<Vec<usize>>,
        test: impl Fn(&Workload) -> bool,
    ) -> impl Iterator<Item = &'s Workload> {
        let all = &self.queues.facts.workloads;
        memo.get_or_init(|| (0..all.len()).filter(|index| test(&all[*index])).collect())
            .iter()
            .map(|index| &*all[*index])
    }

    pub(super) fn workload_of_owner(&self, uid: &str) -> Option<&'a Workload> {
        let all = &self.queues.facts.workloads;
        let owned = || all.iter().enumerate().filter_map(|(index, own)| Some((own.owner.as_ref()?.uid.clone(), index)));
        self.memo.by_owner.get_or_init(|| owned().collect()).get(uid).map(|index| &*all[*index])
    }

    pub fn workloads_of<'s>(&'s self, subject: Subject<'s>) -> &'s [&'s Workload] {
        self.workloads.get(&subject).map_or(&[], Vec::as_slice)
    }

    pub(super) fn snagged_pods<'s>(&'s self, subject: Subject<'s>) -> &'s [&'s PodState] {
        self.snagged.get(&subject).map_or(&[], Vec::as_slice)
    }

    /// Newest first.
    pub(super) fn events_on<'s>(&'s self, work: &'s Submission) -> impl Iterator<Item = &'s ObservedEvent> {
        let named = self.events.get(&(work.namespace.clone(), work.name.clone()));
        named.into_iter().flatten().copied().filter(|event| event.uid == work.uid)
    }

    /// The Events on the Workloads, gone or not, of the pods whose names start with `stem`.
    pub(super) fn events_on_replicas(&self, namespace: &str, stem: &str) -> Vec<&ObservedEvent> {
        let prefix = format!("pod-{stem}");
        let from = self.events.range((namespace.to_owned(), prefix.clone())..);
        let own = from.take_while(|((own, name), _)| own == namespace && name.starts_with(&prefix));
        own.flat_map(|(_, events)| events.iter().copied()).collect()
    }

    /// Of an elastic job that waits to grow: what runs meanwhile.
    pub(super) fn smaller_self<'s>(&'s self, workload: &'s Workload) -> Option<&'s Workload> {
        let name = workload.grows_from.as_deref()?;
        self.workloads_of(workload.subject()).iter().copied().find(|own| own.name == name && own.is_admitted())
    }

    /// A pod or Job that Kueue queues as part of something larger stands for that.
    pub fn queued_as(&self, submission: &'a Submission) -> &'a Submission {
        let ancestry = || self.lineage.ancestry(submission.subject());
        let with_workload = ancestry().find(|candidate| !self.workloads_of(candidate.subject()).is_empty());
        with_workload.or_else(|| ancestry().filter(|candidate| candidate.queue.is_some()).last()).unwrap_or(submission)
    }
}

fn pod_groups<'a>(facts: &'a Facts, lineage: &Lineage<'a>) -> BTreeMap<(&'a str, &'a str), PodGroup<'a>> {
    let group_of = |pod: &'a Submission| match &pod.form {
        Form::Pod { group: Some(group), .. } if !pod.is_over => Some((pod.namespace.as_str(), group.0.as_str())),
        _ => None,
    };
    let mut groups: BTreeMap<_, PodGroup<'_>> = BTreeMap::new();
    for group in facts.submissions.iter().filter_map(|pod| group_of(pod)) {
        groups.entry(group).or_default().present += 1;
    }
    let complaints = facts.events.iter().filter(|event| event.reason == NO_WORKLOAD);
    for event in complaints.filter(|event| !event.message.contains("fewer runnable pods")) {
        let pod =
            lineage.get(Subject { kind: Integration::Pod.kind(), namespace: &event.namespace, name: &event.name });
        if let Some(group) = pod.filter(|pod| pod.uid == event.uid).and_then(group_of) {
            groups.entry(group).or_default().complaint = Some(&event.message);
        }
    }
    groups
}

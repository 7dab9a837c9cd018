//! All the work in a queue, a namespace or the cluster: what runs, and then the rest in Kueue's order.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::viewer::Viewer;
use super::work::{WhyReport, queue_name};
use crate::capacity::accelerator;
use crate::explain::{self, Cause, Outlook, Scene, Why, line};
use crate::kueue::queue::GPU_FLAVOR;
use crate::kueue::submission::{Subject, Submission};
use crate::kueue::workload::Workload;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Filter {
    pub all_namespaces: bool,
    /// A LocalQueue or a ClusterQueue.
    pub queue: Option<String>,
    pub user: Option<String>,
    pub state: Option<WorkState>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum WorkState {
    Running,
    Waiting,
    Stuck,
    Ended,
}

#[derive(Serialize, Deserialize)]
pub struct WorkList {
    pub work: Vec<WorkRow>,
    pub missing: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkRow {
    #[serde(flatten)]
    pub why: WhyReport,
    pub queue: Option<String>,
    pub cluster_queue: Option<String>,
    pub user: Option<String>,
    /// What it holds and what it waits for, together. `None` without a Workload.
    pub gpu: Option<u64>,
    /// Of the accelerators that it holds, if users choose among flavors there.
    pub flavor: Option<String>,
    pub priority: Option<i64>,
    pub state: WorkState,
    pub since: Option<Timestamp>,
}

/// A submission that nothing known has made, or a Workload without one.
struct Item<'a> {
    subject: Subject<'a>,
    work: Option<&'a Submission>,
    workloads: &'a [&'a Workload],
    cluster_queue: Option<&'a str>,
}

impl WorkList {
    pub(super) fn of(viewer: Viewer<'_>, namespace: &str, filter: &Filter) -> Self {
        let is_wanted = |item: &Item<'_>| {
            let is_its_queue = |name: &String| {
                item.cluster_queue == Some(name) || queue_name(item.work, item.workloads).as_ref() == Some(name)
            };
            let user = item.work.and_then(|work| work.user.as_deref());
            (filter.all_namespaces || item.subject.namespace == namespace)
                && filter.queue.as_ref().is_none_or(is_its_queue)
                && filter
                    .user
                    .as_ref()
                    .is_none_or(|wanted| user.is_some_and(|user| user == wanted || short_user(user) == wanted))
        };
        let mut work = rows(viewer, is_wanted);
        work.retain(|row| filter.state.is_none_or(|state| state == row.state));
        let unseen = viewer.reader.namespace.filter(|_| filter.all_namespaces).map(|own| {
            format!(
                "Only namespace {own} is shown. Other namespaces' work needs the ClusterRole workload-queueing-reader."
            )
        });
        Self { work, missing: viewer.missing.map(str::to_owned).or(unseen) }
    }
}

impl WorkRow {
    /// As a table shows it.
    pub fn short_user(&self) -> Option<&str> {
        self.user.as_deref().map(short_user)
    }
}

/// A ServiceAccount goes by its own name.
pub fn short_user(user: &str) -> &str {
    user.strip_prefix("system:serviceaccount:").and_then(|path| path.rsplit(':').next()).unwrap_or(user)
}

pub(super) fn in_queues(viewer: Viewer<'_>, queues: &BTreeSet<&str>) -> Vec<WorkRow> {
    rows(viewer, |item| item.cluster_queue.is_some_and(|queue| queues.contains(queue)))
}

fn rows(viewer: Viewer<'_>, is_wanted: impl Fn(&Item<'_>) -> bool) -> Vec<WorkRow> {
    let scene = viewer.scene;
    let items = items(scene).filter(|item| viewer.reader.sees(item.subject.namespace) && is_wanted(item));
    let mut rows: Vec<_> = items
        .map(|item| {
            let next = explain::next_of(scene, item.workloads);
            let row = row(viewer, &item, next);
            let rank = next.filter(|_| row.state != WorkState::Running).map(|next| line::rank(scene, next));
            // Of the work that waits, what is admitted comes first, and what is out of the line last.
            let is_out_of_line = row.why.place.is_none() && item.workloads.iter().all(|own| own.reservation.is_none());
            ((row.state, is_out_of_line, rank, row.since), row)
        })
        .collect();
    rows.sort_by_key(|(order, _)| *order);
    rows.into_iter().map(|(_, row)| row).collect()
}

fn items<'a>(scene: &'a Scene<'a>) -> impl Iterator<Item = Item<'a>> {
    let facts = scene.queues.facts;
    let without_owner = facts.workloads.iter().filter(|workload| scene.lineage.root(workload).is_none());
    let without_owner: BTreeSet<_> = without_owner.map(|workload| workload.subject()).collect();
    let roots = scene.lineage.roots().map(|work| (work.subject(), Some(work)));
    roots.chain(without_owner.into_iter().map(|subject| (subject, None))).filter_map(move |(subject, work)| {
        let workloads = scene.workloads_of(subject);
        let named = || facts.bound_queue(subject.namespace, work?.queue.as_deref()?);
        let cluster_queue = workloads.first().and_then(|own| facts.queue_of(own)).or_else(named);
        // The pods of a group stand in line as one, under the name of the first.
        let is_in_group = workloads.first().is_some_and(|own| own.subjects().skip(1).any(|other| other == subject));
        (!is_in_group).then_some(Item { subject, work, workloads, cluster_queue })
    })
}

fn row(viewer: Viewer<'_>, item: &Item<'_>, next: Option<&Workload>) -> WorkRow {
    let (scene, workloads) = (viewer.scene, item.workloads);
    let why = match (item.work, next.or(workloads.first().copied())) {
        (Some(work), _) => explain::submission(scene, work),
        (None, Some(workload)) => explain::workload(scene, workload),
        (None, None) => explain::Entry::Finished.into(),
    };
    let state = state(&why, item.work);
    let held = || workloads.iter().flat_map(|own| &own.reservation).flat_map(|held| &held.usage);
    let held = || held().filter(|(account, _)| accelerator::is_known(&account.resource));
    let asked =
        workloads.iter().flat_map(|own| &own.demand.amounts).filter(|(resource, _)| accelerator::is_known(resource));
    let gpus = held().map(|(_, amount)| *amount).chain(asked.map(|(_, amount)| *amount));
    let flavors: BTreeSet<_> = held().map(|(account, _)| &*account.flavor).filter(|name| *name != GPU_FLAVOR).collect();
    let since = match state {
        WorkState::Running => workloads.iter().filter_map(|own| own.admitted_at).min(),
        WorkState::Ended => next.and_then(|own| own.evicted_at),
        _ => next.or(workloads.first().copied()).map(|own| line::rank(scene, own).1),
    };
    let since = since.or(item.work.filter(|_| state != WorkState::Ended).map(|work| work.created));
    WorkRow {
        why: WhyReport::of(viewer, item.subject, &why, next),
        queue: queue_name(item.work, workloads),
        cluster_queue: item.cluster_queue.map(str::to_owned),
        user: item.work.and_then(|work| work.user.as_deref()).map(str::to_owned),
        gpu: (!workloads.is_empty()).then(|| gpus.sum::<crate::base::Quantity>().floor()),
        flavor: (!flavors.is_empty()).then(|| Vec::from_iter(flavors).join(",")),
        priority: workloads.first().map(|own| own.priority),
        state,
        since: since.and_then(|second| Timestamp::from_second(second).ok()),
    }
}

fn state(why: &Why<'_>, work: Option<&Submission>) -> WorkState {
    match why.outlook() {
        Outlook::Stuck => WorkState::Stuck,
        // Part of it runs, and the reason is about the rest.
        _ if matches!(why, Why::NextReplica { .. } | Why::Growing(_)) => WorkState::Running,
        Outlook::Waiting if matches!(why, Why::Start(_)) && work.is_some_and(|work| work.has_ready_pod) => {
            WorkState::Running
        }
        Outlook::Waiting => WorkState::Waiting,
        _ if matches!(why.reason(), Cause::Finished | Cause::TimedOut) => WorkState::Ended,
        Outlook::NotWaiting if work.is_some_and(Submission::is_scaled_to_zero) => WorkState::Ended,
        Outlook::NotWaiting => WorkState::Running,
    }
}

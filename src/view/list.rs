//! All the work in a queue, a namespace or the cluster: what runs, and then the rest in Kueue's order.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::selection::{Order, Page};
use super::viewer::Viewer;
use super::work::{self, WhyReport, queue_name};
use crate::base::Quantity;
use crate::capacity::accelerator;
use crate::explain::{self, Cause, Outlook, Scene, Why, line};
use crate::kueue::queue::GPU_FLAVOR;
use crate::kueue::submission::{Subject, Submission};
use crate::kueue::workload::Workload;
use crate::quota::Account;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Filter {
    pub all_namespaces: bool,
    /// Of all, only this one.
    #[serde(default)]
    pub namespace: Option<String>,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Page>,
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

impl Filter {
    /// But for its state, which is known only once it is judged.
    fn takes(&self, item: &Item<'_>, own_namespace: &str) -> bool {
        let is_its_queue = |name: &String| {
            item.cluster_queue == Some(name) || queue_name(item.work, item.workloads).as_ref() == Some(name)
        };
        let is_its_user = |name: &String| item.user().is_some_and(|user| user == name || short_user(user) == name);
        (self.all_namespaces || item.subject.namespace == own_namespace)
            && self.namespace.as_ref().is_none_or(|wanted| item.subject.namespace == wanted)
            && self.queue.as_ref().is_none_or(is_its_queue)
            && self.user.as_ref().is_none_or(is_its_user)
    }
}

impl<'a> Item<'a> {
    fn user(&self) -> Option<&'a str> {
        self.work?.user.as_deref()
    }

    fn priority(&self) -> Option<i64> {
        self.workloads.first().map(|own| own.priority)
    }
}

impl WorkState {
    pub const ALL: [Self; 4] = [Self::Running, Self::Waiting, Self::Stuck, Self::Ended];
}

impl WorkList {
    pub(super) fn of(viewer: Viewer<'_>, namespace: &str, filter: &Filter) -> Self {
        let (work, page) = rows(viewer, filter.state, |item| filter.takes(item, namespace));
        let unseen = match viewer.reader.namespace {
            Some(own) if filter.all_namespaces => Some(format!(
                "Only namespace {own} is shown. Other namespaces' work needs the ClusterRole workload-queueing-reader."
            )),
            _ => None,
        };
        Self { work, page, missing: viewer.missing.map(str::to_owned).or(unseen) }
    }
}

impl WorkRow {
    /// As a table shows it.
    pub fn short_user(&self) -> Option<&str> {
        self.user.as_deref().map(short_user)
    }

    pub fn seconds_in_state(&self, now: i64) -> Option<i64> {
        self.since.map(|since| (now - since.as_second()).max(0))
    }
}

/// A ServiceAccount goes by its own name.
pub fn short_user(user: &str) -> &str {
    user.strip_prefix("system:serviceaccount:").and_then(|path| path.rsplit(':').next()).unwrap_or(user)
}

pub(super) fn in_queues(viewer: Viewer<'_>, queues: &BTreeSet<&str>) -> (Vec<WorkRow>, Option<Page>) {
    rows(viewer, None, |item| item.cluster_queue.is_some_and(|queue| queues.contains(queue)))
}

/// Words and estimates cost far more than causes, so only the rows that are shown get them.
fn rows(
    viewer: Viewer<'_>,
    state: Option<WorkState>,
    is_wanted: impl Fn(&Item<'_>) -> bool,
) -> (Vec<WorkRow>, Option<Page>) {
    let scene = viewer.scene;
    let items = items(scene).filter(|item| viewer.reader.sees(item.subject.namespace) && is_wanted(item));
    let mut all: Vec<_> = items.map(|item| Judged::of(scene, item)).collect();
    let mut counts = BTreeMap::<_, usize>::new();
    if let Some(selection) = viewer.selection {
        let matches = selection.matcher();
        all.retain(|own| selection.search.is_empty() || own.is_found_by(&matches));
        for own in &all {
            *counts.entry(own.state).or_default() += 1;
        }
    }
    all.retain(|own| state.is_none_or(|state| state == own.state));
    all.sort_by_cached_key(|own| own.place_in_list(scene));
    let page = viewer.selection.map(|selection| {
        if selection.order != Order::Line {
            all.sort_by(|a, b| a.compare(b, selection.order));
        }
        if selection.is_reversed {
            all.reverse();
        }
        let counts = counts.into_iter().map(|(state, count)| (format!("{state:?}"), count)).collect();
        Page { counts, ..selection.cut(&mut all) }
    });
    (all.iter().map(|own| own.row(viewer)).collect(), page)
}

fn items<'a>(scene: &'a Scene<'a>) -> impl Iterator<Item = Item<'a>> {
    let facts = scene.queues.facts;
    let without_owner = facts.workloads.iter().filter(|workload| scene.lineage.root(workload).is_none());
    let without_owner: BTreeSet<_> = without_owner.map(|workload| workload.subject()).collect();
    let roots = scene.lineage.roots().map(|work| (work.subject(), Some(work)));
    roots.chain(without_owner.into_iter().map(|subject| (subject, None))).filter_map(move |(subject, work)| {
        let workloads = scene.workloads_of(subject);
        let named = || facts.bound_queue(subject.namespace, work?.queue.as_deref()?);
        let cluster_queue = workloads.first().and_then(|own| scene.queues.queue_of(own)).or_else(named);
        // The pods of a group stand in line as one, under the name of the first.
        let is_in_group = workloads.first().is_some_and(|own| own.subjects().skip(1).any(|other| other == subject));
        (!is_in_group).then_some(Item { subject, work, workloads, cluster_queue })
    })
}

/// An item with its cause.
struct Judged<'a> {
    item: Item<'a>,
    next: Option<&'a Workload>,
    why: Why<'a>,
    state: WorkState,
    gpu: Option<u64>,
    since: Option<i64>,
}

impl<'a> Judged<'a> {
    fn of(scene: &'a Scene<'a>, item: Item<'a>) -> Self {
        let workloads = item.workloads;
        let next = explain::next_of(scene, workloads);
        let leading = next.or(workloads.first().copied());
        let why = match (item.work, leading) {
            (Some(work), _) => explain::submission(scene, work),
            (None, Some(workload)) => explain::workload(scene, workload),
            (None, None) => explain::Entry::Finished.into(),
        };
        let state = state(&why, item.work);
        let asked = workloads
            .iter()
            .flat_map(|own| &own.demand.amounts)
            .filter(|(resource, _)| accelerator::is_known(resource));
        let gpus = held(workloads).map(|(_, amount)| *amount).chain(asked.map(|(_, amount)| *amount));
        let gpu = (!workloads.is_empty()).then(|| gpus.sum::<Quantity>().floor());
        let created = item.work.map(|work| work.created);
        let since = match state {
            WorkState::Running => workloads.iter().filter_map(|own| own.admitted_at).min().or(created),
            WorkState::Waiting | WorkState::Stuck => leading.map(|own| line::rank(scene, own).1).or(created),
            WorkState::Ended => next.and_then(|own| own.evicted_at),
        };
        Self { item, next, why, state, gpu, since }
    }

    /// Of the work that waits, what is admitted comes first, and what is out of the line last.
    fn place_in_list(&self, scene: &Scene<'_>) -> impl Ord + use<'a> {
        let rank = if self.state == WorkState::Running { None } else { self.next.map(|next| line::rank(scene, next)) };
        let is_out_of_line = work::place(scene, &self.why, self.next).is_none()
            && self.item.workloads.iter().all(|own| own.reservation.is_none());
        (self.state, is_out_of_line, rank, self.since)
    }

    fn is_found_by(&self, matches: impl Fn(&[&str]) -> bool) -> bool {
        let item = &self.item;
        let Subject { kind, namespace, name } = item.subject;
        let local_queue = queue_name(item.work, item.workloads).unwrap_or_default();
        let made =
            [format!("{kind}/{name}"), format!("{namespace}/{name}"), self.why.reason().to_string(), local_queue];
        let flavors = held(item.workloads).map(|(account, _)| &*account.flavor);
        let names = made.iter().map(String::as_str).chain(item.user()).chain(item.cluster_queue).chain(flavors);
        matches(&names.collect::<Vec<_>>())
    }

    /// Names go up, and figures down.
    fn compare(&self, other: &Self, order: Order) -> Ordering {
        match order {
            Order::Line => Ordering::Equal,
            Order::Name => self.item.subject.name.cmp(other.item.subject.name),
            Order::Queue => self.item.cluster_queue.cmp(&other.item.cluster_queue),
            Order::User => self.item.user().map(short_user).cmp(&other.item.user().map(short_user)),
            Order::Gpu => other.gpu.cmp(&self.gpu),
            Order::Priority => other.item.priority().cmp(&self.item.priority()),
            Order::Time => other.since.map(Reverse).cmp(&self.since.map(Reverse)),
        }
    }

    fn row(&self, viewer: Viewer<'_>) -> WorkRow {
        let item = &self.item;
        let flavors: BTreeSet<_> =
            held(item.workloads).map(|(account, _)| &*account.flavor).filter(|name| *name != GPU_FLAVOR).collect();
        WorkRow {
            why: WhyReport::of(viewer, item.subject, &self.why, self.next),
            queue: queue_name(item.work, item.workloads),
            cluster_queue: item.cluster_queue.map(str::to_owned),
            user: item.user().map(str::to_owned),
            gpu: self.gpu,
            flavor: (!flavors.is_empty()).then(|| Vec::from_iter(flavors).join(",")),
            priority: item.priority(),
            state: self.state,
            since: self.since.and_then(|second| Timestamp::from_second(second).ok()),
        }
    }
}

fn held<'w>(workloads: &'w [&Workload]) -> impl Iterator<Item = &'w (Account, Quantity)> {
    let all = workloads.iter().flat_map(|own| &own.reservation).flat_map(|held| &held.usage);
    all.filter(|(account, _)| accelerator::is_known(&account.resource))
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

//! Each queue's use against its quota.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::cohorts::{self, CohortUse};
use super::limits::{self, HeldFlavor, LimitUse};
use super::nodes::{self, HeldOutside, Unavailable};
use super::resource_use::ResourceUse;
use super::selection::{Page, Selection};
use super::summary::Summary;
use super::tally::Tally;
use super::viewer::Viewer;
use crate::api::status::Phase;
use crate::base::{Quantity, calendar};
use crate::explain::{self, Access};
use crate::kueue::live::{Activity, Detail, Live};
use crate::kueue::submission::WorkName;
use crate::kueue::workload::Workload;
use crate::object::Kind;
use crate::quota::Account;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub phase: Option<Phase>,
    /// The ClusterQueues or, for someone with rights in one namespace, its LocalQueues.
    pub queues: Vec<QueueUse>,
    /// Beside those LocalQueues.
    pub cluster_queues: Option<Vec<QueueUse>>,
    pub cohorts: Vec<CohortUse>,
    pub priority_classes: Vec<PriorityClass>,
    pub held_flavors: Vec<HeldFlavor>,
    pub time_zone: String,
    pub outside: Option<Vec<HeldOutside>>,
    pub unavailable: Option<Vec<Unavailable>>,
    pub stuck: Vec<WorkName>,
    /// What the user's rights leave out.
    pub missing: Option<String>,
    pub lacks_kueue: bool,
    #[serde(default)]
    pub kueue_is_down: bool,
    /// `None` from an older operator.
    #[serde(default)]
    pub summary: Option<Summary>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Page>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PriorityClass {
    pub name: String,
    pub value: i64,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QueueUse {
    pub kind: Kind,
    pub name: String,
    pub cohort: Option<String>,
    /// That which a LocalQueue leads to.
    pub cluster_queue: Option<String>,
    pub state: QueueState,
    /// It goes once its work is done.
    pub draining: bool,
    /// Why its quota is not known.
    pub problem: Option<String>,
    pub resources: Vec<ResourceUse>,
    /// Of a ClusterQueue that has any.
    pub limits: Option<LimitUse>,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum QueueState {
    Active,
    Held,
    Inactive,
}

impl Overview {
    pub(super) fn of(viewer: Viewer<'_>, phase: Option<Phase>) -> Self {
        let scene = viewer.scene;
        let sees_quota = scene.queues.access >= Access::Queues;
        let lacks_kueue = scene.queues.lacks_kueue();
        let (queues, cluster_queues) = match viewer.reader.namespace {
            _ if !sees_quota => (local_queues(viewer), None),
            Some(_) => (local_queues(viewer), Some(cluster_queues(viewer, |_| true))),
            None => (cluster_queues(viewer, |_| true), None),
        };
        let troubled = explain::troubled(scene).into_iter();
        let stuck: Vec<_> =
            troubled.filter(|(work, why)| why.is_stuck() && viewer.reader.sees(&work.namespace)).collect();
        let classes =
            scene.queues.facts.priority_classes().map(|(name, value)| PriorityClass { name: name.to_owned(), value });
        let mut priority_classes: Vec<_> = classes.collect();
        priority_classes.sort_by_key(|class| Reverse(class.value));
        let mut overview = Self {
            summary: Some(Summary::of(viewer, &stuck)),
            page: None,
            kueue_is_down: scene.queues.is_kueue_down(),
            phase,
            queues,
            cluster_queues,
            cohorts: if sees_quota { cohorts::of(scene) } else { Vec::new() },
            priority_classes,
            held_flavors: limits::held_flavors(scene.queues.facts),
            time_zone: calendar::zone_name(&scene.queues.facts.zone()).to_owned(),
            outside: if sees_quota && !lacks_kueue { nodes::held_outside(viewer) } else { None },
            unavailable: nodes::unavailable(viewer),
            stuck: stuck.iter().map(|(work, _)| work.subject().into()).collect(),
            missing: missing(viewer),
            lacks_kueue,
        };
        if let Some(selection) = viewer.selection {
            overview.select(selection);
        }
        overview
    }

    /// The ClusterQueues, if those can be seen.
    pub fn main_queues(&self) -> &[QueueUse] {
        self.cluster_queues.as_ref().unwrap_or(&self.queues)
    }

    /// Keeps some of those, and the cohorts that they are in.
    fn select(&mut self, selection: &Selection) {
        let queues = self.cluster_queues.as_mut().unwrap_or(&mut self.queues);
        let matches = selection.matcher();
        let parents: BTreeMap<_, _> =
            self.cohorts.iter().map(|own| (own.name.as_str(), own.parent.as_deref())).collect();
        let above = |queue: &QueueUse| {
            let first = queue.cohort.as_deref().and_then(|name| parents.get_key_value(name));
            let all = std::iter::successors(first, |(_, parent)| parents.get_key_value((**parent)?));
            all.take(parents.len()).map(|(name, _)| *name).collect::<Vec<_>>()
        };
        queues.retain(|queue| matches(&[above(queue), vec![&queue.name]].concat()));
        self.page = Some(selection.cut(queues));
        let kept: BTreeSet<_> = queues.iter().flat_map(above).map(str::to_owned).collect();
        self.cohorts.retain(|cohort| kept.contains(&cohort.name));
        self.stuck.truncate(selection.take);
    }
}

pub(super) fn missing(viewer: Viewer<'_>) -> Option<String> {
    let unnamed = |own| format!("Work outside namespace {own} is counted, and not named.");
    viewer.missing.map(str::to_owned).or(viewer.reader.namespace.map(unnamed))
}

/// Sorted by cohort, with the queues outside any last.
pub(super) fn cluster_queues(viewer: Viewer<'_>, is_wanted: impl Fn(&str) -> bool) -> Vec<QueueUse> {
    let scene = viewer.scene;
    let (facts, tree) = (scene.queues.facts, &scene.queues.tree);
    let work = facts.workloads_by(|workload| facts.queue_of(workload));
    let queue_use = |live: &Live| {
        let id = tree.queue(&live.key.name)?;
        let mut used: BTreeMap<_, _> = tree.quotas(id).map(|(account, _)| (account, Quantity::ZERO)).collect();
        used.extend(scene.usage.accounts(id));
        let resources = used
            .into_iter()
            .map(|(account, used)| ResourceUse::of_queue(account, used, tree.balance(&scene.usage, id, account)));
        let cohort = tree.cohort(id).map(|cohort| tree.name(cohort).to_owned());
        Some(QueueUse::new(live, cohort, resources.collect(), work.get(&Some(live.key.name.as_str())), viewer))
    };
    let mut queues: Vec<_> =
        facts.of_kind(Kind::ClusterQueue).filter(|live| is_wanted(&live.key.name)).filter_map(queue_use).collect();
    queues.sort_by_cached_key(|queue| (queue.cohort.is_none(), queue.cohort.clone()));
    queues
}

fn local_queues(viewer: Viewer<'_>) -> Vec<QueueUse> {
    let facts = viewer.scene.queues.facts;
    let work = facts.workloads_by(|workload| (&workload.namespace, &workload.local_queue));
    let queue_use = |live: &Live| {
        let work = work.get(&(&live.key.namespace, &live.key.name));
        let mut used: BTreeMap<&Account, Quantity> = BTreeMap::new();
        for (account, amount) in
            work.into_iter().flatten().flat_map(|own| &own.reservation).flat_map(|held| &held.usage)
        {
            *used.entry(account).or_default() += *amount;
        }
        let resources = used.into_iter().map(|(account, used)| ResourceUse::of_queue(account, used, None));
        QueueUse::new(live, None, resources.collect(), work, viewer)
    };
    facts.of_kind(Kind::LocalQueue).filter(|live| viewer.reader.sees(&live.key.namespace)).map(queue_use).collect()
}

impl QueueUse {
    fn new(
        live: &Live,
        cohort: Option<String>,
        resources: Vec<ResourceUse>,
        work: Option<&Vec<&Workload>>,
        viewer: Viewer<'_>,
    ) -> Self {
        let work = work.map_or(&[][..], Vec::as_slice);
        Self {
            limits: live.limits().and_then(|_| LimitUse::of(viewer, &live.key.name, work)),
            kind: live.key.kind,
            name: live.key.path(),
            cohort,
            cluster_queue: live.bound_queue().map(str::to_owned),
            draining: viewer.scene.queues.facts.draining.contains(&live.key),
            state: match live.activity {
                Some(Activity::Active) => QueueState::Active,
                Some(Activity::Held) => QueueState::Held,
                _ => QueueState::Inactive,
            },
            problem: if let Detail::Unreadable { why, .. } = &live.detail {
                Some(format!("its spec cannot be read: {why}"))
            } else {
                None
            },
            resources: ResourceUse::sorted(resources),
            tally: Tally::of(work, viewer.now),
        }
    }
}

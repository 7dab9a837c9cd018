//! One ClusterQueue or cohort: its settings, its use and its work.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::cohorts::{self, CohortUse};
use super::limits::{self, HeldFlavor, LimitUse};
use super::list::{self, WorkRow};
use super::overview::{self, QueueUse};
use super::selection::Page;
use super::viewer::Viewer;
use crate::base::{Quantity, calendar, text};
use crate::explain::Access;
use crate::kueue::live::Live;
use crate::kueue::queue::{FairSharing, Victims};
use crate::object::{Key, Kind};
use crate::quota::NodeId;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Detail {
    pub kind: Kind,
    pub name: String,
    pub parent: Option<String>,
    pub weight: Option<Quantity>,
    pub limits: Vec<Sharing>,
    /// `None` for a cohort.
    pub policy: Option<Policy>,
    /// Itself and all that is in it.
    pub cohorts: Vec<CohortUse>,
    pub queues: Vec<QueueUse>,
    /// Among theirs.
    pub held_flavors: Vec<HeldFlavor>,
    pub time_zone: String,
    pub work: Vec<WorkRow>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Page>,
    pub missing: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    pub is_strict: bool,
    pub preemption: Victims,
    pub reclaim: Victims,
    pub admission_checks: Vec<String>,
    /// As `namespace/name`.
    pub local_queues: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sharing {
    pub flavor: String,
    pub resource: String,
    pub borrowing_limit: Option<Quantity>,
    pub lending_limit: Option<Quantity>,
}

impl Detail {
    pub fn is_queue(&self) -> bool {
        self.policy.is_some()
    }

    /// `None` for a cohort, whose queues each have theirs.
    pub fn own_limits(&self) -> Option<&LimitUse> {
        if self.is_queue() { self.queues.first()?.limits.as_ref() } else { None }
    }

    pub(super) fn of_queue(viewer: Viewer<'_>, name: &str) -> Result<Self, String> {
        let (facts, tree) = (viewer.scene.queues.facts, &viewer.scene.queues.tree);
        let id = tree.queue(name).ok_or_else(|| not_found(viewer, Kind::ClusterQueue, name, tree.queues()))?;
        let spec = facts.cluster_queue(name).and_then(Live::as_cluster_queue).map(|queue| &queue.spec);
        let local = facts.of_kind(Kind::LocalQueue).filter(|live| live.bound_queue() == Some(name));
        let policy = spec.map(|spec| Policy {
            is_strict: spec.is_strict(),
            preemption: spec.preemption.within_cluster_queue,
            reclaim: spec.preemption.reclaim_within_cohort,
            admission_checks: spec.admission_checks().map(str::to_owned).collect(),
            local_queues: local
                .filter(|live| viewer.reader.sees(&live.key.namespace))
                .map(|live| live.key.path())
                .collect(),
        });
        Ok(Self {
            policy,
            ..Self::of(viewer, Kind::ClusterQueue, id, spec.and_then(|spec| spec.fair_sharing.as_ref()))
        })
    }

    pub(super) fn of_cohort(viewer: Viewer<'_>, name: &str) -> Result<Self, String> {
        let (facts, tree) = (viewer.scene.queues.facts, &viewer.scene.queues.tree);
        let id = tree.cohort_named(name).ok_or_else(|| not_found(viewer, Kind::Cohort, name, tree.cohorts()))?;
        let spec = facts.objects.get(&Key::cluster(Kind::Cohort, name)).and_then(|live| live.as_cohort());
        Ok(Self::of(viewer, Kind::Cohort, id, spec.and_then(|spec| spec.fair_sharing.as_ref())))
    }

    fn of(viewer: Viewer<'_>, kind: Kind, id: NodeId, sharing: Option<&FairSharing>) -> Self {
        let tree = &viewer.scene.queues.tree;
        let within = |nodes: &mut dyn Iterator<Item = NodeId>| -> BTreeSet<&str> {
            nodes.filter(|node| tree.ancestry(*node).any(|above| above == id)).map(|node| tree.name(node)).collect()
        };
        let (queues, cohorts) = (within(&mut tree.queues()), within(&mut tree.cohorts()));
        let limited = tree
            .quotas(id)
            .filter(|(account, quota)| !quota.is_unlimited(account) && quota.borrowing.or(quota.lending).is_some());
        let limits = limited.map(|(account, quota)| Sharing {
            flavor: account.flavor.to_string(),
            resource: account.resource.to_string(),
            borrowing_limit: quota.borrowing,
            lending_limit: quota.lending,
        });
        let facts = viewer.scene.queues.facts;
        let accounts = || queues.iter().filter_map(|name| tree.queue(name)).flat_map(|id| tree.quotas(id));
        let mut held_flavors = limits::held_flavors(facts);
        held_flavors.retain(|flavor| accounts().any(|(account, _)| *account.flavor == *flavor.name));
        let most = viewer.selection.map_or(usize::MAX, |selection| selection.take);
        let (work, page) = list::in_queues(viewer, &queues);
        Self {
            held_flavors,
            time_zone: calendar::zone_name(&facts.zone()).to_owned(),
            kind,
            name: tree.name(id).to_owned(),
            parent: tree.cohort(id).map(|parent| tree.name(parent).to_owned()),
            weight: sharing.and_then(|sharing| sharing.weight),
            limits: limits.collect(),
            policy: None,
            cohorts: cohorts::of(viewer.scene)
                .into_iter()
                .filter(|cohort| cohorts.contains(cohort.name.as_str()))
                .take(most)
                .collect(),
            queues: overview::cluster_queues(viewer, |name| queues.contains(name)).into_iter().take(most).collect(),
            work,
            page,
            missing: overview::missing(viewer),
        }
    }
}

fn not_found(viewer: Viewer<'_>, kind: Kind, name: &str, known: impl Iterator<Item = NodeId>) -> String {
    let queues = &viewer.scene.queues;
    if queues.access < Access::Queues {
        return format!(
            "{kind} {} cannot be seen with your rights while the operator does not answer for the namespace; name your own with -n",
            text::name(name)
        );
    }
    let guess = text::nearest(name, known.map(|id| queues.tree.name(id)));
    let fix =
        guess.map_or_else(|| "wq status lists them".to_owned(), |guess| format!("did you mean {}?", text::name(guess)));
    format!("there is no {kind} {}; {fix}", text::name(name))
}

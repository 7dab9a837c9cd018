//! Each queue's use against its quota.

use std::collections::BTreeMap;

use serde::Serialize;

use super::cohorts::{self, CohortUse};
use super::tally::Tally;
use super::usage::ResourceUse;
use crate::api::status::{Phase, Status};
use crate::base::Quantity;
use crate::explain::{self, Access, Scene};
use crate::facts::Facts;
use crate::kueue::live::{Activity, Detail, Live};
use crate::kueue::submission::Subject;
use crate::kueue::workload::Workload;
use crate::object::Kind;
use crate::quota::Account;

#[derive(Debug, Serialize)]
pub struct Overview<'a> {
    pub phase: Option<Phase>,
    /// Sorted by cohort, with the queues outside any last.
    pub queues: Vec<QueueUse>,
    pub cohorts: Vec<CohortUse>,
    pub stuck: Vec<Subject<'a>>,
    /// What the user's rights leave out.
    pub missing: Option<&'a str>,
    #[serde(skip)]
    pub lacks_kueue: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QueueUse {
    /// ClusterQueue, or LocalQueue for a user who cannot see those.
    pub kind: Kind,
    pub name: String,
    pub cohort: Option<String>,
    pub state: QueueState,
    /// Why its quota is not known.
    pub problem: Option<String>,
    pub resources: Vec<ResourceUse>,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum QueueState {
    Active,
    Held,
    Inactive,
}

impl<'a> Overview<'a> {
    /// `now` is in Unix seconds.
    pub fn of(scene: &'a Scene<'_>, status: Option<&Status>, missing: Option<&'a str>, now: i64) -> Self {
        let mut queues = if scene.queues.access >= Access::Queues {
            cluster_queues(scene, now)
        } else {
            local_queues(scene.queues.facts, now)
        };
        queues.sort_by_cached_key(|queue| (queue.cohort.is_none(), queue.cohort.clone()));
        let stuck = explain::stuck(scene).into_iter().map(|(work, _)| work.subject()).collect();
        Self {
            phase: status.and_then(|status| status.phase),
            queues,
            cohorts: if scene.queues.access >= Access::Queues { cohorts::of(scene) } else { Vec::new() },
            stuck,
            missing,
            lacks_kueue: scene.queues.lacks_kueue(),
        }
    }
}

fn cluster_queues(scene: &Scene<'_>, now: i64) -> Vec<QueueUse> {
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
        Some(QueueUse::new(live, cohort, resources.collect(), work.get(&Some(live.key.name.as_str())), now))
    };
    facts.of_kind(Kind::ClusterQueue).filter_map(queue_use).collect()
}

/// For a user who cannot see quotas.
fn local_queues(facts: &Facts, now: i64) -> Vec<QueueUse> {
    let work = facts.workloads_by(|workload| (&workload.namespace, &workload.local_queue));
    let queue_use = |live: &Live| {
        let work = work.get(&(&live.key.namespace, &live.key.name));
        let mut used: BTreeMap<&Account, Quantity> = BTreeMap::new();
        for (account, amount) in
            work.into_iter().flatten().flat_map(|own| &own.reservation).flat_map(|held| &held.usage)
        {
            *used.entry(account).or_default() += *amount;
        }
        QueueUse::new(
            live,
            None,
            used.into_iter().map(|(account, used)| ResourceUse::of_queue(account, used, None)).collect(),
            work,
            now,
        )
    };
    facts.of_kind(Kind::LocalQueue).map(queue_use).collect()
}

impl QueueUse {
    fn new(
        live: &Live,
        cohort: Option<String>,
        resources: Vec<ResourceUse>,
        work: Option<&Vec<&Workload>>,
        now: i64,
    ) -> Self {
        Self {
            kind: live.key.kind,
            name: live.key.path(),
            cohort,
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
            tally: Tally::of(work.map_or(&[], Vec::as_slice), now),
        }
    }
}

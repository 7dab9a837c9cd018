//! Removing and replacing what queues refer to: flavors, topologies, priority classes and cohorts.

use std::collections::{BTreeMap, BTreeSet};

use super::planner::Planner;
use super::queues::Queues;
use crate::kueue::live::Live;
use crate::kueue::submission::{Subject, Submission};
use crate::object::{Kind, Manifest};

const REMOVED: &str = "is no longer in the spec";

/// One of ours that has to go, once it has no users.
pub struct Retired<'a> {
    pub live: &'a Live,
    /// The list of the spec that it came from.
    pub list: &'static str,
    pub fate: &'static str,
    pub users: BTreeSet<Subject<'a>>,
}

pub fn retired<'a>(planner: &Planner<'a>, wanted: &Queues) -> Vec<Retired<'a>> {
    let facts = planner.facts;
    let ours = |kind| facts.of_kind(kind).filter(|live| live.stored.is_applied() && !live.stored.is_deleting);
    let mut retired = Vec::new();

    let of_cohorts = facts.of_kind(Kind::Cohort).filter_map(Live::as_cohort).flat_map(|own| &own.resource_groups);
    let groups = facts.cluster_queues().flat_map(|(_, queue)| &queue.spec.resource_groups).chain(of_cohorts);
    let listed: BTreeSet<_> = groups.flat_map(|group| &group.flavors).map(|flavor| &flavor.name).collect();
    for (live, flavor) in ours(Kind::ResourceFlavor).filter_map(|live| Some((live, live.as_flavor()?))) {
        let fate = match wanted.dependencies.get(&live.key) {
            None if !listed.contains(&live.key.name) => REMOVED,
            Some(next) if flavor.topology_name.is_some() && changes_placement(live, next) => {
                "has a topology, so it is replaced to change it"
            }
            _ => continue,
        };
        let users =
            planner.work().iter().filter(|piece| piece.reservation.is_some_and(|held| held.has_flavor(&live.key.name)));
        retired.push(Retired { live, list: "flavors", fate, users: users.map(|piece| piece.name).collect() });
    }

    let named: BTreeSet<_> =
        facts.of_kind(Kind::ResourceFlavor).filter_map(|live| live.as_flavor()?.topology_name.as_ref()).collect();
    for live in ours(Kind::Topology).filter(|live| !wanted.contains(&live.key) && !named.contains(&live.key.name)) {
        retired.push(Retired { live, list: "topologies", fate: REMOVED, users: BTreeSet::new() });
    }

    for live in ours(Kind::WorkloadPriorityClass).filter(|live| !wanted.contains(&live.key)) {
        let is_user = |work: &&Submission| !planner.is_forced && work.priority_class.as_ref() == Some(&live.key.name);
        let users = planner.lineage().roots().filter(is_user);
        retired.push(Retired {
            live,
            list: "priorityClasses",
            fate: REMOVED,
            users: users.map(Submission::subject).collect(),
        });
    }

    let cohorts: Vec<_> = ours(Kind::Cohort).filter(|live| !wanted.contains(&live.key)).collect();
    if !cohorts.is_empty() {
        let mut users = users_of_cohorts(planner, wanted);
        let retire = |live: &'a Live| Retired {
            live,
            list: "cohorts",
            fate: REMOVED,
            users: users.remove(&live.key.name).unwrap_or_default(),
        };
        retired.extend(cohorts.into_iter().map(retire));
    }
    retired
}

/// Kueue lets none of this change about a flavor with a topology.
fn changes_placement(live: &Live, next: &Manifest) -> bool {
    let (old, new) = (live.meaning(), next.meaning());
    !["nodeLabels", "tolerations", "topologyName"].iter().all(|field| old.agrees_on(&new, field))
}

/// The work of the queues that drain, which may live on the quota of any cohort above them.
fn users_of_cohorts<'a>(planner: &Planner<'a>, wanted: &Queues) -> BTreeMap<String, BTreeSet<Subject<'a>>> {
    let facts = planner.facts;
    let tree = facts.tree([], []);
    let is_draining = |name: &&str| {
        !wanted.cluster.contains_key(*name) && facts.cluster_queue(name).is_some_and(|live| live.stored.is_applied())
    };
    let mut users: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for piece in planner.work() {
        let queue = piece.cluster_queue.filter(is_draining).and_then(|name| tree.queue(name));
        for cohort in queue.into_iter().flat_map(|queue| tree.ancestry(queue).skip(1)) {
            users.entry(tree.name(cohort).to_owned()).or_default().insert(piece.name);
        }
    }
    users
}

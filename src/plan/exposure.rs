//! Borrowed work: whom a change exposes to eviction, and whose lender it keeps from taking its quota back.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::planner::Planner;
use super::render::Queues;
use crate::base::{Quantity, text};
use crate::kueue::queue::Victims;
use crate::kueue::submission::Subject;
use crate::object::{Extras, Key, Kind};
use crate::quota::{Account, Balance, NodeId, Tree, Usage};
use crate::settings::{Field, Findings, Reason};

/// What one queue borrows of one account, where others would evict to take it back.
struct Loan<'a> {
    queue: &'a str,
    account: &'a Account,
    balance: Balance,
    lenders: String,
}

/// `tree` and `usage` are as planned. Returns the queues that are warned of for as long as they borrow.
pub fn warn(planner: &Planner<'_>, wanted: &Queues, tree: &Tree, usage: &Usage, findings: &mut Findings) -> Vec<Key> {
    let entries: BTreeMap<_, _> = planner.settings.cluster_queues.iter().map(|own| (own.name.as_str(), own)).collect();
    let is_held =
        |name: &str| entries.get(name).is_some_and(|own| own.is_held) || stated(wanted, name)["stopPolicy"] == "Hold";
    let before = LazyCell::new(|| planner.facts.tree([], []));
    let reclaimers = LazyCell::new(|| reclaimers(planner, wanted, tree));
    let holders = LazyCell::new(|| holders(planner));
    let loan = |id: NodeId, account| {
        let (queue, balance) =
            (tree.name(id), tree.balance(usage, id, account).filter(|own| own.borrowed > Quantity::ZERO)?);
        let lenders = reclaimers.get(&(tree.root(id), account))?.iter().filter(|name| **name != queue);
        Some(Loan { queue, account, balance, lenders: text::list(lenders.map(|name| text::name(name))) })
            .filter(|loan| !loan.lenders.is_empty())
    };
    let queues = tree.queues().filter(|id| planner.is_change || is_held(tree.name(*id)));
    // Accelerators come last, and are what people want to hear of.
    let loans = queues.flat_map(|id| {
        tree.groups(id).iter().flatten().flatten().rev().filter_map(move |(account, _)| loan(id, account))
    });

    let mut said = BTreeSet::new();
    for Loan { queue, account, balance: Balance { quota, used, borrowed, .. }, lenders } in loans {
        let field =
            |key: &str| entries.get(queue).map_or_else(|| Field::queueing("clusterQueues"), |own| own.field.key(key));
        let (name, resource) = (text::name(queue), text::name(&account.resource));
        let work = text::list(holders.get(&(queue, account)).into_iter().flatten());
        let was_own =
            before.queue(queue).and_then(|old| before.balance(&Usage::IDLE, old, account)).map(|old| old.quota.nominal);
        let (reason, field, problem) = if is_held(queue) {
            let problem = format!(
                "stops a queue that borrows {borrowed} {resource}, and Kueue evicts nothing from such a queue. \
                 So {lenders} cannot reclaim from {work}; let that work end, or lift the hold"
            );
            (Reason::ReclaimImpaired, field("hold"), problem)
        } else if let Some(field) = new_topology(planner, &account.flavor) {
            let problem = format!(
                "is new, and Kueue does not evict work that it admitted before. \
                 So {lenders} cannot reclaim from {work}, in queue {name}; let that work end first"
            );
            (Reason::ReclaimImpaired, field, problem)
        } else if let Some(old) = was_own.filter(|old| *old > quota.nominal) {
            let whose =
                if entries.contains_key(queue) { String::new() } else { format!("no longer has {name}, whose quota ") };
            let problem = format!(
                "{whose}goes from {old} to {} {resource}, after any cut, while the queue holds {used}. The rest is then borrowed, \
                 and {lenders} may evict {work} to reclaim it; let that work end first",
                quota.nominal
            );
            (Reason::WorkBecomesReclaimable, field("quota"), problem)
        } else {
            continue;
        };
        if said.insert((queue, reason)) {
            findings.warn(reason, &field, format!("{field} {problem}"));
        }
    }
    said.into_iter()
        .filter(|(queue, _)| is_held(queue))
        .map(|(queue, _)| Key::cluster(Kind::ClusterQueue, queue))
        .collect()
}

/// The work that holds each account of each queue.
fn holders<'a>(planner: &'a Planner<'_>) -> BTreeMap<(&'a str, &'a Account), BTreeSet<Subject<'a>>> {
    let mut holders: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (piece, held) in planner.work().iter().filter_map(|piece| Some((piece, piece.reservation?))) {
        for (account, _) in &held.usage {
            holders.entry((held.cluster_queue.as_str(), account)).or_default().insert(piece.name);
        }
    }
    holders
}

/// A queue's `kueueSpec`.
fn stated<'a>(wanted: &'a Queues, queue: &str) -> &'a Value {
    wanted.extras.get(&Key::cluster(Kind::ClusterQueue, queue)).map_or(&Value::Null, |Extras(keys)| &keys["spec"])
}

/// The queues that evict borrowers, by the top of their tree and by what they ask for.
fn reclaimers<'t>(
    planner: &Planner<'_>,
    wanted: &Queues,
    tree: &'t Tree,
) -> BTreeMap<(NodeId, &'t Account), Vec<&'t str>> {
    let mut reclaimers: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for id in tree.queues() {
        let name = tree.name(id);
        let queue = wanted.cluster.get(name).or_else(|| planner.facts.cluster_queue(name)?.as_cluster_queue());
        let by_field = queue.is_some_and(|queue| queue.spec.preemption.reclaim_within_cohort != Victims::Never);
        if stated(wanted, name)["preemption"]["reclaimWithinCohort"]
            .as_str()
            .map_or(by_field, |policy| policy != "Never")
        {
            for (account, _) in tree.quotas(id) {
                reclaimers.entry((tree.root(id), account)).or_default().push(name);
            }
        }
    }
    reclaimers
}

/// The field that gives a flavor its first topology.
fn new_topology(planner: &Planner<'_>, name: &str) -> Option<Field> {
    let live =
        planner.facts.objects.get(&Key::cluster(Kind::ResourceFlavor, name)).and_then(|live| live.as_flavor())?;
    let flavor = planner.settings.flavors.iter().find(|flavor| flavor.name == name)?;
    (live.topology_name.is_none() && flavor.topology_name.is_some()).then(|| flavor.field.key("topology"))
}

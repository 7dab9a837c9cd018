//! Borrowed work: whom a change exposes to eviction, and whose lender it keeps from taking its quota back.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::planner::Planner;
use super::queues::Queues;
use crate::base::json::ValueExt;
use crate::base::{Quantity, text};
use crate::kueue::queue::Victims;
use crate::kueue::submission::Subject;
use crate::object::{Extras, Key, Kind};
use crate::quota::{Account, Balance, NodeId, Tree, Usage};
use crate::settings::{Field, Findings, Reason};

type Reclaimers<'t> = BTreeMap<(NodeId, &'t Account), Vec<&'t str>>;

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
    // A draining queue's hold is lifted.
    let stays_held = |name: &str| wanted.cluster.contains_key(name) && is_held(planner, wanted, name);
    let unchanged = Queues::default();
    let before = LazyCell::new(|| planner.facts.tree([], []));
    let former_reclaimers = LazyCell::new(|| reclaimers(planner, &unchanged, &before));
    let reclaimers = LazyCell::new(|| reclaimers(planner, wanted, tree));
    let holders = LazyCell::new(|| holders(planner));
    let loan = |id: NodeId, account| {
        let queue = tree.name(id);
        let balance = tree.balance(usage, id, account).filter(|own| own.borrowed > Quantity::ZERO)?;
        let lenders = reclaimers.get(&(tree.root(id), account))?.iter().filter(|name| **name != queue);
        let lenders = text::list(lenders.map(|name| text::name(name)));
        (!lenders.is_empty()).then_some(Loan { queue, account, balance, lenders })
    };

    let queues = tree.queues().filter(|id| planner.is_change || stays_held(tree.name(*id)));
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
        let was_out_of_reach = |old| {
            let mut lenders = former_reclaimers.get(&(before.root(old), account)).into_iter().flatten();
            is_held(planner, &unchanged, queue) || lenders.all(|name| *name == queue)
        };
        let (reason, field, problem) = if stays_held(queue) {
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
        } else if before.queue(queue).is_some_and(was_out_of_reach) {
            let problem = format!(
                "leaves {name} with {borrowed} borrowed {resource}, which nobody could reclaim so far. \
                 Now {lenders} may evict {work}; let that work end first"
            );
            (Reason::WorkBecomesReclaimable, Field::queueing("clusterQueues"), problem)
        } else {
            continue;
        };
        if said.insert((queue, reason)) {
            findings.warn(reason, &field, format!("{field} {problem}"));
        }
    }
    said.into_iter()
        .filter(|(queue, _)| stays_held(queue))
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

/// Whether it is stopped once `wanted` is applied.
fn is_held(planner: &Planner<'_>, wanted: &Queues, name: &str) -> bool {
    let stops = |policy: &Value| policy.text().starts_with("Hold");
    let live = planner.facts.cluster_queue(name).and_then(|live| live.as_cluster_queue());
    let is_live_stopped = live.is_some_and(|live| live.spec.rest.get("stopPolicy").is_some_and(stops));
    // A `stopPolicy` that was set by hand stays.
    let was_ours = || {
        let mut entries = planner.accepted.into_iter().flat_map(|accepted| &accepted.cluster_queues);
        let entry = entries.find(|entry| entry.name == name);
        entry.is_some_and(|entry| {
            entry.is_held || entry.extras.iter().any(|Extras(keys)| stops(&keys["spec"]["stopPolicy"]))
        })
    };
    match wanted.cluster.get(name) {
        Some(queue) => queue.is_held || stops(&stated(wanted, name)["stopPolicy"]) || is_live_stopped && !was_ours(),
        None => is_live_stopped,
    }
}

/// The queues that evict borrowers, by the top of their tree and by what they ask for.
fn reclaimers<'t>(planner: &Planner<'_>, wanted: &Queues, tree: &'t Tree) -> Reclaimers<'t> {
    let running = planner.facts.configuration().is_some_and(|(_, running)| running.has_fair_sharing());
    let has_fair_sharing = planner.settings.has_fair_sharing.unwrap_or(running);
    let mut reclaimers = Reclaimers::new();
    for id in tree.queues().filter(|id| !is_held(planner, wanted, tree.name(*id))) {
        let (name, root) = (tree.name(id), tree.root(id));
        let Some(queue) = wanted.cluster.get(name).or_else(|| planner.facts.cluster_queue(name)?.as_cluster_queue())
        else {
            continue;
        };
        let policies = &stated(wanted, name)["preemption"];
        let by_field = queue.spec.preemption.reclaim_within_cohort != Victims::Never;
        if !policies["reclaimWithinCohort"].as_str().map_or(by_field, |policy| policy != "Never") {
            continue;
        }
        let borrowing = policies.get("borrowWithinCohort").or(queue.spec.preemption.rest.get("borrowWithinCohort"));
        // With no quota of its own, it evicts only for its cohort's sake, for a fair share, or in order to borrow.
        let needs_no_quota = has_fair_sharing
            || tree.cohort(id) != Some(root)
            || borrowing.is_some_and(|own| own["policy"] == "LowerPriority");
        for (account, quota) in tree.quotas(id) {
            if quota.nominal > Quantity::ZERO || needs_no_quota && quota.borrowing != Some(Quantity::ZERO) {
                reclaimers.entry((root, account)).or_default().push(name);
            }
        }
    }
    reclaimers
}

/// The field that gives a flavor its first topology.
fn new_topology(planner: &Planner<'_>, name: &str) -> Option<Field> {
    let live = planner.facts.flavor(name)?;
    let flavor = planner.settings.flavors.iter().find(|flavor| flavor.name == name)?;
    (live.topology_name.is_none() && flavor.topology_name.is_some()).then(|| flavor.field.key("topology"))
}

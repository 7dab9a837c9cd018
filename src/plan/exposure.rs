//! Borrowed work: whom a change exposes to eviction, and whose lender it keeps from taking its quota back.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::planner::Planner;
use super::render::Queues;
use crate::base::{Quantity, text};
use crate::facts::Piece;
use crate::kueue::queue::Victims;
use crate::object::{Extras, Key, Kind};
use crate::quota::{Account, NodeId, Tree, Usage};
use crate::settings::{Field, Findings, Reason};

/// `tree` and `usage` are as planned. Returns the queues that are warned of for as long as they borrow.
pub fn warn(planner: &Planner<'_>, wanted: &Queues, tree: &Tree, usage: &Usage, findings: &mut Findings) -> Vec<Key> {
    let (facts, mut followed) = (planner.facts, Vec::new());
    let before = LazyCell::new(|| facts.tree([], []));
    let reclaimers = LazyCell::new(|| reclaimers(planner, wanted, tree));
    let work = LazyCell::new(|| {
        let mut work: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for piece in planner.work() {
            work.entry(piece.cluster_queue).or_default().push(piece);
        }
        work
    });
    for queue in planner.settings.cluster_queues.iter().filter(|queue| wanted.cluster.contains_key(&queue.name)) {
        let Some(id) = tree.queue(&queue.name) else { continue };
        // Accelerators come last, and are what people want to hear of.
        let borrows =
            |account: &Account| tree.balance(usage, id, account).is_some_and(|own| own.borrowed > Quantity::ZERO);
        let mut accounts: Vec<_> = tree.quotas(id).filter(|(account, _)| borrows(account)).collect();
        accounts.reverse();
        let is_held = queue.is_held || stated(wanted, &queue.name)["stopPolicy"] == "Hold";
        let mut said = BTreeSet::new();
        for (account, quota) in accounts.into_iter().filter(|_| is_held || planner.is_change) {
            let lenders = reclaimers.get(&(tree.root(id), account)).into_iter().flatten();
            let lenders = text::list(lenders.filter(|name| ***name != queue.name).map(|name| text::name(name)));
            let holds = |piece: &&Piece<'_>| {
                piece.reservation.is_some_and(|held| held.usage.iter().any(|(own, _)| own == account))
            };
            let holders = || {
                text::list(Piece::names(
                    work.get(&Some(queue.name.as_str())).into_iter().flatten().copied().filter(holds),
                ))
            };
            let (used, resource) = (usage.of(id, account), text::name(&account.resource));
            let was_own = || {
                before
                    .queue(&queue.name)
                    .and_then(|old| before.balance(&Usage::IDLE, old, account))
                    .map(|old| old.quota.nominal)
            };
            let (reason, field, problem) = if lenders.is_empty() {
                continue;
            } else if is_held {
                followed.push(Key::cluster(Kind::ClusterQueue, &queue.name));
                let problem = format!(
                    "stops a queue that borrows {} {resource}, and Kueue evicts nothing from such a queue. So {lenders} cannot reclaim from {}; \
                     let that work end, or lift the hold",
                    used - quota.nominal,
                    holders()
                );
                (Reason::ReclaimImpaired, queue.field.key("hold"), problem)
            } else if let Some(field) = new_topology(planner, &account.flavor) {
                let problem = format!(
                    "is new, and Kueue does not evict work that it admitted before. So {lenders} cannot reclaim from {}, in queue {}; \
                     let that work end first",
                    holders(),
                    queue.name
                );
                (Reason::ReclaimImpaired, field, problem)
            } else if let Some(old) = was_own().filter(|old| *old > quota.nominal) {
                let problem = format!(
                    "goes from {old} to {} {resource}, after any cut, while the queue holds {used}. The rest is then borrowed, \
                     and {lenders} may evict {} to reclaim it; let that work end first, or keep the quota",
                    quota.nominal,
                    holders()
                );
                (Reason::WorkBecomesReclaimable, queue.field.key("quota"), problem)
            } else {
                continue;
            };
            if said.insert(reason) {
                findings.warn(reason, &field, format!("{field} {problem}"));
            }
        }
    }
    followed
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

//! Cuts each cohort to the ceilings.

use std::collections::{BTreeMap, BTreeSet};

use super::ceiling::{Ceilings, of_flavor};
use super::planner::Planner;
use super::queues::Queues;
use crate::base::{Quantity, text};
use crate::facts::Facts;
use crate::kueue::queue::GPU_FLAVOR;
use crate::object::{Key, Kind};
use crate::quota::{Account, Cut, NodeId, Portion, Supply, Tree};
use crate::settings::{Field, Findings, Reason};

/// The tree of these queues, with the quota that each is to get.
///
/// They are first cut as before the change that began a drain, which is without its `successors`. Those then share
/// what is left with the draining queues alone.
pub fn to_ceilings(
    planner: &Planner<'_>,
    ceilings: &Ceilings,
    sets @ [wanted, _]: [&Queues; 2],
    successors: &BTreeSet<String>,
    findings: &mut Findings,
) -> Tree {
    let tree = Tree::new(sets.into_iter().flat_map(Queues::members), sets.into_iter().flat_map(Queues::cohort_members));
    let node = |key: Key| if key.kind == Kind::Cohort { tree.cohort_named(&key.name) } else { tree.queue(&key.name) };
    let unbound =
        planner.settings.holders().filter(|holder| ceilings.unbound.contains(holder)).map(|holder| holder.key());
    let fixed: BTreeSet<_> =
        sets.into_iter().flat_map(|set| &set.explicit).cloned().chain(unbound).filter_map(node).collect();
    let is_cuttable = |name: &&String| tree.queue(name).is_some_and(|queue| !fixed.contains(&queue));
    let successors: BTreeSet<_> = successors.iter().filter(is_cuttable).collect();
    let others = wanted.cluster.keys().filter(|name| !successors.contains(name)).filter_map(|name| tree.queue(name));
    let settled: BTreeSet<_> = others.chain(tree.cohorts()).chain(fixed.iter().copied()).collect();
    let held = held_by_former_members(planner.facts, &tree);

    let exempt = ceilings.unbound.queues.iter().chain(successors.iter().copied()).cloned().collect();
    let tree = each_supply(tree, ceilings, (&exempt, &fixed), &held, |tree, cut, flavor| {
        warn(planner, tree, cut, flavor, findings);
    });
    if successors.is_empty() {
        return tree;
    }
    each_supply(tree, ceilings, (&ceilings.unbound.queues, &settled), &held, |tree, cut, flavor| {
        warn_of_drain(tree, cut, flavor, findings);
    })
}

type Held<'a> = BTreeMap<String, Vec<&'a (Account, Quantity)>>;

/// Flavors may overlap, so after each of them the resource as a whole must fit too.
fn each_supply(
    mut tree: Tree,
    ceilings: &Ceilings,
    (exempt, fixed): (&BTreeSet<String>, &BTreeSet<NodeId>),
    held: &Held<'_>,
    mut report: impl FnMut(&Tree, &Cut, Option<&str>),
) -> Tree {
    let flavors =
        ceilings.of_flavors().map(|own| (&own.capacity.resource, own.flavor.as_deref(), own.capacity.at_most));
    for (resource, flavor, most) in
        flavors.chain(ceilings.totals.iter().map(|(resource, most)| (resource, None, *most)))
    {
        let Some(most) = most.finite() else { continue };
        let supply = Supply { resource, flavor, most, exempt, fixed };
        let taken = |root: &str| {
            let accounts = held.get(root).into_iter().flatten().filter(|(account, _)| supply.includes(account));
            accounts.map(|(_, amount)| amount.floor()).sum()
        };
        let cuts;
        (tree, cuts) = tree.cut_to(supply, taken);
        for cut in cuts {
            report(&tree, &cut, flavor);
        }
    }
    tree
}

/// By the top of their tree. A member that is being deleted lends nothing, and its running work still has its GPUs.
fn held_by_former_members<'a>(facts: &'a Facts, staying: &Tree) -> Held<'a> {
    let mut held: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for reservation in facts.workloads.iter().filter_map(|workload| workload.reservation.as_ref()) {
        if staying.queue(&reservation.cluster_queue).is_none()
            && let Some(live) = facts.cluster_queue(&reservation.cluster_queue).filter(|live| live.stored.is_ours())
            && let Some(cohort) = live.as_cluster_queue().and_then(|queue| queue.spec.cohort_name.as_deref())
        {
            let root = staying.cohort_named(cohort).map_or(cohort, |cohort| staying.name(staying.root(cohort)));
            held.entry(root.to_owned()).or_default().extend(&reservation.usage);
        }
    }
    held
}

fn warn(planner: &Planner<'_>, tree: &Tree, cut: &Cut, flavor: Option<&str>, findings: &mut Findings) {
    let total: Quantity = cut.portions.iter().map(|portion| portion.declared).sum();
    let besides = if cut.fixed > 0 { format!(" besides the {} of explicit quotas", cut.fixed) } else { String::new() };
    let field = Field::queueing("clusterQueues");
    let message = format!(
        "{field} in cohort {} declare {} GPUs{} together, more than the {} that {} can provision{besides}, so their quotas are cut: {}. \
         Each still reaches its declared quota by borrowing, as far as the others lend that flavor, but work above its share runs only on idle GPUs and never preempts; \
         lower the quotas to choose the shares yourself",
        text::name(tree.name(cut.cohort)),
        total.floor(),
        of_flavor(flavor),
        cut.available,
        planner.cluster(),
        portions(tree, cut, flavor),
    );
    findings.warn(Reason::GpuOvercommitted, &field, message);
}

fn warn_of_drain(tree: &Tree, cut: &Cut, flavor: Option<&str>, findings: &mut Findings) {
    let field = Field::queueing("clusterQueues");
    let message = format!(
        "{field} in cohort {} leave {} GPUs{} for the queues that drain and those that came with that change, so these are cut: {}. \
         The other queues keep theirs. Once the drain ends, the cohort is cut as a whole if it still declares too much",
        text::name(tree.name(cut.cohort)),
        cut.available,
        of_flavor(flavor),
        portions(tree, cut, flavor),
    );
    findings.warn(Reason::GpuOvercommitted, &field, message);
}

fn portions(tree: &Tree, cut: &Cut, flavor: Option<&str>) -> String {
    let describe = |Portion { holder, account, declared, granted }: &Portion| {
        let is_named = flavor.is_some() || *account.flavor == *GPU_FLAVOR;
        let in_flavor = if is_named { String::new() } else { format!(" in {}", text::name(&account.flavor)) };
        let name = tree.name(*holder);
        let kind = if tree.cohort_named(name) == Some(*holder) { "cohort " } else { "" };
        format!("{kind}{name}{in_flavor} from {} to {granted}", declared.floor())
    };
    text::list(cut.portions.iter().map(describe))
}

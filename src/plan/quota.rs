//! Checks quota against the ceilings, and against what is in use.

use std::collections::{BTreeMap, BTreeSet};

use super::ceiling::{Ceiling, Ceilings};
use super::planner::Planner;
use super::render::Queues;
use super::workers;
use crate::base::{Bound, Quantity, text};
use crate::capacity::autoscaler;
use crate::object::{Key, Kind};
use crate::quota::Balance;
use crate::settings::{ClusterQueue, Field, Finding, Findings, GpuQuota, GpuShare, Reason, Settings};

type Share<'a> = (&'a ClusterQueue, &'a GpuShare);

fn shares(settings: &Settings) -> impl Iterator<Item = Share<'_>> {
    settings.cluster_queues.iter().flat_map(|queue| queue.gpus.iter().map(move |share| (queue, share)))
}

/// The shares that a ceiling binds.
fn bound<'a>(settings: &'a Settings, unbound: &BTreeSet<String>) -> impl Iterator<Item = Share<'a>> {
    shares(settings).filter(|(queue, _)| !unbound.contains(&queue.name))
}

pub struct Checked {
    /// The quota of all queues together, of the resource that `gpu` counts.
    pub total: Bound,
    /// Whether a quota is refused, so that there is nothing to cut.
    pub is_refused: bool,
    pub cautions: Vec<String>,
}

pub fn check(planner: &Planner<'_>, ceilings: &Ceilings, findings: &mut Findings) -> Checked {
    let excesses = excesses(planner, ceilings);
    let all = || bound(planner.settings, &ceilings.unbound);
    let is_main =
        |(_, share): &Share<'_>| ceilings.of(&share.flavor).capacity.resource == ceilings.main.capacity.resource;
    if excesses.is_empty() {
        let of_flavor = |(name, ceiling): (&String, _)| {
            doubt_of_total(
                planner,
                ceilings,
                ceiling,
                &all().filter(|(_, share)| share.flavor == *name).collect::<Vec<_>>(),
            )
        };
        let mut doubts: Vec<_> = ceilings.flavors.iter().filter_map(of_flavor).collect();
        // A flavor's warning says the same more exactly.
        if doubts.is_empty() {
            doubts.extend(doubt_of_total(
                planner,
                ceilings,
                &ceilings.main,
                &all().filter(is_main).collect::<Vec<_>>(),
            ));
        }
        for (reason, message) in doubts {
            findings.warn(reason, &Field::queueing("clusterQueues"), message);
        }
    }
    let is_refused = excesses.iter().any(|(is_new, _)| *is_new);
    for (is_new, Finding { reason, field, message }) in excesses {
        findings.refuse_if_new(is_new, reason, &field, message);
    }
    workers::warn_of_guesses(planner, ceilings, findings);
    warn_of_futile_borrowing(planner.settings, findings);
    check_topologies(planner, ceilings, findings);
    let total = total(ceilings, &shares(planner.settings).filter(is_main).collect::<Vec<_>>());
    Checked { total, is_refused, cautions: warn_of_sources(planner, ceilings, findings) }
}

fn warn_of_sources(planner: &Planner<'_>, ceilings: &Ceilings, findings: &mut Findings) -> Vec<String> {
    let mut cautions = ceilings.cautions.clone();
    for caution in &cautions {
        findings.warn(
            Reason::GpuCapacityUncertain,
            &ceilings.main.field,
            format!("{caution}; gpuCapacity would state the ceiling instead"),
        );
    }
    let strays = planner.facts.fleet.iter().flat_map(|fleet| &fleet.stray_autoscalers);
    let namespaces = text::list(strays.map(|stray| text::name(&stray.namespace)));
    if !namespaces.is_empty() {
        let message = format!(
            "the ConfigMap {} is not believed in namespace {namespaces}, since anyone there could have written it; \
             if the cluster autoscaler runs there, set the chart's autoscalerNamespace, and otherwise delete it",
            autoscaler::CONFIG_MAP
        );
        findings.warn(Reason::AutoscalerStatusIgnored, &Field::at("spec"), message.clone());
        cautions.push(message);
    }
    cautions
}

/// With a topology, Kueue needs all of a queue's resources in one group.
fn check_topologies(planner: &Planner<'_>, ceilings: &Ceilings, findings: &mut Findings) {
    let resource = |share: &GpuShare| &ceilings.of(&share.flavor).capacity.resource;
    for queue in planner.settings.cluster_queues.iter().filter(|queue| queue.has_topology) {
        if let Some((first, rest)) = queue.gpus.split_first()
            && let Some(other) = rest.iter().find(|other| resource(other) != resource(first))
        {
            let field = queue.field.key("quota").key("flavors");
            let message = format!(
                "{field} has {}, which counts {}, beside {}, which counts {}; with a topology they need the same resource, so use two queues",
                first.flavor,
                resource(first),
                other.flavor,
                resource(other)
            );
            findings.refuse_if_new(planner.is_change, Reason::InvalidSpec, &field, message);
        }
    }
}

fn total(ceilings: &Ceilings, shares: &[Share<'_>]) -> Bound {
    let declared = |(queue, share): &Share<'_>| match share.quota {
        GpuQuota::Whole => ceilings.whole_for(&queue.name, &share.flavor),
        GpuQuota::Borrowed => Bound::ZERO,
        GpuQuota::Exactly(gpus) => gpus.into(),
    };
    shares.iter().map(declared).sum()
}

/// Each quota that is above its ceiling, and whether this spec makes it so.
fn excesses(planner: &Planner<'_>, ceilings: &Ceilings) -> Vec<(bool, Finding)> {
    let was_unbound = planner.accepted.map(|accepted| workers::unbound_queues(planner, accepted, ceilings));
    let accepted = planner.accepted.iter().zip(&was_unbound).flat_map(|(accepted, unbound)| bound(accepted, unbound));
    let accepted: BTreeMap<_, _> = accepted.map(|(queue, share)| ((&queue.name, &share.flavor), share.quota)).collect();
    let excess = |(queue, share): Share<'_>| {
        let (ceiling, field) = (ceilings.of(&share.flavor), share.field.clone());
        let (asked, was_as_high) = match (share.quota, accepted.get(&(&queue.name, &share.flavor))) {
            (GpuQuota::Borrowed, _) => return None,
            (GpuQuota::Whole, before) => (ceiling.whole(), before == Some(&GpuQuota::Whole)),
            (GpuQuota::Exactly(gpus), before) => {
                (gpus.into(), matches!(before, Some(GpuQuota::Exactly(before)) if *before >= gpus))
            }
        };
        let is_new = !(was_as_high && has_same_basis(planner, ceiling));
        let (reason, problem) = if share.quota != GpuQuota::Whole && asked > ceiling.capacity.at_most {
            above_ceiling(planner, ceiling)
        } else if is_new && ceiling.confirmed < ceiling.capacity.at_most && asked > ceiling.confirmed {
            (Reason::GpuQuotaAboveCapacity, above_confirmed(planner, ceiling))
        } else {
            return None;
        };
        let unset = if share.quota == GpuQuota::Whole { "not set, which means " } else { "" };
        let message = format!("{field} is {unset}{asked}, {problem}{}", workers::hint(planner.facts, queue));
        Some((is_new, Finding { reason, field, message }))
    };
    bound(planner.settings, &ceilings.unbound).filter_map(excess).collect()
}

fn above_confirmed(planner: &Planner<'_>, ceiling: &Ceiling) -> String {
    format!(
        "more than the {0} accelerators{1} that {2} shows now. The rest of the ceiling is only as last read, which keeps what was accepted \
         and accepts no more; wait until that source is back, lower it to {0}, or set {3}",
        ceiling.confirmed,
        ceiling.of_flavor(),
        planner.cluster(),
        ceiling.field
    )
}

/// Whether the ceiling is the one that the spec in force has, so that it is the cluster that shrank.
fn has_same_basis(planner: &Planner<'_>, ceiling: &Ceiling) -> bool {
    let Some(accepted) = planner.accepted else { return false };
    let resource = accepted.gpu_resource.as_ref().or(planner.decisions.gpu_resource.as_ref());
    let nodes = |settings: &'_ Settings| {
        let flavor = settings.flavors.iter().find(|flavor| Some(&flavor.name) == ceiling.flavor.as_ref());
        flavor.map(|flavor| (flavor.node_labels.clone(), flavor.resource.clone(), flavor.gpu_capacity))
    };
    (accepted.gpu_resource == planner.settings.gpu_resource || resource == Some(&ceiling.capacity.resource))
        && planner.settings.gpu_capacity.is_none_or(|stated| accepted.gpu_capacity == Some(stated))
        && nodes(accepted) == nodes(planner.settings)
}

fn above_ceiling(planner: &Planner<'_>, ceiling: &Ceiling) -> (Reason, String) {
    let (cluster, resource, of_flavor, field) =
        (planner.cluster(), &ceiling.capacity.resource, ceiling.of_flavor(), &ceiling.field);
    match ceiling.capacity.at_most {
        Bound::ZERO => {
            let check = if ceiling.flavor.is_some() { "check its nodeLabels, " } else { "" };
            let fix = if ceiling.is_stated() {
                format!("{field} is 0, so raise it")
            } else if let Some(pool) = &ceiling.stopped_pool {
                format!("raise a limit ({pool})")
            } else {
                format!(
                    "{check}add one, set {field} if the cluster's objects do not show it, set gpuResource if its nodes have another resource"
                )
            };
            let lack = match ceiling.stopped_pool {
                Some(_) => "no GPU node pool whose limits allow a node",
                None => "no accelerator node group and no GPU node pool",
            };
            let problem = format!("but {cluster} has {lack} for {resource}{of_flavor}; {fix}, or remove the quota");
            (Reason::NoGpuCapacity, problem)
        }
        most => {
            let fix = if ceiling.is_stated() {
                "raise gpuCapacity"
            } else {
                "raise a node pool's limit or a node group's maximum"
            };
            let sources = ceiling.describe_sources();
            let problem = format!(
                "more than the {most} accelerators{of_flavor} that {cluster} can provision ({resource}: {sources}); lower it to {most}, or {fix}"
            );
            (Reason::GpuQuotaAboveCapacity, problem)
        }
    }
}

fn doubt_of_total(
    planner: &Planner<'_>,
    ceilings: &Ceilings,
    ceiling: &Ceiling,
    shares: &[Share<'_>],
) -> Option<(Reason, String)> {
    let (list, total, of_flavor, cluster) =
        (Field::queueing("clusterQueues"), total(ceilings, shares), ceiling.of_flavor(), planner.cluster());
    let follows_capacity = shares.iter().any(|(_, share)| share.quota == GpuQuota::Whole);
    let (at_least, at_most) = (ceiling.capacity.at_least, ceiling.capacity.at_most);
    if total > at_most && spans_several_pools(shares) {
        let message = format!(
            "{list} declare {total} GPUs{of_flavor} together, more than the {at_most} that {cluster} can provision ({}). When they are all busy, \
             admitted pods will stay Pending; lower the quotas, or put the queues in one cohort to share what there is",
            ceiling.describe_sources(),
        );
        Some((Reason::GpuOvercommitted, message))
    } else if ceiling.is_checked && at_least != at_most && total <= at_most && (total > at_least || follows_capacity) {
        let quota = match total.finite() {
            Some(gpus) if total > at_least => format!(
                "hold {}{of_flavor}, but only {at_least} of what {cluster} can provision is certain",
                text::count(gpus, "GPU")
            ),
            Some(_) => format!(
                "hold the {at_least}{of_flavor} that {cluster} is certain to provision, though it may have more"
            ),
            None => format!("have no limit on GPUs{of_flavor}, since what {cluster} can provision is not known"),
        };
        let doubts = Some(ceiling.describe_doubts()).filter(|doubts| !doubts.is_empty());
        let message = format!(
            "{list} {quota}.{} \
             Set {} to the real ceiling, or, for a NodePool, a limit on {}",
            doubts.map(|doubts| format!(" Not certain: {doubts}.")).unwrap_or_default(),
            ceiling.field,
            ceiling.capacity.resource,
        );
        Some((Reason::GpuCapacityUncertain, message))
    } else {
        None
    }
}

/// Kueue lends within a flavor, and a plain `gpu` is a flavor of its own.
fn warn_of_futile_borrowing(settings: &Settings, findings: &mut Findings) {
    let mut lent: BTreeMap<&String, BTreeSet<&String>> = BTreeMap::new();
    for (queue, share) in shares(settings).filter(|(_, share)| matches!(share.quota, GpuQuota::Exactly(1..))) {
        if let Some(cohort) = &queue.cohort {
            lent.entry(cohort).or_default().insert(&share.flavor);
        }
    }
    for (queue, share) in shares(settings).filter(|(_, share)| share.quota == GpuQuota::Borrowed) {
        if let Some(flavors) =
            queue.cohort.as_ref().and_then(|cohort| lent.get(cohort)).filter(|flavors| !flavors.contains(&share.flavor))
        {
            let field = &share.field;
            let message = format!(
                "{field} is not set, so the queue only borrows, but its cohort has only {}; list one of those in quota.flavors, or set gpu to 0",
                text::list(flavors)
            );
            findings.warn(Reason::NothingToBorrow, field, message);
        }
    }
}

/// One cohort alone is cut down to the ceiling, and gets a warning of its own.
fn spans_several_pools(shares: &[Share<'_>]) -> bool {
    let holding = shares.iter().filter(|(_, share)| matches!(share.quota, GpuQuota::Whole | GpuQuota::Exactly(1..)));
    let mut cohorts = holding.map(|(queue, _)| &queue.cohort);
    let first = cohorts.next();
    cohorts.any(|cohort| cohort.is_none() || Some(cohort) != first)
}

/// Warns of the queues whose admitted work holds more than they may now have, and returns them.
pub fn check_usage(planner: &Planner<'_>, wanted: &Queues, retained: &Queues, findings: &mut Findings) -> Vec<Key> {
    let mut overdrawn = Vec::new();
    let tree = planner.facts.tree(wanted.members().chain(retained.members()));
    let usage = planner.facts.usage(&tree);
    for queue in planner.settings.cluster_queues.iter().filter(|queue| wanted.cluster.contains_key(&queue.name)) {
        let Some(id) = tree.queue(&queue.name).filter(|id| tree.is_known(*id)) else { continue };
        for (account, used) in usage.accounts(id) {
            let (field, flavor, resource) =
                (queue.field.key("quota"), text::name(&account.flavor), text::name(&account.resource));
            let message = match tree.balance(&usage, id, account) {
                Some(Balance { reach, .. }) if used > reach => format!(
                    "{field} allows {reach} {resource}, and admitted work holds {used}. Nothing is evicted; new work waits until enough of it ends"
                ),
                None if resource.contains('/') && used > Quantity::ZERO => format!(
                    "{field} no longer lists flavor {flavor}, in which admitted work holds {used} {resource}. Nothing is evicted, \
                     but until that work ends it counts against no quota, so new pods may stay Pending"
                ),
                _ => continue,
            };
            findings.warn(Reason::UsageAboveQuota, &field, message);
            overdrawn.push(Key::cluster(Kind::ClusterQueue, &queue.name));
        }
    }
    overdrawn
}

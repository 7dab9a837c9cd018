//! Checks quota against the ceilings.

use std::collections::{BTreeMap, BTreeSet};

use super::ceiling::{Ceiling, Ceilings};
use super::planner::Planner;
use super::unbound::Unbound;
use super::{adoption, borrowing, workers};
use crate::base::{Bound, text};
use crate::capacity::autoscaler;
use crate::settings::{Field, Finding, Findings, GpuQuota, GpuShare, Holder, Reason, Settings};

type Share<'a> = (Holder<'a>, &'a GpuShare);

/// Without those that no ceiling counts, such as another vendor's in a built-in flavor.
fn shares<'a>(holders: impl Iterator<Item = Holder<'a>>, ceilings: &Ceilings) -> impl Iterator<Item = Share<'a>> {
    let all = holders.flat_map(|holder| holder.quota.gpus.iter().map(move |share| (holder, share)));
    all.filter(|(_, share)| ceilings.of(share).counts(share))
}

/// The shares that a ceiling binds.
fn bound<'a>(
    holders: impl Iterator<Item = Holder<'a>>,
    ceilings: &Ceilings,
    unbound: &Unbound,
) -> impl Iterator<Item = Share<'a>> {
    shares(holders, ceilings).filter(|(holder, _)| !unbound.contains(holder))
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
    let all = || bound(planner.settings.holders(), ceilings, &ceilings.unbound);
    let is_main = |(_, share): &Share<'_>| ceilings.of(share).capacity.resource == ceilings.main.capacity.resource;
    if excesses.is_empty() {
        let of_flavor = |ceiling: &Ceiling| {
            let shares: Vec<_> = all().filter(|(_, share)| std::ptr::eq(ceilings.of(share), ceiling)).collect();
            doubt_of_total(planner, ceilings, ceiling, &shares)
        };
        let mut doubts: Vec<_> = ceilings.of_flavors().filter_map(of_flavor).collect();
        // A flavor's warning says the same more exactly.
        if doubts.is_empty() {
            let shares: Vec<_> = all().filter(is_main).collect();
            doubts.extend(doubt_of_total(planner, ceilings, &ceilings.main, &shares));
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
    borrowing::warn(&shares(planner.settings.holders(), ceilings).collect::<Vec<_>>(), findings);
    check_topologies(planner, ceilings, findings);
    let total = total_of(ceilings, &shares(planner.settings.holders(), ceilings).filter(is_main).collect::<Vec<_>>());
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
    let resource = |share: &GpuShare| &ceilings.of(share).capacity.resource;
    for queue in planner.settings.cluster_queues.iter().filter(|queue| queue.has_topology) {
        if let Some((first, rest)) = queue.quota.gpus.split_first()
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

fn total_of(ceilings: &Ceilings, shares: &[Share<'_>]) -> Bound {
    let declared = |(holder, share): &Share<'_>| match share.quota {
        GpuQuota::Whole => ceilings.whole_for(holder.name, share),
        GpuQuota::Borrowed => Bound::ZERO,
        GpuQuota::Exactly(gpus) => gpus.into(),
    };
    shares.iter().map(declared).sum()
}

/// Each quota that is above its ceiling, and whether this spec makes it so.
fn excesses<'a>(planner: &Planner<'a>, ceilings: &Ceilings) -> Vec<(bool, Finding)> {
    let place =
        |(holder, share): Share<'a>| (holder.kind, holder.name, &share.flavor, &ceilings.of(share).capacity.resource);
    let mut before: BTreeMap<_, Vec<_>> = BTreeMap::new();
    if let Some(accepted) = planner.accepted {
        let was_unbound = ceilings.unbound_in(planner.facts, accepted);
        for (holder, share) in bound(accepted.holders_at_any_time(), ceilings, &was_unbound) {
            before.entry(place((holder, share))).or_default().push(share.quota);
        }
    }
    let excess = |(holder, share): Share<'a>| {
        let ceiling = ceilings.of(share);
        let before = before.get(&place((holder, share))).map_or(&[][..], Vec::as_slice);
        let (asked, was_as_high) = match share.quota {
            GpuQuota::Borrowed => return None,
            GpuQuota::Whole => (ceiling.whole(), before.contains(&GpuQuota::Whole)),
            GpuQuota::Exactly(gpus) => {
                (gpus.into(), before.iter().any(|own| matches!(own, GpuQuota::Exactly(own) if *own >= gpus)))
            }
        };
        let is_adopted = || {
            adoption::inherited_quota(planner, &holder.key(), &share.flavor, &ceiling.capacity.resource) >= Some(asked)
        };
        let is_new = !(was_as_high && has_same_basis(planner, ceiling) || is_adopted());
        let (reason, problem) = if share.quota != GpuQuota::Whole && asked > ceiling.capacity.at_most {
            above_ceiling(planner, ceiling)
        } else if is_new && ceiling.confirmed < ceiling.capacity.at_most && asked > ceiling.confirmed {
            (Reason::GpuQuotaAboveCapacity, above_confirmed(planner, ceiling))
        } else {
            return None;
        };
        let field = share.field.clone();
        let unset = if share.quota == GpuQuota::Whole { "not set, which means " } else { "" };
        let message = format!("{field} is {unset}{asked}, {problem}{}", workers::hint(planner, &holder));
        Some((is_new, Finding { reason, field, message }))
    };
    let all = bound(planner.settings.holders_at_any_time(), ceilings, &ceilings.unbound);
    // A window repeats the shares that it leaves as they are.
    let mut seen = BTreeSet::new();
    all.filter(|(_, share)| seen.insert(&share.field)).filter_map(excess).collect()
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
    let cluster = planner.cluster();
    let of_flavor = ceiling.of_flavor();
    let (resource, field) = (&ceiling.capacity.resource, &ceiling.field);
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
    let list = Field::queueing("clusterQueues");
    let cluster = planner.cluster();
    let of_flavor = ceiling.of_flavor();
    let total = total_of(ceilings, shares);
    let follows_capacity = shares.iter().any(|(_, share)| share.quota == GpuQuota::Whole);
    let (at_least, at_most) = (ceiling.capacity.at_least, ceiling.capacity.at_most);
    let explicit = || shares.iter().filter(|(holder, _)| holder.quota.is_explicit()).copied().collect::<Vec<_>>();
    let is_beyond_cut = total_of(ceilings, &explicit()) > at_most;
    if is_beyond_cut || total > at_most && spans_several_pools(shares) {
        let fix = if is_beyond_cut {
            "since explicit ones are never cut"
        } else {
            "or put the queues in one cohort to share what there is"
        };
        let message = format!(
            "{list} declare {total} GPUs{of_flavor} together, more than the {at_most} that {cluster} can provision ({}). When they are all busy, \
             admitted pods will stay Pending; lower the quotas, {fix}",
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
        let doubts = ceiling.describe_doubts();
        let message = format!(
            "{list} {quota}.{} \
             Set {} to the real ceiling, or, for a NodePool, a limit on {}",
            if doubts.is_empty() { String::new() } else { format!(" Not certain: {doubts}.") },
            ceiling.field,
            ceiling.capacity.resource,
        );
        Some((Reason::GpuCapacityUncertain, message))
    } else {
        None
    }
}

/// One tree of cohorts alone is cut down to the ceiling, and gets a warning of its own.
fn spans_several_pools(shares: &[Share<'_>]) -> bool {
    let holding = shares.iter().filter(|(_, share)| matches!(share.quota, GpuQuota::Whole | GpuQuota::Exactly(1..)));
    let mut roots = holding.map(|(holder, _)| holder.root);
    let first = roots.next();
    roots.any(|root| root.is_none() || Some(root) != first)
}

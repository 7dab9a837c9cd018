//! Checks quota against the ceiling, and against what is in use.

use std::collections::BTreeMap;

use super::Planner;
use super::ceiling::Ceiling;
use super::finding::{Field, Findings, Reason};
use super::render::Queues;
use super::settings::{ClusterQueue, GpuQuota};
use crate::api::{Bound, Quantity};
use crate::text;

/// Returns the GPU quota of all queues together.
pub(super) fn check(planner: &Planner<'_>, ceiling: &Ceiling, findings: &mut Findings) -> Bound {
    let queues = &planner.settings.cluster_queues;
    let declared = |queue: &ClusterQueue| match queue.gpu {
        GpuQuota::Whole => ceiling.whole(),
        GpuQuota::Borrowed => Bound::ZERO,
        GpuQuota::Exactly(gpus) => gpus.into(),
    };
    let total = queues.iter().map(declared).sum();
    if !ceiling.is_checked {
        return total;
    }

    let accepted: BTreeMap<_, _> = planner
        .accepted
        .iter()
        .flat_map(|settings| &settings.cluster_queues)
        .map(|queue| (&queue.name, queue.gpu))
        .collect();
    let has_same_basis = planner.settings.gpu_capacity.is_none()
        && planner.accepted.is_some_and(|accepted| counts_same_resource(planner, accepted, ceiling));
    let mut is_any_above = false;
    for queue in queues {
        if let GpuQuota::Exactly(gpus) = queue.gpu
            && Bound::from(gpus) > ceiling.capacity.at_most
        {
            let is_raised = !(has_same_basis
                && matches!(accepted.get(&queue.name), Some(GpuQuota::Exactly(before)) if *before >= gpus));
            let field = queue.field.key("quota").key("gpu");
            let (reason, problem) = above_ceiling(planner, ceiling);
            findings.misfit(is_raised, reason, &field, format!("{field} is {gpus}, {problem}"));
            is_any_above = true;
        }
    }

    let list = Field::queueing("clusterQueues");
    let follows_capacity = queues.iter().any(|queue| queue.gpu == GpuQuota::Whole);
    let (at_least, at_most) = (ceiling.capacity.at_least, ceiling.capacity.at_most);
    if total > at_most && !is_any_above && spans_several_pools(queues) {
        let message = format!(
            "{list} declare {total} GPUs together, more than the {at_most} that {} can provision ({}). When they are all busy, \
             admitted pods will stay Pending; lower the quotas, or put the queues in one cohort to share what there is",
            planner.cluster(),
            ceiling.describe_sources(),
        );
        findings.warn(Reason::GpuOvercommitted, &list, message);
    } else if at_least != at_most && total <= at_most && (total > at_least || follows_capacity) {
        let quota = total
            .finite()
            .map_or_else(|| "have no limit on GPUs".to_owned(), |gpus| format!("hold {}", text::count(gpus, "GPU")));
        let message = format!(
            "{list} {quota}, but only {at_least} of what {} can provision is certain. Not certain: {}. \
             Set gpuCapacity to the real ceiling, or give the pool a limit on {}",
            planner.cluster(),
            ceiling.describe_doubts(),
            ceiling.capacity.resource,
        );
        findings.warn(Reason::GpuCapacityUncertain, &list, message);
    }
    for caution in &ceiling.cautions {
        findings.warn(
            Reason::GpuCapacityUncertain,
            &Field::queueing("gpuCapacity"),
            format!("{caution}; gpuCapacity would state the ceiling instead"),
        );
    }
    total
}

fn counts_same_resource(planner: &Planner<'_>, accepted: &super::Settings, ceiling: &Ceiling) -> bool {
    accepted.gpu_resource == planner.settings.gpu_resource
        || accepted.gpu_resource.as_ref().or(planner.state.gpu_resource.as_ref()) == Some(&ceiling.capacity.resource)
}

/// One cohort alone is cut down to the ceiling, and gets a warning of its own.
fn spans_several_pools(queues: &[ClusterQueue]) -> bool {
    let mut cohorts =
        queues.iter().filter(|queue| matches!(queue.gpu, GpuQuota::Exactly(1..))).map(|queue| &queue.cohort);
    let first = cohorts.next();
    cohorts.any(|cohort| cohort.is_none() || Some(cohort) != first)
}

fn above_ceiling(planner: &Planner<'_>, ceiling: &Ceiling) -> (Reason, String) {
    let (cluster, resource) = (planner.cluster(), &ceiling.capacity.resource);
    let is_stated = planner.settings.gpu_capacity.is_some();
    match ceiling.capacity.at_most {
        Bound::ZERO => {
            let fix = if is_stated {
                "gpuCapacity is 0, so raise it"
            } else {
                "add one, or set gpuCapacity if the cluster's objects do not show it"
            };
            let problem = format!(
                "but {cluster} has no accelerator node group and no GPU node pool for {resource}; {fix}, or remove the quota"
            );
            (Reason::NoGpuCapacity, problem)
        }
        most => {
            let fix =
                if is_stated { "raise gpuCapacity" } else { "raise a node pool's limit or a node group's maximum" };
            let sources = ceiling.describe_sources();
            let problem = format!(
                "more than the {most} accelerators that {cluster} can provision ({resource}: {sources}); lower it to {most}, or {fix}"
            );
            (Reason::GpuQuotaAboveCapacity, problem)
        }
    }
}

/// Warns of queues whose admitted work holds more than they may now have. Returns whether there is one.
pub(super) fn warn_of_usage(planner: &Planner<'_>, queues: &Queues, findings: &mut Findings) -> bool {
    let used = planner.facts.usage();
    let before = findings.warnings.len();
    for declared in &planner.settings.cluster_queues {
        let Some(queue) = queues.cluster.get(&declared.name) else { continue };
        for (flavor, quota) in queue.spec.quotas() {
            let borrowable =
                if queue.spec.cohort_name.is_some() { quota.borrowing_limit } else { Some(Quantity::ZERO) };
            let (Some(borrowable), Some(used)) = (borrowable, used.get(&(&declared.name, flavor, &quota.name))) else {
                continue;
            };
            let most = quota.nominal_quota + borrowable;
            if *used > most {
                let field = declared.field.key("quota");
                let message = format!(
                    "{field} allows {most} {}, and admitted work holds {used}. Nothing is evicted; new work waits until enough of it ends",
                    quota.name
                );
                findings.warn(Reason::UsageAboveQuota, &field, message);
            }
        }
    }
    findings.warnings.len() > before
}

//! The part of the status that is no phase and no condition.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use crate::api::status::{CapacitySource, QueueCounts, Status};
use crate::base::Bound;
use crate::facts::Facts;
use crate::kueue::live::Activity;
use crate::object::Kind;
use crate::plan::{Decision, Plan, changes};
use crate::settings::Finding;

const LONGEST_LIST: usize = 20;
const MOST_FLAVOR_SOURCES: usize = 3;

pub fn of(decision: &Decision, facts: &Facts) -> Status {
    let candidate = decision.candidate.review();
    let capped = |findings: &[Finding]| findings.iter().take(LONGEST_LIST).map(Into::into).collect();
    let changes = match decision.candidate.plan() {
        Some(plan) if candidate.options.is_dry_run => changes::of(plan, facts),
        _ => Vec::new(),
    };
    let mut capacity = candidate.capacity.clone();
    keep_first(&mut capacity.sources, LONGEST_LIST);
    for flavor in &mut capacity.flavors {
        keep_first(&mut flavor.sources, MOST_FLAVOR_SOURCES);
    }
    Status {
        refusals: capped(&candidate.findings.refusals),
        warnings: capped(&candidate.findings.warnings),
        changes: changes.iter().take(LONGEST_LIST).map(ToString::to_string).collect(),
        capacity: Some(capacity),
        gpu_quota: decision.in_force().map(|plan| plan.desired.gpu_quota),
        next_quota_change: decision.in_force().and_then(|plan| plan.desired.next_quota_change).map(Time),
        kueue_version: facts.manager().and_then(|(_, manager)| manager.version).map(String::from),
        queues: decision.in_force().map(|plan| count_queues(plan, facts)),
        ..Status::default()
    }
}

/// Of those that can give anything.
fn keep_first(sources: &mut Vec<CapacitySource>, most: usize) {
    sources.retain(|source| source.at_most > Bound::ZERO);
    sources.truncate(most);
}

fn count_queues(plan: &Plan, facts: &Facts) -> QueueCounts {
    let keys = || plan.desired.queues.iter().map(|manifest| &manifest.key);
    QueueCounts {
        cluster_queues: keys().filter(|key| key.kind == Kind::ClusterQueue).count(),
        local_queues: keys().filter(|key| key.kind == Kind::LocalQueue).count(),
        active: keys()
            .filter(|key| facts.objects.get(key).and_then(|live| live.activity.as_ref()) == Some(&Activity::Active))
            .count(),
        draining: plan.desired.draining.len(),
    }
}

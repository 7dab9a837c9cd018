//! What to tell about queues whose work MultiKueue may send to other clusters.

use super::ceiling::Ceilings;
use super::planner::Planner;
use super::unbound::is_multikueue;
use crate::base::text;
use crate::settings::{ClusterQueue, Findings, GpuQuota, Holder, Reason};

/// To end the message about a bound queue's quota.
pub fn hint(planner: &Planner<'_>, holder: &Holder<'_>) -> &'static str {
    let queue = planner.settings.cluster_queues.iter().find(|queue| queue.field == *holder.field);
    let mut checks = queue.iter().flat_map(|queue| &queue.admission_checks);
    if checks.all(|check| is_multikueue(planner.facts, check) == Some(false)) {
        return "";
    }
    ". If MultiKueue sends its work elsewhere, create its AdmissionCheck first and share no cohort with a queue that runs here, \
     or state the workers' GPUs as gpuCapacity"
}

/// Warns of each quota that passes only because a check, which is not there, may be MultiKueue's.
pub fn warn_of_guesses(planner: &Planner<'_>, ceilings: &Ceilings, findings: &mut Findings) {
    let is_guess = |queue: &&ClusterQueue| {
        ceilings.unbound.queues.contains(&queue.name)
            && queue.quota.gpus.iter().any(|share| matches!(share.quota, GpuQuota::Exactly(1..)))
            && !queue.admission_checks.iter().any(|check| is_multikueue(planner.facts, check) == Some(true))
    };
    for queue in planner.settings.cluster_queues.iter().filter(is_guess) {
        let field = queue.field.key("quota");
        let message = format!(
            "{field} has GPUs, and {} can provision none. That is right only if MultiKueue sends its work elsewhere; \
             create the AdmissionCheck {}, or remove the quota",
            planner.cluster(),
            text::list(queue.admission_checks.iter().filter(|check| is_multikueue(planner.facts, check).is_none()))
        );
        findings.warn(Reason::GpuCapacityUncertain, &field, message);
    }
}

//! Work that is admitted. Its pods still have to be made, placed and started.

use super::scene::Scene;
use super::why::Start;
use super::{crowding, nodes};
use crate::base::Quantity;
use crate::kueue::claims::Claims;
use crate::kueue::event::NO_POD;
use crate::kueue::pod_state::{PodState, Snag};
use crate::kueue::submission::{Form, Subject, Submission};
use crate::kueue::workload::Workload;
use crate::limits::run_time;

pub fn of<'s>(scene: &'s Scene<'_>, workload: &'s Workload, subject: Subject<'s>) -> Start<'s> {
    let queue = scene.queues.facts.queue_of(workload).unwrap_or_default();
    if let Some(worker) = &workload.worker {
        return Start::AtWorker { queue, worker };
    }
    let rejected = || rejection(scene, scene.lineage.get(subject)?, workload.admitted_at?);
    let snagged = || scene.snagged_pods(subject).iter().find_map(|pod| of_pod(scene, pod));
    rejected().or_else(snagged).unwrap_or_else(|| Start::Admitted {
        queue,
        gang_deadline: if workload.has_ready_pods { None } else { scene.queues.gang_timeout.clone() },
        deadline: run_time::deadline(scene.queues.facts, &scene.lineage, workload),
        has_uncounted_claims: scene.queues.ignores_claims && workload.claims != Claims::Absent,
    })
}

/// Why the API server has turned its pods down, since that second, if it still lacks some.
pub(super) fn rejection<'s>(scene: &'s Scene<'_>, work: &'s Submission, since: i64) -> Option<Start<'s>> {
    match &work.form {
        Form::Model(model) => model.pod_failure.as_deref().map(rejected_with),
        Form::Set { lacks_some: true, has_made_some, .. } => {
            let event = scene.events_on(work).find(|event| event.reason == NO_POD && event.at >= since)?;
            let start = rejected_with(&event.message);
            // An Event outlasts its cause, and a pod that has passed shows that they can.
            if *has_made_some && start.is_stuck() { None } else { Some(start) }
        }
        _ => None,
    }
}

/// A ResourceQuota says `exceeded quota: NAME, requested: a=1, used: a=2, limited: a=2`.
pub(super) fn rejected_with(words: &str) -> Start<'_> {
    let of_quota = || {
        let (quota, figures) = words.split_once("exceeded quota: ")?.1.split_once(", ")?;
        let amounts = |label: &str| {
            let listed = figures.split(", ").find_map(|part| part.strip_prefix(label)).unwrap_or_default();
            listed.split(',').map(|entry| entry.split_once('=')?.1.parse::<Quantity>().ok())
        };
        let never_fits = amounts("requested: ")
            .zip(amounts("limited: "))
            .any(|pair| matches!(pair, (Some(asked), Some(most)) if asked > most));
        Some(Start::NamespaceQuota { quota, figures, never_fits })
    };
    of_quota().unwrap_or(Start::PodsRejected(words))
}

fn of_pod<'s>(scene: &'s Scene<'_>, state: &'s PodState) -> Option<Start<'s>> {
    let snag = state.snag.as_deref()?;
    let plain = Start::Snagged { pod: &state.name, snag };
    let Snag::Unschedulable { scheduler_says, pod } = snag else { return Some(plain) };
    if scheduler_says.contains("persistentvolumeclaim") && scheduler_says.contains("not found") {
        return Some(Start::VolumeNotFound { pod: &state.name, scheduler_says });
    }
    let crowded = || crowding::of(scene, None, pod).map(|crowding| Start::Crowded(crowding.into()));
    Some(nodes::none_fits(scene, None, pod).map(Start::NoNode).or_else(crowded).unwrap_or(plain))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_is_stuck_on_a_resource_quota_only_if_it_is_larger_than_all_of_it() {
        for (figures, is_stuck) in [
            ("requested: cpu=500m,gpu=4, used: cpu=0,gpu=0, limited: cpu=1,gpu=2", true),
            ("requested: cpu=500m,gpu=2, used: cpu=1,gpu=1, limited: cpu=1,gpu=2", false),
        ] {
            let words = format!("pods \"a\" is forbidden: exceeded quota: cap, {figures}");
            assert!(
                matches!(rejected_with(&words), Start::NamespaceQuota { quota: "cap", never_fits, .. } if never_fits == is_stuck)
            );
        }
    }
}

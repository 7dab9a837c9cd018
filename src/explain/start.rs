//! Work that is admitted. Quota says nothing about room on a node, so its pods may still wait.

use super::scene::Scene;
use super::why::Why;
use crate::kueue::claims::Claims;
use crate::kueue::submission::{Form, Subject};
use crate::kueue::workload::Workload;

pub fn of<'s>(scene: &'s Scene<'_>, workload: &'s Workload, subject: Subject<'_>) -> Why<'s> {
    let facts = scene.queues.facts;
    let queue = facts.queue_of(workload).unwrap_or_default();
    if let Some(worker) = &workload.worker {
        return Why::AtWorker { queue, worker };
    }
    for pod in facts.submissions.iter().filter(|pod| !pod.is_over) {
        if let Form::Pod { unschedulable: Some(words), .. } = &pod.form
            && scene.lineage.ancestry(pod.subject()).any(|maker| maker.subject() == subject)
        {
            let asides = [" preemption: ", " no new claims", " still not schedulable"];
            let gist = asides.iter().filter_map(|aside| words.split(aside).next()).min_by_key(|gist| gist.len());
            return Why::Unschedulable {
                queue,
                pod: &pod.name,
                scheduler_says: gist.unwrap_or_default().trim_end_matches('.'),
            };
        }
    }
    Why::Admitted {
        queue,
        gang_deadline: scene.queues.gang_timeout.clone().filter(|_| !workload.has_ready_pods),
        has_uncounted_claims: scene.queues.ignores_claims && workload.claims != Claims::None,
    }
}

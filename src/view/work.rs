//! One piece of work: why it waits, and how its workloads stand.

use serde::{Deserialize, Serialize};

use super::start::EstimatedStart;
use super::tally::{AdmissionTimes, Tally};
use super::target::Found;
use super::viewer::Viewer;
use crate::explain::{self, Cause, Outlook, Scene, Why, line};
use crate::kueue::submission::{Subject, Submission, WorkName};
use crate::kueue::workload::Workload;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WhyReport {
    #[serde(flatten)]
    pub work: WorkName,
    pub outlook: Outlook,
    pub reason: Cause,
    pub message: String,
    /// Of its next Workload. The head of the line is 1.
    pub place: Option<usize>,
    /// Likewise of its next Workload, if that waits for quota or for a limit.
    pub estimated_start: Option<EstimatedStart>,
    /// What the user's rights leave out.
    pub missing: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkReport {
    #[serde(flatten)]
    pub why: WhyReport,
    pub queue: Option<String>,
    #[serde(default)]
    pub cluster_queue: Option<String>,
    pub replicas: Option<u64>,
    #[serde(flatten)]
    pub tally: Tally,
    pub admission_seconds: Option<AdmissionTimes>,
}

impl WhyReport {
    pub(super) fn of(viewer: Viewer<'_>, subject: Subject<'_>, why: &Why<'_>, next: Option<&Workload>) -> Self {
        let waits_for_quota = why.outlook() == Outlook::Waiting && why.reason().is_about_quota();
        let estimate = match (next, viewer.estimates) {
            (Some(next), Some(estimates)) if waits_for_quota => estimates.of(viewer.scene, next),
            _ => None,
        };
        Self {
            work: subject.into(),
            outlook: why.outlook(),
            reason: why.reason(),
            message: why.message(viewer.reader),
            place: place(viewer.scene, why, next),
            estimated_start: estimate.map(EstimatedStart::from),
            missing: viewer.missing.map(str::to_owned),
        }
    }
}

impl WorkReport {
    pub(super) fn of<'a>(viewer: Viewer<'a>, (subject, found): &(Subject<'a>, Found<'a>)) -> Self {
        let scene = viewer.scene;
        let (why, submission, workloads) = match *found {
            Found::Submission(asked) => {
                let queued = scene.queued_as(asked);
                let why = explain::submission(scene, if asked.is_over { asked } else { queued });
                (why, Some(queued), scene.workloads_of(queued.subject()).to_vec())
            }
            Found::Workload(workload) => (explain::workload(scene, workload), None, vec![workload]),
        };
        Self {
            why: WhyReport::of(viewer, *subject, &why, explain::next_of(scene, &workloads)),
            queue: queue_name(submission, &workloads),
            cluster_queue: workloads.first().and_then(|own| scene.queues.facts.queue_of(own)).map(str::to_owned),
            replicas: submission.and_then(Submission::model).map(|model| model.replicas),
            tally: Tally::of(&workloads, viewer.now),
            admission_seconds: AdmissionTimes::of(&workloads),
        }
    }
}

pub(super) fn place(scene: &Scene<'_>, why: &Why<'_>, next: Option<&Workload>) -> Option<usize> {
    // Kueue does not know all that is stuck, and lets some of it stand in line.
    let may_be_in_line = why.outlook() == Outlook::Waiting || why.is_stuck() && !matches!(why, Why::Entry(_));
    if may_be_in_line { line::number(scene, next?) } else { None }
}

/// The LocalQueue. Kueue moves no evicted work to the one that its label names.
pub(super) fn queue_name(work: Option<&Submission>, workloads: &[&Workload]) -> Option<String> {
    let evicted = workloads.first().filter(|own| own.eviction.is_some());
    evicted
        .map(|own| &own.local_queue)
        .or_else(|| work?.queue.as_ref())
        .or_else(|| Some(&workloads.first()?.local_queue))
        .cloned()
}

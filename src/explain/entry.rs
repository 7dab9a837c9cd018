//! Work that has no Workload: its label, its owner, and what keeps Kueue from making one.

use super::queues::{Access, Queues};
use super::scene::{PodGroup, Scene};
use super::start;
use super::why::{Entry, Obstacle, Why};
use crate::api::Integration;
use crate::kueue::submission::{Form, Subject, Submission};

pub fn of<'s>(scene: &'s Scene<'_>, work: &'s Submission) -> Why<'s> {
    let queues = &scene.queues;
    if let Some(owner) = misplaced_on(work) {
        return Entry::LabelOnPods(owner).into();
    }
    let Some(queue) = &work.queue else {
        return work.misspelt_label.as_deref().map_or(Entry::NamesNoQueue(work), Entry::LabelMisspelt).into();
    };
    if queues.lacks_kueue() {
        return Entry::NoKueue { is_suspended: work.is_suspended && !work.integration.queues_pods() }.into();
    }
    if !work.is_suspended
        && let Some(owner) = scene.lineage.owner(work)
        && owner.queue.is_some()
    {
        return Entry::ClaimsOwner(owner.subject()).into();
    }
    if let Err(why) = way_in(queues, work, queue) {
        return why;
    }
    if work.integration.queues_pods()
        && let Some(why) = start::rejection(scene, work, work.created)
    {
        return why.into();
    }
    if let Some(entry) = of_group(scene, work) {
        return entry.into();
    }
    match &work.prebuilt_workload {
        _ if work.is_scaled_to_zero() => Entry::ScaledToZero.into(),
        _ if work.is_held => Obstacle::Held { work: work.subject() }.into(),
        _ if queues.access == Access::Submissions => Entry::OutOfSight.into(),
        _ if queues.is_kueue_down() => Entry::KueueIsDown.into(),
        Some(name) if scene.workloads_of(Subject { kind: "Workload", namespace: &work.namespace, name }).is_empty() => {
            Entry::PrebuiltNotFound(name).into()
        }
        _ => Entry::NoWorkloadYet.into(),
    }
}

/// What should have the label that is on its pods. Only the integration `pod` makes anything of it there.
fn misplaced_on(work: &Submission) -> Option<Subject<'_>> {
    match (&work.form, &work.parent) {
        (Form::Pod { is_managed: false, .. }, Some((integration, name))) if work.queue.is_some() => {
            let is_plain = matches!(integration, Integration::Job | Integration::Deployment | Integration::StatefulSet);
            is_plain.then(|| Subject { kind: integration.kind(), namespace: &work.namespace, name })
        }
        _ => (work.queue.is_none() && work.has_label_on_pods).then(|| work.subject()),
    }
}

pub(super) fn way_in<'s>(queues: &Queues<'s>, work: &'s Submission, queue: &'s str) -> Result<(), Why<'s>> {
    queues.takes_up(work)?;
    queues.route(&work.namespace, queue)?;
    let (facts, pod_classes) = (queues.facts, &queues.facts.pod_priority_classes);
    match (&work.priority_class, work.pod_priority_classes.first()) {
        (Some(class), _)
            if queues.access == Access::Cluster && !facts.priority_classes().any(|(own, _)| own == class) =>
        {
            Err(Entry::PriorityClassNotFound(class).into())
        }
        (_, Some(class)) if !pod_classes.is_empty() && !pod_classes.iter().any(|own| *own.name == **class) => {
            Err(Entry::PodClassNotFound(class).into())
        }
        _ => Ok(()),
    }
}

fn of_group<'s>(scene: &'s Scene<'_>, pod: &'s Submission) -> Option<Entry<'s>> {
    let Form::Pod { group: Some(group), .. } = &pod.form else { return None };
    let (name, size) = (group.0.as_str(), group.1);
    let PodGroup { present, complaint } = *scene.groups.get(&(pod.namespace.as_str(), name))?;
    if present < size {
        return Some(Entry::GroupIncomplete { group: name, present, size });
    }
    complaint.map(Entry::WorkloadNotMade)
}

use super::reader::Reader;
use crate::base::text::{self, name};
use crate::explain::why::Entry;
use crate::kueue::submission::Submission;
use crate::kueue::{PRIORITY_LABEL, QUEUE_LABEL};

const OUTSIDE_QUOTA: &str = "so Kueue neither admits it nor counts it against any quota";
const CRON_JOB_LABELS: &str = "spec.jobTemplate.metadata.labels";

pub fn words(entry: &Entry<'_>, reader: Reader<'_>) -> String {
    let facts = reader.queues.facts;
    let classes = || text::list(facts.priority_classes().map(|(class, _)| name(class)));
    match entry {
        Entry::NamesNoQueue(work) if work.is_from_cron_job => format!(
            "It has no label {QUEUE_LABEL}, so it goes through no queue. For a CronJob's Jobs, that label belongs in its {CRON_JOB_LABELS}."
        ),
        Entry::NamesNoQueue(_) => format!("It has no label {QUEUE_LABEL}, so it goes through no queue."),
        Entry::LabelOnPods(owner) => format!(
            "The label {QUEUE_LABEL} is on the pod template of {owner}, and Kueue looks for it on the {kind} itself, \
             so the {kind} goes through no queue and counts against no quota. Move the label to its own metadata.labels, and create it anew.",
            kind = owner.kind
        ),
        Entry::LabelOnCronJob => format!(
            "Its Jobs do not get the label {QUEUE_LABEL}, so they go through no queue and count against no quota. \
             Move the label to {CRON_JOB_LABELS}."
        ),
        Entry::LabelMisspelt(key) => format!(
            "It has {key}, but not the label {QUEUE_LABEL}, so it goes through no queue and counts against no quota. \
             Create it anew with exactly that key in metadata.labels."
        ),
        Entry::ClaimsOwner(owner) => format!(
            "Its owner reference makes Kueue take it for a part of {}, {OUTSIDE_QUOTA}. Create it anew without that reference.",
            reader.name(*owner)
        ),
        Entry::NamespaceNotQueued(work) => format!(
            "Namespace {} is never queued, {OUTSIDE_QUOTA}. Use another namespace, or {}.",
            name(&work.namespace),
            unlabel(work)
        ),
        Entry::IntegrationDisabled(work) => format!(
            "{} is not among the add-on's integrations, {OUTSIDE_QUOTA}. Have it added there, or {}.",
            work.integration,
            unlabel(work)
        ),
        Entry::NotTakenUp => format!(
            "Kueue was not queueing Deployments when it was written, {OUTSIDE_QUOTA}. \
             Apply it again, or restart it, once the add-on is Deployed with deployment."
        ),
        Entry::Denied(words) => {
            format!("The API server turns it down: {}.", text::plain(words.trim_end_matches('.'), 1000))
        }
        Entry::PriorityClassNotFound(class) => {
            let known = classes();
            let choice = if known.is_empty() { "There is none".to_owned() } else { format!("There are {known}") };
            format!(
                "Its label {PRIORITY_LABEL} names {}, which is no priority class. \
                 {choice}; a new one needs an entry in the add-on's priorityClasses.",
                text::quoted(class)
            )
        }
        Entry::PodClassNotFound(class) => {
            let fix = match classes() {
                known if known.is_empty() => "Submit it again without that field.".to_owned(),
                known => format!(
                    "The add-on's classes ({known}) go into the label {PRIORITY_LABEL}; submit it again with that in place of the field."
                ),
            };
            format!("Its pods' priorityClassName is {}, which is no PriorityClass. {fix}", text::quoted(class))
        }
        Entry::GroupIncomplete { group, present, size } => format!(
            "Only {present} of the {size} pods of its group {} exist, and Kueue queues a group once it is whole. Create the rest.",
            name(group)
        ),
        Entry::PrebuiltNotFound(workload) => format!(
            "It names {} as its prebuilt Workload, and there is none of that name for it. \
             Submit it again without kueue.x-k8s.io/prebuilt-workload-name, or have that Workload made.",
            text::quoted(workload)
        ),
        Entry::WorkloadNotMade(words) => format!(
            "Kueue cannot make a Workload of its group. Create its pods anew, with that mended. Kueue says: {}.",
            words.trim_end_matches('.')
        ),
        Entry::KueueIsDown => "Kueue is down, and takes it up once it is back.".to_owned(),
        Entry::NoKueue { is_suspended } => format!(
            "Kueue is not installed, so it goes through no queue.{}",
            if *is_suspended { " It is suspended; set spec.suspend to false to start it." } else { "" }
        ),
        Entry::ScaledToZero => "It is scaled to zero, so nothing waits.".to_owned(),
        Entry::NoWorkloadYet => {
            "Kueue has made no Workload for it yet. If that lasts, kubectl describe shows its Events.".to_owned()
        }
        Entry::OutOfSight => "How it stands in its queue cannot be seen with your rights.".to_owned(),
        Entry::Failed => "It has failed. kubectl describe says why.".to_owned(),
        Entry::Finished => "It has finished, or is being deleted.".to_owned(),
    }
}

/// The label of an existing Deployment cannot be changed.
fn unlabel(work: &Submission) -> String {
    let how = if work.model().is_some() { "create it anew without" } else { "drop" };
    format!("{how} the label {QUEUE_LABEL}")
}

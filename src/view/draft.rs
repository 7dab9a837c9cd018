//! Work that is not submitted yet, and the Workload that Kueue would make of it.

use std::sync::Arc;

use kube::ResourceExt;
use kube::api::{DynamicObject, TypeMeta};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tally::Tally;
use super::viewer::Viewer;
use super::work::{WhyReport, WorkReport};
use crate::api::Integration;
use crate::explain::{self, Entry, Rejections};
use crate::facts::Facts;
use crate::kueue::submission::{self, CRON_JOB, Form, Subject, Submission};
use crate::kueue::workload::{self, Owner, Workload};
use crate::kueue::{DEFAULT_QUEUE, QUEUE_LABEL, pods};

/// No object can have this name, so a draft is never taken for work that exists.
const NAME: &str = "(new)";
/// It sorts after every real one, and so the draft comes last among its equals.
const UID: &str = "~";
const MIN_PARALLELISM: &str = "kueue.x-k8s.io/job-min-parallelism";

#[derive(Clone, Serialize, Deserialize)]
pub struct Draft {
    kind: String,
    name: String,
    pub integration: Integration,
    /// For a CronJob, its next Job.
    pub work: DynamicObject,
    has_label_on_cron_job: bool,
    /// What the API server has said against a dry run of it, and against one of its pods.
    pub rejection: Option<String>,
    pub pod_rejection: Option<String>,
}

impl Draft {
    pub const KINDS: &str = "Job, CronJob, Deployment or Pod";

    /// `None` unless it is one of [`Self::KINDS`].
    pub fn of(object: DynamicObject) -> Option<Self> {
        let kind = object.types.as_ref()?.kind.clone();
        let name = object.name_any();
        let has_label = object.labels().contains_key(QUEUE_LABEL);
        let (integration, work) = if kind == CRON_JOB {
            let job = submission::job_template(&object)?;
            let types = TypeMeta { api_version: "batch/v1".to_owned(), kind: Integration::Job.kind().to_owned() };
            (Integration::Job, DynamicObject { types: Some(types), ..job })
        } else {
            let plain = [Integration::Job, Integration::Deployment, Integration::Pod];
            (plain.into_iter().find(|own| own.kind() == kind)?, object)
        };
        let has_label_on_cron_job = has_label && !work.labels().contains_key(QUEUE_LABEL);
        Some(Self { kind, name, integration, work, has_label_on_cron_job, rejection: None, pod_rejection: None })
    }

    /// Takes back what was said for want of an object that would be created along with it.
    pub fn count_on(&mut self, name: &str) {
        for rejection in [&mut self.rejection, &mut self.pod_rejection] {
            rejection.take_if(|words| words.contains(&format!("\"{name}\" not found")));
        }
    }

    /// The work and its Workload become the last of their lists.
    pub(super) fn add_to(&self, facts: &mut Facts, namespace: &str, now: i64) {
        let read = Submission::read(self.integration, &self.work);
        let mut work = Submission {
            namespace: namespace.to_owned(),
            name: NAME.to_owned(),
            uid: UID.to_owned(),
            is_over: false,
            ..read
        };
        // What Kueue's webhook does, for someone who may not make a dry run.
        if work.queue.is_none()
            && facts.local_queue(namespace, DEFAULT_QUEUE).is_some_and(|queue| !queue.is_automatic())
        {
            work.queue = Some(DEFAULT_QUEUE.to_owned());
        }
        if let Form::Model(model) = &mut work.form {
            model.is_taken_up = true;
        }
        let template = pods::templates(&self.work.data).first().copied().unwrap_or(&Value::Null);
        let count = if self.integration == Integration::Job { submission::pods_wanted(&self.work.data) } else { 1 };
        let topology = pods::topology_request(&template["metadata"]["annotations"]);
        let least = self.work.annotations().get(MIN_PARALLELISM).and_then(|least| least.parse::<u64>().ok());
        let pod_set = json!({"count": count, "minCount": least, "template": {"spec": template["spec"]}, "topologyRequest": topology});
        let body = DynamicObject::new(NAME, &workload::resource()).data(json!({"spec": {"podSets": [pod_set]}}));
        facts.workloads.push(Arc::new(Workload {
            namespace: namespace.to_owned(),
            uid: UID.to_owned(),
            created: i64::MAX,
            queued_at: now,
            is_active: !work.is_held,
            local_queue: work.queue.clone().unwrap_or_default(),
            owner: Some(Owner { integration: self.integration, name: NAME.to_owned(), uid: UID.to_owned() }),
            priority: priority(facts, &work).unwrap_or_default(),
            ..Workload::read(&body)
        }));
        facts.submissions.push(Arc::new(work));
    }

    pub(super) fn report(&self, viewer: Viewer<'_>) -> Result<WorkReport, String> {
        let facts = viewer.scene.queues.facts;
        let (work, workload) = facts.submissions.last().zip(facts.workloads.last()).ok_or("the draft is missing")?;
        let rejections = Rejections { of_work: self.rejection.as_deref(), of_pod: self.pod_rejection.as_deref() };
        let subject = Subject { kind: &self.kind, namespace: &work.namespace, name: &self.name };
        let why = match &work.queue {
            None if self.has_label_on_cron_job => Entry::LabelOnCronJob.into(),
            None if work.has_label_on_pods => {
                Entry::LabelOnPods(Subject { kind: work.integration.kind(), ..subject }).into()
            }
            _ => explain::preview(viewer.scene, subject, work, workload, rejections),
        };
        Ok(WorkReport {
            why: WhyReport::of(viewer, subject, &why, Some(workload)),
            queue: work.queue.clone(),
            cluster_queue: facts.queue_of(workload).map(str::to_owned),
            replicas: work.model().map(|model| model.replicas),
            tally: Tally::of(&[], viewer.now),
            admission_seconds: None,
        })
    }
}

fn priority(facts: &Facts, work: &Submission) -> Option<i64> {
    let mut pod_classes = facts.pod_priority_classes.iter();
    match (&work.priority_class, work.pod_priority_classes.first()) {
        (Some(class), _) => facts.priority_classes().find_map(|(name, value)| (name == class).then_some(value)),
        (None, Some(class)) => pod_classes.find(|own| *own.name == **class).map(|class| class.value),
        (None, None) => pod_classes.find(|own| own.is_default).map(|class| class.value),
    }
}

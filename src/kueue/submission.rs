//! What people submit: a Job, a Deployment or an object of another integration's kind.

use std::fmt;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::ResourceExt;
use kube::api::{DynamicObject, ObjectMeta};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pods::{self, PodSpec};
use super::{MANAGED_POD, PRIORITY_LABEL, QUEUE_LABEL, SUSPENDING_PARENT, TIME_LIMIT_LABEL};
use crate::api::{self, Integration};
use crate::base::json::{self, ValueExt};
use crate::base::text;
use crate::quota::Demand;

#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Submission {
    pub integration: Integration,
    pub namespace: String,
    pub name: String,
    pub uid: String,
    /// The LocalQueue that its label names.
    pub queue: Option<String>,
    pub has_label_on_pods: bool,
    /// If it has none: the key of a label or an annotation that is nearly that.
    pub misspelt_label: Option<Box<str>>,
    pub priority_class: Option<String>,
    /// Those of its pod templates.
    pub pod_priority_classes: Box<[String]>,
    /// The classes in those templates' labels, which Kueue goes by where it queues pod by pod.
    pub pod_priority_labels: Box<[String]>,
    /// In seconds, from its label. 0 stands for a label that is no number.
    pub time_limit: Option<i64>,
    /// The Workload that it says was made for it beforehand.
    pub prebuilt_workload: Option<Box<str>>,
    /// Who submitted it.
    pub user: Option<Box<str>>,
    /// The submission that made it.
    pub parent: Option<(Integration, String)>,
    pub is_from_cron_job: bool,
    /// In Unix seconds, by the API server's clock.
    pub created: i64,
    pub is_suspended: bool,
    pub is_held: bool,
    /// Each pod that it makes needs Kueue to lift a gate, as for a topology.
    pub makes_gated_pods: bool,
    /// It asks to change its size while it runs.
    pub is_elastic: bool,
    /// When such work last started. Its Workloads do not say, since it gets a new one each time that it grows.
    pub elastic_since: Option<i64>,
    pub is_over: bool,
    pub has_failed: bool,
    /// Of a Job, a Deployment or a set.
    pub has_ready_pod: bool,
    pub form: Form,
}

/// No integration: it makes Jobs, and those are queued.
pub const CRON_JOB: &str = "CronJob";

const ENDS: [&str; 4] = ["Complete", "Completed", "Succeeded", "Failed"];
const ADMISSION_GATE: &str = "kueue.x-k8s.io/admission";
const ELASTIC: &str = "kueue.x-k8s.io/elastic-job";
const LEADER_WORKER_SET: &str = "leaderworkerset.sigs.k8s.io/name";
const JOB_SET: &str = "jobset.sigs.k8s.io/jobset-name";
const POD_GROUP: &str = "kueue.x-k8s.io/pod-group-name";
const GROUP_SIZE: &str = "kueue.x-k8s.io/pod-group-total-count";
const PREBUILT: &str = "kueue.x-k8s.io/prebuilt-workload-name";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Model(Box<Model>),
    /// A Job, a StatefulSet or a LeaderWorkerSet.
    Set {
        pods: u64,
        lacks_some: bool,
        has_made_some: bool,
    },
    Pod {
        is_ready: bool,
        /// Whether Kueue has taken it up.
        is_managed: bool,
        /// Its group, and how many pods that is to have.
        group: Option<Box<(String, usize)>>,
    },
    Other,
}

/// A Deployment. Kueue admits each of its replicas by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    pub replicas: u64,
    pub replica: Demand,
    /// How many replicas a rollout may take down; `None` if it takes them all down first.
    pub max_unavailable: Option<u64>,
    pub max_surge: u64,
    pub has_old_pods: bool,
    /// Whether Kueue saw it when it was last written. If not, its pods go through no queue.
    pub is_taken_up: bool,
    /// Why the API server turns its pods down.
    pub pod_failure: Option<String>,
}

/// Names a submission, or a Workload that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Subject<'a> {
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

/// A [`Subject`] that owns its text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkName {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl WorkName {
    pub fn subject(&self) -> Subject<'_> {
        Subject { kind: &self.kind, namespace: &self.namespace, name: &self.name }
    }
}

impl From<Subject<'_>> for WorkName {
    fn from(Subject { kind, namespace, name }: Subject<'_>) -> Self {
        Self { kind: kind.to_owned(), namespace: namespace.to_owned(), name: name.to_owned() }
    }
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, text::name(self.namespace), text::name(self.name))
    }
}

impl Submission {
    pub fn read(integration: Integration, object: &DynamicObject) -> Self {
        let (data, spec) = (&object.data, &object.data["spec"]);
        let label = |key: &str| object.labels().get(key).filter(|value| !value.is_empty()).cloned();
        let annotation = |key: &str| object.annotations().get(key).map(String::as_str);
        let count = |key: &str| data["status"][key].as_u64().unwrap_or(0);
        let templates = pods::templates(data);
        // The pods of a group share one Workload.
        let is_gated = label(POD_GROUP).is_none() && pods::gates(spec).any(|gate| gate == ADMISSION_GATE);
        let pod_classes =
            templates.iter().filter_map(|pod| pod["spec"]["priorityClassName"].as_str()).filter(|own| !own.is_empty());
        let pod_labels = templates.iter().filter_map(|pod| pod["metadata"]["labels"][PRIORITY_LABEL].as_str());
        let is_elastic = annotation(ELASTIC) == Some("true");
        let started = if is_elastic { data["status"]["startTime"].text().parse().ok() } else { None };
        Self {
            integration,
            namespace: object.namespace().unwrap_or_default(),
            name: object.name_any(),
            uid: object.uid().unwrap_or_default(),
            queue: label(QUEUE_LABEL),
            has_label_on_pods: templates.iter().any(|pod| pod["metadata"]["labels"][QUEUE_LABEL].is_string()),
            misspelt_label: if label(QUEUE_LABEL).is_none() { misspelt_label(object) } else { None },
            priority_class: label(PRIORITY_LABEL),
            pod_priority_classes: pod_classes.map(text::name).collect(),
            pod_priority_labels: if integration.queues_pods() {
                pod_labels.map(text::name).collect()
            } else {
                Box::default()
            },
            time_limit: label(TIME_LIMIT_LABEL).map(|seconds| seconds.parse().unwrap_or(0)),
            prebuilt_workload: label(PREBUILT).as_deref().or(annotation(PREBUILT)).map(|name| text::name(name).into()),
            user: annotation(api::SUBMITTED_BY).map(|name| text::name(name).into()),
            parent: parent(&object.metadata),
            is_from_cron_job: controller(&object.metadata).is_some_and(|owner| owner.kind == CRON_JOB),
            created: object.metadata.creation_timestamp.as_ref().map_or(0, |time| time.0.as_second()),
            is_suspended: is_gated
                || [spec, &spec["runPolicy"], &spec["rayClusterConfig"]].iter().any(|part| part["suspend"] == true),
            is_held: is_held(&object.metadata),
            makes_gated_pods: has_gated_template(spec),
            is_elastic,
            elastic_since: started.map(Timestamp::as_second),
            is_over: object.metadata.deletion_timestamp.is_some() || ENDS.into_iter().any(|end| has_ended(data, end)),
            has_failed: has_ended(data, "Failed"),
            has_ready_pod: count("ready") > 0 || count("readyReplicas") > 0,
            form: match integration {
                Integration::Deployment => Form::Model(Box::new(Model::read(data))),
                Integration::Pod => Form::Pod {
                    is_ready: data.condition("Ready")["status"] == "True",
                    is_managed: label(MANAGED_POD).is_some(),
                    group: label(POD_GROUP)
                        .zip(annotation(GROUP_SIZE).and_then(|size| size.parse().ok()))
                        .map(Box::new),
                },
                Integration::Job => {
                    let pods = pods_wanted(data);
                    // Without a number of completions, it makes no more pods once one has succeeded.
                    let is_ending = spec["completions"].is_null() && count("succeeded") > 0;
                    let has_made_some = ["active", "succeeded", "failed"].into_iter().any(|key| count(key) > 0);
                    Form::Set { pods, lacks_some: count("active") < pods && !is_ending, has_made_some }
                }
                Integration::StatefulSet | Integration::LeaderWorkerSet => {
                    let pods = spec["replicas"].as_u64().unwrap_or(1);
                    Form::Set { pods, lacks_some: count("replicas") < pods, has_made_some: count("replicas") > 0 }
                }
                _ => Form::Other,
            },
        }
    }

    /// `None` unless its kind is that of an integration.
    pub fn of_any_kind(object: &DynamicObject) -> Option<Self> {
        Some(Self::read(Integration::of_kind(&object.types.as_ref()?.kind)?, object))
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { kind: self.integration.kind(), namespace: &self.namespace, name: &self.name }
    }

    /// All that it names, in any way.
    pub fn priority_classes(&self) -> impl Iterator<Item = &str> {
        self.priority_class
            .iter()
            .chain(&self.pod_priority_labels)
            .chain(&self.pod_priority_classes)
            .map(String::as_str)
    }

    /// Whether it runs until it is deleted, or is a pod of something that does.
    pub fn is_long_running(&self) -> bool {
        let is_replica = self.parent.as_ref().is_some_and(|(parent, _)| parent.is_long_running());
        self.integration.is_long_running() || self.integration == Integration::Pod && is_replica
    }

    pub fn is_scaled_to_zero(&self) -> bool {
        matches!(self.form, Form::Set { pods: 0, .. }) || self.model().is_some_and(|model| model.replicas == 0)
    }

    pub fn model(&self) -> Option<&Model> {
        match &self.form {
            Form::Model(model) => Some(model),
            _ => None,
        }
    }
}

pub fn job_template(cron_job: &DynamicObject) -> Option<DynamicObject> {
    serde_json::from_value(cron_job.data["spec"]["jobTemplate"].clone()).ok()
}

pub fn is_held(metadata: &ObjectMeta) -> bool {
    metadata
        .annotations
        .as_ref()
        .and_then(|all| all.get(api::HOLD))
        .is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

fn misspelt_label(object: &DynamicObject) -> Option<Box<str>> {
    let labels = object.labels().keys().filter(|key| *key != QUEUE_LABEL);
    // Kueue's other keys share its prefix, and so are near enough.
    let keys = labels.chain(object.annotations().keys()).filter(|key| key.to_lowercase().contains("/queue"));
    text::nearest(QUEUE_LABEL, keys.map(String::as_str)).map(|key| text::name(key).into())
}

pub fn controller(metadata: &ObjectMeta) -> Option<&OwnerReference> {
    metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true))
}

/// The submission that made an object.
pub fn parent(metadata: &ObjectMeta) -> Option<(Integration, String)> {
    let (owner, label) = (controller(metadata)?, |key: &str| metadata.labels.as_ref()?.get(key));
    // What lies between these and their pods names no queue, and so is not read.
    for (integration, key) in [(Integration::LeaderWorkerSet, LEADER_WORKER_SET), (Integration::JobSet, JOB_SET)] {
        if let Some(set) = label(key) {
            return Some((integration, set.clone()));
        }
    }
    if owner.kind != "ReplicaSet" {
        return Some((Integration::of_kind(&owner.kind)?, owner.name.clone()));
    }
    let deployment = owner.name.strip_suffix(label("pod-template-hash")?)?.strip_suffix('-')?;
    Some((Integration::Deployment, deployment.to_owned()))
}

/// How many pods a Job would run now.
pub fn pods_wanted(job: &Value) -> u64 {
    let at_once = job["spec"]["parallelism"].as_u64().unwrap_or(1);
    let succeeded = job["status"]["succeeded"].as_u64().unwrap_or(0);
    job["spec"]["completions"].as_u64().map_or(at_once, |all| all.saturating_sub(succeeded).min(at_once))
}

/// Each kind keeps its pod templates in another place.
fn has_gated_template(part: &Value) -> bool {
    pods::gates(&part["template"]["spec"]).next().is_some()
        || part.items().chain(part.entries().map(|(_, value)| value)).any(has_gated_template)
}

/// Each kind says so in one of these ways.
fn has_ended(data: &Value, end: &str) -> bool {
    data.condition(end)["status"] == "True"
        || data["status"]["phase"] == end
        || data["status"]["jobDeploymentStatus"] == end
        || data["status"]["applicationState"]["state"].text().eq_ignore_ascii_case(end)
}

impl Model {
    fn read(data: &Value) -> Self {
        let (spec, status) = (&data["spec"], &data["status"]);
        let pod: PodSpec = json::parse(&spec["template"]["spec"]).unwrap_or_default();
        let topology = pods::topology_request(&spec["template"]["metadata"]["annotations"]);
        let (replicas, failure) = (spec["replicas"].as_u64().unwrap_or(1), data.condition("ReplicaFailure"));
        let in_hundredths = |name: &str| {
            let written = &spec["strategy"]["rollingUpdate"][name];
            let percent = written.text().trim_end_matches('%').parse().unwrap_or(25);
            written.as_u64().map_or(replicas.saturating_mul(percent), |count| count.saturating_mul(100))
        };
        // Kubernetes takes one down if the rollout could not move otherwise.
        let max_unavailable = (in_hundredths("maxUnavailable") / 100).max((in_hundredths("maxSurge") == 0).into());
        Self {
            replicas,
            replica: Demand { amounts: pods::asked(pod.amounts()), pod_sets: [pod.set(1, &topology)].into() },
            pod_failure: (failure["status"] == "True").then(|| text::plain(failure["message"].text(), 1024)),
            max_unavailable: (spec["strategy"]["type"] != "Recreate").then_some(max_unavailable),
            max_surge: if spec["strategy"]["type"] == "Recreate" { 0 } else { in_hundredths("maxSurge").div_ceil(100) },
            is_taken_up: spec["template"]["metadata"]["annotations"].get(SUSPENDING_PARENT).is_some(),
            has_old_pods: status["replicas"].as_u64() > status["updatedReplicas"].as_u64().or(Some(0)),
        }
    }
}

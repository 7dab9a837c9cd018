//! What people submit: a Job, a Deployment or an object of another integration's kind.

use std::fmt;

use kube::ResourceExt;
use kube::api::DynamicObject;
use serde::Serialize;
use serde_json::Value;

use super::pods::{self, PodSpec};
use super::{PRIORITY_LABEL, QUEUE_LABEL, SUSPENDING_PARENT};
use crate::api::Integration;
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
    pub priority_class: Option<String>,
    /// The submission that made it.
    pub parent: Option<(Integration, String)>,
    /// In Unix seconds, by the API server's clock.
    pub created: i64,
    pub is_suspended: bool,
    /// Each pod that it makes needs Kueue to lift a gate, as for a topology.
    pub makes_gated_pods: bool,
    /// It asks to change its size while it runs.
    pub is_elastic: bool,
    pub is_over: bool,
    pub form: Form,
}

const ADMISSION_GATE: &str = "kueue.x-k8s.io/admission";
const ELASTIC: &str = "kueue.x-k8s.io/elastic-job";
const LEADER_WORKER_SET: &str = "leaderworkerset.sigs.k8s.io/name";
const POD_GROUP: &str = "kueue.x-k8s.io/pod-group-name";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Model(Box<Model>),
    /// A StatefulSet or a LeaderWorkerSet.
    Set {
        replicas: u64,
    },
    Pod {
        is_ready: bool,
        unschedulable: Option<String>,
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
    pub has_old_pods: bool,
    /// Whether Kueue saw it when it was last written. If not, its pods go through no queue.
    pub is_taken_up: bool,
}

/// Names a submission, or a Workload that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Subject<'a> {
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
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
        let scheduled = data.condition("PodScheduled");
        // The pods of a group share one Workload.
        let is_gated = label(POD_GROUP).is_none() && pods::gates(spec).any(|gate| gate == ADMISSION_GATE);
        Self {
            integration,
            namespace: object.namespace().unwrap_or_default(),
            name: object.name_any(),
            uid: object.uid().unwrap_or_default(),
            queue: label(QUEUE_LABEL),
            priority_class: label(PRIORITY_LABEL),
            parent: parent(object),
            created: object.metadata.creation_timestamp.as_ref().map_or(0, |time| time.0.as_second()),
            is_suspended: is_gated
                || [spec, &spec["runPolicy"], &spec["rayClusterConfig"]].iter().any(|part| part["suspend"] == true),
            makes_gated_pods: has_gated_template(spec),
            is_elastic: object.annotations().get(ELASTIC).is_some_and(|value| value == "true"),
            is_over: object.metadata.deletion_timestamp.is_some() || has_ended(data),
            form: match integration {
                Integration::Deployment => Form::Model(Box::new(Model::read(data))),
                Integration::Pod => Form::Pod {
                    is_ready: data.condition("Ready")["status"] == "True",
                    unschedulable: (scheduled["reason"] == "Unschedulable")
                        .then(|| text::plain(scheduled["message"].text(), 300)),
                },
                Integration::StatefulSet | Integration::LeaderWorkerSet => {
                    Form::Set { replicas: spec["replicas"].as_u64().unwrap_or(1) }
                }
                _ => Form::Other,
            },
        }
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { kind: self.integration.kind(), namespace: &self.namespace, name: &self.name }
    }

    pub fn is_scaled_to_zero(&self) -> bool {
        self.form == Form::Set { replicas: 0 } || self.model().is_some_and(|model| model.replicas == 0)
    }

    pub fn model(&self) -> Option<&Model> {
        match &self.form {
            Form::Model(model) => Some(model),
            _ => None,
        }
    }
}

fn parent(object: &DynamicObject) -> Option<(Integration, String)> {
    let owner = object.owner_references().iter().find(|owner| owner.controller == Some(true))?;
    // The StatefulSets between a LeaderWorkerSet and its pods name no queue, and so are not read.
    if let Some(set) = object.labels().get(LEADER_WORKER_SET) {
        return Some((Integration::LeaderWorkerSet, set.clone()));
    }
    if owner.kind != "ReplicaSet" {
        return Some((Integration::of_kind(&owner.kind)?, owner.name.clone()));
    }
    let deployment = owner.name.strip_suffix(object.labels().get("pod-template-hash")?)?.strip_suffix('-')?;
    Some((Integration::Deployment, deployment.to_owned()))
}

/// Each kind keeps its pod templates in another place.
fn has_gated_template(part: &Value) -> bool {
    pods::gates(&part["template"]["spec"]).next().is_some()
        || part.items().chain(part.entries().map(|(_, value)| value)).any(has_gated_template)
}

/// Each kind says so in one of these ways.
fn has_ended(data: &Value) -> bool {
    ["Complete", "Completed", "Succeeded", "Failed"].into_iter().any(|end| {
        data.condition(end)["status"] == "True"
            || data["status"]["phase"] == end
            || data["status"]["jobDeploymentStatus"] == end
            || data["status"]["applicationState"]["state"].text().eq_ignore_ascii_case(end)
    })
}

impl Model {
    fn read(data: &Value) -> Self {
        let (spec, status) = (&data["spec"], &data["status"]);
        let pod: PodSpec = json::parse(&spec["template"]["spec"]).unwrap_or_default();
        let replicas = spec["replicas"].as_u64().unwrap_or(1);
        let in_hundredths = |name: &str| {
            let written = &spec["strategy"]["rollingUpdate"][name];
            let percent = written.text().trim_end_matches('%').parse().unwrap_or(25);
            written.as_u64().map_or(replicas.saturating_mul(percent), |count| count.saturating_mul(100))
        };
        // Kubernetes takes one down if the rollout could not move otherwise.
        let max_unavailable = (in_hundredths("maxUnavailable") / 100).max((in_hundredths("maxSurge") == 0).into());
        Self {
            replicas,
            replica: pods::demand(pod.amounts(), Some(&pod)),
            max_unavailable: (spec["strategy"]["type"] != "Recreate").then_some(max_unavailable),
            is_taken_up: spec["template"]["metadata"]["annotations"].get(SUSPENDING_PARENT).is_some(),
            has_old_pods: status["replicas"].as_u64() > status["updatedReplicas"].as_u64().or(Some(0)),
        }
    }
}

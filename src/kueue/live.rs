//! Kueue's objects as they are in the cluster, with the parts of their status that matter.

use kube::ResourceExt;
use kube::api::DynamicObject;
use serde::Deserialize;
use serde_json::Value;

use super::configuration::{self, Running};
use super::queue::{AUTOMATIC, ClusterQueue, ClusterQueueSpec, DECLARED_QUOTA, Flavor, HELD};
use super::{SETUP_DIGEST, SETUP_KEYS, Version};
use crate::json::ValueExt;
use crate::object::{Key, Kind, Stored};
use crate::text;

#[derive(Clone, Debug, PartialEq)]
pub struct Live {
    pub key: Key,
    pub stored: Stored,
    pub detail: Detail,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Detail {
    None,
    Crd { stored_versions: Vec<String>, is_established: bool },
    Configuration(Running),
    Manager(Manager),
    Webhooks { has_ca_bundles: bool },
    ApiService { outage: Option<String> },
    ClusterQueue(Box<ClusterQueue>, Activity),
    LocalQueue { cluster_queue: String, activity: Activity, is_automatic: bool },
    Flavor(Flavor),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Kueue has not yet looked at this generation.
    Unseen,
    Active,
    /// Stopped on purpose, with a `stopPolicy`.
    Held,
    Inactive(String),
}

/// The Deployment of Kueue's manager.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manager {
    pub version: Option<Version>,
    pub setup_digest: String,
    /// The keys that we set in its Configuration.
    pub setup_keys: Option<Running>,
    pub config_maps: Vec<String>,
    pub replicas: i64,
    pub available: i64,
    /// Every pod that is left has the current template.
    pub is_current: bool,
    /// Why its pods cannot be created.
    pub failure: Option<String>,
}

impl Live {
    pub fn read(kind: Kind, object: &DynamicObject) -> Self {
        let data = &object.data;
        let detail = match kind {
            Kind::CustomResourceDefinition => Detail::Crd {
                stored_versions: data["status"]["storedVersions"]
                    .items()
                    .map(|version| version.text().to_owned())
                    .collect(),
                is_established: data.condition("Established")["status"] == "True",
            },
            Kind::ConfigMap => data["data"][configuration::FILE]
                .as_str()
                .and_then(Running::parse)
                .map_or(Detail::None, Detail::Configuration),
            Kind::Deployment if is_manager(object) => Detail::Manager(Manager::read(object)),
            Kind::MutatingWebhookConfiguration | Kind::ValidatingWebhookConfiguration => Detail::Webhooks {
                has_ca_bundles: data["webhooks"]
                    .items()
                    .all(|entry| !entry["clientConfig"]["caBundle"].text().is_empty()),
            },
            Kind::ApiService => {
                let available = data.condition("Available");
                Detail::ApiService {
                    outage: (available["status"] == "False").then(|| text::plain(available["reason"].text(), 80)),
                }
            }
            Kind::ClusterQueue => {
                let declared =
                    object.annotations().get(DECLARED_QUOTA).and_then(|json| serde_json::from_str(json).ok());
                let is_held = object.annotations().contains_key(HELD);
                let spec = ClusterQueueSpec::deserialize(&data["spec"]).unwrap_or_default();
                Detail::ClusterQueue(
                    Box::new(ClusterQueue { spec, declared: declared.unwrap_or_default(), is_held }),
                    Activity::read(object),
                )
            }
            Kind::LocalQueue => Detail::LocalQueue {
                cluster_queue: data["spec"]["clusterQueue"].text().to_owned(),
                activity: Activity::read(object),
                is_automatic: object.labels().contains_key(AUTOMATIC),
            },
            Kind::ResourceFlavor => Detail::Flavor(Flavor::deserialize(&data["spec"]).unwrap_or_default()),
            _ => Detail::None,
        };
        let key = Key::namespaced(kind, &object.namespace().unwrap_or_default(), &object.name_any());
        Self { key, stored: Stored::read(kind, object), detail }
    }

    pub fn activity(&self) -> Option<&Activity> {
        match &self.detail {
            Detail::ClusterQueue(_, activity) | Detail::LocalQueue { activity, .. } => Some(activity),
            _ => None,
        }
    }

    pub fn as_cluster_queue(&self) -> Option<&ClusterQueue> {
        match &self.detail {
            Detail::ClusterQueue(queue, _) => Some(queue),
            _ => None,
        }
    }

    pub fn as_flavor(&self) -> Option<&Flavor> {
        match &self.detail {
            Detail::Flavor(flavor) => Some(flavor),
            _ => None,
        }
    }

    pub fn is_automatic(&self) -> bool {
        self.stored.is_ours() && matches!(self.detail, Detail::LocalQueue { is_automatic: true, .. })
    }

    /// The ClusterQueue that a LocalQueue leads to.
    pub fn bound_queue(&self) -> Option<&str> {
        match &self.detail {
            Detail::LocalQueue { cluster_queue, .. } => Some(cluster_queue),
            _ => None,
        }
    }
}

/// Upstream's chart puts the release name before the usual one.
fn is_manager(deployment: &DynamicObject) -> bool {
    let name = deployment.name_any();
    name.contains("kueue") && name.ends_with("controller-manager")
}

impl Activity {
    fn read(object: &DynamicObject) -> Self {
        let active = object.data.condition("Active");
        if active.is_null() || active["observedGeneration"].as_i64() < object.metadata.generation {
            Self::Unseen
        } else if active["status"] == "True" {
            Self::Active
        } else if active["reason"] == "Stopped" {
            Self::Held
        } else {
            Self::Inactive(text::plain(active["message"].text(), 300))
        }
    }
}

impl Manager {
    fn read(object: &DynamicObject) -> Self {
        let (spec, status) = (&object.data["spec"], &object.data["status"]);
        let pod = &spec["template"]["spec"];
        let count = |value: &Value| value.as_i64().unwrap_or_default();
        let labelled = object.labels().get("app.kubernetes.io/version").and_then(|version| version.parse().ok());
        let failure = object.data.condition("ReplicaFailure");
        Self {
            version: labelled.or_else(|| Version::of_image(pod["containers"][0]["image"].text())),
            setup_digest: spec["template"]["metadata"]["annotations"][SETUP_DIGEST].text().to_owned(),
            setup_keys: object.annotations().get(SETUP_KEYS).and_then(|keys| Running::parse(keys)),
            config_maps: config_maps(pod),
            replicas: count(&spec["replicas"]),
            available: count(&status["availableReplicas"]),
            is_current: status["observedGeneration"].as_i64() >= object.metadata.generation
                && count(&status["updatedReplicas"]) == count(&status["replicas"]),
            failure: (failure["status"] == "True").then(|| text::plain(failure["message"].text(), 300)),
        }
    }
}

fn config_maps(pod: &Value) -> Vec<String> {
    pod["volumes"].items().filter_map(|volume| volume["configMap"]["name"].as_str()).map(str::to_owned).collect()
}

/// One of the manager's pods.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ManagerPod {
    pub setup_digest: String,
    pub config_maps: Vec<String>,
    /// Why it does not run, when that is more than starting up.
    pub trouble: Option<String>,
}

impl ManagerPod {
    /// By the words that Kueue logs before it exits.
    pub fn rejects_configuration(&self) -> bool {
        let signs = ["the configuration", "from configuration", "feature gates", "flag gates"];
        self.trouble.as_ref().is_some_and(|trouble| signs.iter().any(|sign| trouble.contains(sign)))
    }

    /// `None` for a pod that has ended, as after an eviction.
    pub fn read(object: &DynamicObject) -> Option<Self> {
        let status = &object.data["status"];
        let container = &status["containerStatuses"][0];
        let explain = |state: &Value| {
            let last_line = state["message"].text().lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
            format!("{}: {}", state["reason"].text(), logged_error(last_line).unwrap_or_else(|| last_line.to_owned()))
        };
        let scheduled = object.data.condition("PodScheduled");
        let exit = container["state"].get("terminated").or(container["lastState"].get("terminated"));
        let waiting = container["state"].get("waiting").filter(|waiting| waiting["reason"] != "ContainerCreating");
        let cause = exit.or(waiting).or((scheduled["status"] == "False").then_some(scheduled));
        let is_troubled = container["ready"] != true && object.metadata.deletion_timestamp.is_none();
        (!matches!(status["phase"].text(), "Succeeded" | "Failed")).then(|| Self {
            setup_digest: object.annotations().get(SETUP_DIGEST).cloned().unwrap_or_default(),
            config_maps: config_maps(&object.data["spec"]),
            trouble: cause
                .filter(|_| is_troubled)
                .map(|cause| text::plain(explain(cause).trim_end_matches([':', ' ']), 500)),
        })
    }
}

/// The gist of one of Kueue's JSON log lines.
fn logged_error(line: &str) -> Option<String> {
    let entry: Value = serde_json::from_str(line).ok()?;
    Some(format!("{}: {}", entry["msg"].as_str()?, entry["error"].as_str()?))
}

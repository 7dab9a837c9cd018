//! Kueue's objects as they are in the cluster, with the parts of their status that matter.

use kube::ResourceExt;
use kube::api::DynamicObject;

use super::live_configuration::LiveConfiguration;
use super::manager::Manager;
use super::queue::{AUTOMATIC, ClusterQueue, CohortSpec, DECLARED_QUOTA, Flavor, HELD, LocalQueueSpec};
use super::queue_limits::QueueLimits;
use super::{MANAGER, MULTIKUEUE, configuration, queue_limits};
use crate::api;
use crate::base::json::{self, Parsed, Unreadable, ValueExt};
use crate::base::text;
use crate::object::{Key, Kind, Meaning, Stored};
use crate::quota;

#[derive(Clone, Debug, PartialEq)]
pub struct Live {
    pub key: Key,
    pub stored: Stored,
    pub detail: Detail,
    /// Of a ClusterQueue or a LocalQueue.
    pub activity: Option<Activity>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Detail {
    None,
    Crd {
        stored_versions: Vec<String>,
        is_established: bool,
    },
    Configuration(Box<LiveConfiguration>),
    Manager(Box<Manager>),
    Webhooks {
        has_ca_bundles: bool,
    },
    ApiService {
        outage: Option<String>,
    },
    ClusterQueue(Box<ClusterQueue>),
    Cohort(CohortSpec),
    LocalQueue {
        spec: LocalQueueSpec,
        is_automatic: bool,
    },
    Flavor(Flavor),
    /// Its levels, widest first.
    Topology(Vec<String>),
    PriorityClass {
        value: i64,
    },
    AdmissionCheck {
        is_multikueue: bool,
    },
    /// It counts as unknown, never as empty. So does the quota of the cohort that it is in.
    Unreadable {
        why: Unreadable,
        cohort: Option<String>,
    },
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

impl Live {
    /// `is_manager` says that a Deployment is Kueue's, whatever its name.
    pub fn read(kind: Kind, object: &DynamicObject, is_manager: bool) -> Self {
        let spec = &object.data["spec"];
        let cohort = || spec["cohortName"].as_str().or(spec["parentName"].as_str()).map(str::to_owned);
        Self {
            key: Key::namespaced(kind, &object.namespace().unwrap_or_default(), &object.name_any()),
            stored: Stored::read(kind, object),
            detail: Detail::read(kind, object, is_manager)
                .unwrap_or_else(|why| Detail::Unreadable { why, cohort: cohort() }),
            activity: matches!(kind, Kind::ClusterQueue | Kind::LocalQueue).then(|| Activity::read(object)),
        }
    }

    /// What a ClusterQueue or a Cohort adds to a quota tree.
    pub fn member(&self) -> Option<quota::Member<'_>> {
        let name = &self.key.name;
        match &self.detail {
            Detail::ClusterQueue(queue) => Some(queue.spec.member(name)),
            Detail::Cohort(spec) => Some(spec.member(name)),
            Detail::Unreadable { cohort, .. } => Some(quota::Member { name, cohort: cohort.as_deref(), groups: None }),
            _ => None,
        }
    }

    pub fn meaning(&self) -> Meaning {
        Meaning::of(self.key.kind, &self.stored.body())
    }

    pub fn as_cluster_queue(&self) -> Option<&ClusterQueue> {
        match &self.detail {
            Detail::ClusterQueue(queue) => Some(queue),
            _ => None,
        }
    }

    /// Of a ClusterQueue.
    pub fn limits(&self) -> Option<&QueueLimits> {
        if self.stored.is_ours() { self.as_cluster_queue()?.limits.as_deref() } else { None }
    }

    pub fn as_cohort(&self) -> Option<&CohortSpec> {
        match &self.detail {
            Detail::Cohort(spec) => Some(spec),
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
            Detail::LocalQueue { spec, .. } => Some(&spec.cluster_queue),
            _ => None,
        }
    }
}

impl Detail {
    fn read(kind: Kind, object: &DynamicObject, is_manager: bool) -> Parsed<Self> {
        let (data, spec) = (&object.data, &object.data["spec"]);
        let annotation = |key: &str| object.annotations().get(key);
        Ok(match kind {
            Kind::CustomResourceDefinition => Self::Crd {
                stored_versions: json::parse(&data["status"]["storedVersions"])?,
                is_established: data.condition("Established")["status"] == "True",
            },
            Kind::ConfigMap => match LiveConfiguration::parse(data["data"][configuration::FILE].text()) {
                Some(configuration) => Self::Configuration(Box::new(configuration?)),
                None => Self::None,
            },
            Kind::Deployment if is_manager || object.name_any() == MANAGER => {
                Self::Manager(Box::new(Manager::read(object)))
            }
            Kind::MutatingWebhookConfiguration | Kind::ValidatingWebhookConfiguration => Self::Webhooks {
                has_ca_bundles: data["webhooks"]
                    .items()
                    .all(|entry| !entry["clientConfig"]["caBundle"].text().is_empty()),
            },
            Kind::ApiService => {
                let available = data.condition("Available");
                Self::ApiService {
                    outage: (available["status"] == "False").then(|| text::plain(available["reason"].text(), 80)),
                }
            }
            Kind::ClusterQueue => {
                let declared = annotation(DECLARED_QUOTA).and_then(|json| serde_json::from_str(json).ok());
                Self::ClusterQueue(Box::new(ClusterQueue {
                    spec: json::parse(spec)?,
                    declared: declared.unwrap_or_default(),
                    is_held: object.annotations().contains_key(HELD),
                    limits: annotation(queue_limits::ANNOTATION).and_then(|json| serde_json::from_str(json).ok()),
                }))
            }
            Kind::Cohort => Self::Cohort(json::parse(spec)?),
            Kind::LocalQueue => {
                Self::LocalQueue { spec: json::parse(spec)?, is_automatic: object.labels().contains_key(AUTOMATIC) }
            }
            Kind::ResourceFlavor => {
                let hold = annotation(api::HOLD).map(|reason| text::plain(reason, 1024));
                Self::Flavor(Flavor { hold, ..json::parse(spec)? })
            }
            Kind::Topology => {
                Self::Topology(spec["levels"].items().map(|level| level["nodeLabel"].text().to_owned()).collect())
            }
            Kind::WorkloadPriorityClass => Self::PriorityClass { value: data["value"].as_i64().unwrap_or_default() },
            Kind::AdmissionCheck => Self::AdmissionCheck { is_multikueue: spec["controllerName"] == MULTIKUEUE },
            _ => Self::None,
        })
    }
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

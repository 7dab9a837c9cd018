//! The keys that we set in Kueue's Configuration.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};
use serde_json::{Value, json};

use super::live_configuration::{IGNORE_UNDECLARED, LiveConfiguration, SPARK_GATE};
use super::version::Version;
use crate::api::Integration;
use crate::base::json::ValueExt;
use crate::base::{Duration, labels};

/// The start of its `apiVersion`. Other controllers keep theirs under the same [`FILE`].
pub const API_GROUP: &str = "config.kueue.x-k8s.io/";

/// Its key in the ConfigMap.
pub const FILE: &str = "controller_manager_config.yaml";

/// A workload that asks for a resource which its queue does not cover waits for good. Nobody
/// rations these, so quota ignores them.
pub const IGNORED_PREFIXES: [&str; 10] = [
    "ephemeral-storage",
    "hugepages-",
    "mellanox.com/",
    "networking.gke.io.networks/",
    "nvidia.com/hostdev",
    "nvidia.com/mlnxnics",
    "nvidia.com/rdma",
    "nvidia.com/roce",
    "rdma/",
    "vpc.amazonaws.com/",
];

/// The DeviceClasses whose claims are to count as each resource.
pub type DeviceClasses = BTreeMap<String, BTreeSet<String>>;

/// Kueue exits on more of either, and on a longer name.
const MOST_MAPPINGS: usize = 16;
const MOST_CLASSES_IN_MAPPING: usize = 8;
const LONGEST_CLASS_NAME: usize = 63;

/// Sets are sorted, so that reordering a list in the spec does not restart Kueue.
#[derive(Clone, Debug, PartialEq)]
pub struct Configuration {
    pub namespace: String,
    pub integrations: BTreeSet<Integration>,
    pub gang_timeout: Option<Duration>,
    pub unqueued_namespaces: BTreeSet<String>,
    /// Of the other namespaces, those that are queued.
    pub namespace_selector: Option<LabelSelector>,
    pub holds_unlabelled_work: bool,
    pub ignored_prefixes: BTreeSet<String>,
    pub device_classes: DeviceClasses,
    pub has_visibility: bool,
    pub has_fair_sharing: bool,
    /// The add-on's `kueueConfiguration`.
    pub extra_keys: Option<Value>,
}

impl Configuration {
    /// The keys to merge into the release's own Configuration.
    pub fn keys(&self, version: Version) -> Value {
        let mut keys = json!({
            "namespace": self.namespace,
            "integrations": {"frameworks": self.integrations},
            "managedJobsNamespaceSelector": self.queued_namespaces(),
            "resources": {"excludeResourcePrefixes": self.ignored_prefixes},
            "metrics": {"enableClusterQueueResources": true},
            // Kueue's own client rate is what limits how fast many queues become Active.
            "clientConnection": {"qps": 300, "burst": 500},
            "controller": {"groupKindConcurrency": {
                "ClusterQueue.kueue.x-k8s.io": 5,
                "LocalQueue.kueue.x-k8s.io": 5,
                "Workload.kueue.x-k8s.io": 10,
            }},
        });
        if self.holds_unlabelled_work {
            keys.merge(json!({"manageJobsWithoutQueueName": true}));
        }
        if self.integrations.contains(&Integration::SparkApplication) {
            keys.merge(json!({"featureGates": {SPARK_GATE: true}}));
        }
        if !self.has_visibility {
            keys.merge(json!({"featureGates": {"VisibilityOnDemand": false}}));
        }
        keys.merge(self.gang_keys(version));
        if self.has_fair_sharing {
            keys.merge(fair_sharing_keys());
        }
        if let Some(extra) = &self.extra_keys {
            keys.merge(extra.clone());
        }
        // Kueue exits on both together. That strategy ignores these resources too, since no queue lists them.
        if keys["resources"]["quotaCheckStrategy"] == IGNORE_UNDECLARED {
            keys.merge(json!({"resources": {"excludeResourcePrefixes": null}}));
        }
        if !self.device_classes.is_empty() && LiveConfiguration::of(&keys).looks_at_claims(version) {
            let mappings = with_mappings(&keys["resources"]["deviceClassMappings"], &self.device_classes);
            keys.merge(json!({"resources": {"deviceClassMappings": mappings}}));
        }
        keys
    }

    fn queued_namespaces(&self) -> LabelSelector {
        let mut selector = self.namespace_selector.clone().unwrap_or_default();
        selector.match_expressions.get_or_insert_default().push(LabelSelectorRequirement {
            key: labels::NAMESPACE_NAME.to_owned(),
            operator: "NotIn".to_owned(),
            values: Some(self.unqueued_namespaces.iter().cloned().collect()),
        });
        selector
    }

    pub fn gang_keys(&self, version: Version) -> Value {
        match &self.gang_timeout {
            // With a recovery timeout, one failed pod would evict work that has run for days.
            Some(timeout) => {
                json!({"waitForPodsReady": {"timeout": timeout.to_string(), "blockAdmission": false, "recoveryTimeout": "0s"}})
            }
            None if version.waits_for_pods_by_default() => json!({"featureGates": {"DisableWaitForPodsReady": true}}),
            None => json!({}),
        }
    }
}

/// What [`Version::DEFAULT`] ships with, and the add-on keeps unless told otherwise. A test holds it to the release.
pub fn usual_keys() -> Value {
    json!({
        "health": {"healthProbeBindAddress": ":8081"},
        "metrics": {"bindAddress": ":8443", "enableClusterQueueResources": true},
        "webhook": {"port": 9443},
        "internalCertManagement": {"enable": true, "webhookServiceName": "kueue-webhook-service", "webhookSecretName": super::CERTIFICATE_SECRET},
        "clientConnection": {"qps": 300, "burst": 500},
        "controller": {"groupKindConcurrency": {
            "Job.batch": 5,
            "Pod": 5,
            "Workload.kueue.x-k8s.io": 10,
            "LocalQueue.kueue.x-k8s.io": 5,
            "Cohort.kueue.x-k8s.io": 1,
            "ClusterQueue.kueue.x-k8s.io": 5,
            "ResourceFlavor.kueue.x-k8s.io": 1,
        }},
    })
}

pub fn lists_class(mapping: &Value, class: &str) -> bool {
    mapping["deviceClassNames"].items().any(|name| name == class)
}

/// The stated `deviceClassMappings`, and each class that they leave out, as far as there is room.
pub fn with_mappings(stated: &Value, classes: &DeviceClasses) -> Vec<Value> {
    let mut mappings: Vec<_> = stated.items().cloned().collect();
    let is_mapped = |class: &String| stated.items().any(|mapping| lists_class(mapping, class));
    for (resource, classes) in classes {
        let added = classes.iter().filter(|class| !is_mapped(class) && class.len() <= LONGEST_CLASS_NAME);
        let own = mappings.iter().position(|mapping| mapping["name"] == **resource);
        let listed: Vec<_> = own.iter().flat_map(|own| mappings[*own]["deviceClassNames"].items()).cloned().collect();
        let room = MOST_CLASSES_IN_MAPPING.saturating_sub(listed.len());
        let names: Vec<_> = listed.into_iter().chain(added.take(room).map(|class| json!(class))).collect();
        match own {
            Some(own) => mappings[own].merge(json!({"deviceClassNames": names})),
            None if names.is_empty() || mappings.len() >= MOST_MAPPINGS => {}
            None => mappings.push(json!({"name": resource, "deviceClassNames": names})),
        }
    }
    mappings
}

pub fn fair_sharing_keys() -> Value {
    json!({"fairSharing": {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]}})
}

//! How the operator was installed. It publishes this, so that `wq plan` judges as it does.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::kueue::{InstallOptions, ReleaseSummary, Version};

/// The chart makes it empty and the operator fills it, so what it holds goes with `helm uninstall`.
pub const CONFIG_MAP: &str = "workload-queueing-installation";
pub const FILE: &str = "installation.json";
/// On the add-on's CRD, which no tenant can write: the namespace in which to believe that ConfigMap.
pub const NAMESPACE_ANNOTATION: &str = "platform.astropulse.io/operator-namespace";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Installation {
    pub cluster_name: Option<String>,
    /// The operator's own namespace.
    pub namespace: Option<String>,
    pub excluded_namespaces: BTreeSet<String>,
    /// Where the cluster autoscaler keeps its status, if that is none of the usual places.
    pub autoscaler_namespace: Option<String>,
    pub kueue: InstallOptions,
    pub releases: Vec<ReleaseSummary>,
}

/// The chart's defaults.
impl Default for Installation {
    fn default() -> Self {
        let installation = Self {
            cluster_name: None,
            namespace: None,
            excluded_namespaces: BTreeSet::new(),
            autoscaler_namespace: None,
            kueue: InstallOptions::default(),
            releases: Vec::new(),
        };
        Version::SHIPPED.into_iter().fold(installation, Self::with_release)
    }
}

impl Installation {
    /// Adds a release of which only the number is known.
    pub fn with_release(mut self, version: Version) -> Self {
        if self.release(version).is_none() {
            self.releases.push(ReleaseSummary { version, objects: BTreeSet::new(), crds: BTreeMap::new() });
        }
        self
    }

    pub fn release(&self, version: Version) -> Option<&ReleaseSummary> {
        self.releases.iter().find(|release| release.version == version)
    }

    /// Anyone can make a ConfigMap in their own namespace, so the autoscaler's status counts only in these.
    pub fn autoscaler_namespaces(&self) -> BTreeSet<&str> {
        ["kube-system", "openshift-machine-api"].into_iter().chain(self.autoscaler_namespace.as_deref()).collect()
    }

    /// The namespaces that are never queued, and never held up while Kueue is down.
    pub fn unqueued_namespaces(&self) -> BTreeSet<String> {
        let built_in =
            ["kube-system".to_owned(), self.kueue.namespace.clone()].into_iter().chain(self.namespace.clone());
        built_in.chain(self.excluded_namespaces.iter().cloned()).collect()
    }
}

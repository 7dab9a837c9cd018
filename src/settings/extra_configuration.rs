//! `kueueConfiguration`: keys that go into Kueue's Configuration as they are.

use serde_json::Value;

use super::field::Field;
use super::finding::Findings;
use crate::api::spec::Mapping;
use crate::base::json;

const BY_THE_RELEASE: &str = "Kueue's manifests depend on it";

/// The keys that may not be set, and why.
const OWNED: [(&str, &str); 15] = [
    ("apiVersion", BY_THE_RELEASE),
    ("kind", BY_THE_RELEASE),
    ("health", BY_THE_RELEASE),
    ("webhook", BY_THE_RELEASE),
    ("internalCertManagement", BY_THE_RELEASE),
    ("metrics.bindAddress", BY_THE_RELEASE),
    ("namespace", "the chart's kueue.namespace sets it"),
    ("managedJobsNamespaceSelector", "queuedNamespaces.selector and the chart's excludedNamespaces set it"),
    ("featureGates.VisibilityOnDemand", "the chart's kueue.visibility sets it"),
    ("manageJobsWithoutQueueName", "queuedNamespaces.unlabelledWork sets it"),
    ("integrations.frameworks", "integrations sets it"),
    ("waitForPodsReady.timeout", "gangScheduling sets it"),
    ("featureGates.DisableWaitForPodsReady", "gangScheduling sets it"),
    ("resources.excludeResourcePrefixes", "ignoredResources sets it"),
    ("featureGates.SparkApplicationIntegration", "integrations sets it"),
];

/// The keys of `leaderElection` that decide whether all copies of Kueue share one lease.
pub const LEASE_KEYS: [&str; 4] = ["leaderElect", "resourceLock", "resourceName", "resourceNamespace"];

/// The paths of the keys that may not be set.
pub fn owned_keys() -> impl Iterator<Item = &'static str> {
    OWNED.into_iter().map(|(path, _)| path)
}

/// `features` are the keys whose mere presence turns something on: each with the field for that, and whether that is on.
pub fn read(Mapping(written): &Mapping, features: [(&str, &str, bool); 2], findings: &mut Findings) -> Option<Value> {
    let keys = json::without_nulls(written);
    for (key, switch, _) in features.into_iter().filter(|(key, _, is_on)| !is_on && keys.get(key).is_some()) {
        let problem = format!("cannot be set here while {switch} is off; set {switch}.enabled, or remove it");
        findings.blank(&Field::queueing("kueueConfiguration").key(key), problem);
    }
    for (path, why) in OWNED {
        let (top, below) = path.split_once('.').map_or((path, None), |(top, below)| (top, Some(below)));
        match (keys.get(top), below) {
            (Some(value), Some(_)) if !value.is_object() => {
                findings.blank(&Field::queueing("kueueConfiguration").key(top), "must be a mapping");
            }
            (Some(value), below) if below.is_none_or(|below| value.get(below).is_some()) => {
                findings.invalid(
                    &Field::queueing(&format!("kueueConfiguration.{path}")),
                    format_args!("cannot be set here, since {why}; remove it"),
                );
            }
            _ => {}
        }
    }
    keys.is_object().then_some(keys)
}

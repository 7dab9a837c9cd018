//! The Configuration that a Kueue runs with, whoever wrote it, in v1beta1 or v1beta2.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::Deserialize;
use serde_json::{Value, json};

use super::transformation;
use super::version::Version;
use crate::api::Integration;
use crate::base::Duration;
use crate::base::json::{self, Parsed, ValueExt};
use crate::quota::Demand;

/// The `quotaCheckStrategy` under which work may ask for a resource that its queue does not list.
pub const IGNORE_UNDECLARED: &str = "IgnoreUndeclared";

/// With it, v0.17 counts resource claims.
pub const OLD_CLAIMS_GATE: &str = "DynamicResourceAllocation";

/// Without it, Kueue passes over that integration.
pub const SPARK_GATE: &str = "SparkApplicationIntegration";

const LEASE: &str = "c1f6bfd2.kueue.x-k8s.io";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LiveConfiguration {
    keys: Keys,
    /// Every key, for comparing with those that an add-on passes through.
    pub written: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Keys {
    api_version: String,
    integrations: Option<Integrations>,
    resources: Option<ResourceRules>,
    wait_for_pods_ready: Option<Feature>,
    fair_sharing: Option<Feature>,
    feature_gates: Option<BTreeMap<String, bool>>,
    managed_jobs_namespace_selector: Option<LabelSelector>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Integrations {
    frameworks: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResourceRules {
    exclude_resource_prefixes: Option<Vec<String>>,
    quota_check_strategy: Option<String>,
    transformations: Option<Vec<Value>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Feature {
    enable: Option<bool>,
    timeout: Option<String>,
}

impl LiveConfiguration {
    /// `None` if the text is no mapping.
    pub fn parse(file: &str) -> Option<Parsed<Self>> {
        let written = serde_yaml::from_str(file).ok().filter(Value::is_object)?;
        Some(json::parse(&written).map(|keys| Self { keys, written }))
    }

    /// What cannot be read counts as unset.
    pub fn of(written: &Value) -> Self {
        Self { keys: json::parse(written).unwrap_or_default(), written: written.clone() }
    }

    /// As Kueue sees it, with the gates that it gets by a flag.
    pub fn with_gates(&self, flagged: &BTreeMap<String, bool>) -> Self {
        let mut all = self.clone();
        if !flagged.is_empty() {
            all.keys.feature_gates = Some(flagged.clone());
            all.written.merge(json!({"featureGates": flagged}));
        }
        all
    }

    /// In v1beta1 a feature needs `enable`. Later, having its key is enough.
    pub fn is_v1beta1(&self) -> bool {
        self.keys.api_version.ends_with("/v1beta1")
    }

    fn is_on(&self, feature: &Feature) -> bool {
        !self.is_v1beta1() || feature.enable == Some(true)
    }

    /// Never empty: to Kueue, an empty list means `batch/job`.
    pub fn frameworks(&self) -> Vec<&str> {
        let listed = self.keys.integrations.iter().flat_map(|all| all.frameworks.iter().flatten());
        let listed: Vec<_> = listed.map(String::as_str).collect();
        if listed.is_empty() { vec!["batch/job"] } else { listed }
    }

    pub fn integrations(&self) -> BTreeSet<Integration> {
        let listed = self.frameworks().into_iter().filter_map(|name| serde_json::from_value(name.into()).ok());
        listed
            .filter(|listed| *listed != Integration::SparkApplication || self.gate(SPARK_GATE) == Some(true))
            .collect()
    }

    /// Whether work that asks for the resource waits for good in a queue with no quota for it.
    pub fn demands_quota_for(&self, resource: &str) -> bool {
        let strategy = self.keys.resources.as_ref().and_then(|rules| rules.quota_check_strategy.as_deref());
        strategy != Some(IGNORE_UNDECLARED) && !self.ignores(resource)
    }

    pub fn ignores(&self, resource: &str) -> bool {
        self.ignored_prefixes().any(|prefix| resource.starts_with(prefix))
    }

    pub fn holds_unlabelled_work(&self) -> bool {
        self.written["manageJobsWithoutQueueName"] == true
    }

    /// Whether it elects its leader as the releases do.
    pub fn has_usual_lease(&self) -> bool {
        let election = &self.written["leaderElection"];
        let is_usual = |key: &str, usual: &str| ["", usual].contains(&election[key].text());
        election["leaderElect"] != false
            && is_usual("resourceName", LEASE)
            && is_usual("resourceLock", "leases")
            && is_usual("resourceNamespace", self.written["namespace"].text())
    }

    pub fn makes_own_certificate(&self) -> bool {
        self.written["internalCertManagement"]["enable"] != false
    }

    pub fn has_fair_sharing(&self) -> bool {
        self.keys.fair_sharing.as_ref().is_some_and(|feature| self.is_on(feature))
    }

    pub fn transformations(&self) -> &[Value] {
        self.keys.resources.as_ref().and_then(|rules| rules.transformations.as_deref()).unwrap_or_default()
    }

    /// What Kueue charges for what pods ask for; `None` if only Kueue can tell.
    pub fn charge<'d>(&self, asked: &'d Demand) -> Option<Cow<'d, Demand>> {
        transformation::apply(self.transformations(), asked, |resource| self.ignores(resource))
    }

    /// Whether requests for it are charged only as other resources.
    pub fn replaces(&self, resource: &str) -> bool {
        self.transformations().iter().any(|rule| rule["input"] == resource && rule["strategy"] == "Replace")
    }

    /// The other resources that are charged as this one.
    pub fn charged_as(&self, resource: &str) -> impl Iterator<Item = &str> {
        let rules = self.transformations().iter().filter(move |rule| rule["outputs"].get(resource).is_some());
        rules.map(|rule| rule["input"].text()).filter(move |input| *input != resource)
    }

    /// If not, it admits work as if that had no resource claims. If so, it admits no claim that it cannot count.
    pub fn looks_at_claims(&self, version: Version) -> bool {
        if version.counts_claims_by_default() {
            ["KueueDRAIntegration", "KueueDRARejectWorkloadsWhenDRADisabled"]
                .iter()
                .any(|gate| self.gate(gate) != Some(false))
        } else {
            self.gate(OLD_CLAIMS_GATE) == Some(true)
        }
    }

    pub fn device_class_mappings(&self) -> &Value {
        &self.written["resources"]["deviceClassMappings"]
    }

    pub fn gate(&self, name: &str) -> Option<bool> {
        self.keys.feature_gates.as_ref()?.get(name).copied()
    }

    /// Whatever the release would do without one.
    pub fn stated_gang_timeout(&self) -> Option<Duration> {
        Duration::parse(self.keys.wait_for_pods_ready.as_ref()?.timeout.as_ref()?)
    }

    /// `None` if gang scheduling is off.
    pub fn gang_timeout(&self, version: Version) -> Option<Duration> {
        let is_gated_off = self.gate("DisableWaitForPodsReady") == Some(true);
        let is_asked_for = self.keys.wait_for_pods_ready.as_ref().is_some_and(|feature| self.is_on(feature));
        let is_on = !is_gated_off && (is_asked_for || version.waits_for_pods_by_default() && !self.is_v1beta1());
        is_on.then(|| {
            self.stated_gang_timeout().unwrap_or_else(|| Duration::minutes(if self.is_v1beta1() { 5 } else { 30 }))
        })
    }

    /// Whether admitted work that is not ready keeps all other work waiting.
    pub fn blocks_admission(&self) -> bool {
        self.written["waitForPodsReady"]["blockAdmission"].as_bool().unwrap_or(self.is_v1beta1())
    }

    /// Whether work that gang scheduling evicts keeps its place in line.
    pub fn requeues_by_creation(&self) -> bool {
        self.written["waitForPodsReady"]["requeuingStrategy"]["timestamp"] == "Creation"
    }

    pub fn ignored_prefixes(&self) -> impl Iterator<Item = &str> {
        self.keys
            .resources
            .iter()
            .flat_map(|rules| rules.exclude_resource_prefixes.iter().flatten())
            .map(String::as_str)
    }

    pub fn namespace_selector(&self) -> Option<&LabelSelector> {
        self.keys.managed_jobs_namespace_selector.as_ref()
    }
}

//! Kueue's manager as it is in the cluster: its Deployment and its pods.

use std::collections::BTreeMap;

use kube::ResourceExt;
use kube::api::DynamicObject;
use serde_json::Value;

use super::install::{SETUP_DIGEST, SETUP_KEYS};
use super::live_configuration::LiveConfiguration;
use super::version::Version;
use crate::base::json::ValueExt;
use crate::base::text;

/// The Deployment of Kueue's manager.
#[derive(Clone, Debug, PartialEq)]
pub struct Manager {
    pub version: Option<Version>,
    pub setup_digest: String,
    /// The keys that we set in its Configuration.
    pub setup_keys: Option<LiveConfiguration>,
    pub config_maps: Vec<String>,
    /// Those of `--feature-gates`, as Kueue's chart passes them. Kueue exits if its Configuration has gates too.
    pub flagged_gates: BTreeMap<String, bool>,
    pub replicas: i64,
    pub available: i64,
    /// Every pod that is left has the current template.
    pub is_current: bool,
    /// Why its pods cannot be created.
    pub failure: Option<String>,
}

impl Manager {
    pub fn assumed_version(&self) -> Version {
        self.version.unwrap_or(Version::OLDEST)
    }

    pub(super) fn read(object: &DynamicObject) -> Self {
        let (spec, status) = (&object.data["spec"], &object.data["status"]);
        let pod = &spec["template"]["spec"];
        let count = |value: &Value| value.as_i64().unwrap_or_default();
        let labelled = object.labels().get("app.kubernetes.io/version").and_then(|version| version.parse().ok());
        // Kueue's chart gives the label its own version, whichever tag it is told to run. A vendor's tags are its own.
        let image = pod["containers"][0]["image"].text();
        let tagged = Version::of_image(image);
        let version = if image.contains("/kueue:") { tagged.or(labelled) } else { labelled.or(tagged) };
        let failure = object.data.condition("ReplicaFailure");
        Self {
            version,
            setup_digest: spec["template"]["metadata"]["annotations"][SETUP_DIGEST].text().to_owned(),
            setup_keys: object.annotations().get(SETUP_KEYS).and_then(|keys| LiveConfiguration::parse(keys)?.ok()),
            config_maps: config_maps(pod),
            flagged_gates: flagged_gates(&pod["containers"][0]),
            replicas: count(&spec["replicas"]),
            available: count(&status["availableReplicas"]),
            is_current: status["observedGeneration"].as_i64() >= object.metadata.generation
                && count(&status["updatedReplicas"]) == count(&status["replicas"]),
            failure: (failure["status"] == "True").then(|| text::plain(failure["message"].text(), 300)),
        }
    }
}

fn flagged_gates(container: &Value) -> BTreeMap<String, bool> {
    let words: Vec<_> = container["command"].items().chain(container["args"].items()).map(ValueExt::text).collect();
    // As in Go, a flag has one or two dashes, its value may be the next word, and the last one counts.
    let value = words.iter().enumerate().rev().find_map(|(index, word)| {
        match word.trim_start_matches('-').strip_prefix("feature-gates")? {
            "" => words.get(index + 1).copied(),
            rest => rest.strip_prefix('='),
        }
    });
    let pairs = value.unwrap_or_default().split(',').filter_map(|pair| pair.split_once('='));
    pairs.map(|(gate, is_on)| (gate.trim().to_owned(), is_on.trim().starts_with(['t', 'T', '1']))).collect()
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
        if matches!(object.data["status"]["phase"].text(), "Succeeded" | "Failed") {
            return None;
        }
        Some(Self {
            setup_digest: object.annotations().get(SETUP_DIGEST).cloned().unwrap_or_default(),
            config_maps: config_maps(&object.data["spec"]),
            trouble: troubled_state(object).map(describe),
        })
    }
}

/// The container's state, or else the pod's condition, that tells why it does not run.
fn troubled_state(pod: &DynamicObject) -> Option<&Value> {
    let container = &pod.data["status"]["containerStatuses"][0];
    if container["ready"] == true || pod.metadata.deletion_timestamp.is_some() {
        return None;
    }
    let exit = container["state"].get("terminated").or(container["lastState"].get("terminated"));
    let waiting = container["state"].get("waiting").filter(|waiting| waiting["reason"] != "ContainerCreating");
    let scheduled = pod.data.condition("PodScheduled");
    exit.or(waiting).or((scheduled["status"] == "False").then_some(scheduled))
}

fn describe(state: &Value) -> String {
    let last_line = state["message"].text().lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
    let gist = logged_error(last_line).unwrap_or_else(|| last_line.to_owned());
    text::plain(format!("{}: {gist}", state["reason"].text()).trim_end_matches([':', ' ']), 500)
}

/// The gist of one of Kueue's JSON log lines.
fn logged_error(line: &str) -> Option<String> {
    let entry: Value = serde_json::from_str(line).ok()?;
    Some(format!("{}: {}", entry["msg"].as_str()?, entry["error"].as_str()?))
}

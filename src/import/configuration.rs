//! Kueue's Configuration as fields of the add-on.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::notes::Notes;
use crate::api::Integration;
use crate::api::spec::GangTimeout;
use crate::base::json::{self, ValueExt, take};
use crate::base::{labels, text};
use crate::kueue::Version;
use crate::kueue::configuration::{self, IGNORED_PREFIXES};
use crate::kueue::live::Detail;
use crate::kueue::live_configuration::LiveConfiguration;
use crate::object::{Key, Kind};
use crate::plan::{Inputs, difference};
use crate::settings::{LEASE_KEYS, owned_keys};

/// The Configuration in Kueue's own manifests. It queues all but Spark and the kinds of Kubeflow's first training operator.
fn shipped() -> LiveConfiguration {
    let is_on = |kind: &Integration| {
        *kind != Integration::SparkApplication && (kind.gvk().0, kind.gvk().1) != ("kubeflow.org", "v1")
    };
    LiveConfiguration::of(
        &json!({"integrations": {"frameworks": Integration::ALL.into_iter().filter(is_on).collect::<Vec<_>>()}}),
    )
}

fn candidates(inputs: Inputs<'_>) -> impl Iterator<Item = (&Key, &LiveConfiguration)> {
    inputs
        .facts
        .configurations()
        .filter(|(_, found)| found.written["apiVersion"].text().starts_with(configuration::API_GROUP))
}

/// Files need not hold the Deployment that mounts it.
pub fn find(inputs: Inputs<'_>) -> Option<(&Key, &LiveConfiguration)> {
    let options = &inputs.installation.kueue;
    let likeliest = || {
        candidates(inputs).min_by_key(|(key, _)| (key.namespace != options.namespace, key.name != options.config_map))
    };
    inputs.facts.configuration().or_else(likeliest)
}

/// Each field's path below `spec`, with its value or null.
pub fn fields(
    found: Option<(&Key, &LiveConfiguration)>,
    inputs: Inputs<'_>,
    notes: &mut Notes,
) -> Vec<(String, Value)> {
    let manager = inputs.facts.manager().map(|(_, manager)| manager);
    let version = manager.and_then(|manager| manager.version).unwrap_or(Version::DEFAULT);
    note_source(found.map(|(key, _)| key), inputs, notes);
    let running = found.map_or_else(shipped, |(_, running)| running.clone());
    let running = manager.map_or_else(|| running.clone(), |manager| running.with_gates(&manager.flagged_gates));

    let mut rest = running.written.clone();
    let prefixes: BTreeSet<_> = running.ignored_prefixes().collect();
    let has_built_in = IGNORED_PREFIXES.iter().all(|prefix| prefixes.contains(prefix));
    let further: Vec<_> =
        prefixes.into_iter().filter(|prefix| !has_built_in || !IGNORED_PREFIXES.contains(prefix)).collect();
    let queued = json!({
        "selector": selector(take(&mut rest, "managedJobsNamespaceSelector"), &inputs.installation.unqueued_namespaces()),
        "unlabelledWork": running.holds_unlabelled_work().then_some(true),
    });
    let fields = [
        ("integrations", integrations(&running, notes)),
        ("gangScheduling", gang(&running, version, &mut rest, notes)),
        ("fairSharing", fair_sharing(&running, &mut rest)),
        ("queuedNamespaces", queued),
        ("builtInIgnoredResources", json!((!has_built_in).then_some(false))),
        ("ignoredResources", json!((!further.is_empty()).then_some(further))),
        ("kueueConfiguration", extra_configuration(&running, rest, notes)),
    ];
    fields.map(|(name, value)| (format!("configuration.workloadQueueing.{name}"), json::without_nulls(&value))).into()
}

fn note_source(used: Option<&Key>, inputs: Inputs<'_>, notes: &mut Notes) {
    for live in inputs.facts.of_kind(Kind::ConfigMap) {
        if let Detail::Unreadable { why, .. } = &live.detail {
            notes.push(format!("the Configuration in {} is left out, since it cannot be read: {why}", live.key));
        }
    }
    match (used, inputs.facts.manager()) {
        (None, _) => notes.push(format!(
            "no Configuration of Kueue was found in namespace {}, so that of {} is assumed, with its integrations and gang scheduling; \
             if Kueue has another, give it with --cluster, or its place with --kueue-namespace",
            inputs.installation.kueue.namespace,
            Version::DEFAULT
        )),
        (Some(used), None) => {
            notes.push(format!("no Deployment shows Kueue's release, so {used} is read as {} reads it", Version::DEFAULT));
            let others = candidates(inputs).map(|(key, _)| key).filter(|key| *key != used);
            notes.extend(others.map(|key| format!("the Configuration in {key} is left out, since Kueue has only one")));
        }
        (Some(_), Some(_)) => {}
    }
}

fn integrations(running: &LiveConfiguration, notes: &mut Notes) -> Value {
    let queued = running.integrations();
    for name in running.frameworks().into_iter().filter(|name| queued.iter().all(|known| json!(known) != *name)) {
        let why = if json!(Integration::SparkApplication) == name {
            "its feature gate is off"
        } else {
            "Kueue does not support it"
        };
        notes.push(format!("the integration {} is left out, since {why}", text::name(name)));
    }
    json!((!queued.is_empty() && queued != [Integration::Job].into()).then_some(queued))
}

fn gang(running: &LiveConfiguration, version: Version, rest: &mut Value, notes: &mut Notes) -> Value {
    let mut keys = take(rest, "waitForPodsReady");
    let Some(found) = running.gang_timeout(version) else { return Value::Null };
    let (shortest, longest) = GangTimeout::range();
    let timeout = if found.value() < shortest.value() {
        shortest
    } else if found.value() > longest.value() {
        longest
    } else {
        found
    };
    let stated = take(&mut keys, "timeout");
    if !stated.is_null() && stated != timeout.to_string() {
        notes.push(format!(
            "waitForPodsReady.timeout becomes {timeout}, since gangScheduling.timeout cannot be {}",
            json::show(&stated)
        ));
    }
    // Where Kueue's defaults are not the add-on's.
    let blocks = keys["blockAdmission"].as_bool().unwrap_or(running.is_v1beta1());
    let recovery = keys["recoveryTimeout"].as_str().map_or_else(|| timeout.to_string(), str::to_owned);
    keys.merge(json!({"enable": null, "blockAdmission": blocks.then_some(true), "recoveryTimeout": (recovery != "0s").then_some(recovery)}));
    rest.merge(json!({"waitForPodsReady": keys}));
    json!({"enabled": true, "timeout": timeout.to_string()})
}

fn fair_sharing(running: &LiveConfiguration, rest: &mut Value) -> Value {
    let mut keys = take(rest, "fairSharing");
    if !running.has_fair_sharing() {
        return Value::Null;
    }
    take(&mut keys, "enable");
    take_usual(&mut keys, &configuration::fair_sharing_keys()["fairSharing"]);
    rest.merge(json!({"fairSharing": keys}));
    json!({"enabled": true})
}

/// Without the namespaces that are never queued anyway.
fn selector(mut selector: Value, unqueued: &BTreeSet<String>) -> Value {
    let mut terms: Vec<_> = take(&mut selector, "matchExpressions").items().cloned().collect();
    terms.retain(|term| {
        term["key"] != labels::NAMESPACE_NAME
            || term["operator"] != "NotIn"
            || term["values"].items().any(|name| !unqueued.contains(name.text()))
    });
    selector.merge(json!({"matchExpressions": (!terms.is_empty()).then_some(terms)}));
    selector
}

fn extra_configuration(running: &LiveConfiguration, mut rest: Value, notes: &mut Notes) -> Value {
    const CARRIED_ELSEWHERE: [&str; 9] = [
        "apiVersion",
        "kind",
        "namespace",
        "manageJobsWithoutQueueName",
        "integrations.frameworks",
        "resources.excludeResourcePrefixes",
        "featureGates.DisableWaitForPodsReady",
        "featureGates.SparkApplicationIntegration",
        "featureGates.VisibilityOnDemand",
    ];

    take_usual(&mut rest, &configuration::usual_keys());
    let mut leave_out = |path: &str, why: Option<&str>| {
        let stated = take(&mut rest, path);
        let Some(why) = why else { return };
        for (key, value) in difference::flatten(&json!({path: stated})) {
            let (key, value) = (text::name(&key), text::plain(&value, 200));
            notes.push(format!("the Configuration's {key}: {value} is left out, since {why}"));
        }
    };
    for path in owned_keys() {
        leave_out(path, (!CARRIED_ELSEWHERE.contains(&path)).then_some("Kueue's manifests depend on the usual value"));
    }
    for key in LEASE_KEYS {
        leave_out(
            &format!("leaderElection.{key}"),
            (!running.has_usual_lease()).then_some("all copies of Kueue must share one lease"),
        );
    }
    for path in ["queueVisibility", "integrations.podOptions"] {
        leave_out(path, Some("v1beta2 has no such key"));
    }
    rest
}

fn take_usual(keys: &mut Value, usual: &Value) {
    for (name, key) in keys.as_object_mut().into_iter().flatten() {
        if *key == usual[name] {
            key.take();
        } else {
            take_usual(key, &usual[name]);
        }
    }
}

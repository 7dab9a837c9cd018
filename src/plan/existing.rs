//! Checks a spec against a Kueue that someone else runs. What the spec leaves out is not checked.

use serde_json::{Value, json};

use super::planner::Planner;
use super::{claims, release};
use crate::api::spec::Availability;
use crate::base::json::ValueExt;
use crate::base::{Duration, text};
use crate::kueue::configuration::{self, Configuration};
use crate::kueue::live_configuration::LiveConfiguration;
use crate::kueue::manager::Manager;
use crate::object::{Key, Kind, covers};
use crate::settings::{Field, Findings, Gang, Reason, Settings};

pub fn check(planner: &Planner<'_>, wanted: &Configuration, findings: &mut Findings) {
    let facts = planner.facts;
    if !facts.knows_kueue {
        return;
    }
    let namespace = &planner.installation.kueue.namespace;
    let has_crds = facts.crds.as_ref().is_none_or(|crds| crds.contains_key("clusterqueues.kueue.x-k8s.io"));
    let (Some((live, manager)), true) = (facts.manager(), has_crds) else {
        let missing =
            if has_crds { format!("no Kueue manager in namespace {namespace}") } else { "no Kueue CRDs".to_owned() };
        let message = format!(
            "the chart's kueue.mode is existing, but {} has {missing}; install Kueue, correct kueue.namespace, or set kueue.mode to install",
            planner.cluster()
        );
        return findings.refuse_if_new(planner.accepted.is_none(), Reason::KueueNotFound, &Field::at("spec"), message);
    };
    if let Some(version) = manager.version.filter(|version| !version.serves_v1beta2()) {
        let message = format!(
            "the existing Kueue is {version}, which does not serve kueue.x-k8s.io/v1beta2; have it upgraded to v0.15 or newer"
        );
        return findings.refuse_if_new(planner.accepted.is_none(), Reason::KueueNotFound, &Field::at("spec"), message);
    }
    check_manager(planner, manager, findings);
    let absent = (
        &Key::namespaced(Kind::ConfigMap, namespace, &planner.installation.kueue.config_map),
        &LiveConfiguration::default(),
    );
    let (config_map, running) = facts.configuration().unwrap_or(absent);
    let existing =
        Existing { deployment: &live.key, manager, config_map, running: running.with_gates(&manager.flagged_gates) };
    check_configuration(planner, wanted, &existing, findings);
    if let Some(version) = manager.version {
        release::warn_of_faults(planner, version, findings);
        claims::warn(planner, &wanted.device_classes, &existing.running, version, findings);
    }
}

struct Existing<'a> {
    deployment: &'a Key,
    manager: &'a Manager,
    config_map: &'a Key,
    running: LiveConfiguration,
}

impl Existing<'_> {
    /// How to give it these keys of a Configuration. No keys means no gang scheduling.
    fn advice(&self, mut keys: Value) -> String {
        let flagged = &self.manager.flagged_gates;
        let mut steps = Vec::new();
        if !flagged.is_empty() && keys["featureGates"].is_object() {
            let mut gates = json!(flagged);
            gates.merge(keys["featureGates"].clone());
            keys.merge(json!({"featureGates": null}));
            let gates: Vec<_> = gates.entries().map(|(gate, is_on)| format!("{gate}={is_on}")).collect();
            steps.push(format!(
                "in {}, set the flag --feature-gates={}",
                self.deployment,
                text::plain(&gates.join(","), 1000)
            ));
        }
        let lines: Vec<_> = keys.entries().map(|(key, value)| text::plain(&format!("{key}: {value}"), 1000)).collect();
        if !lines.is_empty() {
            steps.push(format!("in {}, set {}, then restart Kueue", self.config_map, lines.join(" and ")));
        } else if steps.is_empty() {
            steps.push(format!("in {}, remove waitForPodsReady, then restart Kueue", self.config_map));
        }
        steps.join(", and ")
    }
}

/// Whether the spec in force said the same, so that it is Kueue that has changed.
fn is_unchanged<T: PartialEq>(planner: &Planner<'_>, setting: impl Fn(&Settings) -> T) -> bool {
    planner.accepted.is_some_and(|accepted| setting(accepted) == setting(planner.settings))
}

fn check_manager(planner: &Planner<'_>, manager: &Manager, findings: &mut Findings) {
    let settings = planner.settings;
    if let (Some(stated), Some(running)) = (&settings.version, manager.version)
        && stated.parse().ok() != Some(running)
    {
        let field = Field::at("spec.version");
        let message = format!(
            "{field} is {}, but the existing Kueue is {running}; leave it out, or have that Kueue upgraded",
            text::quoted(stated)
        );
        findings.refuse_if_new(
            !is_unchanged(planner, |settings| settings.version.clone()),
            Reason::KueueConfigurationDiffers,
            &field,
            message,
        );
    }
    if settings.availability == Some(Availability::High) && manager.replicas < 2 {
        let field = Field::at("spec.configuration.availability");
        let message = format!(
            "{field} is High, but the existing Kueue has {}; leave it out, or set replicas: 2 there",
            text::count(manager.replicas, "replica")
        );
        findings.refuse_if_new(
            !is_unchanged(planner, |settings| settings.availability),
            Reason::KueueConfigurationDiffers,
            &field,
            message,
        );
    }
    if settings.states_resources {
        let field = Field::at("spec.configuration.resources");
        findings.warn(
            Reason::SettingIgnored,
            &field,
            format!("{field} has no effect on a Kueue that someone else runs; set it there"),
        );
    }
}

fn check_configuration(
    planner: &Planner<'_>,
    wanted: &Configuration,
    existing: &Existing<'_>,
    findings: &mut Findings,
) {
    let (settings, running) = (planner.settings, &existing.running);
    let version = existing.manager.assumed_version();
    let mut differs = |is_new: bool, path: &str, problem: String, lines: Value| {
        let field = Field::queueing(path);
        let message = format!("{field} {problem}; {}", existing.advice(lines));
        findings.refuse_if_new(is_new, Reason::KueueConfigurationDiffers, &field, message);
    };

    let enabled = running.integrations();
    let missing: Vec<_> = settings.stated_integrations.difference(&enabled).collect();
    if !missing.is_empty() {
        let is_new = planner
            .accepted
            .is_none_or(|accepted| !missing.iter().all(|missing| accepted.stated_integrations.contains(missing)));
        let frameworks: Vec<_> = running
            .frameworks()
            .into_iter()
            .map(str::to_owned)
            .chain(missing.iter().map(ToString::to_string))
            .collect();
        differs(
            is_new,
            "integrations",
            format!("has {}, which the existing Kueue does not queue", text::list(&missing)),
            json!({"integrations": {"frameworks": frameworks}}),
        );
    }

    let timeout = running.gang_timeout(version);
    if settings.gang.is_some()
        && wanted.gang_timeout.as_ref().map(Duration::value) != timeout.as_ref().map(Duration::value)
    {
        let describe = |gang: Option<&Duration>| {
            gang.map_or_else(|| "off".to_owned(), |timeout| format!("on with a timeout of {timeout}"))
        };
        let problem = format!(
            "is {}, but in the existing Kueue it is {}",
            describe(wanted.gang_timeout.as_ref()),
            describe(timeout.as_ref())
        );
        let mut lines = wanted.gang_keys(version);
        if running.is_v1beta1() && wanted.gang_timeout.is_some() {
            lines.merge(json!({"waitForPodsReady": {"enable": true}}));
        }
        if matches!(settings.gang, Some(Gang::On(_))) && timeout.is_none() && version.waits_for_pods_by_default() {
            lines.merge(json!({"featureGates": {"DisableWaitForPodsReady": false}}));
        }
        differs(!is_unchanged(planner, |settings| settings.gang.clone()), "gangScheduling", problem, lines);
    }

    if settings.has_fair_sharing == Some(true) && !running.has_fair_sharing() {
        let problem = "is on, but off in the existing Kueue".to_owned();
        let mut lines = configuration::fair_sharing_keys();
        if running.is_v1beta1() {
            lines.merge(json!({"fairSharing": {"enable": true}}));
        }
        differs(!is_unchanged(planner, |settings| settings.has_fair_sharing), "fairSharing", problem, lines);
    }
    if settings.namespace_selector.as_ref().is_some_and(|stated| Some(stated) != running.namespace_selector()) {
        differs(
            !is_unchanged(planner, |settings| settings.namespace_selector.clone()),
            "queuedNamespaces.selector",
            "is not the existing Kueue's".to_owned(),
            json!({"managedJobsNamespaceSelector": settings.namespace_selector}),
        );
    }
    if let Some(stated) = settings.holds_unlabelled_work.filter(|stated| *stated != running.holds_unlabelled_work()) {
        differs(
            !is_unchanged(planner, |settings| settings.holds_unlabelled_work),
            "queuedNamespaces.unlabelledWork",
            format!("is {stated}, but in the existing Kueue it is {}", !stated),
            json!({"manageJobsWithoutQueueName": stated}),
        );
    }
    if let Some(keys) = settings.extra_configuration.as_ref().filter(|keys| !covers(&running.written, keys)) {
        let problem = "has keys that the existing Kueue lacks".to_owned();
        differs(
            !is_unchanged(planner, |settings| settings.extra_configuration.clone()),
            "kueueConfiguration",
            problem,
            keys.clone(),
        );
    }

    let stated = settings.ignored_resources.iter().map(|(_, prefix)| prefix.as_str());
    let missing: Vec<_> =
        stated.filter(|prefix| !running.ignored_prefixes().any(|own| prefix.starts_with(own))).collect();
    if !missing.is_empty() {
        let was_stated = |prefix: &&str| planner.accepted.is_some_and(|accepted| accepted.ignores(prefix));
        let prefixes: Vec<_> = running.ignored_prefixes().chain(missing.iter().copied()).collect();
        let problem = format!("has {}, which the existing Kueue counts", text::list(&missing));
        differs(
            !missing.iter().all(was_stated),
            "ignoredResources",
            problem,
            json!({"resources": {"excludeResourcePrefixes": prefixes}}),
        );
    }
}

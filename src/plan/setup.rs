//! How Kueue should be set up.

use std::collections::{BTreeMap, BTreeSet};

use super::ceiling::Ceilings;
use super::planner::Planner;
use super::queues::Queues;
use super::{claims, existing, ignored, reach, release, takeover};
use crate::api::Integration;
use crate::api::spec::Availability;
use crate::base::text;
use crate::kueue::configuration::{Configuration, IGNORED_PREFIXES};
use crate::kueue::live::Detail;
use crate::kueue::live_configuration::LiveConfiguration;
use crate::kueue::{DEFAULT_QUEUE, MOST_CAPTURING_NAMESPACES, Mode, Setup, Version};
use crate::object::{Key, Kind};
use crate::quota::GENERAL_RESOURCES;
use crate::settings::{Field, Findings, LEASE_KEYS, Reason, Settings};
use crate::state::Installed;

const OLDEST_KUBERNETES_MINOR: u32 = 30;

pub struct Kueue {
    /// `None` if it is not the operator's to change.
    pub setup: Option<Setup>,
    /// The release that the queues are for, whoever runs it.
    pub version: Version,
    /// What it is installed with, as far as that can be adopted.
    pub objects: Vec<Key>,
    pub installed: Option<Installed>,
    pub has_risen_to_high: bool,
}

/// The integrations and namespaces that drain stay queued.
pub fn plan(
    planner: &Planner<'_>,
    ceilings: &Ceilings,
    queues: &Queues,
    integrations: &BTreeMap<Integration, i64>,
    namespaces: &BTreeSet<String>,
    findings: &mut Findings,
) -> Kueue {
    let Planner { settings, installation, decisions, .. } = *planner;
    check_cluster(planner, findings);
    ignored::warn_of_weights(planner, findings);
    let configuration = Configuration {
        namespace: installation.kueue.namespace.clone(),
        integrations: settings.integrations().into_iter().chain(integrations.keys().copied()).collect(),
        gang_timeout: settings.gang_timeout(),
        unqueued_namespaces: &installation.unqueued_namespaces() - namespaces,
        namespace_selector: settings.namespace_selector.clone(),
        holds_unlabelled_work: settings.holds_unlabelled_work == Some(true),
        ignored_prefixes: ignored_prefixes(planner, ceilings, findings),
        device_classes: claims::classes(planner, ceilings),
        has_visibility: installation.kueue.has_visibility,
        has_fair_sharing: settings.has_fair_sharing == Some(true),
        extra_keys: settings.extra_configuration.clone(),
    };
    let running_version = planner.facts.manager().and_then(|(_, manager)| manager.version).unwrap_or(Version::DEFAULT);
    if installation.kueue.mode == Mode::Existing {
        existing::check(planner, &configuration, findings);
        if let Some(((_, manager), (_, running))) = planner.facts.manager().zip(planner.facts.configuration()) {
            ignored::warn(planner, &running.with_gates(&manager.flagged_gates), findings);
        }
        return Kueue {
            setup: None,
            version: running_version,
            objects: Vec::new(),
            installed: decisions.kueue.clone(),
            has_risen_to_high: decisions.has_risen_to_high,
        };
    }
    warn_of_one_node(planner, ceilings, findings);
    warn_of_visibility_outage(planner, findings);
    check_leader_election(planner, findings);
    reach::check(planner, findings);

    let has_room_for_two = ceilings.hosts.is_some_and(|hosts| hosts.fixed >= 2);
    let has_risen_to_high = settings.availability.is_none() && (decisions.has_risen_to_high || has_room_for_two);
    let release = release::to_install(planner, findings);
    let setup = release.map(|release| Setup {
        version: release.version,
        configuration,
        resources: settings.resources.clone(),
        is_highly_available: has_risen_to_high || settings.availability == Some(Availability::High),
        capturing_namespaces: capturing_namespaces(planner, queues, findings),
        may_have_automatic_default: queues.cluster.contains_key(DEFAULT_QUEUE),
    });
    if let Some(Setup { version, configuration, .. }) = &setup {
        let keys = LiveConfiguration::of(&configuration.keys(*version));
        claims::warn(planner, &configuration.device_classes, &keys, *version, findings);
        ignored::warn(planner, &keys, findings);
    }
    let installed = setup
        .as_ref()
        .map(|setup| Installed { version: setup.version, namespace: installation.kueue.namespace.clone() });
    Kueue {
        setup,
        version: release.map_or(running_version, |release| release.version),
        objects: match release {
            Some(release) if planner.is_adopting => takeover::objects(planner, release),
            _ => Vec::new(),
        },
        installed: installed.or_else(|| decisions.kueue.clone()),
        has_risen_to_high,
    }
}

fn capturing_namespaces(planner: &Planner<'_>, queues: &Queues, findings: &mut Findings) -> BTreeSet<String> {
    let capturing_namespaces = queues.capturing_namespaces(planner.facts);
    if capturing_namespaces.len() > MOST_CAPTURING_NAMESPACES {
        let field = Field::queueing("localQueues");
        let message = format!(
            "{field} and others make a LocalQueue named default in over {MOST_CAPTURING_NAMESPACES} namespaces, too many to list in Kueue's webhooks. \
             While Kueue is down, unlabelled work in every queued namespace is held up; give some of them another name"
        );
        findings.warn(Reason::WebhooksNotNarrowed, &field, message);
    }
    capturing_namespaces
}

fn check_cluster(planner: &Planner<'_>, findings: &mut Findings) {
    if let (Some(own), Some(stated)) = (&planner.installation.cluster_name, &planner.settings.cluster_name)
        && own != stated
    {
        let field = Field::at("spec.clusterName");
        let message = format!(
            "{field} is {}, but this is cluster {}; apply the file to that cluster, or correct the name",
            text::quoted(stated),
            text::quoted(own)
        );
        findings.refuse(Reason::WrongCluster, &field, message);
    }
    if let Some(minor) = planner.facts.kubernetes_minor.filter(|minor| *minor < OLDEST_KUBERNETES_MINOR) {
        let message = format!(
            "{} runs Kubernetes 1.{minor}, and the add-on needs 1.{OLDEST_KUBERNETES_MINOR} or newer; upgrade the cluster",
            planner.cluster()
        );
        findings.refuse_if_new(planner.accepted.is_none(), Reason::KubernetesTooOld, &Field::at("spec"), message);
    }
    for (source, why) in &planner.facts.unread {
        let message = format!(
            "{source} cannot be read ({why}), so what was last seen of them stands; repair the operator's ClusterRole, or their CRD"
        );
        findings.warn(Reason::SourceUnreadable, &Field::at("spec"), message);
    }
    for integration in planner.settings.integrations() {
        let Some((crd, crds)) = integration.crd().zip(planner.facts.crds.as_ref()) else { continue };
        let lack = if !crds.contains_key(&crd) {
            "is not installed; Kueue starts to queue that kind once it is".to_owned()
        } else if planner.facts.unserved.contains(&crd) {
            let (_, version, _) = integration.gvk();
            format!(
                "does not serve {version}, the only version that Kueue queues; such work runs outside any quota until you install a controller that serves it"
            )
        } else {
            continue;
        };
        let field = Field::queueing("integrations");
        findings.warn(
            Reason::IntegrationNotInstalled,
            &field,
            format!("{field} has {integration}, but the CRD {crd} {lack}"),
        );
    }
}

fn ignored_prefixes(planner: &Planner<'_>, ceilings: &Ceilings, findings: &mut Findings) -> BTreeSet<String> {
    let settings = planner.settings;
    let mut prefixes = BTreeSet::new();
    if settings.has_built_in_ignored_resources {
        prefixes.extend(IGNORED_PREFIXES.map(str::to_owned));
    }
    for (field, prefix) in &settings.ignored_resources {
        let mut counted = GENERAL_RESOURCES.into_iter().chain(ceilings.totals.keys().map(String::as_str));
        if settings.has_short_queues()
            && let Some(resource) = counted.find(|resource| resource.starts_with(prefix))
        {
            // The accelerator may have come after the prefix.
            let is_new = !planner.accepted.is_some_and(|accepted| accepted.ignores(prefix));
            let message =
                format!("{field} is {prefix}, which would turn off quota for {resource}; use a longer prefix");
            findings.refuse_if_new(is_new, Reason::InvalidSpec, field, message);
        } else {
            prefixes.insert(prefix.clone());
        }
    }
    prefixes
}

/// Kueue's old and new pods overlap at each restart, and only a shared lease keeps both from admitting.
fn check_leader_election(planner: &Planner<'_>, findings: &mut Findings) {
    for key in LEASE_KEYS {
        let of = |settings: &'_ Settings| settings.extra_configuration.as_ref()?["leaderElection"].get(key).cloned();
        let stated = of(planner.settings);
        let is_new = planner.accepted.and_then(of) != stated;
        if stated.is_some_and(|value| if key == "leaderElect" { value != true } else { is_new }) {
            let field = Field::queueing(&format!("kueueConfiguration.leaderElection.{key}"));
            let message = format!("{field} would let two copies of Kueue admit against the same quota; remove it");
            findings.refuse_if_new(is_new, Reason::InvalidSpec, &field, message);
        }
    }
}

fn warn_of_one_node(planner: &Planner<'_>, ceilings: &Ceilings, findings: &mut Findings) {
    if planner.settings.availability == Some(Availability::High) && ceilings.hosts.is_some_and(|hosts| hosts.all == 1) {
        let field = Field::at("spec.configuration.availability");
        let message = format!(
            "{field} is High, but only one node can run Kueue, so both copies fail together; add a node, or use Standard"
        );
        findings.warn(Reason::HighAvailabilityOnOneNode, &field, message);
    }
}

fn warn_of_visibility_outage(planner: &Planner<'_>, findings: &mut Findings) {
    if !planner.installation.kueue.has_visibility {
        return;
    }
    for live in planner.facts.of_kind(Kind::ApiService).filter(|live| live.stored.is_ours()) {
        if let Detail::ApiService { outage: Some(cause) } = &live.detail {
            let message = format!(
                "{} is unavailable ({cause}), which stalls the deletion of every namespace; let the API server reach Kueue's port 8082, \
                 or set the chart's kueue.visibility to false",
                live.key
            );
            findings.warn(Reason::VisibilityUnavailable, &Field::at("spec"), message);
        }
    }
}

//! Which Kueue should run, and whether the operator may install it.

use std::collections::BTreeSet;

use super::ceiling::Ceilings;
use super::finding::{Field, Findings, Reason};
use super::render::Queues;
use super::state::Installed;
use super::{Planner, State, existing, placement, running_work};
use crate::api::Integration;
use crate::api::spec::Availability;
use crate::kueue::configuration::{Configuration, IGNORED_PREFIXES};
use crate::kueue::live::Detail;
use crate::kueue::{self, MOST_CAPTURING_NAMESPACES, Mode, ReleaseSummary, Setup, Version};
use crate::object::Kind;
use crate::{api, text};

const OLDEST_KUBERNETES_MINOR: u32 = 30;

pub(super) fn plan(
    planner: &Planner<'_>,
    ceilings: &Ceilings,
    queues: &Queues,
    draining: &BTreeSet<Integration>,
    next: &mut State,
    findings: &mut Findings,
) -> Option<Setup> {
    check_cluster(planner, findings);
    warn_of_idle_weights(planner, findings);
    let configuration = configuration(planner, ceilings, draining, findings);
    if planner.installation.kueue.mode == Mode::Existing {
        existing::check(planner, &configuration, findings);
        return None;
    }
    let is_highly_available = is_highly_available(planner, ceilings, next, findings);
    warn_of_visibility_outage(planner, findings);
    running_work::refuse_to_stop(planner, findings);
    let is_ours = is_not_installed_elsewhere(planner, findings);
    let release =
        choose_release(planner, findings).filter(|release| is_ours && is_safe_move(planner, release, findings))?;
    for key in release.objects.iter().filter(|key| key.kind != Kind::Namespace) {
        placement::is_free(planner, key, planner.state.kueue.is_none(), &Field::at("spec"), findings);
    }
    next.kueue = Some(Installed { version: release.version, namespace: planner.installation.kueue.namespace.clone() });

    let capturing_namespaces = planner.capturing_namespaces(queues);
    if capturing_namespaces.len() > MOST_CAPTURING_NAMESPACES {
        let field = Field::queueing("localQueues");
        let message = format!(
            "{field} and others make a LocalQueue named default in over {MOST_CAPTURING_NAMESPACES} namespaces, too many to list in Kueue's webhooks. \
             While Kueue is down, unlabelled work in every queued namespace is held up; give some of them another name"
        );
        findings.warn(Reason::WebhooksNotNarrowed, &field, message);
    }
    Some(Setup {
        version: release.version,
        configuration,
        resources: planner.settings.resources.clone(),
        is_highly_available,
        capturing_namespaces,
    })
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
        findings.misfit(planner.accepted.is_none(), Reason::KubernetesTooOld, &Field::at("spec"), message);
    }
    for integration in planner.settings.integrations() {
        if let Some(crd) =
            integration.crd().filter(|crd| planner.facts.crds.as_ref().is_some_and(|crds| !crds.contains_key(crd)))
        {
            let field = Field::queueing("integrations");
            let message = format!(
                "{field} has {integration}, but the CRD {crd} is not installed; Kueue starts to queue that kind once it is"
            );
            findings.warn(Reason::IntegrationNotInstalled, &field, message);
        }
    }
}

fn warn_of_idle_weights(planner: &Planner<'_>, findings: &mut Findings) {
    let is_on = match planner.installation.kueue.mode {
        Mode::Install => planner.settings.has_fair_sharing == Some(true),
        Mode::Existing => planner.facts.configuration().is_none_or(|(_, running)| running.has_fair_sharing()),
    };
    for queue in planner
        .settings
        .cluster_queues
        .iter()
        .filter(|queue| queue.weight.is_some() && !(is_on && queue.cohort.is_some()))
    {
        let field = queue.field.key("weight");
        findings.warn(
            Reason::SettingIgnored,
            &field,
            format!("{field} has no effect without a cohort and fairSharing.enabled; set both"),
        );
    }
}

fn configuration(
    planner: &Planner<'_>,
    ceilings: &Ceilings,
    draining: &BTreeSet<Integration>,
    findings: &mut Findings,
) -> Configuration {
    let mut ignored_prefixes: BTreeSet<String> = IGNORED_PREFIXES.map(str::to_owned).into();
    for (field, prefix) in &planner.settings.ignored_resources {
        let mut counted = ["cpu", "memory", "pods"].into_iter().chain(ceilings.totals.keys().map(String::as_str));
        if let Some(resource) = counted.find(|resource| resource.starts_with(prefix)) {
            // The accelerator may have come after the spec.
            let message =
                format!("{field} is {prefix}, which would turn off quota for {resource}; use a longer prefix");
            findings.misfit(planner.is_change, Reason::InvalidSpec, field, message);
        } else {
            ignored_prefixes.insert(prefix.clone());
        }
    }
    Configuration {
        namespace: planner.installation.kueue.namespace.clone(),
        integrations: &planner.settings.integrations() | draining,
        gang_timeout: planner.settings.gang_timeout(),
        unqueued_namespaces: running_work::unqueued_namespaces(planner, findings),
        ignored_prefixes,
        has_visibility: planner.installation.kueue.has_visibility,
        has_fair_sharing: planner.settings.has_fair_sharing == Some(true),
        further_keys: planner.settings.further_keys.clone(),
    }
}

fn is_highly_available(planner: &Planner<'_>, ceilings: &Ceilings, next: &mut State, findings: &mut Findings) -> bool {
    let stated = planner.settings.availability;
    next.has_risen_to_high =
        stated.is_none() && (next.has_risen_to_high || ceilings.hosts.is_some_and(|hosts| hosts.fixed >= 2));
    if stated == Some(Availability::High) && ceilings.hosts.is_some_and(|hosts| hosts.all == 1) {
        let field = Field::at("spec.configuration.availability");
        let message = format!(
            "{field} is High, but only one node can run Kueue, so both copies fail together; add a node, or use Standard"
        );
        findings.warn(Reason::HighAvailabilityOnOneNode, &field, message);
    }
    next.has_risen_to_high || stated == Some(Availability::High)
}

fn warn_of_visibility_outage(planner: &Planner<'_>, findings: &mut Findings) {
    for live in planner
        .facts
        .of_kind(Kind::ApiService)
        .filter(|live| live.stored.is_ours() && planner.installation.kueue.has_visibility)
    {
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

fn is_not_installed_elsewhere(planner: &Planner<'_>, findings: &mut Findings) -> bool {
    let (facts, namespace) = (planner.facts, &planner.installation.kueue.namespace);
    let crds = facts
        .crds
        .iter()
        .flatten()
        .filter(|(name, is_ours)| !**is_ours && name.ends_with(&format!(".{}", kueue::GROUP)));
    let mut foreign: Vec<String> = crds.map(|(name, _)| format!("CRD {}", text::name(name))).collect();
    foreign.extend(facts.manager().filter(|(live, _)| !live.stored.is_ours()).map(|(live, _)| live.key.to_string()));
    let moved_from =
        planner.state.kueue.as_ref().map(|installed| &installed.namespace).filter(|installed| *installed != namespace);

    let message = if let Some(installed) = moved_from {
        format!(
            "the operator runs Kueue in namespace {installed}, but the chart's kueue.namespace is now {namespace}; set it back, or delete the add-on before moving"
        )
    } else if !foreign.is_empty() {
        format!(
            "{} has a Kueue that is not the operator's ({}); set the chart's kueue.mode to existing, remove that Kueue, \
             or hand it over by labelling its objects {}={}",
            planner.cluster(),
            text::list(foreign),
            api::MANAGED_BY,
            api::NAME,
        )
    } else {
        return true;
    };
    findings.misfit(planner.state.kueue.is_none(), Reason::KueueInstalledElsewhere, &Field::at("spec"), message);
    false
}

fn installed_version(planner: &Planner<'_>) -> Option<Version> {
    let running = || planner.facts.manager().filter(|(live, _)| live.stored.is_ours())?.1.version;
    planner.state.kueue.as_ref().map(|installed| installed.version).or_else(running)
}

fn choose_release<'a>(planner: &Planner<'a>, findings: &mut Findings) -> Option<&'a ReleaseSummary> {
    let field = Field::at("spec.version");
    let installed = installed_version(planner);
    let wanted = planner
        .settings
        .version
        .as_ref()
        .map_or(Some(installed.unwrap_or(Version::DEFAULT)), |stated| stated.parse().ok());
    let release = wanted.and_then(|version| planner.installation.release(version));
    if release.is_none() {
        let carried = text::list(planner.installation.releases.iter().map(|release| release.version));
        let carried = if carried.is_empty() { "none".to_owned() } else { carried };
        let is_new = wanted.is_none() || wanted != installed;
        let subject = match (&planner.settings.version, wanted) {
            (None, Some(version)) => format!("{field} is not set, which means Kueue {version}"),
            (stated, _) => format!("{field} is {}", text::quoted(stated.as_deref().unwrap_or_default())),
        };
        let effect = if is_new { "" } else { ", so only the queues are kept" };
        let message = format!(
            "{subject}, a release that the operator lacks{effect} (it has {carried}); choose one of those, or add its manifests.yaml with the chart's kueue.releases"
        );
        findings.misfit(is_new, Reason::UnknownVersion, &field, message);
    }
    release
}

fn is_safe_move(planner: &Planner<'_>, release: &ReleaseSummary, findings: &mut Findings) -> bool {
    let field = Field::at("spec.version");
    let (target, installed) = (release.version, installed_version(planner));
    let mut problems = Vec::new();
    if let Some(installed) = installed.filter(|installed| target.is_older_minor_than(*installed)) {
        problems.push(format!("{field} is {target}, an older minor release than the installed {installed}, and Kueue cannot be downgraded; use {installed} or newer"));
    }
    let crds = planner
        .facts
        .of_kind(Kind::CustomResourceDefinition)
        .filter(|live| live.key.name.ends_with(kueue::GROUP) && !release.crds.is_empty());
    for live in crds {
        let Detail::Crd { stored_versions, .. } = &live.detail else { continue };
        let name = text::name(&live.key.name);
        let Some(kept) = release.crds.get(&live.key.name) else {
            problems.push(format!("{field} means Kueue {target}, which drops the CRD {name}; delete that CRD first if its objects are not needed"));
            continue;
        };
        if let Some(dropped) = stored_versions.iter().find(|version| !kept.contains(*version)) {
            problems.push(format!(
                "{field} means Kueue {target}, which drops {0} of the CRD {name} while objects may still be stored in it; \
                 rewrite those objects, then remove {0} from the CRD's status.storedVersions",
                text::name(dropped),
            ));
        }
    }
    let is_safe = problems.is_empty();
    for message in problems {
        findings.misfit(
            planner.state.kueue.as_ref().is_none_or(|installed| installed.version != target),
            Reason::UnsafeUpgrade,
            &field,
            message,
        );
    }
    is_safe
}

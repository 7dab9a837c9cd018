//! Which release of Kueue to install, and whether the operator may install it.

use super::planner::Planner;
use super::{adoption, in_use, takeover};
use crate::base::text;
use crate::kueue::live::Detail;
use crate::kueue::live_configuration::OLD_CLAIMS_GATE;
use crate::kueue::{self, Mode, ReleaseSummary, Version};
use crate::object::Kind;
use crate::settings::{Field, Findings, Reason, Settings};

pub fn to_install<'a>(planner: &Planner<'a>, findings: &mut Findings) -> Option<&'a ReleaseSummary> {
    let is_ours = is_not_installed_elsewhere(planner, findings);
    let release = choose_release(planner, findings)?;
    if !is_ours || !is_safe_move(planner, release, findings) {
        return None;
    }
    for key in release.objects.iter().filter(|key| key.kind != Kind::Namespace) {
        adoption::is_free(planner, key, || None, planner.decisions.kueue.is_none(), &Field::at("spec"), findings);
    }
    check_image(planner, release.version, findings);
    check_configuration(planner, release.version, findings);
    warn_of_faults(planner, release.version, findings);
    if let Some(installed) = installed_version(planner) {
        in_use::warn_of_upgrade(planner, installed, release.version, findings);
    }
    Some(release)
}

/// Kueue exits on a key or a feature gate that it does not know.
fn check_configuration(planner: &Planner<'_>, version: Version, findings: &mut Findings) {
    let strategy =
        |settings: &Settings| settings.extra_configuration.as_ref()?["resources"].get("quotaCheckStrategy").cloned();
    if strategy(planner.settings).is_some() && !version.has_quota_check_strategy() {
        let field = Field::queueing("kueueConfiguration.resources.quotaCheckStrategy");
        let message =
            format!("{field} needs Kueue v0.19 or newer, and this is {version}; remove it, or set spec.version");
        let is_new = planner.accepted.and_then(strategy).is_none();
        findings.refuse_if_new(is_new, Reason::KueueConfigurationDiffers, &field, message);
    }
    let has_gate = |settings: &Settings| {
        settings.extra_configuration.as_ref().is_some_and(|keys| keys["featureGates"].get(OLD_CLAIMS_GATE).is_some())
    };
    if has_gate(planner.settings) && !version.knows_old_claims_gate() {
        let field = Field::queueing(&format!("kueueConfiguration.featureGates.{OLD_CLAIMS_GATE}"));
        let message =
            format!("{field} would make Kueue {version} exit; remove it, since that release counts claims without it");
        let is_new = installed_version(planner) != Some(version) || !planner.accepted.is_some_and(has_gate);
        findings.refuse_if_new(is_new, Reason::KueueConfigurationDiffers, &field, message);
    }
    if let Some(tested) = version.beyond_tested() {
        let field = Field::at("spec.version");
        let message = format!(
            "{field} means Kueue {version}, and the operator is tested up to {tested}. If it rejects the Configuration, the phase is Failed; \
             try it on another cluster first, since there is no way back, or upgrade the operator"
        );
        findings.warn(Reason::KueueNotTested, &field, message);
    }
}

/// A pinned image stays what it is, whichever release's manifests go with it.
fn check_image(planner: &Planner<'_>, version: Version, findings: &mut Findings) {
    let Some(image) = planner.installation.kueue.pinned_image() else { return };
    let field = Field::at("spec.version");
    let start = format!("{field} means Kueue {version}, but the chart's kueue.image is {}", text::name(image));
    match Version::of_image(image) {
        Some(tagged) if tagged == version => {}
        Some(tagged) => {
            let message =
                format!("{start}, which is {tagged}; leave the tag off the image, or set both to the same release");
            findings.refuse_if_new(
                installed_version(planner) != Some(version),
                Reason::KueueImageDiffers,
                &field,
                message,
            );
        }
        None => {
            let message = format!(
                "{start}, which does not show its release; check that it is that one, and tag it :{version} before any digest"
            );
            findings.warn(Reason::KueueImageDiffers, &field, message);
        }
    }
}

fn is_not_installed_elsewhere(planner: &Planner<'_>, findings: &mut Findings) -> bool {
    let (facts, namespace) = (planner.facts, &planner.installation.kueue.namespace);
    let crds = facts.crds.iter().flatten().filter(|(name, is_ours)| !**is_ours && kueue::is_its_crd(name));
    let mut foreign: Vec<String> = crds.map(|(name, _)| format!("CRD {}", text::name(name))).collect();
    if let Some((live, _)) = facts.manager()
        && !live.stored.is_ours()
    {
        foreign.push(live.key.to_string());
    }
    let moved_from = planner
        .decisions
        .kueue
        .as_ref()
        .map(|installed| &installed.namespace)
        .filter(|installed| *installed != namespace);

    let message = if let Some(installed) = moved_from {
        format!(
            "the operator runs Kueue in namespace {installed}, but the chart's kueue.namespace is now {namespace}; set it back, or delete the add-on before moving"
        )
    } else if foreign.is_empty() {
        return true;
    } else if planner.is_adopting {
        let Some(obstacle) = takeover::obstacle(planner) else { return true };
        format!("{} has a Kueue that cannot be adopted, since {obstacle}", planner.cluster())
    } else {
        format!(
            "{} has a Kueue that is not the operator's ({}); set the chart's kueue.mode to existing, remove that Kueue, \
             or adopt it with the add-on that wq import prints",
            planner.cluster(),
            text::list(foreign),
        )
    };
    findings.refuse_if_new(
        planner.decisions.kueue.is_none(),
        Reason::KueueInstalledElsewhere,
        &Field::at("spec"),
        message,
    );
    false
}

fn installed_version(planner: &Planner<'_>) -> Option<Version> {
    let running =
        || planner.facts.manager().filter(|(live, _)| live.stored.is_ours() || planner.is_adopting)?.1.version;
    planner.decisions.kueue.as_ref().map(|installed| installed.version).or_else(running)
}

/// A pinned image decides. The operator may be older than this `wq`, and lack the default.
fn for_new_install(planner: &Planner<'_>) -> Version {
    let pinned = planner.installation.kueue.pinned_image().and_then(Version::of_image);
    let mut choices = pinned.into_iter().chain(Version::SHIPPED.into_iter().rev());
    choices.find(|version| planner.installation.release(*version).is_some()).unwrap_or(Version::DEFAULT)
}

pub fn warn_of_faults(planner: &Planner<'_>, version: Version, findings: &mut Findings) {
    let Some(fixed) = version.crash_fixed_in() else { return };
    let fix = match planner.installation.kueue.mode {
        Mode::Install => "set spec.version to",
        Mode::Existing => "have it upgraded to",
    };
    let message = format!(
        "Kueue is {version}, which any user can crash, for instance by adding a worker group to a running RayCluster; \
         {fix} {fixed}, which has only fixes, or {}",
        Version::DEFAULT
    );
    findings.warn(Reason::KueueHasKnownFaults, &Field::at("spec.version"), message);
}

fn choose_release<'a>(planner: &Planner<'a>, findings: &mut Findings) -> Option<&'a ReleaseSummary> {
    let field = Field::at("spec.version");
    let installed = installed_version(planner);
    let wanted = match &planner.settings.version {
        Some(stated) => stated.parse().ok(),
        None => Some(installed.unwrap_or_else(|| for_new_install(planner))),
    };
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
        findings.refuse_if_new(is_new, Reason::UnknownVersion, &field, message);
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
        .filter(|live| kueue::is_its_crd(&live.key.name) && !release.crds.is_empty());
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
        findings.refuse_if_new(
            planner.decisions.kueue.as_ref().is_none_or(|installed| installed.version != target),
            Reason::UnsafeUpgrade,
            &field,
            message,
        );
    }
    is_safe
}

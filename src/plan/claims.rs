//! Accelerators that pods take through resource claims, which Kueue counts only if it is told their classes.

use std::collections::BTreeSet;

use serde_json::json;

use super::ceiling::Ceilings;
use super::planner::Planner;
use crate::base::json::ValueExt;
use crate::base::text;
use crate::kueue::configuration::{DeviceClasses, lists_class, with_mappings};
use crate::kueue::live_configuration::LiveConfiguration;
use crate::kueue::{Mode, Version};
use crate::settings::{Field, Findings, Reason};

/// The cluster's classes of the resources that have quota.
pub fn classes(planner: &Planner<'_>, ceilings: &Ceilings) -> DeviceClasses {
    let mut classes = DeviceClasses::new();
    let all = planner.facts.fleet.iter().flat_map(|fleet| &fleet.device_classes);
    for class in all.filter(|class| ceilings.totals.contains_key(&class.resource)) {
        classes.entry(class.resource.clone()).or_default().insert(class.name.clone());
    }
    classes
}

/// Warns of the classes that a Kueue with this Configuration does not count.
pub fn warn(
    planner: &Planner<'_>,
    classes: &DeviceClasses,
    running: &LiveConfiguration,
    version: Version,
    findings: &mut Findings,
) {
    let is_looked_at = running.looks_at_claims(version);
    let mappings = running.device_class_mappings();
    let is_counted = |class: &&String| {
        is_looked_at
            && mappings
                .items()
                .filter(|mapping| !running.replaces(mapping["name"].text()))
                .any(|mapping| lists_class(mapping, class))
    };
    // Kueue transforms no claim, so such a class has no resource with quota that it could be mapped to.
    let all = planner.facts.fleet.iter().flat_map(|fleet| &fleet.device_classes);
    let transformed = all.filter(|class| running.replaces(&class.resource)).map(|class| &class.name);
    let uncounted: BTreeSet<_> =
        classes.values().flatten().chain(transformed).filter(|class| !is_counted(class)).collect();
    if uncounted.is_empty() {
        return;
    }
    let uncounted = text::list(uncounted.into_iter().map(|class| text::name(class)));
    let newest = Version::DEFAULT;
    let effect = if is_looked_at { "are never admitted" } else { "get their devices outside any quota" };
    let fix = match (is_looked_at, planner.installation.kueue.mode) {
        (false, _) if version.counts_claims_by_default() => "turn its feature gate KueueDRAIntegration on".to_owned(),
        (false, Mode::Install) => format!("set spec.version to {newest}"),
        (false, Mode::Existing) => format!("have it upgraded to {newest}"),
        (true, Mode::Install) => {
            "in kueueConfiguration.resources.deviceClassMappings, map each that matters to a resource that has quota and is not transformed".to_owned()
        }
        (true, Mode::Existing) => {
            let keys = json!({"deviceClassMappings": with_mappings(mappings, classes)});
            format!("map them under resources in its Configuration, such as {}", text::plain(&keys.to_string(), 1000))
        }
    };
    let message = format!(
        "Kueue {version} does not count claims for DeviceClass {uncounted}, so pods with such a claim {effect}; {fix}"
    );
    findings.warn(Reason::ClaimsNotCounted, &Field::at("spec"), message);
}

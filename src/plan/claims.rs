//! Accelerators that pods take through resource claims, which Kueue counts only if it is told their classes.

use serde_json::json;

use super::ceiling::Ceilings;
use super::planner::Planner;
use crate::base::json::ValueExt;
use crate::base::text;
use crate::kueue::configuration::{DeviceClasses, with_mappings};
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
    let (is_looked_at, mappings) = (running.looks_at_claims(version), running.device_class_mappings());
    let is_counted = |class: &&String| {
        is_looked_at && mappings.items().any(|mapping| mapping["deviceClassNames"].items().any(|name| name == *class))
    };
    let uncounted =
        text::list(classes.values().flatten().filter(|class| !is_counted(class)).map(|class| text::name(class)));
    if uncounted.is_empty() {
        return;
    }
    let (outside, newest) = ("get their devices outside any quota", Version::DEFAULT);
    let (effect, fix) = match (is_looked_at, planner.installation.kueue.mode) {
        (false, Mode::Install) => (outside, format!("set spec.version to {newest}")),
        (false, Mode::Existing) => (outside, format!("have it upgraded to {newest}")),
        (true, Mode::Install) => (
            "are never admitted",
            "it takes only so many classes, with short names, so list those that matter in kueueConfiguration.resources.deviceClassMappings"
                .to_owned(),
        ),
        (true, Mode::Existing) => {
            let keys = json!({"deviceClassMappings": with_mappings(mappings, classes)});
            ("are never admitted", format!("add this to resources in its Configuration: {}", text::plain(&keys.to_string(), 1000)))
        }
    };
    let message = format!(
        "Kueue {version} does not count claims for DeviceClass {uncounted}, so pods with such a claim {effect}; {fix}"
    );
    findings.warn(Reason::ClaimsNotCounted, &Field::at("spec"), message);
}

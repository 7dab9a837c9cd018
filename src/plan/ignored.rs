//! What an entry says, and Kueue's Configuration makes it pass over.

use std::collections::BTreeSet;

use super::planner::Planner;
use crate::base::text;
use crate::kueue::Mode;
use crate::kueue::live_configuration::LiveConfiguration;
use crate::kueue::schema::{CONCURRENT_ADMISSION, CONCURRENT_ADMISSION_GATE};
use crate::object::Extras;
use crate::settings::{Findings, Reason};

pub fn warn(planner: &Planner<'_>, configuration: &LiveConfiguration, findings: &mut Findings) {
    let is_ours = planner.installation.kueue.mode == Mode::Install;
    for holder in planner.settings.holders() {
        let covered = holder.quota.explicit.iter().flatten().flat_map(|group| &group.covered_resources);
        let ignored: BTreeSet<_> = covered.filter(|resource| configuration.ignores(resource)).collect();
        if !ignored.is_empty() {
            let fix = if is_ours {
                "set builtInIgnoredResources to false and check ignoredResources"
            } else {
                "take that out of Kueue's excludeResourcePrefixes"
            };
            let field = holder.field.key("quota");
            let message = format!(
                "{field} has {}, which Kueue is told not to count; {fix}, or remove that quota",
                text::list(ignored)
            );
            findings.warn(Reason::SettingIgnored, &field, message);
        }
    }
    let is_concurrent = |Extras(keys): &Extras| keys["spec"].get(CONCURRENT_ADMISSION).is_some();
    for queue in planner.settings.cluster_queues.iter().filter(|queue| queue.extras.as_ref().is_some_and(is_concurrent))
    {
        if configuration.gate(CONCURRENT_ADMISSION_GATE) != Some(true) {
            let place = if is_ours { "kueueConfiguration.featureGates" } else { "Kueue's feature gates" };
            let field = queue.field.key("kueueSpec").key(CONCURRENT_ADMISSION);
            let message = format!("{field} has no effect; in {place}, set {CONCURRENT_ADMISSION_GATE} to true");
            findings.warn(Reason::SettingIgnored, &field, message);
        }
    }
}

pub fn warn_of_weights(planner: &Planner<'_>, findings: &mut Findings) {
    let settings = planner.settings;
    let is_on = match planner.installation.kueue.mode {
        Mode::Install => settings.has_fair_sharing == Some(true),
        Mode::Existing => planner.facts.configuration().is_none_or(|(_, running)| running.has_fair_sharing()),
    };
    let queues = settings.cluster_queues.iter().map(|own| (&own.field, own.weight, ("cohort", &own.cohort)));
    let cohorts = settings.cohorts.iter().map(|own| (&own.field, own.weight, ("parent", &own.parent)));
    for (entry, weight, (link, above)) in queues.chain(cohorts) {
        if weight.is_some() && !(is_on && above.is_some()) {
            let field = entry.key("weight");
            let message = format!(
                "{field} has no effect unless it has a {link} and fairSharing.enabled is set; add what is missing, or remove it"
            );
            findings.warn(Reason::SettingIgnored, &field, message);
        }
    }
}

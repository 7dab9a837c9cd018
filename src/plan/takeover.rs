//! Adopting a Kueue that was installed from its manifests or its chart.

use super::adoption;
use super::planner::Planner;
use crate::base::text;
use crate::kueue::{self, MANAGER, ReleaseSummary};
use crate::object::{Key, Kind};

/// Why the Kueue that runs cannot be adopted, and the way out.
pub fn obstacle(planner: &Planner<'_>) -> Option<String> {
    let (facts, namespace) = (planner.facts, &planner.installation.kueue.namespace);
    let Some((live, manager)) = facts.manager() else {
        // Once it is under way, the manager may be in the middle of being replaced.
        return planner.decisions.kueue.is_none().then(|| {
            format!("it has no Deployment {namespace}/{MANAGER}; correct the chart's kueue.namespace, or set kueue.mode to existing")
        });
    };
    if live.stored.is_ours() {
        return None;
    }
    if let Some(obstacle) = adoption::obstacle(live, None) {
        return Some(format!("it runs as {}, which {obstacle}", live.key));
    }
    let Some(running) = manager.version else {
        return Some(format!("its image shows no release; give {} the label app.kubernetes.io/version", live.key));
    };
    if let Some(stated) = planner.settings.version.as_ref().filter(|stated| stated.parse().ok() != Some(running)) {
        return Some(format!(
            "it is {running}, and spec.version is {}; adopt it as {running}, and upgrade afterwards",
            text::quoted(stated)
        ));
    }
    let (config_map, configuration) = facts.configuration()?;
    if !configuration.has_usual_lease() {
        Some(format!(
            "its old and new pods would not share a lease, and both admit; in {config_map}, remove leaderElection, then restart Kueue"
        ))
    } else if !configuration.makes_own_certificate() {
        Some("its certificate comes from elsewhere; turn internalCertManagement on, or set the chart's kueue.mode to existing".to_owned())
    } else {
        None
    }
}

/// What is adopted with it. Its namespace may hold other things, and its old pods need their ConfigMap.
pub fn objects(planner: &Planner<'_>, release: &ReleaseSummary) -> Vec<Key> {
    let facts = planner.facts;
    // If the chart turns the visibility API off, it is adopted in order to be removed.
    let visibility = Kind::INSTALLED
        .into_iter()
        .flat_map(|kind| facts.of_kind(kind))
        .map(|live| &live.key)
        .filter(|key| kueue::is_of_visibility(key));
    let manager = facts.manager().map(|(live, _)| &live.key);
    let is_adoptable = |key: &&Key| {
        key.kind != Kind::Namespace
            && facts.objects.get(key).is_none_or(|live| adoption::obstacle(live, None).is_none())
    };
    release.objects.iter().chain(visibility).chain(manager).filter(is_adoptable).cloned().collect()
}

//! What Kueue's webhooks and CEL rules would reject of a `kueueSpec`, though each of its fields is sound.

use std::collections::BTreeSet;

use serde_json::Value;

use super::planner::Planner;
use super::queues::Queues;
use crate::base::json::ValueExt;
use crate::base::{names, text};
use crate::kueue::schema::CONCURRENT_ADMISSION;
use crate::object::{Extras, Kind, Meaning};
use crate::settings::{Entry, Findings, Reason};

const MOST_CONCURRENT_FLAVORS: usize = 16;
const TAINT_EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/// A key of the spec, and the rest of a sentence that starts with it.
type Breach = (&'static str, String);

pub fn check(planner: &Planner<'_>, queues: &Queues, findings: &mut Findings) {
    for Entry { key, field, extras } in planner.settings.entries() {
        let has_kueue_spec = extras.is_some_and(|Extras(keys)| keys.get("spec").is_some());
        if !has_kueue_spec {
            continue;
        }
        let Some(meaning) = queues.manifest(&key).map(|own| own.meaning()) else { continue };
        // An older Kueue may have let it through.
        if planner.facts.objects.get(&key).is_some_and(|live| live.meaning() == meaning) {
            continue;
        }
        let Meaning(body) = &meaning;
        let breaches = match key.kind {
            Kind::ClusterQueue => of_queue(&body["spec"]),
            Kind::ResourceFlavor => of_taints(&body["spec"]["nodeTaints"]).into_iter().collect(),
            _ => Vec::new(),
        };
        for (name, problem) in breaches {
            let field = field.key("kueueSpec").key(name);
            findings.refuse_if_new(planner.is_change, Reason::InvalidSpec, &field, format!("{field} {problem}"));
        }
    }
}

/// The spec has no defaults in it.
fn of_queue(spec: &Value) -> Vec<Breach> {
    let flavors = spec["resourceGroups"].items().flat_map(|group| group["flavors"].items());
    let flavors: BTreeSet<_> = flavors.map(|flavor| flavor["name"].text()).collect();
    let unlisted = |name: &Value| {
        let name = name.as_str().filter(|name| !flavors.contains(name))?;
        Some(format!(
            "names the flavor {}, which the queue does not list; use one of {}",
            text::name(name),
            text::list(&flavors)
        ))
    };
    let (preemption, fungibility) = (&spec["preemption"], &spec["flavorFungibility"]);
    let checks = || spec["admissionChecksStrategy"]["admissionChecks"].items();
    let is_concurrent = spec.get(CONCURRENT_ADMISSION).is_some();
    let migration = &spec[CONCURRENT_ADMISSION]["migration"];

    let mut breaches = Vec::new();
    let mut breach = |key, problem: &str| breaches.push((key, problem.to_owned()));
    if !preemption["borrowWithinCohort"]["policy"].is_null() && preemption["reclaimWithinCohort"].is_null() {
        breach(
            "preemption",
            "lets the queue preempt in order to borrow, which Kueue takes only from one that reclaims; set reclaim",
        );
    }
    if !fungibility["preference"].is_null()
        && (fungibility["whenCanBorrow"].is_null() || !fungibility["whenCanPreempt"].is_null())
    {
        breach(
            "flavorFungibility",
            "has a preference, which Kueue takes only if whenCanBorrow and whenCanPreempt are TryNextFlavor; set both",
        );
    }
    if checks().any(|check| !names::is_object_name(check["name"].text())) {
        breach("admissionChecksStrategy", "has a check without a sound name; write the name of an AdmissionCheck");
    }
    if let Some(problem) = checks().flat_map(|check| check["onFlavors"].items()).find_map(unlisted) {
        breach("admissionChecksStrategy", &problem);
    }
    if is_concurrent && (spec["resourceGroups"].items().count() != 1 || flavors.len() > MOST_CONCURRENT_FLAVORS) {
        breach(
            CONCURRENT_ADMISSION,
            "needs one resource group of at most 16 flavors; make the quota explicit, with the same resources in each flavor",
        );
    }
    if is_concurrent && spec["queueingStrategy"] == "StrictFIFO" {
        breach(CONCURRENT_ADMISSION, "does not go with StrictFIFO; remove one of the two");
    }
    if migration["mode"] == "RetainFirstAdmission" && !migration["constraints"].is_null() {
        breach(CONCURRENT_ADMISSION, "has constraints, which only the mode TryPreferredFlavors takes; remove them");
    }
    if let Some(problem) = unlisted(&migration["constraints"]["lastAcceptableFlavorName"]) {
        breach(CONCURRENT_ADMISSION, &problem);
    }
    breaches
}

fn of_taints(taints: &Value) -> Option<Breach> {
    let mut seen = BTreeSet::new();
    let index = taints.items().position(|taint| {
        let [key, value, effect] = ["key", "value", "effect"].map(|name| taint[name].text());
        !(names::is_qualified_name(key)
            && names::is_label_value(value)
            && TAINT_EFFECTS.contains(&effect)
            && seen.insert((key, effect)))
    })?;
    let effects = TAINT_EFFECTS.join(", ");
    Some((
        "nodeTaints",
        format!(
            "has no sound taint as entry {index}; write each once, with a label's key and value, and one of {effects} as its effect"
        ),
    ))
}

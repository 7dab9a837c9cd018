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
        let Some(meaning) = has_kueue_spec.then(|| queues.manifest(&key)).flatten().map(|own| own.meaning()) else {
            continue;
        };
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
    let when = |is_breached: bool, problem: &str| is_breached.then(|| problem.to_owned());
    let (preemption, fungibility) = (&spec["preemption"], &spec["flavorFungibility"]);
    let checks = || spec["admissionChecksStrategy"]["admissionChecks"].items();
    let is_concurrent = spec.get(CONCURRENT_ADMISSION).is_some();
    let migration = &spec[CONCURRENT_ADMISSION]["migration"];
    let breaches = [
        (
            "preemption",
            when(
                !preemption["borrowWithinCohort"]["policy"].is_null() && preemption["reclaimWithinCohort"].is_null(),
                "lets the queue preempt in order to borrow, which Kueue takes only from one that reclaims; set reclaim",
            ),
        ),
        (
            "flavorFungibility",
            when(
                !fungibility["preference"].is_null()
                    && (fungibility["whenCanBorrow"].is_null() || !fungibility["whenCanPreempt"].is_null()),
                "has a preference, which Kueue takes only if whenCanBorrow and whenCanPreempt are TryNextFlavor; set both",
            ),
        ),
        (
            "admissionChecksStrategy",
            when(
                checks().any(|check| !names::is_object_name(check["name"].text())),
                "has a check without a sound name; write the name of an AdmissionCheck",
            ),
        ),
        ("admissionChecksStrategy", checks().flat_map(|check| check["onFlavors"].items()).find_map(unlisted)),
        (
            CONCURRENT_ADMISSION,
            when(
                is_concurrent
                    && (spec["resourceGroups"].items().count() != 1 || flavors.len() > MOST_CONCURRENT_FLAVORS),
                "needs one resource group of at most 16 flavors; make the quota explicit, with the same resources in each flavor",
            ),
        ),
        (
            CONCURRENT_ADMISSION,
            when(
                is_concurrent && spec["queueingStrategy"] == "StrictFIFO",
                "does not go with StrictFIFO; remove one of the two",
            ),
        ),
        (
            CONCURRENT_ADMISSION,
            when(
                migration["mode"] == "RetainFirstAdmission" && !migration["constraints"].is_null(),
                "has constraints, which only the mode TryPreferredFlavors takes; remove them",
            ),
        ),
        (CONCURRENT_ADMISSION, unlisted(&migration["constraints"]["lastAcceptableFlavorName"])),
    ];
    breaches.into_iter().filter_map(|(name, problem)| Some((name, problem?))).collect()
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

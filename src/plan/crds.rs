//! What Kueue's CRDs would reject: a field that the release lacks, and a change to one that is immutable.

use std::collections::BTreeMap;

use super::planner::Planner;
use super::queues::Queues;
use crate::kueue::{Version, schema};
use crate::object::{Extras, Kind};
use crate::settings::{self, Entry, Finding, Findings, Reason};

pub fn check_fields(planner: &Planner<'_>, version: Version, findings: &mut Findings) {
    if version.beyond_tested().is_some() {
        return;
    }
    let (mut schemas, mut faults) = (BTreeMap::new(), Findings::default());
    for Entry { key, field, extras } in planner.settings.entries() {
        let Some(spec) = extras.and_then(|Extras(keys)| keys.get("spec")) else { continue };
        let schema = schemas.entry(key.kind).or_insert_with(|| schema::of(key.kind, version));
        settings::check_value(&schema["properties"]["spec"], &mut spec.clone(), &field.key("kueueSpec"), &mut faults);
    }
    for Finding { reason, field, message } in faults.refusals {
        findings.refuse_if_new(planner.is_change, reason, &field, format!("in Kueue {version}, {message}"));
    }
}

pub fn check_immutables(planner: &Planner<'_>, queues: &Queues, findings: &mut Findings) {
    for Entry { key, field, extras } in planner.settings.entries() {
        let Some(live) =
            planner.facts.objects.get(&key).filter(|live| live.stored.is_ours() && !live.stored.is_deleting)
        else {
            continue;
        };
        let (name, field) = match key.kind {
            Kind::Topology => ("levels", field.key("levels")),
            Kind::ClusterQueue => {
                let name = schema::CONCURRENT_ADMISSION;
                let has_it = live.as_cluster_queue().is_some_and(|queue| queue.spec.rest.contains_key(name));
                if !has_it && extras.is_none_or(|Extras(keys)| keys["spec"][name].is_null()) {
                    continue;
                }
                (name, field.key("kueueSpec").key(name))
            }
            _ => continue,
        };
        let Some(next) = queues.manifest(&key) else { continue };
        if !live.meaning().agrees_on(&next.meaning(), name) {
            let message = format!(
                "{field} is not what {key} has, and Kueue does not let it change; set it back, or give the entry another name"
            );
            findings.refuse_if_new(planner.is_change, Reason::CannotChange, &field, message);
        }
    }
}

//! A queue's other quotas for certain times.

use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::field::Field;
use super::finding::Findings;
use super::quotas::Entitlement;
use super::schedule::Schedule;
use crate::api::spec::Quota;
use crate::base::json::ValueExt;

#[derive(Clone, Debug)]
pub struct Window {
    pub schedule: Schedule,
    pub quota: Entitlement,
    pub jobs: Option<u64>,
}

/// Which of the windows is in force, and when that next changes.
pub fn in_force(windows: &[Window], now: i64, zone: &TimeZone) -> (Option<usize>, Option<i64>) {
    // Beyond this, a weekly window's stretches are not all known.
    const HORIZON: i64 = 13 * 86_400;
    let at = |moment: i64| {
        windows.iter().position(|own| own.schedule.ahead(moment, zone).iter().any(|stretch| stretch.contains(&moment)))
    };
    let edges_after = |moment: i64| {
        let stretches = windows.iter().flat_map(move |own| own.schedule.ahead(moment, zone));
        stretches
            .flat_map(|stretch| [stretch.start, stretch.end])
            .filter(move |edge| (moment + 1..i64::MAX).contains(edge))
    };
    let (current, mut edges) = (at(now), edges_after(now).collect::<Vec<_>>());
    // A dated window can hide weekly ones for long, so their edges just after each date count too.
    let far: Vec<_> = edges.iter().copied().filter(|edge| *edge > now + HORIZON).collect();
    edges.extend(far.into_iter().flat_map(edges_after));
    edges.sort_unstable();
    edges.dedup();
    (current, edges.into_iter().find(|edge| at(*edge) != current))
}

/// The queue's quota with the keys that a window states. `None` if it states none.
pub fn overlaid(
    usual: Option<&Quota>,
    stated: Option<&Quota>,
    field: &Field,
    findings: &mut Findings,
) -> Option<Quota> {
    let (mut quota, mut keys) = (json!(usual.cloned().unwrap_or_default()), json!(stated));
    if keys.entries().next().is_none() {
        findings
            .invalid(field, "is missing; give the keys of the queue's quota that differ meanwhile, such as gpu: 16");
        return None;
    }
    let mut flavors: Vec<Value> = quota["flavors"].items().cloned().collect();
    for stated in keys["flavors"].take().items() {
        match flavors.iter_mut().find(|own| own["name"] == stated["name"]) {
            Some(own) => own.merge(stated.clone()),
            None => flavors.push(stated.clone()),
        }
    }
    keys["flavors"] = flavors.into();
    quota.merge(keys);
    serde_json::from_value(quota).ok()
}

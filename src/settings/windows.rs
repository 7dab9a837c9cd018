//! A queue's other quotas for certain times.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::entitlement::Entitlement;
use super::field::Field;
use super::finding::Findings;
use super::schedule::{HORIZON, Schedule};
use crate::api::spec::Quota;
use crate::base::json::ValueExt;

#[derive(Clone, Debug)]
pub struct Window {
    pub field: Field,
    pub schedule: Schedule,
    pub quota: Entitlement,
    pub jobs: Option<u64>,
}

/// A quota that is not in force, and the next time that it is.
#[derive(Clone, Debug)]
pub struct Coming {
    pub from: i64,
    pub until: Option<i64>,
    pub quota: Entitlement,
    pub jobs: Option<u64>,
}

/// Which of the windows is in force: first now, and then from each change on, until each has had its turn.
pub fn timeline(windows: &[Window], now: i64, zone: &TimeZone) -> Vec<(i64, Option<usize>)> {
    // A dated window can hide weekly ones for long, so the weeks after each date count too.
    let dates = windows.iter().flat_map(|own| own.schedule.dates()).filter(|date| (now..i64::MAX).contains(date));
    let mut open = BTreeMap::new();
    for start in dates.chain([now]) {
        let ahead: Vec<_> = windows.iter().map(|own| own.schedule.ahead(start, zone)).collect();
        let edges = ahead.iter().flatten().flat_map(|stretch| [stretch.start, stretch.end]);
        for moment in edges.filter(|edge| (start..start + HORIZON).contains(edge)).chain([start]) {
            open.insert(moment, ahead.iter().position(|own| own.iter().any(|stretch| stretch.contains(&moment))));
        }
    }
    let mut timeline: Vec<_> = open.into_iter().collect();
    timeline.dedup_by_key(|(_, open)| *open);
    timeline
}

/// Each moment of the period at which other windows come into force, with the first moment that had the same ones.
pub fn changes<'w>(
    by_queue: impl Iterator<Item = &'w [Window]>,
    period: &Range<i64>,
    zone: &TimeZone,
) -> Vec<(i64, i64)> {
    let (mut turns, mut open) = (Vec::new(), Vec::new());
    for windows in by_queue.filter(|windows| !windows.is_empty()) {
        for start in
            std::iter::successors(Some(period.start), |start| Some(start + HORIZON).filter(|next| *next < period.end))
        {
            let known = timeline(windows, start, zone).into_iter().take_while(|(at, _)| *at < start + HORIZON);
            turns.extend(known.map(|(at, window)| (at, open.len(), window)));
        }
        open.push(None);
    }
    turns.sort_unstable();
    let mut firsts = BTreeMap::new();
    let mut changes = vec![(period.start, period.start)];
    for together in turns.chunk_by(|a, b| a.0 == b.0) {
        let at = together[0].0;
        for (_, queue, window) in together {
            open[*queue] = *window;
        }
        changes.push((at, *firsts.entry(open.clone()).or_insert(at)));
    }
    changes.dedup_by_key(|(_, first)| *first);
    changes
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
    if !quota["gpu"].is_null() && keys["flavors"].items().next().is_some() {
        findings.invalid(&field.key("flavors"), "is set, and the queue's own quota has gpu; use the same form in both");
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

//! Tells the authors of stuck, belated or uncounted work so, with one Event for each cause.
//!
//! The operator watches its own Events, so it sends one again when it expires, and not after a restart.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::watch;
use tokio::time::Instant;

use super::events::Note;
use super::runtime::{Context, Pace, compute};
use crate::base::hash;
use crate::cluster::Snapshot;
use crate::explain::{self, Access, Cause, Reader, Scene, Why};
use crate::plan::{self, Closing};
use crate::settings::Reason;

/// A cause must last this long, since a queue that was just asked for is missing for a moment.
const SETTLING: Duration = Duration::from_secs(3);
/// An Event that has not shown up is sent again after this long, and then after twice as long each time.
const FIRST_RETRY: Duration = Duration::from_secs(15);
const LONGEST_RETRY: Duration = Duration::from_mins(30);
const SHORTEST_REST: Duration = Duration::from_secs(1);
/// In one round. Namespaces take turns, so that one with a great deal of stuck work holds up no other.
const MOST_EVENTS: usize = 250;

pub async fn run(context: &Arc<Context>, mut closings: watch::Receiver<Vec<Closing>>) -> Infallible {
    let mut schedule = Schedule::default();
    let mut pace = Pace::new(SHORTEST_REST);
    loop {
        let mut changes = context.store.changes();
        let leaving = closings.borrow_and_update().clone();
        let shared = context.clone();
        let (round, took);
        ((schedule, round), took) = compute(move || {
            let Ok(snapshot) = shared.store.snapshot() else { return (schedule, None) };
            let unqueued = shared.config.installation.unqueued_namespaces();
            let round = schedule.round(&snapshot, &unqueued, &leaving, Instant::now());
            (schedule, round)
        })
        .await;
        pace.note_work(took);
        let next_due = round.as_ref().and_then(|round| round.next_due);
        if let Some(Round { stuck, notes, .. }) = round {
            context.metrics.set_stuck(&stuck);
            for note in notes {
                note.send(context).await;
            }
        }
        pace.rest().await;
        tokio::select! {
            _ = changes.of_anything.changed() => {}
            _ = closings.changed() => {}
            () = tokio::time::sleep_until(next_due.unwrap_or_else(Instant::now)), if next_due.is_some() => {}
        }
    }
}

/// For each cause that holds, by a hash of the work and the reason.
#[derive(Default)]
struct Schedule(HashMap<u64, Entry>);

#[derive(Clone, Copy)]
struct Entry {
    settles: Instant,
    due: Instant,
    retry: Duration,
}

#[derive(Default)]
struct Round {
    stuck: BTreeMap<Cause, u32>,
    notes: Vec<Note>,
    /// When there is more to do even if nothing changes.
    next_due: Option<Instant>,
}

enum Trouble<'a> {
    Cause(Why<'a>),
    Late(&'a Closing),
    UncountedClaims,
}

impl Schedule {
    /// `None` while the queues are changing, or the operator must write nothing.
    fn round(
        &mut self,
        snapshot: &Snapshot,
        unqueued: &BTreeSet<String>,
        closings: &[Closing],
        now: Instant,
    ) -> Option<Round> {
        let facts = &snapshot.facts;
        let mut round = Round::default();
        let (Some(addon), Some(_)) = (&snapshot.addon, facts.manager()) else { return Some(round) };
        if !addon.is_settled() || addon.is_paused() {
            return None;
        }
        let scene =
            Scene::new(explain::Queues::new(facts, Access::Cluster, unqueued.clone(), Timestamp::now().as_second()));
        let work = if closings.is_empty() { Vec::new() } else { scene.lineage.queued_work(facts, unqueued) };
        let stuck = explain::troubled(&scene).into_iter().map(|(work, why)| (work, Trouble::Cause(why)));
        let late = plan::latecomers(closings, &work).into_iter().map(|(work, closing)| (work, Trouble::Late(closing)));
        let uncounted = explain::with_uncounted_claims(&scene).map(|work| (work, Trouble::UncountedClaims));
        let told: HashSet<_> =
            facts.events.iter().filter(|event| event.is_ours).map(|event| key(&event.uid, &event.reason)).collect();

        let earlier = std::mem::take(&mut self.0);
        let mut due = Vec::new();
        let mut turns = BTreeMap::new();
        for (work, trouble) in stuck.chain(late).chain(uncounted) {
            let key = key(&work.uid, &trouble.reason());
            let mut entry = earlier.get(&key).copied().unwrap_or(Entry {
                settles: now + SETTLING,
                due: now + SETTLING,
                retry: FIRST_RETRY,
            });
            if let Trouble::Cause(why) = &trouble
                && why.is_stuck()
                && entry.settles <= now
            {
                *round.stuck.entry(why.reason()).or_default() += 1;
            }
            if told.contains(&key) {
                entry = Entry { due: entry.settles, retry: FIRST_RETRY, ..entry };
            } else if entry.due <= now {
                let turn = turns.entry(&work.namespace).and_modify(|turn| *turn += 1).or_insert(0_usize);
                due.push((*turn, key, work, trouble));
            }
            self.0.insert(key, entry);
        }
        due.sort_by_key(|(turn, ..)| *turn);
        for (_, key, work, trouble) in due.into_iter().take(MOST_EVENTS) {
            self.0.entry(key).and_modify(|entry| {
                entry.due = now + entry.retry;
                entry.retry = (entry.retry * 2).min(LONGEST_RETRY);
            });
            let reader = Reader { queues: &scene.queues, namespace: Some(&work.namespace) };
            round.notes.push(Note::on_work(work, trouble.reason(), trouble.message(reader)));
        }
        let is_open = |(key, entry): &(&u64, &Entry)| !told.contains(key) || entry.settles > now;
        round.next_due = self.0.iter().filter(is_open).map(|(_, entry)| entry.due).min();
        Some(round)
    }
}

impl Trouble<'_> {
    fn reason(&self) -> String {
        match self {
            Self::Cause(why) => why.reason().to_string(),
            Self::Late(_) => Reason::QueueDraining.to_string(),
            Self::UncountedClaims => Reason::ClaimsNotCounted.to_string(),
        }
    }

    fn message(&self, reader: Reader<'_>) -> String {
        match self {
            Self::Cause(why) => why.message(reader),
            Self::Late(closing) => closing.advice(),
            Self::UncountedClaims => explain::UNCOUNTED_CLAIMS.to_owned(),
        }
    }
}

fn key(uid: &str, reason: &str) -> u64 {
    hash::of((uid, reason))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::kueue::event::ObservedEvent;
    use crate::testing::{addon, facts, job, kueue};

    /// So many Jobs in each namespace, all naming a queue that does not exist.
    fn stuck(counts: &[(&str, usize)]) -> Snapshot {
        let paths = counts.iter().flat_map(|(namespace, count)| (0..*count).map(move |n| format!("{namespace}/j{n}")));
        let objects: Vec<_> = paths.flat_map(|path| job(&path, "typo", 1, 0)).chain(kueue(&json!({}))).collect();
        let addon = addon(json!({"status": {"observedGeneration": 1, "phase": "Deployed"}}));
        Snapshot { facts: facts(&objects), addon: Some(Arc::new(addon)), ..Snapshot::default() }
    }

    /// The seconds, of those given, at which an Event is sent.
    fn sent_at(
        schedule: &mut Schedule,
        snapshot: &Snapshot,
        start: Instant,
        seconds: std::ops::Range<u64>,
    ) -> Vec<u64> {
        let mut round = |second| schedule.round(snapshot, &BTreeSet::new(), &[], start + Duration::from_secs(second));
        seconds.filter(|second| !round(*second).unwrap().notes.is_empty()).collect()
    }

    #[test]
    fn an_event_waits_for_its_cause_to_settle_and_is_tried_ever_more_slowly() {
        assert_eq!(sent_at(&mut Schedule::default(), &stuck(&[("ml", 1)]), Instant::now(), 0..120), [3, 18, 48, 108]);
    }

    #[test]
    fn an_event_is_sent_again_only_once_it_has_expired() {
        let (mut schedule, mut snapshot, start) = (Schedule::default(), stuck(&[("ml", 1)]), Instant::now());
        let event = json!({"involvedObject": {"uid": "ml/j0"}, "reportingComponent": crate::api::NAME, "reason": Cause::QueueNotFound.to_string()});
        snapshot.facts.events.push(Arc::new(ObservedEvent::read(&serde_json::from_value(event).unwrap(), false)));
        assert_eq!(sent_at(&mut schedule, &snapshot, start, 0..100), [0; 0]);
        snapshot.facts.events.clear();
        assert_eq!(sent_at(&mut schedule, &snapshot, start, 100..110), [100]);
    }

    #[test]
    fn a_flood_in_one_namespace_is_all_counted_and_delays_no_other() {
        let (mut schedule, snapshot, start) =
            (Schedule::default(), stuck(&[("flood", 600), ("ml", 1)]), Instant::now());
        schedule.round(&snapshot, &BTreeSet::new(), &[], start);
        let round = schedule.round(&snapshot, &BTreeSet::new(), &[], start + SETTLING).unwrap();
        assert_eq!((round.notes.len(), round.stuck[&Cause::QueueNotFound]), (MOST_EVENTS, 601));
        assert!(schedule.0[&key("ml/j0", &Cause::QueueNotFound.to_string())].due > start + SETTLING);
    }
}

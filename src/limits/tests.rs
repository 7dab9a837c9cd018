use serde_json::{Value, json};

use super::bars::{self, Bar, Line, Prospect};
use super::door::{Arrival, Door};
use super::gate::{Move, Round};
use crate::api;
use crate::facts::{Facts, Lineage};
use crate::kueue::queue_limits;
use crate::kueue::workload::{Gate, Workload};
use crate::testing::{NOW, admitted, cluster_queue, facts, job, local_queue, merged};

/// By age, and work whose name starts with `never` cannot fit.
struct ByAge;

impl Line for ByAge {
    fn rank(&self, workload: &Workload) -> impl Ord {
        workload.created
    }

    fn prospect(&self, workload: &Workload) -> Prospect {
        if workload.name.starts_with("never") { Prospect::Never } else { Prospect::MayStart }
    }
}

fn scene(limits: &Value, spec: &Value, work: &[Vec<Value>]) -> Facts {
    let metadata =
        json!({"labels": {api::MANAGED_BY: api::NAME}, "annotations": {queue_limits::ANNOTATION: limits.to_string()}});
    let queue = merged(cluster_queue("a", "", 100), json!({"metadata": metadata, "spec": spec}));
    Facts { has_limits: true, ..facts(&[vec![queue, local_queue("ml/a", "a")], work.concat()].concat()) }
}

fn by(user: &str, name: &str, gpus: u64, second: i64) -> Vec<Value> {
    let mut work = job(&format!("ml/{name}"), "a", gpus, second);
    work[0]["metadata"]["annotations"] = json!({api::SUBMITTED_BY: user});
    work
}

fn gated(mut work: Vec<Value>) -> Vec<Value> {
    work[1] = merged(
        work[1].take(),
        json!({"metadata": {"annotations": {api::GATED: Gate::JobCapReached}}, "spec": {"active": false}}),
    );
    work
}

fn barred(facts: &Facts) -> Vec<(String, Bar)> {
    let all = bars::all(facts, &Lineage::of(facts), &ByAge, NOW.as_second());
    all.into_iter().map(|(uid, bar)| (uid.rsplit('/').next().unwrap().to_owned(), bar)).collect()
}

fn moves(facts: &Facts, now: i64) -> Vec<(&str, Move)> {
    Round::of(facts, &ByAge, now).moves.into_iter().map(|(own, step)| (own.name.as_str(), step)).collect()
}

#[test]
fn a_user_at_their_cap_takes_no_place_from_others_and_passes_their_own_work_only_where_kueue_would() {
    let work = [
        admitted(by("ada", "runs", 3, 0), "a"),
        by("ada", "large", 2, 1),
        by("ada", "small", 1, 2),
        by("bo", "other", 4, 3),
    ];
    let (limits, bar) = (json!({"jobs": 3, "gpuPerUser": 4}), Bar::UserGpus { cap: 4, taken: 3, needed: 2 });
    assert_eq!(barred(&scene(&limits, &json!({}), &work)), [("large".to_owned(), bar.clone())]);
    let strict = scene(&limits, &json!({"queueingStrategy": "StrictFIFO"}), &work);
    assert_eq!(barred(&strict), [("large".to_owned(), bar.clone()), ("small".to_owned(), bar)]);
}

#[test]
fn work_that_can_never_fit_takes_no_place_and_is_left_as_it_is() {
    let work = [by("ada", "never-open", 1, 0), gated(by("ada", "never-closed", 1, 1)), gated(by("ada", "next", 1, 2))];
    assert_eq!(moves(&scene(&json!({"jobs": 1}), &json!({}), &work), 0), [("next", Move::Open)]);
}

#[test]
fn a_place_is_given_only_once_it_has_been_taken_from_later_work() {
    let with = |later| scene(&json!({"jobs": 1}), &json!({}), &[gated(by("ada", "earlier", 1, 1)), later]);
    assert_eq!(moves(&with(by("ada", "later", 1, 2)), 0), [("later", Move::Close(Gate::JobCapReached))]);
    assert_eq!(moves(&with(gated(by("ada", "later", 1, 2))), 0), [("earlier", Move::Open)]);
    assert_eq!(moves(&with(by("ada", "same-second", 1, 1)), 0), []);
}

#[test]
fn the_operator_stops_only_what_started_after_the_limit_and_has_no_label_that_does_it() {
    let (start, limits) = (NOW.as_second(), json!({"runTime": {"defaultSeconds": 60, "maxSeconds": 100}}));
    let stating = |name: &str, seconds: Option<u32>| {
        let mut work = admitted(by("ada", name, 1, 0), "a");
        work[1]["spec"]["maximumExecutionTimeSeconds"] = json!(seconds);
        work
    };
    let mut facts =
        scene(&limits, &json!({}), &[stating("none", None), stating("fair", Some(90)), stating("greedy", Some(999))]);
    facts.run_time_since.insert("a".to_owned(), start - 1);
    assert_eq!(Round::of(&facts, &ByAge, start).next_deadline, Some(start + 60));
    assert_eq!(moves(&facts, start + 100), [("greedy", Move::Stop(100)), ("none", Move::Stop(60))]);
    facts.run_time_since.insert("a".to_owned(), start);
    assert_eq!(moves(&facts, start + 9999), []);
}

#[test]
fn the_door_lets_through_a_quarter_of_the_room_that_it_last_saw() {
    let all: Vec<_> = (0..8).map(|n| by("ada", &format!("j{n}"), 1, n)).collect();
    let [whole, seen] = [8, 2].map(|count| scene(&json!({"jobs": 14}), &json!({}), &all[..count]));
    let (mut door, lineage) = (Door::default(), Lineage::of(&whole));
    let pass = |door: &mut Door, index: usize, at: i64| {
        door.admit(whole.limits("a").unwrap(), Arrival::of(&whole, &lineage, &whole.workloads[index], "a", at))
            .is_none()
    };
    assert!(!pass(&mut door, 0, 5000), "it has not counted yet");
    door.count(&seen, 5000);
    assert_eq!([2, 3, 4, 5].map(|index| pass(&mut door, index, 5001)), [true, true, true, false]);
    door.count(&scene(&json!({"jobs": 14}), &json!({}), &all[..6]), 6000);
    assert_eq!([pass(&mut door, 6, 6001), pass(&mut door, 7, 7000)], [true, false]);
}

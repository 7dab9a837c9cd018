use std::sync::Arc;

use jiff::tz::TimeZone;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::stored::{self, Filed};
use super::transition::{self, Transition};
use super::*;
use crate::api::spec::Period;
use crate::base::{Quantity, calendar, versioned};
use crate::facts::Facts;
use crate::kueue::workload::{Reservation, Workload};
use crate::quota::Account;
use crate::testing::{GPU, for_any_text, merged, seeded};

const START: i64 = 1_800_000_000;

fn holding(name: usize, since: i64, gpus: u64) -> Workload {
    let usage = vec![(Account::new("f", GPU), Quantity::whole(gpus))];
    let held = Reservation { cluster_queue: "a".to_owned(), since, usage, pods: 1, has_topology: false };
    Workload { name: name.to_string(), uid: name.to_string(), reservation: Some(held), ..Workload::default() }
}

/// A copy of the operator that has just listed these.
fn started(listed: &[Option<Workload>], now: i64) -> Observer {
    let mut observer = Observer::default();
    listed.iter().flat_map(|own| transition::between(None, own.as_ref(), None)).for_each(|step| observer.see(step));
    observer.see(Transition::Watching { is_watching: true, at: now });
    observer
}

fn watch(observer: &mut Observer, old: Option<&Workload>, new: Option<&Workload>, now: i64) {
    for step in transition::between(old, new, Some(now)) {
        observer.see(step);
    }
}

fn absorbed(ledger: &Ledger, observer: &mut Observer, now: i64) -> Ledger {
    for stretch in ledger.sift(observer) {
        let workload = &stretch.undescribed().unwrap().workload;
        let run = Run::of(workload, workload.reservation.as_ref().unwrap(), None, &Facts::default(), None);
        stretch.describe(Arc::new(run));
    }
    let mut next = ledger.clone();
    next.absorb(observer, now);
    next
}

/// The GPUs that the record has for a Workload in one second, once for each run.
fn recorded(ledger: &Ledger, name: usize, second: i64) -> Vec<f64> {
    let own = ledger.journal.iter().chain(ledger.open_runs()).filter(|run| run.name == name.to_string());
    own.filter(|run| (run.started..run.ended.unwrap_or(i64::MAX)).contains(&second)).map(|run| run.gpu).collect()
}

proptest! {
    #![proptest_config(seeded())]

    /// Two copies take turns. Each may be down for a while, and a write may get through without its answer.
    #[test]
    fn every_second_is_recorded_once_and_rightly_unless_it_lies_in_a_gap(
        steps in prop::collection::vec((0..3_usize, 0..6_u8, 0..12_u8, 1..200_i64), 1..40),
    ) {
        let (mut now, mut work, mut ledger) = (START, [None, None, None], Ledger::begin(START));
        let mut copies = [Some(started(&work, now)), Some(started(&work, now))];
        let mut truth = Vec::new();
        for (name, change, mishap, pause) in steps {
            now += pause;
            let old: Option<Workload> = work[name].clone();
            let held = old.as_ref().filter(|own| own.finished_at.is_none()).and_then(|own| own.reservation.as_ref());
            let new = match (change, held) {
                _ if old.as_ref().is_some_and(|own| own.finished_at.is_some()) => old.clone(),
                (_, None) => Some(holding(name, now, 4)),
                (0 | 1, Some(held)) => Some(holding(name, held.since, held.usage[0].1.floor() + 1)),
                (2 | 3, Some(_)) => Some(Workload { reservation: None, evicted_at: Some(now), ..holding(name, 0, 0) }),
                (4, Some(_)) => old.clone().map(|own| Workload { finished_at: Some(now), ..own }),
                _ => old.clone(),
            };
            for observer in copies.iter_mut().flatten().filter(|_| old != new) {
                watch(observer, old.as_ref(), new.as_ref(), now);
            }
            work[name] = new;
            let gpus = |own: &Option<Workload>| {
                Some(own.as_ref().filter(|own| own.finished_at.is_none())?.reservation.as_ref()?.usage[0].1.as_f64())
            };
            truth.push((now, work.each_ref().map(gpus)));
            let copy = &mut copies[usize::from(mishap % 2)];
            match (mishap / 2, copy.as_mut()) {
                (0, Some(_)) => *copy = None,
                (_, None) => *copy = Some(started(&work, now)),
                (1, Some(observer)) => ledger = absorbed(&ledger, observer, now),
                (2 | 3, Some(observer)) => {
                    ledger = absorbed(&ledger, observer, now);
                    observer.forget_ended();
                }
                (_, Some(observer)) => observer.forget_until(ledger.settled),
            }
        }
        let mut last = copies[0].take().unwrap_or_else(|| started(&work, now + 5));
        ledger = absorbed(&ledger, &mut last, now + 5);
        for (second, held) in truth {
            let is_in_gap = ledger.gaps.iter().any(|gap| gap.contains(&second));
            for (name, gpus) in held.into_iter().enumerate() {
                let runs = recorded(&ledger, name, second);
                prop_assert!(runs.len() <= 1, "{name} counts twice at {second}: {ledger:#?}");
                prop_assert!(is_in_gap || runs.first().copied() == gpus, "{name} held {gpus:?} at {second}: {ledger:#?}");
            }
        }
    }
}

#[test]
fn a_history_file_survives_any_text() {
    const SAMPLES: [&str; 3] = [
        "submitted,started,ended,queue,gpu,memory\n2027-01-01,2027-01-01 10:00,2027-01-02T00:00:00Z,'=a,2,1Gi\n",
        "sep=;\r\nGPU;Queue;Ended;Started;Submitted\r\n0,5;\"a;b\";;9999-12-30T00:00Z;0000-01-01\r\n",
        "submitted,started,ended,queue,gpu,namespace,kind,name,user,priority,flavor,cpu,memory,pods,outcome\n\
         2026-12-01T00:59:00Z,2026-12-01T01:00:00+01:00,2026-12-01T02:00:00Z,a,2,ml,Job,train,ada,5,h100,8,1073741824,2,Preempted",
    ];
    for_any_text(&SAMPLES, |bytes| {
        let mut tally = Tally::new(i64::MIN..i64::MAX, TimeZone::UTC, &[Grouping::Queue], None);
        let read = history_file::read(&String::from_utf8_lossy(bytes), |run| {
            tally.add_run(&run, &(i64::MIN..i64::MAX), START);
        });
        assert!(read.is_ok() || read.is_err_and(|problem| problem.starts_with("row ")));
    });
}

fn ledger_with(zone: &str, runs: &[(&str, &str)]) -> Ledger {
    let at = |time: &str| calendar::parse_moment(time, &TimeZone::UTC).unwrap();
    let run = |(started, ended): &(&str, &str)| Run {
        started: at(started),
        ended: Some(at(ended)),
        gpu: 2.0,
        price: Some(0.5),
        ..Run::default()
    };
    let mut ledger = Ledger::begin(at("2027-11-05"));
    (ledger.meters.time_zone, ledger.journal) = (zone.to_owned(), runs.iter().map(run).map(Arc::new).collect());
    ledger
}

#[test]
fn a_run_is_cut_at_each_midnight_of_the_zone_and_filing_it_twice_adds_nothing() {
    let ledger = ledger_with(
        "Europe/Berlin",
        &[("2027-10-30T21:00", "2027-11-01T00:00"), ("2027-03-27T23:00", "2027-03-28T22:00")],
    );
    let mut whole = Tally::new(0..i64::MAX, ledger.meters.zone(), &[], None);
    let days = stored::by_day(&ledger).into_iter().map(|(date, additions)| {
        let mut totals = Filed::<Totals>::default();
        totals.add(&additions);
        totals.add(&additions);
        whole.add_day(date, &totals.rows);
        format!("{date} {}", totals.rows.0.values().map(|own| own.cost.unwrap()).sum::<f64>())
    });
    assert_eq!(days.collect::<Vec<_>>(), ["2027-03-28 23", "2027-10-30 1", "2027-10-31 25", "2027-11-01 1"]);
    assert_eq!(whole.rows.values().map(|own| own.started + own.carried).sum::<u64>(), 2);
}

#[test]
fn a_budget_is_charged_only_with_the_part_of_a_run_that_lies_in_its_period() {
    let midnight = calendar::parse_moment("2027-04-01", &TimeZone::UTC).unwrap();
    let (running, mut ledger) = (holding(0, midnight - 3600, 2), Ledger::begin(midnight - 3600));
    let mut observer = started(&[Some(running.clone())], midnight - 3600);
    ledger = absorbed(&ledger, &mut observer, midnight - 1800);
    watch(&mut observer, Some(&running), None, midnight + 7200);
    for ledger in [ledger.clone(), absorbed(&ledger, &mut observer, midnight + 7200)] {
        let used =
            [Period::Week, Period::Month].map(|per| ledger.read_meters().used("a", per, midnight + 7200).0.to_string());
        assert_eq!(used, ["6", "4"]);
    }
}

#[test]
fn what_format_1_stored_is_read_and_written_back_whole() {
    fn again<T: serde::Serialize + serde::de::DeserializeOwned>(file: &Value) -> Value {
        let read: T = stored::decode(&versioned::gzip(file.to_string().as_bytes())).unwrap();
        json!({"format": 1, "state": stored::decode::<Value>(&stored::encode(&read)).unwrap()})
    }
    let pinned: Value = serde_json::from_str(include_str!("../../tests/released/record.json")).unwrap();
    for (name, files) in pinned.as_object().unwrap() {
        for (key, file) in files["binaryData"].as_object().unwrap() {
            let written = match stored::File::named(name) {
                None if key == stored::SUMMARY_FILE => again::<stored::Summary>(file),
                None => again::<Ledger>(file),
                Some(stored::File::Day(_)) => again::<Filed<Totals>>(file),
                Some(stored::File::Part(_)) => again::<Filed<Vec<Run>>>(file),
            };
            assert_eq!(merged(written.clone(), file.clone()), written, "{name}");
        }
    }
    let newer = versioned::encode(2, &json!([]));
    assert!(stored::decode::<Ledger>(&newer).unwrap_err().to_string().contains("written by a newer release"));
}

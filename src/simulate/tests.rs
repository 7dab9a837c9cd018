//! Properties over made-up trees. `tests/simulation` compares the simulator with Kueue itself.

use jiff::tz::TimeZone;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::amount::{Charge, ENDLESS, ONE};
use super::forecast::first_starts;
use super::pools::Pools;
use super::simulation::Simulation;
use super::{Forecast, Needs, NoBound, Piece, Present, Quotas, Rules, Schedule};
use crate::base::Quantity;
use crate::facts::Facts;
use crate::kueue::queue_limits::ANNOTATION;
use crate::quota::{Account, Usage};
use crate::testing::{GPU, cluster_queue, facts, kueue, merged, object, seeded};

const FLAVORS: [&str; 2] = ["f", "g"];

/// Its queue, GPUs, priority, user, the flavor that it may not have, its time limit, and the time since the last arrival.
type Work = (usize, u64, i64, usize, usize, i64, i64);

fn groups(most_flavors: usize) -> impl Strategy<Value = Value> {
    let quota = (0..5_u32, option::weighted(0.3, 0..4_u32), option::weighted(0.3, 0..4_u32));
    vec(quota, 1..=most_flavors).prop_map(|quotas| {
        let flavors = quotas.into_iter().zip(FLAVORS).map(|((nominal, borrowing, lending), name)| {
            let lending = lending.map(|limit| limit.min(nominal));
            json!({"name": name, "resources": [{"name": GPU, "nominalQuota": nominal, "borrowingLimit": borrowing, "lendingLimit": lending}]})
        });
        json!([{"coveredResources": [GPU], "flavors": flavors.collect::<Vec<_>>()}])
    })
}

fn limits() -> impl Strategy<Value = Value> {
    let cap = |most: u32| option::weighted(0.15, 1..most);
    (cap(4), cap(6), cap(3), cap(9)).prop_map(|(jobs, gpus, user_jobs, budget)| {
        let budget =
            budget.map(|tenths| json!({"gpuHours": f64::from(tenths) / 10.0, "per": "Day", "whenSpent": "Hold"}));
        json!({"jobs": jobs, "gpuPerUser": gpus, "jobsPerUser": user_jobs, "budget": budget})
    })
}

/// Up to three queues, each in the cohort `top` or in `middle` below that.
fn trees() -> impl Strategy<Value = Vec<Value>> {
    let own = select(&["Never", "LowerPriority", "LowerOrNewerEqualPriority"][..]);
    let order = select(&["BestEffortFIFO", "BestEffortFIFO", "StrictFIFO"][..]);
    let queue = (
        select(&["top", "middle"][..]),
        groups(2),
        own,
        select(&["Never", "LowerPriority", "Any"][..]),
        order,
        limits(),
    );
    (vec(queue, 1..4), groups(1), any::<bool>()).prop_map(|(queues, middle, is_fair)| {
        let queues = queues.into_iter().enumerate().map(|(index, (cohort, groups, own, reclaim, order, limits))| {
            let preemption = json!({"withinClusterQueue": own, "reclaimWithinCohort": reclaim});
            let spec = json!({"resourceGroups": groups, "preemption": preemption, "queueingStrategy": order});
            let metadata = json!({"annotations": {ANNOTATION: limits.to_string()}, "labels": {crate::api::MANAGED_BY: crate::api::NAME}});
            merged(cluster_queue(&format!("q{index}"), cohort, 0), json!({"spec": spec, "metadata": metadata}))
        });
        let middle = object("kueue.x-k8s.io/v1beta2/Cohort", "middle", json!({"spec": {"parentName": "top", "resourceGroups": middle}}));
        queues.chain([middle]).chain(kueue(&if is_fair { json!({"fairSharing": {}}) } else { json!({}) })).collect()
    })
}

fn work() -> impl Strategy<Value = Vec<Work>> {
    vec((0..3_usize, 1..4_u64, 0..2_i64, 0..2_usize, 0..5_usize, 20..200_i64, 0..9_i64), 2..18)
}

fn needs_of(objects: &[Value]) -> (Facts, Needs) {
    needs_with_window(objects, None)
}

/// From the first moment to the second, the queues have the quotas of other objects.
fn needs_with_window(objects: &[Value], window: Option<(&[Value], i64, i64)>) -> (Facts, Needs) {
    let with_limits = |objects| Facts { has_limits: true, ..facts(objects) };
    let facts = with_limits(objects);
    let mut schedule = Schedule { quotas: vec![Quotas::now(&facts)], changes: Vec::new(), zone: TimeZone::UTC };
    if let Some((other, from, until)) = window {
        schedule.quotas.push(Quotas::now(&with_limits(other)));
        schedule.changes = vec![(from, 1), (until, 0)];
    }
    let members = schedule.quotas[0].tree.by_root().pop_first().unwrap().1;
    let needs = Needs::new(Rules::new(&facts, &schedule, &members));
    (facts, needs)
}

/// Those that can start. Each runs to its limit.
fn pieces_of(needs: &mut Needs, work: &[Work]) -> Vec<Piece> {
    let (queues, mut submitted) = (needs.rules.names().filter(|name| name.starts_with('q')).count(), 0);
    let mut pieces = Vec::new();
    for &(queue, gpus, priority, user, barred, limit, pause) in work {
        let gpus = Quantity::whole(gpus);
        let need = needs.add(
            (queue % queues, priority, gpus.as_f64()),
            |_| gpus,
            |flavor| FLAVORS.get(barred) != Some(&flavor),
        );
        submitted += pause;
        pieces.push(Piece {
            need,
            user,
            submitted,
            seconds: limit,
            allowance: limit,
            has_sequel: false,
            is_model: false,
        });
    }
    pieces.retain(|piece| needs.can_start(piece.need));
    pieces
}

/// Once the last has arrived.
fn present_of(needs: &Needs, pieces: &[Piece]) -> Present {
    let mut simulation = Simulation::new(needs, pieces, 0, |_| 0.0);
    while simulation.arrived() < pieces.len() {
        simulation.step();
    }
    Present::of(&mut simulation).0
}

/// As for live work, of which only the flavors that it has are known.
fn pin_to_flavors(needs: &mut Needs, present: &mut Present) {
    for (piece, seat) in present.pieces.iter_mut().zip(&present.seats) {
        if let Some((_, charges)) = seat {
            let (need, own) = (needs.all[piece.need].clone(), needs.rules.accounts[charges[0].account].flavor);
            let shape = (need.queue, need.priority, Quantity::whole(need.whole_gpus()).as_f64());
            piece.need = needs.add_amounts(shape, |resource, _| need.of(resource), |flavor, _| flavor == own);
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn pools_have_free_what_the_quota_tree_has(objects in trees(), charges in vec((0..3_usize, 0..2_usize, 1..4_u64), 0..6)) {
        let (facts, needs) = needs_of(&objects);
        let (tree, mut usage, mut pools) = (facts.tree([], []), Usage::default(), Pools::new(&needs.rules, 0));
        let queues: Vec<_> = tree.queues().collect();
        for (queue, flavor, gpus) in charges {
            let (queue, named) = (queue % queues.len(), Account::new(FLAVORS[flavor], GPU));
            let Some(account) = needs.rules.account(&named) else { continue };
            tree.charge(&mut usage, queues[queue], &named, Quantity::whole(gpus));
            pools.add(queue, &[Charge { account, amount: gpus.cast_signed() * ONE }]);
            for (number, balance) in queues.iter().enumerate().filter_map(|(number, id)| Some((number, tree.balance(&usage, *id, &named)?))) {
                // The two differ in how they count a cohort that is overdrawn, which admission never brings about.
                if pools.free(queue, account) < 0 {
                    return Ok(());
                }
                prop_assert_eq!(pools.free(number, account).max(0), balance.free.floor().cast_signed() * ONE);
            }
        }
    }

    #[test]
    fn all_work_that_can_start_gets_to_its_end_and_no_quota_is_overdrawn(objects in trees(), work in work()) {
        let (_, mut needs) = needs_of(&objects);
        let pieces = pieces_of(&mut needs, &work);
        let (mut simulation, mut ended) = (Simulation::new(&needs, &pieces, 0, |_| 0.0), 0);
        while simulation.step().is_some() {
            ended += simulation.stopped.iter().filter(|(_, outcome)| !outcome.is_interruption()).count();
            for holder in simulation.floor.holders.iter().flat_map(|own| own.values()) {
                prop_assert!(simulation.floor.pools.free(holder.seat.queue, holder.charges[0].account) >= 0);
            }
        }
        prop_assert_eq!(ended, pieces.len());
    }

    #[test]
    fn nothing_starts_after_its_latest_however_early_other_work_ends(objects in trees(), work in work(), shares in vec(vec(0..7_i64, 18), 12), window in option::of((groups(2), 1..300_i64, 1..300_i64)), model in 0..40_usize) {
        let mut other = objects.clone();
        let window = window.map(|(groups, from, length)| {
            other[0]["spec"]["resourceGroups"] = groups;
            (&other[..], from, from + length)
        });
        let (_, mut needs) = needs_with_window(&objects, window);
        let mut pieces = pieces_of(&mut needs, &work);
        if let Some(piece) = pieces.get_mut(model) {
            *piece = Piece { seconds: ENDLESS, allowance: ENDLESS, is_model: true, ..*piece };
        }
        let mut present = present_of(&needs, &pieces);
        pin_to_flavors(&mut needs, &mut present);
        let starts_with = |shares: &Vec<i64>| {
            let cut = |(piece, share): (&Piece, &i64)| Piece { seconds: if *share < 4 { piece.allowance.min(400) * share / 4 } else { piece.allowance }, ..*piece };
            first_starts(&needs, &present, &present.pieces.iter().zip(shares).map(cut).collect::<Vec<_>>())
        };
        let futures: Vec<_> = shares.iter().map(starts_with).collect();
        let forecast = Forecast::new(needs, present.clone(), &[]);
        for piece in (0..present.pieces.len()).filter(|piece| present.seats[*piece].is_none()) {
            let (last, latest) = (futures.iter().map(|starts| starts[piece]).max().unwrap(), forecast.latest(piece));
            prop_assert!(latest.map_or(latest == Err(NoBound::Budget) || window.is_some() || model < pieces.len(), |at| last <= at), "piece {piece} starts at {last}, and {latest:?}");
        }
    }
}

/// In one queue of so many GPUs, for work given by its GPUs and its limit, which all arrives at once.
fn latest_starts(quota: u64, work: &[(u64, i64)]) -> Vec<Result<i64, NoBound>> {
    some_latest_starts(quota, work, |_| true)
}

fn some_latest_starts(quota: u64, work: &[(u64, i64)], is_asked: impl Fn(&usize) -> bool) -> Vec<Result<i64, NoBound>> {
    let (_, mut needs) = needs_of(&[cluster_queue("q", "", quota)]);
    let work: Vec<_> = work.iter().map(|&(gpus, limit)| (0, gpus, 0, 0, 9, limit, 0)).collect();
    let pieces = pieces_of(&mut needs, &work);
    let present = present_of(&needs, &pieces);
    let forecast = Forecast::new(needs, present.clone(), &[]);
    (0..pieces.len())
        .filter(|piece| present.seats[*piece].is_none() && is_asked(piece))
        .map(|piece| forecast.latest(piece))
        .collect()
}

#[test]
fn the_latest_start_is_the_worst_that_can_happen_and_no_later() {
    assert_eq!(latest_starts(4, &[(4, 100), (4, 200), (2, 50)]), [Ok(100), Ok(300)]);
    // At their limits both end together, and the large one starts. If one ends first, the small one gets ahead.
    assert_eq!(latest_starts(4, &[(2, 100), (2, 100), (4, 10), (2, 500)]), [Ok(600), Ok(110)]);
    assert_eq!(latest_starts(4, &[(4, ENDLESS), (4, 10)]), [Err(NoBound::Unlimited)]);
    assert_eq!(latest_starts(4, &[(4, 10), (4, ENDLESS), (4, 10)]), [Ok(10), Err(NoBound::Unlimited)]);
}

#[test]
fn in_a_long_line_the_latest_start_is_within_one_limit_of_the_worst() {
    let starts = latest_starts(16, &[(2, 100); 408]);
    assert_eq!((starts[0], starts[7], starts[8], starts[399]), (Ok(100), Ok(100), Ok(200), Ok(5088)));
}

#[test]
fn behind_a_model_a_forecast_ends_although_the_periods_of_a_budget_do_not() {
    let limits = json!({"budget": {"gpuHours": 1, "per": "Day", "whenSpent": "Hold"}}).to_string();
    let metadata = json!({"annotations": {ANNOTATION: limits}, "labels": {crate::api::MANAGED_BY: crate::api::NAME}});
    let (_, mut needs) = needs_of(&[merged(cluster_queue("q", "", 4), json!({"metadata": metadata}))]);
    let pieces = pieces_of(&mut needs, &[(0, 4, 0, 0, 9, ENDLESS, 0), (0, 4, 0, 0, 9, 10, 0)]);
    let present = present_of(&needs, &pieces);
    assert_eq!(first_starts(&needs, &present, &present.pieces), [ENDLESS; 2]);
}

#[test]
fn only_the_front_of_a_very_long_line_gets_a_latest_start() {
    let starts = some_latest_starts(1, &vec![(1, 100); 20_000], |piece| [1000, 1001].contains(piece));
    assert_eq!(starts, [Ok(100_000), Err(NoBound::FarBack)]);
}

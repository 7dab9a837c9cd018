//! The pieces of one tree, as they stand in each other's way.

use std::collections::BTreeMap;

use super::amount::Amount;
use super::need::{Need, Needs};
use super::pools::Pools;
use super::present::Present;
use super::victims::may_evict;

pub struct Rivals {
    /// Those that run and cannot be evicted, and the rest. Each with the seconds that it has left, and sorted by those.
    pub settled: Vec<(i64, usize)>,
    pub movable: Vec<(i64, usize)>,
    /// By queue, the movable ones in the order of its line.
    pub lines: BTreeMap<usize, Vec<usize>>,
    /// By resource, what divides all its amounts.
    pub grains: Vec<Amount>,
    pub has_evictions: bool,
    pub has_shielded_work: bool,
    /// A quota has been lowered below what is held, or may be. Then not even what a queue never lends is sure to be there.
    pub may_be_overdrawn: bool,
}

impl Rivals {
    pub fn new(needs: &Needs, present: &Present) -> Self {
        let (rules, count) = (&needs.rules, present.pieces.len());
        let need = |piece: usize| &needs.all[present.pieces[piece].need];
        let is_running = |piece: &usize| present.seats[*piece].is_some();
        let is_threatened = threatened(needs, present);
        let is_movable = |piece: usize| !is_running(&piece) || is_threatened[piece];
        let mut all: Vec<_> = (0..count).map(|piece| (present.seconds_left(piece), piece)).collect();
        all.sort_unstable();
        let (movable, settled): (Vec<_>, _) = all.into_iter().partition(|(_, piece)| is_movable(*piece));
        let mut lines: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (_, piece) in &movable {
            lines.entry(need(*piece).queue).or_default().push(*piece);
        }

        for line in lines.values_mut() {
            line.sort_unstable_by_key(|piece| need(*piece).rank(*piece));
        }

        let mut grains = vec![0; rules.resources.len()];
        let held = present.seats.iter().flatten().flat_map(|(_, charges)| charges);
        let held = held.map(|charge| (rules.accounts[charge.account].resource, charge.amount));
        for (resource, amount) in needs.all.iter().flat_map(|own| own.amounts.iter().copied()).chain(held) {
            grains[resource] = greatest_divisor(grains[resource], amount);
        }
        let has_shielded_work =
            (0..count).filter(is_running).any(|piece| rules.nodes[need(piece).queue].policy.is_stopped);
        let mut pools = Pools::new(rules, rules.changes[rules.change_at(present.now)].1);
        let seats = || (0..count).filter_map(|piece| Some((need(piece).queue, &present.seats[piece].as_ref()?.1)));
        seats().for_each(|(queue, charges)| pools.add(queue, charges));
        let is_overdrawn = seats().any(|(queue, charges)| charges.iter().any(|own| pools.free(queue, own.account) < 0));
        let may_be_overdrawn = is_overdrawn || rules.eras.len() > 1;
        Self {
            settled,
            movable,
            lines,
            grains,
            has_evictions: is_threatened.contains(&true),
            has_shielded_work,
            may_be_overdrawn,
        }
    }
}

/// For each piece, whether other work could evict it. What is evicted may evict in turn.
fn threatened(needs: &Needs, present: &Present) -> Vec<bool> {
    let all = || present.pieces.iter().map(|piece| &needs.all[piece.need]);
    let mut is_threatened = vec![false; present.pieces.len()];
    loop {
        let mut highest = BTreeMap::new();
        for (piece, own) in all().enumerate() {
            if is_threatened[piece] || present.seats[piece].is_none() {
                highest
                    .entry(own.queue)
                    .and_modify(|top: &mut i64| *top = own.priority.max(*top))
                    .or_insert(own.priority);
            }
        }
        let can_be_evicted = |own: &Need| {
            highest.iter().any(|(queue, top)| {
                let policy = &needs.rules.nodes[*queue].policy;
                may_evict(if *queue == own.queue { policy.preemption } else { policy.reclaim }, *top, own.priority)
            })
        };
        let by_need: Vec<_> = needs.all.iter().map(can_be_evicted).collect();
        let next: Vec<_> = present.pieces.iter().map(|piece| by_need[piece.need]).collect();
        if next == is_threatened {
            return next;
        }
        is_threatened = next;
    }
}

fn greatest_divisor(a: Amount, b: Amount) -> Amount {
    if b == 0 { a } else { greatest_divisor(b, a % b) }
}

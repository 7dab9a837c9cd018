//! One pass of Kueue's scheduler. Each line's head bids as if it were alone, and the bids are then served in order.

use super::amount::{Charge, Charges};
use super::fair;
use super::flavor::Bid;
use super::floor::{Floor, Seat};
use super::pools::Pools;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Admitted,
    /// Its victims are evicted, and it bids again.
    Evicts,
    /// An earlier bid took the room. It bids again.
    Overtaken,
    TurnedDown,
}

/// Keeps its buffers from one pass to the next.
#[derive(Default)]
pub struct Cycle {
    pub bids: Vec<Bid>,
    /// For each bid.
    pub answers: Vec<Answer>,
    unserved: Vec<usize>,
    /// By queue, what is set aside until the pass ends.
    claimed: Vec<(usize, Charges)>,
    evicted: Vec<Seat>,
}

impl Cycle {
    /// Leaves the floor as it was.
    pub fn answer(&mut self, floor: &mut Floor<'_>) {
        let is_fair = !floor.pools.rules.fairness.is_empty();
        let has_hope = |bid: &Bid| !bid.is_short || !bid.victims.is_empty();
        self.answers.clear();
        self.answers
            .extend(self.bids.iter().map(|bid| if has_hope(bid) { Answer::Overtaken } else { Answer::TurnedDown }));
        self.unserved.clear();
        self.unserved.extend(0..self.bids.len());
        // Once no bid that is left could be served, their order makes no difference.
        while self.unserved.iter().any(|index| could_be_served(&floor.pools, &self.bids[*index])) {
            let next = if is_fair { self.fairest(&mut floor.pools) } else { self.first() };
            let Some(index) = next.map(|place| self.unserved.swap_remove(place)) else { break };
            self.serve(floor, index);
        }
        for (queue, charges) in self.claimed.drain(..) {
            floor.pools.remove(queue, &charges);
        }
        for seat in self.evicted.drain(..) {
            floor.pools.add(seat.queue, &floor.holders[seat.queue][&seat].charges);
        }
    }

    /// What does not borrow goes first.
    fn first(&self) -> Option<usize> {
        let bids = self.unserved.iter().map(|index| &self.bids[*index]);
        bids.enumerate().min_by_key(|(_, bid)| (bid.height, bid.head.rank)).map(|(place, _)| place)
    }

    /// Each cohort puts up the bid that leaves one of its children with the smallest share.
    fn fairest(&self, pools: &mut Pools<'_>) -> Option<usize> {
        let rules = pools.rules;
        let mut winners: Vec<_> =
            self.unserved.iter().enumerate().map(|(place, own)| (self.bids[*own].queue, place)).collect();
        for height in 1..=rules.nodes[rules.root].height {
            let mut entrants = Vec::new();
            winners.retain(|&(node, place)| {
                let Some(cohort) = rules.nodes[node].parent.filter(|cohort| rules.nodes[*cohort].height == height)
                else {
                    return true;
                };
                let bid = &self.bids[self.unserved[place]];
                entrants.push((cohort, fair::standing(pools, node, bid.queue, &bid.charges, bid.head.rank), place));
                false
            });
            entrants.sort_unstable();
            entrants.dedup_by_key(|(cohort, ..)| *cohort);
            winners.extend(entrants.into_iter().map(|(cohort, _, place)| (cohort, place)));
        }
        winners.first().map(|(_, place)| *place)
    }

    fn serve(&mut self, Floor { pools, holders, .. }: &mut Floor<'_>, index: usize) {
        let bid = &self.bids[index];
        if self.answers[index] == Answer::TurnedDown {
            if pools.rules.nodes[bid.queue].policy.sets_quota_aside() {
                let charges = awaited(pools, bid);
                pools.add(bid.queue, &charges);
                self.claimed.push((bid.queue, charges));
            }
            return;
        }
        if bid.victims.iter().any(|seat| self.evicted.contains(seat)) {
            return;
        }
        let victims = || bid.victims.iter().map(|seat| &holders[seat.queue][seat]);
        victims().for_each(|victim| pools.remove(victim.seat.queue, &victim.charges));
        if pools.fit(bid.queue, &bid.charges) {
            pools.add(bid.queue, &bid.charges);
            self.claimed.push((bid.queue, Charges::from_slice(&bid.charges)));
            self.evicted.extend(&bid.victims);
            self.answers[index] = if bid.is_short { Answer::Evicts } else { Answer::Admitted };
        } else {
            victims().for_each(|victim| pools.add(victim.seat.queue, &victim.charges));
        }
    }
}

fn could_be_served(pools: &Pools<'_>, bid: &Bid) -> bool {
    !bid.victims.is_empty() || !bid.is_short && pools.fit(bid.queue, &bid.charges)
}

/// As much of its charges as its own limits have room for.
fn awaited(pools: &Pools<'_>, bid: &Bid) -> Charges {
    let within_limits = |&Charge { account, amount }: &Charge| {
        let pool = pools.pool(bid.queue, account);
        let most = pool.nominal + if bid.height > 0 { pool.borrowing } else { 0 };
        Charge { account, amount: amount.min(most - pools.used(bid.queue, account)).max(0) }
    };
    bid.charges.iter().map(within_limits).collect()
}

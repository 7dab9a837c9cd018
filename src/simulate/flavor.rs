//! Which flavors the head of a line would get, and at whose cost.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::amount::{Charge, Charges};
use super::fair;
use super::floor::{Floor, Holder, Holders, Seat};
use super::hope::Reach;
use super::line::Head;
use super::need::{Choices, Offer};
use super::policy::Fungibility;
use super::pools::Pools;
use super::victims::{self, Claim, put_back};
use crate::kueue::queue::Victims;

pub struct Bid {
    pub queue: usize,
    pub head: Head,
    pub charges: Charges,
    /// The height of the cohort that it borrows from; 0 if it does not.
    pub height: usize,
    pub is_short: bool,
    /// If it is short and these are none, it cannot start.
    pub victims: Vec<Seat>,
    /// Where its search goes on if other work takes this flavor first.
    pub next_flavor: usize,
}

/// The best is last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    NoVictims,
    Preempts,
    Reclaims,
    Fits,
}

#[derive(Clone, Copy)]
struct Prospect {
    way: Way,
    height: usize,
}

struct Rating<'o> {
    offer: &'o Offer,
    /// That of its worst resource.
    prospect: Prospect,
    height: usize,
    contested: SmallVec<[usize; 2]>,
}

impl Prospect {
    /// Higher is better.
    fn merit(self, fungibility: Fungibility) -> impl Ord + use<> {
        let first = if fungibility.avoids_borrowing { self.height } else { 0 };
        (self.way != Way::NoVictims, Reverse(first), self.way, Reverse(self.height))
    }

    fn ends_search(self, fungibility: Fungibility) -> bool {
        let is_good_enough = self.way == Way::Fits || self.way != Way::NoVictims && fungibility.stops_if_preempting;
        is_good_enough && !(self.height > 0 && fungibility.goes_on_if_borrowing)
    }
}

/// `None` if it could not have the quota even by evicting all that it may.
pub fn bid(floor: &mut Floor<'_>, queue: usize, head: Head, submitted: i64, choices: &Choices) -> Option<Bid> {
    if let Some(bid) = plain_bid(&floor.pools, queue, head, choices) {
        return Some(bid);
    }
    let fungibility = floor.pools.rules.nodes[queue].policy.fungibility;
    let claim = Claim { queue, priority: head.priority(), submitted, charges: &[], contested: &[] };
    let mut bid =
        Bid { queue, head, charges: Charges::new(), height: 0, is_short: false, victims: Vec::new(), next_flavor: 0 };
    let mut contested = SmallVec::<[usize; 2]>::new();
    let mut has_no_victims = false;
    for (group, offers) in choices.iter().enumerate() {
        // Accelerators come last. Other groups seldom have a choice.
        let first = if group + 1 == choices.len() { head.next_flavor } else { 0 };
        let mut best: Option<Rating<'_>> = None;
        bid.next_flavor = 0;
        for offer in offers.iter().filter(|offer| offer.position >= first) {
            let Some(rating) = rate(floor, claim, offer) else { continue };
            if rating.prospect.ends_search(fungibility) {
                bid.next_flavor = if offer.is_last { 0 } else { offer.position + 1 };
                best = Some(rating);
                break;
            }
            if best.as_ref().is_none_or(|best| rating.prospect.merit(fungibility) > best.prospect.merit(fungibility)) {
                best = Some(rating);
            }
        }
        let best = best?;
        bid.charges.extend(best.offer.charges.iter().copied());
        bid.height = bid.height.max(best.height);
        has_no_victims |= best.prospect.way == Way::NoVictims;
        contested.extend(best.contested);
    }
    bid.is_short = !contested.is_empty();
    // For a single charge, that search has been made already.
    if bid.is_short && !(has_no_victims && bid.charges.len() == 1) {
        let found =
            victims(&mut floor.pools, &floor.holders, Claim { charges: &bid.charges, contested: &contested, ..claim });
        bid.victims = found.into_iter().map(|holder| holder.seat).collect();
    }
    Some(bid)
}

/// Most bids have one flavor to choose from, and it fits.
fn plain_bid(pools: &Pools<'_>, queue: usize, head: Head, choices: &Choices) -> Option<Bid> {
    let [offers] = &choices[..] else { return None };
    let [Offer { charges, position: 0, is_last: true }] = &offers[..] else { return None };
    (head.next_flavor == 0 && pools.fit(queue, charges)).then(|| Bid {
        queue,
        head,
        charges: Charges::from_slice(charges),
        height: charges.iter().map(|charge| pools.source(queue, *charge).0).max().unwrap_or_default(),
        is_short: false,
        victims: Vec::new(),
        next_flavor: 0,
    })
}

fn rate<'o>(floor: &mut Floor<'_>, claim: Claim<'_>, offer: &'o Offer) -> Option<Rating<'o>> {
    let fungibility = floor.pools.rules.nodes[claim.queue].policy.fungibility;
    let mut rating =
        Rating { offer, prospect: Prospect { way: Way::Fits, height: 0 }, height: 0, contested: SmallVec::new() };
    for &charge in &offer.charges {
        let own = prospect(floor, claim, charge)?;
        if own.way != Way::Fits {
            rating.contested.push(charge.account);
        }
        if own.merit(fungibility) < rating.prospect.merit(fungibility) {
            rating.prospect = own;
        }
        rating.height = rating.height.max(own.height);
    }
    Some(rating)
}

/// Kueue judges each resource as if it were the only one.
fn prospect(floor: &mut Floor<'_>, claim: Claim<'_>, charge: Charge) -> Option<Prospect> {
    let (pools, rules, queue) = (&floor.pools, floor.pools.rules, claim.queue);
    let (height, is_lent) = pools.source(queue, charge);
    if pools.fit(queue, &[charge]) {
        return Some(Prospect { way: Way::Fits, height });
    }
    let policy = &rules.nodes[queue].policy;
    let evicts_to_borrow =
        policy.evicts_to_borrow.is_some() || !rules.fairness.is_empty() && policy.reclaim != Victims::Never;
    if charge.amount > pools.pool(queue, charge.account).nominal && !is_lent && !evicts_to_borrow {
        return None;
    }
    if !Reach::of(floor, queue).may_find_victims(floor, claim.priority, charge) {
        return Some(Prospect { way: Way::NoVictims, height });
    }
    let Floor { pools, holders, .. } = floor;
    let found = victims(pools, holders, Claim { charges: &[charge], contested: &[charge.account], ..claim });
    if found.is_empty() {
        return Some(Prospect { way: Way::NoVictims, height });
    }
    for victim in &found {
        pools.remove(victim.seat.queue, &victim.charges);
    }
    let height = pools.source(queue, charge).0;
    put_back(pools, &found);
    let way = if found.iter().any(|victim| victim.seat.queue == queue) { Way::Preempts } else { Way::Reclaims };
    Some(Prospect { way, height })
}

fn victims<'h>(pools: &mut Pools<'_>, holders: &'h [Holders], claim: Claim<'_>) -> Vec<&'h Holder> {
    if pools.rules.fairness.is_empty() {
        victims::find(pools, holders, claim)
    } else {
        fair::victims(pools, holders, claim)
    }
}

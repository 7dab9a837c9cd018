//! Whose work is evicted to make room, and what that search shares with [fair sharing](super::fair).

use super::amount::{Charge, Charges};
use super::floor::{Holder, Holders};
use super::pools::Pools;
use crate::kueue::queue::Victims;

/// Work that does not fit.
#[derive(Clone, Copy)]
pub struct Claim<'c> {
    pub queue: usize,
    pub priority: i64,
    pub submitted: i64,
    pub charges: &'c [Charge],
    /// The accounts that are short.
    pub contested: &'c [usize],
}

/// Another queue's work.
struct Borrower<'h> {
    holder: &'h Holder,
    /// The lowest cohort that both queues are in.
    shared: usize,
    /// The claim stays within the quota of its own side of that cohort.
    is_owed: bool,
}

impl Claim<'_> {
    /// In the order in which they would go.
    pub fn reaches<'h>(
        self,
        holders: impl Iterator<Item = &'h Holder>,
        policy: Victims,
    ) -> impl Iterator<Item = &'h Holder> {
        let is_low_enough = move |holder: &&Holder| may_evict(policy, self.priority, holder.seat.priority);
        let is_fair_game = move |holder: &&Holder| {
            policy == Victims::Any || holder.seat.priority < self.priority || holder.submitted > self.submitted
        };
        holders.take_while(is_low_enough).filter(is_fair_game).filter(move |own| own.uses_any(self.contested))
    }

    pub fn fits(self, pools: &Pools<'_>, may_borrow: bool) -> bool {
        pools.fit(self.queue, self.charges)
            && (may_borrow || self.charges.iter().all(|charge| pools.excess(self.queue, *charge) <= 0))
    }

    /// The victims are out of the pools, and are put back. Returns those without which it does not fit.
    pub fn fewest<'h>(self, pools: &mut Pools<'_>, mut victims: Vec<&'h Holder>, may_borrow: bool) -> Vec<&'h Holder> {
        for index in (0..victims.len().saturating_sub(1)).rev() {
            let victim = victims[index];
            pools.add(victim.seat.queue, &victim.charges);
            if self.fits(pools, may_borrow) {
                victims.swap_remove(index);
            } else {
                pools.remove(victim.seat.queue, &victim.charges);
            }
        }
        put_back(pools, &victims);
        victims
    }
}

/// By priority alone.
pub fn may_evict(policy: Victims, priority: i64, victim: i64) -> bool {
    match policy {
        Victims::Never => false,
        Victims::LowerPriority => victim < priority,
        Victims::LowerOrNewerEqualPriority => victim <= priority,
        Victims::Any => true,
    }
}

pub fn put_back(pools: &mut Pools<'_>, victims: &[&Holder]) {
    for victim in victims {
        pools.add(victim.seat.queue, &victim.charges);
    }
}

/// Without fair sharing. Empty if no eviction makes room.
pub fn find<'h>(pools: &mut Pools<'_>, holders: &'h [Holders], claim: Claim<'_>) -> Vec<&'h Holder> {
    let (rules, policy) = (pools.rules, &pools.rules.nodes[claim.queue].policy);
    let has_room_of_its_own =
        claim.contested.iter().all(|account| pools.excess(claim.queue, Charge { account: *account, amount: 0 }) < 0);
    let may_pull_rank = has_room_of_its_own || policy.evicts_to_borrow.is_some();
    let borrowers = borrowers(pools, holders, claim, may_pull_rank);
    let attempts: &[bool] = match borrowers.first() {
        Some(first) if may_pull_rank && !first.is_owed && policy.evicts_to_borrow.is_none() => &[false, true],
        Some(_) if may_pull_rank => &[true, false],
        _ => &[true],
    };
    for &may_borrow in attempts {
        let yields = |pools: &Pools<'_>, Borrower { holder, shared, is_owed }: &Borrower<'_>| {
            let priority = holder.seat.priority;
            let is_outranked = priority < claim.priority && policy.evicts_to_borrow >= Some(priority);
            let mut its_side = rules.ancestry(holder.seat.queue).take_while(|node| node != shared);
            (*is_owed || is_outranked || !may_borrow)
                && its_side.all(|node| pools.borrows(node, claim.contested.iter().copied()))
        };
        let own = claim.reaches(holders[claim.queue].values(), policy.preemption).map(|holder| (holder, None));
        let mut victims = Vec::new();
        for (holder, borrower) in borrowers.iter().map(|own| (own.holder, Some(own))).chain(own) {
            if borrower.is_none_or(|borrower| yields(pools, borrower)) {
                pools.remove(holder.seat.queue, &holder.charges);
                victims.push(holder);
                if claim.fits(pools, may_borrow) {
                    return claim.fewest(pools, victims, may_borrow);
                }
            }
        }
        put_back(pools, &victims);
    }
    Vec::new()
}

/// Those that owe it the quota come first. The others count only if it `may_pull_rank`.
fn borrowers<'h>(
    pools: &Pools<'_>,
    holders: &'h [Holders],
    claim: Claim<'_>,
    may_pull_rank: bool,
) -> Vec<Borrower<'h>> {
    let (rules, reclaim) = (pools.rules, pools.rules.nodes[claim.queue].policy.reclaim);
    let mut found = Vec::new();
    if reclaim == Victims::Never {
        return found;
    }
    let (mut drawn, mut is_owed) = (Charges::from_slice(claim.charges), false);
    for (side, shared) in rules.ancestry(claim.queue).zip(rules.ancestry(claim.queue).skip(1)) {
        is_owed |= drawn.iter().all(|charge| pools.excess(side, *charge) <= 0);
        for charge in &mut drawn {
            charge.amount = (charge.amount - pools.spare(side, charge.account)).max(0);
        }
        let mut unseen = if is_owed || may_pull_rank { rules.nodes[shared].children.clone() } else { Vec::new() };
        while let Some(node) = unseen.pop() {
            if node != side && pools.borrows(node, claim.contested.iter().copied()) {
                unseen.extend(&rules.nodes[node].children);
                // Kueue does not see the work of a queue that is stopped.
                if !rules.nodes[node].policy.is_stopped {
                    let reached = claim.reaches(holders[node].values(), reclaim);
                    found.extend(reached.map(|holder| Borrower { holder, shared, is_owed }));
                }
            }
        }
    }
    found.sort_unstable_by_key(|own| (!own.is_owed, own.holder.seat));
    found
}

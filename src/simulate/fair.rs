//! Fair sharing: whose turn it is, and whose work gives way.

use std::cmp::Reverse;
use std::ops::Bound;

use super::amount::Charge;
use super::floor::{Holder, Holders};
use super::line::Rank;
use super::policy::FairRule;
use super::pools::Pools;
use super::rules::Rules;
use super::share::Share;
use super::victims::{Claim, put_back};
use crate::kueue::queue::Victims;

/// Lower goes first, among the children of one cohort.
pub type Standing = (bool, Share, Rank);

/// How a node would stand if it got these charges, which the queue in it asks for.
pub fn standing(pools: &mut Pools<'_>, node: usize, queue: usize, charges: &[Charge], rank: Rank) -> Standing {
    pools.add(queue, charges);
    let standing = (pools.borrows(node, charges.iter().map(|charge| charge.account)), pools.share(node), rank);
    pools.remove(queue, charges);
    standing
}

/// Empty if no eviction makes room.
pub fn victims<'h>(pools: &mut Pools<'_>, holders: &'h [Holders], claim: Claim<'_>) -> Vec<&'h Holder> {
    let rules = pools.rules;
    let first = |node: usize| {
        let is_borrower =
            || pools.borrows(node, claim.contested.iter().copied()) && !rules.nodes[node].policy.is_stopped;
        let is_open = node == claim.queue || is_borrower();
        if is_open { claim.reaches(holders[node].values(), policy_towards(rules, claim, node)).next() } else { None }
    };
    if rules.nodes[claim.queue].policy.reclaim == Victims::Never && first(claim.queue).is_none() {
        return Vec::new();
    }
    let candidates = (0..holders.len()).map(first).collect();
    pools.add(claim.queue, claim.charges);
    let mut search =
        Search { pools, holders, claim, candidates, spent: vec![false; holders.len()], victims: Vec::new() };
    let makes_room = search.run();
    let victims = search.victims;
    pools.remove(claim.queue, claim.charges);
    if makes_room {
        return claim.fewest(pools, victims, true);
    }
    put_back(pools, &victims);
    Vec::new()
}

fn policy_towards(rules: &Rules, claim: Claim<'_>, queue: usize) -> Victims {
    let policy = &rules.nodes[claim.queue].policy;
    if queue == claim.queue { policy.preemption } else { policy.reclaim }
}

/// The claim is in the pools meanwhile, so that shares are those that it would bring about.
struct Search<'s, 'r, 'h> {
    pools: &'s mut Pools<'r>,
    holders: &'h [Holders],
    claim: Claim<'s>,
    /// By queue, the work that is looked at next.
    candidates: Vec<Option<&'h Holder>>,
    /// The nodes from which nothing more is taken.
    spent: Vec<bool>,
    victims: Vec<&'h Holder>,
}

impl<'h> Search<'_, '_, 'h> {
    fn run(&mut self) -> bool {
        let (rules, claim) = (self.pools.rules, self.claim);
        let takes_back_its_own = !self.pools.borrows(claim.queue, claim.contested.iter().copied());
        let mut first_spared = vec![None; self.candidates.len()];
        while let Some(queue) = self.next_queue() {
            let must_be_fair = queue != claim.queue && !takes_back_its_own;
            let sides = self.sides(queue);
            // No rule lets the larger share evict.
            if must_be_fair && self.pools.share(sides.0) > self.pools.share(sides.1) {
                first_spared[queue] = first_spared[queue].or(self.candidates[queue].take());
            }
            while let Some(holder) = self.take_candidate(queue) {
                if must_be_fair && !self.is_allowed(rules.fairness[0], sides, holder) {
                    first_spared[queue].get_or_insert(holder);
                } else if self.evict(holder) {
                    return true;
                } else {
                    break;
                }
            }
        }
        if rules.fairness.len() == 1 {
            return false;
        }
        self.candidates = first_spared;
        self.spent.fill(false);
        while let Some(queue) = self.next_queue()
            && let Some(holder) = self.candidates[queue].take()
        {
            if self.is_allowed(FairRule::BelowInitialShare, self.sides(queue), holder) && self.evict(holder) {
                return true;
            }
        }
        false
    }

    fn take_candidate(&mut self, queue: usize) -> Option<&'h Holder> {
        let holder = self.candidates[queue]?;
        let later = self.holders[queue].range((Bound::Excluded(holder.seat), Bound::Unbounded)).map(|(_, own)| own);
        self.candidates[queue] = self.claim.reaches(later, policy_towards(self.pools.rules, self.claim, queue)).next();
        Some(holder)
    }

    /// Of the lowest cohort that both are in: the claim's child, and this queue's.
    fn sides(&self, queue: usize) -> (usize, usize) {
        let rules = self.pools.rules;
        let side = |of: usize, against: usize| {
            let is_apart = |node: &usize| rules.ancestry(against).all(|above| above != *node);
            rules.ancestry(of).take_while(is_apart).last().unwrap_or(of)
        };
        (side(self.claim.queue, queue), side(queue, self.claim.queue))
    }

    fn is_allowed(&mut self, rule: FairRule, (own, theirs): (usize, usize), victim: &Holder) -> bool {
        let claimed = self.pools.share(own);
        if rule == FairRule::BelowInitialShare {
            return claimed < self.pools.share(theirs);
        }
        self.pools.remove(victim.seat.queue, &victim.charges);
        let left = self.pools.share(theirs);
        self.pools.add(victim.seat.queue, &victim.charges);
        claimed <= left
    }

    /// Returns whether the claim fits then.
    fn evict(&mut self, holder: &'h Holder) -> bool {
        self.pools.remove(holder.seat.queue, &holder.charges);
        self.victims.push(holder);
        self.pools.remove(self.claim.queue, self.claim.charges);
        let fits = self.claim.fits(self.pools, true);
        self.pools.add(self.claim.queue, self.claim.charges);
        fits
    }

    /// From the top, it follows the child with the largest share.
    fn next_queue(&mut self) -> Option<usize> {
        let (rules, own) = (self.pools.rules, self.claim.queue);
        let mut node = rules.root;
        while rules.nodes[node].height > 0 && !self.spent[rules.root] {
            let mut largest = None;
            for &child in &rules.nodes[node].children {
                let (is_cohort, first) = (rules.nodes[child].height > 0, self.candidates[child]);
                self.spent[child] = self.spent[child]
                    || !is_cohort && first.is_none()
                    || !self.pools.borrows(child, 0..rules.accounts.len()) && rules.ancestry(own).all(|up| up != child);
                if !self.spent[child] {
                    let order = (self.pools.share(child), is_cohort, child != own, first.map(|own| Reverse(own.seat)));
                    largest = largest.max(Some((order, child)));
                }
            }
            self.spent[node] = largest.is_none();
            node = largest.map_or(rules.root, |(_, child)| child);
        }
        (!self.spent[node] && self.candidates[node].is_some()).then_some(node)
    }
}

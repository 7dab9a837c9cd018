//! Fair sharing: whose turn it is, and whose work gives way.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::amount::Charge;
use super::floor::{Holder, Holders};
use super::line::Rank;
use super::policy::FairRule;
use super::pools::Pools;
use super::share::Share;
use super::victims::{Claim, put_back};
use crate::kueue::queue::Victims;

/// Lower goes first, among the children of one cohort.
pub type Standing = (bool, Share, Rank);

/// How a node would stand if it got these charges, which the queue in it asks for.
pub fn standing(pools: &mut Pools<'_>, node: usize, (queue, charges, rank): (usize, &[Charge], Rank)) -> Standing {
    pools.add(queue, charges);
    let standing = (pools.borrows(node, charges.iter().map(|charge| charge.account)), Share::of(pools, node), rank);
    pools.remove(queue, charges);
    standing
}

/// Empty if no eviction makes room.
pub fn victims<'h>(pools: &mut Pools<'_>, holders: &'h [Holders], claim: Claim<'_>) -> Vec<&'h Holder> {
    let (rules, policy) = (pools.rules, &pools.rules.nodes[claim.queue].policy);
    let reached = |node: usize| {
        let is_borrower =
            || pools.borrows(node, claim.contested.iter().copied()) && !rules.nodes[node].policy.is_stopped;
        let policy = match node {
            own if own == claim.queue => policy.preemption,
            _ if is_borrower() => policy.reclaim,
            _ => Victims::Never,
        };
        claim.reaches(&holders[node], policy).collect::<VecDeque<_>>()
    };
    if policy.reclaim == Victims::Never && reached(claim.queue).is_empty() {
        return Vec::new();
    }
    let candidates = (0..holders.len()).map(reached).collect();
    pools.add(claim.queue, claim.charges);
    let mut search = Search { pools, claim, candidates, spent: vec![false; holders.len()], victims: Vec::new() };
    let makes_room = search.run();
    let victims = search.victims;
    pools.remove(claim.queue, claim.charges);
    if makes_room {
        return claim.fewest(pools, victims, true);
    }
    put_back(pools, &victims);
    Vec::new()
}

/// The claim is in the pools meanwhile, so that shares are those that it would bring about.
struct Search<'s, 'r, 'h> {
    pools: &'s mut Pools<'r>,
    claim: Claim<'s>,
    /// By queue.
    candidates: Vec<VecDeque<&'h Holder>>,
    /// The nodes from which nothing more is taken.
    spent: Vec<bool>,
    victims: Vec<&'h Holder>,
}

impl<'h> Search<'_, '_, 'h> {
    fn run(&mut self) -> bool {
        let (rules, claim) = (self.pools.rules, self.claim);
        let takes_back_its_own = !self.pools.borrows(claim.queue, claim.contested.iter().copied());
        let mut spared = vec![VecDeque::new(); self.candidates.len()];
        while let Some(queue) = self.next_queue() {
            while let Some(holder) = self.candidates[queue].pop_front() {
                if queue != claim.queue && !takes_back_its_own && !self.is_allowed(rules.fairness[0], holder) {
                    spared[queue].push_back(holder);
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
        self.candidates = spared;
        self.spent.fill(false);
        while let Some(queue) = self.next_queue() {
            self.spent[queue] = true;
            let holder = self.candidates[queue][0];
            if self.is_allowed(FairRule::BelowInitialShare, holder) && self.evict(holder) {
                return true;
            }
        }
        false
    }

    /// It compares the two sides of the lowest cohort that both are in.
    fn is_allowed(&mut self, rule: FairRule, victim: &Holder) -> bool {
        let (rules, own, other) = (self.pools.rules, self.claim.queue, victim.seat.queue);
        let side = |of: usize, against: usize| {
            rules
                .ancestry(of)
                .take_while(|node| rules.ancestry(against).all(|above| above != *node))
                .last()
                .unwrap_or(of)
        };
        let (claimed, theirs) = (Share::of(self.pools, side(own, other)), side(other, own));
        if rule == FairRule::BelowInitialShare {
            return claimed < Share::of(self.pools, theirs);
        }
        self.pools.remove(other, &victim.charges);
        let left = Share::of(self.pools, theirs);
        self.pools.add(other, &victim.charges);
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
                let (is_cohort, first) = (rules.nodes[child].height > 0, self.candidates[child].front());
                self.spent[child] = self.spent[child]
                    || !is_cohort && first.is_none()
                    || !self.pools.borrows(child, 0..rules.accounts.len()) && rules.ancestry(own).all(|up| up != child);
                if !self.spent[child] {
                    let order =
                        (Share::of(self.pools, child), is_cohort, child != own, first.map(|own| Reverse(own.seat)));
                    largest = largest.max(Some((order, child)));
                }
            }
            self.spent[node] = largest.is_none();
            node = largest.map_or(rules.root, |(_, child)| child);
        }
        (!self.spent[node] && !self.candidates[node].is_empty()).then_some(node)
    }
}

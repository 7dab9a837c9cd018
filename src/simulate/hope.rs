//! A quick look at whether a bid could be served. In a long backlog nearly none can, and the full search is dear.

use super::amount::Charge;
use super::floor::{Floor, Seat};
use super::line::Head;
use super::need::{Choices, Offer};
use super::victims::may_evict;
use crate::kueue::queue::Victims;

/// What one queue's work may evict, with the floor as it is.
#[derive(Clone, Copy)]
pub struct Reach {
    queue: usize,
    /// Its own work can give way to this priority and higher.
    lowest_preemptor: i64,
    reclaims: bool,
    evicts_to_borrow: bool,
}

impl Reach {
    pub fn of(floor: &Floor<'_>, queue: usize) -> Self {
        let policy = &floor.pools.rules.nodes[queue].policy;
        let lowest = if policy.preemption == Victims::Never { None } else { floor.holders[queue].first_key_value() };
        let lowest_preemptor = lowest.map_or(i64::MAX, |(Seat { priority, .. }, _)| {
            priority.saturating_add((!may_evict(policy.preemption, *priority, *priority)).into())
        });
        Self {
            queue,
            lowest_preemptor,
            reclaims: policy.reclaim != Victims::Never,
            evicts_to_borrow: policy.evicts_to_borrow.is_some(),
        }
    }

    /// False only if the head could get no flavor.
    pub fn gives_hope(self, floor: &mut Floor<'_>, head: Head, choices: &Choices) -> bool {
        let may_preempt = head.priority() >= self.lowest_preemptor;
        let mut is_possible =
            |offer: &Offer| may_preempt || offer.charges.iter().all(|charge| self.may_get(floor, *charge));
        choices.iter().all(|offers| offers.iter().any(&mut is_possible))
    }

    /// False only if no eviction makes room for the charge.
    pub fn may_find_victims(self, floor: &mut Floor<'_>, priority: i64, charge: Charge) -> bool {
        priority >= self.lowest_preemptor || self.may_reclaim(floor, charge)
    }

    /// Without evicting its own work.
    fn may_get(self, floor: &mut Floor<'_>, charge: Charge) -> bool {
        if floor.beyond_reach[self.queue]
            .is_some_and(|own| own.account == charge.account && own.amount <= charge.amount)
        {
            return false;
        }
        let may_get = floor.pools.fit(self.queue, &[charge]) || self.may_reclaim(floor, charge);
        if !may_get {
            floor.beyond_reach[self.queue] = Some(charge);
        }
        may_get
    }

    fn may_reclaim(self, floor: &mut Floor<'_>, charge: Charge) -> bool {
        self.reclaims
            && match floor.pools.rules.fairness[..] {
                [] => self.evicts_to_borrow || floor.pools.source(self.queue, charge).1,
                _ => self.would_have_smaller_share(floor, charge),
            }
    }

    /// Than some node beside its queue, or beside a cohort above that. Both of fair sharing's rules ask for at least this.
    fn would_have_smaller_share(self, floor: &mut Floor<'_>, charge: Charge) -> bool {
        let rules = floor.pools.rules;
        rules.ancestry(self.queue).zip(rules.ancestry(self.queue).skip(1)).any(|(side, cohort)| {
            let largest = floor.largest_share_in(cohort);
            floor.pools.add(self.queue, &[charge]);
            let is_smaller = floor.pools.share(side) <= largest || !floor.pools.borrows(self.queue, [charge.account]);
            floor.pools.remove(self.queue, &[charge]);
            is_smaller
        })
    }
}

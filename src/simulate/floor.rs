//! The work that holds quota.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::amount::{Charge, Charges};
use super::pools::Pools;
use super::rules::Rules;
use super::share::Share;

/// Lower is evicted first: the lowest priority, and then what started last. Within one second, Kueue goes by chance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seat {
    pub priority: i64,
    pub since: Reverse<i64>,
    /// Counts the starts.
    pub turn: Reverse<usize>,
    pub piece: usize,
    pub queue: usize,
}

#[derive(Clone, Debug)]
pub struct Holder {
    pub seat: Seat,
    pub submitted: i64,
    pub until: i64,
    pub charges: Charges,
}

pub type Holders = BTreeMap<Seat, Holder>;

pub struct Floor<'r> {
    pub pools: Pools<'r>,
    /// By queue.
    pub holders: Vec<Holders>,
    /// By cohort, until anything changes.
    largest_shares: BTreeMap<usize, Share>,
    /// By queue, a charge that it could neither fit nor take from others. Nor can it a larger one, until quota is given back.
    pub beyond_reach: Vec<Option<Charge>>,
}

impl Holder {
    pub fn uses_any(&self, accounts: &[usize]) -> bool {
        self.charges.iter().any(|charge| accounts.contains(&charge.account))
    }
}

impl<'r> Floor<'r> {
    pub fn new(rules: &'r Rules, era: usize) -> Self {
        Self {
            pools: Pools::new(rules, era),
            holders: vec![Holders::new(); rules.nodes.len()],
            largest_shares: BTreeMap::new(),
            beyond_reach: vec![None; rules.nodes.len()],
        }
    }

    pub fn add(&mut self, holder: Holder) {
        // With fair sharing, the larger share of one queue can let another evict.
        if !self.pools.rules.fairness.is_empty() {
            self.forget();
        }
        self.pools.add(holder.seat.queue, &holder.charges);
        self.holders[holder.seat.queue].insert(holder.seat, holder);
    }

    pub fn remove(&mut self, seat: Seat) -> Option<Holder> {
        let holder = self.holders[seat.queue].remove(&seat)?;
        self.forget();
        self.pools.remove(seat.queue, &holder.charges);
        Some(holder)
    }

    fn forget(&mut self) {
        self.largest_shares.clear();
        self.beyond_reach.fill(None);
    }

    /// Among its children.
    pub fn largest_share_in(&mut self, cohort: usize) -> Share {
        let shares = self.pools.rules.nodes[cohort].children.iter().map(|child| self.pools.share(*child));
        *self.largest_shares.entry(cohort).or_insert_with(|| shares.max().unwrap_or_default())
    }

    /// A smaller quota evicts nothing.
    pub fn enter(&mut self, era: usize) {
        self.forget();
        self.pools = Pools::new(self.pools.rules, era);
        for holder in self.holders.iter().flat_map(Holders::values) {
            self.pools.add(holder.seat.queue, &holder.charges);
        }
    }
}

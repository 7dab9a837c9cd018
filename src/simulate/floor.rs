//! The work that holds quota.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::amount::Charges;
use super::pools::Pools;
use super::rules::Rules;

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
}

impl Holder {
    pub fn uses_any(&self, accounts: &[usize]) -> bool {
        self.charges.iter().any(|charge| accounts.contains(&charge.account))
    }
}

impl<'r> Floor<'r> {
    pub fn new(rules: &'r Rules, era: usize) -> Self {
        Self { pools: Pools::new(rules, era), holders: vec![Holders::new(); rules.nodes.len()] }
    }

    pub fn add(&mut self, holder: Holder) {
        self.pools.add(holder.seat.queue, &holder.charges);
        self.holders[holder.seat.queue].insert(holder.seat, holder);
    }

    pub fn remove(&mut self, seat: Seat) -> Option<Holder> {
        let holder = self.holders[seat.queue].remove(&seat)?;
        self.pools.remove(seat.queue, &holder.charges);
        Some(holder)
    }

    /// A smaller quota evicts nothing.
    pub fn enter(&mut self, era: usize) {
        self.pools = Pools::new(self.pools.rules, era);
        for holder in self.holders.iter().flat_map(Holders::values) {
            self.pools.add(holder.seat.queue, &holder.charges);
        }
    }
}

//! The figure that fair sharing evens out.

use super::amount::{Charge, real};
use super::pools::Pools;

/// What a node borrows of the resource of which it borrows most, against what there is to borrow, by its weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Share {
    /// A node of weight 0 that borrows comes after all others.
    is_weightless: bool,
    /// The bits of a number that is not negative, which sort as it does.
    bits: u64,
}

impl Share {
    pub fn of(pools: &Pools<'_>, node: usize) -> Self {
        let rules = pools.rules;
        let Some(parent) = rules.nodes[node].parent else { return Self::default() };
        let ratio_of = |accounts: &Vec<usize>| {
            let borrowed: i64 =
                accounts.iter().map(|&account| pools.excess(node, Charge { account, amount: 0 }).max(0)).sum();
            let lendable = || accounts.iter().map(|account| pools.pool(parent, *account).reach).sum::<i64>();
            if borrowed > 0 && lendable() > 0 { real(borrowed) * 1000.0 / real(lendable()) } else { 0.0 }
        };
        let ratio = rules.by_resource.iter().map(ratio_of).fold(0.0, f64::max);
        match rules.nodes[node].weight {
            0.0 => Self { is_weightless: ratio > 0.0, bits: ratio.to_bits() },
            weight => Self { is_weightless: false, bits: (ratio / weight).to_bits() },
        }
    }
}

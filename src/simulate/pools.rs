//! What each node uses and has free. These are the sums of [`crate::quota::Tree`] on plain numbers, and a test keeps them equal.

use std::cell::Cell;

use super::amount::{Amount, Charge, real};
use super::rules::{Pool, Rules};
use super::share::Share;

pub struct Pools<'r> {
    pub rules: &'r Rules,
    quotas: &'r [Pool],
    used: Vec<Amount>,
    width: usize,
    /// By node, until its use changes.
    shares: Vec<Cell<Option<Share>>>,
}

impl<'r> Pools<'r> {
    pub fn new(rules: &'r Rules, era: usize) -> Self {
        let quotas = &rules.eras[era].pools;
        Self {
            rules,
            quotas,
            used: vec![0; quotas.len()],
            width: rules.accounts.len(),
            shares: vec![Cell::new(None); rules.nodes.len()],
        }
    }

    pub fn pool(&self, node: usize, account: usize) -> &Pool {
        &self.quotas[node * self.width + account]
    }

    /// A cohort's is what is drawn from it.
    pub fn used(&self, node: usize, account: usize) -> Amount {
        self.used[node * self.width + account]
    }

    pub fn add(&mut self, queue: usize, charges: &[Charge]) {
        for charge in charges {
            self.change(queue, charge.account, charge.amount);
        }
    }

    pub fn remove(&mut self, queue: usize, charges: &[Charge]) {
        for charge in charges {
            self.change(queue, charge.account, -charge.amount);
        }
    }

    /// What a node keeps back is used first, and only the rest is drawn from its cohort.
    fn change(&mut self, queue: usize, account: usize, mut amount: Amount) {
        for node in self.rules.ancestry(queue) {
            let cell = node * self.width + account;
            let (before, kept) = (self.used[cell], self.quotas[cell].kept);
            self.used[cell] += amount;
            self.shares[node].set(None);
            amount = (before + amount - kept).max(0) - (before - kept).max(0);
        }
    }

    /// What is left of the part that it never lends.
    pub fn spare(&self, node: usize, account: usize) -> Amount {
        (self.pool(node, account).kept - self.used(node, account)).max(0)
    }

    /// Borrowing included. It is negative where more is held than the quota allows.
    pub fn free(&self, node: usize, account: usize) -> Amount {
        let (pool, used) = (self.pool(node, account), self.used(node, account));
        match self.rules.nodes[node].parent {
            None => pool.nominal - used,
            Some(parent) => {
                (pool.nominal + pool.borrowing - used).min((pool.kept - used).max(0) + self.free(parent, account))
            }
        }
    }

    pub fn fit(&self, queue: usize, charges: &[Charge]) -> bool {
        charges.iter().all(|charge| charge.amount <= self.free(queue, charge.account))
    }

    /// How far it would be above its own quota with this on top.
    pub fn excess(&self, node: usize, Charge { account, amount }: Charge) -> Amount {
        self.used(node, account) + amount - self.pool(node, account).nominal
    }

    pub fn borrows(&self, node: usize, accounts: impl IntoIterator<Item = usize>) -> bool {
        accounts.into_iter().any(|account| self.excess(node, Charge { account, amount: 0 }) > 0)
    }

    pub fn share(&self, node: usize) -> Share {
        let share = self.shares[node].get().unwrap_or_else(|| self.work_out_share(node));
        self.shares[node].set(Some(share));
        share
    }

    fn work_out_share(&self, node: usize) -> Share {
        let Some(parent) = self.rules.nodes[node].parent else { return Share::default() };
        let ratio_of = |accounts: &Vec<usize>| {
            let borrowed: i64 =
                accounts.iter().map(|&account| self.excess(node, Charge { account, amount: 0 }).max(0)).sum();
            let lendable = || accounts.iter().map(|account| self.pool(parent, *account).reach).sum::<i64>();
            if borrowed > 0 && lendable() > 0 { real(borrowed) * 1000.0 / real(lendable()) } else { 0.0 }
        };
        Share::new(self.rules.by_resource.iter().map(ratio_of).fold(0.0, f64::max), self.rules.nodes[node].weight)
    }

    /// The height of the lowest node whose own quota has room for it, and whether that node lends to others.
    pub fn source(&self, queue: usize, mut charge: Charge) -> (usize, bool) {
        for node in self.rules.ancestry(queue) {
            if self.excess(node, charge) <= 0 {
                let node = &self.rules.nodes[node];
                return (node.height, node.parent.is_some());
            }
            charge.amount -= self.spare(node, charge.account);
        }
        (self.rules.nodes[self.rules.root].height, false)
    }
}

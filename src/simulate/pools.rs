//! What each node uses and has free. These are the sums of [`crate::quota::Tree`] on plain numbers, and a test keeps them equal.

use super::amount::{Amount, Charge};
use super::rules::{Pool, Rules};

pub struct Pools<'r> {
    pub rules: &'r Rules,
    quotas: &'r [Pool],
    used: Vec<Amount>,
    width: usize,
}

impl<'r> Pools<'r> {
    pub fn new(rules: &'r Rules, era: usize) -> Self {
        let quotas = &rules.eras[era].pools;
        Self { rules, quotas, used: vec![0; quotas.len()], width: rules.accounts.len() }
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

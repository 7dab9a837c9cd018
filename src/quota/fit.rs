//! Whether a demand fits a queue. Kueue gives it one flavor in each resource group that it draws on.

use super::account::{Account, Quota};
use super::demand::Demand;
use super::tree::{Balance, Group, NodeId, Tree, Usage};
use crate::base::Quantity;

/// Why a demand does not fit one of those groups.
#[derive(Debug)]
pub enum Misfit<'t> {
    /// It may use none of its flavors.
    NoFlavor,
    /// What keeps it out of each flavor that it may use.
    Short(Vec<Shortage<'t>>),
}

#[derive(Clone, Copy, Debug)]
pub struct Shortage<'t> {
    pub account: &'t Account,
    pub needed: Quantity,
    pub balance: Balance,
}

type FlavorQuotas = [(Account, Quota)];

impl Tree {
    /// With [`Usage::IDLE`], whether it can ever fit. `allows` tells the flavors that it may use.
    pub fn fit(
        &self,
        usage: &Usage,
        queue: NodeId,
        demand: &Demand,
        allows: impl Fn(&str) -> bool,
    ) -> Result<(), Misfit<'_>> {
        // Accelerators come last, and are what people want to hear of.
        for group in self.groups_for(queue, demand).rev() {
            let usable = usable(group, &allows);
            if usable.is_empty() {
                return Err(Misfit::NoFlavor);
            }
            let room = |account: &Account| {
                let pooled = |other: &&Account| {
                    other.resource == account.resource && (demand.is_divisible() || *other == account)
                };
                let accounts = usable.iter().copied().flatten().map(|(other, _)| other);
                accounts.filter(pooled).map(|other| self.free(usage, queue, other)).sum()
            };
            let shortages = usable.iter().map(|flavor| {
                let (account, _) =
                    flavor.iter().rev().find(|(account, _)| demand.of(&account.resource) > room(account))?;
                Some(Shortage {
                    account,
                    needed: demand.of(&account.resource),
                    balance: self.balance(usage, queue, account)?,
                })
            });
            // One flavor without a shortage is enough.
            if let Some(shortages) = shortages.collect() {
                return Err(Misfit::Short(shortages));
            }
        }
        Ok(())
    }

    /// How many more times the queue could hold the demand; `None` if nothing limits that.
    pub fn most_copies(
        &self,
        usage: &Usage,
        queue: NodeId,
        demand: &Demand,
        allows: impl Fn(&str) -> bool,
    ) -> Option<u128> {
        let copies = |(account, _): &(Account, Quota)| {
            self.free(usage, queue, account).nanos().checked_div(demand.of(&account.resource).nanos())
        };
        let in_flavor = |flavor: &FlavorQuotas| flavor.iter().filter_map(copies).min().unwrap_or_default();
        self.groups_for(queue, demand).map(|group| usable(group, &allows).into_iter().map(in_flavor).sum()).min()
    }

    /// The groups that the demand draws on, with accelerators last.
    pub fn groups_for(&self, queue: NodeId, demand: &Demand) -> impl DoubleEndedIterator<Item = &Group> {
        let is_asked = |(account, _): &(Account, Quota)| demand.of(&account.resource) > Quantity::ZERO;
        self.groups(queue).iter().filter(move |group| group.iter().take(1).flatten().any(is_asked))
    }
}

fn usable<'t>(group: &'t Group, allows: &impl Fn(&str) -> bool) -> Vec<&'t FlavorQuotas> {
    group.iter().map(Vec::as_slice).filter(|flavor| allows(flavor_name(flavor))).collect()
}

pub fn flavor_name(flavor: &FlavorQuotas) -> &str {
    flavor.first().map_or("", |(account, _)| &account.flavor)
}

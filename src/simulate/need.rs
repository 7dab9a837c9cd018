//! Work, and the ways in which its queue could hold it.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::HashMap;

use smallvec::SmallVec;

use super::amount::{self, Amount, Charge, Charges, ONE};
use super::line::Rank;
use super::rules::Rules;
use crate::base::Quantity;

/// Pieces are numbered in the order in which they were submitted.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub need: usize,
    pub user: usize,
    pub submitted: i64,
    /// How long it runs if it is left alone.
    pub seconds: i64,
    /// Its time limit, which all its runs count against.
    pub allowance: i64,
    /// The next piece is the same work at another size, and takes over from it.
    pub has_sequel: bool,
    /// It is meant to stay, so it lacks no time limit.
    pub is_model: bool,
}

/// All that Kueue goes by. Work that differs only in what its queue does not limit has the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Need {
    pub queue: usize,
    pub priority: i64,
    /// For caps and budgets, even if they are not limited.
    pub gpus: Amount,
    /// By resource.
    pub amounts: SmallVec<[(usize, Amount); 4]>,
    pub barred_flavors: SmallVec<[usize; 2]>,
}

/// One flavor of one group.
pub(super) struct Offer {
    pub charges: Charges,
    /// Of the flavor within its group.
    pub position: usize,
    pub is_last: bool,
}

/// For each group that a need draws on, the flavors that could ever hold it.
pub(super) type Choices = SmallVec<[Vec<Offer>; 1]>;

pub struct Needs {
    pub rules: Rules,
    pub(super) all: Vec<Need>,
    numbers: HashMap<Need, usize>,
    /// By era, and then by need.
    choices: Vec<OnceCell<Vec<Choices>>>,
}

impl Need {
    pub fn of(&self, resource: usize) -> Amount {
        self.amounts.iter().find(|(own, _)| *own == resource).map_or(0, |(_, amount)| *amount)
    }

    /// Of a piece that has it.
    pub fn rank(&self, piece: usize) -> Rank {
        (Reverse(self.priority), piece)
    }

    pub fn whole_gpus(&self) -> u64 {
        (self.gpus / ONE).unsigned_abs()
    }

    /// Whether the other fits wherever this one does.
    pub fn covers(&self, other: &Self) -> bool {
        self.gpus >= other.gpus
            && other.amounts.iter().all(|(resource, amount)| self.of(*resource) >= *amount)
            && other.barred_flavors.iter().all(|flavor| self.barred_flavors.contains(flavor))
    }
}

impl Needs {
    pub fn new(rules: Rules) -> Self {
        let choices = rules.eras.iter().map(|_| OnceCell::new()).collect();
        Self { rules, all: Vec::new(), numbers: HashMap::new(), choices }
    }

    /// Returns its number. `asked` gives the amount of a resource, and `allows` tells the flavors that it may have.
    pub fn add(
        &mut self,
        (queue, priority, gpus): (usize, i64, f64),
        asked: impl Fn(&str) -> Quantity,
        allows: impl Fn(&str) -> bool,
    ) -> usize {
        self.add_amounts(
            (queue, priority, gpus),
            |_, name| amount::of_quantity(name, asked(name)),
            |_, name| allows(name),
        )
    }

    /// Likewise, by the number and the name of each resource and flavor.
    pub(super) fn add_amounts(
        &mut self,
        (queue, priority, gpus): (usize, i64, f64),
        asked: impl Fn(usize, &str) -> Amount,
        allows: impl Fn(usize, &str) -> bool,
    ) -> usize {
        let rules = &self.rules;
        let amounts = rules.nodes[queue]
            .limited
            .iter()
            .map(|resource| (*resource, asked(*resource, &rules.resources[*resource])));
        let need = Need {
            queue,
            priority,
            gpus: amount::of_units("", gpus),
            amounts: amounts.filter(|(_, amount)| *amount > 0).collect(),
            barred_flavors: (0..rules.flavors.len())
                .filter(|flavor| !allows(*flavor, &rules.flavors[*flavor]))
                .collect(),
        };
        *self.numbers.entry(need).or_insert_with_key(|need| {
            for known in &mut self.choices {
                known.take();
            }
            self.all.push(need.clone());
            self.all.len() - 1
        })
    }

    pub(super) fn choices(&self, era: usize) -> &[Choices] {
        self.choices[era].get_or_init(|| self.all.iter().map(|need| self.offers(era, need)).collect())
    }

    /// With its whole tree idle.
    pub(super) fn fits(&self, era: usize, need: usize) -> bool {
        self.choices(era)[need].iter().all(|offers| !offers.is_empty())
    }

    /// Whether anything but other work could keep it from ever starting.
    pub(super) fn can_start(&self, need: usize) -> bool {
        let (own, rules) = (&self.all[need], &self.rules);
        let policy = &rules.nodes[own.queue].policy;
        (0..rules.eras.len()).any(|era| self.fits(era, need) && rules.eras[era].job_caps[own.queue] != Some(0))
            && policy.limits.gpu_per_user.is_none_or(|cap| own.whole_gpus() <= cap)
    }

    fn offers(&self, era: usize, need: &Need) -> Choices {
        let rules = &self.rules;
        if rules.nodes[need.queue].policy.is_stopped {
            return [Vec::new()].into();
        }
        let charges = |accounts: &[usize]| -> Charges {
            let all =
                accounts.iter().map(|own| Charge { account: *own, amount: need.of(rules.accounts[*own].resource) });
            all.filter(|charge| charge.amount > 0).collect()
        };
        let is_possible = |charge: &Charge| {
            let account = rules.accounts[charge.account];
            !account.is_held
                && !need.barred_flavors.contains(&account.flavor)
                && charge.amount <= rules.pool(era, need.queue, charge.account).reach
        };
        let drawn_on =
            rules.eras[era].groups[need.queue].iter().filter(|group| group.iter().any(|own| !charges(own).is_empty()));
        let offers = drawn_on.map(|group| {
            let all = group.iter().enumerate().map(|(position, accounts)| Offer {
                charges: charges(accounts),
                position,
                is_last: position + 1 == group.len(),
            });
            all.filter(|offer| offer.charges.iter().all(is_possible)).collect()
        });
        offers.collect()
    }
}

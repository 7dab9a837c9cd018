//! A cohort that declares more than exists shares the difference, so that it never admits what is not there.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::account::{Account, Quota};
use super::tree::{NodeId, Tree};
use crate::base::Quantity;

/// Accelerators that are counted together: a resource, in one flavor or in all.
#[derive(Clone, Copy)]
pub struct Supply<'a> {
    pub resource: &'a str,
    pub flavor: Option<&'a str>,
    pub most: u64,
    /// The queues that do not draw on it.
    pub exempt: &'a BTreeSet<String>,
}

impl Supply<'_> {
    pub fn includes(&self, account: &Account) -> bool {
        *account.resource == *self.resource && self.flavor.is_none_or(|flavor| *account.flavor == *flavor)
    }
}

/// How one cohort's quotas were cut.
pub struct Cut {
    pub cohort: NodeId,
    pub available: u64,
    pub portions: Vec<Portion>,
}

pub struct Portion {
    pub queue: NodeId,
    pub account: Account,
    pub declared: Quota,
    pub granted: u64,
}

impl Portion {
    /// The queue may borrow back what it lost, and keeps back as much as before.
    fn quota(&self) -> Quota {
        let Quota { nominal, borrowing, lending } = self.declared;
        let lost = Quantity::whole(nominal.floor() - self.granted);
        Quota {
            nominal: nominal - lost,
            borrowing: borrowing.map(|limit| limit + lost),
            lending: lending.map(|limit| limit - lost),
        }
    }
}

impl Tree {
    /// `taken` tells how much of the supply a cohort's former members still hold.
    pub fn cut_to(self, supply: Supply<'_>, taken: impl Fn(&str) -> u64) -> (Self, Vec<Cut>) {
        let mut claims: BTreeMap<(&str, NodeId), Vec<Portion>> = BTreeMap::new();
        for queue in
            self.queues().filter(|queue| self.cohort(*queue).is_some() && !supply.exempt.contains(self.name(*queue)))
        {
            for (account, quota) in self.quotas(queue) {
                if supply.includes(account) && !quota.is_unlimited(account) && quota.nominal.floor() > 0 {
                    let portion =
                        Portion { queue, account: account.clone(), declared: *quota, granted: quota.nominal.floor() };
                    claims.entry((self.name(self.root(queue)), self.root(queue))).or_default().push(portion);
                }
            }
        }
        let mut cuts = Vec::new();
        for ((name, cohort), mut portions) in claims {
            let declared: Vec<_> = portions.iter().map(|portion| portion.granted).collect();
            let available = supply.most.saturating_sub(taken(name));
            if declared.iter().sum::<u64>() > available {
                portions
                    .iter_mut()
                    .zip(apportion(&declared, available))
                    .for_each(|(portion, share)| portion.granted = share);
                cuts.push(Cut { cohort, available, portions });
            }
        }
        if cuts.is_empty() {
            return (self, cuts);
        }
        let portions = cuts.iter().flat_map(|cut| &cut.portions);
        (self.with_quotas(portions.map(|portion| (portion.queue, portion.account.clone(), portion.quota()))), cuts)
    }
}

/// Splits `available` in proportion to `weights`, by largest remainder. Earlier entries win ties.
fn apportion(weights: &[u64], available: u64) -> Vec<u64> {
    let total: u128 = weights.iter().copied().map(u128::from).sum::<u128>().max(1);
    let exact = |weight: &u64| u128::from(*weight) * u128::from(available);
    let mut shares: Vec<u64> =
        weights.iter().map(|weight| u64::try_from(exact(weight) / total).unwrap_or(*weight)).collect();
    let spare = available - shares.iter().sum::<u64>();
    let mut by_remainder: Vec<_> = weights.iter().zip(&mut shares).collect();
    by_remainder.sort_by_key(|(weight, _)| Reverse(exact(weight) % total));
    for ((_, share), _) in by_remainder.into_iter().zip(0..spare) {
        *share += 1;
    }
    shares
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::apportion;

    #[test]
    fn the_largest_remainder_gets_the_spare_gpu_and_the_first_wins_a_tie() {
        assert_eq!(apportion(&[6, 6], 8), [4, 4]);
        assert_eq!(apportion(&[4, 4, 4], 8), [3, 3, 2]);
        assert_eq!(apportion(&[1, 8, 3], 7), [0, 5, 2]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn shares_add_up_and_never_exceed_what_was_declared(weights in prop::collection::vec(1u64..1_000_000_000, 1..30), part in 0u64..100) {
            let available = weights.iter().sum::<u64>() * part / 100;
            let shares = apportion(&weights, available);
            prop_assert_eq!(shares.iter().sum::<u64>(), available);
            prop_assert!(shares.iter().zip(&weights).all(|(share, weight)| share <= weight));
        }
    }
}

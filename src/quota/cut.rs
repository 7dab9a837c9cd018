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
    /// The queues and cohorts whose quota stays as it is, and leaves that much less for the others.
    pub fixed: &'a BTreeSet<NodeId>,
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
    /// What its fixed members have, besides.
    pub fixed: u64,
    pub portions: Vec<Portion>,
}

pub struct Portion {
    pub holder: NodeId,
    pub account: Account,
    pub declared: Quantity,
    pub granted: u64,
}

impl Tree {
    /// Each tree of cohorts is cut as one. `taken` tells how much of the supply a root's former members still hold.
    pub fn cut_to(self, supply: Supply<'_>, taken: impl Fn(&str) -> u64) -> (Self, Vec<Cut>) {
        let mut claims: BTreeMap<_, Vec<Portion>> = BTreeMap::new();
        let mut fixed: BTreeMap<_, u64> = BTreeMap::new();
        let members =
            self.queues().filter(|queue| self.cohort(*queue).is_some() && !supply.exempt.contains(self.name(*queue)));
        for holder in members.chain(self.cohorts()) {
            let root = self.root(holder);
            for (account, quota) in self.quotas(holder) {
                let granted = quota.nominal.floor();
                if !supply.includes(account) || quota.is_unlimited(account) || granted == 0 {
                    continue;
                }
                if supply.fixed.contains(&holder) {
                    *fixed.entry(root).or_default() += granted;
                } else {
                    let portion = Portion { holder, account: account.clone(), declared: quota.nominal, granted };
                    claims.entry((self.name(root), root)).or_default().push(portion);
                }
            }
        }
        let mut cuts = Vec::new();
        for ((name, cohort), mut portions) in claims {
            let declared: Vec<_> = portions.iter().map(|portion| portion.granted).collect();
            let fixed = fixed.get(&cohort).copied().unwrap_or_default();
            let available = supply.most.saturating_sub(taken(name) + fixed);
            if declared.iter().sum::<u64>() > available {
                for (portion, share) in portions.iter_mut().zip(apportion(&declared, available)) {
                    portion.granted = share;
                }
                cuts.push(Cut { cohort, available, fixed, portions });
            }
        }
        if cuts.is_empty() {
            return (self, cuts);
        }
        let quotas = self.quotas_after(&cuts, supply.fixed);
        (self.with_quotas(quotas), cuts)
    }

    /// A holder and each cohort above it may borrow back what was lost, and keep back as much as before.
    fn quotas_after(&self, cuts: &[Cut], fixed: &BTreeSet<NodeId>) -> BTreeMap<(NodeId, Account), Quota> {
        let mut quotas = BTreeMap::new();
        for Portion { holder, account, declared, granted } in cuts.iter().flat_map(|cut| &cut.portions) {
            let lost = Quantity::whole(declared.floor() - granted);
            for node in self.ancestry(*holder).filter(|node| !fixed.contains(node)) {
                let Some((_, before)) = self.quotas(node).find(|(own, _)| own == account) else { continue };
                let quota: &mut Quota = quotas.entry((node, account.clone())).or_insert(*before);
                if node == *holder {
                    quota.nominal = quota.nominal - lost;
                }
                quota.borrowing = quota.borrowing.map(|limit| limit + lost);
                quota.lending = quota.lending.map(|limit| limit - lost);
            }
        }
        quotas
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

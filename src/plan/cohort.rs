//! A cohort that declares more GPUs than exist shares the difference, so that it never admits
//! GPUs that are not there.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Planner;
use super::ceiling::Ceiling;
use super::finding::{Field, Findings, Reason};
use super::render::Queues;
use crate::api::Quantity;
use crate::kueue::queue::{ClusterQueue, GPU_FLAVOR};
use crate::text;

struct Member<'a> {
    name: &'a str,
    declared: u64,
    queue: &'a mut ClusterQueue,
}

pub(super) fn share_difference(
    planner: &Planner<'_>,
    ceiling: &Ceiling,
    sets: [&mut Queues; 2],
    findings: &mut Findings,
) {
    let Some(available) = ceiling.capacity.at_most.finite() else { return };
    let resource = &ceiling.capacity.resource;
    let mut cohorts: BTreeMap<String, Vec<Member<'_>>> = BTreeMap::new();
    for (name, queue) in sets.into_iter().flat_map(|queues| &mut queues.cluster) {
        let quota = queue.spec.quota_mut(GPU_FLAVOR, resource).filter(|quota| !quota.is_unlimited());
        if let (Some(declared @ 1..), Some(cohort)) =
            (quota.map(|quota| quota.nominal_quota.floor()), queue.spec.cohort_name.clone())
        {
            cohorts.entry(cohort).or_default().push(Member { name, declared, queue });
        }
    }
    for (cohort, mut members) in cohorts {
        members.sort_by_key(|member| member.name);
        let declared: Vec<u64> = members.iter().map(|member| member.declared).collect();
        let total: u64 = declared.iter().sum();
        // A queue that is refused for its own quota needs no second finding.
        if total <= available || members.len() == 1 && !findings.refusals.is_empty() {
            continue;
        }
        let shares = apportion(&declared, available);
        let cuts = text::list(
            members
                .iter()
                .zip(&shares)
                .map(|(member, share)| format!("{} from {} to {share}", member.name, member.declared)),
        );
        let field = Field::queueing("clusterQueues");
        let message = format!(
            "{field} in cohort {} declare {total} GPUs together, more than the {available} that {} can provision, so their quotas are cut: {cuts}. \
             Each still reaches its declared quota by borrowing, but work above its share runs only on idle GPUs and never preempts; \
             lower the quotas to choose the shares yourself",
            text::name(&cohort),
            planner.cluster(),
        );
        findings.warn(Reason::GpuOvercommitted, &field, message);
        for (member, share) in members.iter_mut().zip(shares) {
            cut(member, share, resource);
        }
    }
}

fn cut(member: &mut Member<'_>, share: u64, resource: &str) {
    let Some(quota) = member.queue.spec.quota_mut(GPU_FLAVOR, resource).filter(|_| share < member.declared) else {
        return;
    };
    member.queue.declared.insert(GPU_FLAVOR.to_owned(), quota.clone());
    let cut = member.declared - share;
    quota.nominal_quota = Quantity::whole(share);
    quota.borrowing_limit = quota.borrowing_limit.map(|limit| Quantity::whole(limit.floor() + cut));
    quota.lending_limit = quota.lending_limit.map(|limit| Quantity::whole(limit.floor().saturating_sub(cut)));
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

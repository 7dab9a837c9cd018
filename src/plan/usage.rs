//! Checks quota against what is in use.

use super::planner::Planner;
use super::queues::Queues;
use super::{exposure, stranded};
use crate::base::{Quantity, text};
use crate::kueue::queue;
use crate::object::{Key, Kind};
use crate::quota::Balance;
use crate::settings::{Findings, Reason};

/// Warns of the queues whose admitted work holds more than they may now have, or is exposed. Returns those whose work counts.
pub fn check(planner: &Planner<'_>, wanted: &Queues, retained: &Queues, findings: &mut Findings) -> Vec<Key> {
    let mut overdrawn = Vec::new();
    let tree = planner.facts.tree(wanted.members().chain(retained.members()), wanted.cohort_members());
    let usage = planner.facts.usage(&tree);
    for queue in planner.settings.cluster_queues.iter().filter(|queue| wanted.cluster.contains_key(&queue.name)) {
        let Some(id) = tree.queue(&queue.name).filter(|id| tree.is_known(*id)) else { continue };
        for (account, used) in usage.accounts(id) {
            let field = queue.field.key("quota");
            let (flavor, resource) = (text::name(&account.flavor), text::name(&account.resource));
            let in_flavor = queue::in_flavor(&account.flavor);
            let root = tree.root(id);
            let is_cohort_overdrawn = || usage.of(root, account) > tree.pool(root, account).nominal;
            let message = match tree.balance(&usage, id, account) {
                Some(Balance { reach, quota, .. }) if used > reach => format!(
                    "{field}{} allows {reach} {resource}{in_flavor}, and admitted work holds {used}. Nothing is evicted; new work waits until enough of it ends",
                    if reach > quota.nominal { ", with all that it may borrow," } else { "" }
                ),
                Some(Balance { borrowed, .. }) if borrowed > Quantity::ZERO && is_cohort_overdrawn() => format!(
                    "{field} is exceeded by {borrowed} {resource}{in_flavor}, and cohort {} no longer has that much to lend. \
                     Nothing is evicted; new work in the cohort waits until enough of it ends",
                    text::name(tree.name(root))
                ),
                None if account.is_extended() && used > Quantity::ZERO => format!(
                    "{field} no longer lists flavor {flavor}, in which admitted work holds {used} {resource}. Nothing is evicted, \
                     but until that work ends it counts against no quota, so new pods may stay Pending"
                ),
                _ => continue,
            };
            findings.warn(Reason::UsageAboveQuota, &field, message);
            overdrawn.push(Key::cluster(Kind::ClusterQueue, &queue.name));
        }
    }
    stranded::warn(planner, wanted, &tree, findings);
    overdrawn.extend(exposure::warn(planner, wanted, &tree, &usage, findings));
    overdrawn
}

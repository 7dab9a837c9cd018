//! Queues that share less with their cohort than it seems. Kueue lends within a flavor, and a plain `gpu` is one of its own.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::text;
use crate::kueue::queue::GPU_FLAVOR;
use crate::object::Kind;
use crate::settings::{Findings, GpuQuota, GpuShare, Holder, Reason};

pub fn warn(shares: &[(Holder<'_>, &GpuShare)], findings: &mut Findings) {
    let lent = flavors_by_root(shares, |_, share| matches!(share.quota, GpuQuota::Exactly(1..)));
    let explicit = flavors_by_root(shares, |holder, _| holder.quota.is_explicit());
    for (queue, share) in
        shares.iter().filter(|(holder, _)| holder.kind == Kind::ClusterQueue && !holder.quota.is_explicit())
    {
        let others = |among: &BTreeMap<&str, BTreeSet<&str>>| {
            among.get(queue.root?).filter(|flavors| !flavors.contains(share.flavor.as_str())).map(text::list)
        };
        let problem = match share.quota {
            GpuQuota::Borrowed => others(&lent).map(|flavors| {
                format!("is not set, so the queue only borrows, but its cohort has only {flavors}; list one of those in quota.flavors, or set gpu to 0")
            }),
            // As after an import, when the next queue is written in the short form.
            GpuQuota::Exactly(1..) if share.flavor == GPU_FLAVOR => others(&explicit).map(|flavors| {
                format!("is a flavor of its own, which runs on any GPU node and shares no quota with the cohort's {flavors}; list one of those in quota.flavors")
            }),
            _ => None,
        };
        if let Some(problem) = problem {
            findings.warn(Reason::NothingToBorrow, &share.field, format!("{} {problem}", share.field));
        }
    }
}

fn flavors_by_root<'a>(
    shares: &[(Holder<'a>, &'a GpuShare)],
    counts: impl Fn(&Holder<'_>, &GpuShare) -> bool,
) -> BTreeMap<&'a str, BTreeSet<&'a str>> {
    let mut flavors: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (holder, share) in shares.iter().filter(|(holder, share)| counts(holder, share)) {
        if let Some(root) = holder.root {
            flavors.entry(root).or_default().insert(share.flavor.as_str());
        }
    }
    flavors
}

//! The whole cluster in a few figures: how many accelerators are held, by whom, and what is stuck.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::tally::Tally;
use super::viewer::Viewer;
use super::work::WhyReport;
use crate::base::Quantity;
use crate::explain::Why;
use crate::kueue::submission::Submission;

const MOST_HOLDERS: usize = 8;
const MOST_STUCK: usize = 5;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub gpu_used: Quantity,
    /// `None` if some queue has no limit, or the quota is out of sight.
    pub gpu_quota: Option<Quantity>,
    #[serde(flatten)]
    pub tally: Tally,
    /// The largest, as far as the reader may see them.
    pub holders: Vec<Holder>,
    pub held_by_others: Quantity,
    pub stuck_count: usize,
    pub first_stuck: Vec<WhyReport>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Holder {
    pub namespace: String,
    pub user: Option<String>,
    pub gpu: Quantity,
}

impl Summary {
    pub(super) fn of(viewer: Viewer<'_>, stuck: &[(&Submission, Why<'_>)]) -> Self {
        let scene = viewer.scene;
        let (facts, tree) = (scene.queues.facts, &scene.queues.tree);
        let mut held = BTreeMap::<_, Quantity>::new();
        for workload in &facts.workloads {
            let usage = workload.reservation.iter().flat_map(|own| &own.usage);
            for (_, amount) in usage.filter(|(account, _)| facts.is_accelerator(&account.resource)) {
                let user = scene.lineage.root(workload).and_then(|work| work.user.as_deref());
                *held.entry((&workload.namespace, user)).or_default() += *amount;
            }
        }
        let gpu_used = held.values().copied().sum();
        let mut holders: Vec<_> = held
            .into_iter()
            .filter(|((namespace, _), gpu)| viewer.reader.sees(namespace) && *gpu > Quantity::ZERO)
            .map(|((namespace, user), gpu)| Holder { namespace: namespace.clone(), user: user.map(str::to_owned), gpu })
            .collect();
        holders.sort_by_key(|holder| Reverse(holder.gpu));
        holders.truncate(MOST_HOLDERS);

        let quotas = tree.queues().chain(tree.cohorts()).flat_map(|id| tree.quotas(id));
        let quotas = quotas.filter(|(account, _)| facts.is_accelerator(&account.resource));
        let quota: Option<Quantity> =
            quotas.map(|(account, quota)| (!quota.is_unlimited(account)).then_some(quota.nominal)).sum();
        let first_stuck =
            stuck.iter().take(MOST_STUCK).map(|(work, why)| WhyReport::of(viewer, work.subject(), why, None));
        Self {
            gpu_used,
            gpu_quota: if tree.queues().next().is_some() { quota } else { None },
            tally: Tally::of(&facts.workloads.iter().map(|own| &**own).collect::<Vec<_>>(), viewer.now),
            held_by_others: gpu_used - holders.iter().map(|holder| holder.gpu).sum(),
            holders,
            stuck_count: stuck.len(),
            first_stuck: first_stuck.collect(),
        }
    }
}

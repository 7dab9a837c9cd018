//! The verdict on a spec, and what applying it would change.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use crate::api::status::{self, Capacity};
use crate::facts::Facts;
use crate::object::Manifest;
use crate::plan::changes::{self, Change};
use crate::plan::{Unchecked, Verdict};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanReport<'a> {
    pub verdict: &'static str,
    pub refusals: Vec<status::Finding>,
    pub warnings: Vec<status::Finding>,
    pub unchecked: Vec<Unchecked>,
    pub capacity: &'a Capacity,
    /// The rest is empty for a spec that is refused.
    #[serde(serialize_with = "bodies")]
    pub objects: &'a [Arc<Manifest>],
    pub kueue_configuration: Value,
    pub changes: Vec<Change>,
    pub next_quota_change: Option<Timestamp>,
}

impl<'a> PlanReport<'a> {
    pub fn of(verdict: &'a Verdict, facts: &Facts, knows_state: bool) -> Self {
        let (review, plan) = (verdict.review(), verdict.plan());
        let setup = plan.and_then(|plan| plan.desired.kueue.as_ref());
        let mut unchecked = review.unchecked.clone();
        if !knows_state {
            unchecked.push(Unchecked::State);
        }
        Self {
            verdict: if plan.is_some() { "Accepted" } else { "Refused" },
            refusals: review.findings.refusals.iter().map(Into::into).collect(),
            warnings: review.findings.warnings.iter().map(Into::into).collect(),
            unchecked,
            capacity: &review.capacity,
            objects: plan.map_or(&[], |plan| &plan.desired.queues),
            kueue_configuration: setup.map_or_else(|| json!({}), |setup| setup.configuration.keys(setup.version)),
            changes: plan.map(|plan| changes::of(plan, facts)).unwrap_or_default(),
            next_quota_change: plan.and_then(|plan| plan.desired.next_quota_change),
        }
    }
}

fn bodies<S: serde::Serializer>(manifests: &[Arc<Manifest>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(manifests.iter().map(|manifest| manifest.body()))
}

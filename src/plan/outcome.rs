//! A cluster as it would be once a plan is carried out, so that a change can be planned from a file.

use std::sync::Arc;

use kube::api::DynamicObject;
use serde_json::json;

use super::verdict::Plan;
use crate::api;
use crate::base::json::ValueExt;
use crate::facts::Facts;
use crate::kueue::live::Live;
use crate::kueue::{self, Setup};
use crate::object::{Manifest, defaults};
use crate::state::State;

pub struct Outcome {
    pub state: State,
    pub facts: Facts,
}

impl Outcome {
    pub(super) fn of(plan: Plan, before: &Facts) -> Self {
        let desired = &plan.desired;
        let mut facts = before.clone();
        for key in &desired.obsolete {
            facts.objects.remove(key);
        }
        let manager = desired.kueue.as_ref().map(Setup::manager_outline);
        let manifests = desired.queues.iter().chain(&desired.draining).map(AsRef::as_ref).chain(&manager);
        facts.objects.extend(manifests.filter_map(applied).map(|live| (live.key.clone(), Arc::new(live))));
        for (name, is_ours) in facts.crds.iter_mut().flatten() {
            *is_ours |= manager.is_some() && kueue::is_its_crd(name);
        }
        Self { state: State { decisions: *plan.next, capacity: plan.review.history }, facts }
    }
}

fn applied(manifest: &Manifest) -> Option<Live> {
    let mut body = manifest.stamped(None);
    // The API server's defaults show as old values, as in `stopPolicy None -> Hold`.
    for (name, default) in defaults(manifest.key.kind)["spec"].entries().filter(|(_, default)| default.is_string()) {
        if body["spec"][name].is_null() {
            body.merge(json!({"spec": {name: default}}));
        }
    }
    body.merge(json!({"metadata": {"managedFields": [{"manager": api::NAME}]}}));
    let object: DynamicObject = serde_json::from_value(body).ok()?;
    Some(Live::read(manifest.key.kind, &object, true))
}

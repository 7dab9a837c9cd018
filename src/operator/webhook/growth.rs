//! Judges one write that gives an elastic Job more pods.

use jiff::Timestamp;
use kube::core::admission::{AdmissionRequest, AdmissionResponse};

use crate::api::Integration;
use crate::cluster::Received;
use crate::kueue::submission::{self, Subject};
use crate::limits::growth;
use crate::operator::runtime::Context;

pub fn judge(context: &Context, request: AdmissionRequest<Received>) -> AdmissionResponse {
    let response = AdmissionResponse::from(&request);
    match objection(context, request) {
        Some(objection) => response.deny(objection),
        None => response,
    }
}

fn objection(context: &Context, request: AdmissionRequest<Received>) -> Option<String> {
    let Received(new) = request.object?;
    let job = Subject { kind: Integration::Job.kind(), namespace: request.namespace.as_ref()?, name: &request.name };
    let snapshot = context.store.snapshot().ok()?;
    growth::objection(&snapshot.facts, job, submission::pods_wanted(&new.data), Timestamp::now().as_second())
}

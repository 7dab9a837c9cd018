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
    let objection = || {
        let (Received(new), namespace) = (request.object?, request.namespace?);
        let job = Subject { kind: Integration::Job.kind(), namespace: &namespace, name: &request.name };
        let snapshot = context.store.snapshot().ok()?;
        growth::objection(&snapshot.facts, job, submission::pods_wanted(&new.data), Timestamp::now().as_second())
    };
    match objection() {
        Some(objection) => response.deny(objection),
        None => response,
    }
}

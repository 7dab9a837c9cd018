//! Changes an object on its way in.

use kube::core::admission::{AdmissionRequest, AdmissionResponse};
use serde_json::{Value, json};

use crate::base::json::ValueExt;
use crate::cluster::Received;

/// Lets the request through, with a merge patch on its object.
pub fn allow_with(request: &AdmissionRequest<Received>, patch: Value) -> AdmissionResponse {
    let before = json!(request.object);
    let mut after = before.clone();
    after.merge(patch);
    let response = || AdmissionResponse::from(request);
    response().with_patch(json_patch::diff(&before, &after)).unwrap_or_else(|_| response())
}

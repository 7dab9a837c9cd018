//! Closes the gate on a new Workload of held work. Left to the watch, that would race with its admission.

use kube::core::admission::{AdmissionRequest, AdmissionResponse};

use super::mutation::allow_with;
use crate::cluster::Received;
use crate::kueue::workload::Workload;
use crate::limits::gate;
use crate::operator::gate::standing;
use crate::operator::runtime::Context;

pub async fn close_if_held(context: &Context, request: &AdmissionRequest<Received>) -> AdmissionResponse {
    if let Some((Received(object), namespace)) = request.object.as_ref().zip(request.namespace.clone()) {
        // The pods of a large group would take too long. A hold on another of them is left to the watch.
        let workload = Workload { namespace, other_pods: Box::default(), ..Workload::read(object) };
        if let Some(patch) =
            standing(context, &workload).await.ok().and_then(|standing| gate::patch(&workload, standing))
        {
            return allow_with(request, patch);
        }
    }
    AdmissionResponse::from(request)
}

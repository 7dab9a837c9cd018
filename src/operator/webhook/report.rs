//! Answers a [QueueReport](crate::cluster::report).

use kube::core::admission::{AdmissionRequest, AdmissionResponse};
use serde_json::json;

use super::mutation::allow_with;
use crate::base::json::ValueExt;
use crate::cluster::Received;
use crate::cluster::report::{ANSWER, QUESTION};
use crate::explain::Access;
use crate::operator::runtime::Context;
use crate::view::{Question, Standpoint};

/// The API server has checked that the caller may ask in the request's namespace, and whether they may list everyone's Workloads.
pub fn answer(context: &Context, request: &AdmissionRequest<Received>, sees_all_names: bool) -> AdmissionResponse {
    let answer = || {
        let asked = serde_json::from_str(request.object.as_ref()?.0.data[QUESTION].text()).ok()?;
        let (question, snapshot) =
            (Question { namespace: request.namespace.clone()?, ..asked }, context.store.snapshot().ok()?);
        let standpoint = Standpoint {
            facts: &snapshot.facts,
            status: snapshot.addon.as_ref().map(|addon| &addon.status),
            access: Access::Cluster,
            unqueued_namespaces: context.config.installation.unqueued_namespaces(),
            sees_all_names,
            missing: None,
        };
        serde_json::to_string(&question.answer(standpoint)).ok()
    };
    allow_with(request, json!({ANSWER: answer()}))
}

//! Answers a [QueueReport](crate::cluster::report).

use jiff::Timestamp;
use kube::core::admission::{AdmissionRequest, AdmissionResponse};
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::runtime::Handle;

use super::experience::KeptExperience;
use super::mutation::allow_with;
use crate::base::json::ValueExt;
use crate::base::text;
use crate::cluster::report::{ANSWER, QUESTION};
use crate::cluster::{Received, record};
use crate::explain::Access;
use crate::operator::runtime::Context;
use crate::view::{PastQuestion, Question, Standpoint};

/// An answer passes through the API server, and all of it is in the operator's memory.
const MOST_RUNS: usize = 10_000;

/// `None` unless it is of that type.
pub fn question<T: DeserializeOwned>(request: &AdmissionRequest<Received>) -> Option<T> {
    serde_json::from_str(request.object.as_ref()?.0.data[QUESTION].text()).ok()
}

/// It blocks, since reading a year of runs takes seconds of thought between its requests.
pub fn answer_about_past(
    context: &Context,
    request: &AdmissionRequest<Received>,
    question: &PastQuestion,
    sees_all_names: bool,
) -> AdmissionResponse {
    let only_namespace = (!sees_all_names).then(|| request.namespace.as_deref().unwrap_or_default());
    let home = &context.config.namespace;
    let now = Timestamp::now().as_second();
    let answer =
        Handle::current().block_on(record::answer(&context.client, home, question, only_namespace, MOST_RUNS, now));
    allow_with(request, json!({ANSWER: serde_json::to_string(&answer.map_err(|error| text::causes(&error))).ok()}))
}

/// The API server has checked that the caller may ask in the request's namespace, and whether they may list everyone's Workloads.
pub fn answer(
    context: &Context,
    request: &AdmissionRequest<Received>,
    kept: &mut KeptExperience,
    sees_all_names: bool,
) -> AdmissionResponse {
    let mut answer = || {
        let question = Question { namespace: request.namespace.clone()?, ..question(request)? };
        let snapshot = context.store.snapshot().ok()?;
        let wants_estimates = question.wants_estimates(&snapshot.facts, Timestamp::now().as_second());
        if wants_estimates {
            Handle::current().block_on(kept.refresh(context, &snapshot));
        }
        let standpoint = Standpoint {
            experience: wants_estimates.then_some(&kept.experience),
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

//! Work on its way in: it gets its submitter and its time limit, unless its queue's limits deny it.

use kube::core::admission::{AdmissionRequest, AdmissionResponse};
use serde_json::json;

use super::mutation::allow_with;
use super::submitter;
use crate::api::Integration;
use crate::base::json::ValueExt;
use crate::cluster::Received;
use crate::kueue::TIME_LIMIT_LABEL;
use crate::kueue::submission::{CRON_JOB, Submission, job_template};
use crate::limits::entry;
use crate::operator::runtime::Context;

/// `is_trusted` says that the caller may create this kind in every namespace, as controllers may and tenants may not.
pub async fn admit(context: &Context, request: &AdmissionRequest<Received>, is_trusted: bool) -> AdmissionResponse {
    let mut patch = json!({});
    match time_limit(context, request, is_trusted) {
        Err(denial) => return AdmissionResponse::from(request).deny(denial),
        // Each of its Jobs gets the limit of its own day.
        Ok(Some(seconds)) if request.kind.kind != CRON_JOB => {
            patch = json!({"metadata": {"labels": {TIME_LIMIT_LABEL: seconds.to_string()}}});
        }
        Ok(_) => {}
    }
    if let Some(stamp) = submitter::stamp(context, request, is_trusted).await {
        patch["metadata"]["annotations"] = stamp;
    }
    if patch.entries().next().is_none() { AdmissionResponse::from(request) } else { allow_with(request, patch) }
}

fn time_limit(
    context: &Context,
    request: &AdmissionRequest<Received>,
    is_trusted: bool,
) -> Result<Option<i64>, String> {
    let read = |object: &Option<Received>| {
        let Received(object) = object.as_ref()?;
        if request.kind.kind != CRON_JOB {
            return Submission::of_any_kind(object);
        }
        Some(Submission::read(Integration::Job, &job_template(object)?))
    };
    // What a controller makes of queued work, here or in the cluster that sends it, was judged with that.
    let is_judged = |work: &Submission| is_trusted && (work.parent.is_some() || work.prebuilt_workload.is_some());
    let Some(work) = read(&request.object).filter(|work| !is_judged(work)) else { return Ok(None) };
    let (Some(namespace), Some(local_queue)) = (&request.namespace, &work.queue) else { return Ok(None) };
    let Some((mut snapshot, queue)) = context.store.around_queue(namespace, local_queue) else { return Ok(None) };
    let classes = work.pod_priority_classes.iter().filter_map(|name| context.store.get("PriorityClass", "", name));
    snapshot.facts.pod_priority_classes.extend(classes);
    entry::review(&snapshot.facts, &queue.key.name, &work, read(&request.old_object).as_ref())
}

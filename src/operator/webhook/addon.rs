//! Judges one write to the add-on.

use kube::core::admission::{AdmissionRequest, AdmissionResponse};

use crate::api::Addon;
use crate::base::text;
use crate::cluster::Received;
use crate::operator::runtime::Context;
use crate::plan;
use crate::settings::Finding;

const MOST_DENIALS: usize = 20;
/// The API server cuts every warning short once they pass 4 KiB together.
const WARNING_BYTES: usize = 3900;

pub fn judge(context: &Context, request: AdmissionRequest<Received>) -> AdmissionResponse {
    let mut response = AdmissionResponse::from(&request);
    let Some(addon) = request.object.map(|Received(object)| Addon::from(object)) else { return response };
    // Finalizers and annotations must stay writable on an add-on that is refused.
    let is_unchanged = request
        .old_object
        .map(|Received(object)| Addon::from(object))
        .is_some_and(|old| old.document == addon.document);
    if is_unchanged && !request.dry_run {
        return response;
    }

    // Without current facts, the spec is judged alone and status has the last word.
    let snapshot = context.store.snapshot().unwrap_or_default();
    let verdict =
        plan::plan(&addon.document, snapshot.inputs(&context.config.installation, |key| addon.is_annotated(key)));
    let review = verdict.review();

    // One commit may raise a node pool and a quota together, and the add-on may be applied first.
    let denies_any_refusal =
        context.config.is_webhook_strict && !review.options.is_dry_run && review.unchecked.is_empty();
    let is_denied = |finding: &&Finding| !is_unchanged && (denies_any_refusal || finding.reason.is_fault_of_spec());
    let (denied, deferred): (Vec<_>, Vec<_>) = review.findings.refusals.iter().partition(is_denied);
    let deferred = deferred.iter().map(|finding| format!("the add-on will be Refused: {finding}"));
    response.warnings =
        Some(within_budget(deferred.chain(review.findings.warnings.iter().map(ToString::to_string)).collect()));
    if denied.is_empty() {
        return response;
    }
    let mut lines: Vec<_> = denied.iter().take(MOST_DENIALS).map(ToString::to_string).collect();
    if denied.len() > MOST_DENIALS {
        lines.push(more(denied.len() - MOST_DENIALS));
    }
    response.deny(lines.join("\n"))
}

fn within_budget(mut warnings: Vec<String>) -> Vec<String> {
    let ends = warnings.iter().scan(0, |used, warning| {
        *used += warning.len();
        Some(*used)
    });
    let fitting = ends.take_while(|used| *used <= WARNING_BYTES).count();
    let left_out = warnings.split_off(fitting).len();
    if left_out > 0 {
        warnings.push(more(left_out));
    }
    warnings
}

fn more(count: usize) -> String {
    format!("{}; wq plan lists them all", text::count(count, "more finding"))
}

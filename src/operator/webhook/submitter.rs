//! Stamps work with who submitted it. Kubernetes keeps no record of that.

use kube::ResourceExt;
use kube::api::DynamicObject;
use kube::core::admission::AdmissionRequest;
use serde_json::{Value, json};

use crate::api::SUBMITTED_BY;
use crate::cluster::{Received, lookup};
use crate::kueue::{QUEUE_LABEL, submission};
use crate::operator::runtime::Context;

/// A merge patch of its annotations, unless they are right as they are.
pub async fn stamp(context: &Context, request: &AdmissionRequest<Received>, is_trusted: bool) -> Option<Value> {
    let Received(new) = request.object.as_ref()?;
    let user = match (&request.old_object, submission::controller(&new.metadata)) {
        (Some(Received(old)), _) if stamp_of(old).is_some() || names_queue(old) => stamp_of(old),
        (_, Some(owner)) if is_trusted && let Some(resource) = lookup::resource_of_kind(&owner.kind) => {
            let namespace = request.namespace.as_deref().unwrap_or_default();
            match lookup::find(&context.client, &resource, namespace, &owner.name).await {
                Ok(Some(found)) if found.uid().as_ref() == Some(&owner.uid) => stamp_of(&found),
                _ => None,
            }
        }
        _ => request.user_info.username.clone(),
    };
    (user != stamp_of(new)).then(|| json!({SUBMITTED_BY: user}))
}

fn stamp_of(object: &DynamicObject) -> Option<String> {
    object.annotations().get(SUBMITTED_BY).cloned()
}

/// If such work has no stamp, it came while the operator was down, and whoever edits it did not submit it.
fn names_queue(object: &DynamicObject) -> bool {
    object.labels().contains_key(QUEUE_LABEL)
        || object.data["spec"]["jobTemplate"]["metadata"]["labels"][QUEUE_LABEL].is_string()
}

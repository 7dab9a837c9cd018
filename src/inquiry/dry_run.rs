//! Has the API server judge a draft and fill in its defaults, for someone who may create it.

use axum::http::Request;
use axum::http::header::CONTENT_TYPE;
use kube::api::{DynamicObject, ObjectMeta};
use kube::{Client, Resource};
use serde_json::json;

use crate::api::Integration;
use crate::base::text;
use crate::cluster::{call, lookup};
use crate::view::Draft;

pub async fn try_out(client: &Client, namespace: &str, mut draft: Draft) -> Draft {
    let template = draft.work.data.pointer("/spec/template").and_then(|pod| serde_json::from_value(pod.clone()).ok());
    match create(client, namespace, draft.integration, draft.work.clone()).await {
        Ok(Some(created)) => draft.work = created,
        Ok(None) => {}
        Err(words) => draft.rejection = Some(words),
    }
    // A namespace's ResourceQuota, LimitRange and security level apply to pods alone.
    if let Some(pod) = template {
        match create(client, namespace, Integration::Pod, pod).await {
            Ok(Some(mut created)) => {
                if let Some(spec) = draft.work.data.pointer_mut("/spec/template/spec") {
                    *spec = created.data["spec"].take();
                }
            }
            Ok(None) => {}
            Err(words) => draft.pod_rejection = Some(words),
        }
    }
    draft
}

/// `None` if the API server has not judged it. The error is its verdict against it.
async fn create(
    client: &Client,
    namespace: &str,
    integration: Integration,
    object: DynamicObject,
) -> Result<Option<DynamicObject>, String> {
    let resource = lookup::resource(integration);
    let mut fresh = DynamicObject::new("", &resource).data(object.data);
    // Work of its name may exist already.
    let (labels, annotations) = (object.metadata.labels, object.metadata.annotations);
    fresh.metadata =
        ObjectMeta { generate_name: Some("dry-run-".to_owned()), labels, annotations, ..ObjectMeta::default() };
    // kubectl is strict too, and kube has no such option for a create.
    let path = DynamicObject::url_path(&resource, Some(namespace)) + "?dryRun=All&fieldValidation=Strict";
    let request = Request::post(path).header(CONTENT_TYPE, "application/json").body(json!(fresh).to_string().into());
    let Ok(request) = request else { return Ok(None) };
    match call("try it", client.request(request)).await {
        Ok(created) => Ok(Some(created)),
        Err(error) => {
            let words = std::error::Error::source(&error).map(text::causes).unwrap_or_default();
            let is_verdict =
                matches!(error.code(), Some(400 | 403 | 404 | 422)) && !words.contains("cannot create resource");
            if is_verdict { Err(words) } else { Ok(None) }
        }
    }
}

//! One piece of work, and what has made it, fresh from the API server.

use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, ObjectMeta, TypeMeta};
use kube::{Api, Client};

use super::received::Received;
use super::request::{CallError, call};
use crate::api::Integration;
use crate::api::spec::K8sClusterAddon;
use crate::facts::DEEPEST;
use crate::kueue::submission::{self, CRON_JOB, Submission};
use crate::kueue::workload::Workload;

pub fn addon_resource() -> ApiResource {
    ApiResource::erase::<K8sClusterAddon>(&())
}

pub fn resource(integration: Integration) -> ApiResource {
    let (group, version, kind) = integration.gvk();
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
}

/// Of any kind that is queued, or that makes what is.
pub fn resource_of_kind(kind: &str) -> Option<ApiResource> {
    let group = match kind {
        CRON_JOB => "batch",
        "ReplicaSet" => "apps",
        _ => return Integration::of_kind(kind).map(resource),
    };
    Some(ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind)))
}

/// It lists by name, since whoever may see work may list it, and not all of them may get it.
pub async fn find(
    client: &Client,
    resource: &ApiResource,
    namespace: &str,
    name: &str,
) -> Result<Option<DynamicObject>, CallError> {
    let api: Api<Received> = Api::namespaced_with(client.clone(), namespace, resource);
    let params = ListParams::default().fields(&format!("metadata.name={name}"));
    let found = match call(format!("list {} in namespace {namespace}", resource.plural), api.list(&params)).await {
        Err(error) if error.is_not_found() => return Ok(None),
        listed => listed?.items.pop(),
    };
    Ok(found.map(|Received(object)| DynamicObject {
        types: Some(TypeMeta { api_version: resource.api_version.clone(), kind: resource.kind.clone() }),
        metadata: ObjectMeta { managed_fields: None, ..object.metadata },
        data: object.data,
    }))
}

/// The work, and then each of its owners, as far as they exist and may be read.
pub async fn with_owners(
    client: &Client,
    integration: Integration,
    namespace: &str,
    name: &str,
) -> Result<Vec<DynamicObject>, CallError> {
    let mut chain = Vec::from_iter(find(client, &resource(integration), namespace, name).await?);
    while chain.len() < DEEPEST
        && let Some((integration, name)) = chain.last().and_then(|last| submission::parent(&last.metadata))
    {
        match find(client, &resource(integration), namespace, &name).await {
            Ok(Some(owner)) => chain.push(owner),
            Err(error) if !matches!(error.code(), Some(400 | 403)) => return Err(error),
            _ => break,
        }
    }
    Ok(chain)
}

/// What has made a Workload.
pub async fn makers(client: &Client, workload: &Workload) -> Result<Vec<Submission>, CallError> {
    let mut makers = Vec::new();
    for subject in workload.subjects() {
        let Some(integration) = Integration::of_kind(subject.kind) else { continue };
        makers.extend(with_owners(client, integration, subject.namespace, subject.name).await?);
    }
    // The watches have only what names a queue, and the two must agree.
    Ok(makers.iter().filter_map(Submission::of_any_kind).filter(|work| work.queue.is_some()).collect())
}

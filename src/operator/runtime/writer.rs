//! The operator's writes. Each answer goes into the store, so no write is made twice.

use futures::{StreamExt, stream};
use kube::api::{ApiResource, DeleteParams, DynamicObject, ObjectMeta, Patch, PatchParams, Preconditions};
use kube::{Api, Client};
use serde_json::{Value, json};
use tracing::info;

use super::leader::Tenure;
use crate::api::{self, Addon};
use crate::base::json::ValueExt;
use crate::cluster::lookup::addon_resource;
use crate::cluster::{Arrival, CallError, Received, Store, call};
use crate::kueue;
use crate::object::{Key, Manifest, Ownership, Stored, is_opened};

/// Eight at once gets most of what concurrency can give, without crowding the API server.
const CONCURRENCY: usize = 8;

#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub client: &'a Client,
    pub store: &'a Store,
    pub tenure: &'a Tenure,
}

fn apply_params() -> PatchParams {
    PatchParams::apply(api::NAME).force()
}

/// Runs every task, a few at a time, and returns the first error.
pub async fn each<T, F>(items: impl IntoIterator<Item = T>, task: impl FnMut(T) -> F) -> Result<(), CallError>
where
    F: Future<Output = Result<(), CallError>>,
{
    stream::iter(items).map(task).buffered(CONCURRENCY).fold(Ok(()), |first, next| async { first.and(next) }).await
}

impl Writer<'_> {
    pub fn api(self, resource: &ApiResource, namespace: &str) -> Api<Received> {
        match namespace {
            "" => Api::all_with(self.client.clone(), resource),
            namespace => Api::namespaced_with(self.client.clone(), namespace, resource),
        }
    }

    fn api_for(self, key: &Key) -> Api<Received> {
        self.api(&key.kind.resource(), &key.namespace)
    }

    /// Every write goes through here, so none is sent without the lease.
    pub async fn send<T>(
        self,
        action: impl Into<String>,
        write: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, CallError> {
        if self.tenure.is_held() {
            call(action, write).await
        } else {
            Err(CallError::Deposed { action: action.into() })
        }
    }

    /// Sets fields of an object's status, by a server-side apply.
    pub async fn apply_status(
        self,
        resource: &ApiResource,
        namespace: &str,
        name: &str,
        mut body: Value,
    ) -> Result<(), CallError> {
        body.merge(json!({"apiVersion": resource.api_version, "kind": resource.kind}));
        let api = self.api(resource, namespace);
        let action = format!("write the status of {} {name}", resource.kind);
        let Received(written) = self.send(action, api.patch_status(name, &apply_params(), &Patch::Apply(body))).await?;
        self.store.record(&written, Arrival::Written);
        Ok(())
    }

    pub async fn apply(self, manifest: &Manifest, live: Option<&Stored>) -> Result<(), CallError> {
        let key = &manifest.key;
        let body = manifest.stamped(live);
        if live.is_some_and(|live| is_opened(&live.body(), &body)) {
            let object = ObjectMeta { name: Some(key.name.clone()), ..ObjectMeta::default() };
            self.patch(&key.kind.resource(), &object, &Patch::Merge(json!({"spec": {"namespaceSelector": null}})))
                .await?;
        }
        self.apply_body(key, body).await
    }

    pub async fn apply_body(self, key: &Key, mut body: Value) -> Result<(), CallError> {
        body.merge(json!({"metadata": {"name": key.name}}));
        let api = self.api_for(key);
        let Received(applied) =
            self.send(format!("apply {key}"), api.patch(&key.name, &apply_params(), &Patch::Apply(body))).await?;
        self.store.record(&applied, Arrival::Applied);
        info!(object = %key, "applied");
        Ok(())
    }

    /// Deletes the object if, at that moment, it is one that we applied. With a `version`, only if it is still at that.
    pub async fn delete(self, key: &Key, version: Option<&str>) -> Result<(), CallError> {
        self.delete_with(key, version, DeleteParams::background()).await
    }

    pub async fn delete_with(self, key: &Key, version: Option<&str>, params: DeleteParams) -> Result<(), CallError> {
        let Some(live) = self.read_if_applied(key).await? else { return Ok(()) };
        if live.deletion_timestamp.is_some() {
            return Ok(());
        }
        let unchanged =
            Preconditions { uid: live.uid, resource_version: version.map(str::to_owned).or(live.resource_version) };
        let params = params.preconditions(unchanged);
        ignore_missing(self.send(format!("delete {key}"), self.api_for(key).delete(&key.name, &params)).await)?;
        info!(object = %key, "deleted");
        Ok(())
    }

    /// From the API server itself.
    pub async fn read(self, key: &Key) -> Result<Option<DynamicObject>, CallError> {
        let live = call(format!("read {key}"), self.api_for(key).get_opt(&key.name)).await?;
        Ok(live.map(|Received(object)| object))
    }

    /// Its metadata, from the API server itself.
    pub async fn read_if_applied(self, key: &Key) -> Result<Option<ObjectMeta>, CallError> {
        let live = call(format!("read {key}"), self.api_for(key).get_metadata_opt(&key.name)).await?;
        Ok(live.map(|live| live.metadata).filter(|metadata| Ownership::of(metadata) == Ownership::Applied))
    }

    /// Sends a merge patch that fails if the object has changed since it was read.
    pub async fn edit(self, resource: &ApiResource, object: &ObjectMeta, mut patch: Value) -> Result<(), CallError> {
        patch.merge(json!({"metadata": {"resourceVersion": object.resource_version}}));
        self.patch(resource, object, &Patch::Merge(patch)).await
    }

    pub async fn patch(
        self,
        resource: &ApiResource,
        object: &ObjectMeta,
        patch: &Patch<Value>,
    ) -> Result<(), CallError> {
        let name = object.name.as_deref().unwrap_or_default();
        let api = self.api(resource, object.namespace.as_deref().unwrap_or_default());
        let params = PatchParams { field_manager: Some(api::NAME.to_owned()), ..PatchParams::default() };
        let edited = self.send(format!("edit {} {name}", resource.kind), api.patch(name, &params, patch)).await;
        ignore_missing(edited.map(|Received(edited)| self.store.record(&edited, Arrival::Written)))
    }

    /// Lets go of an object that only Kueue's finalizers keep.
    pub async fn strip_kueue_finalizers(self, resource: &ApiResource, object: &ObjectMeta) -> Result<(), CallError> {
        let (stripped, kept): (Vec<_>, Vec<_>) =
            object.finalizers.iter().flatten().partition(|name| name.starts_with(kueue::PREFIX));
        if stripped.is_empty() {
            Ok(())
        } else {
            self.edit(resource, object, json!({"metadata": {"finalizers": kept}})).await
        }
    }

    pub async fn set_finalizer(self, addon: &Addon, is_wanted: bool) -> Result<(), CallError> {
        if addon.has_finalizer() == is_wanted {
            return Ok(());
        }
        let others =
            addon.metadata.finalizers.iter().flatten().map(String::as_str).filter(|name| *name != api::FINALIZER);
        let mut finalizers: Vec<_> = others.collect();
        if is_wanted {
            finalizers.push(api::FINALIZER);
        }
        self.edit(&addon_resource(), &addon.metadata, json!({"metadata": {"finalizers": finalizers}})).await
    }
}

pub fn ignore_missing<T>(result: Result<T, CallError>) -> Result<(), CallError> {
    match result {
        Err(error) if !error.is_not_found() => Err(error),
        _ => Ok(()),
    }
}

//! Blocking access to the API server as its administrator. Far cheaper than running kubectl.

use std::time::Instant;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt};
use kube::api::{ApiResource, DeleteParams, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::core::Request;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client};
use serde_json::{Value, json};

use crate::Sandbox;

/// Each object as it changes, with the time. A deleted one is `{"deleted": uid}`.
pub type Watch = std::sync::mpsc::Receiver<(Instant, Value)>;

pub async fn get_text(client: &Client, path: &str) -> Result<String> {
    Ok(client.request_text(http::Request::get(path).body(Vec::new())?).await?)
}

/// A Node. One with GPUs has the usual taint.
pub fn node(name: &str, gpus: u32) -> Value {
    let mut node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": {"capacity": {"cpu": "64", "memory": "512Gi"}}});
    if gpus > 0 {
        node["status"]["capacity"]["nvidia.com/gpu"] = gpus.to_string().into();
        node["spec"] = json!({"taints": [{"key": "nvidia.com/gpu", "value": "true", "effect": "NoSchedule"}]});
    }
    node
}

/// `kind` is `apiVersion/Kind`, such as `batch/v1/Job`.
fn resource(kind: &str) -> ApiResource {
    let (api_version, kind) = kind.rsplit_once('/').expect("an apiVersion and a kind");
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
}

fn request(kind: &str, namespace: Option<&str>) -> Request {
    Request::new(<DynamicObject as kube::Resource>::url_path(&resource(kind), namespace))
}

fn creation(object: &Value, is_dry_run: bool) -> Result<http::Request<Vec<u8>>> {
    let params = kube::api::PostParams { dry_run: is_dry_run, field_manager: Some("sandbox".to_owned()) };
    Ok(request(&kind_of(object), object["metadata"]["namespace"].as_str())
        .create(&params, serde_json::to_vec(object)?)?)
}

fn merge_patch(kind: &str, path: &str, change: &Value) -> Result<http::Request<Vec<u8>>> {
    let ((request, name), params) =
        (locate(kind, path), PatchParams { field_manager: Some("sandbox-edit".to_owned()), ..Default::default() });
    Ok(match change.get("status") {
        Some(_) => request.patch_subresource("status", name, &params, &Patch::Merge(change))?,
        None => request.patch(name, &params, &Patch::Merge(change))?,
    })
}

/// `path` is `namespace/name`, or a name alone.
fn locate<'a>(kind: &str, path: &'a str) -> (Request, &'a str) {
    let (namespace, name) = path.split_once('/').map_or((None, path), |(namespace, name)| (Some(namespace), name));
    (request(kind, namespace), name)
}

fn kind_of(object: &Value) -> String {
    format!("{}/{}", object["apiVersion"].as_str().unwrap_or_default(), object["kind"].as_str().unwrap_or_default())
}

impl Sandbox {
    /// Null if there is no such object.
    pub fn get(&self, kind: &str, path: &str) -> Result<Value> {
        let (request, name) = locate(kind, path);
        self.send_unless_missing(request.get(name, &Default::default())?)
    }

    /// In all namespaces. Empty if there is no such kind.
    pub fn list(&self, kind: &str) -> Result<Vec<Value>> {
        let list = self.send_unless_missing(request(kind, None).list(&Default::default())?)?;
        Ok(list["items"].as_array().cloned().unwrap_or_default())
    }

    pub fn create(&self, object: &Value, is_dry_run: bool) -> Result<Value> {
        self.send(creation(object, is_dry_run)?)
    }

    pub fn create_all(&self, objects: impl Iterator<Item = Value>) -> Result<()> {
        self.send_all(objects.map(|object| creation(&object, false)))
    }

    /// A forced server-side apply.
    pub fn apply(&self, object: &Value) -> Result<Value> {
        let (request, name) = (
            request(&kind_of(object), object["metadata"]["namespace"].as_str()),
            object["metadata"]["name"].as_str().unwrap_or_default(),
        );
        self.send(request.patch(name, &PatchParams::apply("sandbox").force(), &Patch::Apply(object))?)
    }

    /// A merge patch. One that holds a status goes to the status subresource.
    pub fn patch(&self, kind: &str, path: &str, change: &Value) -> Result<Value> {
        self.send(merge_patch(kind, path, change)?)
    }

    /// Each patch names its own cluster-scoped object.
    pub fn patch_all(&self, patches: impl Iterator<Item = Value>) -> Result<()> {
        self.send_all(
            patches.map(|patch| {
                merge_patch(&kind_of(&patch), patch["metadata"]["name"].as_str().unwrap_or_default(), &patch)
            }),
        )
    }

    /// Returns once what exists has been listed, and then yields each change.
    pub fn watch(&self, kind: &str) -> Watch {
        let (sender, changes) = std::sync::mpsc::channel();
        let mut events =
            watcher(Api::<DynamicObject>::all_with(self.client.clone(), &resource(kind)), watcher::Config::default())
                .boxed();
        self.runtime.block_on(async { while !matches!(events.next().await, Some(Ok(Event::InitDone))) {} });
        self.runtime.spawn(async move {
            while let Some(event) = events.next().await {
                let object = match event {
                    Ok(Event::Apply(object) | Event::InitApply(object)) => json!(object),
                    Ok(Event::Delete(object)) => json!({"deleted": object.metadata.uid}),
                    _ => continue,
                };
                if sender.send((Instant::now(), object)).is_err() {
                    return;
                }
            }
        });
        changes
    }

    pub fn delete(&self, kind: &str, path: &str) -> Result<()> {
        let (request, name) = locate(kind, path);
        self.send_unless_missing(request.delete(name, &DeleteParams::background())?).map(drop)
    }

    fn send(&self, request: http::Request<Vec<u8>>) -> Result<Value> {
        Ok(self.runtime.block_on(self.client.request(request))?)
    }

    fn send_all(&self, requests: impl Iterator<Item = Result<http::Request<Vec<u8>>>>) -> Result<()> {
        let send = |request| async { anyhow::Ok(self.client.request_text(request).await.map(drop)?) };
        self.runtime.block_on(futures::stream::iter(requests).try_for_each_concurrent(8, send))
    }

    fn send_unless_missing(&self, request: http::Request<Vec<u8>>) -> Result<Value> {
        match self.runtime.block_on(self.client.request(request)) {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(Value::Null),
            answer => Ok(answer?),
        }
    }
}

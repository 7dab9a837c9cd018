//! Blocking access to the API server as its administrator. Far cheaper than running kubectl.

use anyhow::Result;
use kube::Client;
use kube::api::{ApiResource, DeleteParams, GroupVersionKind, Patch, PatchParams};
use kube::core::Request;
use serde_json::{Value, json};

use crate::Sandbox;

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
fn request(kind: &str, namespace: Option<&str>) -> Request {
    let (api_version, kind) = kind.rsplit_once('/').expect("an apiVersion and a kind");
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
    Request::new(<kube::api::DynamicObject as kube::Resource>::url_path(&resource, namespace))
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
        let params = kube::api::PostParams { dry_run: is_dry_run, field_manager: Some("sandbox".to_owned()) };
        self.send(
            request(&kind_of(object), object["metadata"]["namespace"].as_str())
                .create(&params, serde_json::to_vec(object)?)?,
        )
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
    pub fn patch(&self, kind: &str, path: &str, patch: &Value) -> Result<Value> {
        let ((request, name), params) =
            (locate(kind, path), PatchParams { field_manager: Some("sandbox-edit".to_owned()), ..Default::default() });
        self.send(match patch.get("status") {
            Some(_) => request.patch_subresource("status", name, &params, &Patch::Merge(patch))?,
            None => request.patch(name, &params, &Patch::Merge(patch))?,
        })
    }

    pub fn delete(&self, kind: &str, path: &str) -> Result<()> {
        let (request, name) = locate(kind, path);
        self.send_unless_missing(request.delete(name, &DeleteParams::background())?).map(drop)
    }

    fn send(&self, request: http::Request<Vec<u8>>) -> Result<Value> {
        Ok(self.runtime.block_on(self.client.request(request))?)
    }

    fn send_unless_missing(&self, request: http::Request<Vec<u8>>) -> Result<Value> {
        match self.runtime.block_on(self.client.request(request)) {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(Value::Null),
            answer => Ok(answer?),
        }
    }
}

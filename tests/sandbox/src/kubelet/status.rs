//! What a kubelet tells the API server about a pod. It keeps trying while the API server is away.

use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::api::{DeleteParams, Patch, PatchParams, Preconditions};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use super::RETRY;

/// `state` is the first container's, if it has one worth telling.
pub async fn report(client: &Client, pod: &Pod, phase: &str, is_ready: bool, state: Option<Value>) {
    let ready = if is_ready { "True" } else { "False" };
    let conditions = ["Ready", "ContainersReady"]
        .map(|type_| json!({"type": type_, "status": ready, "lastTransitionTime": Time(Timestamp::now())}));
    let container = &pod.spec.as_ref().expect("a pod has a spec").containers[0];
    let state = state.unwrap_or_else(|| json!({"running": {}}));
    let mut replacement = json!({"running": null, "waiting": null, "terminated": null});
    replacement.as_object_mut().unwrap().extend(state.as_object().cloned().unwrap_or_default());
    let status = json!({"name": container.name, "image": container.image, "imageID": "", "ready": is_ready, "restartCount": 0, "state": replacement});
    let patch = Patch::Strategic(
        json!({"metadata": {"uid": pod.uid()}, "status": {"phase": phase, "conditions": conditions, "containerStatuses": [status]}}),
    );
    persist(|| async {
        pods(client, pod).patch_status(&pod.name_any(), &PatchParams::default(), &patch).await.map(drop)
    })
    .await;
}

pub fn terminated(code: i32, message: &str) -> Option<Value> {
    Some(
        json!({"terminated": {"exitCode": code, "reason": if code == 0 { "Completed" } else { "Error" }, "message": message}}),
    )
}

/// Completes the deletion of a pod whose processes have ended.
pub async fn remove(client: &Client, pod: &Pod) {
    let params =
        DeleteParams::default().grace_period(0).preconditions(Preconditions { uid: pod.uid(), resource_version: None });
    persist(|| async { pods(client, pod).delete(&pod.name_any(), &params).await.map(drop) }).await;
}

fn pods(client: &Client, pod: &Pod) -> Api<Pod> {
    Api::namespaced(client.clone(), &pod.namespace().unwrap_or_default())
}

async fn persist<F: Future<Output = kube::Result<()>>>(request: impl Fn() -> F) {
    loop {
        match request().await {
            Ok(()) => return,
            Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409 | 422) => return,
            Err(_) => tokio::time::sleep(RETRY).await,
        }
    }
}

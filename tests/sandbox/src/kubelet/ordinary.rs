//! Pods that run nothing. They become Ready at once, and those that do not restart then succeed.

use std::time::Duration;

use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::{Api, Client, ResourceExt};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::{RETRY, status};

/// An annotation that keeps a pod from becoming Ready.
pub const NEVER_READY: &str = "sandbox/never-ready";
/// An annotation that says how long a pod runs. Without it, a command `sleep N` says, or else it is 5.
pub const RUN_SECONDS: &str = "sandbox/run-seconds";
/// An annotation that keeps a deleted pod running for as long as it is there.
pub const NEVER_STOPS: &str = "sandbox/never-stops";

pub async fn run(client: Client, mut updates: watch::Receiver<Pod>) {
    let mut pod = updates.borrow_and_update().clone();
    while let Some((reason, message)) = fault(&client, &pod).await.filter(|_| !is_stopping(&pod)) {
        status::report(
            &client,
            &pod,
            "Pending",
            false,
            Some(json!({"waiting": {"reason": reason, "message": message}})),
        )
        .await;
        if let Ok(Err(_)) = tokio::time::timeout(10 * RETRY, updates.changed()).await {
            return;
        }
        tokio::time::sleep(RETRY).await;
        pod = updates.borrow_and_update().clone();
    }
    let started = Instant::now();
    status::report(&client, &pod, "Running", !pod.annotations().contains_key(NEVER_READY), None).await;

    while !is_stopping(&pod) {
        let end = run_time(&pod).and_then(|time| started.checked_add(time));
        tokio::select! {
            () = sleep_until(end.unwrap_or(started)), if end.is_some() => break,
            changed = updates.changed() => if changed.is_err() { return },
        }
        pod = updates.borrow_and_update().clone();
    }
    let (phase, code) = if pod.metadata.deletion_timestamp.is_some() { ("Failed", 143) } else { ("Succeeded", 0) };
    status::report(&client, &pod, phase, false, status::terminated(code, "")).await;
    if updates.wait_for(|pod| pod.metadata.deletion_timestamp.is_some()).await.is_ok() {
        status::remove(&client, &pod).await;
    }
}

fn is_stopping(pod: &Pod) -> bool {
    pod.metadata.deletion_timestamp.is_some() && !pod.annotations().contains_key(NEVER_STOPS)
}

/// What a kubelet would say of a first container that cannot start.
async fn fault(client: &Client, pod: &Pod) -> Option<(&'static str, String)> {
    let container = pod.spec.as_ref()?.containers.first()?;
    if let Some(image) = container.image.as_ref().filter(|image| image.ends_with(":missing")) {
        return Some(("ImagePullBackOff", format!("Back-off pulling image \"{image}\"")));
    }
    if container.command.as_ref().is_some_and(|command| command == &["false"]) {
        return Some(("CrashLoopBackOff", "back-off 10s restarting failed container".to_owned()));
    }
    let name = &container.env_from.as_ref()?.first()?.config_map_ref.as_ref()?.name;
    let found = Api::<ConfigMap>::namespaced(client.clone(), &pod.namespace()?).get(name).await;
    found.is_err().then(|| ("CreateContainerConfigError", format!("configmap \"{name}\" not found")))
}

fn run_time(pod: &Pod) -> Option<Duration> {
    let spec = pod.spec.as_ref().filter(|spec| spec.restart_policy.as_deref() != Some("Always"))?;
    let container = &spec.containers[0];
    let mut words = container.command.iter().chain(&container.args).flatten().flat_map(|part| part.split_whitespace());
    let slept = words.find(|word| *word == "sleep").and_then(|_| words.next());
    let seconds = pod.annotations().get(RUN_SECONDS).map(String::as_str).or(slept).unwrap_or("5");
    seconds.parse().ok().map(Duration::from_secs)
}

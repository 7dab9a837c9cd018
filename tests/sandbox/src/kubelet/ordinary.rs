//! Pods that run nothing. They become Ready at once, and those that do not restart then succeed.

use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::{Client, ResourceExt};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::status;

/// An annotation that keeps a pod from becoming Ready.
pub const NEVER_READY: &str = "sandbox/never-ready";
/// An annotation that says how long a pod runs. Without it, a command `sleep N` says, or else it is 5.
pub const RUN_SECONDS: &str = "sandbox/run-seconds";

pub async fn run(client: Client, mut updates: watch::Receiver<Pod>) {
    let started = Instant::now();
    let mut pod = updates.borrow_and_update().clone();
    status::report(&client, &pod, "Running", !pod.annotations().contains_key(NEVER_READY), None).await;

    while pod.metadata.deletion_timestamp.is_none() {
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

fn run_time(pod: &Pod) -> Option<Duration> {
    let spec = pod.spec.as_ref().filter(|spec| spec.restart_policy.as_deref() != Some("Always"))?;
    let container = &spec.containers[0];
    let mut words = container.command.iter().chain(&container.args).flatten().flat_map(|part| part.split_whitespace());
    let slept = words.find(|word| *word == "sleep").and_then(|_| words.next());
    let seconds = pod.annotations().get(RUN_SECONDS).map(String::as_str).or(slept).unwrap_or("5");
    seconds.parse().ok().map(Duration::from_secs)
}

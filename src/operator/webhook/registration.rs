//! What the operator fills in of the chart's webhooks: its certificate, and a random path for each.
//!
//! Any pod can reach the operator and claim to be the API server, which has no certificate of its own to show.
//! But only the API server and the cluster's admins can read the path. A webhook that failed closed would give
//! it away, in the error that its caller gets while the operator is down.

use k8s_openapi::ByteString;
use kube::api::{ObjectMeta, Patch};
use ring::digest::{SHA256, digest};
use serde_json::json;
use tracing::info;

use crate::base::secret;
use crate::cluster::own::{FORMER_ADMISSION, Webhook};
use crate::cluster::{CallError, Snapshot, Store};
use crate::operator::runtime::Context;

/// A slash and 128 bits in hexadecimal.
const PATH_LENGTH: usize = 33;

/// The first label of the name of the webhook that has this path.
pub fn hook_at(store: &Store, path: &str) -> Option<String> {
    let snapshot = store.partial_snapshot();
    // Comparing digests takes no longer for a guess that is partly right.
    let asked = digest(&SHA256, path.as_bytes());
    let is_asked = |hook: &Webhook| digest(&SHA256, hook.path.as_bytes()).as_ref() == asked.as_ref();
    let hook = snapshot.webhooks().find(|hook| has_secret_path(hook) && is_asked(hook))?;
    hook.name.split('.').next().map(str::to_owned)
}

fn has_secret_path(hook: &Webhook) -> bool {
    hook.path.len() == PATH_LENGTH
}

/// It patches and does not apply, so as to own no webhook as a whole. The chart could then never drop that one.
pub async fn keep(context: &Context, snapshot: &Snapshot, bundle: &str) -> Result<(), CallError> {
    for configuration in &snapshot.webhook_configurations {
        let has_path = |hook: &Webhook| has_secret_path(hook) || configuration.name == FORMER_ADMISSION;
        let stale = configuration.webhooks.iter().filter(|hook| hook.bundle != bundle || !has_path(hook));
        let filled = stale.map(|hook| {
            let path = if has_path(hook) { Some(hook.path.clone()) } else { random_path() };
            json!({"name": hook.name, "clientConfig": {"caBundle": ByteString(bundle.into()), "service": {"path": path}}})
        });
        let webhooks: Vec<_> = filled.collect();
        if !webhooks.is_empty() {
            let patch = json!({"metadata": {"resourceVersion": configuration.resource_version}, "webhooks": webhooks});
            let object = ObjectMeta { name: Some(configuration.name.clone()), ..ObjectMeta::default() };
            context.writer().patch(&configuration.kind.resource(), &object, &Patch::Strategic(patch)).await?;
            info!(kind = %configuration.kind, "registered the webhooks");
        }
    }
    Ok(())
}

fn random_path() -> Option<String> {
    secret::new().map(|secret| format!("/{secret}"))
}

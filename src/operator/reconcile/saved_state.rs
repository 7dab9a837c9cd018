//! Writes the state ConfigMap.

use k8s_openapi::ByteString;
use serde_json::json;
use tracing::warn;

use crate::base::json::ValueExt;
use crate::cluster::own::SavedState;
use crate::cluster::{CallError, Snapshot};
use crate::object::{Key, Kind, as_ours};
use crate::operator::runtime::Context;
use crate::state::{self, State};

fn key(context: &Context) -> Key {
    Key::namespaced(Kind::ConfigMap, &context.config.namespace, state::CONFIG_MAP)
}

/// Fails if the state has changed since it was read, which also fences off a deposed leader.
pub async fn save(context: &Context, snapshot: &Snapshot, mut state: State) -> Result<(), CallError> {
    if !state.fits() {
        warn!("the history of the ceiling is too large to store, and is dropped");
        state.capacity.clear();
    }
    if snapshot.state() == Ok(&state) {
        return Ok(());
    }
    let mut body = as_ours(&key(context), json!({"binaryData": {state::FILE: ByteString(state.encode())}}));
    let read_at = snapshot.saved.as_ref().and_then(|saved| saved.resource_version.as_ref());
    body.merge(json!({"metadata": {"resourceVersion": read_at}}));
    context.writer().apply_body(&key(context), body).await
}

pub async fn forget(context: &Context) -> Result<(), CallError> {
    context.writer().delete(&key(context), None).await
}

/// With the add-on gone, state is kept only for a new add-on to pick up what was accepted.
pub async fn forget_if_never_accepted(context: &Context, snapshot: &Snapshot) -> Result<(), CallError> {
    match snapshot.saved.as_deref() {
        Some(SavedState { state: Ok(state), resource_version }) if state.decisions.accepted.is_none() => {
            context.writer().delete(&key(context), resource_version.as_deref()).await
        }
        _ => Ok(()),
    }
}

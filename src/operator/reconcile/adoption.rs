//! Making someone else's object ours, with one write that changes only its metadata.
//!
//! Until that write the object is theirs and after it ours, so a crash in between objects loses nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::api::ObjectMeta;
use serde_json::{Value, json};
use tracing::info;

use super::readiness::Progress;
use crate::api;
use crate::base::json::ValueExt;
use crate::cluster::CallError;
use crate::facts::Facts;
use crate::object::{Extras, Key, Kind, Manifest, Stored, covers, field_set, without_identity};
use crate::operator::runtime::{Writer, each};

/// `keys` are in the order in which objects are applied. The next pass applies them.
pub async fn adopt(
    writer: Writer<'_>,
    keys: &[&Key],
    what: &str,
    queues: &[Arc<Manifest>],
    facts: &Facts,
) -> Result<Progress, CallError> {
    if keys.is_empty() {
        return Ok(Progress::Done);
    }
    let queues: BTreeMap<_, _> = queues.iter().map(|manifest| (&manifest.key, &**manifest)).collect();
    let mut outcome = Ok(());
    for stage in keys.chunk_by(|a, b| a.kind == b.kind) {
        outcome = outcome.and(each(stage, |key| adopt_one(writer, key, queues.get(*key).copied(), facts)).await);
    }
    outcome.map(|()| Progress::Probing(format!("adopting {what}")))
}

async fn adopt_one(writer: Writer<'_>, key: &Key, wanted: Option<&Manifest>, facts: &Facts) -> Result<(), CallError> {
    let Some(object) = writer.read(key).await? else { return Ok(()) };
    let stored = Stored::read(key.kind, &object);
    // If it is no longer what the plan judged, the watch brings it to the next one.
    if stored.is_ours() || facts.objects.get(key).is_some_and(|judged| judged.stored != stored) {
        return Ok(());
    }
    // Kueue's manifests leave no mark to go by, and `kubectl delete -f` on them would delete every Workload.
    let is_guarded = stored.keeper.is_some() || !key.kind.is_declared();
    let labels = json!({api::MANAGED_BY: api::NAME, api::GUARDED: is_guarded.then_some("true")});
    let stated = wanted.map(|manifest| manifest.phrased_like(Some(&stored)));
    let patch = json!({"metadata": {"labels": labels, "managedFields": owners(key.kind, &object.metadata, stated)}});
    writer.edit(&key.kind.resource(), &object.metadata, patch).await?;
    info!(object = %key, "adopted");
    Ok(())
}

/// An adopted Deployment may be made anew, and is then guarded as its ServiceAccount is.
pub fn guard_manager(manifests: &mut [Arc<Manifest>], facts: &Facts) {
    let label = json!({"metadata": {"labels": {api::GUARDED: "true"}}});
    for manager in manifests.iter_mut().filter(|manifest| manifest.key.kind == Kind::Deployment) {
        let account = facts.objects.get(&Key { kind: Kind::ServiceAccount, ..manager.key.clone() });
        if account.is_some_and(|live| covers(&live.stored.body(), &label)) {
            *manager = Arc::new(Manifest::clone(manager).with(Some(&Extras(label.clone()))));
        }
    }
}

/// Who owns which field from now on. An apply removes only what we own, and nobody else.
///
/// Of a queue object we own what is `stated`, and the defaults are set free. Of Kueue we own what its installer did,
/// so that what its chart added goes. The fields that Kueue writes itself, such as its CA, stay its own.
fn owners(kind: Kind, metadata: &ObjectMeta, stated: Option<Value>) -> Vec<Value> {
    let fields = |entry: &ManagedFieldsEntry| json!(entry.fields_v1);
    let gives_up = |entry: &&ManagedFieldsEntry| {
        entry.subresource.is_none() && (kind.is_declared() || !fields(entry)["f:metadata"]["f:labels"].is_null())
    };
    let (former, others): (Vec<_>, Vec<_>) = metadata.managed_fields.iter().flatten().partition(gives_up);
    let owned = if let Some(body) = stated {
        field_set(&without_identity(body))
    } else {
        let mut inherited = json!({});
        for entry in former {
            inherited.merge(fields(entry));
        }
        // With no entry at all, the API server would credit every field to an unknown owner.
        inherited["f:metadata"] = field_set(&json!({"labels": {api::MANAGED_BY: api::NAME}}));
        inherited
    };
    let api_version = kind.resource().api_version;
    let ours = json!({
        "manager": api::NAME,
        "operation": "Apply",
        "apiVersion": api_version,
        "fieldsType": "FieldsV1",
        "fieldsV1": owned,
    });
    others.into_iter().map(|entry| json!(entry)).chain([ours]).collect()
}

//! The add-on in the cluster: reading it, who looks after it, and writing it.

use kube::api::{DynamicObject, PostParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use crate::api::{self, Addon};
use crate::base::text;
use crate::cluster::{CallError, call, lookup};
use crate::object::Keeper;

const FIELD_MANAGER: &str = "wq-console";
/// The operator writes the status at any time.
const ATTEMPTS: usize = 4;
pub const CONFLICT: &str = "someone else has changed the add-on since you began, and their change is never overwritten";

pub struct Stored {
    pub addon: Addon,
    pub keeper: Option<Keeper>,
}

/// Its uid and generation. `None` stands for no add-on.
pub type Identity = Option<(Option<String>, i64)>;

pub fn identity(addon: Option<&Addon>) -> Identity {
    addon.map(|addon| (addon.metadata.uid.clone(), addon.generation()))
}

fn addons(client: &Client) -> Api<DynamicObject> {
    Api::all_with(client.clone(), &lookup::addon_resource())
}

async fn get(client: &Client) -> Result<Option<DynamicObject>, CallError> {
    match call("read the add-on", addons(client).get(api::NAME)).await {
        Err(error) if error.is_not_found() => Ok(None),
        found => found.map(Some),
    }
}

pub async fn read(client: &Client) -> Result<Option<Stored>, CallError> {
    Ok(get(client).await?.map(|object| Stored { keeper: keeper(&object), addon: object.into() }))
}

/// The operator marks the empty add-on that it makes, so that Helm may take it later. Until then it is nobody's.
fn keeper(object: &DynamicObject) -> Option<Keeper> {
    let keeper = Keeper::of(&object.metadata)?;
    let written_by =
        |manager| object.managed_fields().iter().filter(move |entry| entry.manager.as_deref() == Some(manager));
    let has_operator_marked = written_by(api::NAME)
        .filter_map(|entry| entry.fields_v1.as_ref())
        .any(|fields| fields.0["f:metadata"]["f:annotations"].get("f:meta.helm.sh/release-name").is_some());
    if matches!(keeper, Keeper::Helm { .. }) && has_operator_marked && written_by("helm").next().is_none() {
        return None;
    }
    Some(keeper)
}

/// As a file has it.
pub fn manifest(document: &Value, stored: Option<&Addon>) -> Value {
    let mut manifest =
        json!({"apiVersion": api::API_VERSION, "kind": api::KIND, "metadata": {"name": api::NAME}, "spec": {}});
    if let Some(own) =
        stored.map(|addon| &addon.metadata).and_then(|own| own.annotations.as_ref()).filter(|own| !own.is_empty())
    {
        manifest["metadata"]["annotations"] = json!(own);
    }
    if document["spec"].is_object() {
        manifest["spec"] = document["spec"].clone();
    }
    manifest
}

/// Only if the add-on is still the one that `base` names.
pub async fn write(client: &Client, document: &Value, base: &Identity, dry_run: bool) -> Result<(), String> {
    let api = addons(client);
    let params = PostParams { dry_run, field_manager: Some(FIELD_MANAGER.to_owned()) };
    for _ in 0..ATTEMPTS {
        let live = get(client).await.map_err(|error| text::causes(&error))?;
        if identity(live.clone().map(Addon::from).as_ref()) != *base {
            break;
        }
        let written = if let Some(live) = live {
            call("change the add-on", api.replace(api::NAME, &params, &live.data(document.clone()))).await
        } else {
            let new = DynamicObject::new(api::NAME, &lookup::addon_resource()).data(document.clone());
            call("create the add-on", api.create(&params, &new)).await
        };
        match written {
            Err(error) if error.is_conflict() => {}
            Err(error) if error.is_not_found() => {
                return Err("the cluster does not know the add-on's kind; install the chart first".to_owned());
            }
            written => return written.map(drop).map_err(|error| text::causes(&error)),
        }
    }
    Err(CONFLICT.to_owned())
}

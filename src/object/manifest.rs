//! An object as it should be and as it is, and whether the two agree.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use kube::ResourceExt;
use kube::api::DynamicObject;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::drift::{covers, is_opened, outline};
use super::keeper::Keeper;
use super::key::Key;
use super::kind::Kind;
use super::meaning::{self, Meaning};
use super::ownership::Ownership;
use crate::api;
use crate::base::json::{self, ValueExt};
use crate::base::packed::Packed;

/// The digest of the manifest last applied. It tells when we have stopped setting a field.
pub const APPLIED: &str = "platform.astropulse.io/applied";

/// An object as it should be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest {
    pub key: Key,
    json: Packed,
    /// Of a CRD, its [`outline`].
    outline: Option<Box<Packed>>,
    digest: String,
}

impl Manifest {
    pub fn new(key: Key, body: Value) -> Self {
        let body = as_ours(&key, body);
        let is_crd = key.kind == Kind::CustomResourceDefinition;
        let (json, outline) = (body.to_string(), is_crd.then(|| Packed::new(outline(&body).to_string()).into()));
        Self { key, digest: json::digest(&json), json: Packed::new(json), outline }
    }

    pub fn body(&self) -> Value {
        self.json.value()
    }

    /// With further keys, which win over its own.
    pub fn with(self, extras: Option<&Extras>) -> Self {
        let Some(Extras(keys)) = extras else { return self };
        let mut body = self.body();
        body.merge(keys.clone());
        Self::new(self.key, body)
    }

    pub fn meaning(&self) -> Meaning {
        Meaning::of(self.key.kind, &self.body())
    }

    /// The body, in the words of the live object wherever the two mean the same.
    pub fn phrased_like(&self, live: Option<&Stored>) -> Value {
        match live {
            Some(live) => meaning::phrased_like(self.key.kind, self.body(), &live.body()),
            None => self.body(),
        }
    }

    /// The body to send to the API server.
    pub fn stamped(&self, live: Option<&Stored>) -> Value {
        let mut body = self.phrased_like(live);
        body.merge(json!({"metadata": {"annotations": {APPLIED: self.digest}}}));
        body
    }
}

/// Gives `body` its type, its name and our label.
pub fn as_ours(key: &Key, mut body: Value) -> Value {
    let resource = key.kind.resource();
    body.merge(json!({
        "apiVersion": resource.api_version,
        "kind": resource.kind,
        "metadata": {
            "name": key.name,
            "namespace": (!key.namespace.is_empty()).then_some(&key.namespace),
            "labels": {api::MANAGED_BY: api::NAME},
        },
        "status": null,
    }));
    body
}

/// A body without the fields that its [`Key`] holds.
pub fn without_identity(mut body: Value) -> Value {
    body.merge(json!({"apiVersion": null, "kind": null, "metadata": {"name": null, "namespace": null}}));
    body
}

/// Further keys of an object's `metadata` and `spec`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extras(pub Value);

/// An object as the API server has it, without its status.
#[derive(Clone, Debug)]
pub struct Stored {
    pub ownership: Ownership,
    pub is_deleting: bool,
    /// Only of a foreign object.
    pub keeper: Option<Box<Keeper>>,
    digest: Option<String>,
    /// Of a foreign object, only what adopting it depends on. Of a CRD, its [`outline`].
    json: Packed,
    /// Whether it still has every field of the manifest that `digest` names.
    is_intact: OnceLock<bool>,
}

impl Stored {
    /// A Secret's data is Kueue's, and is not kept.
    pub fn read(kind: Kind, object: &DynamicObject) -> Self {
        #[derive(Serialize)]
        struct Body<'a> {
            metadata: Value,
            #[serde(flatten)]
            fields: BTreeMap<&'a str, &'a Value>,
        }

        let ownership = Ownership::of(&object.metadata);
        let is_ours = ownership != Ownership::Foreign;
        let json = if is_ours || kind.is_declared() || kind == Kind::Deployment {
            let metadata = if is_ours {
                json!({"labels": object.labels(), "annotations": object.annotations()})
            } else {
                Value::Null
            };
            let is_kept = |name: &str| name != "status" && (kind != Kind::Secret || name != "data");
            let outline = (kind == Kind::CustomResourceDefinition).then(|| outline(&object.data));
            let fields = outline.as_ref().unwrap_or(&object.data).entries().filter(|(name, _)| is_kept(name)).collect();
            serde_json::to_string(&Body { metadata, fields }).unwrap_or_default()
        } else {
            String::new()
        };
        Self {
            ownership,
            is_deleting: object.metadata.deletion_timestamp.is_some(),
            keeper: if is_ours { None } else { Keeper::of(&object.metadata).map(Box::new) },
            digest: object.annotations().get(APPLIED).cloned(),
            json: Packed::new(json),
            is_intact: OnceLock::new(),
        }
    }

    pub fn is_ours(&self) -> bool {
        self.ownership != Ownership::Foreign
    }

    pub fn is_applied(&self) -> bool {
        self.ownership == Ownership::Applied
    }

    /// Whether the operator has ever applied it, which a file tells too.
    pub fn is_stamped(&self) -> bool {
        self.digest.is_some()
    }

    pub fn body(&self) -> Value {
        self.json.value()
    }

    /// All of it, for a manifest that keeps it as it is.
    pub fn as_extras(&self) -> Extras {
        let mut keys = self.body();
        keys.merge(json!({"metadata": {"annotations": {APPLIED: null}}}));
        if keys["metadata"]["annotations"] == json!({}) {
            keys.merge(json!({"metadata": {"annotations": null}}));
        }
        Extras(keys)
    }

    /// Whether applying `manifest` would change nothing.
    pub fn matches(&self, manifest: &Manifest) -> bool {
        let is_intact = || {
            let live = self.body();
            let wanted = manifest.outline.as_deref().unwrap_or(&manifest.json).value();
            let wanted = without_identity(meaning::phrased_like(manifest.key.kind, wanted, &live));
            covers(&live, &wanted) && !is_opened(&live, &wanted)
        };
        self.is_applied() && self.digest.as_ref() == Some(&manifest.digest) && *self.is_intact.get_or_init(is_intact)
    }

    /// Takes this as the outcome of our own apply, so that a mutating webhook that rewrites one of
    /// our fields does not start a fight.
    pub fn accept_as_applied(&self) {
        let _ = self.is_intact.set(true);
    }

    /// Keeps what is known about `earlier` when only the status has changed since.
    pub fn inherit_verdict(&self, earlier: &Self) {
        if earlier.is_intact.get() == Some(&true) && self == earlier {
            self.accept_as_applied();
        }
    }
}

impl PartialEq for Stored {
    fn eq(&self, other: &Self) -> bool {
        (self.ownership, self.is_deleting, &self.keeper, &self.json)
            == (other.ownership, other.is_deleting, &other.keeper, &other.json)
    }
}

//! The operator's own objects: its state, the head of its record, what it publishes, and its webhook's certificate.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::ByteString;
use kube::ResourceExt;
use kube::api::DynamicObject;
use serde::Deserialize;
use serde_json::Value;

use crate::base::json::ValueExt;
use crate::base::text;
use crate::facts::meter::Meters;
use crate::object::Kind;
use crate::state::{self, Installation, State, installation};
use crate::usage::stored::{self, Summary};

/// The name of the webhook's Secret and Service.
pub const WEBHOOK: &str = "workload-queueing-webhook";
/// The name of both its webhook configurations.
pub const ADMISSION: &str = "workload-queueing-admission";
/// What a rollback to a release with fixed paths brings back. Its pods are not ready until the leader has registered that.
pub const FORMER_ADMISSION: &str = "workload-queueing";
/// A key of the installation ConfigMap, set once the first add-on has been seen to.
pub const ADDON_CREATED: &str = "addonCreated";

#[derive(Clone, Debug, PartialEq)]
pub struct SavedState {
    pub resource_version: Option<String>,
    /// Or why it cannot be read.
    pub state: Result<State, String>,
}

impl SavedState {
    pub(super) fn read(object: &DynamicObject) -> Self {
        let bytes = bytes(&object.data["binaryData"][state::FILE]);
        Self {
            resource_version: object.resource_version(),
            state: State::decode(&bytes).map_err(|error| text::causes(&error)),
        }
    }
}

/// The ledger of runs, without the runs.
#[derive(Clone, Debug, PartialEq)]
pub struct RecordHead {
    pub resource_version: Option<String>,
    pub settled: i64,
    pub meters: Option<Arc<Meters>>,
}

impl RecordHead {
    pub(super) fn read(object: &DynamicObject) -> Self {
        let summary = stored::decode::<Summary>(&bytes(&object.data["binaryData"][stored::SUMMARY_FILE])).ok();
        Self {
            resource_version: object.resource_version(),
            settled: summary.as_ref().map_or(i64::MIN, |summary| summary.settled),
            meters: summary.map(|summary| summary.meters.into()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstallationRecord {
    pub namespace: String,
    pub installation: String,
    pub has_created_addon: bool,
}

impl InstallationRecord {
    pub(super) fn read(object: &DynamicObject) -> Self {
        Self {
            namespace: object.namespace().unwrap_or_default(),
            installation: object.data["data"][installation::FILE].text().to_owned(),
            has_created_addon: object.data["data"][ADDON_CREATED] == "true",
        }
    }

    pub(super) fn installation(&self) -> Option<Installation> {
        Some(Installation { namespace: Some(self.namespace.clone()), ..serde_json::from_str(&self.installation).ok()? })
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct CertificateSecret {
    pub resource_version: Option<String>,
    files: BTreeMap<String, String>,
}

impl CertificateSecret {
    pub(super) fn read(object: &DynamicObject) -> Self {
        let files = object.data["data"].entries().map(|(name, value)| (name.to_owned(), decoded(value)));
        Self { resource_version: object.resource_version(), files: files.collect() }
    }

    pub fn file(&self, name: &str) -> &str {
        self.files.get(name).map_or("", String::as_str)
    }
}

/// The operator's mutating or its validating one.
#[derive(Clone, PartialEq, Eq)]
pub struct WebhookConfiguration {
    pub kind: Kind,
    pub name: String,
    pub resource_version: Option<String>,
    pub webhooks: Vec<Webhook>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Webhook {
    pub name: String,
    pub bundle: String,
    /// A secret.
    pub path: String,
}

impl WebhookConfiguration {
    pub(super) fn read(kind: Kind, object: &DynamicObject) -> Self {
        let webhooks = object.data["webhooks"].items().map(|entry| Webhook {
            name: entry["name"].text().to_owned(),
            bundle: decoded(&entry["clientConfig"]["caBundle"]),
            path: entry["clientConfig"]["service"]["path"].text().to_owned(),
        });
        Self {
            kind,
            name: object.name_any(),
            resource_version: object.resource_version(),
            webhooks: webhooks.collect(),
        }
    }
}

fn bytes(base64: &Value) -> Vec<u8> {
    ByteString::deserialize(base64).map(|bytes| bytes.0).unwrap_or_default()
}

fn decoded(base64: &Value) -> String {
    String::from_utf8(bytes(base64)).unwrap_or_default()
}

//! The add-on as it is stored, which may hold anything that the schema lets through.

use kube::ResourceExt;
use kube::api::{DynamicObject, ObjectMeta};
use serde_json::Value;

use super::status::{Phase, Status};
use crate::base::json::ValueExt;

#[derive(Clone, Debug, PartialEq)]
pub struct Addon {
    pub metadata: ObjectMeta,
    /// Everything but the type, metadata and status. It stays untyped so that a bad spec is a
    /// finding, not an error that stops the watch.
    pub document: Value,
    pub status: Status,
}

impl Addon {
    pub fn generation(&self) -> i64 {
        self.metadata.generation.unwrap_or_default()
    }

    pub fn is_deleting(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    /// Whether the operator has seen this spec and is not still carrying it out.
    pub fn is_settled(&self) -> bool {
        self.has_current_status() && self.status.phase != Some(Phase::Deploying)
    }

    pub fn has_current_status(&self) -> bool {
        self.status.observed_generation == Some(self.generation())
    }

    pub fn is_paused(&self) -> bool {
        self.is_annotated(super::PAUSED)
    }

    pub fn states_capacity(&self) -> bool {
        let settings = &self.document["spec"]["configuration"]["workloadQueueing"];
        std::iter::once(settings).chain(settings["flavors"].items()).any(|part| !part["gpuCapacity"].is_null())
    }

    pub fn has_finalizer(&self) -> bool {
        self.metadata.finalizers.iter().flatten().any(|finalizer| finalizer == super::FINALIZER)
    }

    pub fn is_annotated(&self, annotation: &str) -> bool {
        let value = self.metadata.annotations.as_ref().and_then(|all| all.get(annotation));
        value.is_some_and(|value| value == "true")
    }
}

impl From<DynamicObject> for Addon {
    fn from(mut object: DynamicObject) -> Self {
        object.metadata.managed_fields = None;
        object.annotations_mut().retain(|key, _| key.starts_with(super::GROUP));
        let status = object.data.as_object_mut().and_then(|fields| fields.remove("status"));
        Self {
            metadata: object.metadata,
            document: object.data,
            // A status that does not parse is overwritten by the next pass.
            status: status.and_then(|status| serde_json::from_value(status).ok()).unwrap_or_default(),
        }
    }
}

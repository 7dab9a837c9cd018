//! How far an object is the operator's.

use kube::api::ObjectMeta;

use crate::api;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// Never changed or deleted, unless it is adopted.
    Foreign,
    /// Someone gave it our label. It may be changed, but is not pruned.
    Labelled,
    /// It has our label, and we have applied it.
    Applied,
}

impl Ownership {
    pub fn of(metadata: &ObjectMeta) -> Self {
        let label = metadata.labels.as_ref().and_then(|labels| labels.get(api::MANAGED_BY));
        if label.is_none_or(|label| label != api::NAME) {
            return Self::Foreign;
        }
        let mut managers = metadata.managed_fields.iter().flatten().filter(|entry| entry.subresource.is_none());
        if managers.any(|entry| entry.manager.as_deref() == Some(api::NAME)) { Self::Applied } else { Self::Labelled }
    }
}

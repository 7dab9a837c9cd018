//! The labels and annotations that an entry gives its object.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Marks {
    /// Labels for the object, besides the operator's own.
    pub labels: Option<BTreeMap<String, String>>,
    /// Annotations for the object, besides the operator's own.
    pub annotations: Option<BTreeMap<String, String>>,
}

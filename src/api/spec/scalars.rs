//! Values that are kept as written, so that `plan` can say what is wrong with them.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::MAX_COUNT;

/// A quantity as written. The schema takes any scalar, since int-or-string would deny `cpu: 0.5`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scalar(pub Value);

impl JsonSchema for Scalar {
    fn schema_name() -> Cow<'static, str> {
        "Scalar".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"x-kubernetes-preserve-unknown-fields": true})
    }
}

/// A whole number as written. Quotes are allowed, as they are around a pod's GPU request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Count(pub Value);

impl JsonSchema for Count {
    fn schema_name() -> Cow<'static, str> {
        "Count".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "x-kubernetes-int-or-string": true,
            "minimum": 0,
            "maximum": MAX_COUNT,
            "pattern": "^[0-9]*$",
        })
    }
}

/// A mapping whose keys another program knows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mapping(pub Value);

impl JsonSchema for Mapping {
    fn schema_name() -> Cow<'static, str> {
        "Mapping".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
    }
}

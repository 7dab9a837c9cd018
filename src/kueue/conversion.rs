//! Queue objects from files, as the API server would serve them: in v1beta2, and without unknown fields.

use serde_json::{Value, json};

use super::schema;
use super::version::Version;
use crate::base::json::ValueExt;
use crate::base::text;
use crate::object::Kind;

/// `body` has no type and no metadata. Returns the paths of the unknown fields.
pub fn to_served(kind: Kind, api_version: &str, body: &mut Value) -> Vec<String> {
    if kind == Kind::ClusterQueue
        && api_version.ends_with("/v1beta1")
        && let Some(spec) = body.get_mut("spec")
    {
        convert_cluster_queue(spec);
    }
    let mut known = schema::of(kind, Version::DEFAULT);
    known["properties"]["status"] = json!({});
    prune(&known, body).into_iter().map(|path| path.trim_start_matches('.').to_owned()).collect()
}

/// The other kinds are the same in both versions.
fn convert_cluster_queue(spec: &mut Value) {
    let Some(fields) = spec.as_object_mut() else { return };
    if let Some(cohort) = fields.remove("cohort") {
        fields.insert("cohortName".to_owned(), cohort);
    }
    let checks: Vec<_> =
        fields.remove("admissionChecks").unwrap_or_default().items().map(|name| json!({"name": name})).collect();
    if !checks.is_empty() {
        fields.insert("admissionChecksStrategy".to_owned(), json!({"admissionChecks": checks}));
    }
    for (field, old_name) in [("whenCanBorrow", "Borrow"), ("whenCanPreempt", "Preempt")] {
        if spec["flavorFungibility"][field] == old_name {
            spec.merge(json!({"flavorFungibility": {field: "MayStopSearch"}}));
        }
    }
}

fn prune(schema: &Value, value: &mut Value) -> Vec<String> {
    let mut unknown = Vec::new();
    for (index, item) in value.items_mut().enumerate() {
        unknown.extend(prune(&schema["items"], item).into_iter().map(|path| format!("[{index}]{path}")));
    }
    if let (Some(known), Some(fields)) = (schema.get("properties"), value.as_object_mut()) {
        fields.retain(|name, field| {
            let Some(schema) = known.get(name) else {
                unknown.push(format!(".{}", text::name(name)));
                return false;
            };
            unknown.extend(prune(schema, field).into_iter().map(|path| format!(".{}{path}", text::name(name))));
            true
        });
    }
    unknown
}

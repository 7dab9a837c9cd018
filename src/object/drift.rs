//! Tells drift from defaults, and from fields that others own, without asking the API server.

use serde_json::{Value, json};

use crate::base::json::{self, ValueExt};

/// Server-side apply owns these whole, so an addition to one is drift too.
const ATOMIC: [&str; 8] = [
    "namespaceSelector",
    "nodeLabels",
    "nodeSelector",
    "nodeTaints",
    "resourceGroups",
    "rules",
    "selector",
    "tolerations",
];
/// Server-side apply merges these entry by entry, so others may add to them.
const MERGED: [&str; 8] =
    ["containers", "env", "imagePullSecrets", "matchConditions", "ports", "volumeMounts", "volumes", "webhooks"];

/// Whether `live` has every field of `wanted`.
pub fn covers(live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, field)| covers_field(name, &live[name], field))
        }
        (Value::Array(live), Value::Array(wanted)) => {
            live.len() == wanted.len() && live.iter().zip(wanted).all(|(live, wanted)| covers(live, wanted))
        }
        (Value::Number(live), Value::Number(wanted)) => live.as_f64() == wanted.as_f64(),
        // The API server leaves empty values out.
        (Value::Null, Value::Object(fields)) => fields.values().all(|field| covers(live, field)),
        (Value::Null, Value::Array(items)) => items.is_empty(),
        (Value::Null, other) => other.is_null() || other == false || other == "",
        _ => live == wanted,
    }
}

/// A ClusterQueue is closed by the lack of a field, which no apply can own.
pub fn is_opened(live: &Value, wanted: &Value) -> bool {
    wanted["spec"]["namespaceSelector"].is_null() && !live["spec"]["namespaceSelector"].is_null()
}

/// The fields that an apply of `body` owns, as `managedFields` lists them. It has no list that is merged.
pub fn field_set(body: &Value) -> Value {
    let below = |name: &str, field| if ATOMIC.contains(&name) { json!({}) } else { field_set(field) };
    body.entries().map(|(name, field)| (format!("f:{name}"), below(name, field))).collect()
}

/// A CRD with a digest in place of each schema. As trees, Kueue's would take many megabytes to compare.
pub fn outline(crd: &Value) -> Value {
    let below = |name: &str, field: &Value| match name {
        "openAPIV3Schema" => json::digest(&field.to_string()).into(),
        _ => outline(field),
    };
    match crd {
        Value::Object(_) => crd.entries().map(|(name, field)| (name, below(name, field))).collect(),
        Value::Array(items) => items.iter().map(outline).collect(),
        other => other.clone(),
    }
}

fn covers_field(name: &str, live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (Value::Array(live), Value::Array(wanted)) if MERGED.contains(&name) => {
            wanted.iter().all(|wanted| live.iter().any(|live| covers(live, wanted)))
        }
        // An absent namespace selector matches nothing, and an empty one everything.
        (Value::Null, _) if name == "namespaceSelector" => wanted.is_null(),
        _ => covers(live, wanted) && (!ATOMIC.contains(&name) || covers(wanted, live)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{covers, outline};

    #[test]
    fn defaults_and_other_peoples_fields_are_not_drift() {
        let wanted = json!({"webhooks": [{"name": "a", "clientConfig": {"path": "/a"}}], "paused": false, "max": 1.0});
        let live = json!({"webhooks": [{"name": "b"}, {"name": "a", "clientConfig": {"path": "/a", "caBundle": "x"}}], "max": 1});
        assert!(covers(&live, &wanted));
    }

    #[test]
    fn a_changed_or_missing_field_is_drift() {
        assert!(!covers(&json!({"replicas": 0}), &json!({"replicas": 1})));
        assert!(!covers(&json!({}), &json!({"spec": {"cohortName": "a"}})));
        assert!(!covers(&json!({"args": ["a", "b"]}), &json!({"args": ["a"]})));
    }

    #[test]
    fn any_change_to_a_schema_shows_in_the_outline_and_a_default_beside_it_does_not() {
        let crd = |schema| outline(&json!({"versions": [{"schema": {"openAPIV3Schema": schema}}]}));
        let wanted = crd(json!({"type": "object"}));
        assert!(!covers(&crd(json!({"type": "object", "required": ["a"]})), &wanted));
        let mut live = wanted.clone();
        live["versions"][0]["deprecated"] = json!(false);
        assert!(covers(&live, &wanted));
    }

    #[test]
    fn an_addition_inside_an_atomic_field_is_drift() {
        let wanted = json!({"namespaceSelector": {}});
        assert!(!covers(&json!({"namespaceSelector": {"matchLabels": {"a": "b"}}}), &wanted));
        assert!(!covers(&json!({}), &wanted));
        assert!(!covers(
            &json!({"resourceGroups": [{"quota": "1", "limit": "0"}]}),
            &json!({"resourceGroups": [{"quota": "1"}]})
        ));
    }
}

//! How two objects differ, field by field.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use crate::api;
use crate::base::json::ValueExt;
use crate::base::text;
use crate::kueue::queue_limits::{self, QueueLimits};
use crate::object::{Kind, Meaning, is_same_value};
use crate::settings::is_operators;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FieldChange {
    pub field: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

pub type Fields = BTreeMap<String, String>;

pub(super) fn of_objects(kind: Kind, old: &Value, new: &Value) -> Vec<FieldChange> {
    between(&object_fields(kind, old), &object_fields(kind, new))
}

/// For two that are known to differ.
pub fn describe(kind: Kind, Meaning(old): &Meaning, Meaning(new): &Meaning) -> String {
    let fields = text::list(of_objects(kind, old, new));
    if fields.is_empty() { "in which resources share a group".to_owned() } else { fields }
}

/// A queue's spec, with each quota named by flavor and resource instead of by position.
pub(super) fn object_fields(kind: Kind, body: &Value) -> Fields {
    let mut spec = body["spec"].clone();
    for flavor in body["spec"]["resourceGroups"].items().flat_map(|group| group["flavors"].items()) {
        for quota in flavor["resources"].items() {
            let name = format!("{}[{}]", flavor["name"].text(), quota["name"].text());
            spec.merge(json!({&name: quota}));
            spec.merge(json!({name: {"name": null}}));
        }
    }
    let choices = body["spec"]["resourceGroups"].items().filter(|group| group["flavors"].items().count() > 1);
    for group in choices {
        let order: Vec<_> = group["flavors"].items().map(|flavor| flavor["name"].text()).collect();
        spec.merge(json!({"preference": {group["coveredResources"].items().last().map_or("", ValueExt::text): order.join(", ")}}));
    }
    let is_closed = kind == Kind::ClusterQueue && body["spec"]["namespaceSelector"].is_null();
    spec.merge(json!({"resourceGroups": null, "closed": is_closed.then_some(true), "value": body["value"], "description": body["description"]}));
    let annotations = &body["metadata"]["annotations"];
    if let Ok(limits) = serde_json::from_str(annotations[queue_limits::ANNOTATION].text()) {
        spec.merge(limit_fields(&limits));
    }
    spec.merge(json!({"hold": annotations[api::HOLD]}));
    for list in ["labels", "annotations"] {
        let marks: Value = body["metadata"][list]
            .entries()
            .filter(|(key, _)| !is_operators(key))
            .map(|(key, value)| (key, value.clone()))
            .collect();
        spec.merge(json!({list: marks}));
    }
    flatten(&spec)
}

pub(super) fn is_limit(top_field: &str) -> bool {
    limit_fields(&QueueLimits::default()).get(top_field).is_some()
}

/// By the names that they have in the add-on.
fn limit_fields(limits: &QueueLimits) -> Value {
    let run_time = limits
        .run_time
        .map(|own| json!({"default": text::seconds(own.default_seconds), "max": own.max_seconds.map(text::seconds)}));
    let later = limits.later_quotas.iter().map(|own| {
        let words = Some(own.words(limits.jobs)).filter(|words| !words.is_empty());
        let until = own.until.map(|until| format!(" until {until}")).unwrap_or_default();
        (own.from.to_string(), words.unwrap_or_else(|| "as now".to_owned()) + &until)
    });
    json!({
        "quota": {"jobs": limits.jobs},
        "perUser": {"gpu": limits.gpu_per_user, "jobs": limits.jobs_per_user},
        "runTime": run_time,
        "budget": limits.budget,
        "priorityClasses": limits.priority_classes,
        "windows": later.collect::<Value>(),
    })
}

pub fn flatten(value: &Value) -> Fields {
    let mut fields = Fields::new();
    for (name, value) in value.entries().filter(|(_, value)| !value.is_null()) {
        match value {
            Value::Object(_) => {
                fields.extend(flatten(value).into_iter().map(|(path, leaf)| (format!("{name}.{path}"), leaf)));
            }
            Value::String(leaf) => drop(fields.insert(name.to_owned(), leaf.clone())),
            leaf => drop(fields.insert(name.to_owned(), leaf.to_string())),
        }
    }
    fields
}

pub(super) fn between(old: &Fields, new: &Fields) -> Vec<FieldChange> {
    let differs = |name: &&String| {
        !is_same_value(name.rsplit('.').next().unwrap_or_default(), &json!(old.get(*name)), &json!(new.get(*name)))
    };
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).filter(differs).collect();
    names
        .into_iter()
        .map(|name| FieldChange { field: name.clone(), old: old.get(name).cloned(), new: new.get(name).cloned() })
        .collect()
}

impl fmt::Display for FieldChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |value: &Option<String>| {
            value.as_deref().map_or_else(|| "(none)".to_owned(), |value| text::plain(value, 200))
        };
        write!(f, "{} {} -> {}", text::name(&self.field), show(&self.old), show(&self.new))
    }
}

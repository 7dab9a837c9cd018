//! Checks a document against the CRD's own schema: types, choices, lengths and unknown fields.
//!
//! A wrong value is reported and then blanked, so that the rest still parses and every fault is
//! found in one go. Patterns and CEL rules are left to `settings`, which can word them better.

use serde_json::{Value, json};

use super::field::{Field, Step};
use super::finding::Findings;
use super::flavors;
use crate::api::crd;
use crate::base::json::{self, ValueExt};
use crate::base::{text, yaml};

pub fn check(document: &mut Value, findings: &mut Findings) {
    check_fields(crd::schema(), document, &Field::default(), findings);
}

pub fn check_value(schema: &Value, value: &mut Value, field: &Field, findings: &mut Findings) {
    // The API server takes 4.0 for an integer, and kubectl sends it as 4.
    if value.is_f64()
        && let Some(number) = value.as_f64()
        && number.fract() == 0.0
        && let Ok(whole) = format!("{number:.0}").parse::<i64>()
    {
        *value = whole.into();
    }
    if let Some(problem) = problem(schema, value, field) {
        findings.blank(field, problem);
        *value = Value::Null;
    } else if schema.get("properties").is_some() {
        check_fields(schema, value, field, findings);
    } else if let Value::Array(items) = value {
        check_items(&schema["items"], items, field, findings);
    } else if let (Some(schema), Value::Object(entries)) = (schema.get("additionalProperties"), value) {
        for (key, value) in entries.iter_mut() {
            check_value(schema, value, &field.key(key), findings);
        }
        entries.retain(|_, value| !value.is_null());
    }
}

fn check_fields(schema: &Value, object: &mut Value, field: &Field, findings: &mut Findings) {
    for (name, value) in object.as_object_mut().into_iter().flatten() {
        match schema["properties"].get(name) {
            Some(_) if value.is_null() => {}
            Some(property) => check_value(property, value, &field.key(name), findings),
            None => {
                let fix = if findings.may_suggest() { hint(schema, name) } else { "remove it".to_owned() };
                findings.invalid(&field.key(name), format_args!("is not a known field; {fix}"));
            }
        }
    }
}

fn check_items(schema: &Value, items: &mut Vec<Value>, field: &Field, findings: &mut Findings) {
    for (index, item) in items.iter_mut().enumerate() {
        check_value(schema, item, &field.entry(index, item["name"].as_str()), findings);
        // A stand-in keeps the later entries' numbers right.
        match schema["type"].text() {
            "object" if item.is_null() => *item = json!({}),
            "string" if item.is_null() && schema.get("enum").is_none() => *item = json!(""),
            _ => {}
        }
    }
    items.retain(|item| !item.is_null());
}

fn problem(schema: &Value, value: &Value, field: &Field) -> Option<String> {
    let shown = json::show(value);
    let choices = || schema["enum"].items().filter_map(Value::as_str);
    if choices().next().is_some() {
        let word = value.text();
        if choices().any(|choice| choice == word) {
            return None;
        }
        let by_ending = || {
            choices().find(|choice| choice.rsplit('/').next().is_some_and(|end| text::nearest(word, [end]).is_some()))
        };
        return Some(match text::nearest(word, choices()).or_else(by_ending) {
            Some(choice) => format!("is {shown}; did you mean {choice}?"),
            None => format!("is {shown}; use one of {}", choices().collect::<Vec<_>>().join(", ")),
        });
    }
    let limit = |name: &str| schema[name].as_u64().and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX);
    let (least, most) =
        (schema["minimum"].as_f64().unwrap_or(f64::MIN), schema["maximum"].as_f64().unwrap_or(f64::MAX));
    let fix = match (schema["type"].text(), value) {
        ("string", Value::String(text)) if text.chars().count() > limit("maxLength") => {
            format!("use at most {} characters", limit("maxLength"))
        }
        ("array", Value::Array(items)) if items.len() > limit("maxItems") => {
            return Some(format!("has {} entries, and the limit is {}; remove some", items.len(), limit("maxItems")));
        }
        ("integer", Value::Number(number))
            if number.is_f64() || number.as_f64().is_some_and(|number| number < least || number > most) =>
        {
            format!("write a whole number from {least} to {most}")
        }
        ("", Value::String(_) | Value::Number(_))
        | ("string", Value::String(_))
        | ("array", Value::Array(_))
        | ("object", Value::Object(_))
        | ("integer", Value::Number(_))
        | ("boolean", Value::Bool(_)) => return None,
        (_, Value::Null) => "fill it in or remove it".to_owned(),
        ("string", Value::Bool(_)) if field.steps().last() == Some(&Step::Key("hold".into())) => {
            flavors::HOLD_TAKES_A_REASON.to_owned()
        }
        ("string", Value::Bool(_)) => yaml::QUOTE_THE_WORD.to_owned(),
        ("string", Value::Number(_)) => "it must be text, so put it in quotes".to_owned(),
        ("string", _) => "it must be text".to_owned(),
        ("array", _) => "it must be a list, with each entry after '- '".to_owned(),
        ("object", _) => format!(
            "it must be a mapping{}",
            known_fields(schema).map(|known| format!(" of {known}")).unwrap_or_default()
        ),
        ("boolean", _) => "write true or false, without quotes".to_owned(),
        _ => "write a number".to_owned(),
    };
    Some(format!("is {shown}; {fix}"))
}

fn known_fields(schema: &Value) -> Option<String> {
    let names: Vec<_> = schema["properties"].entries().map(|(name, _)| name).filter(|name| *name != "status").collect();
    (!names.is_empty()).then(|| names.join(", "))
}

fn hint(schema: &Value, unknown: &str) -> String {
    let is_quota = schema["properties"].get("gpu").is_some();
    let siblings = schema["properties"].entries().map(|(name, _)| name);
    if is_quota && unknown.contains('/') {
        "write gpu, which counts the resource that gpuResource names".to_owned()
    } else if let Some(name) = text::nearest(unknown, siblings) {
        format!("did you mean {name}?")
    } else if let Some(home) = home_of(unknown, &crd::schema()["properties"]["spec"], "spec") {
        format!("it belongs under {home}, so check the indentation")
    } else {
        format!("remove it, or use one of {}", known_fields(schema).unwrap_or_default())
    }
}

/// The shallowest place in the spec that has a field of this name.
fn home_of(name: &str, schema: &Value, path: &str) -> Option<String> {
    let (schema, path) = schema.get("items").map_or((schema, path.to_owned()), |items| (items, format!("{path}[]")));
    if schema["properties"].get(name).is_some() {
        return Some(path);
    }
    let homes =
        schema["properties"].entries().filter_map(|(child, schema)| home_of(name, schema, &format!("{path}.{child}")));
    homes.min_by_key(|home| (home.matches('.').count(), !home.ends_with("quota")))
}

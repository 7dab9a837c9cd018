//! Reading other projects' objects: into a type, or forgivingly, where an odd field reads as empty.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::quantity::Quantity;
use super::text;

pub trait ValueExt {
    fn text(&self) -> &str;
    fn items(&self) -> impl Iterator<Item = &Value>;
    fn items_mut(&mut self) -> impl Iterator<Item = &mut Value>;
    fn entries(&self) -> impl Iterator<Item = (&str, &Value)>;
    /// The entries of a resource list whose quantities parse.
    fn quantities(&self) -> impl Iterator<Item = (&str, Quantity)>;
    /// Of an object with `status.conditions`, the condition of this type, or null.
    fn condition(&self, type_: &str) -> &Value;
    /// Merges objects key by key, and replaces anything else. Null removes a key.
    fn merge(&mut self, patch: Value);
}

impl ValueExt for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> impl Iterator<Item = &Value> {
        self.as_array().into_iter().flatten()
    }

    fn items_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.as_array_mut().into_iter().flatten()
    }

    fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    fn quantities(&self) -> impl Iterator<Item = (&str, Quantity)> {
        self.entries().filter_map(|(name, value)| Some((name, Quantity::from_json(value).ok()?)))
    }

    fn condition(&self, type_: &str) -> &Value {
        self["status"]["conditions"].items().find(|condition| condition["type"] == type_).unwrap_or(&Value::Null)
    }

    fn merge(&mut self, patch: Value) {
        json_patch::merge(self, &patch);
    }
}

/// Drops empty keys, and mappings that hold nothing else. Null if nothing is left.
pub fn without_nulls(value: &Value) -> Value {
    let Some(fields) = value.as_object() else { return value.clone() };
    let cleaned = fields.iter().map(|(key, field)| (key.clone(), without_nulls(field)));
    let kept: Map<_, _> = cleaned.filter(|(_, field)| !field.is_null()).collect();
    if kept.is_empty() { Value::Null } else { Value::Object(kept) }
}

/// Takes out what is at a path such as `a.b`.
pub fn take(value: &mut Value, path: &str) -> Value {
    path.split('.').try_fold(value, |value, key| value.get_mut(key)).map(Value::take).unwrap_or_default()
}

/// Sixteen hex digits that identify a text, the same in every release.
pub fn digest(text: &str) -> String {
    let hash = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    hash.as_ref().iter().take(8).fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// A value as a message quotes it.
pub fn show(value: &Value) -> String {
    match value {
        Value::Null => "empty".to_owned(),
        Value::String(text) => text::quoted(text),
        Value::Array(_) => "a list".to_owned(),
        Value::Object(_) => "a mapping".to_owned(),
        scalar => scalar.to_string(),
    }
}

/// Where an object departs from the type that it is read as.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(String);

pub type Parsed<T> = Result<T, Unreadable>;

/// A missing value reads as the default.
pub fn parse<'a, T: Deserialize<'a> + Default>(value: &'a Value) -> Parsed<T> {
    let parsed = serde_path_to_error::deserialize::<_, Option<T>>(value);
    parsed.map(Option::unwrap_or_default).map_err(|error| Unreadable(text::plain(&error.to_string(), 300)))
}

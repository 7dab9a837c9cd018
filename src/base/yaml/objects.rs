//! The Kubernetes objects in a file that may be very large: documents, `List`s, or JSON.

use std::cell::Cell;
use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value, json};
use serde_saphyr::MergeKeyPolicy;

use super::{Error, MOST_VALUES, NO_BREAK_SPACE, NO_BREAK_SPACES, TOO_MANY_VALUES};
use crate::base::bounded::Bounded;
use crate::base::json::ValueExt;
use crate::base::text;

/// Hands over the objects one at a time. Until then a list's items are kept as compact text, since
/// a tree takes ten times the memory.
pub fn for_each_object<E: From<Error>>(text: &str, mut take: impl FnMut(Value) -> Result<(), E>) -> Result<(), E> {
    if let Some(position) = structural_no_break_space(text) {
        return Err(Error::at(text, Some(position), NO_BREAK_SPACES).into());
    }
    for document in documents(text)? {
        let head = document.head.expand();
        match document.items {
            Some(items) => items.iter().try_for_each(|item| take_item(&head, item.expand(), &mut take))?,
            None => take(head)?,
        }
    }
    Ok(())
}

/// One that stands where a space was meant. YAML takes it for part of a word, and reads something else.
fn structural_no_break_space(text: &str) -> Option<usize> {
    text.match_indices(NO_BREAK_SPACE).map(|(position, _)| position).find(|position| {
        let (before, after) = text.split_at(*position);
        // No structure lies this far into a line, and the line may be the whole file.
        let before: String = before.chars().rev().take_while(|c| *c != '\n').take(200).collect();
        if before.len() >= 200 || before.contains(['"', '\'', '#']) {
            return false;
        }
        let follows_indicator = before.trim_start().chars().next().is_none_or(|last| ":-,{[".contains(last));
        follows_indicator || after.trim_start_matches(NO_BREAK_SPACE).starts_with(['\r', '\n'])
    })
}

fn take_item<E>(list: &Value, mut item: Value, take: &mut impl FnMut(Value) -> Result<(), E>) -> Result<(), E> {
    if let Some(Value::Array(items)) = item.get_mut("items").map(Value::take) {
        return items.into_iter().try_for_each(|inner| take_item(&item, inner, take));
    }
    // The API server leaves the type off the items of a NodeList.
    let kind = list["kind"].text().strip_suffix("List").filter(|kind| !kind.is_empty());
    if kind.is_some() && item.is_object() && item.get("kind").is_none() {
        item.merge(json!({"kind": kind, "apiVersion": list["apiVersion"]}));
    }
    take(item)
}

fn documents(text: &str) -> Result<Vec<Document>, Error> {
    if !text.trim_start().starts_with('{') {
        return super::documents(text, usize::MAX, MergeKeyPolicy::Merge);
    }
    match serde_json::Deserializer::from_str(text).into_iter().collect() {
        Ok(documents) => Ok(documents),
        Err(error) if error.is_data() => Err(Error { line: None, problem: text::causes(&error) }),
        // YAML may start with a brace too.
        Err(error) => super::documents(text, usize::MAX, MergeKeyPolicy::Merge)
            .map_err(|_| Error { line: None, problem: format!("it is not valid JSON: {}", text::causes(&error)) }),
    }
}

struct Compact(Box<str>);

impl Compact {
    fn of(value: &Value) -> Self {
        Self(value.to_string().into())
    }

    fn expand(&self) -> Value {
        serde_json::from_str(&self.0).unwrap_or_default()
    }
}

impl<'de> Deserialize<'de> for Compact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Bounded::new(&Cell::new(MOST_VALUES), TOO_MANY_VALUES).deserialize(deserializer).map(|value| Self::of(&value))
    }
}

struct Document {
    head: Compact,
    items: Option<Vec<Compact>>,
}

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(DocumentVisitor)
    }
}

struct DocumentVisitor;

impl<'de> Visitor<'de> for DocumentVisitor {
    type Value = Document;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a Kubernetes object, as kubectl get -o yaml writes it")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Document, A::Error> {
        let room = Cell::new(MOST_VALUES);
        let mut head = Map::new();
        let mut items = None;
        while let Some(name) = fields.next_key::<String>()? {
            if name == "items" {
                items = Some(fields.next_value::<Option<_>>()?.unwrap_or_default());
            } else {
                head.insert(name, fields.next_value_seed(Bounded::new(&room, TOO_MANY_VALUES))?);
            }
        }
        Ok(Document { head: Compact::of(&head.into()), items })
    }
}

#[cfg(test)]
mod tests {
    use super::structural_no_break_space;

    #[test]
    fn a_long_run_of_no_break_spaces_in_quotes_is_passed_over() {
        let quoted = format!("a: \"{}\"\n", "\u{a0}".repeat(50_000));
        assert_eq!(structural_no_break_space(&quoted), None);
        assert_eq!(structural_no_break_space("a:\u{a0}b\n"), Some(2));
    }
}

//! A document that remembers the line of each field.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{MergeKeyPolicy, Spanned};

use super::{Error, MOST_VALUES};
use crate::base::text;

#[derive(Clone, Debug)]
pub struct Located {
    pub line: u64,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Scalar(Value),
    List(Vec<Located>),
    Mapping(Vec<(String, Located)>),
}

impl Located {
    pub fn documents(text: &str) -> Result<Vec<Self>, Error> {
        super::documents(text, MOST_VALUES, MergeKeyPolicy::AsOrdinary)
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        match &self.content {
            Content::Mapping(fields) => fields.iter().find(|(key, _)| key == name).map(|(_, field)| field),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Self] {
        match &self.content {
            Content::List(items) => items,
            _ => &[],
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => items.iter().map(Self::to_value).collect(),
            Content::Mapping(fields) => fields.iter().map(|(key, field)| (key.clone(), field.to_value())).collect(),
        }
    }
}

impl<'de> Deserialize<'de> for Located {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<Content>::deserialize(deserializer)?;
        Ok(Self { line: spanned.referenced.line(), content: spanned.value })
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor)
    }
}

struct ContentVisitor;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E: de::Error>(self, value: $type) -> Result<Content, E> {
            Ok(Content::Scalar(value.into()))
        })*
    };
}

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E: de::Error>(self) -> Result<Content, E> {
        Ok(Content::Scalar(Value::Null))
    }

    fn visit_none<E: de::Error>(self) -> Result<Content, E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Content, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Content::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut mapping: A) -> Result<Content, A::Error> {
        let (mut fields, mut defaults) = (Vec::new(), Vec::new());
        while let Some((key, value)) = mapping.next_entry::<Spanned<String>, Content>()? {
            let field = Located { line: key.referenced.line(), content: value };
            if key.value == "<<" {
                defaults = merged_fields(field, &fields).map_err(de::Error::custom)?;
            } else {
                fields.push((key.value, field));
            }
        }
        if !defaults.is_empty() {
            let mut seen: BTreeSet<_> = fields.iter().map(|(key, _)| key.clone()).collect();
            fields.extend(defaults.into_iter().filter(|(key, _)| seen.insert(key.clone())));
        }
        Ok(Content::Mapping(fields))
    }
}

/// YAML lets a mapping's own keys win wherever they stand. kubectl lets `<<` overwrite those above it.
fn merged_fields(merge: Located, above: &[(String, Located)]) -> Result<Vec<(String, Located)>, String> {
    let above: BTreeSet<_> = above.iter().map(|(key, _)| key).collect();
    let mut merged = Vec::new();
    let sources = if let Content::List(sources) = merge.content { sources } else { vec![merge] };
    for source in sources {
        let Content::Mapping(fields) = source.content else {
            return Err("<< takes a mapping or a list of them".to_owned());
        };
        merged.extend(fields);
    }
    match merged.iter().find(|(key, _)| above.contains(key)) {
        Some((key, _)) => Err(format!(
            "the key {} stands above a << that has it too, which tools read differently; put << first",
            text::quoted(key)
        )),
        None => Ok(merged),
    }
}

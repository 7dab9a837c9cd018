//! Reads a JSON value that anyone may have written, so that its shape cannot fail the read or exhaust memory.

use std::cell::Cell;
use std::fmt;

use serde::Deserializer;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// Below the depth at which `serde_json` gives up on the whole text.
pub const DEEPEST: usize = 100;

/// What lies deeper than [`DEEPEST`] reads as null. `fieldsV1` and `time` in `managedFields` are left
/// out: they are most of an object's bytes, are of no use here, and hold whatever their author likes.
#[derive(Clone, Copy)]
pub struct Bounded<'a> {
    /// How many more values may be read, and what to say when that is none.
    room: &'a Cell<usize>,
    complaint: &'a str,
    depth: usize,
    is_in_managed_fields: bool,
}

impl<'a> Bounded<'a> {
    pub fn new(room: &'a Cell<usize>, complaint: &'a str) -> Self {
        Self { room, complaint, depth: 0, is_in_managed_fields: false }
    }

    fn inner(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }
}

impl<'de> DeserializeSeed<'de> for Bounded<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        let Some(room) = self.room.get().checked_sub(1) else { return Err(de::Error::custom(self.complaint)) };
        self.room.set(room);
        if self.depth > DEEPEST {
            return deserializer.deserialize_ignored_any(IgnoredAny).map(|_| Value::Null);
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E: de::Error>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        })*
    };
}

impl<'de> Visitor<'de> for Bounded<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| list.next_element_seed(self.inner()).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut mapping: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = mapping.next_key::<String>()? {
            if self.is_in_managed_fields && matches!(key.as_str(), "fieldsV1" | "time") {
                mapping.next_value::<IgnoredAny>()?;
            } else {
                let value =
                    mapping.next_value_seed(Self { is_in_managed_fields: key == "managedFields", ..self.inner() })?;
                fields.insert(key, value);
            }
        }
        Ok(fields.into())
    }
}

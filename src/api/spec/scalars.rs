//! Single values. Each type gives both the CRD's schema and the parser, so the two cannot differ.
//!
//! They are kept as written, so that every fault can be reported in one go. Empty text means unset.
//! A parser's error continues a sentence that starts with the field.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::{Duration, json, names, text};

/// Also the quota that stands for "no limit".
pub const MAX_COUNT: u64 = 1_000_000_000;

macro_rules! schema {
    (impl$(<const $parameter:ident: $kind:ty>)? for $type:ty, $schema:tt) => {
        impl$(<const $parameter: $kind>)? JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}

/// A quantity. The schema takes any scalar, since int-or-string would deny `cpu: 0.5`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scalar(pub Value);
schema!(impl for Scalar, {"x-kubernetes-preserve-unknown-fields": true});

/// A mapping whose keys another program knows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mapping(pub Value);
schema!(impl for Mapping, {"type": "object", "x-kubernetes-preserve-unknown-fields": true});

/// A whole number. Quotes are allowed, as they are around a pod's GPU request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Count(pub Value);
schema!(impl for Count, {"x-kubernetes-int-or-string": true, "minimum": 0, "maximum": MAX_COUNT, "pattern": "^[0-9]*$"});

impl Count {
    pub fn parse(&self) -> Result<Option<u64>, String> {
        let count = match &self.0 {
            Value::String(digits) if digits.is_empty() => return Ok(None),
            Value::String(digits) if digits.bytes().all(|byte| byte.is_ascii_digit()) => digits.parse().ok(),
            other => other.as_u64(),
        };
        match count {
            Some(..=MAX_COUNT) => Ok(count),
            _ => Err(format!("is {}; write a whole number from 0 to {MAX_COUNT}", json::show(&self.0))),
        }
    }
}

/// The name of one of Kueue's objects.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ObjectName<const MAY_BE_EMPTY: bool>(pub String);
schema!(impl<const MAY_BE_EMPTY: bool> for ObjectName<MAY_BE_EMPTY>, {
    "type": "string",
    "maxLength": names::LONGEST_OBJECT_NAME,
    "pattern": format!(r"^({0}(\.{0})*){1}$", names::DNS_LABEL_PATTERN, if MAY_BE_EMPTY { "?" } else { "" }),
});

pub type Name = ObjectName<false>;
pub type NameOrEmpty = ObjectName<true>;

impl<const MAY_BE_EMPTY: bool> ObjectName<MAY_BE_EMPTY> {
    /// `written` is `None` if the key is left out.
    pub fn parse(written: Option<&Self>) -> Result<Option<&str>, String> {
        match written.map_or("", |name| &name.0) {
            "" if MAY_BE_EMPTY => Ok(None),
            name => parse_name(name, names::is_object_name, names::OBJECT_NAME_RULE),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NamespaceName(pub String);
schema!(impl for NamespaceName, {
    "type": "string",
    "maxLength": names::LONGEST_LABEL,
    "pattern": format!("^{}$", names::DNS_LABEL_PATTERN),
});

impl NamespaceName {
    pub fn parse(written: Option<&Self>) -> Result<Option<&str>, String> {
        parse_name(written.map_or("", |name| &name.0), names::is_dns_label, names::DNS_LABEL_RULE)
    }
}

fn parse_name<'a>(name: &'a str, is_sound: fn(&str) -> bool, rule: &str) -> Result<Option<&'a str>, String> {
    match name {
        "" => Err("is missing; every entry needs one".to_owned()),
        _ if is_sound(name) => Ok(Some(name)),
        _ => Err(format!("is {}; {rule}", text::quoted(name))),
    }
}

/// A duration of up to a day.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timeout<const SHORTEST_SECONDS: u64>(String);
schema!(impl<const SHORTEST_SECONDS: u64> for Timeout<SHORTEST_SECONDS>, {
    "type": "string",
    "maxLength": 32,
    "x-kubernetes-validations": [{
        "rule": format!(
            "self == '' || (self.matches('{}') && duration(self) >= duration('{}') && duration(self) <= duration('{}'))",
            Duration::PATTERN,
            Self::range().0,
            Self::range().1
        ),
        "message": format!("InvalidSpec: must be {}", Self::rule()),
    }],
});

impl<const SHORTEST_SECONDS: u64> Timeout<SHORTEST_SECONDS> {
    pub fn parse(&self) -> Result<Option<Duration>, String> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let (shortest, longest) = Self::range();
        match Duration::parse(&self.0) {
            Some(duration) if (shortest.value()..=longest.value()).contains(&duration.value()) => Ok(Some(duration)),
            _ => Err(format!("is {}; write {}", text::quoted(&self.0), Self::rule())),
        }
    }

    pub fn range() -> (Duration, Duration) {
        (Duration::seconds(SHORTEST_SECONDS), Duration::seconds(24 * 3600))
    }

    fn rule() -> String {
        let (shortest, longest) = Self::range();
        format!("a duration from {shortest} to {longest}, such as 10m or 1h30m")
    }
}

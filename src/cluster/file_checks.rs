//! What the API server would have caught in a hand-written cluster file, where it would change the ceiling.

use kube::api::TypeMeta;
use serde_json::Value;

use super::query::group_of;
use super::source::{Role, Source};
use crate::base::json::{self, ValueExt};
use crate::base::{Quantity, text, yaml};

#[derive(Clone, Copy)]
enum Expected {
    List,
    Mapping,
    Text,
    /// Karpenter compares some labels as numbers, and people write them so.
    TextOrNumber,
    Quantity,
    Count,
    Switch,
}

/// The end of a kind's name, a path in which `*` is each entry, and what belongs there.
const FIELDS: [(&str, &str, Expected); 19] = [
    ("Node", "status.capacity", Expected::Mapping),
    ("Node", "status.capacity.*", Expected::Quantity),
    ("Node", "status.allocatable.*", Expected::Quantity),
    ("NodePool", "spec.limits", Expected::Mapping),
    ("NodePool", "spec.limits.*", Expected::Quantity),
    ("NodePool", "spec.template.metadata.labels.*", Expected::Text),
    ("NodePool", "spec.template.spec.requirements", Expected::List),
    ("NodePool", "spec.template.spec.requirements.*.values", Expected::List),
    ("NodePool", "spec.template.spec.requirements.*.values.*", Expected::TextOrNumber),
    ("NodeOverlay", "spec.capacity.*", Expected::Quantity),
    ("NodeOverlay", "spec.requirements.*.values", Expected::List),
    ("NodeOverlay", "spec.requirements.*.values.*", Expected::TextOrNumber),
    ("ComputeClass", "spec.priorities", Expected::List),
    ("ComputeClass", "spec.nodePoolAutoCreation.enabled", Expected::Switch),
    ("Pool", "spec.replicas", Expected::Count),
    ("MachineSet", "spec.replicas", Expected::Count),
    ("MachineDeployment", "spec.replicas", Expected::Count),
    ("MachineTemplate", "status.capacity.*", Expected::Quantity),
    ("ConfigMap", "data.status", Expected::Text),
];

/// The error names the first field of the wrong type, and the fix.
pub fn check_types(kind: &str, object: &Value) -> Result<(), String> {
    for (_, path, expected) in FIELDS.iter().filter(|(end, ..)| kind.ends_with(end)) {
        let path: Vec<_> = path.split('.').collect();
        check(object, &path, *expected).map_err(|problem| problem.trim_start_matches('.').to_owned())?;
    }
    Ok(())
}

fn check(value: &Value, path: &[&str], expected: Expected) -> Result<(), String> {
    match path {
        _ if value.is_null() => Ok(()),
        [] => fix(value, expected).map_or(Ok(()), |fix| Err(format!(" is {}{fix}", json::show(value)))),
        ["*", rest @ ..] => {
            for (index, item) in value.items().enumerate() {
                check(item, rest, expected).map_err(|problem| format!("[{index}]{problem}"))?;
            }
            for (key, entry) in value.entries() {
                check(entry, rest, expected).map_err(|problem| format!(".{}{problem}", text::name(key)))?;
            }
            Ok(())
        }
        [key, rest @ ..] => check(&value[key], rest, expected).map_err(|problem| format!(".{key}{problem}")),
    }
}

fn fix(value: &Value, expected: Expected) -> Option<String> {
    let fix = match (expected, value) {
        (Expected::Quantity, _) => return Quantity::from_json(value).err().map(|error| format!(", which {error}")),
        (Expected::List, Value::Array(_))
        | (Expected::Mapping, Value::Object(_))
        | (Expected::Switch, Value::Bool(_))
        | (Expected::Text | Expected::TextOrNumber, Value::String(_))
        | (Expected::TextOrNumber, Value::Number(_)) => return None,
        (Expected::Count, _) if value.is_u64() => return None,
        (Expected::Count, _) => "write a whole number, without quotes",
        (Expected::Switch, _) => "write true or false, without quotes",
        (Expected::List, _) => "it must be a list",
        (Expected::Mapping, _) => "it must be a mapping",
        (_, Value::Bool(_)) => yaml::QUOTE_THE_WORD,
        _ => "it must be text, so put it in quotes",
    };
    Some(format!("; {fix}"))
}

/// A warning, if nothing reads this type and it is one slip from a type that is read.
pub fn near_miss<'a>(types: &TypeMeta, mut sources: impl Iterator<Item = &'a Source> + Clone) -> Option<String> {
    let group = group_of(types);
    let kind = types.kind.to_lowercase();
    if sources.clone().any(|source| source.is(&types.kind) && source.query.group == group) {
        return None;
    }
    let is_misspelt = |source: &&Source| {
        source.query.group == group
            && kind.len() < 80
            && strsim::osa_distance(&kind, &source.query.kind.to_lowercase()) <= 1
    };
    let fix = if let Some(meant) = sources.clone().find(is_misspelt) {
        format!("did you mean {}?", meant.query.kind)
    } else {
        let meant = sources.find(|source| {
            source.query.kind.to_lowercase() == kind && (matches!(source.role, Role::Ceiling(_)) || source.is("Node"))
        })?;
        format!("did you mean {} of the API group {}?", meant.query.kind, text::quoted(meant.query.group))
    };
    Some(format!("kind {} of {} is not read; {fix}", text::quoted(&types.kind), text::quoted(&types.api_version)))
}

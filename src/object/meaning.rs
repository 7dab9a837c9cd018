//! What one of Kueue's queue objects means, however it is written.
//!
//! Defaults, the order of resources and the notation of quantities do not matter to Kueue. To the API server
//! they do: another wording raises the generation, and is rejected where a field is immutable.

use serde_json::{Value, json};

use super::kind::Kind;
use crate::base::Quantity;
use crate::base::json::ValueExt;

const QUANTITIES: [&str; 4] = ["nominalQuota", "borrowingLimit", "lendingLimit", "weight"];
/// A label's value may be empty.
const LABELS: [&str; 2] = ["nodeLabels", "matchLabels"];
/// An absent one matches nothing, and an empty one everything.
const SELECTOR: &str = "namespaceSelector";
const ENVELOPE: [&str; 4] = ["apiVersion", "kind", "metadata", "status"];

/// What the API server fills in. A list's one item stands for each.
pub fn defaults(kind: Kind) -> Value {
    let weighted = json!({"weight": 1});
    let spec = match kind {
        Kind::ClusterQueue => json!({
            "fairSharing": weighted,
            "flavorFungibility": {"whenCanBorrow": "MayStopSearch", "whenCanPreempt": "TryNextFlavor"},
            "preemption": {"withinClusterQueue": "Never", "reclaimWithinCohort": "Never", "borrowWithinCohort": {"policy": "Never"}},
            "queueingStrategy": "BestEffortFIFO",
            "stopPolicy": "None",
        }),
        Kind::Cohort => json!({"fairSharing": weighted}),
        Kind::LocalQueue => json!({"fairSharing": weighted, "stopPolicy": "None"}),
        Kind::ResourceFlavor => json!({"tolerations": [{"operator": "Equal"}]}),
        _ => Value::Null,
    };
    json!({"spec": spec})
}

/// An object's fields in their plainest form: no defaults, nothing empty, and in one order.
#[derive(Clone, Debug)]
pub struct Meaning(pub Value);

impl Meaning {
    pub fn of(kind: Kind, body: &Value) -> Self {
        let fields = body.entries().filter(|(name, _)| !ENVELOPE.contains(name));
        let mut plain: Value = fields.map(|(name, field)| (name, field.clone())).collect();
        strip(&mut plain, &defaults(kind));
        if let Some(Value::Array(groups)) = plain.pointer_mut("/spec/resourceGroups") {
            groups.iter_mut().for_each(sort_resources);
            groups.sort_by_cached_key(|group| group["coveredResources"].to_string());
        }
        if let Some(Value::Array(checks)) = plain.pointer_mut("/spec/admissionChecksStrategy/admissionChecks") {
            checks.sort_by(|a, b| a["name"].text().cmp(b["name"].text()));
        }
        Self(plain)
    }

    pub fn agrees_on(&self, other: &Self, field_of_spec: &str) -> bool {
        is_same_value(field_of_spec, &self.0["spec"][field_of_spec], &other.0["spec"][field_of_spec])
    }
}

impl PartialEq for Meaning {
    fn eq(&self, other: &Self) -> bool {
        is_same_value("", &self.0, &other.0)
    }
}

fn strip(value: &mut Value, default: &Value) {
    value.items_mut().for_each(|item| strip(item, &default[0]));
    let Some(fields) = value.as_object_mut() else { return };
    fields.retain(|name, field| {
        if !LABELS.contains(&name.as_str()) {
            strip(field, &default[name]);
        }
        match &*field {
            Value::Object(inner) => !inner.is_empty() || name == SELECTOR,
            Value::Array(items) => !items.is_empty(),
            leaf => !leaf.is_null() && leaf != "" && !is_same_value(name, leaf, &default[name]),
        }
    });
}

fn sort_resources(group: &mut Value) {
    if let Some(Value::Array(names)) = group.get_mut("coveredResources") {
        names.sort_by(|a, b| a.text().cmp(b.text()));
    }
    for flavor in group.get_mut("flavors").into_iter().flat_map(ValueExt::items_mut) {
        if let Some(Value::Array(quotas)) = flavor.get_mut("resources") {
            quotas.sort_by(|a, b| a["name"].text().cmp(b["name"].text()));
        }
    }
}

/// `name` is that of the field which holds the two.
pub fn is_same_value(name: &str, a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Object(own), Value::Object(other)) if !LABELS.contains(&name) => {
            own.len() == other.len() && own.iter().all(|(name, field)| is_same_value(name, field, &b[name]))
        }
        (Value::Array(own), Value::Array(other)) => {
            own.len() == other.len() && own.iter().zip(other).all(|(a, b)| is_same_value(name, a, b))
        }
        _ if a == b => true,
        _ => QUANTITIES.contains(&name) && Quantity::from_json(a).is_ok_and(|a| Quantity::from_json(b) == Ok(a)),
    }
}

/// `wanted`, with each field that `live` only words otherwise worded as it is there.
pub fn phrased_like(kind: Kind, mut wanted: Value, live: &Value) -> Value {
    if kind.is_declared() {
        let (Meaning(own), Meaning(other)) = (Meaning::of(kind, &wanted), Meaning::of(kind, live));
        if let Some(fields) = wanted.as_object_mut() {
            fields
                .retain(|name, field| name != "spec" || rephrase(name, field, &live[name], [&own[name], &other[name]]));
        }
    }
    wanted
}

/// `own` and `other` are the meanings of `wanted` and `live`. Returns whether the field is to be written.
fn rephrase(name: &str, wanted: &mut Value, live: &Value, [own, other]: [&Value; 2]) -> bool {
    match wanted {
        Value::Object(fields) if name != SELECTOR && !LABELS.contains(&name) => {
            fields.retain(|name, field| rephrase(name, field, &live[name], [&own[name], &other[name]]));
            !fields.is_empty() || !live.is_null()
        }
        _ if is_same_value(name, own, other) => {
            wanted.clone_from(live);
            !live.is_null()
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(flavors: &[&str], quotas: &[(&str, Value)]) -> Value {
        let resources: Value =
            quotas.iter().map(|(name, quota)| json!({"name": name, "nominalQuota": quota})).collect();
        let flavors: Value = flavors.iter().map(|name| json!({"name": name, "resources": resources})).collect();
        json!({"coveredResources": quotas.iter().map(|(name, _)| *name).collect::<Vec<_>>(), "flavors": flavors})
    }

    fn meaning(spec: Value) -> Meaning {
        Meaning::of(Kind::ClusterQueue, &[("spec", spec)].into_iter().collect())
    }

    #[test]
    fn order_notation_and_defaults_are_no_difference() {
        let (cpu, memory, gpu) = (("cpu", json!(8)), ("memory", json!("1Gi")), group(&["g"], &[("a/gpu", json!(1))]));
        let other = group(&["f"], &[("memory", json!(1 << 30)), ("cpu", json!("8000m"))]);
        assert_eq!(
            meaning(json!({"resourceGroups": [group(&["f"], &[cpu, memory]), gpu]})),
            meaning(json!({"resourceGroups": [gpu, other], "stopPolicy": "None", "fairSharing": {"weight": "1"}}))
        );
    }

    #[test]
    fn the_order_of_flavors_an_empty_selector_and_a_limit_of_zero_are_differences() {
        let ordered = |flavors| json!({"resourceGroups": [group(flavors, &[("cpu", json!(1))])]});
        assert_ne!(meaning(ordered(&["a", "b"])), meaning(ordered(&["b", "a"])));
        assert_ne!(meaning(json!({"namespaceSelector": {}})), meaning(json!({})));
        let mut limited = ordered(&["a"]);
        limited["resourceGroups"][0]["flavors"][0]["resources"][0]["borrowingLimit"] = json!(0);
        assert_ne!(meaning(limited), meaning(ordered(&["a"])));
        let labelled = |labels: Value| meaning(json!({"namespaceSelector": {"matchLabels": labels}}));
        assert_ne!(labelled(json!({"a": ""})), labelled(json!({})));
        assert_ne!(labelled(json!({"weight": "1"})), labelled(json!({"weight": "1000m"})));
    }

    #[test]
    fn only_what_changes_is_written_in_our_words() {
        let live = json!({"spec": {"tolerations": [{"key": "a"}], "nodeLabels": {"a": "1"}}});
        let wanted =
            json!({"spec": {"tolerations": [{"key": "a", "operator": "Equal"}], "nodeLabels": {"a": "1", "b": "2"}}});
        assert_eq!(
            phrased_like(Kind::ResourceFlavor, wanted, &live),
            json!({"spec": {"tolerations": [{"key": "a"}], "nodeLabels": {"a": "1", "b": "2"}}})
        );
        assert_eq!(phrased_like(Kind::Cohort, json!({"spec": {}}), &json!({})), json!({}));
    }
}

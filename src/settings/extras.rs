//! An entry's `labels`, `annotations` and `kueueSpec`: keys that go into its object as they are.

use serde_json::{Value, json};

use super::field::Field;
use super::finding::Findings;
use super::selectors;
use crate::api;
use crate::api::spec::{Mapping, Marks};
use crate::base::json::{self, ValueExt};
use crate::base::{Quantity, names};
use crate::object::Extras;

/// A key of the object's spec that a field of the entry stands for.
pub struct Claim {
    path: &'static str,
    field: &'static str,
    is_exclusive: bool,
    applies: bool,
}

impl Claim {
    /// The plan depends on it, so only the field may set it.
    pub fn always(path: &'static str, field: &'static str) -> Self {
        Self { path, field, is_exclusive: true, applies: true }
    }

    pub fn when(is_set: bool, path: &'static str, field: &'static str) -> Self {
        Self { path, field, is_exclusive: false, applies: is_set }
    }
}

pub fn read(
    marks: &Marks,
    kueue_spec: Option<&Mapping>,
    claims: impl IntoIterator<Item = Claim>,
    entry: &Field,
    findings: &mut Findings,
) -> Option<Extras> {
    if marks.labels.is_none() && marks.annotations.is_none() && kueue_spec.is_none() {
        return None;
    }
    check_marks(marks, entry, findings);
    let mut spec = kueue_spec.map(|Mapping(keys)| json::without_nulls(keys)).unwrap_or_default();
    let field = |path: &str| path.split('.').fold(entry.key("kueueSpec"), |field, key| field.key(key));
    for Claim { path, field: own, is_exclusive, .. } in claims.into_iter().filter(|claim| claim.applies) {
        let stated = path.split('.').fold(&spec, |value, key| &value[key]);
        let is_no_quota = path == "resourceGroups" && *stated == json!([]);
        if stated.is_null() || is_no_quota {
            continue;
        }
        let problem = if is_exclusive {
            format!("cannot be set here; write {own} in its place")
        } else {
            format!("is also set by this entry's {own}; remove one of the two")
        };
        findings.blank(&field(path), problem);
    }
    // Kueue takes 0.5 only in quotes.
    if let Some(weight) = spec.pointer_mut("/fairSharing/weight") {
        match Quantity::from_json(weight) {
            Ok(parsed) => *weight = json!(parsed),
            Err(error) => {
                findings.blank(&field("fairSharing.weight"), format_args!("is {}, which {error}", json::show(weight)));
            }
        }
    }
    let keys = json::without_nulls(&json!({"metadata": marks, "spec": spec}));
    keys.is_object().then_some(Extras(keys))
}

/// Whether the key of a label or annotation is for the operator alone to set.
pub fn is_operators(key: &str) -> bool {
    key == api::MANAGED_BY || key.split_once('/').is_some_and(|(prefix, _)| prefix == api::GROUP)
}

fn check_marks(marks: &Marks, entry: &Field, findings: &mut Findings) {
    for (list, written) in [("labels", &marks.labels), ("annotations", &marks.annotations)] {
        for (key, value) in written.iter().flatten() {
            let field = entry.key(list).key(key);
            if is_operators(key) {
                findings.invalid(&field, "is the operator's own; remove it");
            } else if list == "labels" {
                selectors::is_sound_label(key, value, &field, findings);
            } else if !names::is_qualified_name(&key.to_lowercase()) {
                selectors::is_sound_label(key, "", &field, findings);
            }
        }
    }
}

/// The names of the admission checks that `kueueSpec` lists.
pub fn admission_checks(extras: Option<&Extras>) -> impl Iterator<Item = &str> {
    let checks =
        extras.into_iter().flat_map(|Extras(keys)| keys["spec"]["admissionChecksStrategy"]["admissionChecks"].items());
    checks.map(|check| &check["name"]).filter_map(Value::as_str)
}

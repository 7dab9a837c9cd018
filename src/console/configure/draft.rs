//! The add-on as the user is changing it.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::controls::{List, QUEUEING, Spot, is_within};
use super::stored::{self, Identity};
use crate::api::Addon;
use crate::base::json::ValueExt;
use crate::console::address::Fields;

const MOST_FLAGGED: usize = 20;

#[derive(Clone)]
pub struct Draft {
    pub document: Arc<Value>,
    /// The document that it began as, and whose that was.
    pub base: Arc<Value>,
    pub identity: Identity,
    /// It counts every change.
    pub revision: usize,
    /// It counts those after which a form's names mean other fields, or its values are not the user's.
    pub edition: usize,
    /// The controls that have had a finding. They stay on the review, so that none vanishes under the user's hands.
    pub flagged: Vec<String>,
    /// The browser's clock at each field's last save, since saves may overtake each other.
    saved_at: BTreeMap<String, usize>,
}

impl Default for Draft {
    fn default() -> Self {
        let empty = Arc::new(json!({}));
        Self {
            document: empty.clone(),
            base: empty,
            identity: None,
            revision: 0,
            // A tab that is left from an earlier start must not match.
            edition: Timestamp::now().as_millisecond().try_into().unwrap_or_default(),
            flagged: Vec::new(),
            saved_at: BTreeMap::new(),
        }
    }
}

impl Draft {
    pub fn is_edited(&self) -> bool {
        self.document != self.base
    }

    pub fn conflicts_with(&self, live: Option<&Addon>) -> bool {
        self.identity != stored::identity(live)
    }

    /// A draft with no change of its own follows the cluster, as does one that has got there by another way.
    pub fn follow(&mut self, live: Option<&Addon>) {
        if self.conflicts_with(live) && (!self.is_edited() || live.is_some_and(|live| live.document == *self.document))
        {
            self.base = live.map_or_else(|| json!({}), |addon| addon.document.clone()).into();
            self.identity = stored::identity(live);
            self.discard();
        }
    }

    pub fn discard(&mut self) {
        self.document = self.base.clone();
        self.begin_edition();
    }

    fn begin_edition(&mut self) {
        self.revision += 1;
        self.edition += 1;
        self.flagged.clear();
        self.saved_at.clear();
    }

    pub fn was_typed_in(&self, pointer: &str) -> bool {
        self.saved_at.keys().any(|own| is_within(own, pointer))
    }

    pub fn flag(&mut self, pointer: String) {
        if self.flagged.len() < MOST_FLAGGED && !self.flagged.contains(&pointer) {
            self.flagged.push(pointer);
        }
    }

    /// Returns whether the form was of this edition. A value whose text is unchanged stays as it was written.
    pub fn save(&mut self, form: &Fields) -> bool {
        if form.number("edition") != Some(self.edition) {
            return false;
        }
        for (name, _) in &form.0 {
            let Some(control) =
                Spot::of(name, &self.document).and_then(|spot| spot.control).filter(|own| own.pointer == *name)
            else {
                continue;
            };
            if let Some(at) = form.number("at") {
                let latest = self.saved_at.entry(name.clone()).or_default();
                if at < *latest {
                    continue;
                }
                *latest = at;
            }
            let mut typed: Vec<_> = form.all(name).filter(|text| !text.is_empty()).map(str::to_owned).collect();
            typed.sort();
            if typed != control.shown(&self.document) {
                let is_as_before = typed == control.shown(&self.base);
                let value = if is_as_before {
                    self.base.pointer(name).cloned().unwrap_or_default()
                } else {
                    control.value(&typed)
                };
                self.set(name, value);
            }
        }
        true
    }

    /// Returns its place.
    pub fn add(&mut self, list: List) -> usize {
        let entries = list.entries(&self.document);
        let place = entries.len();
        let entries = [entries, &[self.new_entry(list)]].concat();
        self.set(&list.pointer(), entries.into());
        place
    }

    /// Where flavors are declared, a queue has its quota by flavor.
    fn new_entry(&self, list: List) -> Value {
        let declared = self.document.pointer(&format!("{QUEUEING}/flavors")).into_iter().flat_map(ValueExt::items);
        let flavors: Vec<_> = declared.map(|flavor| json!({"name": flavor["name"], "gpu": 0})).collect();
        if list == List::Queues && !flavors.is_empty() { json!({"quota": {"flavors": flavors}}) } else { json!({}) }
    }

    pub fn remove(&mut self, list: List, index: usize) {
        let mut entries = list.entries(&self.document).to_vec();
        if index < entries.len() {
            entries.remove(index);
            self.set(&list.pointer(), if entries.is_empty() { Value::Null } else { entries.into() });
            self.begin_edition();
        }
    }

    fn set(&mut self, pointer: &str, value: Value) {
        put(Arc::make_mut(&mut self.document), &pointer.split('/').skip(1).collect::<Vec<_>>(), value);
        self.revision += 1;
    }
}

/// Null takes the key away, and with it each mapping above that is left empty.
fn put(place: &mut Value, path: &[&str], value: Value) {
    let Some((key, rest)) = path.split_first() else {
        *place = value;
        return;
    };
    if let Some(entry) = key.parse().ok().and_then(|index: usize| place.get_mut(index)) {
        return put(entry, rest, value);
    }
    let mut fields = if let Value::Object(fields) = place.take() { fields } else { serde_json::Map::new() };
    let mut below = fields.remove(*key).unwrap_or_default();
    put(&mut below, rest, value);
    if !below.is_null() && below != json!({}) {
        fields.insert((*key).to_owned(), below);
    }
    *place = fields.into();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draft(queueing: &Value) -> Draft {
        let document = Arc::new(json!({"spec": {"configuration": {"workloadQueueing": queueing}}}));
        Draft { base: document.clone(), document, edition: 0, ..Draft::default() }
    }

    fn save(draft: &mut Draft, fields: &[(&str, &str)]) -> Value {
        let named = fields.iter().map(|(path, text)| (path.replace('~', QUEUEING), (*text).to_owned()));
        draft.save(&Fields(named.chain([("edition".to_owned(), "0".to_owned())]).collect()));
        draft.document.pointer(QUEUEING).cloned().unwrap_or_default()
    }

    #[test]
    fn text_becomes_a_value_of_its_fields_kind_and_the_rest_is_kept() {
        let mut draft = draft(
            &json!({"clusterQueues": [{"name": "a", "quota": {"gpu": "4", "pods": 9}, "budget": {"gpuHours": 5}}], "flavors": []}),
        );
        let typed = [
            ("name", " 007 "),
            ("cohort", "true"),
            ("quota/gpu", "4"),
            ("quota/cpu", "0.5"),
            ("quota/memory", "1e3"),
            ("hold", "true"),
            ("budget/gpuHours", ""),
        ];
        let names = typed.map(|(path, _)| format!("~/clusterQueues/0/{path}"));
        let fields: Vec<_> = names.iter().zip(typed).map(|(name, (_, text))| (name.as_str(), text)).collect();
        let queue = json!({"name": "007", "cohort": "true", "hold": true, "quota": {"gpu": "4", "pods": 9, "cpu": 0.5, "memory": "1e3"}});
        assert_eq!(save(&mut draft, &fields), json!({"clusterQueues": [queue], "flavors": []}));
    }

    #[test]
    fn a_value_that_is_typed_back_is_no_change() {
        let mut draft = draft(&json!({"gpuCapacity": "8"}));
        save(
            &mut draft,
            &[
                ("~/gpuCapacity", "9"),
                ("~/integrations", "pod"),
                ("~/integrations", "batch/job"),
                ("~/gangScheduling/enabled", "true"),
            ],
        );
        assert!(draft.is_edited());
        save(&mut draft, &[("~/gpuCapacity", "8"), ("~/integrations", "batch/job"), ("~/gangScheduling/enabled", "")]);
        assert!(!draft.is_edited(), "{}", draft.document);
    }

    #[test]
    fn a_late_save_a_form_from_before_a_removal_and_a_field_without_a_control_change_nothing() {
        let mut draft = draft(&json!({"clusterQueues": [{"name": "a"}, {"name": "b"}]}));
        save(&mut draft, &[("at", "2"), ("~/timeZone", "UTC")]);
        save(&mut draft, &[("at", "1"), ("~/timeZone", "UT")]);
        save(&mut draft, &[("~/clusterQueues/2/name", "c"), ("~/flavors", "x"), ("~/timeZone/x", "y")]);
        draft.remove(List::Queues, 0);
        assert_eq!(
            save(&mut draft, &[("~/clusterQueues/0/name", "x")]),
            json!({"clusterQueues": [{"name": "b"}], "timeZone": "UTC"})
        );
    }
}

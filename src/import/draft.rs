//! The spec while it is being found. Each round renders it, and gives up a form that renders something else.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::entry::{self, Subject};
use super::notes::Notes;
use crate::base::json::ValueExt;
use crate::base::text;
use crate::kueue::DEFAULT_QUEUE;
use crate::kueue::queue::{GENERAL_FLAVOR, GPU_FLAVOR};
use crate::object::{Key, Kind, Manifest};
use crate::plan::{self, Inputs, difference};
use crate::settings::{Finding, Step};

const LISTS: [(Kind, &str); 6] = [
    (Kind::Cohort, "cohorts"),
    (Kind::WorkloadPriorityClass, "priorityClasses"),
    (Kind::Topology, "topologies"),
    (Kind::ResourceFlavor, "flavors"),
    (Kind::ClusterQueue, "clusterQueues"),
    (Kind::LocalQueue, "localQueues"),
];

/// For each list, the object that each of its entries was made from. The add-on's own entries have none.
type Origins = BTreeMap<&'static str, Vec<Option<Key>>>;

pub struct Draft {
    /// Without the subjects' entries.
    base: Value,
    subjects: BTreeMap<Key, Subject>,
    /// What the add-on that exists has made, which the new entries must not change.
    kept: BTreeMap<Key, Arc<Manifest>>,
}

impl Draft {
    pub fn new(base: Value, mut subjects: BTreeMap<Key, Subject>, kept: BTreeMap<Key, Arc<Manifest>>) -> Self {
        let has_built_in_flavors = [GENERAL_FLAVOR, GPU_FLAVOR]
            .map(|name| Key::cluster(Kind::ResourceFlavor, name))
            .iter()
            .all(|key| subjects.contains_key(key) || kept.contains_key(key));
        // A short quota would make them.
        for (key, subject) in &mut subjects {
            subject.is_short &= has_built_in_flavors || key.kind == Kind::ResourceFlavor;
        }
        Self { base, subjects, kept }
    }

    /// Each round but the last lengthens or drops an entry, so this ends. An error is a fault of no single entry.
    pub fn settle(mut self, inputs: Inputs<'_>, notes: &mut Notes) -> Result<Value, Box<Finding>> {
        loop {
            let (spec, origins) = self.spec();
            let problems = match plan::declared(json!({"spec": spec}), inputs) {
                Err(faults) => blame(faults, &origins)?,
                Ok(rendered) => {
                    let rendered: BTreeMap<_, _> =
                        rendered.iter().map(|manifest| (&manifest.key, &**manifest)).collect();
                    let problems = self.differences(&rendered);
                    if !self.pin_changed(&rendered, inputs, notes) && problems.is_empty() {
                        self.note_additions(rendered.into_keys(), inputs, notes);
                        return Ok(spec);
                    }
                    problems
                }
            };
            for (key, problem) in problems {
                match self.subjects.get_mut(&key) {
                    Some(subject) if subject.is_short => subject.is_short = false,
                    _ => {
                        notes.push(format!("{key} is left out, and stays as it is, since {problem}"));
                        self.subjects.remove(&key);
                    }
                }
            }
        }
    }

    fn spec(&self) -> (Value, Origins) {
        let (mut spec, mut origins) = (self.base.clone(), Origins::new());
        for (kind, list) in LISTS {
            let stated = self.base["configuration"]["workloadQueueing"][list].items();
            let stated = stated.filter(|entry| !self.subjects.contains_key(&key_of(kind, entry)));
            let subjects = self.subjects.iter().filter(|(key, _)| key.kind == kind);
            let made = subjects
                .filter_map(|(key, subject)| Some((Some(key.clone()), entry::of(key, subject, &self.subjects)?)));
            let (keys, entries): (Vec<_>, Vec<_>) = stated.map(|entry| (None, entry.clone())).chain(made).unzip();
            if !entries.is_empty() {
                spec.merge(json!({"configuration": {"workloadQueueing": {list: entries}}}));
            }
            origins.insert(list, keys);
        }
        (spec, origins)
    }

    fn differences(&self, rendered: &BTreeMap<&Key, &Manifest>) -> BTreeMap<Key, String> {
        let problem = |key: &Key, subject: &Subject| match rendered.get(key).map(|manifest| manifest.meaning()) {
            None => Some("such names are the operator's own, and no entry needs this one".to_owned()),
            Some(meaning) => (meaning != subject.meaning).then(|| {
                format!(
                    "the add-on cannot say the same ({})",
                    difference::describe(key.kind, &subject.meaning, &meaning)
                )
            }),
        };
        self.subjects.iter().filter_map(|(key, subject)| Some((key.clone(), problem(key, subject)?))).collect()
    }

    /// The default queue goes once others are declared, and an only queue loses the GPUs that it did not state.
    fn pin_changed(&mut self, rendered: &BTreeMap<&Key, &Manifest>, inputs: Inputs<'_>, notes: &mut Notes) -> bool {
        let has_changed = |key: &Key, before: &mut Arc<Manifest>| {
            key.kind == Kind::ClusterQueue && rendered.get(key).is_none_or(|after| after.meaning() != before.meaning())
        };
        let changed: Vec<_> = self.kept.extract_if(.., has_changed).collect();
        for (key, before) in &changed {
            notes.push(format!("{key} now states the quota that it has, which it would lose beside other queues"));
            self.subjects
                .insert(key.clone(), Subject::rendered(before, inputs.facts.objects.get(key).map(AsRef::as_ref)));
        }
        !changed.is_empty()
    }

    fn note_additions<'a>(&self, rendered: impl Iterator<Item = &'a Key>, inputs: Inputs<'_>, notes: &mut Notes) {
        let added = text::list(rendered.filter(|key| !inputs.facts.objects.contains_key(key)));
        if !added.is_empty() {
            notes.push(format!("the add-on also makes {added}"));
        }
        for (kind, list) in LISTS {
            let stated = self.base["configuration"]["workloadQueueing"][list].items().map(|entry| key_of(kind, entry));
            let replaced = stated.filter(|key| self.subjects.contains_key(key) && inputs.facts.is_foreign(key));
            notes.extend(
                replaced.map(|key| format!("the add-on's entry for {key} is replaced by what that object has")),
            );
        }
    }
}

fn key_of(kind: Kind, entry: &Value) -> Key {
    let name = [&entry["name"], &entry["clusterQueue"]].into_iter().map(ValueExt::text).find(|name| !name.is_empty());
    Key::namespaced(kind, entry["namespace"].text(), name.unwrap_or(DEFAULT_QUEUE))
}

/// The first fault of each object.
fn blame(faults: Vec<Finding>, origins: &Origins) -> Result<BTreeMap<Key, String>, Box<Finding>> {
    let mut problems = BTreeMap::new();
    let (mut of_the_addon, mut of_no_entry) = (None, None);
    for fault in faults {
        let origin = match fault.field.steps() {
            [_, _, _, Step::Key(list), Step::Entry { index, .. }, ..] => {
                origins.get(&**list).and_then(|keys| keys.get(*index))
            }
            _ => None,
        };
        match origin {
            Some(Some(key)) => drop(problems.entry(key.clone()).or_insert(fault.message)),
            Some(None) => of_the_addon = of_the_addon.or(Some(fault)),
            None => of_no_entry = of_no_entry.or(Some(fault)),
        }
    }
    match (of_no_entry, of_the_addon) {
        (Some(fault), _) => Err(fault.into()),
        (None, Some(fault)) if problems.is_empty() => Err(fault.into()),
        (None, _) => Ok(problems),
    }
}

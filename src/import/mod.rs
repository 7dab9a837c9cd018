//! Kueue's objects made into an add-on: the inverse of a plan, and as pure.

mod configuration;
mod draft;
mod entry;
mod manager;
mod notes;
mod quota;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};

pub use notes::LEFT_ALONE;

use self::draft::Draft;
use self::entry::Subject;
use self::notes::Notes;
use crate::api::spec::{Marks, Spec};
use crate::api::{self, Addon};
use crate::base::json::{self, ValueExt};
use crate::base::text;
use crate::capacity::accelerator::NVIDIA;
use crate::facts::Facts;
use crate::kueue::Mode;
use crate::kueue::live::{Activity, Detail, Live};
use crate::kueue::queue::GPU_FLAVOR;
use crate::object::{Key, Kind, is_tools_mark};
use crate::plan::{self, Inputs};
use crate::settings::{Finding, Reason, is_operators};

const MOST_REFUSALS_NOTED: usize = 100;

#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub inputs: Inputs<'a>,
    pub marks: &'a BTreeMap<Key, Marks>,
    pub addon: Option<(&'a Addon, &'a Marks)>,
}

pub struct Import {
    pub addon: Printed,
    pub notes: Notes,
}

/// It is typed so that its keys come in the order of the docs.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Printed {
    api_version: &'static str,
    kind: &'static str,
    metadata: Metadata,
    spec: Spec,
}

#[derive(Serialize)]
struct Metadata {
    name: &'static str,
    #[serde(flatten)]
    marks: Marks,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("there is no Kueue and none of its queue objects to import; check --context, or the files of --cluster")]
    Nothing,
    #[error("the add-on that exists must be corrected first: {0}")]
    FaultyAddon(Box<Finding>),
    #[error("this set-up does not fit one add-on, in which {}. An import of some of its files leaves the others' objects as they are", .0.message)]
    DoesNotFit(Box<Finding>),
    #[error("the add-on that exists cannot be printed; correct its spec at {0}")]
    Unprintable(#[from] json::Unreadable),
}

pub fn of(found: Found<'_>) -> Result<Import, Failure> {
    let Found { inputs, addon, .. } = found;
    let facts = inputs.facts;
    let mut notes = Notes::new();
    let mut spec = addon.map_or_else(|| json!({}), |(addon, _)| addon.document["spec"].clone());
    let declared = match addon {
        Some(_) => plan::declared(json!({"spec": spec}), inputs)
            .map_err(|mut faults| Failure::FaultyAddon(faults.remove(0).into()))?,
        None => Vec::new(),
    };
    let kept: BTreeMap<_, _> = (declared.into_iter())
        .filter(|manifest| facts.objects.get(&manifest.key).is_some_and(|live| live.stored.is_ours()))
        .map(|manifest| (manifest.key.clone(), manifest))
        .collect();
    let is_the_addons = |live: &Live| {
        kept.contains_key(&live.key) || addon.is_some() && live.stored.is_ours() && live.stored.is_stamped()
    };
    let objects = Kind::DECLARED.into_iter().flat_map(|kind| facts.of_kind(kind));
    let subjects =
        subjects(objects.filter(|live| !is_the_addons(live) && !live.is_automatic()), found.marks, &mut notes);
    let running = configuration::find(inputs);
    if subjects.is_empty() && addon.is_none() && running.is_none() && facts.manager().is_none() {
        return Err(Failure::Nothing);
    }
    note_other_kinds(facts, &mut notes);

    let is_in_force = !kept.is_empty();
    if !is_in_force {
        spec.merge(json!({"configuration": {"workloadQueueing": first_settings(&spec, facts)}}));
    }
    let is_kueue_known =
        addon.is_some() && facts.manager().map_or(running.is_none(), |(live, _)| live.stored.is_ours());
    if inputs.installation.kueue.mode == Mode::Install && !is_kueue_known {
        let fields = [configuration::fields(running, inputs, &mut notes), manager::fields(inputs, &mut notes)];
        for (path, value) in fields.into_iter().flatten() {
            replace(&mut spec, &path, value, &mut notes);
        }
    }
    let is_adopting = !is_in_force || !subjects.is_empty();
    let spec = Draft::new(spec, subjects, kept).settle(inputs, &mut notes).map_err(Failure::DoesNotFit)?;
    note_verdict(&spec, inputs, &mut notes);

    let mut marks = addon.map(|(_, marks)| marks.clone()).unwrap_or_default();
    if is_adopting {
        marks.annotations.get_or_insert_default().insert(api::ADOPT.to_owned(), "true".to_owned());
    }
    marks.annotations.take_if(|annotations| annotations.is_empty());
    let metadata = Metadata { name: api::NAME, marks };
    let spec = json::parse(&spec)?;
    Ok(Import { addon: Printed { api_version: api::API_VERSION, kind: api::KIND, metadata, spec }, notes })
}

fn subjects<'a>(
    objects: impl Iterator<Item = &'a Live>,
    marks: &BTreeMap<Key, Marks>,
    notes: &mut Notes,
) -> BTreeMap<Key, Subject> {
    let (mut subjects, mut of_tools) = (BTreeMap::new(), BTreeSet::new());
    for live in objects {
        if let Detail::Unreadable { why, .. } = &live.detail {
            notes.push(format!("{} is left out, since its spec cannot be read: {why}", live.key));
        } else if live.stored.is_deleting {
            notes.push(format!("{} is left out, since it is being deleted", live.key));
        } else {
            let mut marks = marks.get(&live.key).cloned().unwrap_or_default();
            for list in [&mut marks.labels, &mut marks.annotations].into_iter().flatten() {
                of_tools.extend(list.extract_if(.., |key, _| is_tools_mark(key)).map(|(key, _)| text::name(&key)));
                list.retain(|key, _| !is_operators(key));
            }
            if let (Kind::ClusterQueue, Some(Activity::Inactive(why))) = (live.key.kind, &live.activity) {
                notes.push(format!("{} is not Active ({why}), which keeps the add-on from being Deployed; mend it, or set spec.options.waitForReady to false", live.key));
            }
            subjects.insert(live.key.clone(), Subject::of(live, marks));
        }
    }
    if !of_tools.is_empty() {
        notes.push(format!(
            "the marks by which other tools find their objects are left out: {}",
            Vec::from_iter(of_tools).join(", ")
        ));
    }
    subjects
}

fn note_other_kinds(facts: &Facts, notes: &mut Notes) {
    let others = facts.objects.keys().filter(|key| key.kind.is_kueues() && !key.kind.is_declared());
    let others: Vec<_> = others.map(ToString::to_string).collect();
    if !others.is_empty() {
        notes.push(format!("{LEFT_ALONE} {}", others.join(", ")));
    }
}

/// Where the add-on's defaults are not what the queues have had so far.
fn first_settings(spec: &Value, facts: &Facts) -> Value {
    let flavors = facts.cluster_queues().flat_map(|(_, queue)| queue.spec.flavors());
    let counted =
        flavors.filter(|flavor| flavor.name == GPU_FLAVOR).find_map(|flavor| Some(&flavor.resources.first()?.name));
    let has_automatic_ones = facts.of_kind(Kind::LocalQueue).any(Live::is_automatic);
    let mut settings = json!({"autoLocalQueues": (!has_automatic_ones).then_some(false), "gpuResource": counted.filter(|name| *name != NVIDIA)});
    if let Some(settings) = settings.as_object_mut() {
        settings.retain(|name, value| !value.is_null() && spec["configuration"]["workloadQueueing"][name].is_null());
    }
    settings
}

/// What Kueue runs with wins over an add-on that has never run it.
fn replace(spec: &mut Value, path: &str, value: Value, notes: &mut Notes) {
    let stated = json::take(spec, path);
    if !stated.is_null() && stated != value {
        notes.push(format!("spec.{path} of the add-on that exists is replaced by what Kueue runs with"));
    }
    spec.merge(path.rsplit('.').fold(value, |value, key| json!({key: value})));
}

fn note_verdict(spec: &Value, inputs: Inputs<'_>, notes: &mut Notes) {
    let verdict = plan::plan(&json!({"spec": spec}), inputs);
    let findings = &verdict.review().findings;
    let hints = findings.warnings.iter().filter(|warning| warning.reason == Reason::AdoptedFromTool);
    notes.extend(hints.map(|hint| hint.message.clone()));
    notes.extend(
        findings
            .refusals
            .iter()
            .take(MOST_REFUSALS_NOTED)
            .map(|refusal| format!("for now it would be Refused: {refusal}")),
    );
    if let Some(more @ 1..) = findings.refusals.len().checked_sub(MOST_REFUSALS_NOTED) {
        notes.push(format!("wq plan lists {}", text::count(more, "further refusal")));
    }
}

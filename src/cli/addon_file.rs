//! Finds the add-on in a file, and checks what the API server would check around its spec.

use serde_json::Value;

use crate::api;
use crate::base::json::ValueExt;
use crate::base::yaml::{self, Located};
use crate::base::{names, text};
use crate::settings::{Field, Findings, Reason, Step};

pub const MOST_MEBIBYTES: u64 = 3;
/// The limit on all annotations, into one of which a client-side apply copies the whole object.
const ANNOTATION_BYTES: usize = 256 << 10;
const METADATA_FIELDS: [&str; 15] = [
    "annotations",
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "labels",
    "managedFields",
    "name",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];

pub struct AddonFile {
    located: Located,
    /// What `plan` judges: all but the type, metadata and status.
    pub document: Value,
    api_version: Value,
    metadata: Value,
}

impl AddonFile {
    pub fn parse(text: &str) -> Result<Self, yaml::Error> {
        let documents = Located::documents(text)?;
        let objects = || {
            documents
                .iter()
                .flat_map(|document| document.field("items").map_or(std::slice::from_ref(document), Located::items))
        };
        let kind_of = |object: &'_ Located| object.field("kind").and_then(Located::text).map(str::to_owned);
        let addons: Vec<_> = objects().filter(|object| kind_of(object).as_deref() == Some(api::KIND)).collect();
        let fault = |line, problem| Err(yaml::Error { line, problem });
        match addons.as_slice() {
            [addon] => Ok(Self::of((*addon).clone())),
            [] => match objects()
                .find(|object| kind_of(object).is_some_and(|kind| text::nearest(&kind, [api::KIND]).is_some()))
            {
                Some(near) => fault(
                    near.field("kind").map(|kind| kind.line),
                    format!("the kind is misspelt; write {}", api::KIND),
                ),
                None => fault(
                    None,
                    format!(
                        "it holds no {0}; an add-on starts with apiVersion: {1} and kind: {0}",
                        api::KIND,
                        api::API_VERSION
                    ),
                ),
            },
            several => fault(
                None,
                format!(
                    "it holds an add-on at each of lines {}; a cluster has one, so keep one",
                    text::list(several.iter().map(|addon| addon.line))
                ),
            ),
        }
    }

    fn of(located: Located) -> Self {
        let mut document = located.to_value();
        let mut take = |name: &str| document.as_object_mut().and_then(|fields| fields.remove(name)).unwrap_or_default();
        let (api_version, metadata, ..) = (take("apiVersion"), take("metadata"), take("kind"), take("status"));
        Self { located, document, api_version, metadata }
    }

    /// The line of the field, or of the nearest one above it that the file has.
    pub fn line_of(&self, field: &Field) -> u64 {
        let mut place = &self.located;
        for step in field.steps() {
            let next = match step {
                Step::Key(key) => place.field(key),
                Step::Entry { index, .. } => place.items().get(*index),
            };
            let Some(next) = next else { break };
            place = next;
        }
        place.line
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata["annotations"][key].as_str()
    }

    pub fn check_envelope(&self) -> Findings {
        let mut findings = Findings::default();
        let show =
            |value: &Value| if value.is_null() { "missing".to_owned() } else { text::plain(&value.to_string(), 80) };
        if self.api_version != api::API_VERSION {
            findings.invalid(
                &Field::at("apiVersion"),
                format_args!("is {}; write {}", show(&self.api_version), api::API_VERSION),
            );
        }
        if self.metadata["name"] != api::NAME {
            findings.invalid(
                &Field::at("metadata.name"),
                format_args!(
                    "is {}; the name is the add-on type, so write {}",
                    show(&self.metadata["name"]),
                    api::NAME
                ),
            );
        }
        for (name, value) in self.metadata.entries() {
            check_metadata_field(name, value, &mut findings);
        }
        if self.document.to_string().len() > ANNOTATION_BYTES {
            let message =
                "spec is over 256 KiB, which a plain kubectl apply cannot store; use kubectl apply --server-side"
                    .to_owned();
            findings.warn(Reason::NeedsServerSideApply, &Field::at("spec"), message);
        }
        findings
    }
}

fn check_metadata_field(name: &str, value: &Value, findings: &mut Findings) {
    let field = Field::at("metadata").key(name);
    if !METADATA_FIELDS.contains(&name) {
        let fix = text::nearest(name, METADATA_FIELDS)
            .map_or_else(|| "remove it, or check the indentation".to_owned(), |known| format!("did you mean {known}?"));
        return findings.invalid(&field, format_args!("is not a known field; {fix}"));
    }
    if matches!(name, "labels" | "annotations") && value.is_object() {
        check_entries(&field, value, name == "labels", findings);
    } else {
        if let Err(error) = serde_json::from_value::<kube::api::ObjectMeta>(serde_json::json!({name: value})) {
            findings.invalid(&field, format_args!("cannot be read ({}); correct or remove it", text::causes(&error)));
        }
        let is_whole_reference =
            |item: &Value| ["apiVersion", "kind", "name", "uid"].iter().all(|part| !item[part].text().is_empty());
        if name == "finalizers" && !value.items().all(|item| names::is_qualified_name(item.text())) {
            findings.invalid(&field, "has an entry that is not a valid name; write example.com/name");
        } else if name == "ownerReferences" && !value.items().all(is_whole_reference) {
            findings.invalid(&field, "has an entry without apiVersion, kind, name or uid; complete or remove it");
        }
    }
}

/// Of the labels or the annotations.
fn check_entries(field: &Field, value: &Value, is_label: bool, findings: &mut Findings) {
    for (key, value) in value.entries() {
        let problem = if !names::is_qualified_name(&if is_label { key.to_owned() } else { key.to_lowercase() }) {
            "is not a valid key; write name or example.com/name, in letters, digits, '-', '_' and '.'"
        } else if !value.is_string() && !value.is_null() {
            "must be text, so put the value in quotes"
        } else if is_label && !names::is_label_value(value.text()) {
            "is not a valid label value; use at most 63 letters, digits, '-', '_' and '.'"
        } else {
            continue;
        };
        findings.invalid(&field.key(key), problem);
    }
    if value.entries().map(|(key, value)| key.len() + value.text().len()).sum::<usize>() > ANNOTATION_BYTES {
        findings.invalid(field, "hold over 256 KiB; remove some");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::{Inputs, plan};
    use crate::state::{Installation, State};
    use crate::testing::{NOW, facts, for_any_text};

    const SAMPLES: [&str; 4] = [
        include_str!("../../examples/gang-scheduling.yaml"),
        include_str!("../../examples/fleet/gpu-types.yaml"),
        include_str!("../../examples/fleet/priorities-and-reclaim.yaml"),
        include_str!("../../examples/fleet/team-namespaces.yaml"),
    ];

    #[test]
    fn an_add_on_survives_any_text() {
        for_any_text(&SAMPLES, |bytes| {
            let messages = match yaml::decode(bytes).and_then(|text| AddonFile::parse(&text)) {
                Err(error) => vec![error.to_string()],
                Ok(file) => {
                    let inputs = Inputs {
                        now: NOW,
                        is_forced: false,
                        is_adopting: false,
                        installation: &Installation::default(),
                        state: &State::default(),
                        facts: &facts(&[]),
                    };
                    let verdict = plan(&file.document, inputs).with(file.check_envelope());
                    verdict
                        .review()
                        .findings
                        .refusals
                        .iter()
                        .map(|finding| format!("{}: {finding}", file.line_of(&finding.field)))
                        .collect()
                }
            };
            assert!(!messages.concat().contains(|c: char| c.is_control() || c == '\u{202e}'), "{messages:?}");
        });
    }
}

//! Generated set-ups make the round trip, and use every field that a shipped Kueue has.

mod set_up;

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde::Deserialize;
use serde_json::{Value, json};

use self::set_up::set_up;
use super::{Found, of};
use crate::base::json::ValueExt;
use crate::base::yaml;
use crate::cluster::Source;
use crate::cluster::files::Files;
use crate::kueue::{Version, schema};
use crate::object::{Kind, covers};
use crate::plan;
use crate::plan::changes::{self, Action};
use crate::state::Installation;
use crate::testing::{for_any_text, seeded};

fn files(installation: &Installation) -> Files {
    Files::new(Source::for_import(installation))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_set_up_is_adopted_whole_and_unchanged_by_the_text_that_is_printed(objects in set_up()) {
        let installation = Installation::default();
        let mut files = files(&installation);
        for object in &objects {
            files.add(object.clone()).unwrap();
        }
        prop_assert_eq!(&files.warnings, &BTreeSet::new());
        let snapshot = files.into_snapshot();
        let inputs = snapshot.inputs(&installation, |annotation| annotation == crate::api::ADOPT);
        let imported = of(Found { inputs, marks: &snapshot.marks, addon: None }).unwrap();
        prop_assert!(imported.notes.iter().all(|note| note.contains("is assumed")), "{:?}", imported.notes);

        let printed = yaml::Located::documents(&yaml::to_string(&imported.addon)).unwrap()[0].to_value();
        let verdict = plan::plan(&json!({"spec": printed["spec"]}), inputs);
        let plan = verdict.plan().unwrap();
        let adopted = changes::of(plan, inputs.facts).into_iter().filter(|change| change.action == Action::Adopt && change.fields.is_empty());
        prop_assert_eq!((adopted.count(), plan.desired.queues.len()), (objects.len(), objects.len()));
        for object in objects.iter().filter(|object| object["apiVersion"].text().ends_with("v1beta2")) {
            let is_it = |body: &Value| ["name", "namespace"].iter().all(|key| body["metadata"][key] == object["metadata"][key]) && body["kind"] == object["kind"];
            let manifest = plan.desired.queues.iter().find(|manifest| is_it(&manifest.body())).unwrap();
            prop_assert!(covers(&manifest.body()["metadata"], &object["metadata"]));
            // What is sent changes no field, so the generation stays.
            let sent = manifest.phrased_like(Some(&inputs.facts.objects[&manifest.key].stored));
            prop_assert!(covers(&object["spec"], &sent["spec"]), "{sent} {object}");
        }
    }
}

#[test]
fn an_import_survives_any_text() {
    for_any_text(&SAMPLES, |bytes| {
        let installation = Installation::default();
        let mut files = files(&installation);
        let add = |text: String| {
            yaml::for_each_object(&text, |object| -> Result<(), Box<dyn std::error::Error>> { Ok(files.add(object)?) })
                .ok()
        };
        if yaml::decode(bytes).ok().and_then(add).is_some() {
            let snapshot = files.into_snapshot();
            let inputs = snapshot.inputs(&installation, |_| true);
            let said = of(Found { inputs, marks: &snapshot.marks, addon: None })
                .map_or_else(|failure| failure.to_string(), |imported| imported.notes.concat());
            assert!(!said.contains(|c: char| c.is_control() || c == '\u{202e}'), "{said:?}");
        }
    });
}

const SAMPLES: [&str; 3] = [
    include_str!("../../../tests/cases/set-ups/cohort-tree.yaml"),
    include_str!("../../../tests/cases/set-ups/teams-with-reserve.yaml"),
    include_str!("../../../tests/cases/set-ups/two-topologies.yaml"),
];

/// The path of each leaf, and of each of its choices.
fn fields(schema: &Value, path: &str) -> BTreeSet<String> {
    let below = schema["properties"]
        .entries()
        .filter(|(name, _)| path.contains('.') || !["apiVersion", "kind", "metadata", "status"].contains(name));
    let below: BTreeSet<_> = below.flat_map(|(name, property)| fields(property, &format!("{path}.{name}"))).collect();
    match schema.get("items") {
        Some(items) => fields(items, path),
        None if below.is_empty() => {
            schema["enum"].items().map(|choice| format!("{path}={}", choice.text())).chain([path.to_owned()]).collect()
        }
        None => below,
    }
}

fn used(value: &Value, path: &str) -> Vec<String> {
    let below = value.entries().flat_map(|(name, field)| used(field, &format!("{path}.{name}")));
    below
        .chain(value.items().flat_map(|item| used(item, path)))
        .chain([path.to_owned(), format!("{path}={}", value.text())])
        .collect()
}

#[test]
fn every_field_of_every_shipped_release_is_known_and_generated() {
    let mut runner = TestRunner::new(seeded());
    let objects: Vec<_> = (0..200).flat_map(|_| set_up().new_tree(&mut runner).unwrap().current()).collect();
    for version in Version::SHIPPED {
        let release = std::fs::read_to_string(sandbox::Tools::kueue_manifest(&version.to_string()).unwrap()).unwrap();
        let documents: Vec<_> = serde_yaml::Deserializer::from_str(&release)
            .map(|document| Value::deserialize(document).unwrap())
            .collect();
        for kind in Kind::DECLARED {
            let name = kind.to_string();
            let crd = documents.iter().find(|document| document["spec"]["names"]["kind"] == name).unwrap();
            for served in crd["spec"]["versions"].items() {
                let (api_version, real) = (served["name"].text(), fields(&served["schema"]["openAPIV3Schema"], &name));
                if api_version == "v1beta2" {
                    assert_eq!(fields(&schema::of(kind, version), &name), real, "{version}");
                }
                let own = objects
                    .iter()
                    .filter(|object| object["kind"] == name && object["apiVersion"].text().ends_with(api_version));
                let generated: BTreeSet<_> = own.flat_map(|object| used(object, &name)).collect();
                assert_eq!(&real - &generated, BTreeSet::new(), "{version} {api_version}");
            }
        }
    }
}

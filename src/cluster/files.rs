//! A cluster that is given as files, such as the output of `kubectl get -o yaml`.

use std::collections::{BTreeMap, BTreeSet};

use kube::api::{DynamicObject, ObjectMeta, TypeMeta};
use serde::Deserialize;
use serde_json::{Value, json};

use super::file_checks;
use super::projection::{Arrival, News};
use super::snapshot::Snapshot;
use super::source::Source;
use super::table::Rows;
use crate::base::json::ValueExt;
use crate::base::{text, yaml};
use crate::kueue::{self, InstallOptions, configuration, conversion};
use crate::object::Kind;

pub struct Files {
    /// Each source, and its table once it has an object.
    tables: Vec<(Source, Option<Box<dyn Rows>>)>,
    /// Where a LocalQueue goes that names no namespace.
    pub namespace: String,
    /// Says where a Configuration goes that is in no ConfigMap.
    pub kueue: InstallOptions,
    /// What was passed over, though it looks as if it were meant to be read.
    pub warnings: BTreeSet<String>,
    /// How many objects of each kind no source asks for.
    pub passed_over: BTreeMap<String, usize>,
}

#[derive(Debug, thiserror::Error)]
pub enum ObjectError {
    #[error("it holds something that is not a Kubernetes object; each needs an apiVersion and a kind")]
    Untyped,
    #[error("it holds a {0} without a metadata.name")]
    Unnamed(String),
    #[error("{0} is given twice, and the two differ; keep one")]
    Ambiguous(String),
    #[error("in {0}, {1}")]
    Mistyped(String, String),
    #[error("{}", yaml::HELM_TEMPLATE)]
    Template,
}

impl Files {
    pub fn new(sources: Vec<Source>) -> Self {
        // Files are judged as a first install. No Node means no nodes, while other kinds are then not known.
        let sources = sources.into_iter().filter(|source| !source.is_state());
        let tables = sources.map(|source| {
            let table = source.is("Node").then(source.new_table);
            (source, table)
        });
        Self {
            tables: tables.collect(),
            namespace: "default".to_owned(),
            kueue: InstallOptions::default(),
            warnings: BTreeSet::new(),
            passed_over: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, mut body: Value) -> Result<(), ObjectError> {
        let types = TypeMeta::deserialize(&body).map_err(|_| ObjectError::Untyped)?;
        if types.api_version.starts_with(configuration::API_GROUP) {
            let metadata = json!({"namespace": self.kueue.namespace, "name": self.kueue.config_map});
            let data = json!({configuration::FILE: body.to_string()});
            return self.add(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}));
        }
        self.warnings.extend(file_checks::near_miss(&types, self.tables.iter().map(|(source, _)| source)));
        let kind = text::name(&types.kind);
        let metadata = metadata(body.get_mut("metadata").map(Value::take).unwrap_or_default());
        body.merge(json!({"apiVersion": null, "kind": null, "metadata": null}));
        let declared =
            Kind::named(&types.kind).filter(|kind| kind.is_declared() && types.api_version.starts_with(kueue::PREFIX));
        let mut object = DynamicObject {
            types: Some(types),
            metadata: ObjectMeta { resource_version: None, ..metadata },
            data: body,
        };
        if let Some(kind) = declared {
            self.make_served(kind, &mut object)?;
        }
        if !self.tables.iter().any(|(source, _)| source.query.includes(&object)) {
            *self.passed_over.entry(kind.clone()).or_default() += 1;
        }
        for (source, table) in self.tables.iter_mut().filter(|(source, _)| source.query.includes(&object)) {
            let name = object.metadata.name.as_deref().ok_or_else(|| ObjectError::Unnamed(kind.clone()))?;
            let subject = || format!("{kind} {}", text::name(name));
            file_checks::check_types(&kind, &object.data)
                .map_err(|problem| ObjectError::Mistyped(subject(), problem))?;
            let table = table.get_or_insert_with(source.new_table);
            let is_repeated = table.get(object.metadata.namespace.as_deref().unwrap_or_default(), name).is_some();
            let mut news = News::by(Arrival::Listed);
            table.put(&source.query, &object, false, &mut news);
            // Otherwise the order of the files would decide.
            if is_repeated && news.is_change {
                return Err(ObjectError::Ambiguous(subject()));
            }
        }
        Ok(())
    }

    /// Makes one of Kueue's queue objects what it would be after `kubectl apply`.
    fn make_served(&mut self, kind: Kind, object: &mut DynamicObject) -> Result<(), ObjectError> {
        let ObjectMeta { name, namespace, labels, .. } = &mut object.metadata;
        // In quotes, a template is sound YAML. No name, label or spec may hold such braces.
        if json!([name, namespace, labels, object.data["spec"]]).to_string().contains("{{") {
            return Err(ObjectError::Template);
        }
        let stated = namespace.take().filter(|namespace| !namespace.is_empty());
        *namespace = kind.is_namespaced().then(|| stated.unwrap_or_else(|| self.namespace.clone()));
        let api_version = object.types.as_ref().map_or("", |types| &types.api_version);
        for path in conversion::to_served(kind, api_version, &mut object.data) {
            let (name, version) = (text::name(name.as_deref().unwrap_or_default()), text::name(api_version));
            self.warnings.insert(format!(
                "in {kind} {name}, {path} is no field of {version}, and is passed over; correct or remove it"
            ));
        }
        Ok(())
    }

    pub fn into_snapshot(self) -> Snapshot {
        let mut snapshot = Snapshot::default();
        for (source, table) in &self.tables {
            if let Some(table) = table {
                table.add_to(&source.query, &mut snapshot);
            }
        }
        snapshot.facts.knows_kueue |= snapshot.facts.objects.keys().any(|key| key.kind.is_kueues());
        snapshot
    }
}

/// Hand-written files leave the quotes off labels such as `gpu.count: 8`.
fn metadata(mut written: Value) -> ObjectMeta {
    for map in ["labels", "annotations"] {
        let entries = written.get_mut(map).and_then(Value::as_object_mut).into_iter().flatten();
        for (_, value) in entries.filter(|(_, value)| !value.is_string()) {
            *value = value.to_string().into();
        }
    }
    ObjectMeta::deserialize(&written).unwrap_or_else(|_| {
        let map = |name: &str| BTreeMap::deserialize(&written[name]).ok();
        ObjectMeta {
            name: written["name"].as_str().map(str::to_owned),
            namespace: Some(written["namespace"].text().to_owned()).filter(|namespace| !namespace.is_empty()),
            labels: map("labels"),
            annotations: map("annotations"),
            ..ObjectMeta::default()
        }
    })
}

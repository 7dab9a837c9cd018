//! The entry that makes one object. What has no field of its own goes into `kueueSpec`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::quota;
use crate::api::spec::Marks;
use crate::base::json::{self, ValueExt, take};
use crate::capacity::accelerator::{self, NVIDIA};
use crate::kueue::live::Live;
use crate::kueue::queue::{self, Flavor, OWN_PREFIX, ResourceGroup};
use crate::object::{Key, Kind, Manifest, Meaning};
use crate::settings::{NO_RESOURCE, as_weight, is_operators};

const MOST_PLAIN_CHECKS: usize = 8;

/// An object that is to be adopted.
pub struct Subject {
    pub meaning: Meaning,
    marks: Marks,
    /// Of a queue that the operator has cut: its quota before that.
    uncut: Option<Vec<ResourceGroup>>,
    /// Whether the short form is still to be tried.
    pub is_short: bool,
}

impl Subject {
    pub fn of(live: &Live, marks: Marks) -> Self {
        let cut = live.as_cluster_queue().filter(|queue| !queue.declared.is_empty());
        Self {
            meaning: live.meaning(),
            marks,
            uncut: cut.map(|queue| queue.declared_spec().resource_groups),
            is_short: matches!(live.key.kind, Kind::Cohort | Kind::ResourceFlavor | Kind::ClusterQueue),
        }
    }

    /// As the add-on renders it, without what others have added to the live one.
    pub fn rendered(manifest: &Manifest, live: Option<&Live>) -> Self {
        let mut marks: Marks = json::parse(&manifest.body()["metadata"]).unwrap_or_default();
        for list in [&mut marks.labels, &mut marks.annotations].into_iter().flatten() {
            list.retain(|key, _| !is_operators(key));
        }
        let uncut = live.and_then(|live| Self::of(live, Marks::default()).uncut);
        Self { meaning: manifest.meaning(), marks, uncut, is_short: true }
    }
}

/// `None` for what the operator names and makes by itself.
pub fn of(key: &Key, subject: &Subject, all: &BTreeMap<Key, Subject>) -> Option<Value> {
    let mut body = subject.meaning.0.clone();
    let mut spec = take(&mut body, "spec");
    let mut entry = match key.kind {
        Kind::Topology | Kind::ResourceFlavor if key.name.starts_with(OWN_PREFIX) => return None,
        Kind::Topology => json!({"levels": levels(&take(&mut spec, "levels"))}),
        Kind::ResourceFlavor => flavor(&mut spec, subject.is_short, all),
        Kind::Cohort => holder(&mut spec, subject, ("parent", "parentName")),
        Kind::ClusterQueue => cluster_queue(&mut spec, subject),
        Kind::LocalQueue => json!({"namespace": key.namespace, "clusterQueue": take(&mut spec, "clusterQueue")}),
        _ => body,
    };
    let name = Some(&key.name).filter(|name| entry["clusterQueue"] != **name);
    entry.merge(json!({"name": name, "kueueSpec": spec}));
    entry.merge(json!(subject.marks));
    Some(json::without_nulls(&entry))
}

fn levels(levels: &Value) -> Vec<String> {
    levels.items().map(|level| level["nodeLabel"].text().to_owned()).collect()
}

fn flavor(spec: &mut Value, is_short: bool, all: &BTreeMap<Key, Subject>) -> Value {
    let tolerations = take(spec, "tolerations");
    let mut tolerations = tolerations.as_array().map_or(&[][..], Vec::as_slice);
    let first = tolerations.first().map_or("", |toleration| toleration["key"].text());
    let implied = Flavor::tolerating(accelerator::taints(first)).tolerations;
    let implied: Vec<_> = implied.iter().map(|toleration| json!(toleration)).collect();
    let mut resource = Some(NO_RESOURCE);
    if is_short
        && accelerator::hardware_vendor(first).is_some()
        && let Some(rest) = tolerations.strip_prefix(&*implied)
    {
        tolerations = rest;
        resource = (first != NVIDIA).then_some(first);
    }
    let name = take(spec, "topologyName");
    let levels =
        all.get(&Key::cluster(Kind::Topology, name.text())).map(|own| levels(&own.meaning.0["spec"]["levels"]));
    let spelt_out = levels.filter(|levels| name == queue::topology_name(levels));
    json!({
        "nodeLabels": take(spec, "nodeLabels"),
        "tolerations": (!tolerations.is_empty()).then_some(tolerations),
        "resource": resource,
        "topologyName": spelt_out.is_none().then_some(name),
        "topology": spelt_out,
    })
}

/// What a queue and a cohort have alike.
fn holder(spec: &mut Value, subject: &Subject, (field, link): (&str, &str)) -> Value {
    let above = take(spec, link);
    let groups: Vec<ResourceGroup> = json::parse(&take(spec, "resourceGroups")).unwrap_or_default();
    let mut entry = if subject.is_short {
        quota::short(subject.uncut.as_ref().unwrap_or(&groups), !above.is_null())
    } else {
        quota::explicit(&groups)
    };
    if as_weight(&spec["fairSharing"]["weight"]).is_some() {
        entry["weight"] = quota::unquoted(take(spec, "fairSharing.weight"));
    }
    entry[field] = above;
    entry
}

fn cluster_queue(spec: &mut Value, subject: &Subject) -> Value {
    let mut entry = holder(spec, subject, ("cohort", "cohortName"));
    if subject.meaning.0["spec"]["resourceGroups"].is_null() {
        spec.merge(json!({"resourceGroups": []}));
    }
    let checks = &spec["admissionChecksStrategy"]["admissionChecks"];
    let names: Option<Vec<_>> =
        checks.items().map(|check| check["onFlavors"].is_null().then(|| check["name"].clone())).collect();
    if let Some(names) = names.filter(|names| (1..=MOST_PLAIN_CHECKS).contains(&names.len())) {
        take(spec, "admissionChecksStrategy.admissionChecks");
        entry["admissionChecks"] = names.into();
    }
    if spec["stopPolicy"] == "Hold" {
        take(spec, "stopPolicy");
        entry["hold"] = true.into();
    }
    let (selector, preemption) = (take(spec, "namespaceSelector"), take(spec, "preemption.withinClusterQueue"));
    entry.merge(json!({
        "closed": selector.is_null().then_some(true),
        "namespaceSelector": selector,
        "preemption": Some(preemption.as_str().unwrap_or("Never")).filter(|policy| *policy != "LowerPriority"),
        "reclaim": take(spec, "preemption.reclaimWithinCohort"),
        "queueing": take(spec, "queueingStrategy"),
    }));
    entry
}

//! The declared flavors and topologies.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::Toleration;
use serde_json::{Value, json};

use super::extras::{self, Claim};
use super::field::Field;
use super::finding::Findings;
use super::{selectors, values};
use crate::api;
use crate::api::spec::{self, NameOrEmpty, TaintEffect, TolerationOperator};
use crate::base::json::ValueExt;
use crate::base::labels::HOSTNAME;
use crate::base::text;
use crate::capacity::accelerator;
use crate::capacity::node::NodeLabels;
use crate::kueue::queue::{self, GENERAL_FLAVOR, GPU_FLAVOR, MOST_TOLERATIONS, OWN_PREFIX};
use crate::object::Extras;

const MOST_NODE_LABELS: usize = 8;
const MOST_TAINTS: usize = 8;
/// A ClusterQueue has at most 16 resource groups, and two are built in.
const MOST_RESOURCES: usize = 14;

pub(super) const HOLD_TAKES_A_REASON: &str =
    "to hold the flavor, write why, such as \"driver upgrade\", and otherwise remove the field";
/// As a flavor's `resource`.
pub const NO_RESOURCE: &str = "none";

#[derive(Clone, Debug)]
pub struct Flavor {
    pub field: Field,
    pub name: String,
    pub node_labels: NodeLabels,
    pub tolerations: Vec<Toleration>,
    /// `None` for the resource that `gpu` counts.
    pub resource: Option<String>,
    /// Whether it stands for that resource, and so tolerates its taint.
    pub has_resource: bool,
    pub topology_name: Option<String>,
    pub gpu_capacity: Option<u64>,
    pub hourly_price: Option<f64>,
    pub is_held: bool,
    pub extras: Option<Extras>,
}

#[derive(Clone, Debug)]
pub struct Topology {
    pub field: Field,
    pub name: String,
    pub levels: Vec<String>,
    pub extras: Option<Extras>,
}

/// What quota may refer to.
pub struct Flavors {
    pub declared: Vec<Flavor>,
    /// The named ones, and those that flavors spell out.
    pub topologies: Vec<Topology>,
    gpu_resource: Option<String>,
}

impl Flavors {
    pub fn read(queueing: &spec::WorkloadQueueing, findings: &mut Findings) -> Self {
        let (list, written) = (Field::queueing("topologies"), queueing.topologies.as_deref().unwrap_or_default());
        let named = values::named_entries(written, |entry| entry.name.as_ref(), &list, findings);
        let mut topologies = named.into_iter().map(|entry| topology(entry, findings)).collect();

        let (list, written) = (Field::queueing("flavors"), queueing.flavors.as_deref().unwrap_or_default());
        let named = values::named_entries(written, |entry| entry.name.as_ref(), &list, findings);
        let declared: Vec<_> = named.into_iter().map(|entry| flavor(entry, &mut topologies, findings)).collect();
        let resources = declared.iter().filter_map(|flavor| flavor.resource.as_ref()).collect::<BTreeSet<_>>().len();
        if resources > MOST_RESOURCES {
            findings.invalid(
                &list,
                format_args!("count {resources} resources, and the limit is {MOST_RESOURCES}; remove some"),
            );
        }
        Self { declared, topologies, gpu_resource: queueing.gpu_resource.clone() }
    }

    pub fn named(&self, name: &str) -> Option<&Flavor> {
        self.declared.iter().find(|flavor| flavor.name == name)
    }

    /// Whether the spec makes a flavor of this name. If not, the field is refused.
    pub fn check_known(&self, name: &str, field: &Field, findings: &mut Findings) -> bool {
        let is_known = [GPU_FLAVOR, GENERAL_FLAVOR].contains(&name) || self.named(name).is_some();
        if !is_known {
            refuse_unknown(name, "flavors", self.declared.iter().map(|known| known.name.as_str()), field, findings);
        }
        is_known
    }

    /// Whether quota of this resource in this flavor is held to a ceiling.
    pub fn is_accelerator(&self, flavor: &str, resource: &str) -> bool {
        accelerator::hardware_vendor(resource).is_some()
            || self.gpu_resource.as_deref() == Some(resource)
            || self.named(flavor).is_some_and(|flavor| flavor.resource.as_deref() == Some(resource))
    }
}

fn refuse_unknown<'a>(
    name: &str,
    list: &str,
    known: impl Iterator<Item = &'a str>,
    field: &Field,
    findings: &mut Findings,
) {
    let nearest = if findings.may_suggest() { text::nearest(name, known) } else { None };
    let fix = nearest.map_or_else(|| format!("add it to {list}"), |name| format!("did you mean {name}?"));
    findings.invalid(field, format_args!("is {name}, which is not among the spec's {list}; {fix}"));
}

fn check_name(name: &str, list: &str, entry: &Field, findings: &mut Findings) {
    if name.starts_with(OWN_PREFIX) {
        findings.invalid(
            &entry.key("name"),
            format_args!("starts with {OWN_PREFIX}, as only the operator's own {list} may; choose another name"),
        );
    }
}

fn topology((name, field, entry): (&str, Field, &spec::Topology), findings: &mut Findings) -> Topology {
    check_name(name, "topologies", &field, findings);
    let levels = entry.levels.clone().unwrap_or_default();
    if levels.is_empty() {
        findings.invalid(&field.key("levels"), "is missing; list node label keys, widest first");
    }
    check_topology(&levels, &field.key("levels"), findings);
    Topology { name: name.to_owned(), levels, extras: extras::read(&entry.marks, None, [], &field, findings), field }
}

fn flavor(
    (name, field, entry): (&str, Field, &spec::Flavor),
    topologies: &mut Vec<Topology>,
    findings: &mut Findings,
) -> Flavor {
    check_name(name, "flavors", &field, findings);
    let mut node_labels = entry.node_labels.clone().unwrap_or_default();
    if node_labels.len() > MOST_NODE_LABELS {
        findings.invalid(
            &field.key("nodeLabels"),
            format_args!("has {} labels, and Kueue takes {MOST_NODE_LABELS}; remove some", node_labels.len()),
        );
    }
    let topology_name = topology_of(entry, &field, topologies, findings);
    if topology_name.is_some() && node_labels.is_empty() {
        findings.invalid(
            &field.key("nodeLabels"),
            "is missing, and Kueue needs one to find the nodes of a topology; add a label that they share",
        );
    }
    node_labels.retain(|key, value| selectors::is_sound_label(key, value, &field.key("nodeLabels").key(key), findings));

    let tolerations = entry.tolerations.as_deref().unwrap_or_default();
    let has_resource = entry.resource.as_deref() != Some(NO_RESOURCE);
    if has_resource && tolerations.len() == MOST_TOLERATIONS {
        let problem = format!(
            "has {MOST_TOLERATIONS} entries, which leaves no room for the resource's own; remove one, or set resource to {NO_RESOURCE}"
        );
        findings.invalid(&field.key("tolerations"), problem);
    }
    let claims = ["nodeLabels", "tolerations", "topologyName"].map(|key| Claim::always(key, key));
    let mut flavor = Flavor {
        name: name.to_owned(),
        tolerations: tolerations
            .iter()
            .enumerate()
            .map(|(index, entry)| toleration(entry, &field.key("tolerations").entry(index, None), findings))
            .collect(),
        resource: entry
            .resource
            .clone()
            .filter(|resource| has_resource && values::extended_resource(resource, &field.key("resource"), findings)),
        has_resource,
        gpu_capacity: values::devices(entry.gpu_capacity.as_ref(), &field.key("gpuCapacity"), findings),
        hourly_price: values::decimal(entry.hourly_price.as_ref(), &field.key("hourlyPrice"), findings),
        is_held: false,
        extras: extras::read(&entry.marks, entry.kueue_spec.as_ref(), claims, &field, findings),
        node_labels,
        topology_name,
        field,
    };
    if let Some(reason) = entry.hold.as_deref().map(str::trim).filter(|reason| !reason.is_empty()) {
        hold(&mut flavor, reason, findings);
    }
    flavor
}

/// Its taint goes among the extras, since `kueueSpec` may have others for the same list.
fn hold(flavor: &mut Flavor, reason: &str, findings: &mut Findings) {
    let field = flavor.field.key("hold");
    let Extras(keys) = flavor.extras.get_or_insert(Extras(json!({})));
    let taints: Vec<_> = keys["spec"]["nodeTaints"].items().cloned().chain([queue::hold_taint()]).collect();
    if ["false", "no", "off"].iter().any(|word| reason.eq_ignore_ascii_case(word)) {
        findings.invalid(&field, format_args!("is {}; {HOLD_TAKES_A_REASON}", text::quoted(reason)));
    }
    if taints.len() > MOST_TAINTS {
        findings
            .invalid(&field, format_args!("needs a taint, and Kueue takes {MOST_TAINTS}; remove one of nodeTaints"));
    }
    if queue::passes_holds(&flavor.tolerations) {
        findings
            .invalid(&field, "would hold nothing, since the flavor tolerates every taint; give that toleration a key");
    }
    keys.merge(json!({"metadata": {"annotations": {api::HOLD: reason}}, "spec": {"nodeTaints": taints}}));
    flavor.is_held = true;
}

/// One that the flavor spells out is added to `topologies`.
fn topology_of(
    entry: &spec::Flavor,
    flavor: &Field,
    topologies: &mut Vec<Topology>,
    findings: &mut Findings,
) -> Option<String> {
    let levels = entry.topology.clone().unwrap_or_default();
    let name_field = flavor.key("topologyName");
    match findings.check(&name_field, NameOrEmpty::parse(entry.topology_name.as_ref())) {
        None if levels.is_empty() => None,
        None => {
            let (name, field) = (queue::topology_name(&levels), flavor.key("topology"));
            check_topology(&levels, &field, findings);
            topologies.push(Topology { field, name: name.clone(), levels, extras: None });
            Some(name)
        }
        Some(name) => {
            if !levels.is_empty() {
                findings.invalid(&name_field, "is set beside topology, whose place it takes; remove one of the two");
            } else if !topologies.iter().any(|known| known.name == name) {
                refuse_unknown(
                    name,
                    "topologies",
                    topologies.iter().map(|known| known.name.as_str()),
                    &name_field,
                    findings,
                );
            }
            Some(name.to_owned())
        }
    }
}

fn check_topology(levels: &[String], list: &Field, findings: &mut Findings) {
    for (index, level) in levels.iter().enumerate() {
        let field = list.entry(index, None);
        if !selectors::is_sound_label(level, "", &field, findings) {
            continue;
        }
        if levels.iter().take(index).any(|earlier| earlier == level) {
            findings.invalid(&field, format_args!("repeats {level}; list it once"));
        } else if level == HOSTNAME && index + 1 < levels.len() {
            findings.invalid(&field, format_args!("is {HOSTNAME}, the narrowest level; put it last"));
        }
    }
}

fn toleration(entry: &spec::Toleration, field: &Field, findings: &mut Findings) -> Toleration {
    let [key, value] = [&entry.key, &entry.value].map(|text| text.as_deref().filter(|text| !text.is_empty()));
    let operator = entry.operator.unwrap_or_default();
    match (operator, key, value) {
        (TolerationOperator::Exists, _, Some(_)) => {
            findings.invalid(&field.key("value"), "has no meaning with Exists; remove it, or use Equal");
        }
        (TolerationOperator::Equal, None, _) => {
            findings.invalid(&field.key("key"), "is missing; name the taint, or use operator Exists for all");
        }
        (_, Some(key), value) => {
            selectors::is_sound_label(key, value.unwrap_or_default(), field, findings);
        }
        (TolerationOperator::Exists, None, None) => {}
    }
    if entry.seconds.is_some() && entry.effect != Some(TaintEffect::NoExecute) {
        findings.invalid(&field.key("tolerationSeconds"), "needs the effect NoExecute; set that, or remove it");
    }
    let word = |choice: Value| choice.as_str().map(str::to_owned);
    Toleration {
        key: key.map(str::to_owned),
        operator: word(json!(operator)),
        value: value.map(str::to_owned),
        effect: word(json!(entry.effect)),
        toleration_seconds: entry.seconds.map(i64::from),
    }
}

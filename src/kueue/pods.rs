//! What pods ask for, added up as Kueue charges it.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Toleration;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::base::json::ValueExt;
use crate::base::labels::Test;
use crate::base::{Quantity, quantity, taint, text};
use crate::quota::{self, PODS, PodSet, TopologyRequest};

/// In bytes of JSON.
const LONGEST_AFFINITY: usize = 2048;
/// More count as tolerating everything, so that their work is never called stuck.
const MOST_TOLERATIONS: usize = 16;

pub type Amounts<'a> = BTreeMap<&'a str, Quantity>;

/// Amounts by resource. Anyone can write these, so none is ever an error.
#[derive(Debug, Default, Deserialize)]
pub struct ResourceList(BTreeMap<String, Value>);

impl ResourceList {
    pub fn amounts(&self) -> impl Iterator<Item = (&str, Quantity)> {
        self.0.iter().filter_map(|(name, written)| match Quantity::from_json(written) {
            Ok(amount) => Some((name.as_str(), amount)),
            Err(quantity::Error::TooLarge) => Some((name.as_str(), Quantity::LARGEST)),
            Err(_) => None,
        })
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PodSpec {
    containers: Vec<Container>,
    init_containers: Vec<Container>,
    resources: Requirements,
    overhead: ResourceList,
    node_selector: BTreeMap<String, String>,
    affinity: Value,
    tolerations: Vec<Toleration>,
    runtime_class_name: Option<IgnoredAny>,
    pub resource_claims: Vec<IgnoredAny>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Container {
    resources: Requirements,
    restart_policy: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Requirements {
    requests: ResourceList,
    limits: ResourceList,
}

impl Container {
    /// A limit without a request is the request.
    fn amounts(&self) -> Amounts<'_> {
        self.resources.limits.amounts().chain(self.resources.requests.amounts()).collect()
    }
}

impl PodSpec {
    /// Parsed, a long one would take ten times its size. It reads as none, so its work is never called stuck.
    fn required_affinity(&self) -> Box<[Vec<(String, Test)>]> {
        let test = |written: &Value| Some((written["key"].text().to_owned(), Test::read(written)?));
        let terms =
            &self.affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"];
        if terms.to_string().len() > LONGEST_AFFINITY {
            return Box::default();
        }
        terms.items().map(|term| term["matchExpressions"].items().filter_map(test).collect()).collect()
    }

    /// `topology` is as in a Workload's `topologyRequest`.
    pub fn set(&self, count: u64, topology: &Value) -> PodSet {
        let lasting = self.tolerations.iter().filter(|own| !own.key.as_deref().is_some_and(taint::is_passing));
        let everything = Toleration { operator: Some("Exists".to_owned()), ..Toleration::default() };
        PodSet {
            count,
            each: asked(self.amounts().into_iter().filter(|(name, _)| *name != PODS)),
            node_selector: self.node_selector.iter().collect(),
            node_affinity: self.required_affinity(),
            tolerations: if self.tolerations.len() > MOST_TOLERATIONS {
                [everything].into()
            } else {
                lasting.cloned().collect()
            },
            has_runtime_class: self.runtime_class_name.is_some(),
            topology: read_topology(topology).map(Box::new),
        }
    }

    /// Sidecars add up; other init containers run alone.
    pub fn amounts(&self) -> Amounts<'_> {
        let (sidecars, early): (Vec<_>, Vec<_>) =
            self.init_containers.iter().partition(|init| init.restart_policy == "Always");
        let mut total = Amounts::from([(PODS, Quantity::whole(1))]);
        add(&mut total, self.containers.iter().chain(sidecars).flat_map(Container::amounts));
        for (name, amount) in early.into_iter().flat_map(Container::amounts) {
            total.entry(name).and_modify(|total| *total = amount.max(*total)).or_insert(amount);
        }
        total.extend(self.resources.requests.amounts());
        add(&mut total, self.overhead.amounts());
        total
    }
}

/// The scheduling gates of Kueue's in a pod's spec.
pub fn gates(spec: &Value) -> impl Iterator<Item = &str> {
    spec["schedulingGates"].items().map(|gate| gate["name"].text()).filter(|name| name.starts_with(super::PREFIX))
}

pub fn add<'a>(total: &mut Amounts<'a>, amounts: impl IntoIterator<Item = (&'a str, Quantity)>) {
    for (name, amount) in amounts {
        *total.entry(name).or_default() += amount;
    }
}

/// Without those of which nothing is asked.
pub fn asked<'a>(amounts: impl IntoIterator<Item = (&'a str, Quantity)>) -> quota::Amounts {
    let asked = amounts.into_iter().filter(|(_, amount)| *amount > Quantity::ZERO);
    asked.map(|(name, amount)| (name.into(), amount)).collect()
}

/// What a pod template's annotations ask of a topology, in the form that a Workload has it in.
pub fn topology_request(annotations: &Value) -> Value {
    let of = |name: &str| &annotations[format!("{}podset-{name}-topology", super::PREFIX)];
    json!({
        "required": of("required"),
        "preferred": of("preferred"),
        "unconstrained": of("unconstrained"),
        "podSetSliceRequiredTopology": of("slice-required"),
    })
}

fn read_topology(request: &Value) -> Option<TopologyRequest> {
    let levels = ["required", "preferred", "podSetSliceRequiredTopology"];
    let level = levels.into_iter().find_map(|key| request[key].as_str()).map(text::name);
    if level.is_none() && request["unconstrained"].is_null() {
        return None;
    }
    Some(TopologyRequest { level, is_required: request["required"].is_string() })
}

/// Every pod template in a spec. Each kind keeps them in another place.
pub fn templates(part: &Value) -> Vec<&Value> {
    if part["spec"]["containers"].is_array() {
        return vec![part];
    }
    part.items().chain(part.entries().map(|(_, value)| value)).flat_map(templates).collect()
}

//! Kueue's queue objects, all of `kueue.x-k8s.io/v1beta2`.
//!
//! Each type has the fields that we set or read. The others are kept in `rest`, which is never
//! written: applying it would take those fields from whoever set them.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Toleration;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;

use super::queue_limits::{self, QueueLimits};
use crate::api;
use crate::api::spec::Queueing;
use crate::base::json::{self, ValueExt};
use crate::base::taint::Taint;
use crate::base::{Quantity, text};
use crate::object::{Key, Kind, Manifest};
use crate::quota::{self, Account, NodeId, PodSet, Quota, Tree};

/// The flavor of cpu and memory. It is empty, so that work without GPUs is not steered anywhere.
pub const GENERAL_FLAVOR: &str = "wq-general";
pub const GPU_FLAVOR: &str = "wq-gpu";

/// The start of the names of the flavors and topologies that the operator names itself.
pub const OWN_PREFIX: &str = "wq-";

/// " in flavor a100", for messages. Nothing for a flavor that nobody has named.
pub fn in_flavor(flavor: &str) -> String {
    if flavor.starts_with(OWN_PREFIX) { String::new() } else { format!(" in flavor {}", text::name(flavor)) }
}

/// Of one flavor.
pub const MOST_TOLERATIONS: usize = 8;

/// On a ClusterQueue whose quota was cut to its cohort's share: the quota as declared, by flavor.
pub const DECLARED_QUOTA: &str = "platform.astropulse.io/declared-quota";

/// On a ClusterQueue whose `stopPolicy` comes from the add-on.
pub const HELD: &str = "platform.astropulse.io/held";

/// The label of a LocalQueue that exists because work names it.
pub const AUTOMATIC: &str = "platform.astropulse.io/automatic";

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ClusterQueueSpec {
    pub cohort_name: Option<String>,
    /// Absent matches no namespace.
    pub namespace_selector: Option<LabelSelector>,
    pub preemption: Preemption,
    pub resource_groups: Vec<ResourceGroup>,
    pub queueing_strategy: Option<Queueing>,
    pub fair_sharing: Option<FairSharing>,
    pub admission_checks_strategy: Option<AdmissionChecks>,
    #[serde(flatten, skip_serializing)]
    pub rest: Map<String, Value>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CohortSpec {
    pub parent_name: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resource_groups: Vec<ResourceGroup>,
    pub fair_sharing: Option<FairSharing>,
    #[serde(flatten, skip_serializing)]
    pub rest: Map<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LocalQueueSpec {
    pub cluster_queue: String,
    #[serde(skip_serializing)]
    pub stop_policy: StopPolicy,
    #[serde(flatten, skip_serializing)]
    pub rest: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StopPolicy {
    #[default]
    None,
    Hold,
    HoldAndDrain,
}

/// Whose work may be evicted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Victims {
    /// State of format 1 may hold it as empty text.
    #[default]
    #[serde(alias = "")]
    Never,
    LowerPriority,
    LowerOrNewerEqualPriority,
    Any,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FairSharing {
    pub weight: Option<Quantity>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct AdmissionChecks {
    pub admission_checks: Vec<AdmissionCheckRule>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AdmissionCheckRule {
    pub name: String,
    pub on_flavors: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Preemption {
    pub within_cluster_queue: Victims,
    pub reclaim_within_cohort: Victims,
    #[serde(flatten, skip_serializing)]
    pub rest: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceGroup {
    pub covered_resources: Vec<String>,
    pub flavors: Vec<FlavorQuotas>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FlavorQuotas {
    pub name: String,
    pub resources: Vec<ResourceQuota>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceQuota {
    pub name: String,
    pub nominal_quota: Quantity,
    pub borrowing_limit: Option<Quantity>,
    pub lending_limit: Option<Quantity>,
}

impl ResourceGroup {
    /// Kueue wants every flavor to list the same resources, in the order of `coveredResources`.
    pub fn of(flavors: Vec<FlavorQuotas>) -> Self {
        let covered = flavors.iter().take(1).flat_map(|flavor| &flavor.resources).map(|quota| quota.name.clone());
        Self { covered_resources: covered.collect(), flavors }
    }
}

impl ResourceQuota {
    pub fn new(name: &str, Quota { nominal, borrowing, lending }: Quota) -> Self {
        Self { name: name.to_owned(), nominal_quota: nominal, borrowing_limit: borrowing, lending_limit: lending }
    }

    pub fn quota(&self) -> Quota {
        Quota { nominal: self.nominal_quota, borrowing: self.borrowing_limit, lending: self.lending_limit }
    }
}

/// A ClusterQueue or a Cohort, for a [`quota::Tree`](Tree), which takes accelerators last.
fn member<'a>(name: &'a str, cohort: Option<&'a str>, groups: &[ResourceGroup]) -> quota::Member<'a> {
    let accounts = |flavor: &FlavorQuotas| {
        let accounts = flavor.resources.iter().map(|quota| (Account::new(&flavor.name, &quota.name), quota.quota()));
        let mut accounts: Vec<_> = accounts.collect();
        accounts.sort_by_key(|(account, _)| account.is_extended());
        accounts
    };
    let mut groups: Vec<Vec<_>> = groups.iter().map(|group| group.flavors.iter().map(accounts).collect()).collect();
    groups.sort_by_key(|group| group.iter().flatten().any(|(account, _)| account.is_extended()));
    quota::Member { name, cohort, groups: Some(groups) }
}

fn quota_mut<'a>(groups: &'a mut [ResourceGroup], flavor: &str, resource: &str) -> Option<&'a mut ResourceQuota> {
    let mut flavors = groups.iter_mut().flat_map(|group| &mut group.flavors);
    flavors.find(|quotas| quotas.name == flavor)?.resources.iter_mut().find(|quota| quota.name == resource)
}

/// Gives the groups the quotas that a node has in the tree, and returns those that were others, by flavor.
fn take_quotas(groups: &mut [ResourceGroup], tree: &Tree, node: Option<NodeId>) -> BTreeMap<String, ResourceQuota> {
    let mut replaced = BTreeMap::new();
    for (account, quota) in node.into_iter().flat_map(|node| tree.quotas(node)) {
        if let Some(own) = quota_mut(groups, &account.flavor, &account.resource)
            && own.quota() != *quota
        {
            let earlier = std::mem::replace(own, ResourceQuota::new(&account.resource, *quota));
            replaced.insert(account.flavor.to_string(), earlier);
        }
    }
    replaced
}

impl CohortSpec {
    pub fn cut_as_in(mut self, tree: &Tree, name: &str) -> Self {
        take_quotas(&mut self.resource_groups, tree, tree.cohort_named(name));
        self
    }

    pub fn manifest(&self, name: &str) -> Manifest {
        Manifest::new(Key::cluster(Kind::Cohort, name), json!({"spec": self}))
    }

    pub fn member<'a>(&'a self, name: &'a str) -> quota::Member<'a> {
        member(name, self.parent_name.as_deref(), &self.resource_groups)
    }
}

impl ClusterQueueSpec {
    pub fn member<'a>(&'a self, name: &'a str) -> quota::Member<'a> {
        member(name, self.cohort_name.as_deref(), &self.resource_groups)
    }

    /// Whether its line is ordered by what each LocalQueue has used, before anything else.
    pub fn orders_by_usage(&self) -> bool {
        self.rest.get("admissionScope").is_some_and(|scope| scope["admissionMode"] == "UsageBasedAdmissionFairSharing")
    }

    pub fn admission_checks(&self) -> impl Iterator<Item = &str> {
        self.admission_checks_strategy.iter().flat_map(|all| &all.admission_checks).map(|check| check.name.as_str())
    }

    pub fn is_strict(&self) -> bool {
        self.queueing_strategy == Some(Queueing::Strict)
    }

    pub fn flavors(&self) -> impl Iterator<Item = &FlavorQuotas> {
        self.resource_groups.iter().flat_map(|group| &group.flavors)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterQueue {
    pub spec: ClusterQueueSpec,
    /// The quotas that were cut, as they were declared, by flavor.
    pub declared: BTreeMap<String, ResourceQuota>,
    /// Whether the add-on holds it. Otherwise `stopPolicy` is left to whoever sets it by hand.
    pub is_held: bool,
    pub limits: Option<Box<QueueLimits>>,
}

impl ClusterQueue {
    /// With the quotas that the tree gives it, remembering those that were cut.
    pub fn cut_as_in(mut self, tree: &Tree, name: &str) -> Self {
        self.declared = take_quotas(&mut self.spec.resource_groups, tree, tree.queue(name));
        self
    }

    /// Our own fields, before any cut.
    pub fn declared_spec(&self) -> ClusterQueueSpec {
        let mut spec = self.spec.clone();
        spec.rest.clear();
        spec.preemption.rest.clear();
        for (flavor, declared) in &self.declared {
            if let Some(quota) = quota_mut(&mut spec.resource_groups, flavor, &declared.name) {
                quota.clone_from(declared);
            }
        }
        spec
    }

    pub fn manifest(&self, name: &str) -> Manifest {
        let mut body = json!({"spec": self.spec});
        if !self.declared.is_empty() {
            body["metadata"] = json!({"annotations": {DECLARED_QUOTA: json!(self.declared).to_string()}});
        }
        if let Some(limits) = &self.limits {
            body.merge(json!({"metadata": {"annotations": {queue_limits::ANNOTATION: json!(limits).to_string()}}}));
        }
        if self.is_held {
            body.merge(json!({"metadata": {"annotations": {HELD: "true"}}, "spec": {"stopPolicy": StopPolicy::Hold}}));
        }
        Manifest::new(Key::cluster(Kind::ClusterQueue, name), body)
    }
}

pub fn local_queue(key: Key, cluster_queue: &str, is_automatic: bool) -> Manifest {
    let mut body =
        json!({"spec": LocalQueueSpec { cluster_queue: cluster_queue.to_owned(), ..LocalQueueSpec::default() }});
    if is_automatic {
        body["metadata"] = json!({"labels": {AUTOMATIC: "true"}});
    }
    Manifest::new(key, body)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Flavor {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub node_labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tolerations: Vec<Toleration>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topology_name: Option<String>,
    /// Why it admits nothing for now.
    #[serde(skip)]
    pub hold: Option<String>,
    #[serde(flatten, skip_serializing)]
    pub rest: Map<String, Value>,
}

impl Flavor {
    /// Kueue passes over what the pods ask of other keys.
    pub fn has_labels_for(&self, pods: &PodSet) -> bool {
        pods.selects(|key| self.node_labels.get(key).map(|value| Some(value.as_str())))
    }

    /// Without that of a hold, which passes.
    pub fn taints(&self) -> impl Iterator<Item = Taint> {
        self.rest.get("nodeTaints").into_iter().flat_map(Taint::read_all).filter(|taint| taint.key != api::HOLD)
    }

    pub fn tolerating<'a>(taints: impl Iterator<Item = &'a str>) -> Self {
        let toleration = |taint| {
            let [key, operator, effect] = [taint, "Exists", "NoSchedule"].map(|text| Some(text.to_owned()));
            Toleration { key, operator, effect, ..Toleration::default() }
        };
        Self { tolerations: taints.map(toleration).collect(), ..Self::default() }
    }

    pub fn manifest(&self, name: &str) -> Manifest {
        Manifest::new(Key::cluster(Kind::ResourceFlavor, name), json!({"spec": self}))
    }
}

/// Kueue admits no pods to a flavor with a taint that they do not tolerate, and evicts none. No node gets it.
pub fn hold_taint() -> Value {
    json!({"key": api::HOLD, "effect": "NoSchedule"})
}

pub fn passes_holds(tolerations: &[Toleration]) -> bool {
    Taint::read_all(&json!([hold_taint()])).all(|taint| taint.is_tolerated_by(tolerations))
}

fn levels_of(labels: &[String]) -> Value {
    labels.iter().map(|label| json!({"nodeLabel": label})).collect()
}

/// For a topology that has no name of its own. Kueue does not let its levels change.
pub fn topology_name(levels: &[String]) -> String {
    format!("{OWN_PREFIX}{}", json::digest(&levels_of(levels).to_string()))
}

pub fn topology(name: &str, levels: &[String]) -> Manifest {
    Manifest::new(Key::cluster(Kind::Topology, name), json!({"spec": {"levels": levels_of(levels)}}))
}

pub fn priority_class(name: &str, value: i32, description: Option<&str>) -> Manifest {
    let mut body = json!({"value": value});
    body.merge(json!({"description": description}));
    Manifest::new(Key::cluster(Kind::WorkloadPriorityClass, name), body)
}

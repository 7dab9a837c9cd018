//! A Workload's spec and status, as far as they are read.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::pods::{self, Amounts, PodSpec, ResourceList};
use crate::base::Quantity;
use crate::quota::{Account, Demand, PODS};

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Body<'a> {
    pub spec: Spec<'a>,
    pub status: Status<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Spec<'a> {
    pub queue_name: &'a str,
    pub active: Option<bool>,
    pub priority: i64,
    pub maximum_execution_time_seconds: Option<i32>,
    pod_sets: Vec<PodSet<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PodSet<'a> {
    name: &'a str,
    count: Option<u64>,
    min_count: Option<u64>,
    template: Template,
    topology_request: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Template {
    spec: PodSpec,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, bound = "'de: 'a")]
pub struct Status<'a> {
    conditions: Vec<Condition<'a>>,
    pub admission: Option<Admission<'a>>,
    pub admission_checks: Vec<Check<'a>>,
    pub requeue_state: Requeue,
    pub accumulated_past_execution_time_seconds: i32,
    pub cluster_name: Option<&'a str>,
    resource_requests: Vec<Charge<'a>>,
    reclaimable_pods: Vec<Reclaimable<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Condition<'a> {
    #[serde(rename = "type")]
    type_: &'a str,
    status: &'a str,
    pub reason: &'a str,
    pub message: &'a str,
    pub last_transition_time: Timestamp,
    pub observed_generation: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Admission<'a> {
    pub cluster_queue: &'a str,
    pod_set_assignments: Vec<Assignment<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Assignment<'a> {
    name: &'a str,
    count: u64,
    flavors: BTreeMap<&'a str, &'a str>,
    resource_usage: ResourceList,
    #[serde(rename = "topologyAssignment")]
    topology: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Check<'a> {
    pub name: &'a str,
    pub state: &'a str,
    pub message: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Requeue {
    pub count: Option<u64>,
    pub requeue_at: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Charge<'a> {
    name: &'a str,
    resources: ResourceList,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reclaimable<'a> {
    name: &'a str,
    count: u64,
}

impl Admission<'_> {
    pub fn has_topology(&self) -> bool {
        self.pod_set_assignments.iter().any(|set| set.topology.is_some())
    }
}

impl<'a> Body<'a> {
    pub fn condition(&self, type_: &str) -> Option<&Condition<'a>> {
        self.status.conditions.iter().find(|condition| condition.type_ == type_)
    }

    pub fn true_condition(&self, type_: &str) -> Option<&Condition<'a>> {
        self.condition(type_).filter(|condition| condition.status == "True")
    }

    pub fn has_claims(&self) -> bool {
        self.spec.pod_sets.iter().any(|set| !set.template.spec.resource_claims.is_empty())
    }

    /// Kueue's own sums, which have the namespace's defaults, claims and transformations in them.
    /// `None` if it has not made them, or for more pods than the work can start with.
    fn charges(&self) -> Option<Vec<&Charge<'a>>> {
        let charge = |set: &PodSet<'_>| {
            self.status.resource_requests.iter().find(|charged| charged.name == set.name && set.min_count.is_none())
        };
        self.spec.pod_sets.iter().map(charge).collect()
    }

    pub fn is_charged(&self) -> bool {
        self.charges().is_some()
    }

    /// The least that it can start with.
    pub fn demand(&self) -> Demand {
        let mut total = Amounts::new();
        let mut pod_sets = Vec::new();
        let mut charges = self.charges().into_iter().flatten();
        for set in &self.spec.pod_sets {
            let count = set.min_count.or(set.count).unwrap_or(1);
            pod_sets.push(set.template.spec.set(count, &set.topology_request));
            if let Some(sum) = charges.next() {
                let others = sum.resources.amounts().filter(|(name, _)| *name != PODS);
                pods::add(&mut total, others.chain([(PODS, Quantity::whole(count))]));
            } else {
                let of_one = set.template.spec.amounts();
                pods::add(&mut total, of_one.into_iter().map(|(name, each)| (name, each * count)));
            }
        }
        Demand { amounts: pods::asked(total), pod_sets: pod_sets.into() }
    }

    /// For how many pods of each set it holds quota. Kueue takes back that of pods which will not run again.
    pub fn pods_left(&self) -> impl Iterator<Item = (&Assignment<'a>, u64)> {
        self.status.admission.iter().flat_map(|admission| &admission.pod_set_assignments).map(|set| {
            let reclaimed =
                self.status.reclaimable_pods.iter().find(|pods| pods.name == set.name).map_or(0, |pods| pods.count);
            let wanted = self.spec.pod_sets.iter().find(|own| own.name == set.name).and_then(|own| own.count);
            (set, wanted.unwrap_or(set.count).saturating_sub(reclaimed).min(set.count))
        })
    }

    pub fn usage(&self) -> Vec<(Account, Quantity)> {
        let mut usage = Vec::new();
        for (set, left) in self.pods_left() {
            for (resource, amount) in set.resource_usage.amounts() {
                let account = Account::new(set.flavors.get(resource).unwrap_or(&""), resource);
                usage.push((account, if left < set.count { amount.scaled(left, set.count) } else { amount }));
            }
        }
        usage.shrink_to_fit();
        usage
    }
}

//! Cohorts, ClusterQueues and LocalQueues as users write them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::limits::{Budget, PerUser, RunTime};
use super::marks::Marks;
use super::quota::{Quota, Window};
use super::scalars::{Mapping, Name, NameOrEmpty, NamespaceName, Scalar};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("required" = ["name"]))]
pub struct Cohort {
    /// Unique among the cohorts. A ClusterQueue joins it with its field cohort.
    pub name: Option<Name>,
    /// The cohort that it lends to and borrows from. Empty means none.
    pub parent: Option<NameOrEmpty>,
    /// With fairSharing, its share of the parent's idle quota against the others' weights. Default 1.
    pub weight: Option<Scalar>,
    /// Quota of its own, on top of its members', which they all may borrow. Unset means none.
    pub quota: Option<Quota>,
    /// The most that everything below it may borrow from the parent together. Unset means all that is idle.
    pub borrowing_limit: Option<Quota>,
    /// The most that it lends to the parent, of its own and its members' quota. Unset means all of it.
    pub lending_limit: Option<Quota>,
    /// Further keys of the Cohort's spec, such as those of a newer Kueue. A key that this entry sets too is refused.
    pub kueue_spec: Option<Mapping>,
    #[serde(flatten)]
    pub marks: Marks,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-kubernetes-validations" = [{
    "rule": "self.name != 'default' || has(self.kueueSpec) || has(self.quota) && has(self.quota.flavors) && size(self.quota.flavors) > 0 && has(self.quota.flavors[0].resources)",
    "fieldPath": ".name",
    "message": "ReservedQueueName: \"default\" is the queue that the operator makes when none is declared; choose another name",
}]))]
pub struct ClusterQueue {
    /// Unique among the ClusterQueues. Only an explicit queue, whose flavors list resources, may be named "default".
    pub name: Option<Name>,
    /// Queues with the same cohort lend each other unused quota. Empty means none.
    pub cohort: Option<NameOrEmpty>,
    /// LowerPriority (the default) evicts lower-priority work of this queue to make room. Never waits.
    /// LowerOrNewerEqualPriority also evicts newer work of the same priority.
    pub preemption: Option<Preemption>,
    /// The most that the queue's admitted work may request at once, before borrowing.
    pub quota: Option<Quota>,
    /// The most that it may borrow from its cohort, on top of its quota. Unset means all that is idle.
    pub borrowing_limit: Option<Quota>,
    /// The most of its quota that it lends to its cohort. Unset means all of it.
    pub lending_limit: Option<Quota>,
    /// Whether it takes lent quota back by evicting the borrower: Never (the default), LowerPriority or Any.
    pub reclaim: Option<Reclaim>,
    /// With fairSharing, its share of the cohort's idle quota against the others' weights. Default 1.
    pub weight: Option<Scalar>,
    /// BestEffortFIFO (the default) lets work that fits pass work that does not. StrictFIFO keeps the order.
    pub queueing: Option<Queueing>,
    /// True stops admission. Running work goes on, and the add-on stays Deployed.
    pub hold: Option<bool>,
    /// The names of AdmissionChecks that work must pass before it starts, such as a ProvisioningRequest check.
    #[schemars(length(max = 8), inner(length(max = 253)))]
    pub admission_checks: Option<Vec<String>>,
    /// The namespaces that may use the queue. Unset means all.
    pub namespace_selector: Option<Selector>,
    /// True lets no namespace use the queue, so that it only lends.
    pub closed: Option<bool>,
    /// How long its work may run. Models and other long-running kinds are exempt, as is work that runs already.
    pub run_time: Option<RunTime>,
    /// How many GPU-hours it may use in a day, a week or a month.
    pub budget: Option<Budget>,
    /// Other quotas for certain times. The first that matches wins.
    #[schemars(length(max = 16))]
    pub windows: Option<Vec<Window>>,
    /// Caps for each submitter. Further work waits, and holds no quota.
    pub per_user: Option<PerUser>,
    /// The only priority classes that its work may name, its pods' own included. Unset means any.
    #[schemars(length(max = 64), inner(length(max = 253)))]
    pub priority_classes: Option<Vec<String>>,
    /// Further keys of the ClusterQueue's spec, such as flavorFungibility. A key that this entry sets too is refused.
    pub kueue_spec: Option<Mapping>,
    #[serde(flatten)]
    pub marks: Marks,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Reclaim {
    #[default]
    Never,
    LowerPriority,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Queueing {
    #[serde(rename = "BestEffortFIFO")]
    BestEffort,
    #[serde(rename = "StrictFIFO")]
    Strict,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Preemption {
    #[default]
    LowerPriority,
    Never,
    LowerOrNewerEqualPriority,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LocalQueue {
    /// The namespace to make the LocalQueue in. It must exist.
    pub namespace: Option<NamespaceName>,
    /// In place of namespace: a LocalQueue in each namespace that matches, now and later.
    pub namespace_selector: Option<Selector>,
    /// The ClusterQueue that it leads to. Default "default", which exists while no queue is declared.
    pub cluster_queue: Option<NameOrEmpty>,
    /// Default: the ClusterQueue's name. One named "default" also takes the namespace's unlabelled work.
    pub name: Option<NameOrEmpty>,
    /// Further keys of the LocalQueue's spec, such as stopPolicy. A key that this entry sets too is refused.
    pub kueue_spec: Option<Mapping>,
    #[serde(flatten)]
    pub marks: Marks,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Selector {
    /// Labels that a namespace must have.
    pub match_labels: Option<BTreeMap<String, String>>,
    /// Further conditions, all of which must hold.
    #[schemars(length(max = 16))]
    pub match_expressions: Option<Vec<SelectorTerm>>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SelectorTerm {
    /// A label's key.
    pub key: Option<String>,
    /// In, NotIn, Exists or DoesNotExist.
    pub operator: Option<SelectorOperator>,
    /// The values, for In and NotIn.
    pub values: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum SelectorOperator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

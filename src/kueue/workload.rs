//! A Kueue Workload that has not finished, cut down to a few hundred bytes.

use std::fmt;

use kube::ResourceExt;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};

use crate::api::{Integration, Quantity};
use crate::json::ValueExt;
use crate::text;

pub fn resource() -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk(super::GROUP, "v1beta2", "Workload"))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workload {
    pub namespace: String,
    pub name: String,
    /// In Unix seconds, by the API server's clock.
    pub created: i64,
    pub local_queue: String,
    pub owner: Option<Owner>,
    pub reservation: Option<Reservation>,
    pub is_admitted: bool,
    pub has_ready_pods: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub integration: Integration,
    pub name: String,
    pub uid: String,
}

/// The quota that a workload holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reservation {
    pub cluster_queue: String,
    pub usage: Vec<Usage>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Usage {
    pub flavor: String,
    pub resource: String,
    pub amount: Quantity,
}

impl Workload {
    pub fn read(object: &DynamicObject) -> Option<Self> {
        let data = &object.data;
        let is = |condition: &str| data.condition(condition)["status"] == "True";
        if is("Finished") {
            return None;
        }
        let admission = &data["status"]["admission"];
        let usage = admission["podSetAssignments"].items().flat_map(|assignment| {
            assignment["resourceUsage"].quantities().map(|(resource, amount)| Usage {
                flavor: assignment["flavors"][resource].text().to_owned(),
                resource: resource.to_owned(),
                amount,
            })
        });
        let owner = object.owner_references().iter().find_map(|owner| {
            Some(Owner {
                integration: Integration::of_kind(&owner.kind)?,
                name: owner.name.clone(),
                uid: owner.uid.clone(),
            })
        });
        Some(Self {
            namespace: object.namespace().unwrap_or_default(),
            name: object.name_any(),
            created: object.metadata.creation_timestamp.as_ref().map_or(0, |time| time.0.as_second()),
            local_queue: data["spec"]["queueName"].text().to_owned(),
            owner,
            reservation: admission["clusterQueue"]
                .as_str()
                .map(|queue| Reservation { cluster_queue: queue.to_owned(), usage: usage.collect() }),
            is_admitted: is("Admitted"),
            has_ready_pods: is("PodsReady"),
        })
    }
}

/// As its submitter knows it: `Job ml/train`.
impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, name) =
            self.owner.as_ref().map_or(("Workload", &self.name), |owner| (owner.integration.kind(), &owner.name));
        write!(f, "{kind} {}/{}", text::name(&self.namespace), text::name(name))
    }
}

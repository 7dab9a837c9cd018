//! Cluster API's MachineDeployments, MachineSets and MachinePools, and OpenShift's MachineSets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use kube::ResourceExt;
use kube::api::DynamicObject;

use super::accelerator::{self, NVIDIA};
use super::devices::{self, Class};
use super::group::{Evidence, Member, Shape, Share};
use super::instance_type;
use super::node::{Node, NodeLabels};
use super::requirement::INSTANCE_TYPE;
use crate::base::Bound;
use crate::base::json::ValueExt;

pub const CLUSTER_API: &str = "cluster.x-k8s.io";
pub const OPENSHIFT: &str = "machine.openshift.io";
pub const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MachineGroup {
    /// `Kind/namespace/name`, as the autoscaler's status has it.
    pub(super) name: String,
    /// The MachineDeployment that this MachineSet is a revision of.
    pub(super) parent: Option<String>,
    cluster: Option<String>,
    replicas: Option<u64>,
    autoscaled: Option<(u64, u64)>,
    annotated: Option<(Annotated, u64)>,
    template: String,
    instance_type: Option<String>,
    /// The labels that its nodes are said to get.
    node_labels: NodeLabels,
}

/// What the group's `gpu-count` annotation counts.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Annotated {
    Resource(String),
    Driver(String),
}

impl MachineGroup {
    pub fn read(object: &DynamicObject, group: &str, kind: &str) -> Self {
        let spec = &object.data["spec"];
        let machine = &spec["template"]["spec"];
        let namespace = object.namespace().unwrap_or_default();
        let annotation = |key: &str| object.annotations().get(key);
        let number = |key: &str| annotation(key)?.trim().parse::<u64>().ok();
        let size = |end: &str| number(&format!("{group}/cluster-api-autoscaler-node-group-{end}-size"));
        let capacity = |name: &str| format!("capacity.cluster-autoscaler.kubernetes.io/{name}");

        let count = number(&capacity("gpu-count"));
        let annotated = if group == OPENSHIFT {
            count.or(number("machine.openshift.io/GPU")).map(|count| (Annotated::Resource(NVIDIA.to_owned()), count))
        } else {
            let resource = annotation(&capacity("gpu-type")).cloned().map(Annotated::Resource);
            resource.or(annotation(&capacity("dra-driver")).cloned().map(Annotated::Driver)).zip(count)
        };
        let parent = object.owner_references().iter().find(|owner| owner.kind == "MachineDeployment");
        let template = &machine["infrastructureRef"];
        let announced = annotation(&capacity("labels"))
            .into_iter()
            .flat_map(|pairs| pairs.split(','))
            .filter_map(|pair| pair.split_once('='));
        let by_template = machine["metadata"]["labels"].entries().map(|(key, value)| (key, value.text()));
        Self {
            name: format!("{kind}/{namespace}/{}", object.name_any()),
            node_labels: announced
                .chain(by_template)
                .map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned()))
                .collect(),
            parent: parent.map(|owner| format!("MachineDeployment/{namespace}/{}", owner.name)),
            cluster: spec["clusterName"].as_str().map(str::to_owned),
            replicas: spec["replicas"].as_u64(),
            autoscaled: size("min").zip(size("max")),
            annotated,
            template: format!("{}/{namespace}/{}", template["kind"].text(), template["name"].text()),
            instance_type: machine["providerSpec"]["value"]["instanceType"].as_str().map(str::to_owned),
        }
    }

    pub(super) fn may_shrink(&self) -> bool {
        self.autoscaled.is_some_and(|(min, max)| min < max)
    }

    pub(super) fn share(
        &self,
        stated: Option<(Shape, Evidence)>,
        labels: &NodeLabels,
        members: &[Member<'_>],
        last_seen: Option<&Shape>,
    ) -> Share {
        // Cluster API defaults a missing `replicas` to 1.
        let size = self.autoscaled.map_or(self.replicas.unwrap_or(1), |(_, max)| max);

        let instance_type = stated.as_ref().and_then(|(shape, _)| shape.instance_type.as_ref());
        let own = |key: &String| self.node_labels.get(key).or(if key == INSTANCE_TYPE { instance_type } else { None });
        let stated = if labels.iter().any(|(key, value)| own(key).is_some_and(|own| own != value)) {
            Some((Shape { units: 0, instance_type: None }, Evidence::Annotation))
        } else if labels.keys().all(|key| own(key).is_some()) {
            stated
        } else {
            None
        };
        let shape = Shape::find(members, stated, last_seen);
        Share::of_sized_group(size, shape, members)
    }

    pub(super) fn stated_shape(
        &self,
        templates: &[Arc<Template>],
        classes: &[Arc<Class>],
        resource: &str,
    ) -> Option<(Shape, Evidence)> {
        let annotated = self.annotated.as_ref().and_then(|(what, count)| match what {
            Annotated::Resource(name) => Some(if name == resource { *count } else { 0 }),
            Annotated::Driver(driver) => {
                let is_known = accelerator::of_driver(driver) == Some(resource);
                (is_known || devices::serves(classes, driver, resource)).then_some(*count)
            }
        });
        let template = templates.iter().find(|template| template.name == self.template);
        let instance_type = self.instance_type.clone().or_else(|| template?.instance_type.clone());
        if let Some(units) = annotated {
            return Some((Shape { units, instance_type }, Evidence::Annotation));
        }
        let advertised = template.and_then(|template| template.capacity.get(resource).copied());
        let units = advertised.or_else(|| instance_type::units_by_name(instance_type.as_deref()?, resource))?;
        Some((Shape { units, instance_type }, Evidence::Template))
    }
}

/// An infrastructure provider's machine template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    name: String,
    capacity: BTreeMap<String, u64>,
    instance_type: Option<String>,
}

impl Template {
    pub fn read(object: &DynamicObject, kind: &str) -> Self {
        let capacity = object.data["status"]["capacity"].quantities();
        Self {
            name: format!("{kind}/{}/{}", object.namespace().unwrap_or_default(), object.name_any()),
            capacity: capacity.map(|(name, amount)| (name.to_owned(), amount.floor())).collect(),
            instance_type: object.data["spec"]["template"]["spec"]["instanceType"].as_str().map(str::to_owned),
        }
    }
}

/// Tells this cluster's groups from those of other clusters that it manages.
pub(super) struct Locality<'a> {
    own: BTreeSet<&'a str>,
    has_several: bool,
}

impl<'a> Locality<'a> {
    pub fn of(groups: &'a [Arc<MachineGroup>], nodes: &'a [Arc<Node>]) -> Self {
        let named: BTreeSet<_> = groups.iter().filter_map(|group| group.cluster.as_deref()).collect();
        let own = nodes.iter().filter_map(|node| node.machine.as_ref()?.cluster.as_deref()).collect();
        Self { own, has_several: named.len() > 1 }
    }

    pub fn is_elsewhere(&self, group: &MachineGroup) -> bool {
        !self.own.is_empty() && group.cluster.as_deref().is_some_and(|cluster| !self.own.contains(cluster))
    }

    /// Lowers `atLeast` if nothing shows which of several clusters this is.
    pub fn qualify(&self, share: Share, members: &[Member<'_>]) -> Share {
        if !self.own.is_empty() || !self.has_several || !members.is_empty() {
            return share;
        }
        Share { at_least: Bound::ZERO, detail: format!("{}; it may belong to another cluster", share.detail), ..share }
    }
}

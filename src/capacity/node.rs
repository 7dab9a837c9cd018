//! A Node, cut down to what the ceiling and the explanations need. A heartbeat changes none of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::Toleration;
use kube::ResourceExt;
use kube::api::DynamicObject;

use super::accelerator::{self, NVIDIA};
use super::instance_type::{self, InstanceType};
use super::requirement::{self, INSTANCE_TYPE};
use crate::base::Quantity;
use crate::base::json::ValueExt;
use crate::base::labels::Labels;
use crate::base::recent::Recent;
use crate::base::taint::{self, Taint};

static TAINTS: Recent<[Taint]> = Recent::new();

/// The labels that pick out a flavor's nodes.
pub type NodeLabels = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub name: String,
    pub labels: Labels,
    pub(super) instance_type: Option<String>,
    /// Extended resources, by capacity: unlike allocatable, it also counts unhealthy devices.
    advertised: Box<[(String, u64)]>,
    hardware: Option<Hardware>,
    pub(super) scale_set: Option<String>,
    pub(super) machine: Option<Machine>,
    pub(super) is_deleting: bool,
    is_cordoned: bool,
    is_unready: bool,
    taints: Arc<[Taint]>,
    /// What pods may have of each, in thousandths.
    cpu: Option<u64>,
    memory: Option<u64>,
}

/// What the labels say is in the machine, whether or not a device plugin runs.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Hardware {
    vendor: String,
    devices: Option<u64>,
    /// How many pods each device is shared between.
    replicas: u64,
}

/// The Cluster API or OpenShift object that made the node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Machine {
    /// As `Kind/namespace/name`.
    pub owner: String,
    pub cluster: Option<String>,
}

/// Whether an agent adds the label once the node runs, so that a new node still lacks it.
pub(super) fn is_discovered_label(key: &str) -> bool {
    ["nvidia.com/", "amd.com/", "beta.amd.com/", "feature.node.kubernetes.io/"]
        .iter()
        .any(|prefix| key.starts_with(prefix))
}

impl Node {
    /// Whether it, or another node of its group, may yet turn out to have these labels.
    pub(super) fn may_stand_for(&self, labels: &BTreeMap<String, String>) -> bool {
        labels.iter().all(|(key, value)| match self.labels.get(key) {
            Some(own) => own == value || key.ends_with("/zone"),
            None => is_discovered_label(key),
        })
    }

    pub fn read(object: &DynamicObject) -> Self {
        let spec = &object.data["spec"];
        let labels: Labels = object.labels().iter().collect();
        let instance_type = labels.first(&[INSTANCE_TYPE, "beta.kubernetes.io/instance-type"]).map(str::to_owned);
        let status = &object.data["status"];
        let capacity = status.get("capacity").unwrap_or(&status["allocatable"]).quantities();
        let provider_id = spec["providerID"].text().to_lowercase();
        let allocatable =
            |name: &str| Quantity::from_json(&status["allocatable"][name]).ok().map(|amount| (amount * 1000).floor());
        Self {
            name: object.name_any(),
            advertised: capacity
                .filter(|(name, _)| name.contains('/'))
                .map(|(name, amount)| (name.to_owned(), amount.floor()))
                .collect(),
            hardware: Hardware::from_labels(&labels, instance_type.as_deref()),
            scale_set: provider_id
                .split('/')
                .skip_while(|part| *part != "virtualmachinescalesets")
                .nth(1)
                .map(str::to_owned),
            machine: Machine::from_annotations(object.annotations()),
            is_deleting: object.metadata.deletion_timestamp.is_some(),
            is_cordoned: spec["unschedulable"] == true,
            is_unready: ["False", "Unknown"].contains(&object.data.condition("Ready")["status"].text()),
            taints: TAINTS.share(Taint::read_all(&spec["taints"]).collect::<Vec<_>>()),
            cpu: allocatable("cpu"),
            memory: allocatable("memory"),
            instance_type,
            labels,
        }
    }

    /// Whether a pod with this node selector and these tolerations may be scheduled here.
    pub fn accepts(&self, selector: &BTreeMap<String, String>, tolerations: &[Toleration]) -> bool {
        !self.is_cordoned
            && !self.is_deleting
            && self.labels.contains_all(selector)
            && self.taints.iter().all(|taint| taint.is_tolerated_by(tolerations))
    }

    /// Whether it takes new pods at all, for now.
    pub fn is_available(&self) -> bool {
        !(self.is_cordoned
            || self.is_unready
            || self.is_deleting
            || self.taints.iter().any(|taint| taint::is_passing(&taint.key)))
    }

    pub fn lasting_taints(&self) -> impl Iterator<Item = &Taint> {
        self.taints.iter().filter(|taint| !taint::is_passing(&taint.key))
    }

    /// The most that pods may have of it here; `None` if that is not known.
    pub fn room(&self, resource: &str) -> Option<Quantity> {
        match resource {
            "cpu" => self.cpu.map(Quantity::milli),
            "memory" => self.memory.map(Quantity::milli),
            _ if !accelerator::is_known(resource) => None,
            _ if self.has_reported() => Some(Quantity::whole(self.advertised(resource))),
            _ => self.expected(resource).map(Quantity::whole),
        }
    }

    /// The accelerators that its device plugins report.
    pub fn accelerators(&self) -> impl Iterator<Item = (&str, Quantity)> {
        self.advertised_accelerators().map(|name| (name, Quantity::whole(self.advertised(name))))
    }

    pub(super) fn advertised(&self, resource: &str) -> u64 {
        self.advertised.iter().find(|(name, _)| name == resource).map_or(0, |(_, units)| *units)
    }

    pub(super) fn has_hardware_of(&self, vendor: &str) -> bool {
        self.hardware.as_ref().is_some_and(|hardware| hardware.vendor == vendor)
            || self.advertised_accelerators().any(|name| accelerator::hardware_vendor(name) == Some(vendor))
    }

    /// Whether a device plugin is running, so that a missing accelerator is really missing.
    pub(super) fn has_reported(&self) -> bool {
        self.advertised_accelerators().next().is_some()
    }

    /// What the node would advertise if its device plugin ran; `None` if it has an unknown number.
    pub(super) fn expected(&self, resource: &str) -> Option<u64> {
        let by_type = || self.instance_type.as_deref().and_then(|name| instance_type::units_by_name(name, resource));
        match &self.hardware {
            Some(hardware) if accelerator::vendor(resource) == Some(&hardware.vendor) => {
                hardware.devices.map(|devices| devices.saturating_mul(hardware.replicas))
            }
            Some(hardware) if accelerator::hardware_vendor(resource) == Some(&hardware.vendor) => by_type(),
            _ => Some(0),
        }
    }

    /// The number of whole devices, before sharing.
    pub(super) fn physical_devices(&self) -> Option<u64> {
        let listed = self.instance_type.as_deref().and_then(InstanceType::named).map(|row| row.devices);
        listed.or(self.hardware.as_ref()?.devices).filter(|devices| *devices > 0)
    }

    fn advertised_accelerators(&self) -> impl Iterator<Item = &str> {
        let present = self.advertised.iter().filter(|(_, units)| *units > 0).map(|(name, _)| name.as_str());
        present.filter(|name| accelerator::is_known(name))
    }
}

impl Hardware {
    fn from_labels(labels: &Labels, instance_type: Option<&str>) -> Option<Self> {
        let number = |key: &str| labels.get(key)?.parse::<u64>().ok().filter(|number| *number > 0);
        let provider = |name: &str| {
            labels.iter().find(|(key, _)| requirement::provider_key(key) == Some(name)).map(|(_, value)| value)
        };
        let provider_count = |name: &str| provider(name)?.parse::<u64>().ok().filter(|number| *number > 0);
        let listed = instance_type.and_then(InstanceType::named);

        let discovered = number("nvidia.com/gpu.count");
        let counted = provider_count("gpu-count").or(provider_count("accelerator-count"));
        let counted = counted.or(number("cloud.google.com/gke-accelerator-count"));
        let is_unlisted = || {
            instance_type
                .and_then(instance_type::Name::parse)
                .is_some_and(|name| name.size.is_some() && name.may_be_unlisted("nvidia"))
        };
        let is_azure_gpu_size = instance_type.is_some_and(|size| size.starts_with("Standard_NC"));
        let vendor = (discovered.map(|_| "nvidia"))
            .or(provider("gpu-manufacturer").or(provider("accelerator-manufacturer")))
            .or(listed.map(|row| row.vendor))
            .or_else(|| hinted_vendor(labels))
            .or_else(|| (counted.is_some() || is_unlisted() || is_azure_gpu_size).then_some("nvidia"))?;
        Some(Self {
            vendor: vendor.to_owned(),
            devices: discovered.or(counted).or(listed.map(|row| row.devices)),
            replicas: number(&format!("{NVIDIA}.replicas"))
                .or(number("cloud.google.com/gke-max-shared-clients-per-gpu"))
                .unwrap_or(1),
        })
    }
}

/// The vendor that a label without a count points to.
fn hinted_vendor(labels: &Labels) -> Option<&'static str> {
    if labels.get("cloud.google.com/gke-tpu-accelerator").is_some() {
        return Some("google");
    }
    if labels.get("nvidia.com/gpu.present") == Some("true") || labels.get("nvidia.com/gpu.product").is_some() {
        return Some("nvidia");
    }
    let cloud = labels.first(&[
        "cloud.google.com/gke-accelerator",
        "kubernetes.azure.com/accelerator",
        "k8s.amazonaws.com/accelerator",
        "cluster-api/accelerator",
        "accelerator",
    ]);
    let model = cloud.filter(|model| !matches!(*model, "" | "none" | "false"))?.to_lowercase();
    let others = [
        ("amd", "amd"),
        ("radeon", "amd"),
        ("tpu", "google"),
        ("neuron", "aws"),
        ("inferentia", "aws"),
        ("trainium", "aws"),
        ("gaudi", "habana"),
        ("intel", "intel"),
    ];
    Some(others.into_iter().find(|(word, _)| model.contains(word)).map_or("nvidia", |(_, vendor)| vendor))
}

impl Machine {
    fn from_annotations(annotations: &BTreeMap<String, String>) -> Option<Self> {
        let cluster_api = |name: &str| annotations.get(&format!("cluster.x-k8s.io/{name}"));
        if let Some(machine) = annotations.get("machine.openshift.io/machine") {
            let (machine_set, _) = machine.rsplit_once('-')?;
            return Some(Self { owner: format!("MachineSet/{machine_set}"), cluster: None });
        }
        let cluster = cluster_api("cluster-name").cloned();
        let owner = [cluster_api("owner-kind"), cluster_api("cluster-namespace"), cluster_api("owner-name")];
        let owner: Option<Vec<&str>> = owner.into_iter().map(|part| part.map(String::as_str)).collect();
        (owner.is_some() || cluster.is_some()).then(|| Self { owner: owner.unwrap_or_default().join("/"), cluster })
    }
}

//! Any pod, queued or not, that holds devices on a node or has not got going.

use kube::ResourceExt;
use kube::api::DynamicObject;
use serde_json::Value;

use super::pods::{self, PodSpec};
use super::submission::{self, Subject};
use super::{MANAGED_POD, PREFIX};
use crate::api::Integration;
use crate::base::json::{self, ValueExt};
use crate::base::{Quantity, text};
use crate::quota::{Amounts, PodSet};

/// Kueue puts it on the pods of what it admits.
const ADMITTED_TO: &str = "kueue.x-k8s.io/local-queue-name";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PodState {
    pub namespace: String,
    pub name: String,
    pub parent: Option<(Integration, String)>,
    pub node: Option<String>,
    /// The vendors' resources that it holds there.
    pub devices: Amounts,
    pub has_queue_marks: bool,
    pub is_leaving: bool,
    pub snag: Option<Box<Snag>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Snag {
    /// By a scheduling gate that is not Kueue's.
    Gated {
        gate: String,
    },
    /// A scheduler other than the default has not looked at it.
    Unseen {
        scheduler: String,
    },
    Unschedulable {
        scheduler_says: String,
        pod: PodSet,
    },
    Container {
        name: String,
        fault: ContainerFault,
        kubelet_says: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainerFault {
    ImageNotPulled,
    /// The kubelet does not even try to pull it.
    ImageUnusable,
    /// Such as a Secret that is not there.
    Misconfigured,
    Crashes,
}

impl PodState {
    /// `None` if there is nothing to tell of it.
    pub fn read(object: &DynamicObject) -> Option<Self> {
        let spec: PodSpec = json::parse(&object.data["spec"]).unwrap_or_default();
        let node = object.data["spec"]["nodeName"].as_str().map(str::to_owned);
        let devices = pods::asked(spec.amounts().into_iter().filter(|(name, _)| node.is_some() && name.contains('/')));
        let is_leaving = object.metadata.deletion_timestamp.is_some();
        let snag = if is_leaving { None } else { Snag::read(&object.data, &spec) };
        (snag.is_some() || !devices.is_empty()).then(|| Self {
            namespace: object.namespace().unwrap_or_default(),
            name: object.name_any(),
            parent: submission::parent(&object.metadata),
            node,
            devices,
            has_queue_marks: [MANAGED_POD, ADMITTED_TO].iter().any(|key| object.labels().contains_key(*key)),
            is_leaving,
            snag: snag.map(Box::new),
        })
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { kind: Integration::Pod.kind(), namespace: &self.namespace, name: &self.name }
    }

    pub fn maker(&self) -> Option<Subject<'_>> {
        let (integration, name) = self.parent.as_ref()?;
        Some(Subject { kind: integration.kind(), namespace: &self.namespace, name })
    }

    pub fn holds(&self, resource: &str) -> Quantity {
        self.devices.iter().filter(|(name, _)| **name == *resource).map(|(_, amount)| *amount).sum()
    }
}

impl Snag {
    fn read(data: &Value, pod: &PodSpec) -> Option<Self> {
        let (spec, placement) = (&data["spec"], data.condition("PodScheduled"));
        if spec["nodeName"].is_string() {
            let all = ["initContainerStatuses", "containerStatuses"].map(|key| &data["status"][key]);
            return all.into_iter().flat_map(ValueExt::items).find_map(Self::of_container);
        }
        let gates: Vec<_> = spec["schedulingGates"].items().map(|gate| gate["name"].text()).collect();
        if !gates.is_empty() {
            return gates
                .iter()
                .find(|name| !name.starts_with(PREFIX))
                .map(|gate| Self::Gated { gate: text::name(gate) });
        }
        if placement["reason"] == "Unschedulable" {
            let trailers = [" preemption: ", " no new claims", " still not schedulable"];
            let before = |trailer: &&str| placement["message"].text().split(trailer).next();
            let gist = trailers.iter().filter_map(before).min_by_key(|gist| gist.len()).unwrap_or_default();
            let scheduler_says = text::plain(gist.trim_end_matches('.'), 300);
            return Some(Self::Unschedulable { scheduler_says, pod: pod.set(1, &Value::Null) });
        }
        let scheduler = spec["schedulerName"].as_str().filter(|name| *name != "default-scheduler");
        scheduler.map(|name| Self::Unseen { scheduler: text::name(name) })
    }

    fn of_container(status: &Value) -> Option<Self> {
        let waiting = &status["state"]["waiting"];
        let fault = match waiting["reason"].text() {
            "ErrImagePull" | "ImagePullBackOff" | "ImageInspectError" | "RegistryUnavailable" => {
                ContainerFault::ImageNotPulled
            }
            "InvalidImageName" | "ErrImageNeverPull" | "SignatureValidationFailed" => ContainerFault::ImageUnusable,
            "CreateContainerConfigError" => ContainerFault::Misconfigured,
            "CrashLoopBackOff" | "RunContainerError" | "CreateContainerError" => ContainerFault::Crashes,
            _ => return None,
        };
        let kubelet_says = text::plain(waiting["message"].text().trim_end_matches('.'), 300);
        Some(Self::Container { name: text::name(status["name"].text()), fault, kubelet_says })
    }
}

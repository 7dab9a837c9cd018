//! The table of what is read from a cluster.

use std::collections::BTreeSet;

use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::{Api, Client, ResourceExt};

use super::{CallError, call, own};
use crate::api::Integration;
use crate::capacity::{self, autoscaler, karpenter, machines};
use crate::kueue::{self, Mode};
use crate::object::Kind;
use crate::plan::{Installation, installation, state};
use crate::{api, text};

/// The machine templates that say what their nodes hold. The chart's RBAC lists the same.
const MACHINE_TEMPLATES: [&str; 6] = [
    "AWSMachineTemplate",
    "AzureMachineTemplate",
    "GCPMachineTemplate",
    "OCIMachineTemplate",
    "OpenStackMachineTemplate",
    "VSphereMachineTemplate",
];
const CLUSTER_API_VERSIONS: &[&str] = &["v1beta2", "v1beta1"];
const RESOURCE_VERSIONS: &[&str] = &["v1", "v1beta2", "v1beta1"];

/// What a source's objects are read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Addon,
    State,
    Publication,
    Certificate,
    Registration,
    Namespace,
    CrdName,
    Object(Kind),
    ManagerPod,
    Workload,
    Submission(Integration),
    Notice,
    Node,
    NodePool,
    Overlay,
    MachineGroup,
    MachineTemplate,
    Autoscaler,
    Slice,
    DeviceClass,
}

impl Topic {
    /// Work comes and goes all the time, and a plan seldom depends on it.
    pub fn is_work(self) -> bool {
        matches!(self, Self::Workload | Self::Submission(_) | Self::Notice)
    }

    /// Another project's broken CRD must not stop the operator. What was last read of it stands.
    pub fn is_optional(self) -> bool {
        matches!(self, Self::Notice) || matches!(self, Self::Submission(integration) if integration.crd().is_some())
    }

    /// The part of the ceiling that can do without this topic. Nothing is planned without the others.
    pub fn capacity_source(self) -> Option<capacity::Kind> {
        match self {
            Self::NodePool | Self::Overlay => Some(capacity::Kind::NodePool),
            Self::MachineGroup | Self::MachineTemplate => Some(capacity::Kind::MachineGroup),
            Self::Autoscaler => Some(capacity::Kind::NodeGroup),
            Self::Slice | Self::DeviceClass => Some(capacity::Kind::Devices),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub topic: Topic,
    pub(super) group: &'static str,
    /// The versions that can be read, best first.
    versions: Vec<&'static str>,
    pub(super) kind: String,
    namespace: Option<String>,
    name: Option<String>,
    pub(super) labels: Option<String>,
    /// A field selector, for a source that is not one named object.
    fields: Option<String>,
}

impl Source {
    /// What a plan needs.
    pub fn for_planning(installation: &Installation) -> Vec<Self> {
        let mut sources = vec![
            Self::of(Topic::Namespace, Kind::Namespace),
            Self::of(Topic::CrdName, Kind::CustomResourceDefinition),
            Self::workloads(),
        ];
        sources.extend(Integration::ALL.map(Self::queued));
        sources.extend(Self::for_capacity());
        sources.extend(Kind::KUEUE.map(Self::object));
        sources.extend(Self::for_installation(installation));
        sources.extend(Self::for_state(installation));
        sources
    }

    /// What it takes to show all queues and to explain their work.
    pub fn for_queues(installation: &Installation) -> Vec<Self> {
        let mut sources =
            vec![Self::addon(), Self::of(Topic::Namespace, Kind::Namespace), Self::workloads(), Self::gang_evictions()];
        let kinds =
            [Kind::Cohort, Kind::WorkloadPriorityClass, Kind::ResourceFlavor, Kind::ClusterQueue, Kind::LocalQueue];
        sources.extend(kinds.map(Self::object));
        sources.extend(Integration::ALL.map(Self::queued));
        sources.extend(Self::for_manager(installation));
        sources
    }

    /// The part of that which lies in one namespace, and the operator's Events there.
    pub fn for_namespace(namespace: &str) -> Vec<Self> {
        let advice = Self::events(&format!("reportingComponent={}", api::NAME));
        let sources = [Self::object(Kind::LocalQueue), Self::workloads(), advice]
            .into_iter()
            .chain(Integration::ALL.map(Self::queued));
        sources.map(|source| source.within(namespace)).collect()
    }

    /// One kind of work, with the Jobs and pods that it may make, whether or not they name a queue.
    pub fn for_work(namespace: &str, integration: Option<Integration>) -> Vec<Self> {
        let kinds: BTreeSet<_> = [Integration::Job, Integration::Pod].into_iter().chain(integration).collect();
        kinds.into_iter().map(|integration| Self::submissions(integration).within(namespace)).collect()
    }

    pub fn for_state(installation: &Installation) -> Option<Self> {
        Some(Self::of(Topic::State, Kind::ConfigMap).within(installation.namespace.as_ref()?).named(state::CONFIG_MAP))
    }

    pub fn for_capacity() -> Vec<Self> {
        let mut sources = vec![
            Self::new(Topic::Node, "", &["v1"], "Node"),
            Self::new(Topic::NodePool, karpenter::GROUP, &["v1", "v1beta1"], "NodePool"),
            Self::new(Topic::Overlay, karpenter::GROUP, &["v1", "v1beta1", "v1alpha1"], "NodeOverlay"),
            Self::of(Topic::Autoscaler, Kind::ConfigMap).named(autoscaler::CONFIG_MAP),
            Self::new(Topic::MachineGroup, machines::OPENSHIFT, &["v1beta1"], "MachineSet"),
            Self::new(Topic::Slice, "resource.k8s.io", RESOURCE_VERSIONS, "ResourceSlice"),
            Self::new(Topic::DeviceClass, "resource.k8s.io", RESOURCE_VERSIONS, "DeviceClass"),
        ];
        let groups = ["MachineDeployment", "MachineSet", "MachinePool"];
        sources.extend(
            groups.map(|kind| Self::new(Topic::MachineGroup, machines::CLUSTER_API, CLUSTER_API_VERSIONS, kind)),
        );
        sources.extend(
            MACHINE_TEMPLATES
                .map(|kind| Self::new(Topic::MachineTemplate, machines::INFRASTRUCTURE, CLUSTER_API_VERSIONS, kind)),
        );
        sources
    }

    /// What the operator needs beyond a plan.
    pub fn for_operator(installation: &Installation, namespace: &str, has_webhook: bool) -> Vec<Self> {
        let mut sources = Self::for_planning(installation);
        sources.extend([Self::addon(), Self::gang_evictions()]);
        sources.push(Self::publication().within(namespace));
        if installation.kueue.mode == Mode::Install {
            let pods = Self::new(Topic::ManagerPod, "", &["v1"], "Pod").within(&installation.kueue.namespace);
            sources.push(pods.labelled(kueue::MANAGER_SELECTOR));
        }
        if has_webhook {
            sources.push(Self::of(Topic::Certificate, Kind::Secret).within(namespace).named(own::WEBHOOK));
            sources.push(Self::of(Topic::Registration, Kind::ValidatingWebhookConfiguration).named(api::NAME));
        }
        sources
    }

    pub fn addon() -> Self {
        Self::new(Topic::Addon, api::GROUP, &["v1"], api::KIND)
    }

    pub(super) fn publication() -> Self {
        Self::of(Topic::Publication, Kind::ConfigMap).named(installation::CONFIG_MAP)
    }

    fn workloads() -> Self {
        Self::new(Topic::Workload, kueue::GROUP, &["v1beta2"], "Workload")
    }

    fn submissions(integration: Integration) -> Self {
        let (group, version, kind) = integration.gvk();
        Self::new(Topic::Submission(integration), group, &[version], kind)
    }

    fn queued(integration: Integration) -> Self {
        Self::submissions(integration).labelled(kueue::QUEUE_LABEL)
    }

    fn events(selector: &str) -> Self {
        Self { fields: Some(selector.to_owned()), ..Self::new(Topic::Notice, "", &["v1"], "Event") }
    }

    fn gang_evictions() -> Self {
        Self::events(&format!("reason={}", kueue::notice::GANG_EVICTION))
    }

    fn for_manager(installation: &Installation) -> Vec<Self> {
        let namespace = &installation.kueue.namespace;
        let config_map = Self::object(Kind::ConfigMap).within(namespace).named(&installation.kueue.config_map);
        vec![Self::object(Kind::Deployment).within(namespace), config_map]
    }

    fn for_installation(installation: &Installation) -> Vec<Self> {
        let namespace = &installation.kueue.namespace;
        if installation.kueue.mode == Mode::Existing {
            return Self::for_manager(installation);
        }
        let installed = Kind::INSTALLED.into_iter().map(|kind| match kind {
            Kind::Namespace => Self::object(kind).named(namespace),
            // CRDs are large. Other people's are known by name alone.
            Kind::CustomResourceDefinition => {
                Self::object(kind).labelled(&format!("{}={}", api::MANAGED_BY, api::NAME))
            }
            Kind::Secret => Self::object(kind).within(namespace).named(kueue::CERTIFICATE_SECRET),
            _ if kind.is_namespaced() => Self::object(kind).within(namespace),
            _ => Self::object(kind),
        });
        installed
            .chain([Self::object(Kind::RoleBinding).within("kube-system").named(kueue::VISIBILITY_BINDING)])
            .collect()
    }

    fn new(topic: Topic, group: &'static str, versions: &[&'static str], kind: &str) -> Self {
        Self {
            topic,
            group,
            versions: versions.to_vec(),
            kind: kind.to_owned(),
            namespace: None,
            name: None,
            labels: None,
            fields: None,
        }
    }

    fn of(topic: Topic, kind: Kind) -> Self {
        let (group, version) = kind.group_and_version();
        Self::new(topic, group, &[version], &kind.to_string())
    }

    fn object(kind: Kind) -> Self {
        Self::of(Topic::Object(kind), kind)
    }

    pub(super) fn within(self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.to_owned()), ..self }
    }

    fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    fn labelled(self, selector: &str) -> Self {
        Self { labels: Some(selector.to_owned()), ..self }
    }

    pub fn is_in_one_namespace(&self) -> bool {
        self.namespace.is_some()
    }

    pub(super) fn fields(&self) -> Option<String> {
        self.name.as_ref().map(|name| format!("metadata.name={name}")).or_else(|| self.fields.clone())
    }

    /// The CRD that the source needs, unless its kind is built in.
    pub(super) fn crd(&self) -> Option<String> {
        let is_built_in = !self.group.contains('.') || self.group.ends_with(".k8s.io");
        (!is_built_in).then(|| self.to_string())
    }

    /// Whether a list of this source would return the object.
    pub(super) fn includes(&self, object: &DynamicObject) -> bool {
        let Some(types) = &object.types else { return false };
        let group = types.api_version.rsplit_once('/').map_or("", |(group, _)| group);
        let has_label = |term: &str| match term.split_once('=') {
            Some((key, value)) => object.labels().get(key).is_some_and(|own| own == value),
            None => object.labels().contains_key(term),
        };
        types.kind == self.kind
            && group == self.group
            && (self.namespace.is_none() || self.namespace == object.metadata.namespace)
            && (self.name.is_none() || self.name == object.metadata.name)
            && self.labels.iter().flat_map(|selector| selector.split(',')).all(has_label)
    }

    /// The best version that the API server serves; `None` if it serves none of them.
    pub(super) async fn discover(&self, client: &Client) -> Result<Option<ApiResource>, CallError> {
        if self.crd().is_none() && self.versions.len() == 1 {
            return Ok(self.resources().next());
        }
        for resource in self.resources() {
            match call(
                format!("discover {}", resource.api_version),
                client.list_api_group_resources(&resource.api_version),
            )
            .await
            {
                Ok(served) if served.resources.iter().any(|served| served.name == resource.plural) => {
                    return Ok(Some(resource));
                }
                Err(error) if !error.is_not_found() => return Err(error),
                _ => {}
            }
        }
        Ok(None)
    }

    pub(super) fn api<K: kube::Resource<DynamicType = ApiResource, Scope = kube::core::DynamicResourceScope>>(
        &self,
        client: &Client,
        resource: &ApiResource,
    ) -> Api<K> {
        match &self.namespace {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace, resource),
            None => Api::all_with(client.clone(), resource),
        }
    }

    /// Small pages keep the peak of a list low, since each page is parsed whole.
    pub(super) fn page_size(&self) -> u32 {
        match self.topic {
            Topic::Object(Kind::CustomResourceDefinition) => 1,
            Topic::Node | Topic::Workload | Topic::Submission(_) | Topic::CrdName => 100,
            _ => 250,
        }
    }

    fn resources(&self) -> impl Iterator<Item = ApiResource> {
        self.versions
            .iter()
            .map(|version| ApiResource::from_gvk(&GroupVersionKind::gvk(self.group, version, &self.kind)))
    }
}

/// As kubectl and RBAC name it: `nodepools.karpenter.sh`.
impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let plural = self.resources().next().map(|resource| resource.plural).unwrap_or_default();
        f.write_str(format!("{plural}.{}", self.group).trim_end_matches('.'))?;
        self.name.iter().try_for_each(|name| write!(f, "/{}", text::name(name)))
    }
}

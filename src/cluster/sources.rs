//! The table of what is read from a cluster, for each purpose.

use super::own::{self, CertificateSecret, InstallationRecord, RecordHead, SavedState, WebhookConfiguration};
use super::projection::{CrdName, Marked};
use super::query::Query;
use super::source::{Role, Source};
use crate::api::{self, Addon, Integration};
use crate::capacity::node::Node;
use crate::capacity::on_demand::ComputeClass;
use crate::capacity::{SourceKind, autoscaler, devices, karpenter, machines};
use crate::facts::Namespace;
use crate::kueue::event::{self, ObservedEvent};
use crate::kueue::live::Live;
use crate::kueue::manager::ManagerPod;
use crate::kueue::pod_state::PodState;
use crate::kueue::priority::PodPriorityClass;
use crate::kueue::submission::Submission;
use crate::kueue::workload::Workload;
use crate::kueue::{self, InstallOptions, MANAGER, MANAGER_SELECTOR, Mode, QUEUE_LABEL};
use crate::object::Kind;
use crate::state::{self, Installation, installation};
use crate::usage::stored;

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

impl Source {
    /// What a plan needs.
    pub fn for_planning(installation: &Installation) -> Vec<Self> {
        let namespaces = vec![Self::essential::<Namespace>(Query::of(Kind::Namespace))];
        let state = Self::for_state(installation).into_iter().collect();
        [
            namespaces,
            Self::for_kueue(installation),
            Self::for_all_work(Integration::ALL),
            Self::for_capacity(installation),
            state,
        ]
        .concat()
    }

    /// That, the add-on, and the labels and annotations that a plan does without.
    pub fn for_import(installation: &Installation) -> Vec<Self> {
        let marked = Kind::DECLARED.map(Query::of).into_iter().chain([Self::addon().query]);
        let marks = marked.map(|query| Self::essential::<Marked>(query.without_bodies()));
        Self::for_planning(installation).into_iter().chain([Self::addon()]).chain(marks).collect()
    }

    /// Files may have Kueue's Configuration in any namespace, or in none.
    pub fn all_config_maps() -> Self {
        Self::essential::<Live>(Query::of(Kind::ConfigMap))
    }

    /// What it takes to show all queues and to explain their work.
    pub fn for_queues(installation: &Installation) -> Vec<Self> {
        let mut sources =
            vec![Self::addon(), Self::essential::<Namespace>(Query::of(Kind::Namespace)), Self::pod_priority_classes()];
        sources.extend(Kind::DECLARED.map(Query::of).map(Self::essential::<Live>));
        sources.extend(Self::for_state(installation));
        sources.extend(installation.namespace.as_deref().map(Self::record_head));
        let others = [Self::for_any_manager(installation), Self::for_capacity(installation)];
        [sources, Self::for_all_work(Integration::ALL), Self::for_start_up(), others.concat()].concat()
    }

    /// The part of that which lies in one namespace, and the operator's Events there.
    pub fn for_namespace(namespace: &str) -> Vec<Self> {
        let own = vec![Self::essential::<Live>(Query::of(Kind::LocalQueue)), Self::own_events()];
        let all = [own, Self::for_all_work(Integration::ALL), Self::for_start_up()];
        all.into_iter().flatten().map(|source| source.within(namespace)).collect()
    }

    /// The pods, and the Events that tell what no status does.
    fn for_start_up() -> Vec<Self> {
        let pods = Query::new("", &["v1"], "Pod").with_fields("status.phase!=Succeeded,status.phase!=Failed");
        let events = [event::GANG_EVICTION, event::PREEMPTION, event::NO_WORKLOAD, event::NO_POD];
        let events = events.map(|reason| Self::events(&format!("reason={reason}")));
        events.into_iter().chain([Self::new::<PodState>(pods, Role::Hint)]).collect()
    }

    fn pod_priority_classes() -> Self {
        Self::new::<PodPriorityClass>(Query::new("scheduling.k8s.io", &["v1"], "PriorityClass"), Role::Hint)
    }

    /// The Workloads, and whatever of these kinds names a queue.
    pub fn for_all_work(integrations: impl IntoIterator<Item = Integration>) -> Vec<Self> {
        let queued = integrations.into_iter().map(|integration| Self::submissions(integration, Some(QUEUE_LABEL)));
        queued.chain([Self::workloads()]).collect()
    }

    pub fn for_state(installation: &Installation) -> Option<Self> {
        let query = Query::of(Kind::ConfigMap).within(installation.namespace.as_ref()?).named(state::CONFIG_MAP);
        Some(Self::essential::<SavedState>(query))
    }

    pub fn for_capacity(installation: &Installation) -> Vec<Self> {
        let [pools, groups, autoscaled, published] =
            [SourceKind::NodePool, SourceKind::MachineGroup, SourceKind::NodeGroup, SourceKind::Devices]
                .map(Role::Ceiling);
        let (status, trusted) =
            (|| Query::of(Kind::ConfigMap).named(autoscaler::CONFIG_MAP), installation.autoscaler_namespaces());
        let mut sources = vec![
            Self::essential::<Node>(Query::new("", &["v1"], "Node")),
            Self::new::<karpenter::NodePool>(Query::new(karpenter::GROUP, &["v1", "v1beta1"], "NodePool"), pools),
            Self::new::<karpenter::Overlay>(
                Query::new(karpenter::GROUP, &["v1", "v1beta1", "v1alpha1"], "NodeOverlay"),
                pools,
            ),
            Self::new::<ComputeClass>(Query::new("cloud.google.com", &["v1"], "ComputeClass"), pools),
            Self::new::<machines::MachineGroup>(Query::new(machines::OPENSHIFT, &["v1beta1"], "MachineSet"), groups),
            Self::new::<devices::Slice>(Query::new("resource.k8s.io", RESOURCE_VERSIONS, "ResourceSlice"), published),
            Self::new::<devices::Class>(Query::new("resource.k8s.io", RESOURCE_VERSIONS, "DeviceClass"), published),
            Self::new::<autoscaler::Stray>(status().outside(trusted.iter().copied()), Role::Hint),
        ];
        sources.extend(
            trusted.iter().map(|namespace| Self::new::<autoscaler::Report>(status().within(namespace), autoscaled)),
        );
        for kind in ["MachineDeployment", "MachineSet", "MachinePool"] {
            sources.push(Self::new::<machines::MachineGroup>(
                Query::new(machines::CLUSTER_API, CLUSTER_API_VERSIONS, kind),
                groups,
            ));
        }
        for kind in MACHINE_TEMPLATES {
            sources.push(Self::new::<machines::Template>(
                Query::new(machines::INFRASTRUCTURE, CLUSTER_API_VERSIONS, kind),
                groups,
            ));
        }
        sources
    }

    /// Kueue's CRDs and their objects, and what it is installed with.
    pub fn for_kueue(installation: &Installation) -> Vec<Self> {
        let mut sources = vec![Self::essential::<CrdName>(Query::of(Kind::CustomResourceDefinition).without_bodies())];
        sources.extend(Kind::KUEUE.map(Query::of).map(Self::essential::<Live>));
        if installation.kueue.mode == Mode::Existing {
            return [sources, Self::for_any_manager(installation)].concat();
        }
        let namespace = &installation.kueue.namespace;
        let installed = Kind::INSTALLED.into_iter().map(|kind| match kind {
            Kind::Namespace => Query::of(kind).named(namespace),
            Kind::CustomResourceDefinition => Query::of(kind).labelled(&format!("{}={}", api::MANAGED_BY, api::NAME)),
            Kind::Secret => Query::of(kind).within(namespace).named(kueue::CERTIFICATE_SECRET),
            _ if kind.is_namespaced() => Query::of(kind).within(namespace),
            _ => Query::of(kind),
        });
        let binding = Query::of(Kind::RoleBinding).within("kube-system").named(kueue::VISIBILITY_BINDING);
        sources.extend(installed.chain([binding]).map(Self::essential::<Live>));
        sources
    }

    pub fn for_manager_pods(installation: &Installation) -> Option<Self> {
        let pods = Query::new("", &["v1"], "Pod").within(&installation.kueue.namespace).labelled(MANAGER_SELECTOR);
        (installation.kueue.mode == Mode::Install).then(|| Self::essential::<ManagerPod>(pods))
    }

    /// What the operator needs beyond a plan.
    pub fn for_operator(installation: &Installation, namespace: &str, has_webhook: bool) -> Vec<Self> {
        let mut sources = Self::for_planning(installation);
        sources.extend([
            Self::addon(),
            Self::pod_priority_classes(),
            Self::own_events(),
            Self::record_head(namespace),
            Self::installation_record().within(namespace),
        ]);
        sources.extend(Self::for_start_up());
        sources.extend(Self::for_manager_pods(installation));
        if has_webhook {
            sources.push(Self::essential::<CertificateSecret>(
                Query::of(Kind::Secret).within(namespace).named(own::WEBHOOK),
            ));
            let configurations = [
                (Kind::MutatingWebhookConfiguration, own::ADMISSION),
                (Kind::ValidatingWebhookConfiguration, own::ADMISSION),
                (Kind::ValidatingWebhookConfiguration, own::FORMER_ADMISSION),
            ];
            sources.extend(
                configurations.map(|(kind, name)| Self::essential::<WebhookConfiguration>(Query::of(kind).named(name))),
            );
        }
        sources
    }

    pub fn addon() -> Self {
        Self::essential::<Addon>(Query::new(api::GROUP, &["v1"], api::KIND))
    }

    pub fn workloads() -> Self {
        Self::new::<Workload>(Query::new(kueue::GROUP, &["v1beta2"], "Workload"), Role::Work)
    }

    /// `labels` is a selector.
    pub fn submissions(integration: Integration, labels: Option<&str>) -> Self {
        let (group, version, kind) = integration.gvk();
        let query = labels.into_iter().fold(Query::new(group, &[version], kind), Query::labelled);
        Self::new::<Submission>(query, if integration.crd().is_some() { Role::ForeignWork } else { Role::Work })
    }

    pub(super) fn own_crd() -> Self {
        Self::essential::<CrdName>(Query::of(Kind::CustomResourceDefinition).without_bodies().named(api::CRD))
    }

    pub(super) fn installation_record() -> Self {
        Self::essential::<InstallationRecord>(Query::of(Kind::ConfigMap).named(installation::CONFIG_MAP))
    }

    fn record_head(namespace: &str) -> Self {
        Self::new::<RecordHead>(Query::of(Kind::ConfigMap).within(namespace).named(stored::LEDGER), Role::Hint)
    }

    fn events(selector: &str) -> Self {
        Self::new::<ObservedEvent>(Query::new("", &["v1"], "Event").with_fields(selector), Role::Hint)
    }

    fn own_events() -> Self {
        Self::events(&format!("reportingComponent={}", api::NAME))
    }

    /// Someone else's Kueue may have any name.
    fn for_any_manager(installation: &Installation) -> Vec<Self> {
        let InstallOptions { namespace, config_map, .. } = &installation.kueue;
        let deployments = || Query::of(Kind::Deployment);
        let queries = [
            deployments().named(MANAGER),
            deployments().labelled(MANAGER_SELECTOR),
            Query::of(Kind::ConfigMap).named(config_map),
        ];
        queries.map(|query| Self::essential::<Live>(query.within(namespace))).into()
    }
}

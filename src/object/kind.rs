//! The kinds that the operator applies, or must know about to remove Kueue.

use std::fmt;

use kube::api::{ApiResource, GroupVersionKind};
use serde::de::IntoDeserializer;
use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};

/// In the order in which they are applied: each needs only the ones above it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    Namespace,
    CustomResourceDefinition,
    ServiceAccount,
    ClusterRole,
    Role,
    ClusterRoleBinding,
    RoleBinding,
    ConfigMap,
    Secret,
    Service,
    MutatingWebhookConfiguration,
    ValidatingWebhookConfiguration,
    Deployment,
    PodDisruptionBudget,
    #[serde(rename = "APIService")]
    ApiService,

    AdmissionCheck,
    Cohort,
    MultiKueueCluster,
    MultiKueueConfig,
    ProvisioningRequestConfig,
    WorkloadPriorityClass,
    Topology,
    ResourceFlavor,
    ClusterQueue,
    LocalQueue,
}

impl Kind {
    /// What a Kueue release is made of.
    pub const INSTALLED: [Self; 15] = [
        Self::Namespace,
        Self::CustomResourceDefinition,
        Self::ServiceAccount,
        Self::ClusterRole,
        Self::Role,
        Self::ClusterRoleBinding,
        Self::RoleBinding,
        Self::ConfigMap,
        Self::Secret,
        Self::Service,
        Self::MutatingWebhookConfiguration,
        Self::ValidatingWebhookConfiguration,
        Self::Deployment,
        Self::PodDisruptionBudget,
        Self::ApiService,
    ];

    /// Kueue's own kinds, but for Workload.
    pub const KUEUE: [Self; 10] = [
        Self::AdmissionCheck,
        Self::Cohort,
        Self::MultiKueueCluster,
        Self::MultiKueueConfig,
        Self::ProvisioningRequestConfig,
        Self::WorkloadPriorityClass,
        Self::Topology,
        Self::ResourceFlavor,
        Self::ClusterQueue,
        Self::LocalQueue,
    ];

    /// Those of them that the add-on declares.
    pub const DECLARED: [Self; 6] = [
        Self::Cohort,
        Self::WorkloadPriorityClass,
        Self::Topology,
        Self::ResourceFlavor,
        Self::ClusterQueue,
        Self::LocalQueue,
    ];

    pub fn named(kind: &str) -> Option<Self> {
        let name: StrDeserializer<'_, Error> = kind.into_deserializer();
        Self::deserialize(name).ok()
    }

    pub fn is_kueues(self) -> bool {
        Self::KUEUE.contains(&self)
    }

    pub fn is_declared(self) -> bool {
        Self::DECLARED.contains(&self)
    }

    pub fn is_namespaced(self) -> bool {
        matches!(
            self,
            Self::ServiceAccount
                | Self::Role
                | Self::RoleBinding
                | Self::ConfigMap
                | Self::Secret
                | Self::Service
                | Self::Deployment
                | Self::PodDisruptionBudget
                | Self::LocalQueue
        )
    }

    pub fn group_and_version(self) -> (&'static str, &'static str) {
        match self {
            Self::Namespace | Self::ServiceAccount | Self::ConfigMap | Self::Secret | Self::Service => ("", "v1"),
            Self::CustomResourceDefinition => ("apiextensions.k8s.io", "v1"),
            Self::ClusterRole | Self::Role | Self::ClusterRoleBinding | Self::RoleBinding => {
                ("rbac.authorization.k8s.io", "v1")
            }
            Self::MutatingWebhookConfiguration | Self::ValidatingWebhookConfiguration => {
                ("admissionregistration.k8s.io", "v1")
            }
            Self::Deployment => ("apps", "v1"),
            Self::PodDisruptionBudget => ("policy", "v1"),
            Self::ApiService => ("apiregistration.k8s.io", "v1"),
            _ => ("kueue.x-k8s.io", "v1beta2"),
        }
    }

    pub fn resource(self) -> ApiResource {
        let (group, version) = self.group_and_version();
        ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, &self.to_string()))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

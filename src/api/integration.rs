//! The kinds of workload that Kueue can queue.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Integration {
    #[serde(rename = "batch/job")]
    Job,
    #[serde(rename = "deployment")]
    Deployment,
    #[serde(rename = "statefulset")]
    StatefulSet,
    #[serde(rename = "pod")]
    Pod,
    #[serde(rename = "jobset.x-k8s.io/jobset")]
    JobSet,
    #[serde(rename = "ray.io/rayjob")]
    RayJob,
    #[serde(rename = "ray.io/raycluster")]
    RayCluster,
    #[serde(rename = "ray.io/rayservice")]
    RayService,
    #[serde(rename = "kubeflow.org/mpijob")]
    MpiJob,
    #[serde(rename = "trainer.kubeflow.org/trainjob")]
    TrainJob,
    #[serde(rename = "workload.codeflare.dev/appwrapper")]
    AppWrapper,
    #[serde(rename = "leaderworkerset.x-k8s.io/leaderworkerset")]
    LeaderWorkerSet,
    #[serde(rename = "kubeflow.org/pytorchjob")]
    PyTorchJob,
    #[serde(rename = "kubeflow.org/tfjob")]
    TfJob,
    #[serde(rename = "kubeflow.org/xgboostjob")]
    XgBoostJob,
    #[serde(rename = "kubeflow.org/paddlejob")]
    PaddleJob,
    #[serde(rename = "kubeflow.org/jaxjob")]
    JaxJob,
    #[serde(rename = "sparkoperator.k8s.io/sparkapplication")]
    SparkApplication,
}

impl Integration {
    pub const ALL: [Self; 18] = [
        Self::Job,
        Self::Deployment,
        Self::StatefulSet,
        Self::Pod,
        Self::JobSet,
        Self::RayJob,
        Self::RayCluster,
        Self::RayService,
        Self::MpiJob,
        Self::TrainJob,
        Self::AppWrapper,
        Self::LeaderWorkerSet,
        Self::PyTorchJob,
        Self::TfJob,
        Self::XgBoostJob,
        Self::PaddleJob,
        Self::JaxJob,
        Self::SparkApplication,
    ];

    /// The API group, version and kind that the integration queues.
    pub fn gvk(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Job => ("batch", "v1", "Job"),
            Self::Deployment => ("apps", "v1", "Deployment"),
            Self::StatefulSet => ("apps", "v1", "StatefulSet"),
            Self::Pod => ("", "v1", "Pod"),
            Self::JobSet => ("jobset.x-k8s.io", "v1alpha2", "JobSet"),
            Self::RayJob => ("ray.io", "v1", "RayJob"),
            Self::RayCluster => ("ray.io", "v1", "RayCluster"),
            Self::RayService => ("ray.io", "v1", "RayService"),
            Self::MpiJob => ("kubeflow.org", "v2beta1", "MPIJob"),
            Self::TrainJob => ("trainer.kubeflow.org", "v1alpha1", "TrainJob"),
            Self::AppWrapper => ("workload.codeflare.dev", "v1beta2", "AppWrapper"),
            Self::LeaderWorkerSet => ("leaderworkerset.x-k8s.io", "v1", "LeaderWorkerSet"),
            Self::PyTorchJob => ("kubeflow.org", "v1", "PyTorchJob"),
            Self::TfJob => ("kubeflow.org", "v1", "TFJob"),
            Self::XgBoostJob => ("kubeflow.org", "v1", "XGBoostJob"),
            Self::PaddleJob => ("kubeflow.org", "v1", "PaddleJob"),
            Self::JaxJob => ("kubeflow.org", "v1", "JAXJob"),
            Self::SparkApplication => ("sparkoperator.k8s.io", "v1beta2", "SparkApplication"),
        }
    }

    pub fn group(self) -> &'static str {
        self.gvk().0
    }

    pub fn kind(self) -> &'static str {
        self.gvk().2
    }

    pub fn plural(self) -> String {
        format!("{}s", self.kind().to_lowercase())
    }

    /// The CRD that must be installed, unless the kind is built into Kubernetes.
    pub fn crd(self) -> Option<String> {
        self.group().contains('.').then(|| format!("{}.{}", self.plural(), self.group()))
    }

    pub fn of_kind(kind: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|integration| integration.kind() == kind)
    }

    /// Kueue queues these pod by pod, so each of them needs its webhook for pods.
    pub fn queues_pods(self) -> bool {
        matches!(self, Self::Pod | Self::Deployment | Self::StatefulSet | Self::LeaderWorkerSet)
    }

    /// Whether its objects run until they are deleted.
    pub fn is_long_running(self) -> bool {
        matches!(
            self,
            Self::Deployment | Self::StatefulSet | Self::LeaderWorkerSet | Self::RayCluster | Self::RayService
        )
    }
}

impl fmt::Display for Integration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

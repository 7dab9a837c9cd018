//! What the operator knows about Kueue: its releases, its Configuration and its objects.

pub mod claims;
pub mod configuration;
pub mod conversion;
pub mod event;
pub mod eviction;
mod install;
pub mod later;
pub mod live;
pub mod live_configuration;
pub mod manager;
mod options;
pub mod pod_state;
pub mod pods;
pub mod priority;
pub mod queue;
pub mod queue_limits;
mod reasons;
mod release;
pub mod schema;
mod setup;
pub mod submission;
mod transformation;
mod version;
mod webhooks;
pub mod workload;
mod workload_body;

pub use options::{InstallOptions, Mode};
pub use pods::gates;
pub use release::{Catalog, LoadError, ReleaseSummary, is_of_visibility};
pub use setup::{Resources, Setup};
pub use version::Version;
pub use webhooks::MOST_CAPTURING_NAMESPACES;

pub const GROUP: &str = "kueue.x-k8s.io";
/// Of its finalizers and scheduling gates.
pub const PREFIX: &str = "kueue.x-k8s.io/";
pub const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";
pub const PRIORITY_LABEL: &str = "kueue.x-k8s.io/priority-class";
pub const TIME_LIMIT_LABEL: &str = "kueue.x-k8s.io/max-exec-time-seconds";
/// Kueue's label on the pods that it queues, and its finalizer on them.
pub const MANAGED_POD: &str = "kueue.x-k8s.io/managed";
/// Kueue's annotation on the pod template of what it queues pod by pod.
const SUSPENDING_PARENT: &str = "kueue.x-k8s.io/pod-suspending-parent";
/// The `controllerName` of an AdmissionCheck that sends work to other clusters.
const MULTIKUEUE: &str = "kueue.x-k8s.io/multikueue";
/// Its label on what it has sent to this one.
const MULTIKUEUE_ORIGIN: &str = "kueue.x-k8s.io/multikueue-origin";
pub const MANAGER: &str = "kueue-controller-manager";
pub const MANAGER_SELECTOR: &str = "control-plane=controller-manager,app.kubernetes.io/name=kueue";
pub const CERTIFICATE_SECRET: &str = "kueue-webhook-server-cert";
/// The one object of a release that lives in `kube-system`. Only the visibility API needs it.
pub const VISIBILITY_BINDING: &str = "kueue-visibility-server-auth-reader";
/// Kueue gives a LocalQueue of this name its namespace's unlabelled work.
pub const DEFAULT_QUEUE: &str = "default";

/// Whether a CRD of this name is of Kueue's API group.
pub fn is_its_crd(name: &str) -> bool {
    name.strip_suffix(GROUP).is_some_and(|plural| plural.ends_with('.'))
}

#[cfg(test)]
#[test]
fn a_group_that_only_ends_like_kueues_is_anothers() {
    assert!(is_its_crd("workloads.kueue.x-k8s.io") && !is_its_crd("things.multikueue.x-k8s.io"));
}

//! The `K8sClusterAddon` resource: what users write, and what the operator reports.

mod addon;
pub mod crd;
mod integration;
pub mod spec;
pub mod status;

pub use addon::Addon;
pub use integration::Integration;

/// The add-on's only name. It also names the field manager and the chart's objects.
pub const NAME: &str = "workload-queueing";
pub const GROUP: &str = "platform.astropulse.io";
pub const API_VERSION: &str = "platform.astropulse.io/v1";
pub const KIND: &str = "K8sClusterAddon";
pub const CRD: &str = "k8sclusteraddons.platform.astropulse.io";
pub const FINALIZER: &str = "platform.astropulse.io/uninstall";

/// An object is ours when this label holds [`NAME`].
pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
/// The chart's admission policy keeps the tool that made an adopted object from deleting it.
pub const GUARDED: &str = "platform.astropulse.io/guarded";

pub const ADOPT: &str = "platform.astropulse.io/adopt";
pub const FORCE_CHANGE: &str = "platform.astropulse.io/force-change";
pub const FORCE_UNINSTALL: &str = "platform.astropulse.io/force-uninstall";
pub const KEEP_ON_DELETE: &str = "platform.astropulse.io/keep-on-delete";
pub const PAUSED: &str = "platform.astropulse.io/paused";

/// On work: its owner has taken it out of its queue. On a flavor: why it admits nothing, and the key of its taint.
pub const HOLD: &str = "platform.astropulse.io/hold";
/// On work: who created it.
pub const SUBMITTED_BY: &str = "platform.astropulse.io/submitted-by";
/// On a Workload that the operator has deactivated: why.
pub const GATED: &str = "platform.astropulse.io/gated";
/// On a Workload that the operator has stopped for good: its time limit in seconds.
pub const TIMED_OUT: &str = "platform.astropulse.io/timed-out";

//! Who else looks after an object, as its metadata tells.

use kube::api::ObjectMeta;

use crate::base::{names, text};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keeper {
    /// It would undo whatever else is written: "QueuePlan main".
    Controller(String),
    Helm {
        namespace: String,
        release: String,
    },
    /// A tool that applies what is in Git: "Flux's Kustomization flux-system/queues".
    GitOps(String),
}

/// The starts of the labels and annotations by which tools find their objects.
const TOOL_MARKS: [&str; 8] = [
    "app.kubernetes.io/instance",
    "argocd.argoproj.io/installation-id",
    "argocd.argoproj.io/instance",
    "argocd.argoproj.io/tracking-id",
    "helm.sh/chart",
    "helm.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/name",
    "meta.helm.sh/",
];

pub fn is_tools_mark(key: &str) -> bool {
    TOOL_MARKS.iter().any(|start| key.starts_with(start))
}

impl Keeper {
    pub fn of(metadata: &ObjectMeta) -> Option<Self> {
        if let Some(owner) = metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true)) {
            return Some(Self::Controller(format!("{} {}", text::name(&owner.kind), text::name(&owner.name))));
        }
        let mark = |key: &str| {
            let value =
                [&metadata.labels, &metadata.annotations].into_iter().flatten().find_map(|marks| marks.get(key));
            value.map(|value| text::name(value.split(':').next().unwrap_or_default()))
        };
        for (kind, group) in
            [("HelmRelease", "helm.toolkit.fluxcd.io"), ("Kustomization", "kustomize.toolkit.fluxcd.io")]
        {
            if let Some(namespace) = mark(&format!("{group}/namespace"))
                && let Some(name) = mark(&format!("{group}/name"))
            {
                return Some(Self::GitOps(format!("Flux's {kind} {namespace}/{name}")));
            }
        }
        if let Some(name) = mark("argocd.argoproj.io/tracking-id").or_else(|| mark("argocd.argoproj.io/instance")) {
            return Some(Self::GitOps(format!("Argo CD's Application {name}")));
        }
        if let Some(namespace) = mark("meta.helm.sh/release-namespace").filter(|name| names::is_dns_label(name))
            && let Some(release) = mark("meta.helm.sh/release-name").filter(|name| names::is_object_name(name))
        {
            return Some(Self::Helm { namespace, release });
        }
        // Argo CD before 3.0 goes by this label, which charts set too.
        let instance = mark("app.kubernetes.io/instance")?;
        Some(Self::GitOps(format!("whatever tracks the instance {instance}, such as Argo CD")))
    }
}

//! The part of a pool that belongs to a flavor: what it would launch for a pod with that node selector.

use std::sync::Arc;

use super::{NodePool, Overlay, POOL_LABEL, Provider};
use crate::capacity::NodeLabels;
use crate::capacity::group::{Member, Share, live_units};
use crate::capacity::instance_type::InstanceType;
use crate::capacity::requirement::{self, Requirement, Test};

/// Karpenter gives these to every node, whatever its pool says.
const WELL_KNOWN: [&str; 4] = ["karpenter.sh/", "kubernetes.io/", "node.kubernetes.io/", "topology."];
/// An agent adds these once the node runs, so a pool does not show them.
const DISCOVERED: [&str; 4] = ["nvidia.com/", "amd.com/", "beta.amd.com/", "feature.node.kubernetes.io/"];

enum Prospect {
    Never,
    Unknown,
    /// Its nodes have the label if they meet this.
    If(Requirement),
}

impl NodePool {
    pub(in crate::capacity) fn share_where(
        &self,
        overlays: &[Arc<Overlay>],
        resource: &str,
        labels: &NodeLabels,
        members: &[Member<'_>],
    ) -> Share {
        if labels.is_empty() {
            return self.share(overlays, resource, members);
        }
        let live = live_units(members);
        let mut narrowed = Self { provisioned: [].into(), ..self.clone() };
        let mut unknown = None;
        for (key, value) in labels {
            match self.prospect(key, value, members) {
                Prospect::Never => return Share::exactly(live, format!("it launches no node with {key}={value}")),
                Prospect::Unknown => unknown = Some(key),
                Prospect::If(requirement) => narrowed.requirements.push(requirement),
            }
        }
        let share = narrowed.share(overlays, resource, members);
        match unknown {
            Some(key) => {
                Share::between(live, share.at_most, format!("{}; it does not show which nodes get {key}", share.detail))
            }
            None => share,
        }
    }

    fn prospect(&self, key: &str, value: &str, members: &[Member<'_>]) -> Prospect {
        let wanted = Requirement::new(key, Test::In(vec![value.to_owned()]));
        let own: Vec<_> = self.requirements.iter().filter(|own| own.key == wanted.key).collect();
        let is_under = |prefixes: &[&str]| prefixes.iter().any(|prefix| wanted.key.starts_with(prefix));
        let is_for_azure = key.starts_with(requirement::AZURE_PREFIX);
        let is_another_clouds =
            requirement::provider_key(key).is_some() && is_for_azure != (self.provider == Provider::Azure);

        if key == POOL_LABEL && value != self.name
            || !own.iter().all(|own| own.admits(Some(value)))
            || own.is_empty() && is_another_clouds
        {
            Prospect::Never
        } else if !own.is_empty() || requirement::provider_key(key).is_some() || is_under(&WELL_KNOWN) {
            Prospect::If(wanted)
        } else if let Some(model) =
            model_in(value).filter(|_| key == "nvidia.com/gpu.product" && self.provider == Provider::Aws)
        {
            Prospect::If(Requirement::new("karpenter.k8s.aws/instance-gpu-name", Test::In(vec![model.to_owned()])))
        } else if is_under(&DISCOVERED) || members.iter().any(|member| member.node.labels.get(key) == Some(value)) {
            Prospect::Unknown
        } else {
            Prospect::Never
        }
    }
}

/// `a100` for `NVIDIA-A100-SXM4-40GB`.
fn model_in(product: &str) -> Option<&'static str> {
    InstanceType::all()
        .map(|row| row.model)
        .find(|model| product.split('-').any(|word| word.eq_ignore_ascii_case(model)))
}

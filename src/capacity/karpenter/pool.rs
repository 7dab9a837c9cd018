//! NodePools and NodeOverlays, as far as they bear on the ceiling.

use std::collections::BTreeMap;

use kube::ResourceExt;
use kube::api::DynamicObject;
use serde_json::Value;

use crate::base::json::ValueExt;
use crate::base::{Bound, Quantity};
use crate::capacity::instance_type::InstanceType;
use crate::capacity::requirement::{self, Requirement, Test};

pub const GROUP: &str = "karpenter.sh";
pub const POOL_LABEL: &str = "karpenter.sh/nodepool";
pub const NODES: &str = "nodes";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodePool {
    pub name: String,
    pub(super) provider: Provider,
    /// A static pool's `replicas` is folded in as a limit on `nodes`.
    pub(super) limits: BTreeMap<String, Quantity>,
    pub(super) requirements: Vec<Requirement>,
    /// The keys of its nodes' taints and labels.
    pub(super) marks: Vec<String>,
    /// Extended resources on its nodes and on those still starting.
    pub(super) provisioned: BTreeMap<String, u64>,
    /// It keeps its `replicas`, whatever pods wait.
    pub(super) is_static: bool,
    pub is_unready: bool,
    pub(super) is_deleting: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    Aws,
    AutoMode,
    Azure,
    Other,
}

/// What a pool's requirements and limits allow.
pub struct Allowance {
    /// What the pool is known to reach, if it is meant for the resource at all.
    pub(super) reached: Bound,
    pub(super) most: Bound,
    pub(super) detail: String,
    /// Whether its requirements leave it no instance type with the resource.
    pub(super) is_ruled_out: bool,
}

impl Allowance {
    pub(super) fn exactly(units: Bound, detail: String) -> Self {
        Self { reached: units, most: units, detail, is_ruled_out: false }
    }

    pub(super) fn ruled_out(detail: String) -> Self {
        Self { is_ruled_out: true, ..Self::exactly(Bound::ZERO, detail) }
    }
}

impl NodePool {
    pub fn read(object: &DynamicObject) -> Self {
        let spec = &object.data["spec"];
        let template = &spec["template"];
        let mut limits: BTreeMap<_, _> =
            spec["limits"].quantities().map(|(name, limit)| (name.to_owned(), limit)).collect();
        if let Some(replicas) = spec["replicas"].as_u64().map(Quantity::whole) {
            limits.entry(NODES.to_owned()).and_modify(|nodes| *nodes = replicas.min(*nodes)).or_insert(replicas);
        }
        let labels = || template["metadata"]["labels"].entries();
        let mut requirements: Vec<_> = Requirement::read_all(&template["spec"]["requirements"]).collect();
        requirements
            .extend(labels().map(|(key, value)| Requirement::new(key, Test::In(vec![value.text().to_owned()]))));
        let taints = template["spec"]["taints"].items().chain(template["spec"]["startupTaints"].items());
        let affirmed = labels().filter(|(_, value)| *value != "false").map(|(key, _)| key);
        let provisioned = object.data["status"]["resources"].quantities().filter(|(name, _)| name.contains('/'));
        Self {
            name: object.name_any(),
            provider: Provider::of(&template["spec"]["nodeClassRef"], &requirements),
            limits,
            requirements,
            marks: taints.map(|taint| taint["key"].text()).chain(affirmed).map(str::to_owned).collect(),
            provisioned: provisioned.map(|(name, amount)| (name.to_owned(), amount.floor())).collect(),
            is_static: spec["replicas"].is_u64(),
            is_unready: object.data.condition("Ready")["status"] == "False",
            is_deleting: object.metadata.deletion_timestamp.is_some(),
        }
    }

    /// Those with one of these keys, the provider's prefix aside.
    pub(super) fn requirements_on(&self, subjects: &[&str]) -> impl Iterator<Item = &Requirement> {
        self.requirements.iter().filter(move |requirement| subjects.contains(&requirement.subject()))
    }

    /// For instance types whose shapes are not known.
    pub(super) fn allowance_by_limits(&self, resource: &str) -> Allowance {
        let forbidding =
            [NODES, "cpu", "memory"].into_iter().find(|key| self.limits.get(*key) == Some(&Quantity::ZERO));
        match (forbidding, self.limits.get(resource)) {
            (Some(key), _) => Allowance::exactly(Bound::ZERO, format!("limit {key} 0")),
            (None, Some(limit)) => Allowance::exactly(limit.floor().into(), format!("limit {resource} {limit}")),
            (None, None) if self.limits.is_empty() => Allowance::exactly(Bound::Unbounded, "no limits".to_owned()),
            (None, None) => Allowance {
                reached: Bound::ZERO,
                most: Bound::Unbounded,
                detail: format!("it may launch instance types of unknown shape, and has no limit on {resource}"),
                is_ruled_out: false,
            },
        }
    }
}

impl Provider {
    /// What the keys start with by which it describes an instance type.
    pub(super) fn prefix(self) -> Option<&'static str> {
        match self {
            Self::Aws => Some(requirement::AWS_PREFIX),
            Self::AutoMode => Some(requirement::AUTO_MODE_PREFIX),
            Self::Azure => Some(requirement::AZURE_PREFIX),
            Self::Other => None,
        }
    }

    /// v1beta1 pools may give only a kind, or only a name. A provider that is not known may offer AWS's types.
    fn of(node_class: &Value, requirements: &[Requirement]) -> Self {
        let group = node_class["group"].as_str().or(node_class["apiVersion"].text().split('/').next());
        let names_aws_types =
            requirements.iter().flat_map(Requirement::named_values).any(|value| InstanceType::named(value).is_some());
        let uses = |prefix| requirements.iter().any(|requirement| requirement.key.starts_with(prefix));
        match (group.unwrap_or_default(), node_class["kind"].text()) {
            ("karpenter.k8s.aws", _) | ("", "EC2NodeClass") => Self::Aws,
            ("eks.amazonaws.com", _) => Self::AutoMode,
            ("karpenter.azure.com", _) | ("", "AKSNodeClass") => Self::Azure,
            ("", _) if uses(requirement::AZURE_PREFIX) => Self::Azure,
            ("", _) if uses(requirement::AUTO_MODE_PREFIX) => Self::AutoMode,
            ("", _) if requirements.iter().any(|own| requirement::provider_key(&own.key).is_some()) => Self::Aws,
            _ if names_aws_types => Self::Aws,
            _ => Self::Other,
        }
    }
}

/// A NodeOverlay, which tells Karpenter what nodes will advertise once their GPUs are shared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overlay {
    pub(super) requirements: Vec<Requirement>,
    pub(super) capacity: BTreeMap<String, u64>,
}

impl Overlay {
    pub fn read(object: &DynamicObject) -> Self {
        let spec = &object.data["spec"];
        Self {
            requirements: Requirement::read_all(&spec["requirements"]).collect(),
            capacity: spec["capacity"].quantities().map(|(name, amount)| (name.to_owned(), amount.floor())).collect(),
        }
    }

    /// Whether it gives some of this pool's nodes the resource, as far as the pool's own labels tell.
    pub(super) fn raises(&self, pool: &NodePool, resource: &str) -> bool {
        let fits_pool = |wanted: &Requirement| {
            let mut own = pool.requirements.iter().filter(|own| own.key == wanted.key).map(Requirement::named_values);
            (wanted.key != POOL_LABEL || wanted.admits(Some(&pool.name)))
                && own.all(|values| values.is_empty() || values.iter().any(|value| wanted.admits(Some(value))))
        };
        self.capacity.get(resource).is_some_and(|units| *units > 0) && self.requirements.iter().all(fits_pool)
    }
}

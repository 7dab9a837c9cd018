//! Kinds and builders.

use std::fmt::Write;

use super::*;

pub const ADDON: &str = "platform.astropulse.io/v1/K8sClusterAddon";
pub const CLUSTER_QUEUE: &str = "kueue.x-k8s.io/v1beta2/ClusterQueue";
pub const LOCAL_QUEUE: &str = "kueue.x-k8s.io/v1beta2/LocalQueue";
pub const COHORT: &str = "kueue.x-k8s.io/v1beta2/Cohort";
pub const FLAVOR: &str = "kueue.x-k8s.io/v1beta2/ResourceFlavor";
pub const WORKLOAD: &str = "kueue.x-k8s.io/v1beta2/Workload";
pub const WORKLOAD_PRIORITY_CLASS: &str = "kueue.x-k8s.io/v1beta2/WorkloadPriorityClass";
pub const PRIORITY_CLASS: &str = "scheduling.k8s.io/v1/PriorityClass";
pub const CRD: &str = "apiextensions.k8s.io/v1/CustomResourceDefinition";
pub const API_SERVICE: &str = "apiregistration.k8s.io/v1/APIService";
pub const CLUSTER_ROLE: &str = "rbac.authorization.k8s.io/v1/ClusterRole";
pub const MUTATING: &str = "admissionregistration.k8s.io/v1/MutatingWebhookConfiguration";
pub const VALIDATING: &str = "admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration";
pub const POLICY: &str = "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy";
pub const POLICY_BINDING: &str = "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicyBinding";
pub const BUDGET: &str = "policy/v1/PodDisruptionBudget";
pub const LEASE: &str = "coordination.k8s.io/v1/Lease";
pub const DEPLOYMENT: &str = "apps/v1/Deployment";
pub const STATEFUL_SET: &str = "apps/v1/StatefulSet";
pub const JOB: &str = "batch/v1/Job";
pub const JOB_SET: &str = "jobset.x-k8s.io/v1alpha2/JobSet";
pub const CONFIG_MAP: &str = "v1/ConfigMap";
pub const SECRET: &str = "v1/Secret";
pub const EVENT: &str = "v1/Event";
pub const NAMESPACE: &str = "v1/Namespace";
pub const NODE: &str = "v1/Node";
pub const POD: &str = "v1/Pod";
pub const NODE_POOL: &str = "karpenter.sh/v1/NodePool";

pub const DEFAULT_KUEUE: &str = "v0.19.2";
pub const NAME: &str = "workload-queueing";
/// The path of its Deployment, and of its Lease.
pub const OPERATOR: &str = "workload-queueing/workload-queueing";
/// The Service of the operator's webhooks.
pub const OWN_WEBHOOK: &str = "workload-queueing-webhook";
/// Both of the operator's webhook configurations.
pub const ADMISSION: &str = "workload-queueing-admission";
pub const KUEUE_WEBHOOKS: &str = "kueue-mutating-webhook-configuration";
pub const MANAGER: &str = "kueue-system/kueue-controller-manager";
pub const STATE: &str = "workload-queueing/workload-queueing-state";
pub const GPU: &str = "nvidia.com/gpu";
pub const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";
pub const PRIORITY_LABEL: &str = "kueue.x-k8s.io/priority-class";
pub const TIME_LIMIT: &str = "kueue.x-k8s.io/max-exec-time-seconds";
pub const RECORD: &str = "workload-queueing/workload-queueing-record";
pub const HOLD: &str = "platform.astropulse.io/hold";

pub fn merged(mut value: Value, patch: &Value) -> Value {
    json_patch::merge(&mut value, patch);
    value
}

/// With a replacement in its compact JSON.
pub fn replaced(value: &Value, from: &str, to: &str) -> Value {
    serde_json::from_str(&value.to_string().replace(from, to)).unwrap()
}

/// `path` is `namespace/name`, or a name alone.
pub fn object(kind: &str, path: &str, body: &Value) -> Value {
    let (api_version, kind) = kind.rsplit_once('/').unwrap();
    let (namespace, name) = path.split_once('/').map_or((None, path), |(namespace, name)| (Some(namespace), name));
    merged(
        body.clone(),
        &json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}}),
    )
}

pub fn list_of(objects: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

/// As [`object`] takes it.
pub fn path_of(object: &Value) -> String {
    let metadata = &object["metadata"];
    format!("{}/{}", metadata["namespace"].text(), metadata["name"].text()).trim_start_matches('/').to_owned()
}

/// As `wq` and kubectl take it.
pub fn target_of(work: &Value) -> String {
    format!("{}/{}", work["kind"].text().to_lowercase(), work["metadata"]["name"].text())
}

pub fn describe(object: &Value) -> String {
    format!(
        "{} {}/{}",
        object["kind"].text(),
        object["metadata"]["namespace"].text(),
        object["metadata"]["name"].text()
    )
}

pub fn addon(spec: &Value) -> Value {
    object(ADDON, NAME, &json!({"spec": spec}))
}

/// The add-on with the annotation that overrides refusals on account of other people's work.
pub fn forced(spec: &Value) -> Value {
    with_annotation(addon(spec), "platform.astropulse.io/force-change", "true")
}

/// A spec with only `workloadQueueing`.
pub fn queueing(settings: &Value) -> Value {
    json!({"configuration": {"workloadQueueing": settings}})
}

/// A spec with these ClusterQueues, each with a LocalQueue of its name in `ml`.
pub fn queues(cluster_queues: &Value) -> Value {
    let local: Vec<_> = cluster_queues
        .as_array()
        .unwrap()
        .iter()
        .map(|queue| json!({"namespace": "ml", "clusterQueue": queue["name"]}))
        .collect();
    queueing(&json!({"clusterQueues": cluster_queues, "localQueues": local}))
}

/// The spec with one queue, `a`, of this many GPUs, and these further settings.
pub fn one_queue(gpus: u32, settings: &Value) -> Value {
    merged(queues(&json!([{"name": "a", "quota": {"gpu": gpus}}])), &queueing(settings))
}

/// The spec with one queue, `a`, of 8 GPUs and with these further fields, and the priority classes `low` and `high`.
pub fn limited(fields: &Value) -> Value {
    let classes = json!({"priorityClasses": [{"name": "low", "value": 1}, {"name": "high", "value": 100}]});
    merged(queues(&json!([merged(json!({"name": "a", "quota": {"gpu": 8}}), fields)])), &queueing(&classes))
}

/// A CRD that stores whatever it is given, in the place of another project's.
pub fn loose_crd(kind: &str) -> Value {
    let [group, version, kind] = kind.split('/').collect::<Vec<_>>()[..] else { panic!("{kind}") };
    let plural = format!("{}{}", kind.to_lowercase(), if kind.ends_with('s') { "es" } else { "s" });
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let versions = json!([{"name": version, "served": true, "storage": true, "schema": schema}]);
    let spec =
        json!({"group": group, "scope": "Cluster", "names": {"kind": kind, "plural": plural}, "versions": versions});
    object(CRD, &format!("{plural}.{group}"), &json!({"spec": spec}))
}

pub fn node_pool(name: &str, gpu_limit: u32) -> Value {
    let requirements = json!([{"key": "karpenter.k8s.aws/instance-family", "operator": "In", "values": ["g5"]}]);
    let template = json!({"spec": {"nodeClassRef": {"group": "karpenter.k8s.aws"}, "requirements": requirements}});
    object(NODE_POOL, name, &json!({"spec": {"limits": {GPU: gpu_limit}, "template": template}}))
}

/// A node of 4 GPUs, and the status of an autoscaler that may make it three.
pub fn autoscaled_group(namespace: &str) -> [Value; 2] {
    let status = "autoscalerStatus: Running\nnodeGroups: [{name: aks-gpu-1-vmss, health: {minSize: 0, maxSize: 3}}]";
    [
        with_label(node("scaled", 4), "agentpool", "gpu"),
        object(CONFIG_MAP, &format!("{namespace}/cluster-autoscaler-status"), &json!({"data": {"status": status}})),
    ]
}

/// A ClusterQueue as people write it by hand: open to all, with these quotas in the flavor `theirs`.
pub fn foreign_queue(name: &str, quotas: &Value) -> [Value; 3] {
    let quotas = quotas.as_object().unwrap();
    let resources: Vec<_> = quotas.iter().map(|(name, quota)| json!({"name": name, "nominalQuota": quota})).collect();
    let covered: Vec<_> = quotas.keys().collect();
    let group = json!({"coveredResources": covered, "flavors": [{"name": "theirs", "resources": resources}]});
    [
        object(FLAVOR, "theirs", &json!({"spec": {"tolerations": [{"key": GPU, "operator": "Exists"}]}})),
        object(CLUSTER_QUEUE, name, &json!({"spec": {"namespaceSelector": {}, "resourceGroups": [group]}})),
        object(LOCAL_QUEUE, &format!("ml/{name}"), &json!({"spec": {"clusterQueue": name}})),
    ]
}

/// Small files that would take a naive reader far too much time or memory, with the advice for each.
pub fn blow_ups() -> [(String, &'static str); 6] {
    let mut nested = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..20 {
        writeln!(nested, "a{level}: &a{level} [{}]", format!("*a{}, ", level - 1).repeat(9)).unwrap();
    }
    let wide = format!("a: &a [{}]\nb: [{}]\n", "x, ".repeat(2000), "*a, ".repeat(2000));
    let long = format!("a: &a {}\nb: [{}]\n", "x".repeat(1 << 20), "*a, ".repeat(2000));
    [
        (nested, "fewer aliases"),
        (wide, "fewer aliases"),
        (long, "fewer aliases"),
        (format!("spec: {}", "[".repeat(100_000)), "less nesting"),
        (format!("spec:\n{}x", "- ".repeat(100_000)), "less nesting"),
        ("#".repeat(4 << 20), "limit of 3 MiB"),
    ]
}

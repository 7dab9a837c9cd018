//! Shared by the unit tests.

mod any_text;

use jiff::Timestamp;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

pub use self::any_text::for_any_text;
use crate::api::Addon;
use crate::base::json::ValueExt;
use crate::cluster::Source;
use crate::cluster::files::Files;
use crate::facts::Facts;
use crate::state::Installation;

pub const GPU: &str = "nvidia.com/gpu";
pub const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

/// The same few cases on every run, unless `CASES` and `SEED` are set.
pub fn seeded() -> Config {
    let setting = |name: &str, default: u32| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    Config {
        cases: setting("CASES", 200),
        rng_seed: RngSeed::Fixed(setting("SEED", 17).into()),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn merged(mut value: Value, patch: Value) -> Value {
    value.merge(patch);
    value
}

/// `kind` is `apiVersion/Kind`, and `path` is `namespace/name` or a name alone.
pub fn object(kind: &str, path: &str, body: Value) -> Value {
    let (api_version, kind) = kind.rsplit_once('/').unwrap();
    let (namespace, name) = path.split_once('/').map_or((None, path), |(namespace, name)| (Some(namespace), name));
    merged(body, json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}}))
}

pub fn node(name: &str, gpus: u64, labels: Value) -> Value {
    let mut node = object("v1/Node", name, json!({"status": {"capacity": {"cpu": 8, GPU: gpus}}}));
    node["metadata"]["labels"] = labels;
    node
}

pub fn cluster_queue(name: &str, cohort: &str, gpus: impl Into<Value>) -> Value {
    let flavor = json!({"name": "wq-gpu", "resources": [{"name": GPU, "nominalQuota": gpus.into()}]});
    let groups = json!([{"coveredResources": [GPU], "flavors": [flavor]}]);
    let spec = json!({"cohortName": (!cohort.is_empty()).then_some(cohort), "namespaceSelector": {}, "resourceGroups": groups});
    object("kueue.x-k8s.io/v1beta2/ClusterQueue", name, json!({"spec": spec}))
}

pub fn local_queue(path: &str, cluster_queue: &str) -> Value {
    object("kueue.x-k8s.io/v1beta2/LocalQueue", path, json!({"spec": {"clusterQueue": cluster_queue}}))
}

/// A suspended Job and its Workload, made at this second.
pub fn job(path: &str, queue: &str, gpus: u64, second: i64) -> Vec<Value> {
    let (name, created) = (path.rsplit('/').next().unwrap(), Timestamp::from_second(second).unwrap());
    let labels = json!({"kueue.x-k8s.io/queue-name": queue});
    let job =
        json!({"metadata": {"uid": path, "creationTimestamp": created, "labels": labels}, "spec": {"suspend": true}});
    let owners = json!([{"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": path}]);
    let template = json!({"spec": {"containers": [{"resources": {"limits": {GPU: gpus}}}]}});
    let workload = json!({
        "metadata": {"uid": format!("workload of {path}"), "creationTimestamp": created, "ownerReferences": owners},
        "spec": {"queueName": queue, "podSets": [{"template": template}]},
    });
    vec![object("batch/v1/Job", path, job), object("kueue.x-k8s.io/v1beta2/Workload", path, workload)]
}

/// A [`job`] once it runs.
pub fn admitted(mut job: Vec<Value>, cluster_queue: &str) -> Vec<Value> {
    let usage = &job[1]["spec"]["podSets"][0]["template"]["spec"]["containers"][0]["resources"]["limits"];
    let admission = json!({"clusterQueue": cluster_queue, "podSetAssignments": [{"flavors": {GPU: "wq-gpu"}, "resourceUsage": usage}]});
    let conditions =
        ["QuotaReserved", "Admitted"].map(|type_| json!({"type": type_, "status": "True", "lastTransitionTime": NOW}));
    job[1]["status"] = json!({"admission": admission, "conditions": conditions});
    job[0]["spec"]["suspend"] = false.into();
    job
}

/// Kueue's manager with one ready pod, and the Configuration that it mounts.
pub fn kueue(configuration: &Value) -> Vec<Value> {
    let metadata = json!({"labels": {crate::api::MANAGED_BY: crate::api::NAME}});
    let pod = json!({"spec": {"volumes": [{"configMap": {"name": "kueue-manager-config"}}]}});
    let manager = json!({"metadata": metadata, "spec": {"template": pod}, "status": {"availableReplicas": 1}});
    let file = json!({"metadata": metadata, "data": {"controller_manager_config.yaml": configuration.to_string()}});
    vec![
        object("apps/v1/Deployment", "kueue-system/kueue-controller-manager", manager),
        object("v1/ConfigMap", "kueue-system/kueue-manager-config", file),
    ]
}

/// An add-on of generation 1.
pub fn addon(body: Value) -> Addon {
    let kind = format!("{}/{}", crate::api::API_VERSION, crate::api::KIND);
    let body = merged(json!({"metadata": {"generation": 1}}), object(&kind, crate::api::NAME, body));
    serde_json::from_value::<kube::api::DynamicObject>(body).unwrap().into()
}

/// The facts of a cluster that holds these objects.
pub fn facts(objects: &[Value]) -> Facts {
    let mut files = Files::new(Source::for_planning(&Installation::default()));
    for object in objects {
        files.add(object.clone()).unwrap();
    }
    files.into_snapshot().facts
}

/// The reasons of this sort that a release has given, and that must stay.
pub fn released_reasons(sort: &str) -> impl Iterator<Item = Value> {
    let lines = include_str!("../../tests/released/reasons.txt").lines().filter_map(|line| line.split_once(' '));
    lines.filter(move |(own, _)| *own == sort).map(|(_, reason)| reason.into())
}

#[test]
fn every_released_reason_keeps_its_name() {
    for reason in released_reasons("finding") {
        assert_eq!(json!(serde_json::from_value::<crate::settings::Reason>(reason.clone()).unwrap()), reason);
    }
    for reason in released_reasons("cause") {
        assert_eq!(json!(serde_json::from_value::<crate::explain::Cause>(reason.clone()).unwrap()), reason);
    }
}

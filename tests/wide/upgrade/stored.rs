//! What release 0.1.0 stored, as `tests/released/stored.json` has it, means the same to this one.

use std::collections::BTreeSet;

use crate::support::*;

const STATE_FILE: &str = "state.json.gz";
const QUEUE_KINDS: [&str; 4] = [CLUSTER_QUEUE, LOCAL_QUEUE, FLAVOR, WORKLOAD_PRIORITY_CLASS];

/// The cluster on which the fixture was made, before the operator is installed.
fn cluster() -> Cluster {
    let cluster = Cluster::start();
    cluster.create(&with_label(node("gpu-2", 4), "example.com/gpu", "l4"));
    cluster
}

/// A model that names a ClusterQueue gets an automatic LocalQueue.
fn add_model(cluster: &Cluster) {
    cluster.create(&replicated(DEPLOYMENT, "default/model", "research", 1, &json!({})));
    eventually("the model has its queue", || cluster.has(LOCAL_QUEUE, "default/research"));
}

fn state(cluster: &Cluster) -> Value {
    let file = cluster.get(CONFIG_MAP, STATE)["binaryData"][STATE_FILE].take();
    gunzipped(&file)
}

fn installation(cluster: &Cluster) -> Value {
    let published = cluster.get(CONFIG_MAP, &format!("{NAME}/{NAME}-installation"));
    serde_json::from_str(published["data"]["installation.json"].text()).unwrap()
}

/// The labels and annotations of each queue object. They hold the digest of what was applied.
fn marks(cluster: &Cluster) -> Value {
    let mut marks = json!({});
    for object in QUEUE_KINDS.iter().flat_map(|kind| cluster.list(kind)) {
        let metadata = &object["metadata"];
        marks[format!("{} {}", object["kind"].text(), path_of(&object))] =
            json!({"labels": metadata["labels"], "annotations": metadata["annotations"]});
    }
    marks
}

/// Kueue restarts when this changes.
fn setup(cluster: &Cluster) -> Value {
    cluster.get(DEPLOYMENT, MANAGER)["spec"]["template"]["metadata"]["annotations"]["platform.astropulse.io/setup"]
        .take()
}

/// The path of every key, at any depth. The items of a list share one path.
fn keys(value: &Value, prefix: &str) -> BTreeSet<String> {
    let mut paths: BTreeSet<_> = value.items().iter().flat_map(|item| keys(item, &format!("{prefix}[]"))).collect();
    for (key, inner) in value.as_object().into_iter().flatten() {
        let path = format!("{prefix}.{key}");
        paths.extend(keys(inner, &path));
        paths.insert(path);
    }
    paths
}

#[track_caller]
fn assert_has_keys(written: &Value, pinned: &Value) {
    let mut lost = &keys(pinned, "") - &keys(written, "");
    // A flavor's node counts repeated its resource's. The release fills them in again by itself.
    lost.retain(|key| !key.contains("=l4.nodes."));
    assert!(lost.is_empty(), "{lost:?} are missing from {written}");
}

#[test]
fn an_upgrade_takes_up_what_the_release_stored_and_rewrites_nothing() {
    let pinned: Value = serde_json::from_str(&read("tests/released/stored.json")).unwrap();
    let cluster = cluster();
    cluster.create(&object(NAMESPACE, NAME, &json!({})));
    let saved = json!({"metadata": pinned["stateMetadata"], "binaryData": {STATE_FILE: gzipped(&pinned["state"])}});
    cluster.create(&object(CONFIG_MAP, STATE, &saved));
    cluster.kubectl("apply --server-side -f crds").ok();
    cluster.kubectl("wait --for=condition=Established -f crds").ok();
    // With the add-on refused, the queues can only come from the state.
    cluster.set_spec(&one_queue(99, &json!({})));
    cluster.install("");
    assert_eq!(cluster.await_phase("Refused")["refusals"].each("reason"), ["GpuQuotaAboveCapacity"]);
    cluster.await_kueue();
    eventually("the stored spec is in force", || cluster.has(LOCAL_QUEUE, "ml/research"));
    add_model(&cluster);
    cluster.await_rest();
    assert_eq!(marks(&cluster), pinned["marks"]);
    assert_eq!(setup(&cluster), pinned["setup"]);

    // The timeout is in no object, but has the operator write the state itself.
    cluster.deploy(&merged(pinned["spec"].clone(), &json!({"options": {"timeout": "11m"}})));
    let written = state(&cluster);
    assert_eq!(written["state"]["accepted"]["spec"]["options"]["timeout"], "11m");
    assert_eq!(written["format"], 1);
    assert_has_keys(&written, &pinned["state"]);
    assert_has_keys(&installation(&cluster), &pinned["installation"]);
    assert_eq!(marks(&cluster), pinned["marks"]);
    assert_eq!(setup(&cluster), pinned["setup"]);
}

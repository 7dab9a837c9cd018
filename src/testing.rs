//! Shared by the unit tests.

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::cluster::Source;
use crate::cluster::files::Files;
use crate::facts::Facts;
use crate::json::ValueExt;
use crate::plan::Installation;

pub const GPU: &str = "nvidia.com/gpu";

pub fn seeded() -> Config {
    Config { cases: 200, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Config::default() }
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

/// The facts of a cluster that holds these objects.
pub fn facts(objects: &[Value]) -> Facts {
    let mut files = Files::new(Source::for_planning(&Installation::default()));
    for object in objects {
        files.add(object.clone()).unwrap();
    }
    files.into_snapshot().facts
}

//! Set-ups that were made by hand, and importing them.

use std::collections::BTreeMap;

use super::*;

pub const MOVING: &str = "docs/moving.md";
pub const DECLARED_KINDS: [&str; 6] =
    ["Cohort", "WorkloadPriorityClass", "Topology", "ResourceFlavor", "ClusterQueue", "LocalQueue"];

/// Each with its objects, which no controller owns.
pub fn set_ups() -> Vec<(String, Vec<Value>)> {
    let objects = |file: &str| {
        let documents = parse_yaml(&read(file));
        let objects = documents
            .iter()
            .flat_map(|own| if own["kind"] == "List" { own["items"].items() } else { std::slice::from_ref(own) });
        objects.map(|object| merged(object.clone(), &json!({"metadata": {"ownerReferences": null}}))).collect()
    };
    let all: Vec<_> = files_in("tests/cases/set-ups").into_iter().map(|file| (file.clone(), objects(&file))).collect();
    assert_eq!(all.len(), 16);
    all
}

/// `wq import` on a file with these objects.
pub fn import_of(objects: &[Value]) -> Output {
    wq("import --cluster -", list_of(objects))
}

impl Cluster {
    /// With the operator in `existing` mode.
    pub fn beside_upstream_kueue(version: &str) -> Self {
        let cluster = Self::installed("--set kueue.mode=existing");
        cluster.install_upstream_kueue(version);
        cluster
    }

    pub fn import(&self) -> Output {
        self.run("wq", "import", "")
    }

    #[track_caller]
    pub fn apply_by_hand(&self, objects: &[Value]) {
        self.run("kubectl", "apply -f -", &list_of(objects)).ok();
    }

    /// By kind, namespace and name.
    pub fn queue_objects(&self) -> BTreeMap<String, Value> {
        let all = DECLARED_KINDS.iter().flat_map(|kind| self.list(&format!("kueue.x-k8s.io/v1beta2/{kind}")));
        all.map(|own| (describe(&own), own)).collect()
    }

    /// Until the operator has applied each of these, with its uid, its generation and its marks as they were.
    #[track_caller]
    pub fn await_adoption_of(&self, before: &BTreeMap<String, Value>) {
        let is_applied =
            |object: &Value| object["metadata"]["annotations"]["platform.astropulse.io/applied"].is_string();
        eventually("every object is adopted", || self.queue_objects().values().all(is_applied));
        let after = self.queue_objects();
        assert_eq!(after.keys().collect::<Vec<_>>(), before.keys().collect::<Vec<_>>());
        for ((name, old), new) in before.iter().zip(after.values()) {
            let (old, new) = (&old["metadata"], &new["metadata"]);
            assert_eq!([&new["uid"], &new["generation"]], [&old["uid"], &old["generation"]], "{name}");
            assert_eq!(new["labels"]["app.kubernetes.io/managed-by"], NAME, "{name}");
            for list in ["labels", "annotations"] {
                for (key, value) in old[list].as_object().into_iter().flatten() {
                    assert!(
                        key == "app.kubernetes.io/managed-by"
                            || key.starts_with("kubectl.")
                            || new[list][key] == *value,
                        "{name}: {key}"
                    );
                }
            }
        }
    }
}

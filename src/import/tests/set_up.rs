//! Set-ups with every field and choice, in both API versions.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::base::json::ValueExt;
use crate::testing::{merged, object};

const GROUPS: [(&[&str], &[&str]); 3] = [
    (&["memory", "cpu"], &["plain", "spot.eu"]),
    (&["nvidia.com/gpu", "rdma/ib", "pods"], &["h100", "2xa100"]),
    (&["tokens"], &["no"]),
];

/// Choices are read off a tape, so that a failure shrinks towards the first of each.
struct Dice(std::vec::IntoIter<u8>);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        usize::from(self.0.next().unwrap_or_default()) % limit
    }

    fn flip(&mut self) -> bool {
        self.below(2) == 1
    }

    fn pick(&mut self, choices: &Value) -> Value {
        choices[self.below(choices.items().count())].clone()
    }

    /// A mapping with one of each key's choices. Null leaves the key out.
    fn each(&mut self, choices: &Value) -> Value {
        choices
            .entries()
            .map(|(key, choices)| (key, self.pick(choices)))
            .filter(|(_, choice)| !choice.is_null())
            .collect()
    }

    fn object(&mut self, kind: &str, path: &str, body: impl FnOnce(&mut Self, bool) -> Value) -> Value {
        let is_old = self.flip();
        let metadata = self.each(&json!({"labels": [null, {"a.b/c": "no", "d": ""}], "annotations": [null, {"why": "two\nlines: # é ", "n": "010"}]}));
        let body = merged(json!({"metadata": metadata}), body(self, is_old));
        object(&format!("kueue.x-k8s.io/v1beta{}/{kind}", if is_old { 1 } else { 2 }), path, body)
    }

    fn fair_sharing(&mut self) -> Value {
        self.pick(&json!([null, {}, {"weight": 1}, {"weight": "0"}, {"weight": "0.75"}, {"weight": "1u"}]))
    }

    fn groups(&mut self, has_limits: bool) -> Value {
        let mut groups = Vec::new();
        for (resources, flavors) in GROUPS {
            let (resources, mut flavors) = (&resources[..self.below(resources.len() + 1)], flavors.to_vec());
            flavors.rotate_left(self.below(2));
            flavors.truncate(1 + self.below(2));
            let mut quota = |name: &&str| {
                let nominal = self.pick(&json!([0, "8", "2500m", "768Gi", "1e3", 2_000_000_000, "2000000000Gi"]));
                let limits = if has_limits {
                    json!({"borrowingLimit": [null, 0, "6"], "lendingLimit": [null, "0", nominal]})
                } else {
                    json!({})
                };
                merged(self.each(&limits), json!({"name": name, "nominalQuota": nominal}))
            };
            let flavors: Value = flavors
                .iter()
                .map(|name| json!({"name": name, "resources": resources.iter().map(&mut quota).collect::<Value>()}))
                .collect();
            if !resources.is_empty() {
                groups.push(json!({"coveredResources": resources, "flavors": flavors}));
            }
        }
        if self.flip() {
            groups.reverse();
        }
        json!((!groups.is_empty()).then_some(groups))
    }

    fn flavor(&mut self) -> Value {
        let gpu = json!({"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"});
        let timed =
            json!({"key": "a", "operator": "Equal", "value": "b", "effect": "NoExecute", "tolerationSeconds": 0});
        let spec = self.each(&json!({
            "nodeLabels": [null, {"pool": "true", "example.com/empty": ""}],
            "nodeTaints": [null, [{"key": "a", "value": "b", "effect": "NoSchedule", "timeAdded": "2026-01-01T00:00:00Z"}]],
            "tolerations": [null, [gpu], [gpu, gpu], [timed, gpu], [gpu, {"key": "c"}], [{"operator": "Exists"}]],
        }));
        let is_placed = spec["nodeLabels"].is_object() && self.flip();
        json!({"spec": merged(spec, json!({"topologyName": is_placed.then_some("racks")}))})
    }

    fn cluster_queue(&mut self, is_old: bool) -> Value {
        let cohort = self.pick(&json!([null, "c0", "c2", "only.named"]));
        let [borrow, preempt] =
            ["Borrow", "Preempt"].map(|old| json!([null, "MayStopSearch", "TryNextFlavor", is_old.then_some(old)]));
        let within =
            self.each(&json!({"policy": [null, "Never", "LowerPriority"], "maxPriorityThreshold": [null, 0, -5]}));
        let preemption = self.each(&json!({
            "withinClusterQueue": [null, "Never", "LowerPriority", "LowerOrNewerEqualPriority"],
            "reclaimWithinCohort": [null, "Never", "LowerPriority", "Any"],
            "borrowWithinCohort": [null, within],
        }));
        let fungibility = self.each(&json!({"whenCanBorrow": borrow, "whenCanPreempt": preempt, "preference": [null, "BorrowingOverPreemption", "PreemptionOverBorrowing"]}));
        let terms =
            json!([{"key": "team", "operator": "NotIn", "values": ["no", ""]}, {"key": "a", "operator": "Exists"}]);
        let migrations = json!([{"mode": "RetainFirstAdmission"}, {"mode": "TryPreferredFlavors", "constraints": {"lastAcceptableFlavorName": "plain"}}]);
        let concurrent = json!({"migration": self.pick(&migrations)});
        let mut spec = self.each(&json!({
            "admissionChecksStrategy": [null, {"admissionChecks": [{"name": "z"}, {"name": "a"}]}, {"admissionChecks": [{"name": "z", "onFlavors": ["plain"]}, {"name": "a"}]}],
            "admissionScope": [null, {"admissionMode": "UsageBasedAdmissionFairSharing"}, {"admissionMode": "NoAdmissionFairSharing"}],
            "concurrentAdmissionPolicy": [null, (!is_old).then_some(concurrent)],
            "flavorFungibility": [null, fungibility],
            "namespaceSelector": [null, {}, {"matchLabels": {"team": ""}}, {"matchExpressions": terms}],
            "preemption": [null, preemption],
            "queueingStrategy": [null, "StrictFIFO", "BestEffortFIFO"],
            "stopPolicy": [null, "None", "Hold", "HoldAndDrain"],
        }));
        if is_old && spec["admissionChecksStrategy"].is_null() && self.flip() {
            spec["admissionChecks"] = json!(["z", "a"]);
        }
        let link = if is_old { "cohort" } else { "cohortName" };
        spec.merge(
            json!({"resourceGroups": self.groups(!cohort.is_null()), "fairSharing": self.fair_sharing(), link: cohort}),
        );
        json!({"spec": spec})
    }

    fn set_up(&mut self) -> Vec<Value> {
        let levels = json!([{"nodeLabel": "example.com/rack"}, {"nodeLabel": "kubernetes.io/hostname"}]);
        let mut objects = vec![
            self.object("Topology", "racks", |_, _| json!({"spec": {"levels": levels}})),
            self.object("WorkloadPriorityClass", "on", |dice, _| {
                dice.each(&json!({"value": [0, -50, i32::MAX], "description": [null, "", "- a: 'b'\n"]}))
            }),
        ];
        for name in GROUPS.iter().flat_map(|(_, flavors)| *flavors) {
            objects.push(self.object("ResourceFlavor", name, |dice, _| dice.flavor()));
        }
        for index in 0..self.below(4) {
            let parent = index.checked_sub(1).filter(|_| self.flip()).map(|above| format!("c{above}"));
            let spec = json!({"resourceGroups": self.groups(parent.is_some()), "parentName": parent, "fairSharing": self.fair_sharing()});
            objects.push(self.object("Cohort", &format!("c{index}"), |_, _| json!({"spec": spec})));
        }
        for name in &["a.b", "default", "c0"][..=self.below(3)] {
            objects.push(self.object("ClusterQueue", name, Self::cluster_queue));
            let spec = json!({"clusterQueue": name, "fairSharing": self.fair_sharing(), "stopPolicy": self.pick(&json!([null, "None", "Hold", "HoldAndDrain"]))});
            let path = if self.flip() { format!("ml/{name}") } else { format!("ml/to-{name}") };
            objects.push(self.object("LocalQueue", &path, |_, _| json!({"spec": spec})));
        }
        objects
    }
}

pub fn set_up() -> impl Strategy<Value = Vec<Value>> {
    vec(any::<u8>(), 400).prop_map(|tape| Dice(tape.into_iter()).set_up())
}

//! What stays after it has left the spec, for whom, and until when.

use std::sync::Arc;

use super::*;
use crate::facts::Lineage;
use crate::kueue::QUEUE_LABEL;
use crate::object::{Kind, Manifest};
use crate::plan::latecomers;
use crate::testing::{admitted, job, kueue};

fn spec(names: &[&str]) -> Value {
    let cluster: Vec<_> = names.iter().map(|name| json!({"name": name, "quota": {"gpu": 4}})).collect();
    let local: Vec<_> = names.iter().map(|name| json!({"namespace": "ml", "clusterQueue": name})).collect();
    document(
        json!({"integrations": ["batch/job", "deployment", "pod", "ray.io/rayjob", "ray.io/raycluster", "ray.io/rayservice"], "clusterQueues": cluster, "localQueues": local}),
    )
}

/// A cluster on which a spec is in force.
struct Deployed {
    state: State,
    objects: Vec<Value>,
}

impl Deployed {
    fn with(document: &Value) -> Self {
        let plan = first_plan(document, &gpus(8));
        let running = kueue(
            &json!({"integrations": {"frameworks": document["spec"]["configuration"]["workloadQueueing"]["integrations"]}}),
        );
        let fields = json!([{"manager": crate::api::NAME, "operation": "Apply"}]);
        let applied = |body| merged(body, json!({"metadata": {"managedFields": fields}}));
        let objects = plan
            .desired
            .queues
            .iter()
            .map(|manifest| applied(manifest.stamped(None)))
            .chain(gpus(8))
            .chain(running)
            .collect();
        Self { state: state_of(plan), objects }
    }

    fn facts(&self, work: &[Vec<Value>]) -> Facts {
        facts(&[self.objects.clone(), work.concat()].concat())
    }

    fn plan(&self, document: &Value, work: &[Vec<Value>]) -> Plan {
        planned(document, inputs(&Installation::default(), &self.state, &self.facts(work)))
    }

    /// With queue b removed while it runs `ml/early`, which was made at second 100.
    fn draining() -> Self {
        let before = Self::with(&spec(&["a", "b"]));
        Self { state: state_of(before.plan(&spec(&["a"]), &[early()])), ..before }
    }
}

fn early() -> Vec<Value> {
    admitted(job("ml/early", "b", 1, 100), "b")
}

fn model() -> Vec<Value> {
    let metadata = json!({"uid": "model", "labels": {QUEUE_LABEL: "b"}});
    let owners = json!([{"apiVersion": "apps/v1", "kind": "Deployment", "name": "model", "uid": "model"}]);
    let replica = merged(early().remove(1), json!({"metadata": {"ownerReferences": owners}}));
    vec![object("apps/v1/Deployment", "ml/model", json!({"metadata": metadata})), replica]
}

fn obsolete(plan: &Plan) -> Vec<String> {
    plan.desired.obsolete.iter().map(ToString::to_string).collect()
}

#[test]
fn an_idle_queue_goes_at_once_and_its_local_queue_first() {
    let plan = Deployed::with(&spec(&["a", "b"])).plan(&spec(&["a"]), &[admitted(job("ml/other", "a", 1, 100), "a")]);
    assert_eq!(obsolete(&plan), ["LocalQueue ml/b", "ClusterQueue b"]);
    assert!(plan.next.draining_queues.is_empty() && reasons(&plan).is_empty());
}

#[test]
fn a_queue_stays_for_running_and_for_waiting_work() {
    let metadata = json!({"creationTimestamp": "1970-01-01T00:01:40Z", "labels": {QUEUE_LABEL: "b"}});
    let gates = json!([{"name": "kueue.x-k8s.io/admission"}]);
    let pod = object("v1/Pod", "ml/early", json!({"metadata": metadata, "spec": {"schedulingGates": gates}}));
    for work in [vec![pod], early(), job("ml/early", "b", 1, 100), job("ml/early", "b", 1, 100)[..1].to_vec()] {
        let plan = Deployed::with(&spec(&["a", "b"])).plan(&spec(&["a"]), &[work]);
        assert_eq!((obsolete(&plan).len(), plan.desired.draining.len()), (0, 2));
        assert_eq!(reasons(&plan), ["QueueDraining"; 2]);
        assert!(plan.next.draining_queues.iter().all(|entry| entry.cutoff == 100));
    }
}

#[test]
fn later_work_is_told_and_does_not_hold_the_queue() {
    let (cluster, late) = (Deployed::draining(), job("ml/late", "b", 1, 101));
    let both = [early(), late.clone()];
    let (plan, facts) = (cluster.plan(&spec(&["a"]), &both), cluster.facts(&both));
    let work = Lineage::of(&facts).queued_work(&facts, &[].into());
    let told: Vec<_> = latecomers(&plan.desired.closings, &work).iter().map(|(work, _)| work.name.clone()).collect();
    assert_eq!((told, obsolete(&plan).len()), (vec!["late".to_owned()], 0));
    assert_eq!(obsolete(&cluster.plan(&spec(&["a"]), &[late])), ["LocalQueue ml/b", "ClusterQueue b"]);
}

#[test]
fn a_queue_that_returns_to_the_spec_stops_draining() {
    let plan = Deployed::draining().plan(&spec(&["a", "b"]), &[early()]);
    assert!(plan.next.draining_queues.is_empty() && plan.desired.closings.is_empty() && reasons(&plan).is_empty());
}

#[test]
fn a_model_refuses_the_removal_of_its_queue_unless_that_is_forced() {
    let cluster = Deployed::with(&spec(&["a", "b"]));
    assert_eq!(reasons(&cluster.plan(&spec(&["a"]), &[model()])), ["!QueueInUse"]);
    let (installation, facts) = (Installation::default(), cluster.facts(&[model()]));
    let forced = planned(&spec(&["a"]), Inputs { is_forced: true, ..inputs(&installation, &cluster.state, &facts) });
    assert!(forced.review.findings.refusals.is_empty());
    assert_eq!(obsolete(&forced), ["LocalQueue ml/b", "ClusterQueue b"]);
    assert!(forced.review.findings.warnings.iter().any(|warning| warning.message.contains("ml/model without a queue")));
}

#[test]
fn only_the_work_that_a_drain_waits_for_asks_for_a_new_plan() {
    let cluster = Deployed::draining();
    let reliance = cluster.plan(&spec(&["a"]), &[early()]).review.reliance;
    let fingerprint = |work: &[Vec<Value>]| reliance.fingerprint(&cluster.facts(work));
    for unrelated in [job("ml/x", "a", 1, 50), job("ml/x", "b", 1, 101), job("ml/x", "mistyped", 1, 50)] {
        assert_eq!(fingerprint(&[early(), unrelated]), fingerprint(&[early()]));
    }
    assert_ne!(fingerprint(&[]), fingerprint(&[early()]));
    assert_ne!(fingerprint(&[early(), job("ml/x", "default", 1, 101)]), fingerprint(&[early()]));
    let unqueued = || vec![object("v1/Pod", "ml/p", json!({"metadata": {"labels": {QUEUE_LABEL: "default"}}}))];
    assert_ne!(fingerprint(&[unqueued(), job("ml/x", "default", 1, 101)[..1].to_vec()]), fingerprint(&[unqueued()]));
}

fn ray(kind: &str, body: Value) -> Value {
    let metadata = json!({"creationTimestamp": "1970-01-01T00:01:40Z", "labels": {QUEUE_LABEL: "b"}});
    object(&format!("ray.io/v1/{kind}"), "ml/ray", merged(body, json!({"metadata": metadata})))
}

#[test]
fn a_ray_jobs_cluster_drains_with_it_and_one_on_its_own_refuses() {
    let owners = json!([{"apiVersion": "ray.io/v1", "kind": "RayJob", "name": "ray", "uid": "1", "controller": true}]);
    let made = [
        ray("RayJob", json!({"spec": {"suspend": true}})),
        ray("RayCluster", json!({"metadata": {"ownerReferences": owners}})),
    ];
    let removal = |work: &[Value]| reasons(&Deployed::with(&spec(&["a", "b"])).plan(&spec(&["a"]), &[work.to_vec()]));
    assert_eq!(removal(&made), ["QueueDraining"; 2]);
    assert_eq!(removal(&[ray("RayCluster", json!({}))])[0], "!QueueInUse");
}

#[test]
fn a_ray_service_that_waits_for_its_workload_is_queued_work() {
    let waiting = ray("RayService", json!({"spec": {"rayClusterConfig": {"suspend": true}}}));
    let facts = Deployed::with(&spec(&["b"])).facts(&[vec![waiting]]);
    let work = Lineage::of(&facts).queued_work(&facts, &[].into());
    assert_eq!(work.iter().map(|piece| piece.cluster_queue).collect::<Vec<_>>(), [Some("b")]);
}

#[test]
fn only_what_came_with_a_removal_makes_room_for_the_drain_and_only_until_it_ends() {
    let teams = |all: &[(&str, u32)]| {
        queues(all.iter().map(|(name, gpus)| json!({"name": name, "cohort": "c", "quota": {"gpu": gpus}})).collect())
    };
    let shares = |plan: &Plan| {
        let all =
            plan.desired.queues.iter().chain(&plan.desired.draining).filter(|own| own.key.kind == Kind::ClusterQueue);
        let share = |own: &Arc<Manifest>| {
            format!(
                "{} {}",
                own.key.name,
                own.body()["spec"]["resourceGroups"][1]["flavors"][0]["resources"][0]["nominalQuota"].text()
            )
        };
        all.map(share).collect::<Vec<_>>().join(", ")
    };
    let before = Deployed::with(&teams(&[("a", 2), ("b", 4), ("r", 2)]));
    assert_eq!(shares(&before.plan(&teams(&[("a", 2), ("r", 2)]), &[early()])), "a 2, r 2, b 4");
    let raised = before.plan(&teams(&[("a", 2), ("r", 4)]), &[early()]);
    assert_eq!(shares(&raised), "a 2, r 3, b 3");

    // In a cohort that is cut, nobody gains at the draining queue's cost, or loses by a tie.
    let cut = Deployed::with(&teams(&[("a", 4), ("b", 4), ("c", 4)]));
    assert_eq!(shares(&cut.plan(&teams(&[("a", 4), ("c", 4)]), &[early()])), "a 3, c 2, b 3");
    assert_eq!(shares(&cut.plan(&teams(&[("a", 4), ("a2", 4), ("c", 4)]), &[early()])), "a 3, a2 2, c 2, b 1");

    let draining = Deployed { state: state_of(raised), ..before };
    let later = teams(&[("a", 2), ("late", 2), ("r", 4)]);
    assert_eq!(shares(&draining.plan(&later, &[early()])), "a 2, late 2, r 2, b 2");
    assert_eq!(shares(&draining.plan(&later, &[])), "a 2, late 2, r 4");
    let gone = Deployed { state: draining.state.clone(), ..Deployed::with(&later) };
    assert!(gone.plan(&later, &[]).next.successors.is_empty());
}

#[test]
fn an_explicit_queue_that_drains_or_succeeds_one_keeps_the_cohort_within_the_ceiling() {
    let explicit = |name: &str| json!({"name": name, "cohort": "c", "quota": {"flavors": [{"name": "wq-gpu", "resources": {GPU: 4}}]}});
    let short = json!({"name": "a", "cohort": "c", "quota": {"gpu": 8}});
    let before = Deployed::with(&queues(json!([short, explicit("b")])));
    assert_eq!(quota(&before.plan(&queues(json!([short])), &[early()]), "a", GPU), "4 - -");
    assert_eq!(quota(&before.plan(&queues(json!([short, explicit("new")])), &[early()]), "a", GPU), "0 - -");
}

#[test]
fn work_is_exposed_only_to_a_queue_that_can_evict_it() {
    let teams = |own: u32, other: Value| {
        queues(
            json!([{"name": "b", "cohort": "c", "quota": {"gpu": own}}, {"name": "pool", "cohort": "c", "quota": {"gpu": 2}}, merged(json!({"name": "x", "cohort": "c"}), other)]),
        )
    };
    let is_exposed = |before: Value, own: u32, after: Value| {
        let work = admitted(job("ml/big", "b", 5, 100), "b");
        reasons(&Deployed::with(&teams(4, before)).plan(&teams(own, after), &[work]))
            .contains(&"WorkBecomesReclaimable".to_owned())
    };
    let reclaiming = |fields: Value| merged(json!({"reclaim": "Any", "quota": {"gpu": 2}}), fields);
    assert!(is_exposed(reclaiming(json!({})), 3, reclaiming(json!({}))));
    assert!(is_exposed(json!({"quota": {"gpu": 2}}), 4, reclaiming(json!({}))));
    assert!(!is_exposed(reclaiming(json!({})), 4, reclaiming(json!({"queueing": "StrictFIFO"}))));
    for harmless in [json!({"quota": {"gpu": 0}}), json!({"quota": null}), json!({"hold": true})] {
        assert!(!is_exposed(reclaiming(json!({})), 3, reclaiming(harmless.clone())), "{harmless}");
    }
}

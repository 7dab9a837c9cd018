//! What the watches bring, and what readers hear of it.

use serde_json::{Value, json};

use super::*;
use crate::cluster::received::Received;
use crate::state::Installation;
use crate::testing::{admitted, job, merged, node, object};

struct Watched(Store, mpsc::UnboundedReceiver<Transition>);

impl Watched {
    /// Every source is listed, and empty.
    fn new() -> Self {
        let (store, transitions) = Store::new(Source::for_operator(&Installation::default(), "own", false));
        store.set_kubernetes_minor(34);
        (0..store.sources.len()).for_each(|index| _ = store.set_health(index, Health::Current));
        Self(store, transitions)
    }

    fn index(&self, kind: &str) -> usize {
        self.0.sources.iter().position(|source| source.is(kind)).unwrap()
    }

    fn apply(&self, body: &Value, version: u64) {
        self.0.observe(self.index(body["kind"].as_str().unwrap()), &Event::Apply(at(body, version)));
    }

    fn relist(&self, kind: &str, bodies: &[&Value]) {
        let listed = bodies.iter().map(|body| Event::InitApply(at(body, 1)));
        let events = [Event::Init].into_iter().chain(listed).chain([Event::InitDone]);
        events.for_each(|event| self.0.observe(self.index(kind), &event));
    }

    /// Whether it starts a pass, and whether it is news at all.
    fn hears(&self, change: impl FnOnce()) -> (bool, bool) {
        let changes = self.0.changes();
        change();
        (changes.of_cluster.has_changed().unwrap(), changes.of_anything.has_changed().unwrap())
    }

    fn nodes(&self) -> usize {
        self.0.snapshot().unwrap().facts.fleet.as_ref().unwrap().nodes.len()
    }

    fn transitions(&mut self) -> Vec<String> {
        let word = |transition| match transition {
            Transition::Takes { holding, .. } => Some(format!("takes, known: {}", holding.origin.is_some())),
            Transition::GivesBack { outcome, .. } => Some(format!("{outcome:?}")),
            Transition::Watching { .. } => None,
        };
        std::iter::from_fn(|| self.1.try_recv().ok()).filter_map(word).collect()
    }
}

fn at(body: &Value, version: u64) -> DynamicObject {
    serde_json::from_value(merged(body.clone(), json!({"metadata": {"resourceVersion": version.to_string()}}))).unwrap()
}

#[test]
fn a_pass_is_started_by_the_cluster_and_not_by_a_heartbeat_or_by_work() {
    let (store, gpus) = (Watched::new(), node("n", 8, json!({})));
    assert_eq!(store.hears(|| store.apply(&gpus, 1)), (true, true));
    assert_eq!(store.hears(|| store.apply(&gpus, 2)), (false, false));
    for work in job("ml/train", "a", 1, 100) {
        assert_eq!(store.hears(|| store.apply(&work, 3)), (false, true));
    }
}

#[test]
fn the_addons_own_status_starts_no_pass() {
    let (store, addon) = (Watched::new(), object(&format!("{}/{}", api::API_VERSION, api::KIND), api::NAME, json!({})));
    store.apply(&addon, 1);
    let reported = merged(addon, json!({"status": {"message": "another error"}}));
    assert_eq!(store.hears(|| store.apply(&reported, 2)), (false, true));
    assert_eq!(
        store.hears(|| store.apply(&merged(reported, json!({"spec": {"version": "v0.17.0"}})), 3)),
        (true, true)
    );
}

#[test]
fn a_relist_drops_what_was_deleted_meanwhile() {
    let (store, nodes) = (Watched::new(), ["a", "b"].map(|name| node(name, 8, json!({}))));
    store.relist("Node", &[&nodes[0], &nodes[1]]);
    assert_eq!(store.hears(|| store.relist("Node", &[&nodes[0], &nodes[1]])), (false, false));
    store.relist("Node", &[&nodes[1]]);
    assert_eq!(store.nodes(), 1);
}

#[test]
fn the_answer_to_a_write_shows_at_once_but_revives_nothing() {
    let (store, written) = (Watched::new(), node("n", 8, json!({})));
    store.0.record(&at(&written, 5), Arrival::Written);
    assert_eq!(store.nodes(), 1);
    store.0.observe(store.index("Node"), &Event::Delete(at(&written, 7)));
    store.0.record(&at(&written, 6), Arrival::Written);
    assert_eq!(store.nodes(), 0);
}

#[test]
fn unreadable_work_holds_back_the_snapshot_and_an_unreadable_pool_is_noted() {
    let (store, failed) = (Watched::new(), || Health::Failed("forbidden".to_owned()));
    store.0.set_health(store.index("NodePool"), failed());
    assert_eq!(store.0.snapshot().unwrap().facts.fleet.as_ref().unwrap().unread.len(), 1);
    store.0.set_health(store.index("Workload"), failed());
    assert!(matches!(store.0.snapshot(), Err(Unready::Failed(..))));
}

#[test]
fn only_an_optional_source_is_not_waited_for_while_it_is_listed_again() {
    for (kind, is_ready) in [("Event", true), ("JobSet", true), ("Job", false), ("NodePool", false)] {
        let store = Watched::new();
        for before in [Health::Current, Health::Failed("slow".to_owned())] {
            store.0.set_health(store.index(kind), before);
            store.0.set_health(store.index(kind), Health::Listing);
            assert_eq!(store.0.snapshot().is_ok(), is_ready, "{kind}");
        }
    }
}

#[test]
fn a_crd_that_is_known_only_by_name_holds_back_the_snapshot() {
    let store = Watched::new();
    let metadata = json!({"name": "cohorts.kueue.x-k8s.io", "labels": {api::MANAGED_BY: api::NAME}});
    for (is_metadata_only, is_ready) in [(true, false), (false, true)] {
        let is_it = |source: &Source| {
            let query = &source.query;
            source.is("CustomResourceDefinition") && query.is_metadata_only == is_metadata_only && query.name.is_none()
        };
        let index = store.0.sources.iter().position(is_it).unwrap();
        store.0.observe(index, &Event::Apply(at(&json!({"metadata": metadata}), 1)));
        assert_eq!(store.0.snapshot().is_ok(), is_ready);
    }
}

#[test]
fn each_move_of_a_workload_is_a_transition_even_one_that_only_a_relist_shows() {
    let (mut store, waiting) = (Watched::new(), job("ml/train", "a", 1, 100));
    let running = admitted(waiting.clone(), "a");
    for (version, work) in (1..).zip([&waiting, &waiting, &running, &waiting, &running]) {
        store.apply(&work[1], version);
        if version == 4 {
            store.apply(&work[0], version);
        }
    }
    assert_eq!(store.transitions(), ["takes, known: false", "Evicted", "takes, known: true"]);
    store.relist("Workload", &[&running[1]]);
    store.relist("Workload", &[]);
    assert_eq!(store.transitions(), ["Unknown"]);
}

#[test]
fn one_deeply_nested_object_does_not_fail_a_list() {
    let deep = format!("{}1{}", r#"{"a":"#.repeat(500), "}".repeat(500));
    let list = format!(r#"[{{"metadata": {{"name": "deep"}}, "spec": {deep}}}, {{"metadata": {{"name": "plain"}}}}]"#);
    assert!(serde_json::from_str::<Vec<DynamicObject>>(&list).is_err());
    let names = serde_json::from_str::<Vec<Received>>(&list).unwrap().into_iter().map(|object| object.0.metadata.name);
    assert_eq!(names.flatten().collect::<Vec<_>>(), ["deep", "plain"]);
}

//! Kills the operator at seeded points of install, change, adoption, work under limits and uninstall, and restarts the API server
//! and Kueue under it. `SEEDS=0..10 make test ONLY=crashes` runs more.

use std::collections::BTreeMap;

use crate::support::*;

/// What a run has reached after each step.
type Outcome = Vec<BTreeMap<String, Value>>;

struct Run {
    cluster: Cluster,
    /// For each step, after how many further writes the operator is killed, and what else happens then.
    script: std::vec::IntoIter<Vec<(usize, u8)>>,
    kills: usize,
    outcome: Outcome,
}

impl Run {
    fn step(&mut self, what: &str, is_done: impl Fn(&Cluster) -> bool) {
        for (writes, mishap) in self.script.next().unwrap_or_default() {
            let progress = |cluster: &Cluster| cluster.logs(Program::Operator).matches("\"object\":").count();
            let (target, started) = (progress(&self.cluster) + writes, std::time::Instant::now());
            // Far more often than `eventually`, since writes come milliseconds apart.
            while progress(&self.cluster) < target && started.elapsed().as_secs() < 3 {
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
            if is_done(&self.cluster) {
                break;
            }
            self.kills += self.cluster.signal(Program::Operator, None, Signal::KILL);
            match mishap {
                0 => restart_api_server(&mut self.cluster),
                1 | 2 => drop(self.cluster.signal(Program::Kueue, None, Signal::KILL)),
                _ => {}
            }
        }
        eventually(what, || is_done(&self.cluster));
        self.cluster.await_rest();
        eventually(what, || is_done(&self.cluster));
        self.outcome.push(self.cluster.managed_objects());
    }
}

/// It establishes a CRD only when it sees that change, so one that it left halfway would wait five minutes for a resync.
fn restart_api_server(cluster: &mut Cluster) {
    cluster.restart_api_server().unwrap();
    for crd in cluster.list(CRD).iter().filter(|crd| crd["status"].condition("Established")["status"] != "True") {
        let name = crd["metadata"]["name"].text();
        eprintln!("the API server has left {name} halfway");
        for value in [json!("true"), Value::Null] {
            cluster.patch(CRD, name, &json!({"metadata": {"annotations": {"sandbox/touched": value}}}));
        }
    }
}

/// The same add-on then also gets a queue with limits.
fn adopt(run: &mut Run) {
    run.cluster.apply_by_hand(&foreign_queue("by-hand", &json!({GPU: 1})));
    run.cluster.submit_running("adopted", "by-hand", &json!({GPU: 1}));
    let (uid, mut addon) =
        (run.cluster.get(CLUSTER_QUEUE, "by-hand")["metadata"]["uid"].take(), run.cluster.import().yaml());
    let limits = json!({"name": "capped", "quota": {"gpu": 1, "jobs": 1}, "runTime": {"default": "8h"}, "budget": {"gpuHours": 1000}});
    for (list, entry) in
        [("clusterQueues", limits), ("localQueues", json!({"namespace": "ml", "clusterQueue": "capped"}))]
    {
        addon["spec"]["configuration"]["workloadQueueing"][list].as_array_mut().unwrap().push(entry);
    }
    run.cluster.apply(&addon).unwrap();
    run.step("it has adopted", is_deployed);
    assert_eq!(run.cluster.get(CLUSTER_QUEUE, "by-hand")["metadata"]["uid"], uid);
}

/// The gate lets these in one by one, and the record follows them.
fn work_under_limits(run: &mut Run) {
    let names = ["one", "two", "three", "four", "five", "six"];
    run.cluster.await_kueue();
    for name in names {
        run.cluster.create(&lasting(gpu_job(name, "capped", 1), 1));
    }
    run.step("the line is through", |cluster| names.iter().all(|name| cluster.job(name)["status"]["succeeded"] == 1));
    for name in names {
        assert_eq!(run.cluster.job(name)["metadata"]["generation"], 2, "{name} has been stopped");
        run.cluster.await_run(name, "Succeeded");
    }
    let history = run.cluster.report(&format!("history {LATELY}"));
    let mut recorded = history["runs"].each("name");
    // Its admission was dated back, which reads as another.
    recorded.retain(|name| *name != "long");
    recorded.sort_unstable();
    assert_eq!(recorded.join(" "), "adopted after-the-change draining five four one six three two");
}

fn is_deployed(cluster: &Cluster) -> bool {
    cluster.status()["phase"] == "Deployed"
}

fn run(script: Vec<Vec<(usize, u8)>>) -> (Outcome, usize) {
    let mut run = Run { cluster: Cluster::installed(""), script: script.into_iter(), kills: 0, outcome: Vec::new() };
    run.cluster.create(&node("gpu-2", 8));
    run.cluster.set_spec(&queues(
        &json!([{"name": "a", "quota": {"gpu": 4}}, {"name": "busy", "quota": {"gpu": 4}}, {"name": "idle"}]),
    ));
    run.step("it is installed", is_deployed);

    run.cluster.await_kueue();
    run.cluster.submit_long_started("long", "a");
    run.cluster.submit_running("draining", "busy", &json!({GPU: 4}));
    let changed = queues(
        &json!([{"name": "a", "cohort": "c", "quota": {"gpu": 2}}, {"name": "new", "cohort": "c", "quota": {"gpu": 2}}]),
    );
    run.cluster.set_spec(&merged(
        changed,
        &queueing(&json!({"gangScheduling": {"enabled": true}, "integrations": ["batch/job", "pod"]})),
    ));
    run.step("it has changed", is_deployed);
    run.cluster.await_kueue();
    run.cluster.submit_running("after-the-change", "new", &json!({GPU: 1}));

    adopt(&mut run);
    work_under_limits(&mut run);

    run.cluster.annotate("force-uninstall", Some("true"));
    run.cluster.delete(ADDON, NAME);
    run.step("it is uninstalled", |cluster| !cluster.has(ADDON, NAME));
    for name in ["long", "draining", "after-the-change", "adopted"] {
        assert!(run.cluster.has_run_undisturbed(name), "{name}");
    }
    (run.outcome, run.kills)
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_as_an_undisturbed_one() {
    let seeds = std::env::var("SEEDS").unwrap_or_else(|_| "0..2".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    let (undisturbed, _) = run(Vec::new());
    assert!(undisturbed[0].len() > 70 && undisturbed[4].is_empty());
    for seed in first.parse().unwrap()..end.parse::<u64>().unwrap() {
        let step = |most_writes: usize| prop::collection::vec((1..most_writes, 0u8..12), 7);
        let (outcome, kills) = run(samples(seed, 1, &vec![step(22), step(4), step(3), step(2), step(22)]).remove(0));
        eprintln!("seed {seed}: {kills} kills");
        assert!(kills >= 6, "seed {seed}");
        for (reached, expected) in outcome.iter().zip(&undisturbed) {
            assert_eq!(reached.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>(), "seed {seed}");
            for (name, object) in expected {
                assert_eq!(reached[name], *object, "seed {seed}: {name}");
            }
        }
    }
}

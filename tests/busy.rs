//! Seeded work of all sorts on a busy cluster: what `wq` says of each piece, against what its pods do.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use prop::sample::select;

use crate::support::*;

const WAVES: usize = 5;
const WAVE: usize = 104;
const QUIET: Duration = Duration::from_secs(3);
const APP: &str = "app.kubernetes.io/name";

fn busy_cluster() -> Cluster {
    let cluster = Cluster::installed("");
    cluster.delete(NODE, "gpu-1");
    for (name, gpus) in [("big-1", 8), ("big-2", 8), ("small-1", 4), ("small-2", 4), ("packed-1", 4), ("packed-2", 4)] {
        cluster.create(&with_label(node(name, gpus), "type", name.split('-').next().unwrap()));
    }
    cluster.create(&with_pods(unqueued_job("stray", 1), &json!({"nodeSelector": {"type": "big"}})));
    let flavors = json!([
        {"name": "big", "nodeLabels": {"type": "big"}},
        {"name": "small", "nodeLabels": {"type": "small"}},
        {"name": "packed", "nodeLabels": {"type": "packed"}, "topology": ["kubernetes.io/hostname"]},
    ]);
    let both =
        |big: u32, small: u32| json!({"flavors": [{"name": "big", "gpu": big}, {"name": "small", "gpu": small}]});
    let all = json!([
        {"name": "a", "cohort": "c", "quota": both(6, 3), "reclaim": "Any"},
        {"name": "b", "cohort": "c", "quota": both(6, 3), "borrowingLimit": both(4, 2)},
        {"name": "strict", "quota": both(3, 2), "queueing": "StrictFIFO"},
        {"name": "paused", "quota": {"flavors": [{"name": "big", "gpu": 1}]}, "hold": true},
        {"name": "packed", "quota": {"flavors": [{"name": "packed", "gpu": 8}]}},
    ]);
    let classes = json!([{"name": "low", "value": -100}, {"name": "high", "value": 1000}]);
    let settings = json!({"integrations": ["batch/job", "deployment"], "flavors": flavors, "priorityClasses": classes});
    cluster.deploy(&merged(queues(&all), &queueing(&settings)));
    cluster
}

fn any_work() -> impl Strategy<Value = Value> {
    let queue =
        select(&["a", "a", "a", "a", "b", "b", "b", "b", "strict", "strict", "packed", "packed", "paused", "typo"][..]);
    let (gpus, pods) = (select(&[1, 1, 1, 1, 1, 2, 2, 2, 3, 4, 6, 9][..]), select(&[1, 1, 1, 2, 2, 3][..]));
    let class = select(&["", "", "", "low", "low", "high"][..]);
    (queue, gpus, pods, class, 0..6, 0..30).prop_map(|(queue, gpus, pods, class, kind, quirk)| {
        let requests = match quirk {
            0 => json!({GPU: gpus, "example.com/fpga": 1}),
            1 | 2 => json!({GPU: gpus, "cpu": 40}),
            _ => json!({GPU: gpus}),
        };
        let work = match kind {
            0 => replicated(DEPLOYMENT, "ml/NAME", queue, pods, &requests),
            _ => parallel(job("ml/NAME", queue, &requests), pods),
        };
        let work = merged(work, &json!({"spec": {"template": {"metadata": {"labels": {APP: "NAME"}}}}}));
        let work = if class.is_empty() { work } else { with_label(work, PRIORITY_LABEL, class) };
        match quirk {
            3 | 4 => with_pods(work, &json!({"nodeSelector": {"type": "small"}})),
            5 => with_pods(work, &json!({"nodeSelector": {"type": "none"}})),
            6 => with_pods(work, &json!({"nodeSelector": {"disk": "none"}})),
            7 => with_annotation(work, HOLD, "true"),
            8 => with_label(work, PRIORITY_LABEL, "unheard-of"),
            _ => work,
        }
    })
}

/// All by the name of the work.
#[derive(Default)]
struct Record {
    pods_wanted: BTreeMap<String, u64>,
    reasons: BTreeSet<String>,
    waited: BTreeSet<String>,
    fell_back: BTreeMap<String, String>,
    /// With the pods that ran when it was first called so.
    stuck: BTreeMap<String, (Value, BTreeSet<String>)>,
}

fn running_pods(cluster: &Cluster) -> BTreeMap<String, BTreeSet<String>> {
    let mut running: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for pod in cluster.list(POD).iter().filter(|pod| pod["status"]["phase"] == "Running") {
        let metadata = &pod["metadata"];
        running
            .entry(metadata["labels"][APP].text().to_owned())
            .or_default()
            .insert(metadata["name"].text().to_owned());
    }
    running
}

impl Record {
    fn submit(&mut self, cluster: &Cluster, work: &Value) {
        let name = format!("w{}", self.pods_wanted.len());
        let work = replaced(work, "NAME", &name);
        match cluster.sandbox.create(&work, false) {
            Ok(_) => {
                let pods = work["spec"]["replicas"].as_u64().or(work["spec"]["parallelism"].as_u64());
                self.pods_wanted.insert(name, pods.unwrap());
            }
            Err(error) => assert!(work["kind"] == "Deployment" && error.to_string().contains("denied"), "{error}"),
        }
    }

    /// Takes stock once nothing moves, and returns the rows of `wq list`.
    fn judge(&mut self, cluster: &Cluster, changes: &[sandbox::Watch]) -> Vec<Value> {
        let mut rows = Vec::new();
        let mut running = BTreeMap::new();
        let mut untrue = None;
        let mut moved = Instant::now();
        let is_true = becomes_true(|| {
            if moved.elapsed() >= QUIET {
                rows = cluster.run("wq", "list -n ml -o json", "").json()["work"].items().to_vec();
                rows.retain(|row| self.pods_wanted.contains_key(row["name"].text()));
                running = running_pods(cluster);
            }
            if changes.iter().map(|watch| watch.try_iter().count()).sum::<usize>() > 0 {
                moved = Instant::now();
                rows.clear();
            }
            let runs = |name: &str| running.get(name).map_or(0, BTreeSet::len) as u64 >= self.pods_wanted[name];
            untrue = rows.iter().find(|row| runs(row["name"].text()) != (row["outlook"] == "NotWaiting")).cloned();
            !rows.is_empty() && untrue.is_none()
        });
        assert!(is_true, "its pods say otherwise, or the cluster never came to rest: {untrue:?}");

        for row in &rows {
            let name = row["name"].text().to_owned();
            self.reasons.insert(row["reason"].text().to_owned());
            if row["reason"] == "Pending" {
                self.fell_back.insert(name.clone(), row["message"].text().to_owned());
            }
            if row["outlook"] == "Waiting" {
                self.waited.insert(name);
            } else if row["outlook"] == "Stuck" {
                let pods = running.get(&name).cloned().unwrap_or_default();
                self.stuck.entry(name).or_insert((row.clone(), pods));
            }
        }
        for (name, (row, pods)) in &self.stuck {
            assert!(running.get(name).is_none_or(|now| now.is_subset(pods)), "it has started: {row}");
        }
        rows
    }
}

fn end<'a>(cluster: &Cluster, rows: impl Iterator<Item = &'a Value>) {
    let targets: Vec<_> = rows.map(|row| format!("{}/{}", row["kind"].text(), row["name"].text())).collect();
    cluster.kubectl(&format!("delete -n ml --wait=false {}", targets.join(" "))).ok();
}

#[test]
fn nearly_all_work_has_a_cause_of_its_own_and_every_outlook_is_true() {
    let cluster = busy_cluster();
    let mut record = Record::default();
    let changes = [cluster.watch(POD), cluster.watch(WORKLOAD)];
    let mut supply = samples(13, 2 * WAVES * WAVE, &any_work()).into_iter();
    for wave in 1..=WAVES {
        while record.pods_wanted.len() < wave * WAVE {
            record.submit(&cluster, &supply.next().unwrap());
        }
        let holds_quota = |row: &&Value| row["flavor"].is_string();
        end(&cluster, record.judge(&cluster, &changes).iter().filter(holds_quota));
        record.judge(&cluster, &changes);
    }
    // An idle cluster is the best chance that stuck work will ever have.
    end(&cluster, record.judge(&cluster, &changes).iter().filter(|row| row["outlook"] != "Stuck"));
    cluster.finish("stray");
    record.judge(&cluster, &changes);

    let Record { reasons, waited, fell_back, stuck, .. } = record;
    println!(
        "{} waited, {} of them as Pending; {} were stuck; {reasons:?}",
        waited.len(),
        fell_back.len(),
        stuck.len()
    );
    assert!(waited.len() >= 150 && stuck.len() >= 100 && reasons.len() >= 12, "the run is too tame");
    assert!(fell_back.len() * 100 < waited.len(), "{fell_back:#?}");
}

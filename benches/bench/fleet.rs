//! Many queues, and how to tell when they are all Active.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use sandbox::Watch;

use crate::support::*;

pub const NAMESPACES: usize = 50;

/// `count` ClusterQueues in cohorts of ten, each with five LocalQueues. The first has `first_cpu` cores.
pub fn spec(count: usize, first_cpu: usize) -> Value {
    let cpu = |index| if index == 0 { first_cpu } else { 64 };
    let cluster = (0..count).map(|index| json!({"name": format!("q{index}"), "cohort": format!("c{}", index / 10), "quota": {"cpu": cpu(index), "memory": "256Gi"}}));
    let local = (0..5 * count).map(
        |index| json!({"namespace": format!("team-{}", index % NAMESPACES), "clusterQueue": format!("q{}", index / 5)}),
    );
    queueing(&json!({"clusterQueues": cluster.collect::<Value>(), "localQueues": local.collect::<Value>()}))
}

pub fn cluster() -> Cluster {
    let cluster = Cluster::start();
    cluster.create_all((0..NAMESPACES).map(|index| object(NAMESPACE, &format!("team-{index}"), &json!({})))).unwrap();
    cluster
}

/// With Kueue running, and the log level that the chart has.
pub fn deployed() -> Cluster {
    let cluster = cluster();
    cluster.install("--set log.level=info");
    cluster.deploy(&json!({}));
    cluster.await_rest();
    cluster
}

/// When the next change that passes the test was seen.
pub fn seen(watch: &Watch, mut passes: impl FnMut(&Value) -> bool) -> Instant {
    let mut changes = std::iter::repeat_with(|| watch.recv_timeout(Duration::from_mins(20)).unwrap());
    changes.find(|(_, object)| passes(object)).unwrap().0
}

/// As [`seen`], for a write that has just been answered. A watch that lags must not shorten what is timed from it.
pub fn earliest(watch: &Watch, passes: impl FnMut(&Value) -> bool) -> Instant {
    Instant::now().min(seen(watch, passes))
}

/// Seconds from the start of `apply` until the queues of [`spec`] are all Active.
pub fn time_until_active(cluster: &Cluster, count: usize, apply: impl FnOnce()) -> f64 {
    let watches = [(cluster.watch(CLUSTER_QUEUE), count), (cluster.watch(LOCAL_QUEUE), 5 * count)];
    let started = Instant::now();
    apply();
    let ends = watches.map(|(watch, count)| {
        let mut active = BTreeSet::new();
        seen(&watch, |queue| {
            let is_active =
                queue["status"].condition("Active")["status"] == "True" && queue["metadata"]["name"] != "default";
            active.extend(is_active.then(|| queue["metadata"]["uid"].to_string()));
            active.len() == count
        })
    });
    ends[0].max(ends[1]).duration_since(started).as_secs_f64()
}

pub fn apply_addon(cluster: &Cluster, spec: &Value) {
    cluster
        .run("kubectl", "apply --server-side --force-conflicts --field-manager=sandbox -f -", &addon(spec).to_string())
        .ok();
}

/// The objects that the operator would make, as a file of raw Kueue YAML in a chart of its own. Returns the arguments of kubectl and of Helm.
pub fn raw_chart(cluster: &Cluster, spec: &Value) -> (String, String) {
    let yaml = wq("plan -f - --offline -o yaml", addon(spec).to_string()).ok();
    let chart = cluster.folder().join("raw");
    std::fs::create_dir_all(chart.join("templates")).unwrap();
    std::fs::write(chart.join("Chart.yaml"), "{apiVersion: v2, name: raw, version: 0.1.0}").unwrap();
    std::fs::write(
        chart.join("templates/queues.yaml"),
        yaml.replace("app.kubernetes.io/managed-by: workload-queueing", "made: by-hand"),
    )
    .unwrap();
    let chart = chart.display();
    (format!("apply --server-side --force-conflicts -f {chart}/templates"), format!("install raw {chart}"))
}

pub fn as_shipped() -> Cluster {
    let cluster = cluster();
    cluster.install_upstream_kueue(DEFAULT_KUEUE);
    cluster
}

/// Gives each of 200 queues 50 Jobs of so many cores, and waits until Kueue has admitted all that fit.
pub fn fill_with_jobs(cluster: &Cluster, cpu: u64) {
    const JOBS: u64 = 10_000;
    let numbered = |index: usize| {
        let local = index % 1000;
        let path = format!("team-{}/training-run-{index}", local % NAMESPACES);
        let job = job(&path, &format!("q{}", local / 5), &json!({"cpu": cpu, "memory": "16Gi"}));
        with_pods(job, &json!({"tolerations": [{"key": GPU, "operator": "Exists"}]}))
    };
    submit_all(cluster, (0..).take(JOBS.try_into().unwrap()).map(numbered));
    let count = |field: &str| {
        cluster.list(CLUSTER_QUEUE).iter().filter_map(|queue| queue["status"][field].as_u64()).sum::<u64>()
    };
    // They borrow within cohorts of ten.
    let fitting = 20 * (640 / cpu);
    let started = Instant::now();
    while count("admittedWorkloads") < fitting || count("pendingWorkloads") < JOBS - fitting {
        assert!(started.elapsed() < Duration::from_mins(30), "Kueue has not got through the Jobs");
        std::thread::sleep(Duration::from_secs(5));
    }
    std::thread::sleep(Duration::from_secs(20));
}

pub fn submit_all(cluster: &Cluster, jobs: impl Iterator<Item = Value>) {
    for batch in jobs.collect::<Vec<_>>().chunks(500) {
        // On a starved machine Kueue's webhook may time out, which says nothing of the operator.
        if let Err(error) = cluster.create_all(batch.iter().cloned()) {
            eprintln!("  submitting a batch again, after: {error}");
            for job in batch {
                let path = format!("{}/{}", job["metadata"]["namespace"].text(), job["metadata"]["name"].text());
                eventually("the Job is there", || {
                    cluster.has(JOB, &path) || cluster.sandbox.create(job, false).is_ok()
                });
            }
        }
    }
}

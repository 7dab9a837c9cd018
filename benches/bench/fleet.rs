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
    let mut changes = std::iter::repeat_with(|| watch.recv_timeout(Duration::from_mins(5)).unwrap());
    changes.find(|(_, object)| passes(object)).unwrap().0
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

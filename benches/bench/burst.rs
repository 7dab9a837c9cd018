//! What the operator, and its limits, cost a burst of Jobs that all fit.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use crate::backlog::submit;
use crate::fleet::{self, seen};
use crate::support::*;
use crate::table::{Figure, RUNS, Table};

const JOBS: usize = 2000;
const NODES_SETTLE: Duration = Duration::from_secs(5);

/// Each cap is as tight as it can be for all the Jobs to run.
fn every_limit() -> Value {
    json!({
        "quota": {"jobs": JOBS},
        "perUser": {"gpu": JOBS, "jobs": JOBS},
        "runTime": {"default": "8h", "max": "3d"},
        "budget": {"gpuHours": 100_000},
        "priorityClasses": ["low"],
        "windows": [{"until": "2099-01-01", "quota": {"cpu": 9999}}],
    })
}

fn spec(limits: &Value, hold: Option<&str>) -> Value {
    let quota =
        json!({"quota": {"gpu": null, "flavors": [{"name": "spare", "gpu": 0}, {"name": "main", "gpu": JOBS}]}});
    let flavors = json!([{"name": "spare", "hold": hold}, {"name": "main"}]);
    merged(limited(&merged(quota, limits)), &queueing(&json!({"gpuCapacity": JOBS, "flavors": flavors})))
}

fn with_operator(spec: &Value) -> Cluster {
    let cluster = fleet::deployed();
    cluster.deploy(spec);
    cluster.await_rest();
    cluster
}

fn as_shipped(spec: &Value) -> Cluster {
    let cluster = fleet::as_shipped();
    cluster.kubectl(&fleet::raw_chart(&cluster, spec).0).ok();
    cluster.kubectl("wait --for=condition=Active localqueue/a -n ml").ok();
    cluster
}

fn seconds_until_admitted(cluster: &Cluster) -> f64 {
    cluster.create_all((1..JOBS / 8).map(|number| node(&format!("burst-{number}"), 8))).unwrap();
    std::thread::sleep(NODES_SETTLE);
    let (workloads, started, mut admitted) = (cluster.watch(WORKLOAD), Instant::now(), BTreeSet::new());
    submit(cluster, "a", 0..JOBS);
    let last = seen(&workloads, |workload| {
        admitted.extend(
            workload["status"]["admission"].is_object().then(|| workload["metadata"]["name"].text().to_owned()),
        );
        admitted.len() == JOBS
    });
    last.duration_since(started).as_secs_f64()
}

pub fn run(table: &mut Table) {
    let (plain, with_limits) = (spec(&json!({}), None), spec(&every_limit(), Some("repairs")));
    let clusters: [&dyn Fn() -> Cluster; 3] =
        [&|| as_shipped(&plain), &|| with_operator(&plain), &|| with_operator(&with_limits)];
    let runs = [(); RUNS].map(|()| clusters.map(|cluster| seconds_until_admitted(&cluster())));
    eprintln!("seconds as shipped, with the operator and with every limit: {runs:.1?}");
    let [shipped, ours, limited] = [0, 1, 2].map(|index| Figure::median(runs.map(|run| run[index]), "s"));
    table.ratio("A burst of 2,000 Jobs, until all are admitted", ours, ("Kueue as shipped", shipped), Some(1.0));
    table.ratio("The same with every limit on", limited, ("with none", ours), Some(1.2));
}

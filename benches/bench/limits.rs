//! What the limits cost a burst of Jobs that they all let pass.

use std::collections::BTreeSet;
use std::time::Instant;

use crate::backlog::submit;
use crate::fleet::seen;
use crate::support::*;
use crate::table::{Figure, RUNS, Table};

const JOBS: usize = 2000;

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

fn seconds_until_admitted(limits: &Value, hold: Option<&str>) -> f64 {
    let quota =
        json!({"quota": {"gpu": null, "flavors": [{"name": "spare", "gpu": 0}, {"name": "main", "gpu": JOBS}]}});
    let flavors = json!([{"name": "spare", "hold": hold}, {"name": "main"}]);
    let cluster = Cluster::installed("--set log.level=info");
    cluster
        .deploy(&merged(limited(&merged(quota, limits)), &queueing(&json!({"gpuCapacity": JOBS, "flavors": flavors}))));
    cluster.await_rest();
    let (workloads, started, mut admitted) = (cluster.watch(WORKLOAD), Instant::now(), BTreeSet::new());
    submit(&cluster, "a", 0..JOBS);
    let last = seen(&workloads, |workload| {
        admitted.extend(
            workload["status"]["admission"].is_object().then(|| workload["metadata"]["name"].text().to_owned()),
        );
        admitted.len() == JOBS
    });
    let seconds = last.duration_since(started).as_secs_f64();
    eprintln!("  {seconds:.1} s with {} limits", if hold.is_some() { "all" } else { "no" });
    seconds
}

pub fn run(table: &mut Table) {
    let pair = |_| (seconds_until_admitted(&every_limit(), Some("repairs")), seconds_until_admitted(&json!({}), None));
    let (with, without): (Vec<_>, Vec<_>) = (0..RUNS).map(pair).unzip();
    let work = "2,000 Jobs with every limit on, until all are admitted";
    table.ratio(work, Figure::median(with, "s"), ("with none", Figure::median(without, "s")), Some(1.2));
}

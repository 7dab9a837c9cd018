//! What the operator's webhooks and its admission policy add to creating a Job.

use std::time::{Duration, Instant};

use crate::fleet;
use crate::support::*;
use crate::table::{Figure, Table};

const ROUNDS: usize = 4;
const JOBS_A_ROUND: usize = 300;
/// Kueue has dealt with one Job before the next comes, so that neither side is timed in its wake.
const PAUSE: Duration = Duration::from_millis(40);
const OURS: [(&str, &str); 3] = [
    (MUTATING, "workload-queueing-admission"),
    (VALIDATING, "workload-queueing-admission"),
    (POLICY_BINDING, "workload-queueing-submitter"),
];

fn time_creations(cluster: &Cluster, prefix: &str, count: usize, is_stamped: bool) -> Vec<f64> {
    let has_stamp = |job: &Value| job["metadata"]["annotations"]["platform.astropulse.io/submitted-by"].is_string();
    let numbered = |number: usize| gpu_job(&format!("{prefix}-{number}"), "a", 1);
    eventually("the API server has the change", || {
        cluster.sandbox.create(&numbered(0), true).is_ok_and(|job| has_stamp(&job) == is_stamped)
    });
    let time = |job: Value| {
        std::thread::sleep(PAUSE);
        let (started, created) = (Instant::now(), cluster.create(&job));
        assert_eq!(has_stamp(&created), is_stamped);
        started.elapsed().as_secs_f64() * 1000.0
    };
    (0..count).map(numbered).map(time).collect()
}

pub fn run(table: &mut Table) {
    let cluster = fleet::deployed();
    cluster.deploy(&one_queue(1, &json!({})));
    let (mut with, mut without) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        // Half before and half after, so that both sides have as many Jobs around them.
        with.extend(time_creations(&cluster, &format!("before-{round}"), JOBS_A_ROUND / 2, true));
        let stored = OURS.map(|(kind, name)| cluster.get(kind, name));
        for (kind, name) in OURS {
            cluster.delete(kind, name);
        }
        without.extend(time_creations(&cluster, &format!("without-{round}"), JOBS_A_ROUND, false));
        for object in stored {
            cluster.create(&merged(object, &json!({"metadata": {"resourceVersion": null, "uid": null}})));
        }
        with.extend(time_creations(&cluster, &format!("after-{round}"), JOBS_A_ROUND / 2, true));
    }
    for (name, percent, target) in [("median", 50, None), ("99th percentile", 99, Some(1.1))] {
        let [with, without] = [&with, &without].map(|times| Figure::percentile(times.iter().copied(), percent, "ms"));
        table.ratio(&format!("Creating a Job, at the {name}"), with, ("without our webhooks", without), target);
    }
}

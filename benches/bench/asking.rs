//! What it costs to ask about one Job among a backlog, beside listing the Workloads with kubectl.

use std::time::Instant;

use crate::support::*;
use crate::table::{Figure, Table};

/// The cluster has the Jobs `ml/job-N` in a declared queue.
pub fn measure(table: &mut Table, cluster: &Cluster, jobs: usize) {
    let time = |program: &str, arguments: &str, part: &str| {
        Figure::seconds(|_| {
            let started = Instant::now();
            let output = cluster.run(program, arguments, "");
            let took = started.elapsed().as_secs_f64();
            assert_has(&output.ok(), part);
            took
        })
    };
    let last = format!("job-{}", jobs - 1);
    let baseline = ("`kubectl get workloads -A`", time("kubectl", "get workloads -A", &last));
    for (who, user) in
        [("an admin", String::new()), ("`view` in one namespace", cluster.member("viewer", "view", "ml"))]
    {
        let why = time("wq", &format!("why job/{last} -n ml {user}"), "in line");
        table.ratio(&format!("`wq why` among {jobs} Jobs, for {who}"), why, baseline, Some(0.2));
    }
    table.ratio("`wq status` among them", time("wq", "status", "busy"), baseline, None);
    table.ratio("`wq list -A`, with each one's cause", time("wq", "list -A", &last), baseline, None);
    table.limit(
        "The operator's peak memory after that",
        Figure::median([cluster.memory_of_operator("VmHWM")], "MiB"),
        None,
    );
}

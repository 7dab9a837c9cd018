//! `wq import` at the stated limits against a tenth of them.

use crate::fleet::NAMESPACES;
use crate::scale::{SIZES, compare, run_once};
use crate::support::*;
use crate::table::{RUNS, Table};

/// ClusterQueues in cohorts of ten, each with five LocalQueues.
fn set_up(count: usize) -> String {
    let queues = (0..count).flat_map(|index| {
        let name = format!("q{index}");
        let [_, queue, local] = foreign_queue(&name, &json!({"cpu": 64, "memory": "256Gi", GPU: 8}));
        let in_namespace =
            move |own| merged(local.clone(), &json!({"metadata": {"namespace": format!("team-{}", own % NAMESPACES)}}));
        (5 * index..5 * index + 5)
            .map(in_namespace)
            .chain([merged(queue, &json!({"spec": {"cohortName": format!("c{}", index / 10)}}))])
    });
    let objects = queues.chain([object(FLAVOR, "theirs", &json!({}))]);
    objects.map(|object| serde_yaml::to_string(&object).unwrap()).collect::<Vec<_>>().join("---\n")
}

pub fn run(table: &mut Table) {
    let runs = |file: String| (0..3 * RUNS).map(|_| run_once("import --cluster -", &file)).collect();
    compare(table, "`wq import`", &SIZES.map(set_up).map(runs));
}

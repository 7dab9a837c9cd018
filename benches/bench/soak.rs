//! Fifteen minutes of seeded changes to queues, nodes and work.

use std::time::{Duration, Instant};

use crate::support::*;
use crate::table::{Figure, Table};

const LENGTH: Duration = Duration::from_mins(15);
const PACE: Duration = Duration::from_millis(500);

pub fn run(table: &mut Table) {
    let cluster = Cluster::installed("--set log.level=info");
    let spec = |bits: u32, gpus: u32| {
        let queue = |index: u32| json!({"name": format!("q{index}"), "cohort": if index < 4 { "c" } else { "" }, "quota": {"gpu": (gpus + index) % 12}});
        let listed = (0..8).filter(|index| *index == 0 || bits >> index & 1 == 1).map(queue);
        merged(queues(&listed.collect()), &queueing(&json!({"integrations": ["batch/job", "deployment"]})))
    };
    cluster.deploy(&spec(255, 1));

    let (started, mut resident) = (Instant::now(), Vec::new());
    let steps = samples(7, 4000, &(0u8..10, 0u32..256, 0u32..12)).into_iter().enumerate();
    for (step, (action, bits, number)) in steps.take_while(|_| started.elapsed() < LENGTH) {
        let (queue, slot) = (format!("q{}", number % 8), step % 40);
        // Each name is used again, so the cluster stays the same size. A denial is one of the outcomes.
        let replace = |kind: &str, path: &str, object: &Value| {
            cluster.delete(kind, path);
            if bits % 4 > 0 {
                let _ = cluster.sandbox.create(object, false);
            }
        };
        let short =
            json!({"spec": {"template": {"metadata": {"annotations": {sandbox::RUN_SECONDS: number.to_string()}}}}});
        match action {
            0 | 1 => cluster.set_spec(&spec(bits, number)),
            2 => replace(NODE, &format!("extra-{}", number % 4), &node(&format!("extra-{}", number % 4), 4)),
            3 => cluster.delete(
                if bits % 2 == 0 { CLUSTER_QUEUE } else { LOCAL_QUEUE },
                &format!("{}{queue}", if bits % 2 == 0 { "" } else { "ml/" }),
            ),
            4 => replace(DEPLOYMENT, "ml/model", &replicated(DEPLOYMENT, "ml/model", &queue, 2, &json!({GPU: 1}))),
            _ => replace(
                JOB,
                &format!("ml/job-{slot}"),
                &merged(job(&format!("ml/job-{slot}"), &queue, &json!({GPU: bits % 3})), &short),
            ),
        }
        resident.push(cluster.memory_of_operator("VmRSS"));
        std::thread::sleep(PACE);
    }
    cluster.kubectl("delete jobs,deployments --all -n ml").ok();
    cluster.deploy(&spec(0, 8));
    eventually("only the declared queue is left", || cluster.names(CLUSTER_QUEUE) == ["q0"]);
    assert_eq!(cluster.logs(Program::Operator).matches("\"starting\"").count(), 1);

    let fifths: Vec<_> =
        resident.chunks(resident.len().div_ceil(5)).map(|fifth| Figure::median(fifth.to_vec(), "MiB")).collect();
    let work = format!("Memory in the last 3 of 15 minutes of {} random changes, which end Deployed", resident.len());
    table.ratio(&work, fifths[4], ("minutes 4 to 6", fifths[1]), Some(1.1));
}

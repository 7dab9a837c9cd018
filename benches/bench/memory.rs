//! 5,000 Nodes, 1,200 queues and 10,000 Jobs: peak memory through a relist, and heartbeats.

use crate::fleet;
use crate::support::*;
use crate::table::{Figure, RUNS, Table};

const NODES: usize = 5000;
const PASSES: &str = "wq_reconcile_duration_seconds_count";

fn conditions(heartbeat: usize) -> Value {
    let condition = |type_: &str| {
        json!({"type": type_, "status": if type_ == "Ready" { "True" } else { "False" }, "reason": format!("Kubelet{type_}"),
            "message": "the kubelet reports as usual", "lastHeartbeatTime": format!("2026-01-01T00:{heartbeat:02}:00Z")})
    };
    ["MemoryPressure", "DiskPressure", "PIDPressure", "Ready"].map(condition).into_iter().collect()
}

/// About 8 KB, most of it images, as on a real node.
fn large_node(index: usize) -> Value {
    let name = format!("node-{index}.compute.example.com");
    let labels =
        (0..19).map(|label| (format!("node.example.com/label-{label}"), json!(format!("value-{}", index % 7))));
    let labels: Value = labels.chain([("kubernetes.io/hostname".to_owned(), json!(name))]).collect();
    let image = |image: usize| json!({"names": [format!("registry.example.com/platform/images/service-{image}@sha256:{index:064}"), format!("registry.example.com/platform/images/service-{image}:{index:040}")], "sizeBytes": 123_456_789});
    merged(
        node(&name, 8),
        &json!({"metadata": {"labels": labels}, "status": {"capacity": {"pods": "110"}, "conditions": conditions(0), "images": (0..24).map(image).collect::<Value>()}}),
    )
}

pub fn run(table: &mut Table) {
    let mut cluster = fleet::deployed();
    cluster.deploy(&fleet::spec(200, 64));
    cluster.create_all((0..NODES).map(large_node)).unwrap();
    fleet::fill_with_jobs(&cluster, 6);
    let stored = cluster.get(NODE, "node-0.compute.example.com").to_string().len();
    eprintln!("{NODES} Nodes of {stored} bytes and the Jobs are stored");

    let filling = Figure::median([cluster.memory_of_operator("VmHWM")], "MiB");
    table.limit("Peak memory while 5,000 Nodes, 1,200 queues and 10,000 Jobs arrive", filling, None);

    let has_counted = |cluster: &Cluster, extra: usize| {
        cluster.metric("wq_gpu_ceiling{bound=\"at_most\"}")
            == u32::try_from(8 * (NODES + 1 + extra)).ok().map(f64::from)
    };
    let peaks = (0..RUNS).map(|run| {
        cluster.set_down(Program::Operator, true);
        std::thread::sleep(std::time::Duration::from_secs(1));
        cluster.set_down(Program::Operator, false);
        eventually("it has read the cluster", || has_counted(&cluster, run));
        cluster.restart_api_server().unwrap();
        // It plans again only once every list is through, so counting a new node proves the relist.
        cluster.create(&large_node(NODES + run));
        eventually("it has read the cluster again", || has_counted(&cluster, run + 1));
        eventually("it records again", || cluster.metric("wq_record_lag_seconds").is_some_and(|lag| lag <= 2.0));
        cluster.memory_of_operator("VmHWM")
    });
    table.limit(
        "Peak memory with 5,000 Nodes, 1,200 queues and 10,000 Jobs, recording, through a relist",
        Figure::median(peaks, "MiB"),
        Some(48.0),
    );

    cluster.await_phase("Deployed");
    let passes = (1..=RUNS).map(|run| {
        cluster.await_rest();
        let before = cluster.metric(PASSES).unwrap();
        let beat = |index| {
            object(
                NODE,
                &format!("node-{index}.compute.example.com"),
                &json!({"status": {"conditions": conditions(run)}}),
            )
        };
        cluster.patch_all((0..NODES).map(beat)).unwrap();
        cluster.metric(PASSES).unwrap() - before
    });
    table.limit("Reconciles while 5,000 Nodes each send a heartbeat", Figure::median(passes, ""), Some(0.0));
}

//! 5,000 Nodes, 1,200 queues and 10,000 Workloads: peak memory through a relist, and heartbeats.

use crate::fleet::{self, NAMESPACES};
use crate::support::*;
use crate::table::{Figure, RUNS, Table};

const NODES: usize = 5000;
const WORKLOADS: usize = 10_000;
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
        &json!({"metadata": {"labels": labels}, "status": {"conditions": conditions(0), "images": (0..24).map(image).collect::<Value>()}}),
    )
}

/// One in five fits its queue.
fn workload(index: usize) -> Value {
    let local = index % 1000;
    let pods = json!([{"name": "main", "count": 1, "template": job("x", "", &json!({"cpu": 6, "memory": "16Gi"}))["spec"]["template"]}]);
    let path = format!("team-{}/job-training-run-{index}-a1b2c", local % NAMESPACES);
    object(WORKLOAD, &path, &json!({"spec": {"queueName": format!("q{}", local / 5), "podSets": pods}}))
}

pub fn run(table: &mut Table) {
    let mut cluster = fleet::deployed();
    cluster.deploy(&fleet::spec(200, 64));
    cluster.set_down(Program::Operator, true);
    cluster.create_all((0..NODES).map(large_node)).unwrap();
    cluster.create_all((0..WORKLOADS).map(workload)).unwrap();
    let stored = cluster.get(NODE, "node-0.compute.example.com").to_string().len();
    eprintln!("{NODES} Nodes of {stored} bytes and {WORKLOADS} Workloads are stored");
    let count = |field: &str| {
        cluster.list(CLUSTER_QUEUE).iter().filter_map(|queue| queue["status"][field].as_u64()).sum::<u64>()
    };
    while count("admittedWorkloads") < 2000 {
        std::thread::sleep(std::time::Duration::from_secs(5));
    }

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
        cluster.memory_of_operator("VmHWM")
    });
    table.limit(
        "Peak memory with 5,000 Nodes, 1,200 queues and 10,000 Workloads, through a relist",
        Figure::median(peaks, "MiB"),
        Some(64.0),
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

//! A year of runs, filed by the operator itself: what it takes to keep, and to report on.

use std::time::Duration;

use jiff::{Timestamp, ToSpan};
use k8s_openapi::ByteString;

use crate::process::cpu_seconds_of_children;
use crate::support::*;
use crate::table::{Figure, Table};

const DAYS: i64 = 365;
const RUNS_A_DAY: usize = 10_000;
const USERS: u32 = 400;

/// Each user has one queue and namespace, and uses all three flavors.
pub fn runs_of(day: i64, count: usize) -> Vec<Value> {
    let shapes = (0..USERS, 0..86_400_i64, 10..14_400_i64, 0..4_u32, 0..3_usize, prop::num::u32::ANY);
    let run = |(user, offset, seconds, size, flavor, name): (u32, i64, i64, u32, usize, u32)| {
        let (ended, gpus) = (day + offset, 1_u64 << size);
        json!({
            "submitted": ended - seconds - offset % 900, "started": ended - seconds, "ended": ended, "outcome": "Succeeded",
            "queue": format!("team-{}", user % 50), "namespace": format!("team-{}", user % 50), "cohort": "all",
            "user": format!("user-{user}@example.com"), "kind": "Job", "name": format!("train-{name:08x}"),
            "flavor": (["a100", "h100", "l4"][flavor]), "price": ([2.5, 6.0, 0.7][flavor]),
            "gpu": gpus, "cpu": 8 * gpus, "memory": gpus << 35, "pods": 1,
        })
    };
    let mut runs: Vec<_> = samples(day.unsigned_abs(), count, &shapes).into_iter().map(run).collect();
    runs.sort_by_key(|run| run["ended"].as_i64());
    runs
}

fn mebibytes(cluster: &Cluster, prefix: &str) -> Figure {
    let own =
        cluster.list(CONFIG_MAP).into_iter().filter(|object| object["metadata"]["name"].text().starts_with(prefix));
    let bytes = own.map(|mut object| {
        serde_json::from_value::<ByteString>(object["binaryData"]["record.json.gz"].take()).unwrap().0.len()
    });
    Figure::median([f64::from(u32::try_from(bytes.sum::<usize>()).unwrap()) / f64::from(1 << 20)], "MiB")
}

pub fn run(table: &mut Table) {
    let cluster = Cluster::installed("--set log.level=info");
    cluster.deploy(&limited(&json!({"budget": {"gpuHours": 1000}})));
    let today = Timestamp::now().as_second() / 86_400;
    for day in today - DAYS..today {
        cluster.backfill(&runs_of(day * 86_400, RUNS_A_DAY));
    }
    table.limit(
        "The record of a year of 10,000 runs a day",
        mebibytes(&cluster, "workload-queueing-record"),
        Some(32.0),
    );
    table.limit("Its single runs", mebibytes(&cluster, "workload-queueing-record-runs"), Some(16.0));

    let month = (Timestamp::now().in_tz("UTC").unwrap() - 2.months()).strftime("%Y-%m").to_string();
    for (work, flags, most) in [
        ("`wq usage` for a month, by user and day: CPU time", format!("--month {month} --by user,day"), Some(1.0)),
        ("For the last 30 days, whose edge takes single runs", "--since 30d".to_owned(), Some(1.0)),
        ("For the year", "--since 366d".to_owned(), None),
    ] {
        let cpu = Figure::seconds(|_| {
            let before = cpu_seconds_of_children();
            let report = cluster.report(&format!("usage {flags}"));
            assert!(
                report["total"]["runs"].as_u64() > Some(270_000) && report["gaps"] == json!([]),
                "{}",
                report["total"]
            );
            cpu_seconds_of_children() - before
        });
        table.limit(work, cpu, most);
    }
    table.limit(
        "The operator's peak memory while filing that year",
        Figure::median([cluster.memory_of_operator("VmHWM")], "MiB"),
        None,
    );

    cluster.submit_running("long", "a", &json!({GPU: 1}));
    cluster.await_run("long", "Running");
    let writes = || cluster.record_writes() + cluster.operator_writes().len();
    cluster.await_rest();
    let before = writes();
    std::thread::sleep(Duration::from_mins(1));
    table.limit(
        "Writes in a minute in which a Job merely runs, but for the lease",
        Figure::count([writes() - before]),
        Some(0.0),
    );
}

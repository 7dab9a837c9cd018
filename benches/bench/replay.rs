//! `wq replay` on a million runs in 200 queues, and on a tenth of that.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use jiff::Timestamp;

use crate::process::{cpu_seconds_of_children, memory_if_alive};
use crate::support::*;
use crate::table::{Figure, RUNS, Table};

const QUEUES: i64 = 200;
const GPUS_EACH: i64 = 32;
/// Of a run: sizes of 1, 2, 4 and 8 GPUs, for up to four hours.
const MEAN_GPU_SECONDS: i64 = 15 * 7200 / 4;

fn spec(cohorts: i64, is_fair: bool) -> Value {
    let queue = |index: i64| {
        let (reclaim, order) = (
            if index % 2 == 0 { "Any" } else { "Never" },
            if index % 5 == 0 { "StrictFIFO" } else { "BestEffortFIFO" },
        );
        json!({"name": format!("team-{index}"), "cohort": format!("c{}", index * cohorts / QUEUES), "quota": {"gpu": GPUS_EACH}, "reclaim": reclaim, "queueing": order})
    };
    queueing(&json!({"clusterQueues": (0..QUEUES).map(queue).collect::<Vec<_>>(), "fairSharing": {"enabled": is_fair}}))
}

/// Work arrives at this percentage of what the quota can serve. One run in ten is urgent.
fn write_history(path: &Path, runs: usize, load: i64) {
    let mut file = BufWriter::new(std::fs::File::create(path).unwrap());
    writeln!(
        file,
        "submitted,started,ended,queue,gpu,namespace,kind,name,user,priority,flavor,cpu,memory,pods,outcome"
    )
    .unwrap();
    for (index, (team, size, seconds, user)) in
        (0_i64..).zip(samples(1, runs, &(0..QUEUES, 0..4_u32, 1..14_400_i64, 0..10)))
    {
        let (submitted, gpus) =
            (1_800_000_000 + index * MEAN_GPU_SECONDS * 100 / (QUEUES * GPUS_EACH * load), 2_u64.pow(size));
        let [from, until] = [submitted, submitted + seconds].map(|at| Timestamp::from_second(at).unwrap());
        let (priority, cpu, memory) = (if user == 0 { 100 } else { 0 }, 8 * gpus, gpus << 35);
        writeln!(file, "{from},{from},{until},team-{team},{gpus},team-{team},Job,train-{index},user-{team}-{user},{priority},wq-gpu,{cpu},{memory},1,Succeeded").unwrap();
    }
}

/// The CPU time and the peak memory.
fn measure(folder: &Path, runs: usize, load: i64) -> (Figure, Figure) {
    let (history, report) = (folder.join("history.csv"), folder.join("report.json"));
    write_history(&history, runs, load);
    let once = |_| {
        let (before, mut command) = (cpu_seconds_of_children(), unconnected(env!("CARGO_BIN_EXE_wq")));
        command
            .args(["replay", "--offline", "-o", "json", "-f"])
            .arg(folder.join("addon.json"))
            .arg("--history")
            .arg(&history);
        let (mut child, mut peak) =
            (command.stdout(Stdio::from(std::fs::File::create(&report).unwrap())).spawn().unwrap(), 0.0);
        while let Some(mebibytes) = memory_if_alive(child.id(), "VmHWM") {
            peak = mebibytes;
            std::thread::sleep(Duration::from_millis(10));
        }
        assert!(child.wait().unwrap().success());
        let replayed: Value = serde_json::from_slice(&std::fs::read(&report).unwrap()).unwrap();
        let sum = |key: &str| {
            replayed["proposed"]["queues"].items().iter().map(|queue| queue[key].as_u64().unwrap()).sum::<u64>()
        };
        assert!(sum("runs") == runs as u64 && sum("neverFit") == 0 && (load < 100 || sum("preemptions") > 0));
        (cpu_seconds_of_children() - before, peak)
    };
    let (cpu, memory): (Vec<_>, Vec<_>) = (0..RUNS).map(once).unzip();
    (Figure::median(cpu, "s"), Figure::median(memory, "MiB"))
}

pub fn run(table: &mut Table) {
    let folder = tempfile::tempdir().unwrap();
    // The last two would take minutes at a million. With much less, a tenth ends before its queues are full.
    for (work, cohorts, is_fair, load, runs) in [
        ("`wq replay` of a million runs in 10 cohorts of 20 queues, at 90% load", 10, false, 90, 1_000_000_u32),
        ("In one cohort of 200 queues", 1, false, 90, 1_000_000),
        ("In 10 cohorts with a long backlog, at 200% load", 10, false, 200, 1_000_000),
        ("400,000 runs with that backlog and fair sharing", 10, true, 200, 400_000),
        ("50,000 runs with that backlog in one cohort", 1, false, 200, 50_000),
    ] {
        std::fs::write(folder.path().join("addon.json"), addon(&spec(cohorts, is_fair)).to_string()).unwrap();
        let [(tenth, _), (cpu, memory)] = [runs / 10, runs].map(|runs| measure(folder.path(), runs as usize, load));
        table.limit(&format!("{work}: CPU time"), cpu, Some(f64::from(runs) / 100_000.0));
        table.ratio("That, against a tenth of the runs", cpu, ("a tenth", tenth), Some(12.0));
        table.limit("Its peak memory", memory, Some(512.0));
    }
}

//! The stated limits against a tenth of them, and input that is meant to blow up.

use std::io::{Read, Write};
use std::process::Stdio;
use std::time::Instant;

use crate::fleet;
use crate::process::memory_of;
use crate::support::*;
use crate::table::{Figure, RUNS, Table};

pub const SIZES: [usize; 2] = [2000, 200];
const TENTH: &str = "a tenth of the size";

/// Its output is larger than a pipe, so it is still there to be measured when that begins.
pub fn run_once(arguments: &str, file: &str) -> (f64, f64) {
    let started = Instant::now();
    let mut command = unconnected(env!("CARGO_BIN_EXE_wq"));
    let mut wq = command
        .args(arguments.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wq.stdin.take().unwrap().write_all(file.as_bytes()).unwrap();
    wq.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let peak = memory_of(wq.id(), "VmHWM");
    assert!(wq.wait_with_output().unwrap().status.success());
    (started.elapsed().as_secs_f64(), peak)
}

pub fn compare(table: &mut Table, work: &str, runs: &[Vec<(f64, f64)>; 2]) -> Figure {
    let [seconds, tenth] = runs.each_ref().map(|runs| Figure::median(runs.iter().map(|run| run.0), "s"));
    table.ratio(&format!("{work} at 2,000 ClusterQueues and 10,000 LocalQueues"), seconds, (TENTH, tenth), Some(12.0));
    let [peak, tenth] = runs.each_ref().map(|runs| Figure::median(runs.iter().map(|run| run.1), "MiB"));
    table.ratio("Its peak memory", peak, (TENTH, tenth), Some(12.0));
    seconds
}

pub fn run(table: &mut Table) {
    let files = SIZES.map(|size| serde_yaml::to_string(&addon(&fleet::spec(size, 64))).unwrap());
    compare(
        table,
        "`wq plan`",
        &files.each_ref().map(|file| (0..3 * RUNS).map(|_| run_once("plan -f- --offline -ojson", file)).collect()),
    );

    let refuse = |(file, complaint): &(String, &str)| {
        let limited = ["-c", "ulimit -v 262144 && exec \"$0\" plan -f - --offline", env!("CARGO_BIN_EXE_wq")];
        let started = Instant::now();
        assert_has(&Output::of(unconnected("/bin/sh").args(limited), file).stderr, complaint);
        started.elapsed().as_secs_f64()
    };
    table.limit(
        "The slowest refusal of a YAML blow-up, held to 256 MiB",
        Figure::seconds(|_| blow_ups().iter().map(refuse).fold(0.0, f64::max)),
        Some(1.0),
    );

    let cluster = fleet::deployed();
    let review = |size: usize| {
        let seconds_so_far = || cluster.metric("wq_review_duration_seconds_sum").unwrap();
        let before = seconds_so_far();
        cluster.dry_run(&fleet::spec(size, 64)).ok();
        (seconds_so_far() - before, cluster.memory_of_operator("VmHWM"))
    };
    // The small one first, since a peak never falls.
    let mut reviews = [SIZES[1], SIZES[0]].map(|size| (0..3 * RUNS).map(|_| review(size)).collect());
    reviews.reverse();
    let seconds = compare(table, "The webhook", &reviews);
    table.limit("The webhook, against half its timeout", seconds, Some(2.5));

    drop(cluster);
    let [(largest, peak), (tenth, _)] = [(SIZES[0], 1), (SIZES[1], RUNS)].map(|(size, runs)| {
        let (seconds, peaks): (Vec<_>, Vec<_>) = (0..runs).map(|_| deploy(size)).unzip();
        (Figure::median(seconds, "s"), Figure::median(peaks, "MiB"))
    });
    table.ratio("That add-on, from apply until Deployed (one run)", largest, (TENTH, tenth), Some(12.0));
    table.limit("The operator's peak memory with it", peak, None);
}

/// How long it takes, and the operator's peak memory.
fn deploy(size: usize) -> (f64, f64) {
    let (cluster, spec) = (fleet::deployed(), merged(fleet::spec(size, 64), &json!({"options": {"timeout": "1h"}})));
    let (addons, started) = (cluster.watch(ADDON), Instant::now());
    fleet::apply_addon(&cluster, &spec);
    let end = fleet::seen(&addons, |addon| {
        addon["status"]["observedGeneration"] == 2 && addon["status"]["phase"] == "Deployed"
    });
    (end.duration_since(started).as_secs_f64(), cluster.memory_of_operator("VmHWM"))
}

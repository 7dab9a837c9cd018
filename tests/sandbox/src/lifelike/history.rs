//! Thirty-five days of runs, put into the record as a restored backup would be.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::wait;
use crate::Sandbox;
use crate::record::{gunzipped, gzipped};

const RECORD: &str = "workload-queueing/workload-queueing-record";
const DAY: i64 = 86_400;
const HOUR: i64 = 3600;
/// Each line runs one piece of work after another: its namespace, queue, user, work, GPUs and usual hours.
const LINES: [(&str, &str, &str, &str, i64, i64); 10] = [
    ("language", "language", "pretraining", "pretrain", 16, 9),
    ("language", "language", "alignment", "finetune", 8, 4),
    ("language", "language", "evaluation", "eval", 2, 1),
    ("vision", "vision", "detection", "detector", 8, 5),
    ("vision", "vision", "diffusion", "diffusion", 4, 3),
    ("vision", "vision", "sweeps", "sweep", 2, 2),
    ("robotics", "robotics", "policies", "policy", 4, 3),
    ("robotics", "robotics", "simulation", "rollouts", 2, 2),
    ("serving", "inference", "releases", "batch-embed", 8, 8),
    ("serving", "inference", "releases", "transcribe", 4, 6),
];

fn runs(since: i64, now: i64) -> Vec<Value> {
    let mut state = 1_i64;
    let mut below = |bound: i64| {
        state = state * 48_271 % 2_147_483_647;
        state % bound
    };
    let mut runs = Vec::new();
    for (namespace, queue, user, work, gpu, hours) in LINES {
        let (flavor, price, cohort) = if queue == "inference" { ("l4", 0.8, "") } else { ("h100", 4.5, "research") };
        let mut started = since + below(HOUR);
        loop {
            let ended = started + hours * HOUR * 3 / 4 + below(hours * HOUR / 2);
            if ended >= now {
                break;
            }
            runs.push(json!({
                "submitted": started - below(HOUR), "started": started, "ended": ended, "outcome": if below(12) == 0 { "Failed" } else { "Succeeded" },
                "namespace": namespace, "queue": queue, "cohort": cohort, "user": user, "kind": "Job", "name": format!("{work}-{}", runs.len()),
                "gpu": gpu, "cpu": 4 * gpu, "pods": 1, "flavor": flavor, "price": price,
            }));
            // Day 0 was a Thursday.
            let is_weekend = matches!(ended / DAY % 7, 2 | 3) && queue != "inference";
            started = ended + below(hours * HOUR * if is_weekend { 4 } else { 1 });
        }
    }
    runs.sort_by_key(|run| run["ended"].as_i64());
    runs
}

fn read(sandbox: &Sandbox) -> Result<Option<Value>> {
    let file = &sandbox.get("v1/ConfigMap", RECORD)?["binaryData"]["record.json.gz"];
    Ok((!file.is_null()).then(|| gunzipped(file)))
}

pub fn backfill(sandbox: &Sandbox) -> Result<()> {
    wait("there is a record", || {
        Ok(read(sandbox)?.is_some_and(|own| own["state"]["meters"]["timeZone"] == "Europe/Berlin"))
    })?;
    let (mut ledger, now) = (read(sandbox)?.unwrap_or_default(), Timestamp::now());
    let month = now.to_zoned(jiff::tz::TimeZone::UTC).first_of_month()?.start_of_day()?.timestamp().as_second();
    let since = now.as_second() - 35 * DAY;
    let (runs, state) = (runs(since, now.as_second() - 60), &mut ledger["state"]);
    let gpu_seconds = |run: &Value| {
        Some((run["ended"].as_i64()? - run["started"].as_i64()?.max(month)).max(0) * run["gpu"].as_i64()?)
    };
    let spent: i64 = runs.iter().filter(|run| run["queue"] == "language").filter_map(gpu_seconds).sum();
    state["meters"]["queues"]["language"] = json!({"gpuSeconds": [0, 0, spent]});
    (state["since"], state["runsSince"], state["zoneSince"], state["journal"]) =
        (since.into(), since.into(), since.into(), runs.into());
    sandbox.patch("v1/ConfigMap", RECORD, &json!({"binaryData": {"record.json.gz": gzipped(&ledger)}}))?;
    wait("the runs are filed", || {
        Ok(read(sandbox)?.is_some_and(|own| own["state"]["first"] != ledger["state"]["first"]))
    })
}

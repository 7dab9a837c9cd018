//! A busy cluster with a month behind it, for `make console`, its screenshots and its tests. All of it is made up.

mod history;
mod work;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

pub use work::submit_short_job;

use crate::{Sandbox, node};

const ADDON: &str = "platform.astropulse.io/v1/K8sClusterAddon";
const NAME: &str = "workload-queueing";
const SPEC: &str = include_str!("addon.yaml");

/// One of each kind that the console has on it, with a name.
pub const PAGES: [(&str, &str); 13] = [
    ("overview", "/"),
    ("queue", "/queues/language"),
    ("cohort", "/cohorts/research"),
    ("work", "/work"),
    ("job", "/work/language/job/reward-model"),
    ("model", "/work/serving/deployment/chat-model"),
    ("usage", "/usage"),
    ("version", "/configure/version"),
    ("settings", "/configure/settings"),
    ("gang-scheduling", "/configure/gang-scheduling"),
    ("advanced", "/configure/advanced"),
    ("resources", "/configure/resources"),
    ("review", "/configure/review"),
];

/// On a sandbox that has the chart, and no add-on.
pub fn fill(sandbox: &Sandbox) -> Result<()> {
    for (kind, count, gpus) in [("h100", 6, 8), ("l4", 4, 4)] {
        for number in 1..=count {
            let mut node = node(&format!("{kind}-{number}"), gpus);
            node["metadata"]["labels"] = json!({"example.com/gpu": kind});
            sandbox.create(&node, false)?;
        }
    }
    for name in ["language", "vision", "robotics", "serving"] {
        sandbox.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}), false)?;
    }
    sandbox.apply(&serde_yaml::from_str::<Value>(SPEC)?)?;
    wait("the add-on is Deployed", || Ok(sandbox.get(ADDON, NAME)?["status"]["phase"] == "Deployed"))?;
    history::backfill(sandbox)?;
    work::submit_all(sandbox)
}

fn wait(what: &str, holds: impl Fn() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !holds()? {
        ensure!(started.elapsed().as_secs() < 180, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(250));
    }
    Ok(())
}

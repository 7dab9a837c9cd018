//! The work that runs, waits and is stuck.

use std::io::Write;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::wait;
use crate::Sandbox;

/// Its namespace and queue, user, name, pods, and GPUs for each.
type Job = (&'static str, &'static str, &'static str, u32, u32);

const RUNNING: [Job; 8] = [
    ("language", "pretraining", "pretrain-7b", 2, 8),
    ("language", "alignment", "finetune-chat", 1, 8),
    ("language", "evaluation", "eval-nightly", 1, 4),
    ("vision", "detection", "detector-v3", 1, 8),
    ("vision", "diffusion", "diffusion-xl", 1, 4),
    ("vision", "sweeps", "sweep-lr-1", 1, 2),
    ("robotics", "policies", "grasp-policy", 1, 4),
    ("robotics", "simulation", "rollouts", 1, 2),
];
const WAITING: [Job; 6] = [
    ("language", "alignment", "reward-model", 1, 8),
    ("language", "pretraining", "ablation-1b", 1, 4),
    ("vision", "sweeps", "sweep-lr-2", 1, 2),
    ("vision", "sweeps", "sweep-lr-3", 1, 2),
    ("robotics", "policies", "walk-policy", 1, 4),
    ("language", "pretraining", "pretrain-70b", 8, 8),
];

fn pods(gpus: u32, seconds: u32, restart_policy: &str) -> Value {
    let resources = json!({"limits": {"nvidia.com/gpu": gpus, "cpu": 4 * gpus}});
    let container =
        json!({"name": "main", "image": "busybox", "command": ["sleep", seconds.to_string()], "resources": resources});
    json!({"spec": {"restartPolicy": restart_policy, "containers": [container]}})
}

fn metadata(namespace: &str, queue: &str, name: &str) -> Value {
    json!({"name": name, "namespace": namespace, "labels": {"kueue.x-k8s.io/queue-name": queue}})
}

fn job(metadata: &Value, count: u32, gpus: u32, seconds: u32) -> Value {
    let spec = json!({"parallelism": count, "completions": count, "ttlSecondsAfterFinished": 600, "template": pods(gpus, seconds, "Never")});
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec})
}

fn submit(sandbox: &Sandbox, user: &str, work: &Value) -> Result<()> {
    // On a busy machine the webhook that would stamp it may time out.
    let mut work = work.clone();
    work["metadata"]["annotations"]["platform.astropulse.io/submitted-by"] = user.into();
    let mut command = sandbox.command("kubectl");
    command.args(["create", "-f", "-", "--as", user, "--as-group", "system:masters"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
    child.stdin.take().context("no pipe")?.write_all(work.to_string().as_bytes())?;
    ensure!(child.wait()?.success(), "cannot submit {work}");
    Ok(())
}

pub fn submit_all(sandbox: &Sandbox) -> Result<()> {
    let submit_jobs = |jobs: &[Job]| {
        jobs.iter().try_for_each(|&(team, user, name, count, gpus)| {
            submit(sandbox, user, &job(&metadata(team, team, name), count, gpus, 86_400))
        })
    };
    let count = |is_counted: fn(&Value) -> bool| {
        anyhow::Ok(sandbox.list("kueue.x-k8s.io/v1beta2/Workload")?.iter().filter(|own| is_counted(own)).count())
    };
    let is_admitted = |workload: &Value| !workload["status"]["admission"].is_null();
    submit_jobs(&RUNNING)?;
    for (name, replicas, gpus, admitted) in [("embeddings", 2, 2, 2), ("chat-model", 4, 4, 5)] {
        let mut template = pods(gpus, 0, "Always");
        template["metadata"] = json!({"labels": {"app": name}});
        let strategy = json!({"rollingUpdate": {"maxUnavailable": 1}});
        let mut spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "strategy": strategy, "template": template});
        spec["template"]["spec"]["containers"][0]["command"][1] = "infinity".into();
        let model = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata("serving", "inference", name), "spec": spec});
        submit(sandbox, "releases", &model)?;
        wait("the work is admitted", || Ok(count(is_admitted)? >= RUNNING.len() + admitted))?;
    }
    submit_jobs(&WAITING)?;
    wait("all work has its Workloads", || Ok(count(|_| true)? >= RUNNING.len() + WAITING.len() + 6))
}

/// It needs no GPU, so it starts at once and the pages have something to follow.
pub fn submit_short_job(sandbox: &Sandbox, number: usize) -> Result<()> {
    submit(sandbox, "evaluation", &job(&metadata("language", "language", &format!("tokenize-{number}")), 1, 0, 45))
}

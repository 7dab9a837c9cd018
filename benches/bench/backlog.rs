//! 500 ClusterQueues and 10,000 Jobs, of which all but a few wait: in a declared queue, and in three worse states.
//! For a trial, `JOBS=300` shrinks it and `STATES="ordinary draining"` picks some.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use sandbox::Watch;

use crate::asking;
use crate::fleet::{self, NAMESPACES, earliest, seen};
use crate::process::cpu_seconds_of;
use crate::support::*;
use crate::table::{Figure, Table};

pub const BUSY: &str = "busy";
const QUEUES: usize = 500;
const JOBS: usize = 10_000;
/// Each Job asks for one, so that few pods load the cluster.
const GPUS: usize = 8;
const WINDOW: Duration = Duration::from_secs(30);
const PACE: Duration = Duration::from_secs(2);
const PASSES: &str = "wq_reconcile_duration_seconds_count";

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Ordinary,
    Missing,
    Default,
    Draining,
}

const STATES: [(State, &str, &str); 4] = [
    (State::Ordinary, "ordinary", "in a declared queue"),
    (State::Missing, "missing", "that name a missing queue"),
    (State::Default, "default", "on the `default` queue"),
    (State::Draining, "draining", "in a queue that drains"),
];

struct Outcome {
    cpu_seconds: f64,
    slowest_repair: f64,
    slowest_health: f64,
    lost_leases: usize,
    passes: f64,
    peak_memory: f64,
}

/// The queues that get no Jobs, each with its namespace.
fn idle_queues() -> impl Iterator<Item = (String, String)> {
    (1..QUEUES).map(|index| (format!("q{index}"), format!("team-{}", index % NAMESPACES)))
}

fn spec(has_busy_queue: bool) -> Value {
    let idle = idle_queues().map(|(name, namespace)| (name, namespace, json!({"cpu": 64})));
    let busy = has_busy_queue.then(|| (BUSY.to_owned(), "ml".to_owned(), json!({"gpu": GPUS})));
    let entries = |(name, namespace, quota)| {
        (json!({"name": name, "quota": quota}), json!({"namespace": namespace, "clusterQueue": name}))
    };
    let (cluster, local): (Vec<_>, Vec<_>) = idle.chain(busy).map(entries).unzip();
    queueing(&json!({"clusterQueues": cluster, "localQueues": local}))
}

/// The `default` queue exists only while the add-on declares none.
fn make_queues_by_hand(cluster: &Cluster) {
    cluster.create(&object(FLAVOR, "by-hand", &json!({})));
    let flavors = json!([{"name": "by-hand", "resources": [{"name": "cpu", "nominalQuota": 64}]}]);
    let spec = json!({"namespaceSelector": {}, "resourceGroups": [{"coveredResources": ["cpu"], "flavors": flavors}]});
    let objects = |(name, namespace): (String, String)| {
        let local = object(LOCAL_QUEUE, &format!("{namespace}/{name}"), &json!({"spec": {"clusterQueue": name}}));
        [object(CLUSTER_QUEUE, &name, &json!({"spec": spec})), local]
    };
    cluster.create_all(idle_queues().flat_map(objects)).unwrap();
    let is_active = |queue: &Value| queue["status"].condition("Active")["status"] == "True";
    eventually("the queues are Active", || cluster.list(LOCAL_QUEUE).iter().all(is_active));
}

fn prepare(state: State) -> Cluster {
    let cluster = fleet::cluster();
    cluster.install("--set log.level=info");
    if state == State::Default {
        cluster.deploy(&json!({}));
        make_queues_by_hand(&cluster);
    } else {
        cluster.deploy(&spec(true));
    }
    assert_eq!(cluster.list(CLUSTER_QUEUE).len(), QUEUES);
    cluster.await_rest();
    cluster
}

pub fn submit(cluster: &Cluster, queue: &str, numbers: Range<usize>) {
    fleet::submit_all(cluster, numbers.map(|number| gpu_job(&format!("job-{number}"), queue, 1)));
}

/// When the last of them was seen.
fn await_workloads(workloads: &Watch, count: usize, started: Instant) -> Instant {
    let mut names = BTreeSet::new();
    seen(workloads, |workload| {
        let is_new = workload["metadata"]["name"].as_str().is_some_and(|name| names.insert(name.to_owned()));
        if is_new && names.len() % 1000 == 0 {
            eprintln!("  {} Workloads after {:.0?}", names.len(), started.elapsed());
        }
        names.len() == count
    })
}

/// Running Jobs finish, and Jobs from before the removal are deleted, by turns.
fn churn(cluster: &Cluster, step: usize, early_jobs: usize) {
    if step.is_multiple_of(2) {
        let is_running = |pod: &Value| pod["metadata"]["namespace"] == "ml" && pod["status"]["phase"] == "Running";
        if let Some(pod) = cluster.list(POD).into_iter().find(is_running) {
            let end = json!({"metadata": {"annotations": {sandbox::RUN_SECONDS: "0"}}});
            cluster.patch(POD, &format!("ml/{}", pod["metadata"]["name"].text()), &end);
        }
    } else {
        cluster.delete(JOB, &format!("ml/job-{}", early_jobs.saturating_sub(step)));
    }
}

/// Submits the Jobs, waits for their Workloads, and then for the window to pass.
fn load(cluster: &Cluster, state: State, jobs: usize) {
    let queue = match state {
        State::Ordinary | State::Draining => BUSY,
        State::Missing => "nowhere",
        State::Default => "default",
    };
    let (workloads, started, early_jobs) = (cluster.watch(WORKLOAD), Instant::now(), jobs * 3 / 5);
    std::thread::scope(|scope| {
        let last_workload = scope.spawn(move || await_workloads(&workloads, jobs, started));
        submit(cluster, queue, 0..early_jobs);
        if state == State::Draining {
            cluster.set_spec(&spec(false));
            cluster.await_warning("QueueDraining");
        }
        submit(cluster, queue, early_jobs..jobs);
        eprintln!("  all {jobs} Jobs after {:.1?}", started.elapsed());
        eprintln!("  all their Workloads after {:.1?}", last_workload.join().unwrap().duration_since(started));
    });
    let (end, mut step) = (Instant::now() + WINDOW, 0);
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        if state == State::Draining {
            churn(cluster, step, early_jobs);
        }
        step += 1;
        std::thread::sleep(left.min(PACE));
    }
}

/// A figure from a state that never came about would prove nothing.
fn assert_reached(cluster: &Cluster, state: State) {
    let has_pod = |phase| {
        cluster.list(POD).iter().any(|pod| pod["metadata"]["namespace"] == "ml" && pod["status"]["phase"] == phase)
    };
    match state {
        State::Ordinary | State::Default => eventually("a Job runs", || has_pod("Running")),
        State::Missing => eventually("the Jobs count as stuck", || {
            cluster.metric("wq_stuck_workloads{reason=\"QueueNotFound\"}") > Some(0.0)
        }),
        State::Draining => {
            eventually("a Job has finished", || has_pod("Succeeded"));
            cluster.await_warning("QueueDraining");
        }
    }
}

fn time_repair(cluster: &Cluster, queues: &Watch, name: &str) -> Duration {
    let edit = json!({"spec": {"preemption": {"withinClusterQueue": "Never"}}});
    eventually("the queue is edited", || cluster.sandbox.patch(CLUSTER_QUEUE, name, &edit).is_ok());
    let has = |policy: &'static str| {
        move |queue: &Value| {
            queue["metadata"]["name"] == name && queue["spec"]["preemption"]["withinClusterQueue"] == policy
        }
    };
    let edited = earliest(queues, has("Never"));
    seen(queues, has("LowerPriority")).duration_since(edited)
}

fn time_health(address: Ipv4Addr) -> Duration {
    let (started, mut answer) = (Instant::now(), String::new());
    let mut stream = TcpStream::connect((address, 8081)).unwrap();
    stream.set_read_timeout(Some(Duration::from_mins(5))).unwrap();
    stream.write_all(b"GET /healthz HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    assert_has(&answer, " 200 ");
    started.elapsed()
}

/// Measures again and again until the sender is dropped, and returns the worst in seconds.
fn slowest(until: &Receiver<()>, pause: Duration, measure: impl Fn() -> Duration) -> f64 {
    let mut worst = measure();
    while until.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        worst = worst.max(measure());
    }
    worst.as_secs_f64()
}

fn measure(cluster: &Cluster, state: State, jobs: usize) -> Outcome {
    let (process, address) = (cluster.process_id(Program::Operator).unwrap(), cluster.addresses(Program::Operator)[0]);
    let (queues, drifting) = (cluster.watch(CLUSTER_QUEUE), if state == State::Default { "default" } else { "q7" });
    let (passes_before, cpu_before) = (cluster.metric(PASSES).unwrap(), cpu_seconds_of(process));
    let (cpu_seconds, slowest_repair, slowest_health) = std::thread::scope(|scope| {
        let ((repairing, until_repairs), (polling, until_polls)) = (mpsc::channel(), mpsc::channel());
        let repairs = scope.spawn(move || slowest(&until_repairs, PACE, || time_repair(cluster, &queues, drifting)));
        let polls = scope.spawn(move || slowest(&until_polls, Duration::from_millis(100), || time_health(address)));
        load(cluster, state, jobs);
        let cpu_seconds = cpu_seconds_of(process) - cpu_before;
        drop((repairing, polling));
        (cpu_seconds, repairs.join().unwrap(), polls.join().unwrap())
    });
    let mut passes = None;
    // An operator that was too busy for its probe is not scraped until it is ready again.
    eventually("the operator can be scraped", || {
        passes = cluster.metric(PASSES);
        passes.is_some()
    });
    assert_reached(cluster, state);
    let logs = cluster.logs(Program::Operator);
    Outcome {
        cpu_seconds,
        slowest_repair,
        slowest_health,
        lost_leases: logs.matches("lost the lease").count().max(logs.matches("\"leading\"").count().abs_diff(1)),
        passes: passes.unwrap() - passes_before,
        peak_memory: cluster.memory_of_operator("VmHWM"),
    }
}

pub fn jobs() -> usize {
    std::env::var("JOBS").map_or(JOBS, |jobs| jobs.parse().unwrap())
}

/// It must have the queue [`BUSY`].
pub fn with_jobs(cluster: Cluster, jobs: usize) -> Cluster {
    load(&cluster, State::Ordinary, jobs);
    assert_reached(&cluster, State::Ordinary);
    cluster
}

pub fn run(table: &mut Table) {
    let jobs = jobs();
    let all = STATES.map(|(_, name, _)| name).join(" ");
    let asked = std::env::var("STATES").unwrap_or(all.clone());
    let mut baseline = None;
    for asked in asked.split_whitespace() {
        let known = STATES.into_iter().find(|(_, name, _)| *name == asked);
        let (state, name, place) = known.unwrap_or_else(|| panic!("there is no state {asked}; use some of: {all}"));
        eprintln!("backlog, {name}:");
        let cluster = prepare(state);
        let outcome = measure(&cluster, state, jobs);
        let one = |value, unit| Figure::median([value], unit);
        let target = |most| (state != State::Ordinary).then_some(most);

        let (work, cpu) =
            (format!("CPU time with {QUEUES} queues and {jobs} Jobs {place}"), one(outcome.cpu_seconds, "s"));
        match baseline {
            Some(baseline) => table.ratio(&work, cpu, ("in a declared queue", baseline), target(2.0)),
            None => table.limit(&work, cpu, None),
        }
        table.limit("Meanwhile, the slowest repair of a ClusterQueue", one(outcome.slowest_repair, "s"), target(2.0));
        table.limit("The slowest answer of `/healthz`", one(outcome.slowest_health, "s"), target(0.2));
        table.limit("Times that the lease was lost", Figure::count([outcome.lost_leases]), target(0.0));
        table.limit("Passes", one(outcome.passes, ""), None);
        table.limit("Peak memory", one(outcome.peak_memory, "MiB"), None);
        if state == State::Ordinary {
            baseline = Some(cpu);
            asking::measure(table, &cluster, jobs);
        }
    }
}

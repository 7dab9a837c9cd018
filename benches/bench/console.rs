//! Each page of the console with 2,000 ClusterQueues, 10,000 Jobs and a month of runs.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::fleet::{self, NAMESPACES};
use crate::support::*;
use crate::table::{Figure, Table};
use crate::{backlog, record};

const QUEUES: usize = 2000;
const COHORTS: usize = 20;
const DAYS: i64 = 30;
const RUNS_A_DAY: usize = 1000;
const FETCHES: usize = 9;

fn queue(index: usize) -> String {
    if index == 0 { backlog::BUSY.to_owned() } else { format!("q{index}") }
}

/// All Jobs wait in one queue, the worst case for their estimates.
fn prepare(jobs: usize) -> Cluster {
    let cluster = fleet::cluster();
    cluster.install("--set log.level=info");
    let entries = (0..QUEUES).map(|index| {
        let (name, gpu) = (queue(index), if index == 0 { 8 } else { 0 });
        let namespace = if index == 0 { "ml".to_owned() } else { format!("team-{}", index % NAMESPACES) };
        (
            json!({"name": name, "cohort": format!("c{}", index % COHORTS), "quota": {"cpu": 64, "gpu": gpu}}),
            json!({"namespace": namespace, "clusterQueue": name}),
        )
    });
    let (queues, local): (Vec<_>, Vec<_>) = entries.unzip();
    cluster.set_spec(&queueing(&json!({"clusterQueues": queues, "localQueues": local})));
    assert!((0..10).any(|_| becomes_true(|| cluster.status()["phase"] == "Deployed")));
    let today = Timestamp::now().as_second() / 86_400;
    for day in today - DAYS..today {
        let mut runs = record::runs_of(day * 86_400, RUNS_A_DAY);
        for (index, run) in runs.iter_mut().enumerate() {
            (run["queue"], run["flavor"]) = (queue(index % 50 * COHORTS).into(), "".into());
        }
        cluster.backfill(&runs);
    }
    backlog::with_jobs(cluster, jobs)
}

/// As a browser asks, from the first fetch until some after the page is whole.
fn measure(table: &mut Table, name: &str, fetch: impl Fn() -> String, part: &str) {
    let (opened, mut times, mut whole_after, mut sizes) = (Instant::now(), Vec::new(), None, Vec::new());
    while sizes.len() < FETCHES {
        let (started, page) = (Instant::now(), fetch());
        times.push(started.elapsed().as_secs_f64());
        if page.contains(part) {
            whole_after.get_or_insert(opened.elapsed().as_secs_f64());
            sizes.push(f64::from(u32::try_from(page.len()).unwrap()) / 1000.0);
        }
        assert!(opened.elapsed() < Duration::from_mins(3), "{name} lacks {part}: {page}");
        std::thread::sleep(Duration::from_millis(600));
    }
    let slowest = Figure::median(times.iter().copied().reduce(f64::max), "s");
    table.limit(
        &format!("{name} (slowest {slowest}, whole after {})", Figure::median(whole_after, "s")),
        Figure::median(times, "s"),
        Some(0.3),
    );
    table.limit("Its size", Figure::median(sizes, "KB"), Some(500.0));
}

pub fn run(table: &mut Table) {
    let jobs = backlog::jobs();
    let cluster = prepare(jobs);
    let last = format!("/work/ml/job/job-{}", jobs - 1);
    let pages = [
        ("/", "Who holds the GPUs"),
        ("/queues/busy", "GPU-hours per day"),
        ("/cohorts/c0", "in line"),
        ("/work", "in line"),
        ("/work?q=job-9&sort=name", "job-9"),
        (&last, "likely in"),
        ("/usage?by=user&since=30d", "GPU-hours per day"),
        ("/configure/settings", "Add a queue"),
        ("/configure/review", "mean wait"),
        ("/work?state=Ended", "No work matches"),
    ];
    let console = Console::start(&cluster, "");
    console.visit("/configure/settings");
    console.fill(&field("clusterQueues/0/quota/gpu"), "6");
    let tenants = Console::start(&cluster, &format!("{} -n ml", cluster.tenant()));
    // An open page goes on asking.
    for own in [&console, &tenants] {
        own.browser.open("about:blank").unwrap();
    }
    for (who, console, pages) in [("an admin", &console, &pages[..]), ("a tenant", &tenants, &pages[..7])] {
        for (path, part) in pages {
            measure(table, &format!("`{path}` for {who}"), || console.fetch(path), part);
        }
    }

    console.visit("/work?state=Waiting");
    let shown_after = Figure::seconds(|run| {
        let first = console.texts(".work tbody th a").swap_remove(run);
        let started = Instant::now();
        cluster.delete(JOB, &format!("ml/{first}"));
        eventually("the row is gone", || !console.has(&format!("[data-key='Job ml/{first}']")));
        started.elapsed().as_secs_f64()
    });
    table.limit("From deleting a Job until the browser shows it", shown_after, Some(2.0));
}

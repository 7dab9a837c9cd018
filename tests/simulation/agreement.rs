//! Seeded scenarios, played on the real Kueue one arrival or end at a time, against what `wq replay` says of them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::scenario::{Job, Scenario};
use crate::support::*;

/// Kueue looks at waiting work again a second after quota is given back.
const QUIET: Duration = Duration::from_millis(2500);
/// It can evict in circles.
const LONGEST_STEP: Duration = Duration::from_secs(8);
const PLAYS: usize = 3;

/// `name:flavor` of each Job that holds quota.
type Admitted = BTreeSet<String>;

struct Step<'s> {
    job: &'s Job,
    is_arrival: bool,
    expected: Admitted,
}

#[derive(Debug, Default)]
pub struct Score {
    pub steps: usize,
    pub agreed: usize,
    /// With each Job in the same flavor, too.
    pub agreed_on_flavors: usize,
    pub with_waiting_work: usize,
    pub preemptions: usize,
    /// The seeds with a difference.
    pub differing: Vec<u64>,
}

/// The rows of `wq replay -o csv`.
fn simulated(scenarios: &[Scenario], spec: &Value) -> Vec<Value> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Scenario::history(scenarios)).unwrap();
    csv_rows(
        &wq(&format!("replay -f - --offline -o csv --history {}", file.path().display()), addon(spec).to_string()).ok(),
    )
}

fn steps<'s>(scenario: &'s Scenario, runs: &[Value]) -> Vec<Step<'s>> {
    let runs: Vec<_> = runs.iter().filter(|run| scenario.jobs.iter().any(|job| run["name"] == job.name)).collect();
    let mut events = Vec::new();
    for job in &scenario.jobs {
        let end = runs.iter().find(|run| run["name"] == job.name && run["outcome"] == "Succeeded");
        // A replay leaves out what can never fit, where a strict queue would stop for good.
        if end.is_some() || !job.is_in_strict_queue {
            events.push((job.submitted, job, true));
        }
        if let Some(run) = end {
            events.push((second(&run["ended"]), job, false));
        }
    }
    events.sort_by_key(|(at, ..)| *at);
    assert!(events.windows(2).all(|pair| pair[0].0 < pair[1].0), "seed {} has two events at once", scenario.seed);
    let step = |(at, job, is_arrival)| {
        let open = runs.iter().filter(|run| (second(&run["started"])..second(&run["ended"])).contains(&at));
        Step {
            job,
            is_arrival,
            expected: open.map(|run| format!("{}:{}", run["name"].text(), run["flavor"].text())).collect(),
        }
    };
    events.into_iter().map(step).collect()
}

/// By the name of its Job, what each Workload has been admitted to. It waits for Kueue to have exactly these Jobs, and to settle.
fn settled(cluster: &Cluster, changes: &sandbox::Watch, jobs: &BTreeSet<&str>) -> BTreeMap<String, Option<String>> {
    let mut state = BTreeMap::new();
    eventually("Kueue has seen each arrival and end", || {
        let started = Instant::now();
        while changes.recv_timeout(QUIET).is_ok() && started.elapsed() < LONGEST_STEP {}
        let entry = |workload: &Value| {
            let flavor = workload["status"]["admission"]["podSetAssignments"][0]["flavors"][GPU].as_str();
            (workload["metadata"]["ownerReferences"][0]["name"].text().to_owned(), flavor.map(str::to_owned))
        };
        state = cluster.list(WORKLOAD).iter().map(entry).collect();
        state.keys().eq(jobs)
    });
    state
}

impl Score {
    /// All at once, in step. It prints each scenario that differs.
    pub fn play(&mut self, seeds: impl IntoIterator<Item = u64>, is_fair: bool) {
        let scenarios: Vec<_> = seeds.into_iter().map(|seed| Scenario::new(seed, is_fair)).collect();
        let spec = Scenario::spec(&scenarios, is_fair);
        let runs = simulated(&scenarios, &spec);
        self.preemptions += runs.iter().filter(|run| run["outcome"] == "Preempted").count();
        let scripts: Vec<_> = scenarios.iter().map(|scenario| steps(scenario, &runs)).collect();
        let cluster = Cluster::deployed(&spec);
        let changes = cluster.watch(WORKLOAD);
        let mut jobs = BTreeSet::new();
        let mut logs = vec![Vec::new(); scripts.len()];
        for number in 0..scripts.iter().map(Vec::len).max().unwrap() {
            let due = || scripts.iter().enumerate().filter_map(|(index, script)| Some((index, script.get(number)?)));
            for (_, Step { job, is_arrival, .. }) in due() {
                if *is_arrival {
                    cluster.create(&job.object());
                    jobs.insert(job.name.as_str());
                } else {
                    cluster.delete(JOB, &format!("ml/{}", job.name));
                    jobs.remove(job.name.as_str());
                }
            }
            let state = settled(&cluster, &changes, &jobs);
            for (index, Step { job, is_arrival, expected }) in due() {
                let own = || scenarios[index].jobs.iter().filter_map(|job| state.get_key_value(&job.name));
                let real: Admitted =
                    own().filter_map(|(name, flavor)| Some(format!("{name}:{}", flavor.as_ref()?))).collect();
                self.steps += 1;
                let names = |all: &Admitted| {
                    all.iter().filter_map(|own| Some(own.split_once(':')?.0.to_owned())).collect::<Vec<_>>()
                };
                self.agreed += usize::from(names(&real) == names(expected));
                self.agreed_on_flavors += usize::from(real == *expected);
                self.with_waiting_work += usize::from(own().count() > real.len());
                let instead =
                    if real == *expected { String::new() } else { format!(" DIFFERS: the simulator has {expected:?}") };
                logs[index].push(format!("{}{} {real:?}{instead}", if *is_arrival { '+' } else { '-' }, job.name));
            }
        }
        for (scenario, log) in scenarios.iter().zip(logs).filter(|(_, log)| log.concat().contains("DIFFERS")) {
            eprintln!("Seed {}:\n{}\n{}\n", scenario.seed, scenario.describe(), log.join("\n"));
            self.differing.push(scenario.seed);
        }
    }
}

/// Kueue breaks some ties as its threads happen to run. So a scenario that differs is played again, and must agree throughout once.
fn agrees_on(seeds: [u64; 6], is_fair: bool) {
    let mut score = Score::default();
    score.play(seeds, is_fair);
    assert!(score.with_waiting_work > 50 && score.preemptions > 5, "{score:?}");
    for _ in 1..PLAYS {
        let differing = std::mem::take(&mut score.differing);
        if !differing.is_empty() {
            score.play(differing, is_fair);
        }
    }
    assert!(score.differing.is_empty(), "{score:?}");
}

#[test]
fn it_admits_what_kueue_does() {
    // In seed 3 Kueue evicts in circles, which end by chance.
    agrees_on([0, 1, 2, 6, 9, 28], false);
}

#[test]
fn it_admits_what_kueue_does_with_fair_sharing() {
    agrees_on([102, 103, 104, 105, 106, 107], true);
}

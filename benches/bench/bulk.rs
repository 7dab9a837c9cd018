//! 200 ClusterQueues and 1,000 LocalQueues: making them, changing one, and repairing one.

use std::time::Instant;

use crate::fleet::{self, as_shipped, earliest, raw_chart, seen, time_until_active};
use crate::support::*;
use crate::table::{Figure, RUNS, Table};

const QUEUES: usize = 200;

pub fn run(table: &mut Table) {
    let mut runs: [Vec<f64>; 3] = Default::default();
    let (mut reapplies, mut last) = (Vec::new(), None);
    for _ in 0..RUNS {
        drop(last.take());
        let by_hand = |cluster: Cluster, program: &str| {
            let (apply, install) = raw_chart(&cluster, &fleet::spec(QUEUES, 64));
            let arguments = if program == "helm" { install } else { apply };
            (time_until_active(&cluster, QUEUES, || drop(cluster.run(program, &arguments, "").ok())), cluster)
        };
        let (seconds, cluster) = by_hand(as_shipped(), "kubectl");
        runs[1].push(seconds);
        let (apply, started) = (raw_chart(&cluster, &fleet::spec(QUEUES, 65)).0, Instant::now());
        cluster.kubectl(&apply).ok();
        reapplies.push(started.elapsed().as_secs_f64());
        drop(cluster);

        runs[2].push(by_hand(as_shipped(), "helm").0);

        let cluster = fleet::deployed();
        runs[0].push(time_until_active(&cluster, QUEUES, || fleet::apply_addon(&cluster, &fleet::spec(QUEUES, 64))));
        eprintln!("seconds so far, for the operator, kubectl and Helm: {runs:.1?}");
        last = Some(cluster);
    }
    let [ours, kubectl, helm] = runs.map(|runs| Figure::median(runs, "s"));
    table.ratio("1,200 queues, from apply until all are Active", ours, ("kubectl", kubectl), Some(0.5));
    table.ratio("The same", ours, ("Helm", helm), None);

    let (cluster, reapply) = (&last.unwrap(), Figure::median(reapplies, "s"));
    cluster.await_phase("Deployed");
    let reports = cluster.operator_writes().iter().filter(|write| write.ends_with("/status")).count();
    table.limit("Writes of the status, from installing until then", Figure::count([reports]), None);
    let writes = single_changes(table, cluster, reapply, "");
    table.limit("Writes to Kueue's objects for any of these", writes, Some(1.0));
    table.limit(
        "Writes after a restart, but for the lease",
        Figure::count((0..RUNS).map(|_| restart(cluster))),
        Some(0.0),
    );
    fleet::fill_with_jobs(cluster, 64);
    single_changes(table, cluster, reapply, ", among 10,000 Jobs");
}

/// Returns the most writes that any of them took.
fn single_changes(table: &mut Table, cluster: &Cluster, reapply: Figure, setting: &str) -> Figure {
    cluster.await_phase("Deployed");
    let cpu = |queue: &Value| {
        queue["spec"]["resourceGroups"][0]["flavors"][0]["resources"][0]["nominalQuota"].text().to_owned()
    };
    let mut writes = Vec::new();
    let mut measure = |work: &str, run: &dyn Fn(usize) -> (Instant, Instant)| {
        let seconds = Figure::seconds(|index| {
            let before = cluster.await_rest();
            let (start, end) = run(index);
            cluster.await_rest();
            writes.push(cluster.changes_since(before).len());
            end.duration_since(start).as_secs_f64()
        });
        table.ratio(&format!("{work}{setting}"), seconds, ("kubectl applying the set", reapply), Some(0.02));
    };

    let (addons, queues, local_queues) =
        (cluster.watch(ADDON), cluster.watch(CLUSTER_QUEUE), cluster.watch(LOCAL_QUEUE));
    measure("One quota changed, from stored until its queue has it", &|index| {
        let stored = cluster.apply(&addon(&fleet::spec(QUEUES, 65 + index))).unwrap();
        let start = earliest(&addons, |addon| addon["metadata"]["generation"] == stored["metadata"]["generation"]);
        (start, seen(&queues, |queue| cpu(queue) == (65 + index).to_string()))
    });
    measure("One ClusterQueue edited, until repaired", &|_| {
        cluster.patch(CLUSTER_QUEUE, "q7", &json!({"spec": {"cohortName": "edited"}}));
        let is_in = |cohort: &'static str| {
            move |queue: &Value| queue["metadata"]["name"] == "q7" && queue["spec"]["cohortName"] == cohort
        };
        (earliest(&queues, is_in("edited")), seen(&queues, is_in("c0")))
    });
    for (name, kind, path, watch) in
        [("ClusterQueue", CLUSTER_QUEUE, "q8", &queues), ("LocalQueue", LOCAL_QUEUE, "team-0/q0", &local_queues)]
    {
        measure(&format!("One {name} deleted, until it is back"), &|_| {
            let (old, start) = (cluster.get(kind, path)["metadata"].clone(), Instant::now());
            cluster.delete(kind, path);
            seen(watch, |change| change["deleted"].is_string());
            (
                start,
                seen(watch, |queue| queue["metadata"]["name"] == old["name"] && queue["metadata"]["uid"] != old["uid"]),
            )
        });
    }
    Figure::count(writes)
}

fn restart(cluster: &Cluster) -> usize {
    let before = cluster.await_rest();
    cluster.signal(Program::Operator, None, Signal::KILL);
    std::thread::sleep(std::time::Duration::from_secs(1));
    eventually("it has reported again", || cluster.metric("wq_addon_phase{phase=\"Deployed\"}").is_some());
    cluster.await_rest() - before
}

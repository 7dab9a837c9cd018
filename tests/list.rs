//! `wq list`, and `wq status` for one queue or cohort.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::*;

fn listed(cluster: &Cluster, flags: &str) -> Value {
    cluster.run("wq", &format!("list -o json {flags}"), "").json()["work"].take()
}

#[test]
fn work_is_listed_in_the_order_in_which_kueue_then_admits_it() {
    let strategies = [("loose", "BestEffortFIFO"), ("strict", "StrictFIFO")];
    let all = strategies.map(
        |(name, queueing)| json!({"name": name, "quota": {"gpu": 1}, "queueing": queueing, "preemption": "Never"}),
    );
    let classes = json!([{"name": "low", "value": -5}, {"name": "usual", "value": 0}, {"name": "high", "value": 5}]);
    let cluster = Cluster::deployed(&merged(queues(&json!(all)), &queueing(&json!({"priorityClasses": classes}))));
    for (queue, _) in strategies {
        cluster.submit_running(queue, queue, &json!({GPU: 1}));
        let classes = samples(3, 12, &prop::sample::select(&["low", "usual", "high"][..]));
        for (index, class) in classes.into_iter().enumerate() {
            // Against the order of their names, and with several in one second.
            let name = format!("{queue}-{}", 30 - index);
            cluster.create(&lasting(with_label(gpu_job(&name, queue, 1), PRIORITY_LABEL, class), 0));
            if index % 4 == 3 {
                cluster.await_waiting(&name);
                cluster.await_next_second(&name);
            }
        }
        let mut work = Value::Null;
        eventually("each has its place", || {
            work = listed(&cluster, &format!("-n ml --queue {queue} {}", cluster.tenant()));
            work.items().iter().filter_map(|row| row["place"].as_u64()).eq(1..=12)
        });

        let (jobs, mut started) = (cluster.watch(JOB), vec![queue.to_owned()]);
        cluster.finish(queue);
        eventually("all have started", || {
            for (_, job) in jobs.try_iter().filter(|(_, job)| job["spec"]["suspend"] == false) {
                let name = job["metadata"]["name"].text().to_owned();
                if name.starts_with(queue) && !started.contains(&name) {
                    started.push(name);
                }
            }
            started.len() == 13
        });
        assert_eq!(started, work.each("name"));
    }
}

#[test]
fn the_list_is_filtered_followed_and_piped() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({"integrations": ["batch/job", "deployment"]})));
    let tenant = cluster.tenant();
    assert_eq!(cluster.run("wq", "list -n ml", "").ok(), "There is no work in namespace ml.\n");
    let mut watch = cluster.command("wq").args(["list", "-A", "--watch"]).stdout(Stdio::piped()).spawn().unwrap();
    cluster.submit_running("done", "a", &json!({GPU: 1}));
    cluster.finish("done");
    cluster.create_as(&tenant, &replicated(DEPLOYMENT, "ml/llm", "a", 3, &json!({GPU: 1})));
    cluster.await_started("deployment/llm");
    cluster.create_as(&tenant, &gpu_job("next", "a", 2));
    cluster.submit("large", "a", &json!({GPU: 5}));
    cluster.create(&job("default/lost", "a", &json!({GPU: 1})));
    cluster.await_why("job/next", "Waiting", "QuotaInUse");
    cluster.await_why("job/large", "Stuck", "ExceedsQuota");
    assert_has(&cluster.run("wq", &format!("list -n default {tenant}"), "").ok(), "default, as far as you may see.");

    for (flags, names) in [
        ("-n ml", &["llm", "next", "large"][..]),
        ("-n ml --user tenant", &["llm", "next"]),
        ("-A --user system:serviceaccount:ml:tenant --state waiting", &["next"]),
        ("-n default", &["lost"]),
        ("-A --queue b", &[]),
        ("-A --state Ended", &["done"]),
    ] {
        assert_eq!(listed(&cluster, flags).each("name"), names, "{flags}");
    }
    let next = listed(&cluster, "-n ml --state Waiting")[0].take();
    let expected = json!({"queue": "a", "clusterQueue": "a", "gpu": 2, "priority": 0, "state": "Waiting", "place": 1, "reason": "QuotaInUse"});
    assert!(merged(next.clone(), &expected) == next && next["since"].is_string(), "{next}");

    let table = cluster.run("wq", "list -A", "").ok();
    let cells: Vec<Vec<_>> = table.lines().map(|line| line.split_whitespace().collect()).collect();
    assert!(table.lines().all(|line| line.len() <= 80 && !line.contains('\x1b')), "{table}");
    assert!(cells.len() == 5 && cells.iter().all(|row| row.len() == 10), "{table}");
    assert_eq!(cells[1][..7], ["ml", "deployment/llm", "a", "tenant", "3", "0", "Running"]);
    let mut followed = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(followed.any(|line| line.contains("job/next") && line.ends_with("QuotaInUse")));
    drop(followed);
    cluster.delete(JOB, "ml/next");
    assert!(watch.wait().unwrap().success(), "a reader that has left is no failure");
}

#[test]
fn a_queue_and_a_cohort_show_their_settings_and_work_and_a_change_is_an_event() {
    let team = |name: &str, more: Value| merged(json!({"name": name, "cohort": "c", "quota": {"gpu": 2}}), &more);
    let lender = |gpus: u32| team("a", json!({"quota": {"gpu": gpus}, "lendingLimit": {"gpu": 1}, "reclaim": "Any"}));
    let cluster = Cluster::deployed(&queues(&json!([lender(2), team("b", json!({})), team("old", json!({}))])));
    for queue in ["a", "old"] {
        cluster.submit_running(&format!("in-{queue}"), queue, &json!({GPU: 1}));
    }
    cluster.deploy(&queues(&json!([lender(3), team("b", json!({"hold": true}))])));
    eventually("the Event says what changed", || {
        let described = cluster.kubectl(&format!("describe k8sclusteraddon {NAME}")).ok();
        described.lines().any(|line| line.contains("Changed") && line.contains("2 -> 3"))
    });

    let status = |arguments: &str| cluster.run("wq", &format!("status {arguments}"), "");
    let queue = status("cq/a").ok();
    for part in ["In cohort  c", "Reclaim    Any", "Lends      at most 1 nvidia.com/gpu", "job/in-a"] {
        assert_has(&queue, part);
    }
    let cohort = status(&format!("cohort/c -n ml -o json {}", cluster.tenant())).json();
    assert_eq!((cohort["queues"].each("name"), cohort["work"].items().len()), (vec!["a", "b", "old"], 2));
    let overview = status("").ok();
    for (name, mark) in [("b", "held"), ("old", "draining")] {
        assert!(overview.lines().any(|line| line.trim().starts_with(name) && line.contains(mark)), "{overview}");
    }
    assert!([queue, overview, status("cohort/c").ok()].concat().lines().all(|line| line.len() <= 80));
    assert_has(&status("clusterqueue/odl").stderr, "there is no ClusterQueue odl; did you mean old?");
}

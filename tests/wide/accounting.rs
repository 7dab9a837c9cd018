//! The record against the test's own watch of the Workloads, over seeded runs of many Jobs.

use std::collections::BTreeMap;
use std::time::{Duration, Instant, SystemTime};

use sandbox::Watch;

use crate::support::*;

/// Each with their namespace.
const USERS: [(&str, &str); 3] = [("ada", "ml"), ("bo", "ml"), ("cy", "other")];

/// What a Workload held, from when until when, in Unix seconds.
#[derive(Clone, Debug)]
struct Held {
    /// The work's name starts with its user's.
    work: String,
    queue: String,
    namespace: String,
    gpus: f64,
    since: f64,
    until: f64,
}

fn gpus_held(workload: &Value) -> Option<f64> {
    let status = &workload["status"];
    if status.condition("Finished")["status"] == "True" {
        return None;
    }
    let number = |value: &Value| value.as_f64().or(value.text().parse().ok());
    let set = status["admission"]["podSetAssignments"].items().first()?;
    let (count, wanted) = (number(&set["count"])?, number(&workload["spec"]["podSets"][0]["count"])?);
    let left = (wanted - number(&status["reclaimablePods"][0]["count"]).unwrap_or(0.0)).min(count);
    Some(number(&set["resourceUsage"][GPU]).unwrap() / count * left)
}

/// All work must have ended.
fn measure(changes: &Watch) -> Vec<Held> {
    let (now, clock) =
        (Instant::now(), SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs_f64());
    let (mut open, mut ended) = (BTreeMap::<String, Held>::new(), Vec::new());
    for (seen, workload) in changes.try_iter() {
        let (at, metadata) = (clock - now.duration_since(seen).as_secs_f64(), &workload["metadata"]);
        let uid = workload["deleted"].as_str().unwrap_or(metadata["uid"].text());
        let gpus = gpus_held(&workload);
        if open.get(uid).map(|held| held.gpus) != gpus {
            if let Some(held) = open.remove(uid) {
                ended.push(Held { until: at, ..held });
            }
            if let Some(gpus) = gpus {
                let [work, queue, namespace] = [
                    &metadata["ownerReferences"][0]["name"],
                    &workload["status"]["admission"]["clusterQueue"],
                    &metadata["namespace"],
                ]
                .map(|name| name.text().to_owned());
                open.insert(uid.to_owned(), Held { work, queue, namespace, gpus, since: at, until: at });
            }
        }
    }
    assert!(open.is_empty(), "{open:?}");
    ended
}

fn start() -> (Cluster, Vec<String>) {
    let cluster = Cluster::installed("");
    cluster.create(&object(NAMESPACE, "other", &json!({})));
    for name in ["gpu-2", "gpu-3", "gpu-4"] {
        cluster.create(&node(name, 64));
    }
    let queue = |name: &str| json!({"name": name, "cohort": "c", "quota": {"gpu": 80}, "reclaim": "Any"});
    let local: Vec<_> = ["a", "b"].iter().map(|name| json!({"namespaceSelector": {}, "clusterQueue": name})).collect();
    cluster.deploy(&queueing(&json!({
        "clusterQueues": [merged(queue("a"), &json!({"quota": {"cpu": 1}})), queue("b")],
        "localQueues": local,
        "integrations": ["batch/job", "deployment"],
        "priorityClasses": [{"name": "high", "value": 100}],
    })));
    cluster.ledger();
    let users = USERS.iter().map(|(name, namespace)| cluster.member(name, "edit", namespace)).collect();
    (cluster, users)
}

/// Each user's. Some are urgent, some shrink as their pods finish, and each is deleted as soon as it has finished.
fn seeded_jobs(round: u32, count: usize, seconds: std::ops::Range<u32>) -> Vec<Value> {
    let shapes = (1..=4_u32, seconds, 0..2_usize, 0..10_u8);
    let list = |((user, namespace), seed): (&(&str, &str), u32)| {
        let jobs = samples((round * 3 + seed).into(), count, &shapes).into_iter().enumerate().map(
            |(index, (gpus, seconds, queue, kind))| {
                let plain = lasting(
                    job(&format!("{namespace}/{user}-{round}-{index}"), ["a", "b"][queue], &json!({GPU: gpus})),
                    seconds,
                );
                let job = match kind {
                    0 => with_label(plain, PRIORITY_LABEL, "high"),
                    1 => merged(plain, &json!({"spec": {"parallelism": 2, "completions": 3}})),
                    _ => plain,
                };
                merged(job, &json!({"spec": {"ttlSecondsAfterFinished": 0}}))
            },
        );
        json!({"apiVersion": "v1", "kind": "List", "items": jobs.collect::<Vec<_>>()})
    };
    USERS.iter().zip(0..).map(list).collect()
}

/// On a slow machine the seeded Jobs come too slowly to fill the GPU quota.
fn preempt_once(cluster: &Cluster, ada: &str) {
    let with_cpu = |name: &str| job(name, "a", &json!({GPU: 1, "cpu": 1}));
    let is_running = |name: &str| cluster.get(JOB, name)["status"]["ready"] == 1;
    cluster.create_as(ada, &with_cpu("ml/ada-patient"));
    eventually("the first runs", || is_running("ml/ada-patient"));
    cluster.create_as(ada, &with_label(with_cpu("ml/ada-urgent"), PRIORITY_LABEL, "high"));
    eventually("the second has taken its place", || is_running("ml/ada-urgent"));
    for name in ["ml/ada-patient", "ml/ada-urgent"] {
        cluster.delete(JOB, name);
    }
}

fn await_end(cluster: &Cluster) -> Value {
    let mut left = usize::MAX;
    while left > 0 {
        let before = left;
        eventually("work ends", || {
            left = cluster.list(JOB).len() + cluster.list(WORKLOAD).len();
            left < before
        });
        std::thread::sleep(Duration::from_secs(2));
    }
    let mut history = Value::Null;
    eventually("the record has caught up", || {
        history = cluster.report(&format!("history {LATELY}"));
        history.is_object()
            && !history["runs"].each("outcome").contains(&"Running")
            && cluster.metric("wq_record_lag_seconds") <= Some(2.0)
    });
    cluster.report(&format!("history {LATELY}"))
}

#[test]
fn each_queue_namespace_and_user_is_charged_within_a_hundredth_of_what_was_watched() {
    let (cluster, users) = start();
    let changes = cluster.watch(WORKLOAD);
    preempt_once(&cluster, &users[0]);
    cluster.create_as(&users[0], &replicated(DEPLOYMENT, "ml/ada-model", "a", 3, &json!({GPU: 2})));
    let elastic = parse_yaml(&read("examples/workloads/elastic-job.yaml")).remove(0);
    let renamed = json!({"metadata": {"name": "bo-elastic", "labels": {QUEUE_LABEL: "b", PRIORITY_LABEL: "high"}}});
    cluster.create_as(&users[1], &merged(elastic, &renamed));
    for round in 0..14 {
        for (user, jobs) in users.iter().zip(seeded_jobs(round, 24, 6..16)) {
            cluster.create_as(user, &jobs);
        }
        cluster.patch(JOB, "ml/bo-elastic", &json!({"spec": {"parallelism": 1 + round % 3}}));
        if round % 4 == 1 {
            cluster.kubectl("rollout restart deployment/ada-model -n ml").ok();
        }
        eventually("the backlog is short", || cluster.list(JOB).len() < 90);
        let running = cluster
            .list(JOB)
            .into_iter()
            .filter(|job| job["status"]["active"] == 1 && job["metadata"]["namespace"] == "other");
        for job in running.take(2) {
            cluster.delete(JOB, &path_of(&job));
        }
    }
    cluster.delete(DEPLOYMENT, "ml/ada-model");
    cluster.delete(JOB, "ml/bo-elastic");
    let history = await_end(&cluster);
    for outcome in ["Succeeded", "Preempted", "Resized", "Deleted"] {
        assert!(history["runs"].each("outcome").contains(&outcome), "no run is {outcome}");
    }
    assert!(history["runs"].items().len() > 1000 && history["runs"].each("kind").contains(&"Deployment"));
    assert_eq!(history["gaps"], json!([]));

    let watched = measure(&changes);
    let user_of = |held: &Held| format!("system:serviceaccount:ml:{}", held.work.split('-').next().unwrap());
    for key in ["queue", "namespace", "user"] {
        let value_of = |held: &Held| match key {
            "queue" => held.queue.clone(),
            "namespace" => held.namespace.clone(),
            _ => user_of(held),
        };
        let mut expected = BTreeMap::<String, f64>::new();
        for held in &watched {
            *expected.entry(value_of(held)).or_default() += held.gpus * (held.until - held.since) / 3600.0;
        }
        let report = cluster.report(&format!("usage {LATELY} --by {key}"));
        // A Workload that is admitted just after its Job has gone holds quota for a moment, and is nobody's.
        let is_stray = |row: &Value| row[key].is_null() && row["gpuHours"].as_f64() < Some(0.01);
        let rows: Vec<_> = report["rows"].items().iter().filter(|row| !is_stray(row)).collect();
        assert_eq!(rows.len(), expected.len(), "{report}");
        for row in rows {
            let ratio = row["gpuHours"].as_f64().unwrap() / expected[row[key].text()];
            eprintln!("{key} {}: {ratio:.4} of what was watched", row[key]);
            assert!((0.99..=1.01).contains(&ratio), "{row} against {expected:?}");
        }
    }
}

#[test]
fn through_fifty_kills_no_run_counts_twice_and_what_is_missed_lies_in_a_gap() {
    /// The record has whole seconds, and the test's watch has its own delay.
    const SLACK: f64 = 3.0;
    let (mut cluster, users) = start();
    let changes = cluster.watch(WORKLOAD);
    for (round, pause) in (0..).zip(samples(50, 50, &(0..4000_u64))) {
        let starts = |cluster: &Cluster| cluster.logs(Program::Operator).matches("\"leading\"").count();
        let (user, before) = (round as usize % users.len(), starts(&cluster));
        cluster.create_as(&users[user], &seeded_jobs(round, 3, 1..12)[user]);
        std::thread::sleep(Duration::from_millis(pause));
        assert_eq!(cluster.signal(Program::Operator, None, Signal::KILL), 1);
        eventually("it leads again", || starts(&cluster) > before);
    }
    cluster.submit_running("ada-across", "a", &json!({GPU: 1}));
    await_only(&cluster, "ada-across");
    cluster.restart_api_server().unwrap();
    cluster.await_kueue();
    cluster.delete(JOB, "ml/ada-across");
    let history = await_end(&cluster);

    let stretch = |since: &Value, until: &Value| {
        [since, until].map(|time| f64::from(i32::try_from(second(time) - 1_700_000_000).unwrap()) + 1.7e9)
    };
    let gaps: Vec<_> = history["gaps"].items().iter().map(|gap| stretch(&gap["since"], &gap["until"])).collect();
    let mut works = BTreeMap::<&str, (Vec<[f64; 2]>, Vec<[f64; 2]>)>::new();
    let watched = measure(&changes);
    for held in &watched {
        works.entry(&held.work).or_default().0.push([held.since, held.until]);
    }
    for run in history["runs"].items() {
        works.entry(run["name"].text()).or_default().1.push(stretch(&run["started"], &run["ended"]));
    }
    assert!(works.len() > 150 && history["runs"].items().len() > 75 && gaps.len() > 10, "{history}");
    let is_near = |stretches: &[[f64; 2]], at: f64| {
        stretches.iter().any(|[since, until]| (since - SLACK..=until + SLACK).contains(&at))
    };
    let moments = |[since, until]: [f64; 2]| {
        (0..).map(move |step| since + f64::from(step) / 2.0).take_while(move |at| *at <= until)
    };
    for (work, (held, recorded)) in &works {
        assert!(recorded.windows(2).all(|pair| pair[0][1] <= pair[1][0]), "{work} counts twice: {recorded:?}");
        assert!(
            recorded.iter().copied().flat_map(moments).all(|at| is_near(held, at)),
            "{work}: {recorded:?} is not {held:?}"
        );
        let is_accounted_for = |at| is_near(recorded, at) || is_near(&gaps, at);
        assert!(
            held.iter().copied().flat_map(moments).all(is_accounted_for),
            "{work}: {held:?} is not {recorded:?} or {gaps:?}"
        );
    }
    let total = cluster.report(&format!("usage {LATELY}"))["total"]["runs"].take();
    assert_eq!(total, history["runs"].items().len(), "the totals have each run once");
}

/// The test's own watch does not see what is deleted while the API server restarts.
fn await_only(cluster: &Cluster, name: &str) {
    eventually("the other work has ended", || cluster.names(JOB) == [name] && cluster.list(WORKLOAD).len() == 1);
}

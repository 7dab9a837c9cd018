//! `estimatedStart`, and a replay of the operator's own record, against what then happens.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::support::*;

/// What Kueue may take, on a busy machine, to stop one Job and start the next.
const HANDOVER: i64 = 4;

fn now() -> i64 {
    Timestamp::now().as_second()
}

fn with_limit(job: Value, seconds: u32) -> Value {
    with_label(job, TIME_LIMIT, &seconds.to_string())
}

/// One lets work pass and takes back what it has lent, and the other is strict.
fn two_queues() -> Value {
    let a = json!({"name": "a", "cohort": "c", "quota": {"gpu": 5}, "reclaim": "Any"});
    let b = json!({"name": "b", "cohort": "c", "quota": {"gpu": 3}, "queueing": "StrictFIFO"});
    merged(queues(&json!([a, b])), &queueing(&json!({"priorityClasses": [{"name": "high", "value": 100}]})))
}

impl Cluster {
    /// Once `wq why` gives this reason, and an estimate with this in its basis.
    #[track_caller]
    fn await_estimate(&self, arguments: &str, reason: &str, basis: &str) -> Value {
        let mut start = Value::Null;
        let has_it = becomes_true(|| {
            start = self.await_answer(&format!("{arguments} -n ml"), "Waiting", reason)["estimatedStart"].take();
            start["basis"].text().contains(basis)
        });
        assert!(has_it, "{start}");
        start
    }

    fn admitted_at(&self, name: &str) -> i64 {
        second(&self.workload(name)["status"].condition("Admitted")["lastTransitionTime"])
    }
}

#[test]
fn no_job_starts_after_its_latest_whether_the_others_end_early_or_time_out() {
    let cluster = Cluster::deployed(&two_queues());
    let jobs = samples(5, 16, &(1..=4_u32, 0..2_usize, 8..14_u32, 2..18_u32, 0..5));
    for (index, (gpus, queue, limit, seconds, urgency)) in jobs.iter().copied().enumerate() {
        let job = with_limit(lasting(gpu_job(&format!("j{index}"), ["a", "b"][queue], gpus), seconds), limit);
        cluster.create(&if urgency == 0 { with_label(job, PRIORITY_LABEL, "high") } else { job });
    }
    let (mut promises, mut rows) = (Vec::new(), Value::Null);
    eventually("wq has them all", || {
        rows = cluster.report("list -n ml")["work"].take();
        cluster.list(WORKLOAD).len() == jobs.len() && rows.items().iter().all(|row| !row["gpu"].is_null())
    });
    let deadline = now() + 300;
    while !rows.items().iter().all(|row| row["state"] == "Ended") {
        assert!(now() < deadline, "{rows}");
        let asked = now();
        rows = cluster.report("list -n ml")["work"].take();
        let told = rows.items().iter().filter(|row| row["estimatedStart"]["latest"].is_string());
        promises.extend(told.map(|row| (row["name"].clone(), asked, second(&row["estimatedStart"]["latest"]))));
        std::thread::sleep(std::time::Duration::from_secs(1));
    }
    for index in 0..jobs.len() {
        cluster.await_run(&format!("j{index}"), "Succeeded TimedOut");
    }

    let runs = cluster.report(&format!("history {LATELY}"))["runs"].take();
    let starts: Vec<_> = runs.items().iter().map(|run| (&run["name"], second(&run["started"]))).collect();
    let margins = promises.iter().filter_map(|(name, asked, latest)| {
        let start = starts.iter().find(|(own, at)| *own == name && at >= asked)?.1;
        // Jobs that start within a few seconds of each other are of one handover.
        let between = starts.iter().map(|(_, at)| *at).filter(|at| (*asked..=start).contains(at));
        let handovers = between.map(|at| at / HANDOVER).collect::<BTreeSet<_>>().len().min(3);
        // How late Kueue is in stopping a Job at its limit is known, however busy the machine.
        let ended = runs.items().iter().filter(|run| (*asked..=start).contains(&second(&run["ended"])));
        let limit = |run: &Value| i64::from(jobs[run["name"].text()[1..].parse::<usize>().unwrap()].2);
        let overrun = ended.map(|run| second(&run["ended"]) - second(&run["started"]) - limit(run)).fold(0, i64::max);
        assert!(
            start - overrun <= latest + HANDOVER * i64::try_from(handovers).unwrap(),
            "{name} started at {start}, after {latest}: {runs}"
        );
        Some(latest - start)
    });
    let margins: Vec<_> = margins.collect();
    eprintln!("{} estimates; the closest was {:?} s after the start", margins.len(), margins.iter().min());
    assert!(margins.len() > 50 && margins.iter().any(|margin| *margin < 10), "{margins:?}");
    assert!(runs.each("outcome").contains(&"TimedOut"));
}

#[test]
fn a_tenant_hears_when_and_on_what_that_rests_with_or_without_the_operator() {
    let cluster = Cluster::deployed(&limited(&json!({"namespaceSelector": {}})));
    let tenant = cluster.tenant();
    cluster.submit_running("endless", "a", &json!({GPU: 8}));
    cluster.create(&with_limit(gpu_job("train-1", "a", 8), 7200));
    let unknown = cluster.await_estimate("job/train-1", "QuotaInUse", "work in its way has no time limit");
    assert_eq!((&unknown["likely"], &unknown["latest"]), (&Value::Null, &Value::Null));
    assert!(!cluster.run("wq", "list -n ml", "").ok().contains("START"));

    cluster.delete(JOB, "ml/endless");
    cluster.await_running("train-1");
    cluster.create(&with_limit(gpu_job("train-2", "a", 8), 3600));
    let (started, asker) = (cluster.admitted_at("train-1"), format!("job/train-2 {tenant}"));
    let by_limit = cluster.await_estimate(&asker, "QuotaInUse", "No likely time: too few runs");
    assert_eq!((&by_limit["likely"], second(&by_limit["latest"])), (&Value::Null, started + 7200));
    assert_has(by_limit["basis"].text(), "nothing more urgent arrives");
    assert_eq!(cluster.report("why job/train-1 -n ml")["estimatedStart"], Value::Null);

    let past = (0..20).map(|day| {
        let start = now() - (21 - day) * 86_400;
        json!({"submitted": start, "started": start, "ended": start + 1800, "outcome": "Succeeded", "queue": "a", "gpu": 8, "name": "secret"})
    });
    cluster.backfill(&past.collect::<Vec<_>>());
    let learnt = cluster.await_estimate(&asker, "QuotaInUse", "past runs of like work");
    assert_eq!((second(&learnt["likely"]), &learnt["latest"]), (started + 1800, &by_limit["latest"]));
    let told = cluster.run("wq", &format!("why -n ml {asker}"), "").ok().replace('\n', " ");
    assert!(
        told.contains("Start: likely in 2") && told.contains("at the latest in 1h5") && !told.contains("secret"),
        "{told}"
    );
    let table = cluster.run("wq", &format!("list -n ml {tenant}"), "").ok();
    assert!(table.lines().next().unwrap().ends_with("START") && table.contains("QuotaInUse 2"), "{table}");

    let draft =
        cluster.run("wq", &format!("why -f - -o json {tenant}"), &gpu_job("train-3", "a", 1).to_string()).json();
    let times = ["likely", "latest"].map(|key| second(&draft["estimatedStart"][key]) - started);
    assert!((3600..4200).contains(&times[0]) && times[1] == 7200 + 3600, "{draft}");

    cluster.take_operator_down();
    assert_eq!(cluster.report("why job/train-2 -n ml")["estimatedStart"], learnt);
    assert_eq!(cluster.report(&format!("why -n ml {asker}"))["estimatedStart"], Value::Null);
}

#[test]
fn caps_windows_and_budgets_have_a_say_and_what_is_not_simulated_gets_no_time() {
    let opens = Timestamp::from_second(now() + 5000).unwrap();
    let cluster = Cluster::deployed(&queues(&json!([
        {"name": "capped", "quota": {"gpu": 2, "jobs": 1}, "runTime": {"default": "1h"}},
        {"name": "later", "quota": {"gpu": 1}, "windows": [{"from": opens, "quota": {"gpu": 2}}]},
        {"name": "poor", "quota": {"gpu": 1}, "budget": {"gpuHours": "0.0001", "per": "Month"}},
        {"name": "by-use", "quota": {"gpu": 1}, "kueueSpec": {"admissionScope": {"admissionMode": "UsageBasedAdmissionFairSharing"}}},
    ])));
    for queue in ["capped", "poor", "by-use"] {
        cluster.submit_running(&format!("{queue}-1"), queue, &json!({GPU: 1}));
    }
    cluster.finish("poor-1");
    for (queue, gpus) in [("capped", 1), ("later", 2), ("poor", 1), ("by-use", 1)] {
        cluster.submit(&format!("{queue}-2"), queue, &json!({GPU: gpus}));
    }
    let latest = |name: &str, reason: &str| {
        second(&cluster.await_estimate(&format!("job/{name}-2"), reason, "Latest holds")["latest"])
    };
    assert_eq!(latest("capped", "JobCapReached"), cluster.admitted_at("capped-1") + 3600);
    assert_eq!(latest("later", "AwaitingWindow"), opens.as_second());
    let next_month =
        Timestamp::now().in_tz("UTC").unwrap().last_of_month().unwrap().tomorrow().unwrap().start_of_day().unwrap();
    assert_eq!(latest("poor", "BudgetSpent"), next_month.timestamp().as_second());
    let none =
        cluster.await_estimate("job/by-use-2", "QuotaInUse", "no estimate, since it depends on ordering by past usage");
    assert_eq!(none["latest"], Value::Null);
}

#[test]
fn replaying_the_record_on_the_spec_in_force_gives_back_its_waits() {
    let spec = two_queues();
    let cluster = Cluster::deployed(&spec);
    let jobs = samples(9, 36, &(1..=3_u32, 0..2_usize, 8..20_u32));
    for (index, (gpus, queue, seconds)) in jobs.iter().copied().enumerate() {
        cluster.create(&lasting(gpu_job(&format!("j{index}"), ["a", "b"][queue], gpus), seconds));
        std::thread::sleep(std::time::Duration::from_secs(2));
    }
    for index in 0..jobs.len() {
        cluster.await_run(&format!("j{index}"), "Succeeded");
    }

    let replay = |format: &str| cluster.run("wq", &format!("replay -f - -o {format}"), &addon(&spec).to_string());
    let report = replay("json").json();
    for (recorded, replayed) in report["recorded"]["queues"].items().iter().zip(report["proposed"]["queues"].items()) {
        eprintln!("recorded {recorded}\nreplayed {replayed}");
        assert_eq!((&recorded["runs"], &replayed["neverFit"]), (&replayed["runs"], &json!(0)));
    }
    let last_starts = |file: String| -> BTreeMap<_, _> {
        let waits = |run: &Value| (run["name"].text().to_owned(), second(&run["started"]) - second(&run["submitted"]));
        csv_rows(&file).iter().map(waits).collect()
    };
    let [recorded, replayed] =
        [cluster.run("wq", &format!("history {LATELY} -o csv"), "").ok(), replay("csv").ok()].map(last_starts);
    let mut errors: Vec<_> = recorded.iter().map(|(name, wait)| (wait - replayed[name]).abs()).collect();
    errors.sort_unstable();
    let [all, again] = [&recorded, &replayed].map(|waits| waits.values().sum::<i64>());
    eprintln!("{all} s of waiting came back as {again} s; each Job's is off by {errors:?}");
    assert!(all > 200 && (all - again).abs() * 4 < all && errors[errors.len() / 2] <= 15, "{recorded:?} {replayed:?}");
}

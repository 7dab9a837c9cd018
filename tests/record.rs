//! The record of runs: what gets into it, who may read it, and what it survives.

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};

use crate::support::*;

fn priced(price: f64) -> Value {
    let local = json!([{"namespace": "ml", "clusterQueue": "a"}, {"namespace": "other", "clusterQueue": "a"}]);
    let queues = json!([{"name": "a", "cohort": "c", "quota": {"gpu": 8}}]);
    queueing(&json!({"clusterQueues": queues, "localQueues": local, "gpuHourlyPrice": price}))
}

fn start(values: &str) -> Cluster {
    let cluster = Cluster::installed(values);
    cluster.create(&object(NAMESPACE, "other", &json!({})));
    cluster.deploy(&priced(3600.0));
    cluster.ledger();
    cluster
}

fn days_ago(days: i64) -> Date {
    Timestamp::now().to_zoned(jiff::tz::TimeZone::UTC).date() - days.days()
}

/// Two GPUs from 10:00 until 11:00, as the ledger keeps it.
fn past_run(date: Date, name: &str) -> Value {
    let started = date.at(10, 0, 0, 0).in_tz("UTC").unwrap().timestamp().as_second();
    json!({"submitted": started, "started": started, "ended": started + 3600, "queue": "a", "gpu": 2, "namespace": "ml", "kind": "Job", "name": name})
}

#[test]
fn a_job_of_two_seconds_is_counted_and_the_record_outlives_the_addon_and_the_operator() {
    let cluster = start("").with_patient_webhooks();
    let brief = merged(lasting(gpu_job("brief", "a", 3), 2), &json!({"spec": {"ttlSecondsAfterFinished": 0}}));
    cluster.create_as(&cluster.tenant(), &brief);
    cluster.await_gone(JOB, "ml/brief");
    let run = cluster.await_run("brief", "Succeeded or Deleted");
    let expected = json!({"queue": "a", "cohort": "c", "gpu": 3.0, "kind": "Job", "user": "system:serviceaccount:ml:tenant", "flavor": "wq-gpu", "pods": 1});
    assert_eq!(merged(run.clone(), &expected), run);
    let seconds = second(&run["ended"]) - second(&run["started"]);
    assert!(seconds >= 2, "{run}");

    cluster.submit_running("long", "a", &json!({GPU: 1}));
    cluster.await_run("long", "Running");
    cluster.deploy(&priced(1.0));
    let writes = cluster.record_writes();
    let hours = || cluster.report(&format!("usage {LATELY}"))["total"]["gpuHours"].as_f64();
    let before = hours();
    throughout(8, "nothing is written while work merely runs", || cluster.record_writes() == writes);
    assert!(
        hours() > before && cluster.metric("wq_gpu_seconds_total{cluster_queue=\"a\",flavor=\"wq-gpu\"}") >= Some(12.0)
    );
    cluster.delete(JOB, "ml/long");
    assert_eq!(cluster.await_run("long", "Deleted")["price"], 3600.0, "it keeps the price that it started with");

    let rows = cluster.report(&format!("usage {LATELY} --by user"))["rows"].take();
    let own = rows.items().iter().find(|row| row["user"] == expected["user"]).unwrap();
    assert_eq!(
        (own["cost"].as_f64().unwrap().round().to_string(), &own["runs"]),
        ((3 * seconds).to_string(), &json!(1))
    );
    cluster.delete(ADDON, NAME);
    cluster.await_gone(ADDON, NAME);
    cluster.helm(&format!("uninstall {NAME} --wait")).ok();
    assert_eq!(cluster.report(&format!("usage {LATELY} --by user"))["rows"], rows);
    eventually("the time since then is a gap", || {
        let report = cluster.report(&format!("usage {LATELY}"));
        report["gaps"].items().last().is_some_and(|gap| second(&report["until"]) - second(&gap["until"]) <= 1)
    });
}

#[test]
fn a_tenant_sees_their_own_runs_and_the_rest_as_sums_by_queue() {
    let cluster = start("");
    cluster.create_as(&cluster.tenant(), &lasting(gpu_job("own", "a", 1), 1));
    cluster.create_as(
        &cluster.member("stranger", "edit", "other"),
        &lasting(job("other/secret", "a", &json!({GPU: 2})), 1),
    );
    for name in ["own", "secret"] {
        cluster.await_run(name, "Succeeded");
    }
    let viewer = format!("{LATELY} -n ml {}", cluster.member("viewer", "view", "ml"));
    let usage = cluster.report(&format!("usage --by queue,namespace,user {viewer}"));
    let mut namespaces = usage["rows"].each("namespace");
    namespaces.sort_unstable();
    assert_eq!(namespaces, ["(others)", "ml"]);
    assert_eq!(usage["total"], cluster.report(&format!("usage {LATELY}"))["total"]);
    let history = cluster.report(&format!("history {viewer}"));
    assert_eq!(history["runs"].each("name"), ["own"]);
    assert!(!format!("{usage}{history}").contains("stranger"));
    assert_has(&cluster.run("wq", &format!("usage {viewer} -n other"), "").stderr.to_lowercase(), "namespace");

    let reader = cluster.reader();
    eventually("a reader sees all", || {
        cluster.report(&format!("history {LATELY} {reader}"))["runs"].items().len() == 2
    });

    let csv = cluster.run("wq", &format!("history {LATELY} -o csv"), "").ok();
    let from_file = wq("usage --history - --by queue,user -o json", &csv).json();
    assert_eq!(
        from_file["rows"].each("user"),
        cluster.report(&format!("usage {LATELY} --by queue,user"))["rows"].each("user")
    );
    assert_eq!(from_file["total"]["gpuHours"], usage["total"]["gpuHours"]);
}

#[test]
fn a_damaged_day_is_reported_and_hides_no_other_and_old_runs_make_way() {
    let seconds_of_day = || Timestamp::now().as_second() % 86_400;
    // Its days must not shift while it runs.
    while seconds_of_day() > 86_400 - 600 {
        std::thread::sleep(std::time::Duration::from_secs(1));
    }
    let cluster = start("--set historySizeMiB=1");
    cluster.backfill(&[401, 3, 2, 1].map(|days| past_run(days_ago(days), "past")));
    let by_day = || cluster.report("usage --since 500d --by day");
    assert_eq!(by_day()["rows"].each("day"), [3, 2, 1].map(|days| days_ago(days).to_string()));
    let half = cluster.report(&format!("usage --since {0}T10:30:00Z --until {1}T10:15:00Z", days_ago(3), days_ago(1)));
    assert_eq!(
        (&half["total"]["gpuHours"], &half["total"]["runs"], &half["rounded"]),
        (&json!(3.5), &json!(3), &json!(false))
    );

    let damaged = format!("{RECORD}-day-{}", days_ago(2));
    cluster.patch(CONFIG_MAP, &damaged, &json!({"binaryData": {"record.json.gz": "bm90IGd6aXA="}}));
    let assert_reported = |days: usize| {
        let report = by_day();
        assert_eq!((report["rows"].items().len(), report["gaps"].each("reason")), (days, vec!["Damaged"]), "{report}");
        assert_eq!(report["gaps"][0]["since"], format!("{}T00:00:00Z", days_ago(2)));
    };
    assert_reported(2);
    assert_has(&cluster.run("wq", "usage --since 9d", "").ok(), "The record is damaged for 1d0h from");

    // Names that do not compress fill the mebibyte.
    let mut names = samples(7, 24_000, &prop::array::uniform3(prop::num::u128::ANY)).into_iter();
    for _ in 0..3 {
        let runs = names.by_ref().take(8000).map(|[a, b, c]| past_run(days_ago(2), &format!("{a:x}{b:x}{c:x}")));
        cluster.backfill(&runs.collect::<Vec<_>>());
    }
    assert_reported(3);
    assert_eq!(cluster.get(CONFIG_MAP, &damaged)["binaryData"]["damaged"], "bm90IGd6aXA=");
    cluster.await_gone(CONFIG_MAP, &format!("{RECORD}-runs-000000"));
    let rounded = cluster.report(&format!("usage --since {}T10:30:00Z", days_ago(3)));
    assert_eq!((&rounded["total"]["runs"], &rounded["rounded"]), (&json!(24_002), &json!(true)));

    let history = || cluster.report(&format!("history --since {0}T10:00:00Z --until {0}T10:00:01Z", days_ago(2)));
    assert_eq!(history()["gaps"], json!([]));
    cluster.delete(CONFIG_MAP, &format!("{RECORD}-runs-000010"));
    assert_eq!(history()["gaps"].each("reason"), ["Damaged"]);

    cluster.backfill(&vec![past_run(days_ago(0), "today"); 200]);
    cluster.patch(CONFIG_MAP, RECORD, &json!({"binaryData": {"record.json.gz": ""}}));
    cluster.submit_running("after", "a", &json!({GPU: 1}));
    cluster.await_run("after", "Running");
    assert_eq!(by_day()["rows"].items().len(), 4, "a damaged ledger hides no day");
    cluster.deploy(&limited(&json!({"budget": {"gpuHours": 400, "per": "Day"}})));
    eventually("nor does it refund a budget", || cluster.events(NAME).contains(&"BudgetSpent".to_owned()));
}

#[test]
fn failing_to_record_stops_no_repair_and_is_made_up_for() {
    let cluster = start("");
    let offender = object(CONFIG_MAP, &format!("{RECORD}-probe"), &json!({}));
    cluster.enforce(
        "no-record",
        "configmaps",
        "!object.metadata.name.startsWith('workload-queueing-record')",
        &offender,
    );
    cluster.submit_running("unrecorded", "a", &json!({GPU: 1}));
    cluster.delete(JOB, "ml/unrecorded");
    eventually("it says so", || cluster.logs(Program::Operator).contains("the record of runs is not written"));
    cluster.delete(LOCAL_QUEUE, "other/a");
    eventually("it is repaired", || cluster.has(LOCAL_QUEUE, "other/a"));
    cluster.deploy(&priced(2.0));
    eventually("the lag shows", || cluster.metric("wq_record_lag_seconds") > Some(5.0));
    cluster.delete(POLICY_BINDING, "no-record");
    cluster.await_run("unrecorded", "Deleted");
    assert_eq!(cluster.report(&format!("usage {LATELY}"))["gaps"], json!([]));
}

#[test]
fn a_copy_that_takes_over_leaves_no_gap() {
    let cluster = start("");
    cluster.submit_running("across", "a", &json!({GPU: 1}));
    cluster.await_run("across", "Running");
    // Installing Kueue breaks each copy's watch at a moment of its own, so the second copy comes after that.
    cluster.install("--set replicas=2");
    let lease = || cluster.get(LEASE, OPERATOR);
    let leader = || lease()["spec"]["holderIdentity"].take();
    let joined = Timestamp::now().as_second();
    eventually("the leader has recorded all that the other has not seen", || {
        lease()["metadata"]["annotations"]["platform.astropulse.io/recorded-until"].text().parse::<i64>().unwrap()
            > joined + 2
    });
    let first = leader();
    assert_eq!(cluster.signal(Program::Operator, first.as_str(), Signal::STOP), 1);
    cluster.submit_running("between", "a", &json!({GPU: 1}));
    cluster.delete(JOB, "ml/between");
    cluster.await_run("between", "Deleted");
    assert_ne!(leader(), first);
    cluster.signal(Program::Operator, first.as_str(), Signal::CONT);
    cluster.finish("across");
    cluster.await_run("across", "Succeeded");
    let history = cluster.report(&format!("history {LATELY}"));
    assert_eq!((history["runs"].each("name"), &history["gaps"]), (vec!["across", "between"], &json!([])));
}

#[test]
fn a_period_from_before_a_change_of_zone_is_rounded_to_days() {
    let cluster = start("");
    cluster.backfill(&[3, 2].map(|days| past_run(days_ago(days), "past")));
    cluster.deploy(&merged(priced(1.0), &queueing(&json!({"timeZone": "Asia/Tokyo"}))));
    let report = || cluster.report(&format!("usage --since {}T10:30:00Z --by day,day", days_ago(3)));
    eventually("the record has the zone", || report()["timeZone"] == "Asia/Tokyo");
    let report = report();
    assert_eq!(
        (&report["rounded"], &report["total"]["gpuHours"], &report["by"]),
        (&json!(true), &json!(4.0), &json!(["day"]))
    );
}

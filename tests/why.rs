//! How causes reach people: `wq why`, the Events and `wq status`. Each cause by itself is in `causes`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::*;

#[test]
fn work_that_can_never_start_is_told_why_once() {
    let cluster = Cluster::installed("--set excludedNamespaces={default}");
    let shared = |name: &str| json!({"name": name, "cohort": "c", "quota": {"gpu": 2}});
    cluster.deploy(&queues(&json!([shared("training"), shared("lender")])));
    cluster.create(&object(LOCAL_QUEUE, "ml/orphan", &json!({"spec": {"clusterQueue": "gone"}})));
    let one = json!({GPU: 1});
    let cases = [
        (job("ml/typo", "traning", &one), "QueueNotFound", "Did you mean training? It has lender, orphan and training"),
        (
            replicated(STATEFUL_SET, "ml/set", "training", 0, &one),
            "IntegrationDisabled",
            "statefulset is not among the add-on's integrations",
        ),
        (pod("ml/bare", "training", &json!({})), "IntegrationDisabled", "pod is not among"),
        (
            gpu_job("large", "training", 5),
            "ExceedsQuota",
            "It needs 5 nvidia.com/gpu, and ClusterQueue training can never give more than 4, even by borrowing",
        ),
        (
            job("ml/exotic", "training", &json!({"example.com/fpga": 1})),
            "ResourceNotCovered",
            "It asks for example.com/fpga",
        ),
        (job("ml/orphaned", "orphan", &one), "QueueInactive", "LocalQueue ml/orphan is not active"),
        (
            with_label(job("ml/classy", "training", &one), PRIORITY_LABEL, "vip"),
            "PriorityClassNotFound",
            "names \"vip\", which is no priority class",
        ),
    ];
    for (work, ..) in &cases {
        cluster.create(work);
    }
    cluster.create(&job("default/excluded", "training", &one));
    for (work, reason, part) in &cases {
        assert_has(
            &cluster.await_stuck(&format!("{}/{}", work["kind"].text(), work["metadata"]["name"].text()), reason),
            part,
        );
    }
    eventually("the excluded Job is told", || cluster.events("excluded") == ["NamespaceNotQueued"]);
    cluster.await_why(
        &format!("workload/{}", cluster.workload("large")["metadata"]["name"].text()),
        "Stuck",
        "ExceedsQuota",
    );
    assert_eq!(cluster.run("wq", "status -o json", "").json()["stuck"].items().len(), cases.len() + 1);

    let writes = cluster.await_rest();
    cluster.restart_operator();
    throughout(6, "no Event is sent again", || cluster.operator_writes().len() == writes);
    assert_has(&cluster.run("wq", "why job/larg -n ml", "").stderr, "there is no Job ml/larg; did you mean large?");
}

#[test]
fn work_that_waits_its_turn_is_told_what_is_short_and_who_holds_it() {
    let shared = |name: &str, gpus: u32| json!({"name": name, "cohort": "gpus", "quota": {"gpu": gpus}});
    let cluster = Cluster::deployed(&queues(&json!([shared("a", 4), shared("b", 4)])));
    let mut watch = cluster.command("wq").args(["status", "--watch"]).stdout(Stdio::piped()).spawn().unwrap();
    cluster.submit_running("borrower", "b", &json!({GPU: 7}));
    cluster.submit_waiting("lender", "a", &json!({GPU: 2}));
    assert_has(
        &cluster.await_why("job/lender", "Waiting", "QuotaLent"),
        "has lent out: Job ml/borrower in queue b holds 7. It is first in line.",
    );
    cluster.submit_waiting("first", "b", &json!({GPU: 2}));
    cluster.submit_waiting("second", "b", &json!({GPU: 3}));
    assert_has(
        &cluster.await_why("job/second", "Waiting", "QuotaInUse"),
        "It needs 3 nvidia.com/gpu, and ClusterQueue b uses 7 with a quota of 4, and its cohort has 1 more for it: Job ml/borrower holds 7. It is number 2 in line, after Job ml/first.",
    );

    let table = cluster.run("wq", "status", "").ok();
    let row = "  b            gpu      [#####+++++]         7/4        3      1      2 ";
    assert_has(&table, row);
    assert!(table.lines().all(|line| line.len() <= 80 && !line.contains('\x1b')), "{table}");
    assert!(BufReader::new(watch.stdout.take().unwrap()).lines().any(|line| line.unwrap().starts_with(row)));
    watch.kill().and_then(|()| watch.wait()).unwrap();
    cluster.kubectl("delete jobs --all -n ml").ok();

    cluster.deploy(&merged(one_queue(16, &json!({})), &queueing(&json!({"gpuCapacity": 16}))));
    cluster.submit("too-wide", "a", &json!({GPU: 12}));
    assert_has(&cluster.await_why("job/too-wide", "Waiting", "Unschedulable"), "Insufficient nvidia.com/gpu");
    cluster.create(&object(PRIORITY_CLASS, "high", &json!({"value": 1000})));
    cluster.create(&with_pods(gpu_job("urgent", "a", 8), &json!({"priorityClassName": "high"})));
    assert_has(
        &cluster.await_why("job/too-wide", "Waiting", "Preempted"),
        "It was preempted to make room for Job ml/urgent.",
    );
    cluster.await_running("urgent");
    let pod = cluster.pods_labelled("job-name", "urgent").remove(0);
    cluster.await_why(&format!("pod/{}", pod["metadata"]["name"].text()), "NotWaiting", "Admitted");
    cluster.finish("urgent");
    cluster.await_why("job/urgent", "NotWaiting", "Finished");
}

#[test]
fn an_event_that_expires_while_its_cause_holds_is_sent_again() {
    let cluster = Cluster::deployed(&one_queue(2, &json!({})));
    let tenant = cluster.tenant();
    cluster.submit("large", "a", &json!({GPU: 3}));
    cluster.await_stuck("job/large", "ExceedsQuota");

    cluster.kubectl(&format!("delete events -n ml --field-selector reportingComponent={NAME} --wait=false")).ok();
    eventually("the Event is sent again", || cluster.events("large") == ["ExceedsQuota"]);
    assert_eq!(
        cluster.run("wq", &format!("why job/large -n ml -o json {tenant}"), "").json()["reason"],
        "ExceedsQuota"
    );
}

#[test]
fn a_queue_that_cannot_be_read_counts_as_unknown_and_not_as_closed() {
    let cluster = Cluster::deployed(&one_queue(2, &json!({"integrations": ["batch/job", "deployment"]})));
    for object in foreign_queue("vast", &json!({GPU: 1, "memory": "1e30"})) {
        cluster.create(&object);
    }
    cluster.submit_running("holder", "vast", &json!({GPU: 1}));
    cluster.submit_waiting("next", "vast", &json!({GPU: 1}));

    let why = cluster.run("wq", "why job/next -n ml -o json", "").json();
    let status = cluster.run("wq", "status -o json", "").json();
    let unread: Vec<_> = status["queues"].items().iter().filter(|queue| !queue["problem"].is_null()).collect();
    let model = cluster.sandbox.create(&replicated(DEPLOYMENT, "ml/llm", "vast", 1, &json!({GPU: 1})), true);
    assert_eq!(
        (why["reason"] == "QueueClosed", json!(unread).each("name"), model.err().map(|error| error.to_string())),
        (false, vec!["vast"], None),
        "{why}"
    );
}

#[test]
fn each_pod_of_a_group_is_told_of_the_groups_workload() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({"integrations": ["batch/job", "pod"]})));
    cluster.submit_running("holder", "a", &json!({GPU: 3}));
    let group = json!({"labels": {"kueue.x-k8s.io/pod-group-name": "g"}, "annotations": {"kueue.x-k8s.io/pod-group-total-count": "2"}});
    let names = ["first", "second"];
    for name in names {
        cluster.create(&merged(pod(&format!("ml/{name}"), "a", &json!({GPU: 1})), &json!({"metadata": group})));
    }
    for name in names {
        assert_has(&cluster.await_why(&format!("pod/{name}"), "Waiting", "QuotaInUse"), "It needs 2 nvidia.com/gpu");
    }
    cluster.finish("holder");
    for name in names {
        cluster.await_why(&format!("pod/{name}"), "NotWaiting", "Admitted");
    }
}

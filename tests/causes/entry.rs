//! Before there is a Workload.

use crate::support::*;

#[test]
fn work_that_kueue_does_not_take_up() {
    let cluster = Cluster::installed("--set excludedNamespaces={default}");
    cluster.deploy(&one_queue(4, &json!({"integrations": ["deployment"]})));
    let suspended = merged(gpu_job("early", "a", 1), &json!({"spec": {"suspend": true}}));
    cluster.submit_and_mend(&suspended, ["Stuck", "IntegrationDisabled", "Have it added there"], || {
        cluster.deploy(&one_queue(4, &json!({})));
    });
    cluster.submit_and_redo(&unqueued_job("plain", 1), ["NotWaiting", "NotQueued", "It has no label"]);
    let stray = || unqueued_job("stray", 1);
    for work in [
        with_label(stray(), "kueue.x-k8s.io/queue_name", "a"),
        with_label(stray(), "kueue.k8s.io/queue-name", "a"),
        with_annotation(stray(), QUEUE_LABEL, "a"),
    ] {
        cluster.submit_and_redo(&work, ["NotWaiting", "LabelMisplaced", "exactly that key in metadata.labels"]);
    }
    cluster.create(&merged(gpu_job("late", "a", 1), &json!({"spec": {"activeDeadlineSeconds": 1}})));
    assert_has(&cluster.await_told("job/late", "NotWaiting", "Finished"), "It has failed.");
    let prebuilt = with_label(gpu_job("prebuilt", "a", 1), "kueue.x-k8s.io/prebuilt-workload-name", "gone");
    cluster.submit_and_redo(&prebuilt, ["Stuck", "WorkloadNotMade", "Submit it again without"]);

    let outsider = cluster.member("outsider", "edit", "default");
    cluster.create_as(&outsider, &job("default/excluded", "a", &json!({GPU: 1})));
    for user in ["", &outsider] {
        let why = cluster.await_answer(&format!("job/excluded -n default {user}"), "Stuck", "NamespaceNotQueued");
        assert_has(why["message"].text(), "Use another namespace");
    }
    cluster.submit_running("excluded", "a", &json!({GPU: 1}));
    cluster.finish("excluded");
    cluster.await_told("job/excluded", "NotWaiting", "Finished");
}

#[test]
fn work_that_the_api_server_denies_or_that_waits_for_kueue_itself() {
    let cluster = Cluster::deployed(&one_queue(1, &json!({})));
    let (valid, file) = (gpu_job("first", "a", 1), cluster.folder().join("job.json"));
    let invalid = with_pods(valid.clone(), &json!({"restartPolicy": "Always"}));
    for (text, field) in
        [(invalid.to_string(), "restartPolicy"), (valid.to_string().replace("limits", "limit"), "resources.limit")]
    {
        std::fs::write(&file, text).unwrap();
        assert_has(&cluster.await_told(&format!("-f {}", file.display()), "Stuck", "Denied"), field);
    }
    std::fs::write(&file, valid.to_string()).unwrap();
    cluster.await_told(&format!("-f {}", file.display()), "NotWaiting", "WouldStart");
    cluster.create_as(&cluster.tenant(), &valid);
    cluster.await_started("job/first");

    cluster.submit_waiting("second", "a", &json!({GPU: 1}));
    cluster.set_down(Program::Kueue, true);
    cluster.finish("first");
    cluster.mend("job/second", ["Waiting", "KueueDown", "once it is back"], || cluster.set_down(Program::Kueue, false));
}

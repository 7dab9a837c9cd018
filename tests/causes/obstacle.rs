//! What keeps a Workload out of the line.

use crate::support::*;

#[test]
fn work_that_is_set_aside_or_asks_for_what_cannot_be_given() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    let tenant = cluster.tenant();
    let held = with_annotation(gpu_job("held", "a", 1), HOLD, "true");
    cluster.submit_and_mend(&held, ["Waiting", "Held", "wq release job/held -n ml"], || {
        cluster.run("wq", &format!("release job/held -n ml {tenant}"), "").ok();
    });
    let gate = "kueue.x-k8s.io/admission-gated-by";
    let gated = with_annotation(gpu_job("gated", "a", 1), gate, "example.com/approver");
    cluster.submit_and_mend(&gated, ["Waiting", "AdmissionGated", "once that annotation is removed"], || {
        cluster.as_tenant(&format!("annotate job/gated {gate}-"));
    });

    cluster.submit_running("off", "a", &json!({GPU: 1}));
    let workload = path_of(&cluster.workload("off"));
    cluster.patch(WORKLOAD, &workload, &json!({"spec": {"active": false}}));
    cluster.mend("job/off", ["Stuck", "Deactivated", "Submit it again"], || cluster.resubmit(&gpu_job("off", "a", 1)));

    let told = ["Stuck", "ExceedsQuota", "can never give more than 4. Ask for less"];
    cluster.submit_and_redo(&gpu_job("large", "a", 5), told);
    let exotic = job("ml/exotic", "a", &json!({"example.com/fpga": 1}));
    cluster.submit_and_redo(&exotic, ["Stuck", "ResourceNotCovered", "without that request"]);
    let misspelt = job("ml/misspelt", "a", &json!({"nvidia.com/gpus": 1}));
    cluster.submit_and_redo(&misspelt, ["Stuck", "ResourceNotCovered", "Did you mean nvidia.com/gpu?"]);

    let elastic = with_annotation(parallel(gpu_job("elastic", "a", 1), 9), "kueue.x-k8s.io/elastic-job", "true");
    let resize = |pods: u32| cluster.as_tenant(&format!(r#"patch job/elastic -p {{"spec":{{"parallelism":{pods}}}}}"#));
    cluster.create_as(&tenant, &merged(elastic, &json!({"spec": {"parallelism": 1}})));
    cluster.await_started("job/elastic");
    resize(5);
    cluster.mend("job/elastic", ["Stuck", "CannotGrow", "Ask for less"], || resize(3));

    let range = json!({"spec": {"limits": [{"type": "Container", "max": {"cpu": 2}}]}});
    cluster.create(&object("v1/LimitRange", "ml/small", &range));
    let greedy = job("ml/greedy", "a", &json!({"cpu": 3}));
    cluster.submit_and_redo(&greedy, ["Stuck", "RequestsRejected", "the namespace's LimitRange"]);
}

#[test]
fn work_whose_queue_does_not_take_it() {
    let spec = |hold: bool| {
        let all = json!([
            {"name": "a", "quota": {"gpu": 2}},
            {"name": "paused", "quota": {"gpu": 2}, "hold": hold},
            {"name": "strict", "quota": {"gpu": 2}, "queueing": "StrictFIFO"},
            {"name": "private", "quota": {"gpu": 2}, "namespaceSelector": {"matchLabels": {"team": "vision"}}},
        ]);
        let local = ["a", "paused", "strict"].map(|name| json!({"namespace": "ml", "clusterQueue": name}));
        queueing(&json!({"clusterQueues": all, "localQueues": local}))
    };
    let cluster = Cluster::deployed(&spec(true));
    cluster.submit_and_mend(&gpu_job("typo", "strcit", 1), ["Stuck", "QueueNotFound", "Did you mean strict?"], || {
        cluster.as_tenant(&format!("label job/typo --overwrite {QUEUE_LABEL}=strict"));
    });
    cluster.submit_and_mend(&gpu_job("later", "paused", 1), ["Waiting", "QueueInactive", "is on hold"], || {
        cluster.deploy(&spec(false));
    });
    for (name, behind) in [("orphan", "gone"), ("private", "private")] {
        cluster.create(&object(LOCAL_QUEUE, &format!("ml/{name}"), &json!({"spec": {"clusterQueue": behind}})));
    }
    cluster.submit_and_redo(&gpu_job("orphaned", "orphan", 1), ["Stuck", "QueueInactive", "use another queue"]);
    cluster.submit_and_mend(&gpu_job("guest", "private", 1), ["Stuck", "QueueClosed", "namespace labelled"], || {
        cluster.kubectl("label namespace ml team=vision").ok();
    });

    cluster.submit_waiting("plug", "strict", &json!({GPU: 3}));
    cluster.await_next_second("plug");
    let told = ["Stuck", "BehindStuckWork", "Job ml/plug, which can never fit. Have that held"];
    cluster.submit_and_mend(&gpu_job("small", "strict", 1), told, || {
        cluster.run("wq", &format!("hold job/plug -n ml {}", cluster.tenant()), "").ok();
    });
}

#[test]
fn a_blocked_rollout_and_a_gang_timeout() {
    let settings =
        json!({"integrations": ["batch/job", "deployment"], "gangScheduling": {"enabled": true, "timeout": "1m"}});
    let cluster = Cluster::deployed(&merged(
        queues(&json!([{"name": "full", "quota": {"gpu": 2}}, {"name": "a", "quota": {"gpu": 2}}])),
        &queueing(&settings),
    ));
    let model = replicated(DEPLOYMENT, "ml/slow", "a", 1, &json!({GPU: 1}));
    cluster.create(&never_ready(model.clone()));
    cluster.create(&never_ready(gpu_job("partial", "a", 1)));
    cluster.create(&replicated(DEPLOYMENT, "ml/llm", "full", 2, &json!({GPU: 1})));
    cluster.await_started("deployment/llm");
    assert_has(&cluster.await_told("deployment/slow", "NotWaiting", "Admitted"), "it is evicted if that takes over 1m");

    cluster.as_tenant("rollout restart deployment/llm");
    cluster.await_stuck("deployment/llm", "RolloutBlocked");
    cluster.mend(
        "deployment/llm",
        ["Stuck", "RolloutBlocked", "maxUnavailable: 1, or strategy.type: Recreate"],
        || {
            cluster
                .as_tenant(r#"patch deployment/llm -p {"spec":{"strategy":{"rollingUpdate":{"maxUnavailable":1}}}}"#);
            cluster.as_tenant("rollout status deployment/llm --timeout=2m");
        },
    );

    let told = ["Waiting", "GangTimeout", "timeout of 1m, so it has been evicted 1 time. It queues again at"];
    cluster.mend("job/partial", told, || cluster.resubmit(&gpu_job("partial", "a", 1)));
    cluster.await_stuck("deployment/slow", "GangTimeout");
    cluster.mend("deployment/slow", ["Stuck", "GangTimeout", "Make them ready sooner"], || cluster.resubmit(&model));
}

//! `wq hold` and `wq release`, with `edit` rights.

use crate::support::*;

fn as_tenant(cluster: &Cluster, command: &str) -> Output {
    cluster.run("wq", &format!("{command} -n ml {}", cluster.tenant()), "")
}

#[test]
fn a_held_job_gives_up_its_quota_keeps_its_age_and_keeps_no_queue() {
    let cluster = Cluster::deployed(&one_queue(1, &json!({})));
    assert!(!cluster.may("ml:tenant", "patch", "kueue.x-k8s.io", "workloads", "ml"));
    cluster.submit_running("old", "a", &json!({GPU: 1}));
    cluster.await_next_second("old");
    for name in ["second", "third"] {
        cluster.submit_waiting(name, "a", &json!({GPU: 1}));
        cluster.await_next_second(name);
    }
    assert_has(&as_tenant(&cluster, "hold job/old").ok(), "Job ml/old is waiting: Held");
    cluster.await_running("second");
    assert_eq!(cluster.job("old")["spec"]["suspend"], true);
    let released = as_tenant(&cluster, "release job/old -o json").json();
    assert_eq!(released["place"], 1, "{released}");
    cluster.finish("second");
    cluster.await_running("old");
    assert!(!cluster.is_running("third"));

    for name in ["third", "old"] {
        as_tenant(&cluster, &format!("hold job/{name}")).ok();
    }
    cluster.deploy(&queues(&json!([{"name": "b", "quota": {"gpu": 1}}])));
    cluster.await_gone(CLUSTER_QUEUE, "a");
    cluster.as_tenant(&format!("label job/old --overwrite {QUEUE_LABEL}=b"));
    as_tenant(&cluster, "release job/old").ok();
    assert_has(&cluster.await_stuck("job/old", "QueueNotFound"), "now names queue b, but Kueue does not move work");
    cluster.resubmit(&gpu_job("old", "b", 1));
    cluster.await_started("job/old");
}

#[test]
fn a_held_models_replicas_are_replaced_by_ones_that_wait() {
    let cluster =
        Cluster::deployed(&one_queue(4, &json!({"integrations": ["batch/job", "deployment", "statefulset"]})));
    for (kind, name) in [(DEPLOYMENT, "llm"), (STATEFUL_SET, "set")] {
        let model = replicated(kind, &format!("ml/{name}"), "a", 2, &json!({GPU: 1}));
        let target = target_of(&model);
        cluster.create_as(&cluster.tenant(), &model);
        eventually("it runs", || cluster.running_and_gated(name) == (2, 0));
        let part = cluster.pods_of(name).remove(0);
        assert_has(&as_tenant(&cluster, &format!("hold pod/{part}")).stderr, "name that instead");

        as_tenant(&cluster, &format!("hold {target}")).ok();
        eventually("its replicas wait", || matches!(cluster.running_and_gated(name), (0, 1..)));
        let pods = cluster.pods_of(name);
        cluster.await_told(&target, "Waiting", "Held");
        throughout(3, "none is admitted", || {
            cluster.running_and_gated(name).0 == 0 && pods.iter().all(|pod| cluster.has(POD, &format!("ml/{pod}")))
        });
        as_tenant(&cluster, &format!("release {target}")).ok();
        eventually("it runs again", || cluster.running_and_gated(name) == (2, 0));
    }
    cluster.as_tenant("rollout restart deployment/llm");
    eventually("it has a new revision", || {
        cluster.list("apps/v1/ReplicaSet").iter().filter(|set| set["metadata"]["namespace"] == "ml").count() == 2
    });
    cluster.as_tenant("rollout undo deployment/llm");
    assert!(cluster.get(DEPLOYMENT, "ml/llm")["metadata"]["annotations"][HOLD].is_null());
}

#[test]
fn what_would_be_lost_is_not_held_and_what_timed_out_is_not_revived() {
    let cluster = Cluster::deployed(&one_queue(2, &json!({"integrations": ["batch/job", "pod"]})));
    cluster.create(&with_label(gpu_job("overrun", "a", 1), TIME_LIMIT, "2"));
    cluster.create(&pod("ml/bare", "a", &json!({GPU: 1})));
    cluster.create(&unqueued_job("plain", 1));
    cluster.await_started("pod/bare");
    cluster.await_why("job/overrun", "NotWaiting", "TimedOut");
    for (command, part) in [
        ("hold pod/bare", "a pod that is stopped is lost"),
        ("hold job/plain", "names no queue"),
        ("release job/overrun", "has run past its time limit"),
        ("hold clusterqueue/a", "set hold in the add-on"),
    ] {
        let output = as_tenant(&cluster, command);
        assert!(output.code == 1 && output.stderr.contains(part), "{command}: {}", output.stderr);
    }
    let output = cluster.run("wq", &format!("release pod/bare -n ml {}", cluster.member("viewer", "view", "ml")), "");
    assert!(output.code == 2 && output.stderr.contains("forbidden"), "{}", output.stderr);

    cluster.as_tenant(&format!("annotate pod/bare job/overrun {HOLD}=true"));
    cluster.create(&pod("ml/waiting", "a", &json!({GPU: 2})));
    cluster.await_why("pod/waiting", "Waiting", "QuotaInUse");
    assert_has(&as_tenant(&cluster, "hold pod/waiting").ok(), "Held");
    as_tenant(&cluster, "release job/overrun").ok();
    throughout(3, "neither is touched", || {
        cluster.pod_is_running("ml/bare") && cluster.workload("overrun")["spec"]["active"] == false
    });
    let on_pods = json!({"spec": {"template": {"metadata": {"labels": {QUEUE_LABEL: "a"}}}}});
    let unqueued = merged(replicated(DEPLOYMENT, "ml/unqueued", "", 1, &json!({"cpu": 1})), &on_pods);
    cluster.create(&with_annotation(unqueued, HOLD, "true"));
    eventually("a hold on what names no queue is nothing", || cluster.running_and_gated("unqueued") == (1, 0));
    cluster.delete(POD, "ml/bare");
    as_tenant(&cluster, "release pod/waiting").ok();
    cluster.await_started("pod/waiting");
}

#[test]
fn a_hold_that_is_set_or_lifted_while_the_operator_is_down_takes_effect_when_it_is_back() {
    let cluster = Cluster::deployed(&one_queue(2, &json!({})));
    cluster.submit_running("running", "a", &json!({GPU: 1}));
    cluster.create(&with_annotation(gpu_job("held", "a", 1), HOLD, "true"));
    cluster.await_why("job/held", "Waiting", "Held");
    assert_eq!(cluster.job("held")["metadata"]["generation"], 1, "it was never started");

    cluster.set_down(Program::Operator, true);
    eventually("it is down", || as_tenant(&cluster, "why job/held -o json").json()["missing"].is_string());
    for command in ["hold job/running", "release job/held"] {
        let output = as_tenant(&cluster, &format!("{command} --no-wait"));
        assert!(output.code == 0 && output.stderr.contains("has not taken effect yet"), "{}", output.stderr);
    }
    cluster.set_down(Program::Operator, false);
    cluster.await_started("job/held");
    cluster.await_why("job/running", "Waiting", "Held");

    as_tenant(&cluster, "hold job/held").ok();
    cluster.set_down(Program::Operator, true);
    cluster.follow("docs/uninstall.md", "Held work");
    for name in ["held", "running"] {
        cluster.await_running(name);
    }
}

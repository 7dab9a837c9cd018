//! The commands of `docs/recipes.md`, and what it says that they bring about.

use crate::support::*;

fn two_teams() -> Cluster {
    let cluster = Cluster::installed("");
    cluster.kubectl("label node gpu-1 pool=h100").ok();
    cluster.kubectl("apply --server-side -f examples/two-teams.yaml").ok();
    cluster.kubectl(&format!("wait k8sclusteraddon/{NAME} --for=condition=Ready --timeout=3m")).ok();
    cluster
}

#[track_caller]
fn follow(cluster: &Cluster, heading: &str) -> String {
    cluster.follow("docs/recipes.md", heading).stdout
}

#[test]
fn lending_holding_and_draining_a_pool() {
    let cluster = two_teams();
    assert_has(&follow(&cluster, "Lending idle GPUs"), "Lends      at most 3");
    cluster.submit_running("sweep", "training", &json!({GPU: 7}));
    cluster.submit_waiting("next", "training", &json!({GPU: 1}));
    cluster.submit_running("owner", "inference", &json!({GPU: 4}));
    cluster.await_why("job/sweep", "Waiting", "Preempted");
    for name in ["owner", "next"] {
        cluster.await_running(name);
        cluster.finish(name);
    }
    cluster.await_started("job/sweep");

    let listed = follow(&cluster, "Holding work");
    assert!(listed.lines().any(|line| line.starts_with("job/sweep") && line.ends_with("Held")), "{listed}");
    cluster.await_started("job/sweep");

    follow(&cluster, "Holding a queue");
    cluster.submit("later", "training", &json!({GPU: 1}));
    cluster.await_why("job/later", "Waiting", "QueueInactive");
    assert!(cluster.is_running("sweep"));
    follow(&cluster, "Draining a pool");
    assert!(!cluster.list(POD).iter().any(|pod| pod["spec"]["nodeName"] == "gpu-1"));
    follow(&cluster, "Putting it back");
    for target in ["job/sweep", "job/later"] {
        cluster.await_started(target);
    }
    assert!(cluster.job("sweep")["status"]["failed"].is_null());
}

#[test]
fn renaming_a_team_with_and_without_a_model() {
    let cluster = two_teams();
    cluster.kubectl("apply -f examples/workloads/model.yaml").ok();
    cluster.await_started("deployment/llm");
    cluster.submit_running("old", "training", &json!({GPU: 2}));
    let status = follow(&cluster, "Renaming a team");
    let row = |name: &str| status.lines().find(|line| line.trim().starts_with(name)).unwrap_or_default();
    assert!(row("training").contains("draining") && row("inference").contains("3/4"), "{status}");
    cluster.submit_running("new", "research", &json!({GPU: 2}));
    assert!(cluster.has_run_undisturbed("old"));
    cluster.as_tenant("delete job/old job/new --cascade=foreground");
    cluster.await_gone(CLUSTER_QUEUE, "training");

    follow(&cluster, "With a model in it");
    cluster.await_gone(CLUSTER_QUEUE, "inference");
    cluster.await_started("deployment/llm");
    assert_has(&cluster.await_why("deployment/llm", "NotWaiting", "Admitted"), "ClusterQueue serving");
}

#[test]
fn scattered_gpus_are_freed_and_then_kept_together() {
    let cluster = Cluster::installed("");
    cluster.create(&node("gpu-2", 8));
    cluster.kubectl("label node gpu-1 gpu-2 pool=h100").ok();
    let addon = addon(&queues(&json!([{"name": "training", "quota": {"gpu": 16}}])));
    cluster.run("kubectl", "apply --server-side -f -", &addon.to_string()).ok();
    cluster.await_phase("Deployed");
    for (name, gpus, other) in [("notebook", 1, "gpu-2"), ("eval", 2, "gpu-1")] {
        cluster.kubectl(&format!("cordon {other}")).ok();
        cluster.submit_running(name, "training", &json!({GPU: gpus}));
        cluster.kubectl(&format!("uncordon {other}")).ok();
    }
    cluster.submit("wide", "training", &json!({GPU: 8}));
    assert_has(&cluster.await_why("job/wide", "Waiting", "Scattered"), "Job ml/notebook holds 1");
    follow(&cluster, "Scattered GPUs");
    cluster.await_started("job/notebook");

    cluster.as_tenant("delete jobs --all --cascade=foreground");
    follow(&cluster, "Keeping them together");
    for (name, gpus) in [("first", 1), ("second", 2), ("third", 1), ("fourth", 2), ("wide", 8)] {
        cluster.submit_running(name, "training", &json!({GPU: gpus}));
    }
}

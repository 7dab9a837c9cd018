//! From the first release to this one and back, with both real binaries and charts.

use crate::support::*;

const FIRST: &str = "0.1.0";

fn spec(gpus: u32) -> Value {
    merged(
        queues(
            &json!([{"name": "a", "cohort": "c", "quota": {"gpu": gpus}}, {"name": "b", "cohort": "c", "quota": {"gpu": 2}}]),
        ),
        &queueing(&json!({"integrations": ["batch/job", "deployment"]})),
    )
}

/// What a restart of Kueue, a new queue or an evicted replica would change.
fn identities(cluster: &Cluster) -> Value {
    let queues = cluster.queue_objects().into_values().map(|own| own["metadata"]["uid"].clone());
    json!([queues.collect::<Value>(), cluster.pods_of("kueue"), cluster.pods_of("model")])
}

/// Every copy runs this binary, repairs a queue, and lets a tenant's new Job through.
#[track_caller]
fn assert_runs(cluster: &Cluster, wq: &std::path::Path, tenant: &str, job: &str) {
    cluster.await_operator();
    let process = cluster.process_id(Program::Operator).unwrap();
    assert_eq!(std::fs::read_link(format!("/proc/{process}/exe")).unwrap(), wq.canonicalize().unwrap());
    let groups = cluster.get(CLUSTER_QUEUE, "b")["spec"]["resourceGroups"].to_string().replace(r#""2""#, r#""3""#);
    let edit = json!({"spec": {"resourceGroups": serde_json::from_str::<Value>(&groups).unwrap()}});
    assert_has(&cluster.sandbox.patch(CLUSTER_QUEUE, "b", &edit).unwrap().to_string(), r#""nominalQuota":"3""#);
    eventually("the queue is repaired", || cluster.quota("b", GPU) == "2");
    cluster.await_phase("Deployed");
    cluster.create_as(tenant, &gpu_job(job, "a", 1));
    cluster.await_running(job);
    cluster.finish(job);
}

#[test]
fn a_cluster_with_running_work_is_upgraded_and_rolled_back_and_nothing_is_disturbed() {
    let (cluster, first) = (Cluster::start(), Tools::earlier_release(FIRST).unwrap());
    let (old, new) = (first.join("bin/wq"), tools().wq);
    let values = "--set addon.create=false";
    cluster.helm(&format!("install {NAME} {}/{CHART} --create-namespace --wait {values}", first.display())).ok();
    assert_eq!(cluster.deploy(&spec(2))["kueueVersion"], "v0.17.0");
    cluster.submit_running("running", "a", &json!({GPU: 1}));
    cluster.submit_long_started("unready", "a");
    cluster.create(&replicated(DEPLOYMENT, "ml/model", "b", 1, &json!({GPU: 1})));
    eventually("the model runs", || cluster.running_and_gated("model") == (1, 0));
    cluster.submit_waiting("waiting", "a", &json!({GPU: 3}));
    let (before, tenant) = (identities(&cluster), cluster.member("ada", "edit", "ml"));
    let assert_undisturbed = || {
        assert!(cluster.has_run_undisturbed("running") && cluster.has_run_undisturbed("unready"));
        assert_eq!((identities(&cluster), cluster.running_and_gated("model")), (before.clone(), (1, 0)));
    };
    let upgrade = format!("upgrade {NAME} {CHART} --reset-then-reuse-values --wait");
    assert_runs(&cluster, &old, &tenant, "before");

    cluster.helm(&upgrade).ok();
    assert_runs(&cluster, &new, &tenant, "upgraded");
    assert_has(&cluster.run("wq", &format!("why job/waiting -n ml {tenant}"), "").stdout, "QuotaInUse");
    assert_eq!(cluster.await_run("upgraded", "Succeeded")["user"], "system:serviceaccount:ml:ada");
    cluster.await_run("running", "Running");
    cluster.deploy(&spec(3));
    assert_undisturbed();

    cluster.helm(&format!("rollback {NAME} --wait")).ok();
    assert_runs(&cluster, &old, &tenant, "rolled-back");
    cluster.deploy(&spec(4));
    cluster.await_running("waiting");
    cluster.finish("waiting");
    assert_undisturbed();

    cluster.helm(&upgrade).ok();
    assert_runs(&cluster, &new, &tenant, "again");
    for name in ["upgraded", "waiting", "again"] {
        cluster.await_run(name, "Succeeded");
    }
    assert_undisturbed();
}

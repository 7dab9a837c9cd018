//! JobSet, LeaderWorkerSet and KubeRay, each with its real controller.

use crate::support::*;

/// How many of the work's pods with a GPU run.
fn running(cluster: &Cluster) -> usize {
    let is_own = |pod: &&Value| {
        pod["metadata"]["name"].text().starts_with("work-")
            && pod["spec"]["containers"][0]["resources"]["limits"][GPU] == "1"
    };
    cluster.list(POD).iter().filter(is_own).filter(|pod| pod["status"]["phase"] == "Running").count()
}

fn live_through_everything(neighbour: Neighbour<'_>, work: &Work, also_queued: &[&str], is_long_running: bool) {
    let cluster = Cluster::start();
    let _controller = cluster.start_neighbour(neighbour).unwrap();
    let integrations = [&["batch/job", work.integration], also_queued].concat();
    let with_queues = |names: &[&str]| {
        let listed: Vec<_> = names.iter().map(|name| json!({"name": name, "quota": {"gpu": 4}})).collect();
        let classes = json!([{"name": "urgent", "value": 1000}]);
        merged(queues(&json!(listed)), &queueing(&json!({"integrations": integrations, "priorityClasses": classes})))
    };
    cluster.install("");
    assert_eq!(cluster.deploy(&with_queues(&["a", "b"]))["warnings"], Value::Null);
    let target = work.target();
    let name = format!("{} ml/work", work.kind());
    let tenant = cluster.tenant();
    let await_whole = || {
        eventually("all its pods run", || running(&cluster) == 3);
        cluster.await_why(&target, "NotWaiting", "Admitted");
    };

    cluster.submit_running("holder", "a", &json!({GPU: 2}));
    cluster.create(&work.in_queue("a"));
    assert_has(&cluster.await_why(&target, "Waiting", "QuotaInUse"), "It needs 3 nvidia.com/gpu");
    throughout(4, "no part of it runs", || running(&cluster) == 0);
    cluster.finish("holder");
    await_whole();
    let pod = cluster.names(POD).into_iter().rfind(|pod| pod.starts_with("work-")).unwrap();
    cluster.await_why(&format!("pod/{pod}"), "NotWaiting", "Admitted");
    assert_eq!(cluster.run("wq", &format!("why pod/{pod} -n ml -o json {tenant}"), "").json()["reason"], "Admitted");

    cluster.create(&with_label(gpu_job("urgent", "a", 4), PRIORITY_LABEL, "urgent"));
    cluster.await_running("urgent");
    assert_has(&cluster.await_why(&target, "Waiting", "Preempted"), "to make room for Job ml/urgent");
    eventually("all its pods have stopped", || running(&cluster) == 0);
    cluster.finish("urgent");
    await_whole();

    if is_long_running {
        assert_has(&refuse(&cluster, &with_queues(&["b"]), "QueueInUse"), &name);
        cluster.apply(&forced(&with_queues(&["b"]))).unwrap();
    } else {
        cluster.set_spec(&with_queues(&["b"]));
    }
    assert_has(&cluster.await_warning("QueueDraining"), &name);
    throughout(4, "it runs on", || running(&cluster) == 3);
    assert_eq!(cluster.events_in_ml(), [""; 0]);
    work.delete(&cluster);
    cluster.await_gone(CLUSTER_QUEUE, "a");
    cluster.deploy(&with_queues(&["b"]));

    eventually("its pods have gone", || running(&cluster) == 0);
    cluster.create(&work.in_queue("b"));
    await_whole();
    cluster.await_next_second("work");
    cluster.delete(ADDON, NAME);
    assert_has(cluster.await_phase("Deleting")["message"].text(), &name);
    throughout(4, "it runs on", || running(&cluster) == 3);
    work.delete(&cluster);
    cluster.await_gone(ADDON, NAME);
    eventually("no pod of it is left", || !cluster.names(POD).iter().any(|pod| pod.starts_with("work-")));
    assert_eq!(cluster.events_in_ml(), [""; 0]);
}

#[test]
fn a_job_set() {
    live_through_everything(Neighbour::JobSet, &Work::job_set(), &[], false);
}

#[test]
fn a_leader_worker_set() {
    live_through_everything(Neighbour::LeaderWorkerSet, &Work::leader_worker_set(), &[], true);
}

#[test]
fn a_ray_job_whose_cluster_is_of_a_queued_kind_too() {
    live_through_everything(Neighbour::KubeRay, &Work::ray_job(), &["ray.io/raycluster"], false);
}

#[test]
fn a_ray_job_alone() {
    live_through_everything(Neighbour::KubeRay, &Work::ray_job(), &[], false);
}

#[test]
fn a_ray_cluster() {
    live_through_everything(Neighbour::KubeRay, &Work::ray_cluster(), &[], true);
}

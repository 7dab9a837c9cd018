//! Two clusters, set up by the commands of docs/multikueue.md.

use crate::support::*;

/// One kubeconfig with a context for each.
fn kubeconfig(clusters: [(&str, &Cluster); 2]) -> Value {
    let named = |list: &str, part: &str| {
        clusters.map(|(name, cluster)| {
            let own = parse_yaml(&std::fs::read_to_string(cluster.kubeconfig()).unwrap()).remove(0);
            json!({"name": name, part: own[list][0][part]})
        })
    };
    let contexts = clusters.map(|(name, _)| json!({"name": name, "context": {"cluster": name, "user": name}}));
    json!({"apiVersion": "v1", "kind": "Config", "clusters": named("clusters", "cluster"), "users": named("users", "user"), "contexts": contexts})
}

#[test]
fn a_job_that_is_submitted_to_a_manager_without_gpus_runs_on_the_worker() {
    let manager = Cluster::installed("");
    let worker = Cluster::installed("");
    manager.delete(NODE, "gpu-1");
    let (folder, both) = (manager.folder(), manager.folder().join("both"));
    std::fs::write(&both, kubeconfig([("manager", &manager), ("worker-1", &worker)]).to_string()).unwrap();
    std::os::unix::fs::symlink(sandbox::repository().join("examples"), folder.join("examples")).unwrap();
    let page = read("docs/multikueue.md");
    let script: String = page.split("```sh").skip(1).filter_map(|block| block.split("```").next()).collect();
    Output::of(manager.command("bash").args(["-e", "-c", &script]).env("KUBECONFIG", both).current_dir(folder), "")
        .ok();
    manager.await_no_warning();
    worker.await_phase("Deployed");

    worker.submit_running("local", "training", &json!({GPU: 4}));
    let tenant = manager.tenant();
    manager.create_as(&tenant, &gpu_job("far", "training", 6));
    manager.await_why("job/far", "Waiting", "AdmissionCheckPending");
    let workload = format!("workload/{}", manager.workload("far")["metadata"]["name"].text());
    assert_has(&worker.await_why(&workload, "Waiting", "QuotaInUse"), "Job ml/local holds 4");
    worker.finish("local");
    worker.await_running("far");
    assert_has(&manager.await_why("job/far", "NotWaiting", "Admitted"), "on the worker cluster worker-1");
    assert_has(&manager.run("wq", &format!("why job/far -n ml -o json {tenant}"), "").ok(), "worker-1");
    assert!(manager.list(POD).iter().all(|pod| pod["metadata"]["namespace"] != "ml"));

    manager.submit("over", "training", &json!({GPU: 3}));
    assert_has(&manager.await_why("job/over", "Waiting", "QuotaInUse"), "Job ml/far holds 6");
    let pod = worker.pods_labelled("job-name", "far").remove(0);
    worker.patch(POD, &path_of(&pod), &json!({"metadata": {"annotations": {sandbox::RUN_SECONDS: "0"}}}));
    manager.await_why("job/far", "NotWaiting", "Finished");
    worker.await_running("over");
    for cluster in [&manager, &worker] {
        assert_eq!([cluster.events("far"), cluster.events("over")].concat(), [""; 0]);
    }
}

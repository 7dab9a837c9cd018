//! Admitted, and not running.

use crate::support::*;

#[test]
fn work_whose_pods_are_not_made_placed_or_started() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    let tenant = cluster.tenant();
    let with = |name: &str, spec: Value| with_pods(gpu_job(name, "a", 1), &spec);
    let told = ["Stuck", "PodsRejected", "Mend that in the namespace"];
    cluster.submit_and_mend(&with("nameless", json!({"serviceAccountName": "trainer"})), told, || {
        cluster.as_tenant("create serviceaccount trainer");
    });
    let pair = merged(with("pair", json!({"serviceAccountName": "late"})), &json!({"spec": {"parallelism": 2}}));
    cluster.create_as(&tenant, &pair);
    cluster.await_told("job/pair", "Stuck", "PodsRejected");
    cluster.as_tenant("create serviceaccount late");
    cluster.await_started("job/pair");
    let pods = cluster.kubectl("get pods -n ml -l job-name=pair -o jsonpath={.items[0].metadata.name}").ok();
    cluster.as_tenant(&format!("annotate pod/{pods} {}=0", sandbox::RUN_SECONDS));
    eventually("one pod is done", || cluster.job("pair")["status"]["succeeded"] == 1);
    cluster.await_told("job/pair", "NotWaiting", "Admitted");

    let gated = with("gated", json!({"schedulingGates": [{"name": "example.com/data"}]}));
    cluster.submit_and_mend(&gated, ["Waiting", "SchedulingGated", "example.com/data"], || {
        let pod = cluster.kubectl("get pods -n ml -l job-name=gated -o name").ok();
        cluster.as_tenant(&format!(r#"patch {pod} --type=merge -p {{"spec":{{"schedulingGates":null}}}}"#));
    });
    let elsewhere = with("elsewhere", json!({"schedulerName": "volcano"}));
    cluster.submit_and_redo(&elsewhere, ["Waiting", "AwaitingScheduler", "without schedulerName"]);

    let mounting =
        with("mounting", json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}));
    cluster.submit_and_mend(&mounting, ["Stuck", "VolumeNotFound", "Create that claim."], || {
        // The sandbox binds no volumes, so these come bound.
        let (modes, size) = (["ReadWriteOnce"], json!({"storage": "1Gi"}));
        let volume = json!({"accessModes": modes, "capacity": size, "hostPath": {"path": "/data"}});
        cluster.create(&object("v1/PersistentVolume", "data", &json!({"spec": volume})));
        let claim = json!({"spec": {"accessModes": modes, "resources": {"requests": size}, "volumeName": "data"}});
        let claim = object("v1/PersistentVolumeClaim", "ml/data", &claim);
        cluster.create_as(&tenant, &with_annotation(claim, "pv.kubernetes.io/bind-completed", "yes"));
    });

    let with_container = |name: &str, container: Value| {
        let own = pod_template(&json!({GPU: 1}), "Never")["spec"]["containers"][0].take();
        with(name, json!({"restartPolicy": "OnFailure", "containers": [merged(own, &container)]}))
    };
    let misspelt = with_container("misspelt", json!({"image": "busybox:missing"}));
    cluster.submit_and_redo(&misspelt, ["Waiting", "ImageNotPulled", "busybox:missing"]);
    let failing = with_container("failing", json!({"command": ["false"]}));
    cluster.submit_and_redo(&failing, ["Waiting", "Crashing", "kubectl logs --previous"]);
    let unset = with_container("unset", json!({"envFrom": [{"configMapRef": {"name": "settings"}}]}));
    cluster.submit_and_mend(&unset, ["Stuck", "ContainerMisconfigured", "Create what it refers to"], || {
        cluster.as_tenant("create configmap settings");
    });
}

#[test]
fn work_that_has_its_quota_and_no_room_on_the_nodes() {
    let cluster = Cluster::installed("");
    cluster.create(&node("gpu-2", 8));
    cluster.deploy(&one_queue(16, &json!({})));
    let told = [
        "Stuck",
        "NoNodeFits",
        "needs 12 nvidia.com/gpu, and no node that it may use, live or possible, has more than 8",
    ];
    cluster.submit_and_mend(&gpu_job("huge", "a", 12), told, || {
        eventually("it holds its quota", || cluster.job("huge")["status"]["active"] == 1);
        cluster.submit("behind", "a", &json!({GPU: 8}));
        eventually("the next is told", || {
            cluster.await_told("job/behind", "Waiting", "QuotaInUse").contains("But Job ml/huge can never start")
        });
        cluster.as_tenant("delete job/behind");
        cluster.resubmit(&parallel(gpu_job("huge", "a", 6), 2));
    });

    let whole = |name: &str| parallel(gpu_job(name, "a", 8), 2);
    cluster.kubectl("cordon gpu-2").ok();
    cluster.submit_and_mend(
        &whole("both"),
        ["Waiting", "NodesUnavailable", "1 node that is cordoned or not ready."],
        || {
            assert_has(&cluster.run("wq", "status", "").ok(), "Cordoned or not ready: 8 nvidia.com/gpu on 1 node.");
            cluster.kubectl("uncordon gpu-2").ok();
        },
    );

    cluster.create(&unqueued_job("stray", 6));
    eventually("the stray Job runs", || cluster.job("stray")["status"]["ready"] == 1);
    cluster.submit_and_mend(&whole("entitled"), ["Waiting", "HeldOutsideQueues", "Job ml/stray holds 6"], || {
        assert_has(&cluster.run("wq", "status", "").ok(), "Held outside any queue: 6 nvidia.com/gpu, by Job ml/stray.");
        cluster.finish("stray");
    });

    for (name, node) in [("left", "gpu-1"), ("right", "gpu-2")] {
        let spread = job(&format!("ml/{name}"), "a", &json!({GPU: 2, "cpu": 40}));
        cluster.create(&with_pods(spread, &json!({"nodeSelector": {"kubernetes.io/hostname": node}})));
        cluster.await_running(name);
    }
    let told = ["Waiting", "Scattered", "There are 12 free, but scattered, with at most 6 on one node."];
    cluster.submit_and_mend(&gpu_job("wide", "a", 8), told, || cluster.resubmit(&parallel(gpu_job("wide", "a", 4), 2)));
    cluster.create(&parallel(gpu_job("partly", "a", 4), 3));
    cluster.await_told("job/partly", "Waiting", "Scattered");
    eventually("it is listed as running", || {
        cluster.run("wq", "list -n ml --state Running -o json", "").json()["work"].each("name").contains(&"partly")
    });
    cluster.as_tenant("delete job/partly --cascade=foreground");

    let hungry = job("ml/hungry", "a", &json!({GPU: 1, "cpu": 40}));
    cluster.submit_and_mend(&hungry, ["Waiting", "Unschedulable", "Insufficient cpu"], || cluster.finish("left"));
}

#[test]
fn a_taint_is_in_the_way_only_if_nothing_will_tolerate_it() {
    let cluster = Cluster::deployed(&one_queue(1, &json!({})));
    cluster.submit_running("holder", "a", &json!({GPU: 1}));
    cluster.kubectl("taint node gpu-1 sandboxed=true:NoSchedule").ok();
    let tolerations = json!({"tolerations": [{"key": "sandboxed", "operator": "Exists"}]});
    cluster.create(&object(
        "node.k8s.io/v1/RuntimeClass",
        "safe",
        &json!({"handler": "safe", "scheduling": tolerations}),
    ));
    cluster.create(&with_pods(gpu_job("classy", "a", 1), &json!({"runtimeClassName": "safe"})));
    let plain = gpu_job("plain", "a", 1);
    cluster.create(&plain);
    cluster.await_told("job/plain", "Stuck", "NoNodeFits");
    cluster.as_tenant("delete job/plain");
    cluster.mend("job/classy", ["Waiting", "QuotaInUse", "Job ml/holder"], || cluster.finish("holder"));
    cluster.submit_and_mend(&plain, ["Stuck", "NoNodeFits", "have the taint sandboxed"], || {
        cluster.resubmit(&with_pods(plain.clone(), &tolerations));
    });
}

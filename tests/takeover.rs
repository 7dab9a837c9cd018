//! A Kueue that was installed from upstream's manifests or chart is taken over while it has work.

use std::collections::BTreeMap;

use crate::support::*;

const WAITING: [&str; 3] = ["w-first", "w-second", "w-third"];

/// One Job that fills queue `a`, and a line behind it. Returns the queue objects.
fn start_work(cluster: &Cluster) -> BTreeMap<String, Value> {
    let [flavor, queue, local] = foreign_queue("a", &json!({GPU: 4}));
    cluster.apply_by_hand(&[flavor, merged(queue, &json!({"spec": {"queueingStrategy": "StrictFIFO"}})), local]);
    cluster.submit_running("running", "a", &json!({GPU: 4}));
    for name in WAITING {
        cluster.submit_waiting(name, "a", &json!({GPU: 4}));
        cluster.await_next_second(name);
    }
    cluster.queue_objects()
}

fn workloads(cluster: &Cluster) -> Vec<Value> {
    let essence = |own: &Value| {
        json!([
            own["metadata"]["uid"],
            own["status"]["admission"],
            own["status"].condition("Admitted")["lastTransitionTime"],
            own["status"].condition("Evicted")
        ])
    };
    cluster.list(WORKLOAD).iter().map(essence).collect()
}

fn assert_the_line_goes_on_in_order(cluster: &Cluster) {
    let line: Vec<_> = ["running"].into_iter().chain(WAITING).collect();
    for (place, name) in line.iter().enumerate() {
        cluster.await_running(name);
        assert!(cluster.has_run_undisturbed(name), "{name}");
        assert!(line[place + 1..].iter().all(|later| cluster.job(later)["metadata"]["generation"] == 1), "{name}");
        cluster.finish(name);
    }
}

#[test]
fn one_from_the_manifests_is_taken_over_though_the_operator_is_killed_again_and_again() {
    let cluster = Cluster::start();
    cluster.install_upstream_kueue(DEFAULT_KUEUE);
    let queues = start_work(&cluster);
    let before = workloads(&cluster);
    // With the chart's own empty add-on, which is refused beside that Kueue.
    cluster.install("--set addon.create=true");
    assert_has(cluster.await_phase("Refused")["message"].text(), "wq import");

    let imported = cluster.import();
    let plan = cluster.run("wq", "plan -f -", &imported.stdout).ok();
    for line in ["+ adopt Kueue, with its CRDs", "~ restart Kueue", "+ adopt ClusterQueue a"] {
        assert_has(&plan, line);
    }
    cluster.run("kubectl", "apply -f -", &imported.stdout).ok();
    let adopted = || cluster.logs(Program::Operator).matches("\"adopted\"").count();
    let mut killed_at = Vec::new();
    for writes in [2, 14, 30] {
        let started = std::time::Instant::now();
        // Far more often than `eventually`, since writes come milliseconds apart.
        while adopted() < writes && started.elapsed().as_secs() < 60 {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        assert_eq!(cluster.signal(Program::Operator, None, Signal::KILL), 1);
        killed_at.push(adopted());
        let starts = cluster.logs(Program::Operator).matches("\"starting\"").count();
        eventually("the operator is back", || cluster.logs(Program::Operator).matches("\"starting\"").count() > starts);
    }
    cluster.await_phase("Deployed");
    assert!(killed_at[0] > 0 && killed_at[0] < adopted(), "{killed_at:?}");
    cluster.await_adoption_of(&queues);
    assert_eq!(workloads(&cluster), before);
    assert_eq!(cluster.import().yaml(), imported.yaml());
    assert_has(&cluster.run("wq", "status", "").ok(), "shows 7 more warnings");

    let removal = cluster.kubectl("delete crd workloads.kueue.x-k8s.io");
    assert_has(&removal.stderr, "workload-queueing has adopted this object");
    assert_the_line_goes_on_in_order(&cluster);
    cluster.delete(ADDON, NAME);
    cluster.await_gone(ADDON, NAME);
    assert!(!cluster.has(DEPLOYMENT, MANAGER) && !cluster.names(CRD).iter().any(|name| name.contains("kueue")));
}

#[test]
fn one_from_the_chart_is_taken_over_and_its_release_can_delete_no_work() {
    let cluster = Cluster::start();
    // Without the visibility API, which the sandbox cannot serve.
    let chart = cluster.folder().join("kueue");
    cluster
        .run("cp", &format!("-R {} {}", Tools::find("manifests/kueue-chart").unwrap().display(), chart.display()), "")
        .ok();
    cluster.run("find", &format!("{} -name apiservice*.yaml -delete", chart.display()), "").ok();
    let values = format!(
        "controllerManager.manager.image.tag={DEFAULT_KUEUE},controllerManager.featureGates[0].name=PartialAdmission,controllerManager.featureGates[0].enabled=false"
    );
    cluster
        .run(
            "helm",
            &format!("install kueue {} -n kueue-system --create-namespace --set {values}", chart.display()),
            "",
        )
        .ok();
    cluster.await_kueue();
    let queues = start_work(&cluster);
    let before = workloads(&cluster);

    let said = cluster.follow(MOVING, "Moving in").stderr;
    assert_has(&said, "have Helm forget it: kubectl delete secret -n kueue-system -l owner=helm,name=kueue");
    let settings = cluster.get(ADDON, NAME)["spec"]["configuration"]["workloadQueueing"].take();
    assert_eq!(settings["kueueConfiguration"]["featureGates"], json!({"PartialAdmission": false}));
    cluster.await_adoption_of(&queues);
    assert_eq!(workloads(&cluster), before);
    let owners =
        cluster.list("apps/v1/ReplicaSet").into_iter().filter(|own| own["metadata"]["namespace"] == "kueue-system");
    assert_eq!(owners.filter(|own| own["spec"]["replicas"] != 0).count(), 1);
    let writes = cluster.await_rest();
    throughout(2, "nothing is written", || cluster.operator_writes().len() == writes);

    // The advice, and then the mistake that it prevents.
    let record = cluster.kubectl("get secret -n kueue-system -l owner=helm -o json").json()["items"][0].take();
    cluster.follow(MOVING, "Helm");
    assert_has(&cluster.run("helm", "uninstall kueue -n kueue-system", "").stderr, "not found");
    cluster.create(&merged(record, &json!({"metadata": {"resourceVersion": null, "uid": null}})));
    let pods = cluster.pods_of("kueue");
    let mistake = cluster.run("helm", "uninstall kueue -n kueue-system", "");
    assert!(mistake.code != 0, "{}", mistake.stdout);
    assert_eq!((cluster.await_rest(), cluster.pods_of("kueue")), (writes, pods));
    cluster.await_phase("Deployed");
    assert_eq!(workloads(&cluster), before);
    assert_the_line_goes_on_in_order(&cluster);
}

#[test]
fn a_takeover_that_turns_gang_scheduling_on_evicts_nothing() {
    let cluster = Cluster::start();
    let release = std::fs::read_to_string(Tools::kueue_manifest(DEFAULT_KUEUE).unwrap()).unwrap();
    let flags = "- --zap-log-level=2\n        - --feature-gates=DisableWaitForPodsReady=true";
    let mut objects = parse_yaml(&release.replace("- --zap-log-level=2", flags));
    objects.retain(|object| object["kind"] != "APIService");
    cluster.run("kubectl", "apply --server-side -f -", &list_of(&objects)).ok();
    cluster.await_kueue();
    cluster.apply_by_hand(&foreign_queue("a", &json!({GPU: 4})));
    cluster.submit_long_started("long", "a");
    cluster.install("");
    let reader = cluster.reader();
    eventually("a reader is told what is missing", || {
        let partial = cluster.run("wq", &format!("import {reader}"), "");
        partial.stdout.is_empty()
            && partial.stderr.contains("you may not list configmaps, so the import would be incomplete")
    });
    let addon = cluster.import().yaml();
    assert_eq!(addon["spec"]["configuration"]["workloadQueueing"]["gangScheduling"], Value::Null);

    cluster.apply(&merged(addon, &json!({"spec": queueing(&json!({"gangScheduling": {"enabled": true}}))}))).unwrap();
    cluster.await_phase("Deployed");
    cluster.submit_running("after", "a", &json!({GPU: 1}));
    throughout(2, "the old Job runs", || cluster.has_run_undisturbed("long"));
}

#[test]
fn in_existing_mode_only_the_queues_are_adopted_and_leaving_gives_them_back() {
    let mut cluster = Cluster::beside_upstream_kueue(DEFAULT_KUEUE);
    let queues = start_work(&cluster);
    let before = workloads(&cluster);
    cluster.patch(LOCAL_QUEUE, "ml/a", &json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": "queues:kueue.x-k8s.io/LocalQueue:ml/a"}}}));
    cluster.watch_over(DEPLOYMENT, MANAGER);
    cluster.watch_over(CRD, "workloads.kueue.x-k8s.io");

    let imported = cluster.import();
    assert_has(&imported.stderr, "takes 1 object from Argo CD's Application queues");
    cluster.run("kubectl", "apply -f -", &imported.stdout).ok();
    cluster.await_adoption_of(&queues);
    cluster.await_phase("Deployed");
    assert_eq!(
        cluster.changes_since(0).iter().find(|write| !write.contains("/kueue.x-k8s.io/") && !write.contains(NAME)),
        None
    );
    assert_has(&cluster.kubectl("delete localqueue a -n ml").stderr, "workload-queueing has adopted this object");

    cluster.follow(MOVING, "Moving out");
    assert!(!cluster.has(ADDON, NAME));
    assert_eq!(workloads(&cluster), before);
    assert_the_line_goes_on_in_order(&cluster);
    cluster.kubectl("delete localqueue a -n ml").ok();
    assert_has(&cluster.follow(MOVING, "Importing files").stdout, "parent: university");
}

#[test]
fn a_kueue_that_is_taken_back_keeps_its_configuration_and_has_upstreams_webhooks() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({"ignoredResources": ["example.com/"]})));
    cluster.submit_running("first", "a", &json!({GPU: 2}));
    cluster.follow(MOVING, "Moving out");
    std::fs::copy(Tools::kueue_manifest(DEFAULT_KUEUE).unwrap(), cluster.checkout().join("manifests.yaml")).unwrap();
    cluster.follow(MOVING, "Taking Kueue back");
    eventually("only the new pod is left", || cluster.pods_of("kueue").len() == 1);
    cluster.await_kueue();
    assert!(!cluster.get(MUTATING, KUEUE_WEBHOOKS)["webhooks"].to_string().contains("matchConditions"));
    assert!(!cluster.names(API_SERVICE).iter().any(|name| name.contains("visibility")));

    cluster.submit("second", "a", &json!({GPU: 2, "example.com/licence": 1}));
    eventually("the ignored resource needs no quota", || cluster.job("second")["spec"]["suspend"] == false);
    cluster.create(&object(LOCAL_QUEUE, "ml/default", &json!({"spec": {"clusterQueue": "a"}})));
    let unlabelled = || cluster.sandbox.create(&gpu_job("third", "", 1), true).unwrap();
    eventually("unlabelled work is queued", || unlabelled()["metadata"]["labels"][QUEUE_LABEL] == "default");
    assert!(cluster.has_run_undisturbed("first"));
}

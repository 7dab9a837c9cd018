//! Each refusal: `wq plan`, a server dry run and the status agree, and nothing changes.

use crate::support::*;

#[test]
fn what_the_cluster_does_not_fit_is_refused_until_it_does() {
    let cluster = Cluster::installed("--set clusterName=prod,excludedNamespaces={cni}");
    cluster.delete(NODE, "gpu-1");
    let message = refuse(&cluster, &one_queue(4, &json!({})), "NoGpuCapacity");
    assert_has(
        &message,
        "clusterQueues[a].quota.gpu is 4, but cluster prod has no accelerator node group and no GPU node pool",
    );
    assert!(!cluster.has(NAMESPACE, "kueue-system"));
    cluster.create(&node("gpu-1", 8));
    cluster.await_phase("Deployed");

    let message = refuse(&cluster, &one_queue(16, &json!({})), "GpuQuotaAboveCapacity");
    assert_has(
        &message,
        "clusterQueues[a].quota.gpu is 16, more than the 8 accelerators that cluster prod can provision",
    );
    assert_eq!(cluster.quota("a", GPU), "4");
    cluster.create(&node("gpu-2", 8));
    cluster.await_phase("Deployed");
    assert_eq!(cluster.quota("a", GPU), "16");

    let in_namespace =
        |namespace: &str| one_queue(16, &json!({"localQueues": [{"namespace": namespace, "clusterQueue": "a"}]}));
    refuse(&cluster, &in_namespace("later"), "NamespaceNotFound");
    cluster.create(&object(NAMESPACE, "later", &json!({})));
    cluster.await_phase("Deployed");
    assert!(cluster.has(LOCAL_QUEUE, "later/a") && !cluster.has(LOCAL_QUEUE, "ml/a"));

    for namespace in ["kube-system", "kueue-system", NAME, "cni"] {
        refuse(&cluster, &in_namespace(namespace), "NamespaceNotQueued");
    }
    refuse(&cluster, &merged(in_namespace("later"), &json!({"version": "0.99.0"})), "UnknownVersion");
    refuse(&cluster, &merged(in_namespace("later"), &json!({"clusterName": "staging"})), "WrongCluster");
    cluster.install("--set clusterName=staging,excludedNamespaces={cni}");
    cluster.await_phase("Deployed");

    // What was accepted only warns when the cluster shrinks under it, and other edits still apply.
    cluster.delete(NODE, "gpu-2");
    cluster.delete(NAMESPACE, "later");
    cluster.await_warning("GpuQuotaAboveCapacity");
    cluster.await_warning("NamespaceNotFound");
    cluster.deploy(&merged(
        in_namespace("later"),
        &queueing(&json!({"clusterQueues": [{"name": "a", "quota": {"gpu": 12, "cpu": 9}}]})),
    ));
    assert_eq!((cluster.quota("a", GPU), cluster.quota("a", "cpu")), ("12".into(), "9".into()));
}

#[test]
fn a_fault_of_the_spec_is_denied_or_else_refused_in_status() {
    let good = one_queue(4, &json!({}));
    let cluster = Cluster::deployed(&good);
    let queue = |queue: Value| queueing(&json!({"clusterQueues": [queue]}));
    let by_schema = [
        ("ReservedQueueName", queue(json!({"name": "default"})), "ReservedQueueName"),
        ("InvalidSpec", queue(json!({"name": "Team_A"})), "should match"),
        ("InvalidSpec", queue(json!({"cohort": "c"})), "Required value"),
        ("InvalidSpec", queue(json!({"name": "a", "preemption": "never"})), "must be one of LowerPriority, Never"),
        ("InvalidSpec", queue(json!({"name": "a", "quota": {"gpu": 0.5}})), "must be of type integer"),
        ("InvalidSpec", queue(json!({"name": "a", "quota": {"gpu": -1}})), "greater than or equal to 0"),
        ("InvalidSpec", queueing(&json!({"integrations": ["job"]})), "Unsupported value"),
        ("InvalidSpec", queueing(&json!({"gangScheduling": {"timeout": "30s"}})), "from 1m to 24h"),
    ];
    let by_webhook = [
        ("InvalidSpec", queue(json!({"name": "a", "quota": {"gpus": 2}}))),
        ("InvalidSpec", queue(json!({"name": "a", "quota": {"memory": "16GB"}}))),
        ("InvalidSpec", queueing(&json!({"clusterQueues": [{"name": "a"}, {"name": "a"}]}))),
        ("InvalidSpec", queueing(&json!({"ignoredResources": ["nvidia.com/"]}))),
        ("InvalidSpec", json!({"configuration": {"resources": {"requests": {"cpu": 4}, "limits": {"cpu": 2}}}})),
        ("UnknownQueue", one_queue(4, &json!({"localQueues": [{"namespace": "ml"}]}))),
    ];
    let writes = cluster.operator_writes().len();
    for (reason, spec, complaint) in &by_schema {
        assert_eq!(cluster.plan(spec)["refusals"].each("reason"), [*reason], "{spec}");
        assert_has(&cluster.dry_run(spec).stderr, complaint);
    }
    for (reason, spec) in &by_webhook {
        let plan = cluster.plan(spec);
        assert_eq!(plan["refusals"].each("reason"), [*reason], "{spec}");
        assert_has(
            &cluster.dry_run(spec).stderr,
            &format!("denied the request: {reason}: {}", plan["refusals"][0]["message"].text()),
        );
        cluster.set_cut_off(OWN_WEBHOOK, true);
        cluster.set_spec(spec);
        assert_eq!(cluster.await_phase("Refused")["refusals"], plan["refusals"]);
        cluster.set_cut_off(OWN_WEBHOOK, false);
        cluster.annotate("paused", Some("false"));
        cluster.deploy(&good);
    }
    assert_has(
        &cluster.apply(&object(ADDON, "other", &json!({}))).unwrap_err().to_string(),
        "must be workload-queueing",
    );
    assert_eq!(cluster.changes_since(writes), [""; 0]);
}

#[test]
fn a_misspelt_field_is_refused_however_the_add_on_is_applied() {
    let cluster = Cluster::installed("");
    let spec = queueing(&json!({"clusterQueues": [{"name": "a", "quota": {"gpus": 2}}]}));
    let message = "clusterQueues[a].quota.gpus is not a known field; did you mean gpu?";
    let values = json!({"addon": {"create": true, "spec": spec}}).to_string();
    let helm3 = Tools::find("helm3/bin/helm").unwrap().display().to_string();
    let upgrade = format!("upgrade {NAME} {CHART} -n {NAME} --reuse-values -f -");
    let ways = [
        ("kubectl", "apply -f -", addon(&spec).to_string()),
        ("kubectl", "apply --server-side -f -", addon(&spec).to_string()),
        ("kubectl", "create --validate=false -f -", addon(&spec).to_string()),
        ("helm", &upgrade, values.clone()),
        (&helm3, &upgrade, values),
    ];
    for (program, arguments, input) in &ways {
        assert_has(&cluster.run(program, arguments, input).stderr, message);
        cluster.set_cut_off(OWN_WEBHOOK, true);
        cluster.run(program, arguments, input).ok();
        assert_eq!(cluster.await_phase("Refused")["message"], message, "{program} {arguments}");
        cluster.set_cut_off(OWN_WEBHOOK, false);
        cluster.delete(ADDON, NAME);
    }
    // Read as an empty spec, this would give every GPU to one queue.
    let misspelt_root = object(ADDON, NAME, &json!({"sepc": {}})).to_string();
    assert_has(&cluster.run("kubectl", "create --validate=false -f -", &misspelt_root).stderr, "did you mean spec?");
    assert!(!cluster.has(NAMESPACE, "kueue-system"));
    cluster.await_gone(CONFIG_MAP, STATE);
}

#[test]
fn a_name_that_is_taken_is_refused_until_it_is_handed_over() {
    let mut cluster = Cluster::deployed(&one_queue(4, &json!({})));
    cluster.plant(&object(CONFIG_MAP, "kueue-system/notes", &json!({})));
    let theirs = json!({"spec": {"namespaceSelector": {}}});
    cluster.create(&object(CLUSTER_QUEUE, "b", &theirs));
    cluster.create(&object(
        CLUSTER_QUEUE,
        "only-labelled",
        &merged(theirs, &json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": NAME}}})),
    ));
    eventually("Kueue has seen it", || {
        cluster.get(CLUSTER_QUEUE, "b")["status"].condition("Active")["status"] == "True"
    });
    let before = cluster.get(CLUSTER_QUEUE, "b");

    let message = refuse(&cluster, &queues(&json!([{"name": "b", "quota": {"gpu": 2}}])), "NameTaken");
    assert_eq!(cluster.get(CLUSTER_QUEUE, "b"), before);
    cluster.kubectl(message.split_once("with: kubectl ").unwrap().1).ok();
    cluster.await_phase("Deployed");
    assert_eq!(
        (cluster.quota("b", GPU).as_str(), cluster.names(CLUSTER_QUEUE)),
        ("2", vec!["b".to_owned(), "only-labelled".to_owned()])
    );
}

#[test]
fn a_strict_webhook_denies_misfits_and_a_dry_run_only_reports() {
    let cluster = Cluster::installed("--set webhook.strict=true");
    assert_has(&cluster.dry_run(&one_queue(16, &json!({}))).stderr, "denied the request: GpuQuotaAboveCapacity");

    let dry = |gpus| merged(one_queue(gpus, &json!({})), &json!({"options": {"dryRun": true}}));
    cluster.set_spec(&dry(16));
    assert_eq!(cluster.await_phase("DryRun")["refusals"].each("reason"), ["GpuQuotaAboveCapacity"]);
    assert!(!cluster.has(NAMESPACE, "kueue-system"));

    cluster.deploy(&one_queue(4, &json!({})));
    cluster.set_spec(&dry(6));
    let status = cluster.await_phase("DryRun");
    assert_eq!(status["changes"], json!(["update ClusterQueue a: wq-gpu[nvidia.com/gpu].nominalQuota 4 -> 6"]));
    assert_eq!(
        (status.condition("Ready")["status"].text(), status.condition("Ready")["reason"].text()),
        ("False", "DryRun")
    );
    cluster.delete(LOCAL_QUEUE, "ml/a");
    eventually("the spec last accepted is still repaired", || cluster.has(LOCAL_QUEUE, "ml/a"));
    assert_eq!(cluster.quota("a", GPU), "4");
}

#[test]
fn a_busy_queue_is_not_taken_over_while_its_work_holds_another_flavor() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    for object in foreign_queue("b", &json!({GPU: 4})) {
        cluster.create(&object);
    }
    cluster.submit_running("holder", "b", &json!({GPU: 4}));
    cluster.submit_waiting("next", "b", &json!({GPU: 4}));
    cluster.kubectl(&format!("label clusterqueue b app.kubernetes.io/managed-by={NAME}")).ok();

    let both = json!([{"name": "a", "quota": {"gpu": 4}}, {"name": "b", "quota": {"gpu": 4}}]);
    let message = refuse(&cluster, &one_queue(4, &json!({"clusterQueues": both})), "QueueInUse");
    assert_has(&message, "theirs");
    assert_has(&message, "Job ml/holder");
    throughout(2, "the quota is given out once", || cluster.job("next")["spec"]["suspend"] == true);

    // It would take the old flavor in its turn.
    cluster.delete(JOB, "ml/next");
    eventually("its Workload is gone", || cluster.workload("next").is_null());
    cluster.finish("holder");
    cluster.await_phase("Deployed");
    let groups = cluster.get(CLUSTER_QUEUE, "b")["spec"]["resourceGroups"].to_string();
    assert!(groups.contains("wq-gpu") && !groups.contains("theirs"), "{groups}");
}

#[test]
fn an_image_of_another_kueue_release_is_refused_and_one_of_no_known_release_warned_of() {
    let cluster = Cluster::installed("--set kueue.image=mirror.example.com/kueue:v0.16.2");
    assert_has(&refuse(&cluster, &json!({}), "KueueImageDiffers"), "v0.16.2");

    cluster.install(&format!("--set kueue.image=mirror.example.com/kueue@sha256:{}", "0".repeat(64)));
    let status = cluster.await_status("it is accepted", |status| status["refusals"].is_null());
    assert_eq!(status["warnings"].each("reason"), ["KueueImageDiffers"]);
}

#[test]
fn an_accelerator_that_comes_under_an_accepted_ignored_prefix_blocks_no_other_edit() {
    let spec = |cpus: u32, prefixes: &[&str]| {
        merged(
            queues(&json!([{"name": "a", "quota": {"cpu": cpus}}])),
            &queueing(&json!({"ignoredResources": prefixes})),
        )
    };
    let cluster = Cluster::start();
    cluster.delete(NODE, "gpu-1");
    cluster.install("");
    cluster.deploy(&spec(4, &["amd.com/"]));
    cluster.create(&merged(node("amd-1", 0), &json!({"status": {"capacity": {"amd.com/gpu": "8"}}})));
    cluster.await_warning("InvalidSpec");

    cluster.set_spec(&spec(6, &["amd.com/"]));
    assert_eq!(cluster.await_verdict()["refusals"], Value::Null);
    assert_has(&cluster.await_warning("InvalidSpec"), "amd.com/gpu");
    assert_eq!(cluster.quota("a", "cpu"), "6");
    assert_eq!(cluster.plan(&spec(6, &["amd.com/", "amd.com/g"]))["refusals"].each("reason"), ["InvalidSpec"]);
}

#[test]
fn a_spec_too_large_to_remember_is_refused_and_the_last_one_still_repaired() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    // Within the limit on a spec. ASCII alone would shrink to under 1 MiB.
    let character = prop_oneof![2 => prop::char::range('#', '~'), 1 => prop::char::range('\u{100}', '\u{7ff}')];
    let mut noise: String = samples(1, 950_000, &character).into_iter().filter(|c| !"\\<>&".contains(*c)).collect();
    noise.truncate(noise.floor_char_boundary(1_190_000));
    let spec = one_queue(6, &json!({"kueueConfiguration": {"noise": noise}}));

    cluster.set_cut_off(OWN_WEBHOOK, true);
    cluster.set_spec(&spec);
    let status = cluster.await_verdict();
    assert_eq!(status["refusals"].each("reason"), ["StateTooLarge"], "{}", status["message"]);
    assert_eq!(cluster.plan(&spec)["refusals"].each("reason"), ["StateTooLarge"]);
    cluster.delete(LOCAL_QUEUE, "ml/a");
    eventually("the LocalQueue is made again", || cluster.has(LOCAL_QUEUE, "ml/a"));
    assert_eq!(cluster.quota("a", GPU), "4");
}

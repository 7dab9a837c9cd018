//! Verdicts that need no more than the add-on and a few objects in a file.

use crate::support::*;

const EXISTING: &str = "--kueue-mode existing";
const AMD: &str = "amd.com/gpu";

/// Someone else's Kueue, with a Deployment of this name and these keys in a v1beta1 Configuration.
fn existing_kueue(name: &str, keys: &Value) -> [Value; 4] {
    let labels = json!({"control-plane": "controller-manager", "app.kubernetes.io/name": "kueue"});
    let pod = json!({
        "containers": [{"name": "manager", "image": "registry.k8s.io/kueue/kueue:v0.15.0"}],
        "volumes": [{"name": "config", "configMap": {"name": "kueue-manager-config"}}],
    });
    let template = json!({"metadata": {"labels": labels}, "spec": pod});
    let manager = json!({"metadata": {"labels": labels}, "spec": {"replicas": 1, "template": template}});
    let file = merged(json!({"apiVersion": "config.kueue.x-k8s.io/v1beta1", "kind": "Configuration"}), keys);
    let data = json!({"data": {"controller_manager_config.yaml": file.to_string()}});
    [
        node("gpu-1", 8),
        object(FLAVOR, "theirs", &json!({})),
        object(DEPLOYMENT, &format!("kueue-system/{name}"), &manager),
        object(CONFIG_MAP, "kueue-system/kueue-manager-config", &data),
    ]
}

fn refusals_on_v1beta1(keys: &Value, settings: &Value) -> String {
    let plan = plan_on(&existing_kueue("kueue-controller-manager", keys), &addon(&one_queue(4, settings)), EXISTING);
    plan["refusals"].each("reason").concat()
}

#[test]
fn an_existing_kueue_is_found_by_its_labels_whatever_its_name() {
    let (mut objects, addon) = (existing_kueue("batch-admission", &json!({})), addon(&one_queue(4, &json!({}))));
    assert_eq!(plan_on(&objects, &addon, EXISTING)["refusals"], json!([]));
    objects[2] = replicated(DEPLOYMENT, "kueue-system/a-kueue-ui-controller-manager", "", 1, &json!({}));
    assert_eq!(plan_on(&objects, &addon, EXISTING)["refusals"].each("reason"), ["KueueNotFound"]);
}

#[test]
fn gang_scheduling_in_a_v1beta1_configuration_is_on_only_if_enabled() {
    let on = |timeout: &str| json!({"enabled": true, "timeout": timeout});
    let cases = [
        (json!({"enable": false, "timeout": "10m"}), json!({"enabled": false})),
        (json!({"enable": true, "timeout": "10m"}), on("10m")),
        (json!({"enable": true}), on("5m")),
        (json!({"enable": true}), json!({"enabled": false})),
        (json!({"timeout": "10m"}), on("10m")),
    ];
    let refusals = cases.map(|(theirs, ours)| {
        refusals_on_v1beta1(&json!({"waitForPodsReady": theirs}), &json!({"gangScheduling": ours}))
    });
    assert_eq!(refusals, ["", "", "", "KueueConfigurationDiffers", "KueueConfigurationDiffers"]);
}

#[test]
fn fair_sharing_in_a_v1beta1_configuration_is_on_only_if_enabled() {
    let refusals = [true, false].map(|enable| {
        refusals_on_v1beta1(&json!({"fairSharing": {"enable": enable}}), &json!({"fairSharing": {"enabled": true}}))
    });
    assert_eq!(refusals, ["", "KueueConfigurationDiffers"]);
}

#[test]
fn kueues_leader_election_can_be_tuned_but_not_turned_off() {
    let plan = |keys: Value| plan_offline(&queueing(&json!({"kueueConfiguration": {"leaderElection": keys}})));
    let off = plan(json!({"leaderElect": false}));
    assert_eq!(off["refusals"].each("reason"), ["InvalidSpec"]);
    assert_has(off["refusals"][0]["message"].text(), "leaderElection.leaderElect");
    assert_eq!(plan(json!({"leaseDuration": "30s"}))["refusals"], json!([]));
}

#[test]
fn an_oversized_spec_is_refused_for_its_size_alone() {
    let unknown: Value = (0..2000).map(|index| (format!("key{index}"), "x".repeat(700))).collect();
    let plan = plan_offline(&queueing(&unknown));
    assert_eq!(plan["refusals"].items().len(), 1);
    assert_has(plan["refusals"][0]["message"].text(), "bytes");
}

#[test]
fn a_flavor_that_names_no_resource_has_the_clusters_own_when_topologies_are_compared() {
    let labels = |pool: &str| json!({"pool": pool, "kubernetes.io/hostname": pool});
    let amd_node = |pool: &str| {
        merged(node(pool, 0), &json!({"metadata": {"labels": labels(pool)}, "status": {"capacity": {AMD: "8"}}}))
    };
    let spec = |resource: &str, gpu_resource: Option<&str>| {
        let flavor = |name: &str| json!({"name": name, "nodeLabels": {"pool": name}, "topology": ["kubernetes.io/hostname"], "gpuCapacity": 8});
        queueing(&json!({
            "gpuResource": gpu_resource,
            "flavors": [flavor("unset"), merged(flavor("named"), &json!({"resource": resource}))],
            "clusterQueues": [{"name": "a", "quota": {"flavors": [{"name": "unset", "gpu": 4}, {"name": "named", "gpu": 4}]}}],
        }))
    };
    let detected = |resource| plan_on(&[amd_node("unset"), amd_node("named")], &addon(&spec(resource, None)), "");
    let stated = |resource| plan_offline(&spec(resource, Some(AMD)));
    let refusals = [detected(AMD), stated(AMD), detected(GPU), stated(GPU)];
    assert_eq!(refusals.map(|plan| plan["refusals"].each("reason").concat()), ["", "", "InvalidSpec", "InvalidSpec"]);
}

#[test]
fn an_autoscaler_status_outside_the_usual_namespaces_counts_only_if_its_namespace_is_named() {
    for (namespace, flags, at_most) in [
        ("kube-system", "", 12),
        ("openshift-machine-api", "", 12),
        ("scaling", "", 4),
        ("scaling", "--autoscaler-namespace scaling", 12),
        ("ml", "--autoscaler-namespace scaling", 4),
    ] {
        let objects = autoscaled_group(namespace);
        let file = json!({"kind": "List", "items": objects}).to_string();
        assert_eq!(wq(&format!("capacity -o json {flags} --cluster -"), file).json()["atMost"], at_most, "{namespace}");
        let plan = plan_on(&objects, &addon(&json!({})), flags);
        assert_eq!(plan["capacity"]["atMost"], at_most, "{namespace}");
        assert_eq!(plan["warnings"].each("reason").contains(&"AutoscalerStatusIgnored"), at_most == 4, "{namespace}");
    }
}

#[test]
fn a_forced_change_only_warns_of_running_work_that_kueue_would_stop() {
    let (objects, spec) = ([node("gpu-1", 8), gpu_job("early", "a", 1)], one_queue(4, &json!({})));
    assert_eq!(plan_on(&objects, &addon(&spec), "")["refusals"].each("reason"), ["UnqueuedWorkRunning"]);
    let plan = plan_on(&objects, &forced(&spec), "");
    assert_eq!((plan["verdict"].text(), plan["warnings"].each("reason")), ("Accepted", vec!["UnqueuedWorkRunning"]));
    assert_has(plan["warnings"][0]["message"].text(), "Job ml/early");
}

//! What a user with `edit` in one namespace can do must not reach past that namespace.

use std::collections::BTreeSet;

use crate::support::*;

/// A tenant can write what the operator reads of these kinds. Before adding one, make sure that
/// nothing in it can stop the operator, raise a ceiling or block the admin, and test that here.
#[test]
fn the_kinds_that_a_tenant_can_put_before_the_operator_are_known() {
    let cluster = Cluster::deployed(&json!({}));
    cluster.tenant();
    let roles = OPERATOR_ROLES.map(|role| cluster.get(CLUSTER_ROLE, role));
    let mut kinds = BTreeSet::new();
    for rule in roles.iter().flat_map(|role| role["rules"].items()) {
        let named = |field: &str| rule[field].items().iter().map(ValueExt::text).filter(|name| *name != "*");
        if named("verbs").any(|verb| ["get", "list", "watch"].contains(&verb)) {
            kinds
                .extend(named("apiGroups").flat_map(|group| named("resources").map(move |resource| (group, resource))));
        }
    }
    kinds.retain(|(group, resource)| cluster.may("ml:tenant", "create", group, resource, "ml"));
    let kinds: Vec<_> =
        kinds.iter().map(|(group, resource)| format!("{resource}.{group}").trim_end_matches('.').to_owned()).collect();
    let known = [
        "configmaps",
        "events",
        "pods",
        "secrets",
        "serviceaccounts",
        "services",
        "deployments.apps",
        "replicasets.apps",
        "statefulsets.apps",
        "cronjobs.batch",
        "jobs.batch",
        "poddisruptionbudgets.policy",
    ];
    assert_eq!(kinds, known);
}

#[test]
fn a_tenants_autoscaler_status_is_ignored_unless_the_chart_names_its_namespace() {
    let cluster = Cluster::installed("");
    let [node, status] = autoscaled_group("ml");
    cluster.create(&node);
    cluster.create_as(&cluster.tenant(), &status);
    cluster.set_spec(&one_queue(20, &json!({})));
    let status = cluster.await_status("the tenant's status has been seen", |status| {
        assert_eq!(status["capacity"]["atMost"], 12);
        status["warnings"].each("reason") == ["AutoscalerStatusIgnored"]
    });
    assert_eq!(status["refusals"].each("reason"), ["GpuQuotaAboveCapacity"]);
    for part in ["ml", "autoscalerNamespace"] {
        assert_has(status["warnings"][0]["message"].text(), part);
    }

    cluster.install("--set autoscalerNamespace=ml");
    let status = cluster.await_phase("Deployed");
    assert_eq!((&status["capacity"]["atMost"], &status["warnings"]), (&json!(20), &Value::Null));
    assert_eq!(cluster.plan(&one_queue(20, &json!({})))["capacity"]["atMost"], 20);
}

#[test]
fn a_tenants_installation_config_map_changes_no_answer_of_the_command_line() {
    // With the default namespace, an answer that fell back on the defaults would look the same.
    let cluster = Cluster::installed("--set kueue.namespace=queueing");
    cluster.deploy(&one_queue(4, &json!({})));
    cluster.create(&replicated(STATEFUL_SET, "ml/set", "a", 0, &json!({})));
    cluster.await_stuck("statefulset/set", "IntegrationDisabled");
    let change = addon(&one_queue(6, &json!({}))).to_string();
    let answers = || {
        ["plan -f -", "plan -f - -n ml", "why statefulset/set -n ml", "status"].map(|command| {
            let output = cluster.run("wq", command, &change);
            format!("{command}: {}: {}{}", output.code, output.stdout, output.stderr)
        })
    };
    let before = answers();

    let real = cluster.get(CONFIG_MAP, &format!("{NAME}/{NAME}-installation"))["data"].to_string();
    let data: Value = serde_json::from_str(&real.replace("\\\"queueing\\\"", "\\\"ml\\\"")).unwrap();
    cluster
        .create_as(&cluster.tenant(), &object(CONFIG_MAP, &format!("ml/{NAME}-installation"), &json!({"data": data})));
    assert_eq!(answers(), before);
}

/// Has a tenant store an object with 200 levels in the `managedFields` of the metadata at `pointer`.
fn create_deeply_nested(cluster: &Cluster, mut object: Value, pointer: &str) {
    let entry = json!({"manager": "m", "operation": "Update", "apiVersion": object["apiVersion"], "fieldsType": "FieldsV1", "fieldsV1": "NESTED"});
    object.pointer_mut(pointer).unwrap()["metadata"]["managedFields"] = json!([entry]);
    // As text, since JSON this deep is too much for the test's own parser.
    let nested = format!("{}{{}}{}", "{\"f:a\":".repeat(200), "}".repeat(200));
    let arguments = format!("create -f - -o json --show-managed-fields {}", cluster.tenant());
    let stored = cluster.run("kubectl", &arguments, &object.to_string().replace("\"NESTED\"", &nested)).ok();
    assert_eq!(stored.matches("\"f:a\"").count(), 200, "the API server has dropped the field");
}

#[test]
fn a_tenants_deeply_nested_job_blinds_neither_the_operator_nor_the_command_line() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    create_deeply_nested(&cluster, gpu_job("deep", "a", 1), "/spec/template");
    assert_eq!(cluster.run("wq", "status -o json", "").json()["phase"], "Deployed");
    cluster.await_why("job/deep", "NotWaiting", "Admitted");
    cluster.deploy(&one_queue(5, &json!({})));
    cluster.restart_operator();
    cluster.deploy(&one_queue(6, &json!({})));
    assert_eq!(cluster.quota("a", GPU), "6");
}

#[test]
fn a_tenants_job_from_the_end_of_time_blinds_neither_the_operator_nor_the_command_line() {
    let cluster = Cluster::deployed(&one_queue(4, &json!({})));
    let time = "9999-12-31T23:59:59Z";
    let mut late = gpu_job("late", "a", 1);
    let fields = json!({"f:spec": {"f:completionMode": {}}});
    let entry = json!({"manager": "m", "operation": "Update", "apiVersion": "batch/v1", "fieldsType": "FieldsV1", "fieldsV1": fields, "time": time});
    let user = cluster.tenant();
    cluster.create_as(&user, &late);
    late["metadata"]["managedFields"] = json!([entry]);
    let patch =
        format!("patch job late -n ml --type=merge --patch-file=/dev/stdin -o json --show-managed-fields {user}");
    let stored = cluster.run("kubectl", &patch, &json!({"metadata": late["metadata"]}).to_string()).ok();
    assert!(stored.contains(time), "the API server has dropped the field");
    assert_eq!(cluster.run("wq", "status -o json", "").json()["phase"], "Deployed");
    cluster.restart_operator();
    cluster.deploy(&one_queue(6, &json!({})));
}

#[test]
fn a_tenants_deeply_nested_autoscaler_status_leaves_the_ceiling_readable() {
    let cluster = Cluster::installed("");
    // With no groups, it could not move the ceiling even if it were believed.
    let status = json!({"data": {"status": "autoscalerStatus: Running\nnodeGroups: []"}});
    create_deeply_nested(&cluster, object(CONFIG_MAP, "ml/cluster-autoscaler-status", &status), "");
    let capacity = cluster.run("wq", "capacity -o json", "").json();
    assert_eq!(capacity["atMost"], 8, "{capacity}");
    cluster.set_spec(&one_queue(16, &json!({})));
    cluster.restart_operator();
    let status = cluster.await_phase("Refused");
    assert_eq!(status["capacity"]["atMost"], 8);
    assert!(!status["warnings"].each("reason").contains(&"GpuCapacityUncertain"), "{status}");
}

#[test]
fn the_admin_can_force_a_change_past_a_tenants_idle_deployment() {
    let spec = |cluster_queues: Value| {
        queueing(&json!({"integrations": ["batch/job", "deployment"], "clusterQueues": cluster_queues}))
    };
    let (kept, serving) = (json!({"name": "a", "quota": {"gpu": 2}}), json!({"name": "serving", "quota": {"gpu": 2}}));
    let cluster = Cluster::deployed(&spec(json!([kept, serving])));
    cluster.create_as(&cluster.tenant(), &replicated(DEPLOYMENT, "ml/idle", "serving", 0, &json!({GPU: 1})));
    eventually("it has its LocalQueue", || cluster.has(LOCAL_QUEUE, "ml/serving"));
    cluster.await_rest();

    let closed = merged(serving, &json!({"namespaceSelector": {"matchLabels": {"team": "other"}}}));
    for change in [spec(json!([kept, closed])), spec(json!([kept]))] {
        let plan = cluster.run("wq", "plan -f - -o json", &forced(&change).to_string()).json();
        assert_eq!(plan["refusals"], json!([]));
        assert!(plan["warnings"].each("reason").contains(&"QueueInUse"), "{}", plan["warnings"]);
        assert_has(&refuse(&cluster, &change, "QueueInUse"), "platform.astropulse.io/force-change");
    }

    cluster.annotate("force-change", Some("true"));
    cluster.await_gone(CLUSTER_QUEUE, "serving");
    cluster.restart_operator();
    assert_has(&cluster.await_warning("QueueInUse"), "Deployment ml/idle");
    cluster.annotate("force-change", None);
    cluster.await_no_warning();
    cluster.annotate("force-change", Some("true"));
    cluster.await_warning("QueueInUse");
    cluster.delete(DEPLOYMENT, "ml/idle");
    cluster.await_no_warning();
}

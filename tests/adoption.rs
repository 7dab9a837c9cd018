//! Queue objects that were made by hand become the operator's, on someone else's Kueue and on its own.

use crate::support::*;

/// An object's fields with quantities as numbers, and sorted where Kueue ignores the order.
fn by_value(name: &str, value: &Value) -> Value {
    const UNITS: [(&str, i32, i32); 10] = [
        ("Ki", 2, 10),
        ("Mi", 2, 20),
        ("Gi", 2, 30),
        ("Ti", 2, 40),
        ("Pi", 2, 50),
        ("m", 10, -3),
        ("k", 10, 3),
        ("M", 10, 6),
        ("G", 10, 9),
        ("", 1, 0),
    ];
    match value {
        Value::Object(fields) => fields.iter().map(|(name, field)| (name, by_value(name, field))).collect(),
        Value::Array(items) => {
            let mut items: Vec<_> = items.iter().map(|item| by_value("", item)).collect();
            if ["resourceGroups", "coveredResources", "resources"].contains(&name) {
                items.sort_by_key(Value::to_string);
            }
            items.into()
        }
        _ if ["nominalQuota", "borrowingLimit", "lendingLimit", "weight"].contains(&name) => {
            let text = value.to_string();
            let amount = |(unit, base, power): (&str, i32, i32)| {
                Some(text.trim_matches('"').strip_suffix(unit)?.parse::<f64>().ok()? * f64::from(base).powi(power))
            };
            json!(format!("{:.13e}", UNITS.into_iter().find_map(amount).unwrap()))
        }
        _ => value.clone(),
    }
}

/// With the defaults that the API server fills in only below a field that is there.
fn fields(object: &Value) -> Value {
    let defaults = json!({
        "fairSharing": {"weight": 1},
        "flavorFungibility": {"whenCanBorrow": "MayStopSearch", "whenCanPreempt": "TryNextFlavor"},
        "preemption": {"borrowWithinCohort": {"policy": "Never"}},
    });
    let spec = if object["spec"].is_null() { defaults } else { merged(defaults, &object["spec"]) };
    by_value("", &json!([spec, object["value"], object["description"]]))
}

#[test]
fn each_set_up_is_adopted_as_it_is_and_a_second_import_changes_nothing() {
    let cluster = Cluster::beside_upstream_kueue(DEFAULT_KUEUE);
    for (file, mut objects) in set_ups() {
        eprintln!("{file}");
        objects.retain(|object| object["kind"] == "Namespace" || object["apiVersion"].text().starts_with("kueue."));
        let of_the_server = json!({"status": null, "metadata": {"uid": null, "resourceVersion": null, "creationTimestamp": null, "generation": null}});
        let objects: Vec<_> = objects.into_iter().map(|object| merged(object, &of_the_server)).collect();
        cluster.apply_by_hand(&objects);
        // Kueue's finalizer comes with a write of the whole object, which may reword it.
        let is_seen = |(name, object): (&String, &Value)| {
            !["Topology", "ResourceFlavor", "ClusterQueue"].iter().any(|kind| name.starts_with(kind))
                || object["metadata"]["finalizers"].is_array()
        };
        eventually("Kueue has seen them", || cluster.queue_objects().iter().all(is_seen));
        let before = cluster.queue_objects();

        let imported = cluster.import();
        let is_inactive = |own: &Value| {
            own["kind"] == "ClusterQueue"
                && own["status"].condition("Active")["reason"].text().starts_with("AdmissionCheck")
        };
        assert!(!before.values().any(is_inactive) || imported.stderr.contains("keeps the add-on from being Deployed"));
        let plan = cluster.run("wq", "plan -f - -o json", &imported.stdout).json();
        assert_eq!(plan["changes"].each("action"), vec!["Adopt"; before.len()], "{}", plan["refusals"]);
        for object in plan["objects"].items() {
            let stored = cluster
                .sandbox
                .create(&merged(object.clone(), &json!({"metadata": {"name": "dry-run"}})), true)
                .unwrap();
            let name = describe(object);
            assert_eq!(fields(&stored), fields(&before[&name]), "{name}");
        }
        cluster.run("kubectl", "apply -f -", &imported.stdout).ok();
        cluster.await_adoption_of(&before);
        assert_eq!(cluster.import().yaml(), imported.yaml());
        assert_eq!(cluster.run("wq", "plan -f - -o json", &imported.stdout).json()["changes"], json!([]));

        cluster.delete(ADDON, NAME);
        cluster.await_gone(ADDON, NAME);
        assert_eq!(cluster.queue_objects().len(), 0);
    }
}

#[test]
fn kueue_starts_with_the_configuration_of_each_set_up() {
    let cluster = Cluster::installed("");
    let has_one = |objects: &[Value]| objects.iter().any(|object| object["kind"] == "ConfigMap");
    for (file, objects) in set_ups().into_iter().filter(|(_, objects)| has_one(objects)) {
        eprintln!("{file}");
        let no_queues = ["clusterQueues", "cohorts", "flavors", "localQueues", "priorityClasses", "topologies"]
            .map(|list| (list, Value::Null));
        cluster.deploy(&merged(import_of(&objects).yaml()["spec"].take(), &queueing(&no_queues.into_iter().collect())));
    }
}

#[test]
fn what_differs_or_has_a_controller_is_refused_and_nothing_changes() {
    let cluster = Cluster::beside_upstream_kueue(DEFAULT_KUEUE);
    cluster.apply_by_hand(&foreign_queue("a", &json!({GPU: 4})));
    cluster.submit_running("first", "a", &json!({GPU: 4}));
    let (addon, writes) = (cluster.import().yaml(), cluster.await_rest());
    let refusal = |addon: &Value| {
        cluster.apply(addon).unwrap();
        let status = cluster.await_phase("Refused");
        assert_eq!(status["refusals"], cluster.run("wq", "plan -f - -o json", &addon.to_string()).json()["refusals"]);
        assert_eq!(status["refusals"].each("reason"), ["NameTaken"]);
        status["refusals"][0]["message"].text().to_owned()
    };
    cluster.patch(CLUSTER_QUEUE, "a", &json!({"spec": {"queueingStrategy": "StrictFIFO"}}));
    assert_has(&refusal(&addon), "needs ClusterQueue a, which differs (queueingStrategy StrictFIFO -> (none))");

    let owner = cluster.create(&object(CLUSTER_ROLE, "planner", &json!({})));
    let reference = json!({"apiVersion": owner["apiVersion"], "kind": "ClusterRole", "name": "planner", "uid": owner["metadata"]["uid"], "controller": true});
    cluster.patch(FLAVOR, "theirs", &json!({"metadata": {"ownerReferences": [reference]}}));
    let imported = cluster.import();
    assert_has(&imported.stderr, "entry for ClusterQueue a is replaced");
    assert_has(
        &refusal(&merged(addon, &json!({"spec": imported.yaml()["spec"]}))),
        "needs ResourceFlavor theirs, which ClusterRole planner controls",
    );
    assert_eq!(cluster.changes_since(writes), [""; 0]);

    let before = cluster.queue_objects();
    cluster.patch(FLAVOR, "theirs", &json!({"metadata": {"ownerReferences": null}}));
    cluster.await_adoption_of(&before);
    assert!(cluster.has_run_undisturbed("first"));
}

#[test]
fn an_adopted_queue_is_changed_repaired_and_drained_like_any_other() {
    let cluster = Cluster::deployed(&json!({}));
    cluster.submit_running("in-default", "default", &json!({GPU: 1}));
    let [flavor, queue, local] = foreign_queue("a", &json!({GPU: 12}));
    let further = json!({"metadata": {"labels": {"team": "a"}}, "spec": {"cohortName": "c", "queueingStrategy": "StrictFIFO", "flavorFungibility": {"whenCanBorrow": "TryNextFlavor"}}});
    cluster.apply_by_hand(&[flavor, merged(queue, &further), local]);
    cluster.submit_running("first", "a", &json!({GPU: 4}));

    // The default queue would go beside a declared one, and 12 on 8 GPUs would be refused as a raise.
    let (before, imported) = (cluster.queue_objects(), cluster.import());
    assert_has(&imported.stderr, "ClusterQueue default now states the quota that it has");
    let mut addon = imported.yaml();
    cluster.apply(&addon).unwrap();
    cluster.await_adoption_of(&before);
    assert_has(&cluster.await_warning("GpuQuotaAboveCapacity"), "is 12");

    let entries = &mut addon["spec"]["configuration"]["workloadQueueing"];
    let quota = json!({"flavors": [{"name": "theirs", "resources": {GPU: 6}}]});
    entries["clusterQueues"][0] = json!({"name": "a", "quota": quota});
    cluster.apply(&addon).unwrap();
    cluster.await_phase("Deployed");
    let queue = cluster.get(CLUSTER_QUEUE, "a");
    let spec = &queue["spec"];
    assert_eq!(
        json!([
            spec["cohortName"],
            spec["queueingStrategy"],
            spec["flavorFungibility"]["whenCanBorrow"],
            queue["metadata"]["labels"]["team"]
        ]),
        json!([null, "BestEffortFIFO", "MayStopSearch", null])
    );
    cluster.patch(
        CLUSTER_QUEUE,
        "a",
        &json!({"spec": {"resourceGroups": before["ClusterQueue /a"]["spec"]["resourceGroups"]}}),
    );
    eventually("the quota is repaired", || cluster.quota("a", GPU) == "6");

    // Handing one object back.
    cluster.annotate("adopt", None);
    cluster.kubectl("label localqueue a -n ml app.kubernetes.io/managed-by-").ok();
    assert_has(&cluster.await_warning("NameTaken"), "LocalQueue ml/a");

    cluster.set_spec(&json!({}));
    assert_has(&cluster.await_warning("QueueDraining"), "Job ml/first");
    assert!(cluster.has_run_undisturbed("first") && cluster.has_run_undisturbed("in-default"));
    cluster.finish("first");
    cluster.await_gone(CLUSTER_QUEUE, "a");
    cluster.await_gone(FLAVOR, "theirs");
    assert!(cluster.has(LOCAL_QUEUE, "ml/a"));
}

//! Seeded checks that `wq plan` agrees with the real API server and the real Kueue.

use proptest::sample::select;

use crate::support::*;

#[test]
fn quantities_are_read_and_written_as_the_api_server_does() {
    let cluster = Cluster::start();
    let texts = samples(
        1,
        400,
        &prop_oneof!["[0-9]{1,5}(\\.[0-9]{0,11})?([numkMG]|[KMG]i|[eE][-+]?[0-9])?", "[-+]?[0-9][0-9.eEimGK+-]{0,4}"],
    );
    let queues = |texts: &[&String]| {
        let entries = texts
            .iter()
            .enumerate()
            .map(|(index, text)| json!({"name": format!("q{index}"), "quota": {"memory": text}}));
        plan_offline(&queueing(&json!({"clusterQueues": entries.collect::<Vec<_>>()})))
    };
    // The server parses any quantity here, stores it in canonical form, and does not round it.
    let by_server = |text: &str| {
        let spec = json!({"spec": {"volumes": [{"name": "v", "emptyDir": {"sizeLimit": text}}]}});
        let stored = cluster.sandbox.create(&merged(pod("default/p", "", &json!({})), &spec), true).ok()?;
        Some(stored["spec"]["volumes"][0]["emptyDir"]["sizeLimit"].text().to_owned())
    };

    let refusals = queues(&texts.iter().collect::<Vec<_>>())["refusals"].clone();
    let mut accepted = Vec::new();
    for (index, text) in texts.iter().enumerate() {
        match refusals.items().iter().find(|refusal| refusal["field"].text().contains(&format!("[q{index}]"))) {
            Some(refusal) if refusal["message"].text().contains("large") => {}
            Some(refusal) => assert_eq!(by_server(text), None, "{refusal}"),
            None => accepted.push(text),
        }
    }
    assert!(accepted.len() > 150 && refusals.items().len() > 50);
    let plan = queues(&accepted);
    for (index, text) in accepted.iter().enumerate() {
        let queue =
            plan["objects"].items().iter().find(|queue| queue["metadata"]["name"] == format!("q{index}")).unwrap();
        let ours = queue["spec"]["resourceGroups"][0]["flavors"][0]["resources"][1]["nominalQuota"].text();
        assert_eq!(by_server(ours).as_deref(), Some(ours), "{text} is not written in canonical form");
        // For some spellings the server keeps the text that it was sent.
        assert!(
            [Some(ours), Some(text)].contains(&by_server(text).as_deref()),
            "{text} is {ours} here and {:?} there",
            by_server(text)
        );
    }
}

#[test]
fn kueue_accepts_whatever_a_plan_renders() {
    let cluster = Cluster::deployed(&json!({}));
    let amount = || {
        prop::option::of(select(vec![
            json!(0),
            json!(0.001),
            json!("1e3"),
            json!("1.5Gi"),
            json!("999999999"),
            json!(""),
        ]))
    };
    let queue = (
        select(vec!["", "x", "y"]),
        prop::option::of(0u32..9),
        amount(),
        amount(),
        select(vec!["Never", "LowerPriority"]),
    );
    let resource = select(vec![GPU, "google.com/tpu", "nvidia.com/mig-1g.5gb"]);
    let mut checked = 0;
    for (queues, resource) in samples(2, 40, &(prop::collection::vec(queue, 1..5), resource)) {
        let entries = queues.into_iter().enumerate().map(|(index, (cohort, gpu, cpu, memory, preemption))| {
            json!({"name": format!("q{index}"), "cohort": cohort, "preemption": preemption, "quota": {"gpu": gpu, "cpu": cpu, "memory": memory}})
        });
        let spec = merged(
            crate::support::queues(&entries.collect()),
            &queueing(&json!({"gpuCapacity": 8, "gpuResource": resource})),
        );
        for object in plan_offline(&spec)["objects"].items() {
            checked += 1;
            cluster.assert_stored_as_sent(object);
        }
    }
    assert!(checked > 150, "{checked}");

    // With the further fields, any mutant of an example that is accepted will do as a sample.
    let plans = mutants(4, 600, &files_in("examples/fleet")).into_iter().map(|mutant| plan_offline(&mutant["spec"]));
    let objects: std::collections::BTreeSet<_> =
        plans.flat_map(|plan| plan["objects"].items().iter().map(Value::to_string).collect::<Vec<_>>()).collect();
    assert!(objects.len() > 40, "{}", objects.len());
    for object in objects.iter().filter(|object| !object.contains("LocalQueue")) {
        cluster.assert_stored_as_sent(&serde_json::from_str(object).unwrap());
    }
}

#[test]
fn a_file_that_the_api_server_would_reject_is_never_accepted() {
    let cluster = Cluster::start();
    cluster.kubectl("apply -f crds").ok();
    cluster.kubectl("wait --for=condition=Established -f crds").ok();
    let (mut rejected, mut accepted) = (0, 0);
    for mutant in mutants(3, 1200, &[files_in("examples"), files_in("examples/fleet")].concat()) {
        if wq("plan -f - --offline", mutant.to_string()).code != 0 {
            rejected += 1;
            continue;
        }
        accepted += 1;
        assert!(cluster.sandbox.create(&mutant, true).is_ok(), "{mutant}");
    }
    assert!(rejected > 100 && accepted > 50, "{rejected} and {accepted}");
}

/// Each is one of the files with one value replaced by an odd one.
fn mutants(seed: u64, count: usize, files: &[String]) -> Vec<Value> {
    let more = json!({"metadata": {"labels": {"a": "b"}}, "spec": {"version": DEFAULT_KUEUE, "options": {"dryRun": false, "timeout": "5m"}}});
    let originals: Vec<_> = files.iter().map(|file| merged(parse_yaml(&read(file)).remove(0), &more)).collect();
    let odd = json!([null, "", " ", true, "true", 0, -1, 1.5, 1e12, "1e3", "-1", "1.5", "Aa", "a_b", "a.b", "default", "25h", "0s", "x".repeat(64), "x".repeat(400), [], [null], [{}], {}, {"a": 1}]);
    let mutate = |(mut mutant, place, value): (Value, usize, Value)| {
        let places = pointers(&mutant, "");
        *mutant.pointer_mut(&places[place % places.len()]).unwrap() = value;
        mutant
    };
    samples(seed, count, &(select(originals), 0usize..1000, select(odd.items().to_vec())).prop_map(mutate))
}

fn pointers(value: &Value, prefix: &str) -> Vec<String> {
    let keys: Vec<_> = value.as_object().map_or_else(
        || (0..value.items().len()).map(|index| index.to_string()).collect(),
        |map| map.keys().cloned().collect(),
    );
    let below = |key: &String| {
        let path = format!("{prefix}/{key}");
        [pointers(value.pointer(&format!("/{key}")).unwrap_or(&Value::Null), &path), vec![path]].concat()
    };
    keys.iter().filter(|key| !key.contains('/')).flat_map(below).collect()
}

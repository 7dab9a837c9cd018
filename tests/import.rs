//! `wq import --cluster`: files as people keep them, made into an add-on.

use crate::support::*;

fn settings(addon: &Value) -> &Value {
    &addon["spec"]["configuration"]["workloadQueueing"]
}

fn of_case(name: &str) -> Output {
    wq(&format!("import --cluster tests/cases/set-ups/{name}.yaml"), "")
}

fn configuration(version: &str, keys: &Value) -> Value {
    merged(json!({"apiVersion": format!("config.kueue.x-k8s.io/{version}"), "kind": "Configuration"}), keys)
}

#[test]
fn each_set_up_gives_an_add_on_that_adopts_all_its_objects_as_they_are() {
    for (file, objects) in set_ups() {
        let imported = import_of(&objects);
        let plan = plan_on(&objects, &imported.yaml(), "");
        assert_eq!(plan["verdict"], "Accepted", "{file}: {}", plan["refusals"]);
        let declared = objects.iter().filter(|object| DECLARED_KINDS.contains(&object["kind"].text())).count();
        let changes: Vec<_> = plan["changes"].items().iter().filter(|change| change["kind"] != "Deployment").collect();
        assert_eq!((changes.len(), plan["objects"].items().len()), (declared, declared), "{file}: {}", imported.stderr);
        assert!(
            changes.iter().all(|change| change["action"] == "Adopt" && change["fields"] == json!([])),
            "{file}: {changes:?}"
        );

        let comments = imported
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix("# "))
            .map(|line| if line.starts_with('-') { line.replacen("- ", "note: ", 1) } else { line.to_owned() });
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        assert_eq!(words(&comments.collect::<Vec<_>>().join("\n")), words(&imported.stderr), "{file}");
    }
}

#[test]
fn a_folder_several_files_and_json_give_the_same() {
    let (_, objects) = set_ups().into_iter().find(|(file, _)| file.contains("mixed-versions")).unwrap();
    let expected = import_of(&objects).yaml();
    assert_eq!(of_case("mixed-versions-rdma").yaml(), expected);

    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path.display().to_string()
    };
    let as_file = |(index, object): (usize, &Value)| match index % 3 {
        0 => write(&format!("{index}.json"), &format!("{object:#}")),
        1 => write(&format!("deep/er/{index}.yml"), &serde_yaml::to_string(object).unwrap()),
        _ => write(
            &format!("{index}.yaml"),
            &format!("\u{feff}---\r\n{}", serde_yaml::to_string(object).unwrap().replace('\n', "\r\n")),
        ),
    };
    let files: Vec<_> = objects.iter().enumerate().rev().map(as_file).collect();
    assert_eq!(wq(&format!("import --cluster {}", files.join(" ")), "").yaml(), expected);

    for (name, text) in [
        ("README.md", "# ["),
        (".git/x.yaml", "["),
        ("empty.yaml", ""),
        ("values.yaml", "gpus: 4"),
        ("kustomization.yaml", "namespace: x"),
    ] {
        write(name, text);
    }
    let whole = wq(&format!("import --cluster {}", folder.path().display()), "");
    assert_eq!(whole.yaml(), expected);
    assert_has(&whole.stderr, "values.yaml: it holds something that is not a Kubernetes object");
    assert_has(&whole.stderr, "kubectl kustomize");

    let elsewhere = wq("import -n labs --cluster tests/cases/set-ups/mixed-versions-rdma.yaml", "").yaml();
    assert_eq!(settings(&expected)["localQueues"].each("namespace"), ["default", "default"]);
    assert_eq!(settings(&elsewhere)["localQueues"].each("namespace"), ["default", "labs"]);
}

#[test]
fn a_helm_template_is_called_one_wherever_its_braces_are() {
    let file = read("tests/cases/set-ups/cpu-workflows.yaml");
    for (plain, template) in [
        ("name: plain\n---", "name: {{ .Values.flavor }}\n---"),
        ("name: plain\n---", "name: \"{{ .Release.Name }}-plain\"\n---"),
        ("nominalQuota: 18", "nominalQuota: {{ .Values.cpu }}"),
        ("nominalQuota: 18", "nominalQuota: '{{ .Values.cpu }}'"),
        ("apiVersion: v1\n", "{{- if .Values.enabled }}\napiVersion: v1\n"),
        ("  namespaceSelector: {}", "  namespaceSelector:\n    {{- toYaml .Values.selector | nindent 4 }}"),
    ] {
        let output = wq("import --cluster -", file.replacen(plain, template, 1));
        assert_eq!((output.code, output.stdout.as_str()), (2, ""), "{template}");
        assert_has(&output.stderr, "it is still a Helm template");
    }
}

#[test]
fn what_is_left_out_is_said() {
    for (case, said) in [
        ("teams-with-reserve", "the integration kubeflow.org/mxjob is left out"),
        ("teams-with-reserve", "metrics.bindAddress: :8080 is left out"),
        ("teams-with-reserve", "3 PriorityClass objects"),
        ("check-on-one-flavor", "AdmissionCheck get-nodes, ProvisioningRequestConfig node-request"),
        ("cpu-workflows", "so that of v0.19.2 is assumed"),
        ("live-owned-amd", "needs ClusterQueue science, which QueuePlan main controls"),
    ] {
        assert_has(&of_case(case).stderr, said);
    }
    assert_eq!(settings(&of_case("live-owned-amd").yaml())["clusterQueues"][0]["name"], "science");

    let [flavor, queue, local] = foreign_queue("a", &json!({"cpu": 1}));
    let mistyped = merged(queue.clone(), &json!({"spec": {"cohort": "all"}}));
    assert_has(
        &import_of(&[flavor, mistyped]).stderr,
        "in ClusterQueue a, spec.cohort is no field of kueue.x-k8s.io/v1beta2",
    );
    let without_flavor = import_of(&[queue, local]);
    for said in ["ClusterQueue a is left out", "LocalQueue ml/a is left out", "also makes"] {
        assert_has(&without_flavor.stderr, said);
    }
    let nothing = import_of(&[node("n", 8)]);
    assert!(nothing.code == 2 && nothing.stderr.contains("there is no Kueue"), "{}", nothing.stderr);
}

#[test]
fn a_configuration_keeps_its_meaning_in_either_version() {
    let rendered = |version: &str, keys: Value| {
        let objects = [configuration(version, &keys)];
        plan_on(&objects, &import_of(&objects).yaml(), "")["kueueConfiguration"].take()
    };
    let old = rendered(
        "v1beta1",
        json!({"waitForPodsReady": {"enable": true}, "fairSharing": {"enable": false, "preemptionStrategies": ["LessThanInitialShare"]}}),
    );
    assert_eq!(old["waitForPodsReady"], json!({"timeout": "5m", "blockAdmission": true, "recoveryTimeout": "5m"}));
    assert_eq!([&old["fairSharing"], &old["resources"]["excludeResourcePrefixes"]], [&Value::Null, &json!([])]);
    assert_eq!(rendered("v1beta1", json!({}))["featureGates"]["DisableWaitForPodsReady"], true);

    let new = rendered(
        "v1beta2",
        json!({"fairSharing": {"preemptionStrategies": ["LessThanInitialShare"]}, "clientConnection": {"qps": 9}}),
    );
    assert_eq!(new["waitForPodsReady"], json!({"timeout": "30m", "blockAdmission": false, "recoveryTimeout": "30m"}));
    assert_eq!(
        [&new["fairSharing"]["preemptionStrategies"], &new["clientConnection"]["qps"]],
        [&json!(["LessThanInitialShare"]), &json!(9)]
    );
}

#[test]
fn the_configuration_that_is_assumed_is_the_releases() {
    let queue = foreign_queue("a", &json!({"cpu": 1}));
    let release = Tools::kueue_manifest(DEFAULT_KUEUE).unwrap();
    let with_release = wq(&format!("import --cluster - {}", release.display()), list_of(&queue)).yaml();
    assert_eq!(settings(&with_release), settings(&import_of(&queue).yaml()));
    assert_eq!(with_release["spec"]["version"], DEFAULT_KUEUE);
    assert_eq!(settings(&with_release)["kueueConfiguration"], json!({"waitForPodsReady": {"recoveryTimeout": "30m"}}));
}

#[test]
fn what_the_short_form_rendered_comes_back_in_the_short_form() {
    let mut compared = 0;
    for file in files_in("tests/released/plans") {
        let released: Value = serde_json::from_str(&read(&file)).unwrap();
        let objects = released["plan"]["objects"].items();
        if objects.is_empty()
            || objects.iter().any(|object| object["kind"] == "ClusterQueue" && object["metadata"]["name"] == "default")
        {
            continue;
        }
        let addon = wq("import --cluster - tests/released/cluster.yaml", list_of(objects)).yaml();
        assert!(!settings(&addon)["clusterQueues"].to_string().contains("resources"), "{file}: {addon}");
        let plan = plan_on(objects, &addon, "--cluster tests/released/cluster.yaml");
        let without_defaults = |objects: &Value| {
            objects
                .to_string()
                .replace(r#""fairSharing":{"weight":"1"},"#, "")
                .replace(r#""queueingStrategy":"BestEffortFIFO","#, "")
        };
        assert_eq!(without_defaults(&plan["objects"]), without_defaults(&released["plan"]["objects"]), "{file}");
        compared += 1;
    }
    assert!(compared >= 10, "{compared}");
}

#[test]
fn a_set_up_that_is_too_large_is_refused_with_its_size_and_the_limit() {
    let [flavor, queue, _] = foreign_queue("a", &json!({"cpu": 1}));
    let copies = |count: usize, metadata: Value| {
        let copy = |index| {
            merged(queue.clone(), &json!({"metadata": merged(metadata.clone(), &json!({"name": format!("q{index}")}))}))
        };
        import_of(&(0..count).map(copy).chain([flavor.clone()]).collect::<Vec<_>>())
    };
    for (output, size, limit) in [
        (copies(2001, json!({})), "clusterQueues has 2001 entries", "the limit is 2000"),
        (copies(20, json!({"annotations": {"a": "x".repeat(100_000)}})), "spec is 200", "the limit is 1200000"),
    ] {
        output.assert_fails(1, size);
        assert_has(&output.stderr, limit);
    }
}

//! What someone with rights in one namespace is told, and what nobody else can get out of the operator.

use crate::support::*;

const REPORT: &str = "platform.astropulse.io/v1/QueueReport";

/// The other team's namespace, Jobs, LocalQueue and user all have `secret` in their names.
fn shared_cluster() -> Cluster {
    let cluster = Cluster::installed("");
    cluster.create(&object(NAMESPACE, "secret-lab", &json!({})));
    let local = json!([{"namespace": "ml", "clusterQueue": "a"}, {"namespace": "secret-lab", "name": "secret-way", "clusterQueue": "a"}]);
    cluster.deploy(&one_queue(6, &json!({})));
    cluster.deploy(&one_queue(6, &json!({"localQueues": local, "priorityClasses": [{"name": "urgent", "value": 9}]})));
    cluster.submit_running("mine", "a", &json!({GPU: 2}));

    let rival = cluster.member("secret-agent", "edit", "secret-lab");
    let theirs = |name: &str, gpus: u32| {
        with_label(job(&format!("secret-lab/{name}"), "secret-way", &json!({GPU: gpus})), PRIORITY_LABEL, "urgent")
    };
    let stray = merged(unqueued_job("secret-stray", 2), &json!({"metadata": {"namespace": "secret-lab"}}));
    cluster.create_as(&rival, &theirs("secret-holder", 6));
    cluster.await_answer("job/secret-holder -n secret-lab", "NotWaiting", "Admitted");
    for work in [stray, theirs("secret-next", 2), theirs("secret-stuck", 7)] {
        cluster.create_as(&rival, &work);
    }
    cluster.await_answer("job/secret-next -n secret-lab", "Waiting", "QuotaInUse");
    cluster.await_answer("job/secret-stuck -n secret-lab", "Stuck", "ExceedsQuota");
    cluster.submit("large", "a", &json!({GPU: 7}));
    cluster.await_stuck("job/large", "ExceedsQuota");
    cluster
}

#[test]
fn a_viewer_gets_the_admins_cause_and_place_and_no_name_from_elsewhere() {
    let cluster = shared_cluster();
    let viewer = cluster.member("viewer", "view", "ml");
    let [whole, own] =
        ["", &viewer].map(|user| cluster.await_answer(&format!("job/mine -n ml {user}"), "Waiting", "Preempted"));
    assert_eq!([&whole["place"], &own["place"], &own["missing"]], [&json!(2), &json!(2), &Value::Null]);
    assert_has(whole["message"].text(), "make room for Job secret-lab/secret-holder");
    assert_has(
        own["message"].text(),
        "other namespaces' work holds 6. It is number 2 in line, after 1 other workload.",
    );

    let file = cluster.folder().join("draft.json");
    std::fs::write(&file, gpu_job("draft", "a", 1).to_string()).unwrap();
    let draft = format!("why -f {}", file.display());
    for command in ["why job/mine", "status job/mine", &draft, "status", "status cq/a", "list -A"] {
        for format in ["text", "json"] {
            let [whole, own] =
                ["", &viewer].map(|user| cluster.run("wq", &format!("{command} -n ml -o {format} {user}"), "").ok());
            assert!(whole.contains("secret") && !own.contains("secret"), "{command}:\n{whole}\n{own}");
        }
    }
    let status = cluster.run("wq", &format!("status -n ml -o json {viewer}"), "").json();
    assert_eq!(status["priorityClasses"].each("name"), ["urgent"]);
    assert_eq!(status["clusterQueues"][0]["resources"][0]["quota"], "6", "{status}");
    for (namespace, names_it) in [("ml", false), ("default", false), ("kube-system", true)] {
        assert_eq!(cluster.kubectl(&format!("get events -n {namespace} -o json")).ok().contains("secret-"), names_it);
    }

    for command in ["why job/secret-holder", "list", "status", "status cq/a"] {
        let output = cluster.run("wq", &format!("{command} -n secret-lab {viewer}"), "");
        let said = (output.stdout + &output.stderr).replace("secret-lab", "");
        assert!(!said.contains("secret") && said.contains("with -n"), "{command}: {said}");
    }
}

#[test]
fn only_the_api_server_gets_an_answer_and_only_for_the_namespace_that_it_has_checked() {
    let cluster = shared_cluster();
    let question = json!({"namespace": "secret-lab", "now": 0, "topic": {"List": {"all_namespaces": true}}});
    let report = object(REPORT, "ml/mine", &json!({"question": question.to_string()}));
    let create = |flags: &str| {
        cluster.run("kubectl", &format!("create -f - -o json {flags} {}", cluster.tenant()), &report.to_string())
    };
    let answer = create("--dry-run=server").json()["answer"].take();
    assert!(answer.text().contains("mine") && !answer.text().contains("secret"), "{answer}");
    assert_has(&create("").stderr, "a QueueReport is never stored");

    let kind =
        json!({"group": "platform.astropulse.io", "version": "v1", "kind": "QueueReport", "resource": "queuereports"});
    let request = json!({
        "uid": "1", "kind": kind, "resource": kind, "name": "mine", "namespace": "secret-lab", "operation": "CREATE",
        "userInfo": {"username": "admin", "groups": ["system:masters"]}, "object": report, "dryRun": true,
    });
    let review =
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).to_string();
    let operator = cluster.addresses(Program::Operator)[0];
    let call = |path: &str| {
        let arguments = format!(
            "--server=https://{operator}:9443 --insecure-skip-tls-verify create --raw {path} -f - {}",
            cluster.tenant()
        );
        cluster.run("kubectl", &arguments, &review)
    };
    let hooks = cluster.get(MUTATING, ADMISSION)["webhooks"].take();
    let hook = hooks.items().iter().find(|hook| hook["name"].text().starts_with("whole-report")).unwrap();
    let path = hook["clientConfig"]["service"]["path"].text();
    assert!(call(path).json()["response"]["patch"].is_string(), "the call is one that would be answered");
    for guess in ["/", "/report", "/whole-report", "/addon", "/deployment", &path[..path.len() - 1]] {
        // The operator does not read such a call, so kubectl may be cut off before it hears why.
        eventually("the call is turned away", || {
            let output = call(guess);
            assert_eq!(output.stdout, "", "{guess}");
            output.stderr.contains("NotFound")
        });
    }
    assert!(!cluster.may("ml:tenant", "get", "admissionregistration.k8s.io", "mutatingwebhookconfigurations", ""));
    assert!(!(cluster.scrapes().concat() + &cluster.logs(Program::Operator)).contains(path));
    assert!(!cluster.scrapes().concat().contains("secret"));

    cluster.set_down(Program::Operator, true);
    let mut said = String::new();
    eventually("nothing answers", || {
        let output = create("--dry-run=server");
        said += &(output.stdout.clone() + &output.stderr);
        output.json()["answer"].is_null()
    });
    assert!(!said.contains(path));
}

#[test]
fn while_the_operator_is_down_each_gets_what_their_own_rights_show() {
    let cluster = shared_cluster();
    let nobody = cluster.user("nobody");
    let viewer = cluster.member("viewer", "view", "ml");
    let reader = cluster.reader();
    let whole = cluster.await_answer("job/mine -n ml", "Waiting", "Preempted");
    cluster.set_down(Program::Operator, true);

    let why = |user: &str| cluster.run("wq", &format!("why job/mine -n ml -o json {user}"), "");
    eventually("the viewer is told what is missing", || {
        why(&viewer).json()["missing"].text().contains("Quotas and places in line need an answer from the operator")
    });
    assert_eq!([&why(&viewer).json()["reason"], &why(&viewer).json()["place"]], [&whole["reason"], &Value::Null]);
    let stuck = cluster.await_answer(&format!("job/large -n ml {viewer}"), "Stuck", "ExceedsQuota");
    assert_has(stuck["message"].text(), "The operator reported");
    assert_eq!(why(&reader).json(), whole);
    assert_has(&why(&nobody).stderr, "you may not list jobs.batch in namespace ml");
}

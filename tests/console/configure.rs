//! Setting up and changing the add-on in steps.

use crate::support::*;

const DEPLOY: &str = "#deploy button:enabled";

fn stored(cluster: &Cluster) -> Value {
    cluster.get(ADDON, NAME)["spec"].take()
}

fn about(path: &str) -> String {
    field(&format!("{path}:about"))
}

fn post(console: &Console, path: &str, form: &str) -> String {
    let answer =
        sandbox::http_client().post(format!("{}{path}?token={}", console.origin, console.token)).send(form).unwrap();
    answer.headers()["location"].to_str().unwrap().replace('+', " ")
}

fn deploy(console: &Console) {
    console.await_text("#verdict", "The dry run passes");
    console.fill("#confirmation", NAME);
    console.follow(DEPLOY);
}

/// By keyboard alone.
fn set_up(cluster: &Cluster, console: &Console) {
    let press = |selector: &str, keys: &str| {
        console.tab_to(selector);
        console.browser.press(keys).unwrap();
    };
    console.await_text("main", "This cluster has no add-on yet");
    console.assert_accessible();
    press("main a[href='/configure']", ENTER);
    press("#next", ENTER);
    press("#add-clusterQueues", ENTER);
    console.await_text(&format!("{}:focus", field("clusterQueues/0/name")), "");
    console.browser.press(&format!("training{TAB}{TAB}16")).unwrap();
    press("#add-localQueues", ENTER);
    console.await_text(&format!("{}:focus", field("localQueues/0/namespace")), "");
    console.browser.press(&format!("ml{TAB}training")).unwrap();
    press(&format!("{} [value=deployment]", field("integrations")), " ");

    console.await_text(&about("clusterQueues/0/quota/gpu"), "is 16, more than the 8");
    console.assert_accessible();
    for step in ["Gang scheduling", "Advanced", "Resources", "Review"] {
        press("#next", ENTER);
        console.await_text("[aria-current=step]", step);
    }
    console.await_text("#verdict", "The dry run is refused");
    let wanted = |gpu: u32| {
        merged(
            queues(&json!([{"name": "training", "quota": {"gpu": gpu}}])),
            &queueing(&json!({"integrations": ["batch/job", "deployment"]})),
        )
    };
    assert_has(
        &console.text(&about("clusterQueues/0/quota/gpu")),
        cluster.plan(&wanted(16))["refusals"][0]["message"].text(),
    );
    assert!(console.has("[aria-invalid]") && !console.has(DEPLOY));
    console.assert_accessible();
    let revision = console.text("[name=revision]");
    assert_has(&post(console, "/configure/review", &format!("revision={revision}")), "the dry run does not pass");
    assert!(!cluster.has(ADDON, NAME));

    press(&field("clusterQueues/0/quota/gpu"), "6");
    console.await_text("#verdict", "The dry run passes");
    assert!(console.has(&format!("{}:focus", field("clusterQueues/0/quota/gpu"))));
    assert_has(&console.text(".changes"), "install Kueue");
    assert_eq!(parse_yaml(console.value("yaml.textContent").text())[0]["spec"], wanted(6));
    assert_has(&post(console, "/configure/review", &format!("revision={revision}")), "the draft has changed");
    press(DEPLOY, ENTER);
    console.await_text("#verdict strong", "Deployed");
    assert_eq!((stored(cluster), cluster.quota("training", GPU)), (wanted(6), "6".to_owned()));
}

#[test]
fn an_admin_sets_up_the_addon_and_changes_it_and_nothing_is_lost() {
    let cluster = Cluster::installed("");
    let console = Console::start(&cluster, "");
    set_up(&cluster, &console);

    let gpu = field("clusterQueues/0/quota/gpu");
    let with_hidden = |gpu: u32| {
        let queue = json!({"name": "training", "quota": {"gpu": gpu, "cpu": "64", "pods": 9}, "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "ml"}}});
        queueing(&json!({"clusterQueues": [queue], "priorityClasses": [{"name": "low", "value": 1}]}))
    };
    cluster.patch(ADDON, NAME, &json!({"metadata": {"labels": {"team": "platform"}}, "spec": with_hidden(6)}));
    cluster.submit_running("holder", "training", &json!({GPU: 6}));
    let before = stored(&cluster);
    console.visit("/configure/settings");
    assert_has(&console.text(".entry"), "kept as it is: namespaceSelector");
    console.fill(&gpu, "4");
    console.browser.post("/refresh", &json!({})).unwrap();
    console.await_text(&gpu, "4");
    console.follow(".steps a[href$=advanced]");
    console.fill(&field("timeZone"), "Asia/Tokyo");
    console.browser.post("/back", &json!({})).unwrap();
    assert_eq!(console.text(&gpu), "4");
    console.follow("#next");
    console.follow("button[value='go settings']");
    assert_eq!(console.text(&gpu), "4");

    console.visit("/configure/settings?q=training");
    console.fill(&field("clusterQueues/0/name"), "renamed");
    console.await_text(".entry legend", "renamed");
    console.await_text(".remark", "training");
    assert!(console.has(&format!("{}:focus", field("clusterQueues/0/name"))), "it no longer matches, and stays");
    let in_other_tab = format!(
        "edition={}&do=stay&/spec/configuration/workloadQueueing/clusterQueues/0/name=training",
        console.text("[name=edition]")
    );
    post(&console, "/configure/draft", &in_other_tab);
    console.await_text(&field("clusterQueues/0/name"), "training");

    console.follow(".steps a[href$=review]");
    console.await_text(".changes", "6 -> 4");
    console.await_text("[data-key='Whose work it exposes']", "Usage above quota");
    let revision = console.text("[name=revision]");
    assert_has(&post(&console, "/configure/review", &format!("revision={revision}&name=other")), "type its name");
    assert_eq!(stored(&cluster), before);
    deploy(&console);
    console.await_text("#verdict strong", "Deployed");
    let wanted = merged(merged(before, &with_hidden(4)), &queueing(&json!({"timeZone": "Asia/Tokyo"})));
    assert_eq!((stored(&cluster), cluster.get(ADDON, NAME)["metadata"]["labels"]["team"].text()), (wanted, "platform"));

    console.visit("/configure/settings");
    console.fill(&gpu, "7");
    console.follow(".steps a[href$=review]");
    console.await_text("#verdict", "The dry run passes");
    let revision = console.text("[name=revision]");
    cluster.patch(ADDON, NAME, &json!({"spec": with_hidden(8)}));
    let theirs = stored(&cluster);
    assert_has(
        &post(&console, "/configure/review", &format!("revision={revision}&name={NAME}")),
        "someone else has changed",
    );
    console.await_text(".notice strong", "Conflict");
    assert!(!console.has("#deploy") && console.text("#yaml").contains("gpu: 7"));
    console.assert_accessible();
    console.follow("#discard");
    console.visit("/configure/settings");
    assert_eq!((console.text(&gpu), stored(&cluster)), ("8".to_owned(), theirs));
}

#[test]
fn an_addon_that_a_tool_manages_or_that_one_may_not_write_gets_yaml_and_no_button() {
    let cluster = Cluster::installed("--set addon.create=true");
    cluster.await_phase("Deployed");
    let review = |console: &Console, zone: &str| {
        console.visit("/configure/advanced");
        console.fill(&field("timeZone"), zone);
        console.follow(".steps a[href$=review]");
        console.await_text("#yaml", zone);
    };
    let assert_only_yaml = |console: &Console, advice: &str, denial: &str| {
        console.await_text("[data-key='How to apply it']", advice);
        assert!(!console.has("#deploy"));
        let before = stored(&cluster);
        assert_has(&post(console, "/configure/review", &format!("name={NAME}")), denial);
        assert_eq!(stored(&cluster), before);
    };

    // The one that the operator has made carries Helm's marks, and is in no release.
    let console = Console::start(&cluster, "");
    review(&console, "Asia/Tokyo");
    console.await_text("#verdict", "The dry run passes");
    throughout(3, "a second tab on another step leaves the review its verdict", || {
        console.fetch("/configure/advanced");
        console.fetch("/configure/review").contains("The dry run passes")
    });
    deploy(&console);
    assert_eq!(stored(&cluster), queueing(&json!({"timeZone": "Asia/Tokyo"})));

    let reader = cluster.reader();
    let readers = Console::start(&cluster, &reader);
    review(&readers, "Asia/Seoul");
    assert_only_yaml(&readers, "You may not write the add-on", "you may not write");
    readers.await_text("#verdict", "The dry run passes");
    assert_eq!(
        parse_yaml(&readers.fetch("/configure/addon.yaml")),
        [addon(&queueing(&json!({"timeZone": "Asia/Seoul"})))]
    );
    drop(readers);

    cluster.install("--set addon.create=true,addon.spec.options.timeout=5m");
    review(&console, "Asia/Dubai");
    assert_only_yaml(&console, "Helm manages this add-on", "another tool manages");
    let values = console.fetch("/configure/addon.yaml");
    cluster
        .run("helm", &format!("upgrade {NAME} {CHART} -n {NAME} --reuse-values --force-conflicts -f -"), &values)
        .ok();
    assert_eq!(stored(&cluster)["configuration"]["workloadQueueing"]["timeZone"], "Asia/Dubai");
    console.await_text("#verdict", "You have made no change since");

    review(&console, "Europe/Oslo");
    let mark = |metadata: Value| cluster.patch(ADDON, NAME, &json!({"metadata": metadata}));
    mark(
        json!({"annotations": {"argocd.argoproj.io/tracking-id": "gpus:platform.astropulse.io/K8sClusterAddon:/workload-queueing"}}),
    );
    assert_only_yaml(&console, "Argo CD's Application gpus", "another tool manages");
    mark(
        json!({"labels": {"kustomize.toolkit.fluxcd.io/name": "queues", "kustomize.toolkit.fluxcd.io/namespace": "flux-system"}}),
    );
    assert_only_yaml(&console, "Flux's Kustomization flux-system/queues", "another tool manages");
}

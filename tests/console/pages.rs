//! The pages on the lifelike cluster of `make console`, beside the command line.

use sandbox::lifelike;

use crate::support::*;

const NAMES: &str = ".work tbody th a";

fn cells(console: &Console, row: &str, labels: &[&str]) -> Vec<String> {
    let first_word = |label: &&str| {
        console.text(&format!("{row} [data-label='{label}']")).split(' ').next().unwrap().replace(',', "")
    };
    labels.iter().map(first_word).collect()
}

/// Pods are still starting when the cluster is handed over, and waits grow by the second.
fn await_agreement<T: PartialEq + std::fmt::Debug>(both: impl Fn() -> (T, T)) {
    if !becomes_true(|| matches!(both(), (page, command) if page == command)) {
        let (page, command) = both();
        assert_eq!(page, command);
    }
}

fn overview_agrees(cluster: &Cluster, console: &Console) {
    // Once those have been told to wait, nothing moves.
    console.await_text(".tiles", "Waiting workloads 7");
    console.await_text("[data-key^=Stuck]", "pretrain-70b");
    let status = cluster.report("status");
    assert_eq!(status["queues"].items().len(), 4);
    for queue in status["queues"].items() {
        let [used, quota, borrowed] =
            ["used", "quota", "borrowed"].map(|key| queue["resources"][0][key].text().parse::<u32>().unwrap());
        let borrows = if borrowed > 0 { borrowed.to_string() } else { "–".to_owned() };
        let wanted = [
            (used - borrowed).to_string(),
            borrows,
            quota.saturating_sub(used).to_string(),
            queue["admitted"].to_string(),
            queue["waiting"].to_string(),
        ];
        let row = format!("tbody[data-key={}] tr:first-child", queue["name"]);
        assert_eq!(cells(console, &row, &["Own", "Borrowed", "Free", "Admitted", "Waiting"]), wanted);
    }
    assert_eq!(console.texts(".tile .figure"), ["64 of 64", "13", "7", "1"]);
    assert_eq!(
        console.texts("[data-key='Who holds the GPUs'] li")[..2],
        ["pretraining in language 16", "releases in serving 16"]
    );
    assert_eq!(status["summary"]["holders"][0], json!({"namespace": "language", "user": "pretraining", "gpu": "16"}));
    assert_has(&console.text("#phase"), "Deployed");
    assert_eq!(console.text("#ceiling"), cluster.report("capacity")["atMost"].to_string().trim_matches('"'));
    assert_has(
        &console.text("[data-key^=Stuck]"),
        cluster.report("why -n language job/pretrain-70b")["message"].text(),
    );
}

fn work_agrees(cluster: &Cluster, console: &Console) {
    for (path, command) in [
        ("/work", "list -A"),
        ("/work?namespace=vision&state=Waiting", "list -n vision --state waiting"),
        ("/work?queue=language&user=pretraining", "list -A --queue language --user pretraining"),
        ("/queues/language", "status clusterqueue/language"),
        ("/cohorts/research", "status cohort/research"),
    ] {
        console.visit(path);
        await_agreement(|| (console.text(NAMES), cluster.report(command)["work"].each("name").join(" | ")));
        assert!(console.texts(NAMES).len() > 1, "{path}");
    }
    console.visit("/work?namespace=vis");
    assert!(console.text("main").contains("No work matches") && !console.has("main .notice"));
    console.visit("/work?q=l4");
    assert_eq!(console.texts(NAMES).len(), 2);
    console.visit("/work");
    console.follow("th a[href*='sort=gpu']");
    assert_eq!(console.texts(NAMES)[0], "pretrain-70b");
    console.fill("#q", "SWEEP lent");
    eventually("the search applies", || console.texts(NAMES).len() == 2);
    let bookmark = console.value("location.pathname + location.search");
    assert_eq!(bookmark, "/work?q=SWEEP+lent&sort=gpu");
    console.visit(bookmark.text());
    assert_eq!((console.texts(NAMES).len(), console.text("#q")), (2, "SWEEP lent".to_owned()));

    console.visit("/work/language/job/reward-model");
    let why = || cluster.report("why -n language job/reward-model");
    await_agreement(|| (console.text("#why"), why()["message"].text().to_owned()));
    console.await_text("#start", "likely in");
    eventually("the bases agree", || console.text("#start").contains(why()["estimatedStart"]["basis"].text()));
    console.visit("/work/serving/deployment/chat-model");
    assert_eq!(console.texts(".tile .figure")[..3], ["inference", "3 of 4", "1"]);
    assert_has(&console.text(".tiles"), "Admission time");
    eventually("each replica's run is shown", || console.texts("[data-key=Runs] tbody tr").len() == 3);
}

fn usage_agrees(cluster: &Cluster, console: &Console) {
    let day =
        |ago: i64| (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * ago)).strftime("%F").to_string();
    let (since, until) = (day(20), day(2));
    for key in ["queue", "user", "namespace", "cohort", "flavor"] {
        let query = format!("by={key}&since={since}&until={until}");
        let flags = format!("usage --by {key} --since {since} --until {until}");
        console.visit(&format!("/usage?{query}"));
        console.await_text("#figures", "");
        let report = cluster.report(&flags);
        assert_eq!(console.texts(".usage tbody tr").len(), report["rows"].items().len());
        let first = &report["rows"][0];
        let wanted = ["gpuHours", "cost", "runs"].map(|sum| format!("{:.0}", first[sum].as_f64().unwrap()));
        assert_eq!(cells(console, &format!("tr[data-key={}]", first[key]), &["GPU-hours", "Cost", "Runs"]), wanted);
        assert_eq!(
            console.fetch(&format!("/usage.csv?{query}")),
            cluster.run("wq", &format!("{flags} -o csv"), "").ok()
        );
    }
    assert_eq!(
        (console.text("figcaption"), console.texts("#figures tbody tr").len()),
        ("GPU-hours per day".to_owned(), 18)
    );
    let fills = console.value("new Set([...document.querySelectorAll('.chart > svg rect')].map(bar => document.querySelector(bar.getAttribute('fill').slice(4, -1) + ' path')?.getAttribute('d'))).size");
    assert_eq!(fills, 2, "each flavor has its own texture");

    console.visit("/queues/language");
    console.await_text("[data-key^=Use] .total", "GPU-hours");
    let month = cluster.report("usage --since 30d")["rows"][0]["gpuHours"].as_f64().unwrap();
    let shown: f64 = console.text("[data-key^=Use] .total b").replace(',', "").parse().unwrap();
    assert!((shown - month).abs() < 2.0, "{shown} {month}");
    assert_has(&console.text("[data-key^=Budget]"), "of 16,000 GPU-hours");
    assert_has(&console.text("[data-key^=Settings]"), "12h0m unless stated");
}

fn review_agrees(cluster: &Cluster, console: &Console) {
    console.visit("/configure/settings");
    console.fill(&field("clusterQueues/3/quota/flavors/0/gpu"), "8");
    console.follow(".steps a[href$=review]");
    console.await_text("#replay tbody tr", "inference Loses");
    console.assert_accessible();
    let (yaml, base) = (console.fetch("/configure/addon.yaml"), cluster.folder().join("base.json"));
    std::fs::write(&base, cluster.get(ADDON, NAME).to_string()).unwrap();
    let replay = cluster.run("wq", &format!("replay -f - --base {} -o json", base.display()), &yaml).json();
    assert_eq!(replay["changes"][0], json!({"name": "inference", "change": "Loses"}));
    let plan = cluster.run("wq", "plan -f - -o json", &yaml).json();
    assert_eq!(console.texts(".changes b"), ["update ClusterQueue inference"]);
    assert_eq!(plan["changes"].each("name"), ["inference"]);
    assert_has(&console.text("[data-key='Whose work it exposes']"), plan["warnings"][0]["message"].text());

    // Each queue could still borrow what it holds, but not all of them at once.
    console.visit("/configure/settings");
    console.fill(&field("clusterQueues/1/quota/flavors/0/gpu"), "8");
    console.follow(".steps a[href$=review]");
    console.await_text(
        "[data-key='Whose work it exposes']",
        "exceeded by 6 nvidia.com/gpu in flavor h100, and cohort research no longer has",
    );
    console.activate("#discarding summary");
    console.follow("#discard");
}

fn it_follows_the_cluster(cluster: &Cluster, console: &Console) {
    console.visit("/work");
    console.fill("#q", "job/");
    console.await_text(".choices", "Stuck 1");
    eventually("the search applies", || !console.text(NAMES).contains("chat-model"));
    console.tab_to("a[href$=walk-policy]");
    console.value("(scrollTo(0, 300), window.isSamePage = true)");
    let top = "Math.round(document.activeElement.getBoundingClientRect().top)";
    let before = console.value(top);
    lifelike::submit_short_job(cluster, 1).unwrap();
    console.await_text("[data-key$=tokenize-1]", "Running");
    assert_eq!(
        console.value("[isSamePage, document.activeElement.textContent, q.value, scrollY >= 300]"),
        json!([true, "walk-policy", "job/", true])
    );
    assert!(
        (console.value(top).as_i64().unwrap() - before.as_i64().unwrap()).abs() < 60,
        "it has moved by more than the new row"
    );
    cluster.delete(JOB, "vision/sweep-lr-3");
    eventually("the row is gone", || !console.has("[data-key$=sweep-lr-3]"));
    console.visit("/work?state=Ended");
    console.await_text(NAMES, "tokenize-1");
}

#[test]
fn every_page_agrees_with_the_command_line_follows_the_cluster_and_is_accessible() {
    let cluster = Cluster::installed("");
    cluster.delete(NODE, "gpu-1");
    lifelike::fill(&cluster).unwrap();
    let console = Console::start(&cluster, "");
    assert_eq!(console.value("location.search"), "");
    overview_agrees(&cluster, &console);
    work_agrees(&cluster, &console);
    usage_agrees(&cluster, &console);
    review_agrees(&cluster, &console);
    for (_, path) in lifelike::PAGES {
        console.visit(path);
        eventually("the page is whole", || !console.text("main").contains("Reading the"));
        assert!(!console.has(".trouble"), "{}", console.text("main"));
        console.assert_accessible();
    }
    it_follows_the_cluster(&cluster, &console);
}

#[test]
fn someone_with_rights_in_one_namespace_sees_their_work_and_only_their_actions() {
    let spec = merged(
        one_queue(8, &json!({})),
        &queueing(
            &json!({"localQueues": [{"namespace": "ml", "clusterQueue": "a"}, {"namespace": "secret-team", "clusterQueue": "a"}]}),
        ),
    );
    let cluster = Cluster::installed("");
    cluster.create(&object(NAMESPACE, "secret-team", &json!({})));
    cluster.deploy(&spec);
    cluster.create_as(
        "--as secret-user --as-group system:masters",
        &job("secret-team/secret-project", "a", &json!({GPU: 6})),
    );
    cluster.await_run("secret-project", "Running");
    cluster.submit_running("small", "a", &json!({GPU: 2}));
    cluster.submit_waiting("large", "a", &json!({GPU: 4}));

    let console = Console::start(&cluster, &format!("{} -n ml", cluster.tenant()));
    assert_eq!(console.texts("#top a"), ["Overview", "Work", "Usage"]);
    for (path, part) in [
        ("/", "Everyone else 6"),
        ("/queues/a", "8 of 8"),
        ("/work", "large"),
        ("/usage?by=namespace", "(others)"),
        ("/usage?by=user", "(others)"),
        ("/work?namespace=default", "You have no rights in that namespace"),
        ("/work/ml/job/large", "other namespaces' work holds 6"),
        ("/work/default/job/other", "You may not list jobs.batch in namespace default"),
        ("/configure", "You may not read the add-on"),
    ] {
        console.visit(path);
        console.await_text("main", part);
        assert!(!console.fetch(path).contains("secret-"), "{path}");
    }
    let csv = console.fetch("/usage.csv?by=user");
    assert!(csv.contains("(others)") && !csv.contains("secret-"), "{csv}");

    console.visit("/work/ml/job/large");
    console.follow("button[value=hold]");
    console.await_text(".verdict h2", "Held");
    console.follow("button[value=release]");
    console.await_text(".verdict h2", "Quota in use");
    console.visit("/work/ml/job/small");
    console.activate("#confirm summary");
    console.assert_accessible();
    let address = format!("{}/work/ml/job/small?token={}", console.origin, console.token);
    let unconfirmed = sandbox::http_client().post(address).send("do=hold").unwrap();
    assert_has(unconfirmed.headers()["location"].to_str().unwrap(), "started+meanwhile");
    console.follow("button[value=stop]");
    console.await_text("[data-key=Runs] tbody", "Evicted");
    assert!(!cluster.is_running("small"));
    drop(console);

    let viewers = Console::start(&cluster, &format!("{} -n ml", cluster.member("viewer", "view", "ml")));
    viewers.visit("/work/ml/job/small");
    assert_has(&viewers.text(".verdict h2"), "Held");
    assert!(!viewers.has("#hold"));
    let address = format!("{}/work/ml/job/small?token={}", viewers.origin, viewers.token);
    let answer = sandbox::http_client().post(address).send("do=release").unwrap();
    viewers.visit(answer.headers()["location"].to_str().unwrap());
    assert_has(&viewers.text("#problem"), "forbidden");
    drop(viewers);

    let astray = Console::start(&cluster, &cluster.tenant());
    astray.await_text("main", "wq console -n NAMESPACE");
    assert!(!astray.text("main").contains("operator"));
}

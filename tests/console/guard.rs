//! Who is let in, and that nobody's text becomes markup.

use std::net::{Ipv4Addr, TcpListener, TcpStream};

use crate::support::*;

const MARKUP: &str = r#""'></title></script><img/src=x/onerror=alert(1)><i/id=planted>"#;

fn only_the_holder_of_the_token_is_let_in(cluster: &Cluster, console: &Console) {
    let Console { origin, token, .. } = console;
    let http = sandbox::http_client();
    let port = origin.rsplit(':').next().unwrap();
    let answers = |query: &str, headers: &[(&str, &str)]| {
        let get = |path: &str| {
            headers
                .iter()
                .fold(http.get(format!("{origin}{path}?{query}")), |request, (name, value)| {
                    request.header(*name, *value)
                })
                .call()
        };
        let posting =
            headers.iter().fold(http.post(format!("{origin}/configure/draft?{query}")), |request, (name, value)| {
                request.header(*name, *value)
            });
        [get("/"), get("/console.js"), posting.send("")].map(Result::unwrap)
    };
    let codes = |query: &str, headers: &[(&str, &str)]| answers(query, headers).map(|answer| answer.status().as_u16());
    let (query, cookie) = (format!("token={token}"), format!("other=1; wq-{port}={token}"));
    assert_eq!(codes(&query, &[]), [200; 3]);
    assert_eq!(codes("", &[("cookie", &cookie), ("origin", origin)]), [200; 3]);
    assert_eq!(codes(&query, &[("host", &format!("localhost:{port}"))]), [200; 3]);

    for query in ["", "token=", &query[..query.len() - 1], &format!("{query}0")] {
        assert_eq!(codes(query, &[("cookie", &format!("wq-{port}=; wq-1={token}"))]), [403; 3], "{query}");
    }
    for host in [
        format!("example.com:{port}"),
        format!("127.0.0.1.example.com:{port}"),
        "127.0.0.1".to_owned(),
        "localhost:1".to_owned(),
    ] {
        assert_eq!(codes(&query, &[("host", &host)]), [403; 3], "{host}");
    }
    for other in ["http://example.com", "http://127.0.0.1:1", "null", &format!("{origin}.example.com")] {
        assert_eq!(codes(&query, &[("cookie", &cookie), ("origin", other)]), [403; 3], "{other}");
    }
    for answer in answers(&query, &[]).iter().chain(&answers("", &[])) {
        let policy = answer.headers()["content-security-policy"].to_str().unwrap();
        assert!(
            policy.starts_with("default-src 'none'") && !policy.contains("unsafe") && !policy.contains('*'),
            "{policy}"
        );
    }
    assert_eq!(console.value("document.cookie"), "");
    assert!(
        TcpStream::connect((cluster.spare_address(), port.parse().unwrap())).is_err(),
        "it listens on 127.0.0.1 alone"
    );
}

#[test]
fn strangers_are_denied_and_markup_stays_text() {
    let flavors = json!({"flavors": [{"name": "held", "nodeLabels": {"pool": "old"}, "gpuCapacity": 1, "hold": MARKUP}, {"name": "any", "gpuCapacity": 8}]});
    let queues =
        queues(&json!([{"name": "a", "quota": {"flavors": [{"name": "any", "gpu": 4}, {"name": "held", "gpu": 1}]}}]));
    let cluster = Cluster::deployed(&merged(queues, &queueing(&flavors))).with_patient_webhooks();
    let as_user = format!("--as {MARKUP} --as-group system:masters");
    cluster.create_as(&as_user, &gpu_job("first", "a", 1));
    cluster.await_run("first", "Running");
    let console = Console::start(&cluster, "");
    only_the_holder_of_the_token_is_let_in(&cluster, &console);

    let assert_text = |selector: &str| {
        console.await_text(selector, "<img/src=x/onerror=alert(1)>");
        assert!(!console.has("#planted, body script, img:not(.brand img)"));
    };
    let encoded: String = MARKUP.bytes().flat_map(|byte| format!("%{byte:02x}").into_bytes()).map(char::from).collect();
    for path in [
        "/",
        "/queues/a",
        "/work",
        "/work/ml/job/first",
        "/usage?by=user",
        &format!("/usage?since={encoded}"),
        &format!("/cohorts/x?problem={encoded}"),
    ] {
        console.visit(path);
        assert_text("body");
    }
    console.visit(&format!("/work?q={encoded}"));
    assert_text("#q");
    assert_eq!(console.texts(".work tbody th a"), ["first"]);
    console.visit("/configure/settings");
    console.fill(&field("clusterQueues/0/name"), MARKUP);
    assert_text(".remark");
    console.follow(".steps a[href$=review]");
    assert_text("#yaml");
    assert_text(".flagged");
    console.assert_accessible();

    // The second line of defence.
    console.value(
        r#"main.insertAdjacentHTML("beforeend", "<b id=probe onclick='window.hasRun = true'></b>") ?? probe.click()"#,
    );
    assert_eq!(console.value("window.hasRun ?? false"), false);
    assert_has(&console.browser.complaints().unwrap().to_string(), "Content Security Policy");

    let taken = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let output = cluster.run("wq", &format!("console --no-open --port {}", taken.local_addr().unwrap().port()), "");
    output.assert_fails(2, "choose another with --port");
}

//! Each state in which there is little to show has its page, which recovers with no reload.

use crate::support::*;

#[test]
fn each_trouble_is_told_with_what_to_do_and_passes_by_itself() {
    let mut cluster = Cluster::start();
    let admin = cluster.user("admin");
    cluster.grant("admin", "cluster-admin");
    let console = Console::start(&cluster, &admin);
    let await_gone =
        |words: &str| eventually(&format!("the page no longer says {words}"), || !console.text("main").contains(words));

    console.await_text("main", "If its chart is not installed yet");
    console.visit("/usage");
    console.await_text("main", "There is no history to show");
    console.assert_accessible();
    cluster.install("");
    cluster.deploy(&one_queue(8, &json!({})));
    console.await_text("main", "No work has held quota in that time");
    console.visit("/work");
    console.await_text("main", "No work runs or waits");
    console.assert_accessible();
    cluster.submit("first", "a", &json!({GPU: 1}));
    console.await_text(".work", "Running");

    console.visit("/");
    console.value("window.isSamePage = true");
    cluster.set_spec(&one_queue(16, &json!({})));
    console.await_text("main .notice", "is 16, more than the 8");
    assert_has(&console.text("#phase"), "Refused");
    console.assert_accessible();
    cluster.set_spec(&one_queue(8, &json!({})));
    await_gone("refused");

    for (program, words) in [(Program::Kueue, "Kueue is down"), (Program::Operator, "The operator does not answer")] {
        cluster.set_down(program, true);
        console.await_text(".notice", words);
        assert_has(&console.text(".tiles"), "1 of 8");
        cluster.set_down(program, false);
        await_gone(words);
    }

    cluster.delete("v1/ServiceAccount", "ml/admin");
    console.await_text("h1", "Your credentials have expired");
    assert_has(&console.text("main"), "Log in again");
    console.assert_accessible();
    cluster.user("admin");
    console.await_text(".tiles", "1 of 8");

    cluster.stop_api_server();
    console.await_text("h1", "The API server does not answer");
    cluster.restart_api_server().unwrap();
    console.await_text(".tiles", "1 of 8");
    assert_eq!(console.value("isSamePage"), true);
}

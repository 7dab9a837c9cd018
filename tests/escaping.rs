//! JSON output and log lines stay sound, whatever users have written.

use crate::support::*;

/// One reverses the text after it, and the other starts a terminal's control sequence.
const UNSAFE: &str = "\u{202e}\u{9b}";

#[track_caller]
fn assert_escaped(output: &Output) {
    assert!(!output.stdout.contains(|c| UNSAFE.contains(c)), "{:?}", output.stdout);
    assert_has(&output.stdout.to_lowercase(), "202e");
}

#[test]
fn a_plan_as_json_escapes_what_could_mislead_a_terminal() {
    let file = addon(&queueing(&json!({"kueueConfiguration": {"note": UNSAFE}})));
    let output = wq("plan -f - --offline -o json", file.to_string().replace(UNSAFE, r"\u202e\u009b"));
    assert_escaped(&output);
    assert_eq!(output.json()["kueueConfiguration"]["note"], UNSAFE);
}

#[test]
fn capacity_as_json_escapes_what_could_mislead_a_terminal() {
    assert_escaped(&wq("capacity --cluster - -o json", node_pool(&format!("gpus{UNSAFE}"), 8).to_string()));
}

#[test]
fn why_and_status_as_json_escape_what_could_mislead_a_terminal() {
    let cluster = Cluster::deployed(&one_queue(2, &json!({})));
    let tenant = cluster.tenant();
    cluster.submit("large", "a", &json!({GPU: 3}));
    cluster.await_stuck("job/large", "ExceedsQuota");
    // A user of one namespace is shown the text of the Event, which others there can edit.
    let events = cluster.list(EVENT);
    let event = events.iter().find(|event| event["reason"] == "ExceedsQuota").unwrap();
    cluster.set_down(Program::Operator, true);
    cluster.patch(EVENT, &path_of(event), &json!({"message": UNSAFE}));
    for command in ["why", "status"] {
        assert_escaped(&cluster.run("wq", &format!("{command} job/large -n ml -o json {tenant}"), ""));
    }
}

#[test]
fn no_line_of_the_log_has_a_key_twice() {
    let cluster = Cluster::deployed(&json!({}));
    cluster.set_spec(&one_queue(16, &json!({})));
    eventually("the refusal is told", || cluster.events(NAME).contains(&"Refused".to_owned()));
    let logs = cluster.logs(Program::Operator);
    assert_has(&logs, "phase changed");
    for line in logs.lines().filter(|line| line.starts_with('{')) {
        // JSON is YAML, whose reader does not let a repeated key pass.
        serde_yaml::from_str::<serde_yaml::Mapping>(line).unwrap_or_else(|error| panic!("{error}: {line}"));
    }
}

//! The record as its first release stored it, in `tests/released/record.json`, means the same to this one.

use crate::support::*;

#[test]
fn the_record_of_format_1_is_reported_with_no_operator() {
    let cluster = Cluster::start();
    let pinned = serde_json::from_str::<Value>(&read("tests/released/record.json")).unwrap();
    cluster.create(&object(NAMESPACE, NAME, &json!({})));
    for (name, stored) in pinned.as_object().unwrap() {
        let files: Value =
            stored["binaryData"].as_object().unwrap().iter().map(|(key, file)| (key, gzipped(file))).collect();
        let metadata =
            json!({"labels": {"platform.astropulse.io/record": "true"}, "annotations": stored["annotations"]});
        cluster.create(&object(
            CONFIG_MAP,
            &format!("{NAME}/{name}"),
            &json!({"metadata": metadata, "binaryData": files}),
        ));
    }
    let usage = cluster.report("usage --since 2026-12-01 --until 2026-12-03 --by day,user");
    let row = |day: &str, hours: f64, runs: u32| json!({"day": day, "user": "ada", "gpuHours": hours, "cpuHours": hours * 4.0, "runs": runs, "cost": hours * 1.5});
    assert_eq!(usage["rows"], json!([row("2026-12-01", 2.0, 1), row("2026-12-02", 6.0, 2)]));
    assert_eq!(usage["gaps"].each("since"), ["2026-12-01T00:10:00Z", "2026-12-02T04:00:00Z"]);
    assert_eq!(
        cluster.run("wq", "history --month 2026-12 -o csv", "").ok().lines().take(2).collect::<Vec<_>>(),
        [
            "submitted,started,ended,queue,gpu,namespace,kind,name,user,priority,flavor,cpu,memory,pods,outcome",
            "2026-12-01T00:59:00Z,2026-12-01T01:00:00Z,2026-12-01T02:00:00Z,a,2,ml,Job,train,ada,5,h100,8,1073741824,2,Succeeded"
        ]
    );
}

//! Trees of cohorts, with the real Kueue deciding.

use crate::support::*;

#[test]
fn each_level_limits_what_is_below_it_and_lent_quota_comes_back() {
    let cluster = Cluster::installed("");
    let spec = cluster.apply_example("examples/fleet/cohort-tree.yaml");
    let half_renamed = replaced(&spec, r#""name":"research""#, r#""name":"labs""#);
    assert_has(
        &cluster.plan(&half_renamed)["warnings"].to_string(),
        "no longer has research, which is still named by speech and vision-lab",
    );
    // Its own 1 and the lab's limit; speech's 2, vision's 1 and the department's limit; its own 4 and all that is idle.
    for (queue, most) in [("vision", 4), ("speech", 5), ("serving", 8)] {
        cluster.submit_waiting(&format!("{queue}-above"), queue, &json!({GPU: most + 1}));
        assert_has(
            &cluster.await_why(&format!("job/{queue}-above"), "Stuck", "ExceedsQuota"),
            &format!("more than {most},"),
        );
        cluster.delete(JOB, &format!("ml/{queue}-above"));
        cluster.submit_running(queue, queue, &json!({GPU: most}));
        cluster.finish(queue);
    }

    cluster.submit_running("borrower", "vision", &json!({GPU: 4}));
    cluster.submit_waiting("at-the-labs-limit", "vision", &json!({GPU: 1}));
    let why = cluster.await_why("job/at-the-labs-limit", "Waiting", "QuotaInUse");
    assert_has(&why, "the borrowingLimit of cohort vision-lab leaves 0 more for it: Job ml/borrower holds 4");
    let table = cluster.run("wq", "status", "").ok();
    let tree: Vec<_> = table.lines().skip_while(|line| !line.starts_with("QUEUE")).skip(1).collect();
    let names: Vec<_> = tree
        .iter()
        .filter(|line| !line.contains("(total)"))
        .map(|line| line.split(" gpu ").next().unwrap().trim_end())
        .collect();
    assert_eq!(
        names,
        [
            "cohort company",
            "  cohort product",
            "    serving",
            "  cohort research",
            "    speech",
            "    cohort vision-lab",
            "      vision"
        ],
        "{table}"
    );
    assert!(table.lines().all(|line| line.len() <= 80), "{table}");
    let cohorts = cluster.run("wq", "status -o json", "").json()["cohorts"].take();
    let figures = |own: &Value| {
        json!([own["name"], own["resources"][0]["used"], own["resources"][0]["quota"], own["resources"][0]["borrowed"]])
    };
    assert_eq!(
        cohorts.items().iter().map(figures).collect::<Value>(),
        json!([
            ["company", "4", "8", "0"],
            ["product", "0", "4", "0"],
            ["research", "4", "3", "1"],
            ["vision-lab", "4", "1", "3"]
        ])
    );

    cluster.delete(JOB, "ml/at-the-labs-limit");
    cluster.finish("borrower");
    cluster.submit_running("far-borrower", "speech", &json!({GPU: 5}));
    cluster.submit_running("owner", "serving", &json!({GPU: 4}));
    cluster.await_why("job/far-borrower", "Waiting", "Preempted");
}

#[test]
fn idle_quota_is_split_by_weight_at_each_level_and_a_tree_is_cut_as_one() {
    let queue = |name: &str, cohort: &str, weight: u32| json!({"name": name, "cohort": cohort, "weight": weight, "reclaim": "Any"});
    let cohorts = |gpus: u32| {
        json!([
            {"name": "company", "quota": {"gpu": gpus}},
            {"name": "large", "parent": "company", "weight": 3},
            {"name": "small", "parent": "company", "weight": 1},
            {"name": "lab", "parent": "large", "weight": 2},
        ])
    };
    let members = [queue("in-lab", "lab", 1), queue("in-large", "large", 1), queue("in-small", "small", 9)];
    let cluster = Cluster::deployed(&merged(
        queues(&json!(members)),
        &queueing(&json!({"cohorts": cohorts(8), "fairSharing": {"enabled": true}})),
    ));
    let names = ["in-small", "in-large", "in-lab"];
    for queue in names {
        for index in 0..8 {
            cluster.submit(&format!("{queue}-{index}"), queue, &json!({GPU: 1}));
        }
    }
    let admitted = || names.map(|queue| cluster.get(CLUSTER_QUEUE, queue)["status"]["admittedWorkloads"].clone());
    eventually("they have 2, 2 and 4", || admitted() == [2, 2, 4]);
    throughout(3, "it stays so", || admitted() == [2, 2, 4]);

    cluster.kubectl("delete jobs --all -n ml").ok();
    let apart = queues(
        &json!([{"name": "in-lab", "cohort": "lab", "quota": {"gpu": 6}}, {"name": "in-small", "cohort": "small", "quota": {"gpu": 6}}]),
    );
    cluster.set_spec(&merged(apart, &queueing(&json!({"cohorts": cohorts(4), "fairSharing": {"enabled": true}}))));
    let cut = cluster.await_warning("GpuOvercommitted");
    for part in ["in cohort company declare 16 GPUs", "in-lab from 6 to 3", "cohort company from 4 to 2"] {
        assert_has(&cut, part);
    }
    cluster.submit_running("eight", "in-lab", &json!({GPU: 8}));
    cluster.submit_waiting("last", "in-small", &json!({GPU: 5}));

    cluster.patch(COHORT, "lab", &json!({"spec": {"parentName": "small"}}));
    eventually("the tree is repaired", || cluster.get(COHORT, "lab")["spec"]["parentName"] == "large");
    // The waiting Job needs the top cohort's quota, so that stays.
    cluster.set_spec(&json!({}));
    assert_has(&cluster.await_warning("QueueDraining"), "Cohort company is no longer in the spec");
    cluster.finish("eight");
    cluster.await_running("last");
    cluster.finish("last");
    eventually("the tree has gone", || cluster.names(COHORT).is_empty() && cluster.names(CLUSTER_QUEUE) == ["default"]);
}

use serde_json::{Value, json};

use super::why::Obstacle;
use super::{Access, Cause, Queues, Reader, Scene, Why};
use crate::testing::{GPU, admitted, cluster_queue, facts, job, kueue, local_queue, merged, object};

/// ClusterQueues a and b of 4 GPUs in cohort c, each with a LocalQueue in `ml`.
fn cohort() -> Vec<Value> {
    ["a", "b"]
        .into_iter()
        .flat_map(|name| [cluster_queue(name, "c", 4), local_queue(&format!("ml/{name}"), name)])
        .collect()
}

/// "Reason: message", for the Job `it`.
fn why(objects: &[Vec<Value>]) -> String {
    let facts = facts(&objects.concat());
    let scene = Scene::new(Queues::new(&facts, Access::Cluster, ["kube-system".to_owned()].into(), 0));
    let why = super::submission(&scene, facts.submissions.iter().find(|work| work.name == "it").unwrap());
    format!("{}: {}", why.reason(), why.message(Reader { queues: &scene.queues, namespace: None }))
}

#[track_caller]
fn assert_starts(text: &str, start: &str) {
    assert!(text.starts_with(start), "{text}");
}

#[test]
fn each_obstacle_is_named_with_its_figures() {
    for (work, expected) in [
        (job("ml/it", "aa", 1, 0), "QueueNotFound: Namespace ml has no queue \"aa\". Did you mean a? It has a and b;"),
        (
            job("other/it", "a", 1, 0),
            "QueueNotFound: Namespace other has no queue \"a\". It has no queue at all; a ClusterQueue",
        ),
        (
            job("ml/it", "a", 9, 0),
            "ExceedsQuota: It needs 9 nvidia.com/gpu, and ClusterQueue a can never give more than 8,",
        ),
        (job("kube-system/it", "a", 1, 0)[..1].to_vec(), "NamespaceNotQueued: Namespace kube-system is never queued"),
    ] {
        assert_starts(&why(&[cohort(), work]), expected);
    }
}

#[test]
fn waiting_work_hears_who_holds_the_quota_and_who_is_ahead() {
    let busy =
        [cohort(), admitted(job("ml/big", "b", 7, 0), "b"), job("ml/first", "b", 2, 1), job("ml/huge", "b", 99, 1)]
            .concat();
    assert_starts(
        &why(&[busy.clone(), job("ml/it", "b", 2, 2)]),
        "QuotaInUse: It needs 2 nvidia.com/gpu, and ClusterQueue b uses 7 with a quota of 4, and its cohort has 1 more for it: \
         Job ml/big holds 7. It is number 2 in line, after Job ml/first.",
    );
    assert!(
        why(&[busy.clone(), job("ml/it", "a", 2, 2)])
            .contains("has lent out: Job ml/big in queue b holds 7. It is first")
    );
    assert_starts(&why(&[busy, job("ml/it", "a", 1, 2)]), "Pending: Nothing that can be seen is in its way");
}

#[test]
fn a_cohort_object_adds_its_own_quota_and_no_more() {
    let groups = cluster_queue("x", "", 2)["spec"]["resourceGroups"].clone();
    let own = vec![object("kueue.x-k8s.io/v1beta2/Cohort", "c", json!({"spec": {"resourceGroups": groups}}))];
    assert_starts(&why(&[cohort(), own.clone(), job("ml/it", "a", 10, 0)]), "Pending");
    assert!(why(&[cohort(), own, job("ml/it", "a", 11, 0)]).contains("can never give more than 10"));
}

#[test]
fn a_queue_that_cannot_be_read_is_unknown_and_so_is_what_it_lends() {
    let broken = vec![cluster_queue("broken", "c", "1e30"), local_queue("ml/broken", "broken")];
    for queue in ["broken", "a"] {
        assert_starts(&why(&[cohort(), broken.clone(), job("ml/it", queue, 99, 0)]), "Pending");
    }
}

#[test]
fn finding_stuck_work_words_nothing() {
    let facts = facts(&[cohort(), job("ml/typo", "aa", 1, 0), job("ml/fine", "a", 1, 0)].concat());
    let scene = Scene::new(Queues::new(&facts, Access::Cluster, [].into(), 0));
    let stuck = super::troubled(&scene);
    assert!(
        matches!(stuck[..], [(_, Why::Obstacle(Obstacle::QueueNotFound { namespace: "ml", queue: "aa" }))]),
        "{stuck:?}"
    );
}

#[test]
fn a_model_that_fills_its_queue_is_warned_of_its_rollout() {
    let model = |replicas: u64| {
        let template = json!({
            "metadata": {"annotations": {"kueue.x-k8s.io/pod-suspending-parent": "deployment"}},
            "spec": {"containers": [{"resources": {"limits": {GPU: 4}}}]},
        });
        let labels = json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "a"}}});
        merged(
            object("apps/v1/Deployment", "ml/llm", labels),
            json!({"spec": {"replicas": replicas, "template": template}}),
        )
    };
    for (replicas, expected) in [(1, None), (2, Some(Cause::RolloutBlocked))] {
        let facts = facts(&[cohort(), vec![model(replicas)]].concat());
        let queues = Queues::new(&facts, Access::Cluster, [].into(), 0);
        assert_eq!(
            super::review_model(&queues, &facts.submissions[0], false).unwrap().map(|why| why.reason()),
            expected
        );
    }
}

#[test]
fn the_pods_of_a_leader_worker_set_are_not_stuck_for_being_pods() {
    let labels = json!({"kueue.x-k8s.io/queue-name": "a", "leaderworkerset.sigs.k8s.io/name": "llm"});
    let owners =
        json!([{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "llm-0", "uid": "1", "controller": true}]);
    let work = vec![
        object("leaderworkerset.x-k8s.io/v1/LeaderWorkerSet", "ml/llm", json!({"metadata": {"labels": labels}})),
        object("v1/Pod", "ml/llm-0-1", json!({"metadata": {"labels": labels, "ownerReferences": owners}})),
    ];
    let running = kueue(&json!({"integrations": {"frameworks": ["leaderworkerset.x-k8s.io/leaderworkerset"]}}));
    let facts = facts(&[cohort(), running, work].concat());
    let scene = Scene::new(Queues::new(&facts, Access::Cluster, [].into(), 0));
    assert_eq!((facts.submissions.len(), super::troubled(&scene).len()), (2, 0));
}

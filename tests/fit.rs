//! A seeded check that work fits, as `wq why` tells it, exactly when the real Kueue admits it.
//!
//! Each tree of hand-made queues exists twice. Admitted work stays in the busy copy, so Kueue's answer there says
//! whether work fits now. The idle copy is always empty, so its answer says whether work ever fits.

use std::collections::BTreeMap;

use crate::support::*;

const TREES: usize = 14;
const ROUNDS: usize = 12;
const COPIES: [&str; 2] = ["busy", "idle"];
const DEEPEST: usize = 3;

/// The resources of a group, and the flavors that it may have.
type Group = (&'static [&'static str], &'static [&'static str]);
const LAYOUTS: [&[Group]; 3] =
    [&[(&[GPU], &["a"])], &[(&["cpu", GPU], &["a", "b"])], &[(&["cpu"], &["c"]), (&[GPU], &["a", "b"])]];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Now,
    Later,
    Never,
}

struct Dice(std::vec::IntoIter<usize>);

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.0.next().unwrap() % end
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }
}

/// Kueue takes limits only from what has a parent.
fn resource_groups(dice: &mut Dice, layout: &[Group], has_parent: bool) -> Value {
    let mut groups = Vec::new();
    for (resources, all_flavors) in layout {
        let mut names = all_flavors.to_vec();
        names.rotate_left(dice.below(all_flavors.len()));
        names.truncate(1 + dice.below(all_flavors.len()));
        let mut quota = |resource: &&str| {
            let nominal = dice.below(7);
            let mut quota = json!({"name": resource, "nominalQuota": nominal});
            for (limit, most) in [("borrowingLimit", 3), ("lendingLimit", nominal)] {
                if has_parent && dice.one_in(2) {
                    quota[limit] = json!(dice.below(most + 1));
                }
            }
            quota
        };
        let flavor = |name| json!({"name": name, "resources": resources.iter().map(&mut quota).collect::<Value>()});
        groups
            .push(json!({"coveredResources": resources, "flavors": names.into_iter().map(flavor).collect::<Value>()}));
    }
    groups.into()
}

fn cut_to_a_third(value: &mut Value) {
    match value {
        Value::Number(amount) => *amount = (amount.as_u64().unwrap() / 3).into(),
        Value::Array(items) => items.iter_mut().for_each(cut_to_a_third),
        Value::Object(fields) => fields.values_mut().for_each(cut_to_a_third),
        _ => {}
    }
}

/// A Cohort or a ClusterQueue.
struct Member {
    name: String,
    parent: Option<String>,
    groups: Value,
}

struct Tree {
    layout: &'static [Group],
    cohorts: Vec<Member>,
    queues: Vec<Member>,
    is_cut: bool,
    /// The Workloads that hold quota in the busy copy.
    running: Vec<Value>,
}

impl Tree {
    fn random(dice: &mut Dice, index: usize) -> Self {
        let layout = LAYOUTS[index % LAYOUTS.len()];
        // Without a Cohort object, a queue is alone, or in a cohort that is only a name.
        let (cohort_count, queue_count) = [(0, 1), (0, 3), (1, 2), (2, 3), (3, 3), (4, 4), (4, 3)][index % 7];
        let cohort_name = |number: usize| format!("t{index}-c{number}");
        let mut cohorts = Vec::new();
        for number in 0..cohort_count {
            // They form a chain down to the deepest level, and the rest branch off it.
            let parent = if number < DEEPEST { number.checked_sub(1) } else { Some(dice.below(DEEPEST - 1)) };
            let groups = if dice.one_in(4) { json!([]) } else { resource_groups(dice, layout, parent.is_some()) };
            cohorts.push(Member { name: cohort_name(number), parent: parent.map(cohort_name), groups });
        }
        let mut queues = Vec::new();
        for number in 0..queue_count {
            let parent = (queue_count > 1).then(|| cohort_name(cohort_count.saturating_sub(1 + number)));
            let groups = resource_groups(dice, layout, parent.is_some());
            queues.push(Member { name: format!("t{index}-q{number}"), parent, groups });
        }
        Self { layout, cohorts, queues, is_cut: false, running: Vec::new() }
    }

    fn apply(&self, cluster: &Cluster) {
        for copy in COPIES {
            let named = |name: &String| format!("{copy}-{name}");
            for Member { name, parent, groups } in &self.cohorts {
                let spec = json!({"parentName": parent.as_ref().map(named), "resourceGroups": groups});
                cluster.apply(&object(COHORT, &named(name), &merged(json!({}), &json!({"spec": spec})))).unwrap();
            }
            for Member { name, parent, groups } in &self.queues {
                let mut spec = json!({"namespaceSelector": {}, "resourceGroups": groups});
                if self.is_cut {
                    cut_to_a_third(&mut spec);
                }
                let spec = merged(spec, &json!({"cohortName": parent.as_ref().map(named)}));
                cluster.apply(&object(CLUSTER_QUEUE, &named(name), &json!({"spec": spec}))).unwrap();
                let local = json!({"spec": {"clusterQueue": named(name)}});
                cluster.apply(&object(LOCAL_QUEUE, &format!("ml/{}", named(name)), &local)).unwrap();
            }
        }
    }

    /// The same Workload for each copy.
    fn probe(&self, dice: &mut Dice, round: usize) -> [Value; 2] {
        let queue = &self.queues[dice.below(self.queues.len())].name;
        let mut requests = json!({});
        for resource in self.layout.iter().flat_map(|(resources, _)| *resources) {
            if *resource == GPU || dice.one_in(2) {
                requests[resource] = json!(1 + dice.below(3));
            }
        }
        let template = pod_template(&requests, "Never");
        let pod_sets = json!([{"name": "main", "count": 1 + dice.below(2), "template": template}]);
        COPIES.map(|copy| {
            let spec = json!({"queueName": format!("{copy}-{queue}"), "podSets": pod_sets});
            object(WORKLOAD, &format!("ml/{copy}-{queue}-{round}"), &json!({"spec": spec}))
        })
    }

    /// Ends some work, and now and then cuts the queues' quota under the rest, or gives it back.
    fn stir(&mut self, dice: &mut Dice, cluster: &Cluster) {
        if !self.running.is_empty() && dice.one_in(4) {
            cluster.delete(WORKLOAD, &path_of(&self.running.remove(dice.below(self.running.len()))));
        }
        if (self.is_cut && dice.one_in(3)) || (self.running.len() >= 2 && dice.one_in(5)) {
            self.is_cut = !self.is_cut;
            self.apply(cluster);
        }
    }

    fn describe(&self) -> String {
        let members = self.cohorts.iter().chain(&self.queues);
        let members = members.map(|member| format!("{} in {:?}: {}", member.name, member.parent, member.groups));
        let running = self.running.iter().map(|workload| format!("running: {}", workload["status"]["admission"]));
        let cut = format!("the queues' figures are cut to a third: {}", self.is_cut);
        members.chain(running).chain([cut]).collect::<Vec<_>>().join("\n")
    }
}

/// Without a lease to lose, Kueue can be paused for as long as a slow machine needs.
fn pausable_kueue() -> Cluster {
    let cluster = Cluster::start();
    cluster.install_upstream_kueue(DEFAULT_KUEUE);
    let (path, file) = ("kueue-system/kueue-manager-config", "controller_manager_config.yaml");
    let configuration = cluster.get(CONFIG_MAP, path)["data"][file].text().to_owned();
    assert_has(&configuration, "leaderElect: true");
    let configuration = configuration.replace("leaderElect: true", "leaderElect: false");
    cluster.patch(CONFIG_MAP, path, &json!({"data": {file: configuration}}));
    let old = format!("kueue-system/{}", cluster.pods_of("kueue")[0]);
    cluster.delete(POD, &old);
    cluster.await_gone(POD, &old);
    cluster.await_kueue();
    cluster
}

fn await_current_queues(cluster: &Cluster) {
    let is_current = |queue: &Value| {
        let active = queue["status"].condition("Active");
        active["status"] == "True" && active["observedGeneration"] == queue["metadata"]["generation"]
    };
    eventually("Kueue has read every ClusterQueue", || cluster.list(CLUSTER_QUEUE).iter().all(is_current));
}

fn our_answer(cluster: &Cluster, workload: &Value) -> (Fit, Value) {
    let why = cluster.run("wq", &format!("why workload/{} -n ml -o json", workload["metadata"]["name"].text()), "");
    let why = why.json();
    let fit = match (why["outlook"].text(), why["reason"].text()) {
        ("Waiting", "Pending") => Fit::Now,
        ("Waiting", "QuotaInUse" | "QuotaLent" | "AboveShare") => Fit::Later,
        ("Stuck", "ExceedsQuota") => Fit::Never,
        _ => panic!("this is not about quota: {why}"),
    };
    (fit, why)
}

fn kueues_answer(cluster: &Cluster, probe: &[Value; 2]) -> Fit {
    let is_admitted = |workload: &Value| {
        let mut verdict = Value::Null;
        eventually("Kueue has judged the Workload", || {
            verdict = cluster.get(WORKLOAD, &path_of(workload))["status"].condition("QuotaReserved").clone();
            !verdict.is_null()
        });
        assert!(verdict["status"] == "True" || verdict["message"].text().contains("quota"), "{verdict}");
        verdict["status"] == "True"
    };
    match probe.each_ref().map(is_admitted) {
        [true, true] => Fit::Now,
        [false, true] => Fit::Later,
        [false, false] => Fit::Never,
        [true, false] => panic!("the copies differ: {probe:?}"),
    }
}

#[test]
fn work_is_said_to_fit_exactly_when_kueue_admits_it() {
    let mut dice = Dice(samples(5, 10_000, &(0usize..1 << 30)).into_iter());
    let cluster = pausable_kueue();
    for flavor in ["a", "b", "c"] {
        cluster.create(&object(
            FLAVOR,
            flavor,
            &json!({"spec": {"tolerations": [{"key": GPU, "operator": "Exists"}]}}),
        ));
    }
    let mut trees: Vec<_> = (0..TREES).map(|index| Tree::random(&mut dice, index)).collect();
    for tree in &trees {
        tree.apply(&cluster);
    }
    let is_active = |queue: &Value| queue["status"].condition("Active")["status"] == "True";
    eventually("the LocalQueues are Active", || cluster.list(LOCAL_QUEUE).iter().all(is_active));
    // The webhooks have accepted the trees, and would hold up every write while Kueue is paused.
    cluster.delete(MUTATING, KUEUE_WEBHOOKS);
    cluster.delete(VALIDATING, "kueue-validating-webhook-configuration");

    let (mut counts, mut under_a_cut, mut disagreements) = (BTreeMap::<Fit, usize>::new(), 0, Vec::new());
    for round in 0..ROUNDS {
        await_current_queues(&cluster);
        let probes: Vec<_> = trees.iter().map(|tree| tree.probe(&mut dice, round)).collect();
        assert_eq!(cluster.signal(Program::Kueue, None, Signal::STOP), 1);
        cluster.create_all(probes.iter().flatten().cloned()).unwrap();
        let answers: Vec<_> = std::thread::scope(|scope| {
            let asked: Vec<_> = probes.iter().map(|[busy, _]| scope.spawn(|| our_answer(&cluster, busy))).collect();
            asked.into_iter().map(|answer| answer.join().unwrap()).collect()
        });
        cluster.signal(Program::Kueue, None, Signal::CONT);

        for ((tree, probe), (ours, why)) in trees.iter_mut().zip(probes).zip(answers) {
            let kueues = kueues_answer(&cluster, &probe);
            *counts.entry(kueues).or_default() += 1;
            under_a_cut += usize::from(tree.is_cut && !tree.running.is_empty());
            let [busy, idle] = probe;
            if ours != kueues {
                disagreements.push((format!("Kueue says {kueues:?}, and wq {ours:?}: {why}"), tree.describe()));
            }
            cluster.delete(WORKLOAD, &path_of(&idle));
            if kueues == Fit::Now {
                tree.running.push(cluster.get(WORKLOAD, &path_of(&busy)));
            } else {
                cluster.delete(WORKLOAD, &path_of(&busy));
            }
            tree.stir(&mut dice, &cluster);
        }
    }
    eprintln!("Kueue's answers: {counts:?}, {under_a_cut} of them with quota cut under running work");
    assert!(counts.len() == 3 && counts.values().all(|count| *count >= 30) && under_a_cut >= 15);
    if let Some((_, first_tree)) = disagreements.first() {
        let lines: Vec<_> = disagreements.iter().map(|(line, _)| line.as_str()).collect();
        panic!("{} disagreements:\n{}\nThe tree of the first:\n{first_tree}", lines.len(), lines.join("\n"));
    }
}

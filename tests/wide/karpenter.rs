//! The real Karpenter, on its own simulated cloud, as the judge of a NodePool's ceiling.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use sandbox::Process;

use crate::support::*;

const POOL_LABEL: &str = "karpenter.sh/nodepool";
const TYPE_LABEL: &str = "node.kubernetes.io/instance-type";
const NODE_CLAIM: &str = "karpenter.sh/v1/NodeClaim";
/// Karpenter looks at pending pods again every ten seconds.
const QUIET: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug)]
struct Machine {
    name: &'static str,
    gpus: u64,
    cpus: u64,
    gibibytes: u64,
}

const MACHINES: [Machine; 5] = [
    Machine { name: "g5.xlarge", gpus: 1, cpus: 4, gibibytes: 16 },
    Machine { name: "g5.8xlarge", gpus: 1, cpus: 32, gibibytes: 128 },
    Machine { name: "g5.12xlarge", gpus: 4, cpus: 48, gibibytes: 192 },
    Machine { name: "g5.48xlarge", gpus: 8, cpus: 192, gibibytes: 768 },
    Machine { name: "p3.16xlarge", gpus: 8, cpus: 64, gibibytes: 488 },
];

impl Machine {
    /// The AWS provider expects 7.5% of the memory to be taken.
    fn mebibytes(&self) -> u64 {
        self.gibibytes * 1024 * 925 / 1000
    }

    fn offer(&self) -> Value {
        let requirements = [("karpenter.sh/capacity-type", "on-demand"), ("topology.kubernetes.io/zone", "a")]
            .map(|(key, value)| json!({"key": key, "operator": "In", "values": [value]}));
        json!({
            "name": self.name,
            "architecture": "amd64",
            "operatingSystems": ["linux"],
            "offerings": [{"price": self.cpus, "requirements": requirements}],
            "resources": {GPU: self.gpus, "cpu": self.cpus, "memory": format!("{}Mi", self.mebibytes()), "ephemeral-storage": "100Gi"},
        })
    }
}

#[derive(Clone, Debug, Default)]
struct Pool {
    machines: Vec<Machine>,
    gpus: Option<u64>,
    cpus: Option<u64>,
    gibibytes: Option<u64>,
    nodes: Option<u64>,
    replicas: Option<u64>,
}

impl Pool {
    fn strategy() -> impl Strategy<Value = Self> {
        let machines = || prop::sample::subsequence(MACHINES.to_vec(), 1..=4);
        let cpus = (12..39u64).prop_map(|fours| 4 * fours);
        let limits = (prop::option::of(0..30u64), prop::option::of(cpus), prop::option::of(200..560u64));
        let limited = (machines(), limits.prop_filter("no limit", |limits| *limits != (None, None, None))).prop_map(
            |(machines, (gpus, cpus, gibibytes))| Self { machines, gpus, cpus, gibibytes, ..Self::default() },
        );
        let fixed = (machines(), 1..3u64).prop_map(|(machines, count)| Self {
            machines,
            replicas: Some(count),
            ..Self::default()
        });
        prop_oneof![7 => limited, 1 => fixed]
    }

    fn object(&self, name: &str) -> Value {
        let names: Vec<_> = self.machines.iter().map(|machine| machine.name).collect();
        let template = json!({
            "nodeClassRef": {"group": "karpenter.kwok.sh", "kind": "KWOKNodeClass", "name": "default"},
            "requirements": [{"key": TYPE_LABEL, "operator": "In", "values": names}],
            "taints": [{"key": GPU, "effect": "NoSchedule"}],
        });
        let limits = json!({GPU: self.gpus, "cpu": self.cpus, "nodes": self.nodes, "memory": self.gibibytes.map(|amount| format!("{amount}Gi"))});
        let spec = json!({"replicas": self.replicas, "limits": limits, "disruption": {"consolidateAfter": "Never"}, "template": {"spec": template}});
        // A merge drops what is null.
        object(NODE_POOL, name, &merged(json!({}), &json!({"spec": spec})))
    }

    /// The type to ask for, to get the most GPUs out of it.
    fn best_machine(&self) -> Machine {
        let gpus = |machine: &&Machine| {
            let limits = [
                (self.gpus, machine.gpus),
                (self.cpus, machine.cpus),
                (self.gibibytes.map(|amount| amount * 1024), machine.mebibytes()),
            ];
            limits.into_iter().filter_map(|(limit, each)| Some(limit? / each * machine.gpus)).min()
        };
        *self.machines.iter().max_by_key(gpus).unwrap()
    }
}

impl std::fmt::Display for Pool {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let spec = &self.object("")["spec"];
        write!(
            f,
            "{} with limits {} and replicas {}",
            spec["template"]["spec"]["requirements"][0]["values"], spec["limits"], spec["replicas"]
        )
    }
}

/// One GPU, with its share of the smallest of these machines. Until a node reports, the simulated
/// cloud counts it against the limits by what its pods ask for, less the kubelet's 100m and 10Mi.
fn share_of(machines: &[Machine]) -> Value {
    let least =
        |amount: fn(&Machine) -> u64| machines.iter().map(|machine| amount(machine) / machine.gpus).min().unwrap();
    let millis = least(|machine| machine.cpus * 1000 - 100);
    let mebibytes = least(|machine| machine.mebibytes() - 10);
    json!({GPU: 1, "cpu": format!("{millis}m"), "memory": format!("{mebibytes}Mi")})
}

fn start() -> (Cluster, Process) {
    let cluster = Cluster::start();
    cluster.delete(NODE, "gpu-1");
    let karpenter =
        cluster.start_neighbour(Neighbour::Karpenter(&json!(MACHINES.map(|machine| machine.offer())))).unwrap();
    let class = object("karpenter.kwok.sh/v1alpha1/KWOKNodeClass", "default", &json!({}));
    cluster.run("kubectl", "create -f -", &class.to_string()).ok();
    cluster.install("");
    (cluster, karpenter)
}

fn gpus_by_pool(cluster: &Cluster) -> BTreeMap<String, u64> {
    let mut gpus = BTreeMap::new();
    for node in cluster.list(NODE) {
        if let Some(pool) = node["metadata"]["labels"][POOL_LABEL].as_str() {
            *gpus.entry(pool.to_owned()).or_default() +=
                node["status"]["allocatable"][GPU].text().parse::<u64>().unwrap();
        }
    }
    gpus
}

fn await_no_more_launches(cluster: &Cluster) {
    let (mut claims, mut since) = (Vec::new(), Instant::now());
    eventually("Karpenter has stopped launching", || {
        let now = cluster.names(NODE_CLAIM);
        if now.is_empty() || now != claims {
            (claims, since) = (now, Instant::now());
        }
        since.elapsed() > QUIET
    });
}

/// Each pool is made twice: one gets pods for any of its types, and the other pods for its best.
/// The first may fall short of `atLeast` only as far as the source's detail says.
#[test]
fn a_flood_of_pods_takes_each_pool_to_within_its_bounds() {
    let (cluster, _karpenter) = start();
    let seed = std::env::var("SEED").map_or(11, |seed| seed.parse().unwrap());
    let pools = samples(seed, 16, &Pool::strategy());
    let twins = |index: usize| [format!("any-{index}"), format!("best-{index}")];
    let bounds: Vec<_> = pools
        .iter()
        .map(|pool| {
            // From a file, so that no node has told it anything yet.
            let capacity = plan_on(&[pool.object("pool")], &addon(&json!({})), "")["capacity"].take();
            let [at_least, at_most] = ["atLeast", "atMost"].map(|bound| capacity[bound].as_u64().unwrap());
            let caveat = capacity["sources"][0]["detail"].text().split_once("; only ");
            (caveat.map_or(at_least, |(_, rest)| rest.split(' ').next().unwrap().parse().unwrap()), at_least, at_most)
        })
        .collect();

    let mut pods = Vec::new();
    for (index, (pool, (.., at_most))) in pools.iter().zip(&bounds).enumerate() {
        for (name, machine) in twins(index).into_iter().zip([None, Some(pool.best_machine())]) {
            cluster.create(&pool.object(&name));
            let placement = json!({"nodeSelector": {POOL_LABEL: name, TYPE_LABEL: machine.map(|machine| machine.name)}, "tolerations": [{"key": GPU, "operator": "Exists"}]});
            let requests = machine.map_or_else(|| share_of(&pool.machines), |machine| share_of(&[machine]));
            // Enough to fill one more node of the largest type.
            let flood = (0..at_most + 8).map(|number| pod(&format!("ml/{name}-{number}"), "", &requests));
            pods.extend(flood.map(|pod| merged(pod, &json!({"spec": placement}))));
        }
    }
    cluster.create_all(pods.into_iter()).unwrap();
    // A slow round must not pass for the end. If they never get there, the report below says which.
    becomes_true(|| {
        let reached = gpus_by_pool(&cluster);
        let has = |name: &String, least: u64| reached.get(name).copied().unwrap_or(0) >= least;
        bounds.iter().enumerate().all(|(index, (at_worst, at_least, _))| {
            let [any, best] = twins(index);
            has(&any, *at_worst) && has(&best, *at_least)
        })
    });
    await_no_more_launches(&cluster);

    let (reached, mut outside) = (gpus_by_pool(&cluster), Vec::new());
    for (index, (pool, (at_worst, at_least, at_most))) in pools.iter().zip(bounds).enumerate() {
        let [any, best] = twins(index).map(|name| reached.get(&name).copied().unwrap_or(0));
        let report = format!(
            "{at_least}..{at_most}, at worst {at_worst}: {any} with any pods and {best} with the best, for {pool}"
        );
        println!("{report}");
        if !(at_least..=at_most).contains(&best) || !(at_worst..=at_most).contains(&any) {
            outside.push(report);
        }
    }
    assert_eq!(outside, [""; 0]);
    let live = cluster.run("wq", "capacity -o json", "").json();
    let total: u64 = reached.values().sum();
    assert!(live["atLeast"].as_u64() >= Some(total) && total > 0, "its nodes count: {live}");
}

/// Within one batch of pods Karpenter does not count the nodes that it adds.
#[test]
fn a_node_limit_holds_for_pods_that_come_one_by_one_and_the_ceiling_follows_an_overrun() {
    let (cluster, _karpenter) = start();
    let pool = Pool { machines: vec![MACHINES[2]], nodes: Some(2), ..Pool::default() };
    let bounds = |name: &str| {
        let capacity = cluster.run("wq", "capacity -o json", "").json();
        let source = capacity["sources"].items().iter().find(|source| source["name"] == name).unwrap();
        (source["atLeast"].as_u64().unwrap(), source["atMost"].as_u64().unwrap())
    };
    let for_pool = |name: &str, number: u32| {
        let placement =
            json!({"nodeSelector": {POOL_LABEL: name}, "tolerations": [{"key": GPU, "operator": "Exists"}]});
        merged(pod(&format!("ml/{name}-{number}"), "", &json!({GPU: 4})), &json!({"spec": placement}))
    };
    for name in ["slow", "burst"] {
        cluster.create(&pool.object(name));
        assert_eq!(bounds(name), (8, 8));
    }
    for number in 0..2 {
        cluster.create(&for_pool("slow", number));
        eventually("it runs", || cluster.pod_is_running(&format!("ml/slow-{number}")));
    }
    cluster.create_all((2..6).flat_map(|number| [for_pool("slow", number), for_pool("burst", number)])).unwrap();
    await_no_more_launches(&cluster);
    let reached = gpus_by_pool(&cluster);
    assert_eq!((reached["slow"], bounds("slow")), (8, (8, 8)));
    assert!(reached["burst"] > 8, "Karpenter now keeps to the limit, so docs/ceiling.md can lose a blind spot");
    assert_eq!(bounds("burst"), (reached["burst"], reached["burst"]));
}

#[test]
fn a_pool_at_zero_wakes_for_admitted_work_and_not_for_work_that_waits() {
    let (cluster, _karpenter) = start();
    let pool = Pool { machines: vec![MACHINES[2]], gpus: Some(18), ..Pool::default() };
    cluster.create(&pool.object("gpus"));
    let status = cluster.deploy(&one_queue(4, &json!({"integrations": ["batch/job", "deployment"]})));
    assert_eq!((&status["capacity"]["atLeast"], &status["capacity"]["atMost"]), (&json!(16), &json!(16)));
    assert_eq!(cluster.names(NODE_CLAIM), [""; 0]);

    cluster.submit_running("admitted", "a", &json!({GPU: 4}));
    cluster.submit_waiting("waiting", "a", &json!({GPU: 4}));
    let tolerant = json!({"tolerations": [{"key": GPU, "operator": "Exists"}]});
    cluster.create(&with_pods(replicated(DEPLOYMENT, "ml/llm", "a", 2, &json!({GPU: 4})), &tolerant));
    eventually("the model's pods are held", || cluster.running_and_gated("llm") == (0, 2));
    throughout(QUIET.as_secs(), "the pool has one node", || cluster.names(NODE_CLAIM).len() == 1);

    cluster.deploy(&one_queue(16, &json!({"integrations": ["batch/job", "deployment"]})));
    cluster.await_running("waiting");
    eventually("the model runs", || cluster.running_and_gated("llm") == (2, 0));
    assert_eq!(gpus_by_pool(&cluster)["gpus"], 16);
}

//! A seeded tree of queues with some Jobs. The names of each scenario are its own, so that many share a cluster.

use std::fmt::Write;

use crate::support::*;

const FLAVORS: [&str; 2] = ["fast", "slow"];
const PRIORITIES: [u32; 5] = [0, 0, 0, 10, 20];
const JOBS: u32 = 12;
/// Between two arrivals, in the simulator's seconds. It is long, so that no two things happen at once.
const PAUSE: u32 = 100_000;

struct Dice(std::vec::IntoIter<u32>);

impl Dice {
    fn below(&mut self, bound: u32) -> u32 {
        self.0.next().unwrap() % bound
    }

    fn one_in(&mut self, cases: u32) -> bool {
        self.below(cases) == 0
    }

    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.0.next().unwrap() as usize % all.len()].clone()
    }

    /// Shaped like a `quota`.
    fn gpus(&mut self, flavors: &[&str], least: u32, choices: u32) -> Value {
        json!({"flavors": flavors.iter().map(|name| json!({"name": name, "gpu": least + self.below(choices)})).collect::<Vec<_>>()})
    }
}

pub struct Scenario {
    pub seed: u64,
    cohorts: Vec<Value>,
    queues: Vec<Value>,
    pub jobs: Vec<Job>,
}

pub struct Job {
    pub name: String,
    pub submitted: i64,
    pub is_in_strict_queue: bool,
    seconds: i64,
    queue: String,
    gpus: u32,
    cpu: u32,
    priority: u32,
    /// The only one that it takes, if not empty.
    flavor: &'static str,
}

impl Scenario {
    pub fn new(seed: u64, is_fair: bool) -> Self {
        let dice = &mut Dice(samples(seed, 400, &prop::num::u32::ANY).into_iter());
        let (flavors, top) = (&FLAVORS[..=usize::from(dice.one_in(2))], format!("s{seed}"));
        let mut cohorts = vec![json!({"name": top, "quota": dice.one_in(3).then(|| dice.gpus(flavors, 1, 2))})];
        for branch in 0..dice.pick(&[0, 0, 1, 2]) {
            let limit = dice.one_in(2).then(|| dice.gpus(flavors, 1, 3));
            let weight = is_fair.then(|| 1 + dice.below(2));
            cohorts.push(
                json!({"name": format!("{top}-c{branch}"), "parent": top, "borrowingLimit": limit, "weight": weight}),
            );
        }
        let queues: Vec<_> = (0..dice.pick(&[1, 2, 2, 3, 3, 4]))
            .map(|index| {
                let place = json!({"name": format!("{top}-q{index}"), "cohort": dice.pick(&cohorts)["name"]});
                merged(queue(dice, flavors, is_fair), &place)
            })
            .collect();
        let jobs = (0..JOBS).map(|index| {
            let queue = dice.pick(&queues);
            Job {
                name: format!("{top}-j{index}"),
                submitted: (index * PAUSE).into(),
                is_in_strict_queue: queue["queueing"] == "StrictFIFO",
                seconds: (2 * PAUSE + dice.below(9 * PAUSE)).into(),
                queue: queue["name"].text().to_owned(),
                gpus: dice.pick(&[1, 1, 2, 2, 3, 4]),
                cpu: 1 + dice.below(3),
                priority: dice.pick(&PRIORITIES),
                flavor: if dice.one_in(5) { dice.pick(flavors) } else { "" },
            }
        });
        Self { seed, jobs: jobs.collect(), cohorts, queues }
    }

    pub fn spec(all: &[Self], is_fair: bool) -> Value {
        let flavors = FLAVORS.map(|name| json!({"name": name, "nodeLabels": {"type": name}, "gpuCapacity": 10_000}));
        let classes = [0, 10, 20].map(|value| json!({"name": format!("p{value}"), "value": value}));
        let cohorts: Vec<_> = all.iter().flat_map(|own| &own.cohorts).collect();
        let settings = json!({"flavors": flavors, "priorityClasses": classes, "cohorts": cohorts, "fairSharing": {"enabled": is_fair}});
        merged(queues(&all.iter().flat_map(|own| own.queues.clone()).collect()), &queueing(&settings))
    }

    /// As if no Job had waited. A replay goes only by when each came and how long it ran.
    pub fn history(all: &[Self]) -> String {
        let mut file = "submitted,started,ended,queue,gpu,cpu,priority,flavor,name\n".to_owned();
        for Job { name, submitted, seconds, queue, gpus, cpu, priority, flavor, .. } in
            all.iter().flat_map(|own| &own.jobs)
        {
            let [from, until] = [*submitted, submitted + seconds].map(|at| jiff::Timestamp::from_second(at).unwrap());
            writeln!(file, "{from},{from},{until},{queue},{gpus},{cpu},{priority},{flavor},{name}").unwrap();
        }
        file
    }

    pub fn describe(&self) -> String {
        let jobs = self.jobs.iter().map(|job| {
            format!(
                "{} in {}: {} gpu, {} cpu, priority {} {}",
                job.name, job.queue, job.gpus, job.cpu, job.priority, job.flavor
            )
        });
        self.cohorts.iter().chain(&self.queues).map(Value::to_string).chain(jobs).collect::<Vec<_>>().join("\n")
    }
}

fn queue(dice: &mut Dice, flavors: &[&str], is_fair: bool) -> Value {
    let mut flavors = flavors.to_vec();
    if dice.one_in(4) {
        flavors.reverse();
    }
    let more =
        json!({"cpu": dice.one_in(5).then(|| 3 + dice.below(4)), "jobs": dice.one_in(8).then(|| 1 + dice.below(3))});
    let reclaim = dice.pick(&["Never", "LowerPriority", "Any"]);
    let evicts_to_borrow = reclaim != "Never" && !is_fair && dice.one_in(4);
    let search = json!({"whenCanBorrow": dice.pick(&["MayStopSearch", "TryNextFlavor"]), "whenCanPreempt": dice.pick(&["MayStopSearch", "TryNextFlavor"])});
    let further = json!({
        "flavorFungibility": dice.one_in(4).then_some(search),
        "preemption": evicts_to_borrow.then(|| json!({"borrowWithinCohort": {"policy": "LowerPriority"}})),
    });
    let entry = json!({
        "quota": merged(dice.gpus(&flavors, 1, 4), &more),
        "borrowingLimit": dice.one_in(4).then(|| dice.gpus(&flavors, 0, 3)),
        "lendingLimit": dice.one_in(4).then(|| dice.gpus(&flavors, 0, 2)),
        "perUser": dice.one_in(10).then(|| json!({"gpu": 3 + dice.below(3)})),
        "queueing": dice.pick(&["BestEffortFIFO", "BestEffortFIFO", "StrictFIFO"]),
        "preemption": dice.pick(&["Never", "LowerPriority", "LowerPriority", "LowerOrNewerEqualPriority"]),
        "reclaim": reclaim,
        "weight": is_fair.then(|| 1 + dice.below(3)),
        "kueueSpec": further,
    });
    // A merge drops what is null.
    merged(json!({}), &entry)
}

impl Job {
    /// No controller makes its pods, so it stops the moment that Kueue evicts it.
    pub fn object(&self) -> Value {
        let job = job(&format!("ml/{}", self.name), &self.queue, &json!({GPU: self.gpus, "cpu": self.cpu}));
        let selector = (!self.flavor.is_empty()).then(|| json!({"type": self.flavor}));
        let job = with_pods(
            with_label(job, PRIORITY_LABEL, &format!("p{}", self.priority)),
            &json!({"nodeSelector": selector}),
        );
        merged(job, &json!({"spec": {"managedBy": "example.com/nobody"}}))
    }
}

//! When waiting work starts. The work in its tree of cohorts is handed to the simulator, once for each tree that is asked about.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;

use ahash::{HashMap, HashMapExt};

use super::queues::{Access, Queue};
use super::scene::Scene;
use super::why::Obstacle;
use super::{limits, line};
use crate::base::Quantity;
use crate::kueue::eviction::Eviction;
use crate::kueue::submission::Submission;
use crate::kueue::workload::Workload;
use crate::limits::bars::{self, Bar, Line, Prospect};
use crate::limits::budget::Spending;
use crate::limits::caps::Load;
use crate::limits::run_time;
use crate::quota::NodeId;
use crate::simulate::{
    ENDLESS, Forecast, Guess, LeftOut, Likely, Needs, NoBound, Piece, Present, Quotas, Rules, Schedule,
};
use crate::usage::{Experience, Traits};

pub enum Estimate {
    /// Quota is not what decides.
    NotSimulated(LeftOut),
    Made {
        likely: Option<Likely>,
        /// How many past runs the length of a typical piece of work is judged by, if they are enough.
        like_runs: Option<usize>,
        is_record_unread: bool,
        latest: Result<i64, NoBound>,
        /// Whether new work may take the room without being more urgent.
        can_be_passed: bool,
    },
}

pub struct Estimates<'e> {
    experience: &'e Experience,
    by_root: OnceCell<BTreeMap<NodeId, Root>>,
}

struct Root {
    members: Vec<NodeId>,
    /// Indexes of the facts' workloads.
    workloads: Vec<usize>,
    simulated: OnceCell<Simulated>,
}

struct Simulated {
    forecast: Forecast,
    /// The piece that each workload is, by its uid.
    pieces: HashMap<String, usize>,
}

impl<'e> Estimates<'e> {
    pub fn new(experience: &'e Experience) -> Self {
        Self { experience, by_root: OnceCell::new() }
    }

    /// `None` unless it waits for quota or for a limit, and all the work that it competes with can be seen.
    pub fn of(&self, scene: &Scene<'_>, workload: &Workload) -> Option<Estimate> {
        let (queues, tree) = (&scene.queues, &scene.queues.tree);
        let is_resting = workload.eviction.as_deref().and_then(Eviction::retry_at).is_some();
        if queues.access < Access::Queues || is_resting {
            return None;
        }
        let queue = waits_in(scene, workload)?;
        if let Some(setting) = LeftOut::of(queues.facts, queue.name).find(|own| own.decides_starts()) {
            return Some(Estimate::NotSimulated(setting));
        }
        let root = self.by_root.get_or_init(|| roots(scene)).get(&tree.root(queue.id))?;
        let Simulated { forecast, pieces } = root.simulated.get_or_init(|| root.simulate(scene, self.experience));
        let piece = *pieces.get(&workload.uid)?;
        let horizon = queues.later.whole_until(tree, queue.id).unwrap_or(ENDLESS);
        let likely = forecast.likely(piece).filter(|likely| likely.at < horizon);
        Some(Estimate::Made {
            likely: likely.map(|own| Likely { until: own.until.filter(|until| *until < horizon), ..own }),
            like_runs: forecast.like_runs,
            is_record_unread: self.experience.is_unread,
            latest: forecast
                .latest(piece)
                .and_then(|at| if at < horizon { Ok(at) } else { Err(NoBound::BeyondWindows) }),
            can_be_passed: !queue.live.spec.is_strict()
                || root.members.len() > 2
                || queues.facts.limits(queue.name).is_some(),
        })
    }
}

/// Its queue, if only quota and limits keep it out of that.
fn waits_in<'s>(scene: &'s Scene<'_>, workload: &'s Workload) -> Option<Queue<'s>> {
    let queues = &scene.queues;
    let is_waiting = workload.reservation.is_none()
        && bars::is_subject(workload)
        && !workload.has_timed_out()
        && workload.gated_by.is_none()
        && scene.lineage.holder(workload).is_none()
        && queues.stop(&workload.namespace, &workload.local_queue).is_none()
        && queues.prospect(workload) != Prospect::Never
        && !matches!(
            limits::bar(scene, workload),
            Some(Obstacle::Barred { bar: Bar::HeldFlavor(_) | Bar::PriorityClass(_), .. })
        );
    if is_waiting { queues.route_of(workload) } else { None }
}

fn roots(scene: &Scene<'_>) -> BTreeMap<NodeId, Root> {
    let (facts, tree) = (scene.queues.facts, &scene.queues.tree);
    let root = |(id, members)| (id, Root { members, workloads: Vec::new(), simulated: OnceCell::new() });
    let mut roots: BTreeMap<_, _> = tree.by_root().into_iter().map(root).collect();
    for (index, workload) in facts.workloads.iter().enumerate() {
        if let Some(queue) = scene.queues.queue_of(workload).and_then(|name| tree.queue(name))
            && let Some(root) = roots.get_mut(&tree.root(queue))
        {
            root.workloads.push(index);
        }
    }
    roots
}

impl Root {
    fn simulate(&self, scene: &Scene<'_>, experience: &Experience) -> Simulated {
        let (facts, now) = (scene.queues.facts, scene.queues.now);
        let mut needs = Needs::new(Rules::new(facts, &self.schedule(scene), &self.members));
        let spent = |name: &str| Spending::of(facts, name, now).map_or(0.0, |own| own.used_gpu_hours * 3600.0);
        let mut present = Present::new(now, needs.rules.names().map(spent).collect());

        let mut workloads: Vec<_> = self.workloads.iter().map(|index| &*facts.workloads[*index]).collect();
        workloads.sort_by_cached_key(|&own| (line::rank(scene, own).1, &own.uid));
        let mut pieces = HashMap::with_capacity(workloads.len());
        let mut guesses = Vec::new();
        let mut users = BTreeMap::new();
        for workload in workloads {
            let Some((need, queue)) = need_of(scene, &mut needs, workload) else { continue };
            let held = workload.reservation.as_ref();
            let is_model = scene.lineage.root(workload).is_some_and(Submission::is_long_running);
            let next_user = users.len();
            let piece = Piece {
                need,
                user: *users.entry(bars::user_of(&scene.lineage, workload)).or_insert(next_user),
                submitted: line::rank(scene, workload).1.min(now + 1),
                seconds: ENDLESS,
                allowance: allowance(scene, workload, queue).unwrap_or(ENDLESS),
                has_sequel: false,
                is_model,
            };
            present.add(&needs, piece, held.map(|held| (held.since, &held.usage[..])));
            let so_far = held.map_or(0, |held| now - held.since);
            let lengths = if is_model { None } else { experience.lengths(traits(scene, workload, queue), so_far) };
            pieces.insert(workload.uid.clone(), guesses.len());
            guesses.push(lengths.map(|lengths| Guess::new(lengths, &workload.uid)));
        }
        Simulated { forecast: Forecast::new(needs, present, &guesses), pieces }
    }

    fn schedule<'s>(&self, scene: &'s Scene<'_>) -> Schedule<'s> {
        let (queues, tree) = (&scene.queues, &scene.queues.tree);
        let members = || self.members.iter().copied().filter(|node| tree.is_queue(*node));
        let at =
            |moment, then| Quotas::new(queues.facts, Cow::Borrowed(then), members().map(|own| tree.name(own)), moment);
        let (mut quotas, mut changes) = (vec![at(None, tree)], Vec::new());
        for (moment, then, _) in members().take(1).flat_map(|queue| queues.later.of(tree, queue)) {
            changes.push((moment, quotas.len()));
            quotas.push(at(Some(moment), then));
        }
        Schedule { quotas, changes, zone: queues.facts.zone() }
    }
}

/// What it holds, or else asks for.
fn amount(workload: &Workload, resource: &str) -> Quantity {
    workload.reservation.as_ref().map_or_else(|| workload.demand.of(resource), |held| held.of(resource))
}

fn gpus(scene: &Scene<'_>, workload: &Workload) -> f64 {
    Quantity::whole(Load::of(scene.queues.facts, workload).gpus).as_f64()
}

fn traits<'s>(scene: &'s Scene<'_>, workload: &'s Workload, queue: &'s str) -> Traits<'s> {
    Traits {
        queue,
        namespace: &workload.namespace,
        user: scene.lineage.root(workload).and_then(|work| work.user.as_deref()).unwrap_or_default(),
        name: scene.lineage.name(workload).name,
        gpus: gpus(scene, workload),
        cpu: amount(workload, "cpu").as_f64(),
        memory: amount(workload, "memory").floor(),
    }
}

/// With the name of its ClusterQueue. Work that runs is taken to want the flavors that it has.
fn need_of<'s>(scene: &'s Scene<'_>, needs: &mut Needs, workload: &'s Workload) -> Option<(usize, &'s str)> {
    let queues = &scene.queues;
    let gpus = gpus(scene, workload);
    if let Some(held) = &workload.reservation {
        let shape = (needs.rules.queue(&held.cluster_queue)?, workload.priority, gpus);
        return Some((
            needs.add(shape, |resource| amount(workload, resource), |flavor| held.has_flavor(flavor)),
            &held.cluster_queue,
        ));
    }
    let queue = waits_in(scene, workload)?;
    let demand = queues.charge_of(workload)?;
    let shape = (needs.rules.queue(queue.name)?, workload.priority, gpus);
    Some((needs.add(shape, |resource| demand.of(resource), |flavor| queues.allows(queue, &demand, flavor)), queue.name))
}

/// For how long it may hold quota. No clock runs while it holds that and waits for an admission check.
fn allowance(scene: &Scene<'_>, workload: &Workload, queue: &str) -> Option<i64> {
    let (facts, next_second) = (scene.queues.facts, scene.queues.now + 1);
    match &workload.reservation {
        Some(held) => Some(run_time::deadline(facts, &scene.lineage, workload)?.at - held.since),
        None if facts.cluster_queue(queue)?.as_cluster_queue()?.spec.admission_checks().next().is_some() => None,
        None => Some(run_time::deadline_if(facts, &scene.lineage, workload, queue, next_second)?.at - next_second),
    }
}

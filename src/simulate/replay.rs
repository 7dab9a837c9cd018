//! Recorded work, run again under other quotas.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::amount::{self, ENDLESS, real};
use super::floor::Holder;
use super::history::{History, Row, Word, Work};
use super::need::{Needs, Piece};
use super::rules::{Rules, Schedule};
use super::simulation::Simulation;
use super::trial::{Errors, Trial};
use crate::facts::Facts;
use crate::quota::{NodeId, PODS, Tree};
use crate::usage::{Outcome, Run};

/// A cluster with one spec in force, and no work.
pub struct Setting {
    pub facts: Facts,
    pub schedule: Schedule<'static>,
    /// For each queue in the history, the one here that takes its work.
    pub routes: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub is_any_flavor: bool,
    pub keeps_runs: bool,
    pub checks_estimates: bool,
}

/// Of the work of one queue in the history.
#[derive(Default)]
pub struct Sums {
    pub pieces: usize,
    pub preemptions: usize,
    pub timed_out: usize,
    pub gpu_seconds: f64,
    /// Of each piece that got to its end.
    pub waits: Vec<i64>,
}

#[derive(Default)]
pub struct Replay<'h> {
    pub queues: BTreeMap<&'h str, Sums>,
    pub last_end: Option<i64>,
    pub runs: Vec<Run>,
    /// If they were asked for.
    pub errors: Option<Errors>,
}

/// The work of one tree, as the simulator takes it.
struct Batch<'h> {
    needs: Needs,
    pieces: Vec<Piece>,
    /// For each piece.
    rows: Vec<&'h Row>,
}

/// How a queue takes the work that had one flavor.
struct Route {
    queue: usize,
    gpu_resource: Option<usize>,
    /// The other flavors of that one's group.
    barred_flavors: Vec<usize>,
}

impl<'h> Replay<'h> {
    /// What did happen.
    pub fn recorded(history: &'h History) -> Self {
        let mut replay = Self::default();
        for work in history.works() {
            let sums = replay.queues.entry(history.text(work.first().queue)).or_default();
            sums.pieces += 1;
            sums.waits.push(work.waited());
            for row in work.0 {
                sums.preemptions += usize::from(row.outcome == Outcome::Preempted);
                sums.timed_out += usize::from(row.outcome == Outcome::TimedOut);
                sums.gpu_seconds += row.gpu * real(row.ended - row.started);
                replay.last_end = replay.last_end.max(Some(row.ended));
            }
        }
        replay
    }

    /// `progress` hears of each piece of work that gets to its end.
    pub fn on(history: &'h History, setting: &Setting, options: Options, progress: &mut dyn FnMut()) -> Self {
        let mut replay = Self { errors: options.checks_estimates.then(Errors::default), ..Self::default() };
        let tree = &*setting.schedule.quotas[0].tree;
        let (mut roots, mut by_root) = (HashMap::new(), BTreeMap::<NodeId, Vec<_>>::new());
        for work in history.works() {
            let (word, name) = (work.first().queue, history.text(work.first().queue));
            replay.queues.entry(name).or_default().pieces += 1;
            if let Some(root) =
                roots.entry(word).or_insert_with(|| Some(tree.root(tree.queue(setting.routes.get(name)?)?)))
            {
                by_root.entry(*root).or_default().push(work);
            }
        }
        let members = tree.by_root();
        let count = by_root.values().map(Vec::len).sum();
        for (root, works) in by_root {
            let rules = Rules::new(&setting.facts, &setting.schedule, &members[&root]);
            let batch = Batch::new(history, setting, rules, &works, options.is_any_flavor);
            let trial = options.checks_estimates.then(|| Trial::new(history, &batch.rows, count));
            replay.run(history, &batch, trial, options.keeps_runs, progress);
        }
        replay
    }

    fn run(
        &mut self,
        history: &'h History,
        batch: &Batch<'h>,
        mut trial: Option<Trial<'_>>,
        keeps_runs: bool,
        progress: &mut dyn FnMut(),
    ) {
        let Some(first) = batch.pieces.first() else { return };
        let mut simulation = Simulation::new(&batch.needs, &batch.pieces, first.submitted, |_| 0.0);
        // How long the work of each piece has held quota, until it ends.
        let mut held: BTreeMap<usize, i64> = BTreeMap::new();
        while let Some(now) = simulation.step() {
            for (holder, outcome) in &simulation.stopped {
                let (piece, seconds) = (holder.seat.piece, now - holder.seat.since.0);
                let (row, in_all) = (batch.rows[piece], seconds + held.remove(&piece).unwrap_or_default());
                let sums = self.queues.entry(history.text(row.queue)).or_default();
                sums.gpu_seconds += row.gpu * real(seconds);
                sums.preemptions += usize::from(*outcome == Outcome::Preempted);
                if outcome.is_interruption() {
                    held.insert(piece + usize::from(*outcome == Outcome::Resized), in_all);
                } else {
                    sums.timed_out += usize::from([*outcome, row.outcome].contains(&Outcome::TimedOut));
                    sums.waits.push(now - row.submitted - in_all);
                    progress();
                }
                self.last_end = self.last_end.max(Some(now));
                if keeps_runs {
                    self.runs.push(batch.run(history, holder, now, *outcome));
                }
            }
            if let Some((trial, errors)) = trial.as_mut().zip(self.errors.as_mut()) {
                trial.observe(&mut simulation, errors);
            }
        }
    }
}

impl Sums {
    pub fn never_fit(&self) -> usize {
        self.pieces - self.waits.len()
    }
}

impl Setting {
    /// The quota for accelerators, added up over a period. `None` if some has no limit.
    pub fn gpu_seconds(&self, period: &Range<i64>) -> Option<f64> {
        let Schedule { quotas, changes, .. } = &self.schedule;
        let total = |tree: &Tree| -> Option<f64> {
            let all = tree.queues().chain(tree.cohorts()).flat_map(|node| tree.quotas(node));
            let all = all.filter(|(account, _)| self.facts.is_accelerator(&account.resource));
            all.map(|(account, quota)| (!quota.is_unlimited(account)).then(|| quota.nominal.as_f64())).sum()
        };
        let totals: Vec<_> = quotas.iter().map(|own| total(&own.tree)).collect::<Option<_>>()?;
        let ends = changes.iter().map(|(at, _)| *at).chain([period.end]);
        let stretches = std::iter::once((period.start, 0)).chain(changes.iter().copied()).zip(ends);
        Some(stretches.map(|((from, own), until)| totals[own] * real((until.min(period.end) - from).max(0))).sum())
    }
}

impl<'h> Batch<'h> {
    /// Without the work that could never start. In a strict queue it would stop all the rest, until someone deleted it.
    fn new(history: &History, setting: &Setting, rules: Rules, works: &[Work<'h>], is_any_flavor: bool) -> Self {
        let mut batch = Self { needs: Needs::new(rules), pieces: Vec::new(), rows: Vec::new() };
        let (mut routes, mut users) = (HashMap::<(Word, Word), _>::new(), HashMap::new());
        let mut attempts = Vec::new();
        for attempt in works.iter().map(|work| work.last_attempt()) {
            let start = batch.pieces.len();
            for (place, row) in attempt.iter().enumerate() {
                let route = routes.entry((row.queue, row.flavor)).or_insert_with(|| {
                    let queue = batch.needs.rules.queue(setting.routes.get(history.text(row.queue))?)?;
                    Some(Route::new(&setting.facts, &batch.needs.rules, queue, history.text(row.flavor), is_any_flavor))
                });
                let Some(route) = route.as_ref().filter(|route| row.gpu == 0.0 || route.gpu_resource.is_some()) else {
                    break;
                };
                let limit = batch.needs.rules.nodes[route.queue].policy.limits.run_time.and_then(|own| own.max_seconds);
                // As at the gate, work with no submitter is that of one user for each namespace.
                let user = (row.user, history.text(row.user).is_empty().then_some(row.namespace));
                let next_user = users.len();
                batch.pieces.push(Piece {
                    need: route.need(&mut batch.needs, row),
                    user: *users.entry(user).or_insert(next_user),
                    submitted: row.submitted,
                    seconds: row.ended - row.started,
                    allowance: if row.is_model { ENDLESS } else { limit.unwrap_or(ENDLESS) },
                    has_sequel: place + 1 < attempt.len(),
                    is_model: row.is_model,
                });
                batch.rows.push(row);
            }
            attempts.push((batch.pieces.len() - start, attempt.len()));
        }
        // Only now, since what fits is worked out for all the needs at once.
        let (mut is_kept, mut rest) = (Vec::new(), &batch.pieces[..]);
        for (taken, wanted) in attempts {
            let own = rest.split_off(..taken).unwrap_or_default();
            let can_start = taken == wanted && own.iter().all(|piece| batch.needs.can_start(piece.need));
            is_kept.extend(std::iter::repeat_n(can_start, taken));
        }
        let (mut of_pieces, mut of_rows) = (is_kept.iter(), is_kept.iter());
        batch.pieces.retain(|_| of_pieces.next() == Some(&true));
        batch.rows.retain(|_| of_rows.next() == Some(&true));
        batch
    }

    fn run(&self, history: &History, holder: &Holder, ended: i64, outcome: Outcome) -> Run {
        let (rules, recorded) = (&self.needs.rules, history.run(self.rows[holder.seat.piece]));
        let flavor =
            holder.charges.last().map(|charge| rules.flavors[rules.accounts[charge.account].flavor].to_string());
        let is_as_recorded = outcome == Outcome::Succeeded
            && [Outcome::Failed, Outcome::Deleted, Outcome::TimedOut].contains(&recorded.outcome);
        Run {
            started: holder.seat.since.0,
            ended: Some(ended),
            queue: rules.nodes[holder.seat.queue].name.clone(),
            flavor: flavor.unwrap_or_default(),
            outcome: if is_as_recorded { recorded.outcome } else { outcome },
            ..recorded
        }
    }
}

impl Route {
    /// The record does not say whether work asked for its flavor, or for which resource. It keeps both if its queue has them.
    fn new(facts: &Facts, rules: &Rules, queue: usize, flavor: &str, is_any_flavor: bool) -> Self {
        let groups = || rules.eras.iter().flat_map(|era| &era.groups[queue]);
        let accounts =
            |group: &'_ Vec<Vec<usize>>| group.iter().flatten().map(|own| rules.accounts[*own]).collect::<Vec<_>>();
        let is_recorded = |number: usize| *rules.flavors[number] == *flavor;
        let own =
            groups().map(accounts).find(|group| group.iter().any(|own| is_recorded(own.flavor))).unwrap_or_default();
        let mut candidates = own.iter().copied().chain(groups().flat_map(accounts)).map(|account| account.resource);
        let others = own.iter().map(|account| account.flavor).filter(|number| !is_any_flavor && !is_recorded(*number));
        Self {
            queue,
            gpu_resource: candidates.find(|resource| facts.is_accelerator(&rules.resources[*resource])),
            barred_flavors: others.collect(),
        }
    }

    fn need(&self, needs: &mut Needs, row: &Row) -> usize {
        let asked = |resource: usize, name: &str| match name {
            "cpu" => amount::of_units(name, row.cpu),
            "memory" => amount::of_units(name, real(row.memory.try_into().unwrap_or(i64::MAX))),
            PODS => amount::of_units(name, real(row.pods.try_into().unwrap_or(i64::MAX))),
            _ if self.gpu_resource == Some(resource) => amount::of_units(name, row.gpu),
            _ => 0,
        };
        needs
            .add_amounts((self.queue, row.priority, row.gpu), asked, |flavor, _| !self.barred_flavors.contains(&flavor))
    }
}

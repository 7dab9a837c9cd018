//! A time by which a piece has started, in whatever order other work ends.
//!
//! Until it starts, the rivals that run [weigh](super::crowd) at least 1. Each has only so long to run, so together they
//! can keep that up only so long.

use std::collections::BTreeSet;

use super::amount::{ENDLESS, ONE, real, whole};
use super::crowd::{Crowd, Room};
use super::gate::Meter;
use super::line::Rank;
use super::need::{Need, Needs};
use super::present::Present;
use super::rivals::Rivals;
use crate::kueue::queue::Victims;

/// Weights are fractions that are meant to add up to 1 exactly.
const ROUNDING: f64 = 1e-9;
/// For a list of all the work in a tree. Each bound looks at every piece, so only the front of each line gets one.
const MOST_EFFORT: usize = 20_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoBound {
    /// Work in its way has no time limit.
    Unlimited,
    /// Work ahead of it may spend the budget of each period.
    Budget,
    /// It, or work that it cannot pass, fits no quota that is known.
    NoRoom,
    /// It would be later than the windows are known.
    BeyondWindows,
    FarBack,
}

/// One piece, and what is in its way in one era.
struct Case<'a> {
    rivals: &'a Rivals,
    needs: &'a Needs,
    present: &'a Present,
    piece: usize,
    need: &'a Need,
    era: usize,
    /// When it is sure to be in line.
    from: i64,
}

pub fn latest(rivals: &Rivals, needs: &Needs, present: &Present, piece: usize) -> Result<i64, NoBound> {
    let (rules, need) = (&needs.rules, &needs.all[present.pieces[piece].need]);
    let case = Case { rivals, needs, present, piece, need, era: 0, from: present.now };
    case.afford(present.pieces.len())?;
    let opens = case.end_of_budget_hold()?;
    let mut lack = None;
    let reclaims = rules.nodes[need.queue].policy.reclaim == Victims::Any && !rivals.has_shielded_work;
    let own_room = (!rivals.may_be_overdrawn).then_some(if reclaims { Room::Reclaimed } else { Room::Kept });
    for (change, &(at, era)) in rules.changes.iter().enumerate().skip(rules.change_at(opens)) {
        let until = rules.changes.get(change + 1).map_or(ENDLESS, |(at, _)| *at);
        let case = Case { era, from: at.max(opens), ..case };
        let on_its_own = own_room.and_then(|room| case.start(room).ok());
        let start = match case.start(Room::Shared) {
            Ok(start) => Ok(start.min(on_its_own.unwrap_or(start))),
            Err(why) => on_its_own.ok_or(why),
        };
        match start {
            Ok(start) if start < until => return Ok(start),
            Ok(_) | Err(NoBound::NoRoom) => {}
            Err(why) => lack = Some(why),
        }
    }
    Err(lack.unwrap_or(NoBound::NoRoom))
}

impl Case<'_> {
    fn need_of(&self, piece: usize) -> &Need {
        &self.needs.all[self.present.pieces[piece].need]
    }

    fn rank(&self, piece: usize) -> Rank {
        self.need_of(piece).rank(piece)
    }

    fn has_same_user(&self, piece: usize) -> bool {
        self.present.pieces[piece].user == self.present.pieces[self.piece].user
    }

    /// Whether there is that much effort to spend on it, and on each piece that is as far ahead in its line.
    fn afford(&self, effort: usize) -> Result<(), NoBound> {
        let lines = &self.rivals.lines;
        let ahead = lines
            .get(&self.need.queue)
            .map_or(0, |line| line.partition_point(|own| self.rank(*own) < self.rank(self.piece)));
        let in_all = effort.saturating_mul(self.needs.rules.changes.len()).saturating_mul(1 + ahead * lines.len());
        if in_all <= MOST_EFFORT { Ok(()) } else { Err(NoBound::FarBack) }
    }

    /// Whether a piece that waits now can start only after it.
    fn stays_behind(&self, other: usize, is_in_line: bool) -> bool {
        let (policy, need) = (&self.needs.rules.nodes[self.need.queue].policy, self.need_of(other));
        // A gate or an eviction can give another need its turn while Kueue still has this one set aside.
        let can_slip_by =
            !policy.is_strict && (self.needs.rules.has_caps(self.need.queue) || self.rivals.has_evictions);
        need.queue == self.need.queue
            && self.rank(other) >= self.rank(self.piece)
            && self.present.seats[other].is_none()
            && (!policy.has_user_caps() || self.has_same_user(other))
            && (policy.is_strict && is_in_line || need == self.need || need.covers(self.need) && !can_slip_by)
    }

    /// From when its queue's budget is sure not to hold it.
    fn end_of_budget_hold(&self) -> Result<i64, NoBound> {
        let (rules, queue) = (&self.needs.rules, self.need.queue);
        let Present { now, gpu_seconds, .. } = self.present;
        let budget = match rules.nodes[queue].policy.budget() {
            Some(budget) if self.need.gpus > 0 => budget,
            _ => return Ok(*now),
        };
        let spenders = self.rivals.settled.iter().chain(&self.rivals.movable);
        let spenders = spenders.filter(|(_, own)| self.need_of(*own).queue == queue && !self.stays_behind(*own, false));
        let at_risk: f64 =
            spenders.map(|(seconds, own)| real(self.need_of(*own).gpus) / real(ONE) * real(*seconds)).sum();
        let meter = Meter::new(budget, gpu_seconds[queue], *now, &rules.zone);
        if at_risk < meter.left() {
            Ok(*now)
        } else if at_risk < budget.gpu_hours * 3600.0 {
            Ok(meter.period_end())
        } else {
            Err(NoBound::Budget)
        }
    }

    /// The pieces that keep it waiting for as long as they wait themselves, and itself.
    fn heads(&self) -> impl Iterator<Item = usize> {
        let (rules, own) = (&self.needs.rules, self.need.queue);
        let can_hold_up = move |queue: usize| {
            let policy = &rules.nodes[queue].policy;
            if queue == own {
                policy.is_strict || rules.has_caps(own)
            } else {
                policy.is_strict && policy.sets_quota_aside()
            }
        };
        let lines = self.rivals.lines.iter().filter(move |(queue, _)| can_hold_up(**queue));
        let others = lines.flat_map(|(_, line)| line.iter().copied()).filter(move |&other| {
            let fits = || self.needs.fits(self.era, self.present.pieces[other].need);
            if self.need_of(other).queue == own {
                self.rank(other) < self.rank(self.piece) && (!rules.has_caps(own) || fits())
            } else {
                fits()
            }
        });
        others.chain([self.piece])
    }

    fn start(&self, room: Room) -> Result<i64, NoBound> {
        let Self { needs, present, rivals, .. } = self;
        let (rules, queue) = (&needs.rules, self.need.queue);
        let policy = &rules.nodes[queue].policy;
        let job_cap = rules.eras[self.era].job_caps[queue];
        let heads: Vec<_> = self.heads().collect();
        let head_needs: BTreeSet<_> = heads.iter().map(|head| present.pieces[*head].need).collect();
        self.afford(head_needs.len() * needs.all.len())?;
        let crowd = |&need: &usize| {
            let room = if needs.all[need].queue == queue { room } else { Room::Shared };
            Crowd::new(needs, self.era, need, room, &rivals.grains)
        };
        let crowds: Vec<_> = head_needs.iter().map(crowd).collect::<Option<_>>().ok_or(NoBound::NoRoom)?;
        if job_cap == Some(0) || !needs.can_start(present.pieces[self.piece].need) {
            return Err(NoBound::NoRoom);
        }
        // Kueue evicts only for work that its queue's own quota could hold.
        let evicts = head_needs.iter().all(|&need| {
            let offers = needs.choices(self.era)[need].iter().flatten();
            let mut charges = offers.flat_map(|offer| &offer.charges);
            needs.all[need].queue == queue
                && charges.all(|own| own.amount <= rules.pool(self.era, queue, own.account).nominal)
        });
        let own_heads = heads.iter().filter(|head| self.need_of(**head).queue == queue && self.has_same_user(**head));
        let most_gpus = own_heads.map(|head| self.need_of(*head).whole_gpus()).max().unwrap_or_default();

        let mut by_need = vec![[None; 2]; needs.all.len()];
        let mut weight = |piece: usize, may_move: bool| {
            let (number, rival) = (present.pieces[piece].need, self.need_of(piece));
            let gives_way = evicts
                && rival.queue == queue
                && rival.priority < self.need.priority
                && policy.preemption != Victims::Never;
            let of_quota = *by_need[number][usize::from(may_move)].get_or_insert_with(|| {
                if gives_way {
                    return 0.0;
                }
                crowds.iter().map(|crowd| crowd.weight(rules, rival, may_move)).fold(0.0, f64::max)
            });
            if rival.queue == queue {
                of_quota.max(self.weight_under_caps(piece, job_cap, most_gpus))
            } else {
                of_quota
            }
        };
        let mut weigh = |all: &[(i64, usize)], is_movable: bool| -> Result<Vec<(i64, f64)>, NoBound> {
            let mut weighed = Vec::new();
            for &(seconds, piece) in
                all.iter().rev().filter(|(_, own)| !self.stays_behind(*own, self.from == present.now))
            {
                match weight(piece, is_movable && present.seats[piece].is_some()) {
                    0.0 => {}
                    _ if seconds == ENDLESS && !present.pieces[piece].is_model => return Err(NoBound::Unlimited),
                    weight => weighed.push((seconds, weight)),
                }
            }
            Ok(weighed)
        };
        let (settled, movable) = (weigh(&rivals.settled, false)?, weigh(&rivals.movable, true)?);
        Ok(present.now + longest_hold(settled, movable, self.from - present.now).ok_or(NoBound::Unlimited)?)
    }

    /// Of a piece in its own queue. `most_gpus` is of its user's pieces that it has to wait for.
    fn weight_under_caps(&self, piece: usize, job_cap: Option<u64>, most_gpus: u64) -> f64 {
        let limits = &self.needs.rules.nodes[self.need.queue].policy.limits;
        let share = |part: u64, whole: u64| real(part.min(whole).cast_signed()) / real(whole.max(1).cast_signed());
        let of_jobs = |cap: Option<u64>| cap.map_or(0.0, |cap| share(1, cap));
        if !self.has_same_user(piece) {
            return of_jobs(job_cap);
        }
        let of_gpus = match limits.gpu_per_user {
            Some(cap) if most_gpus > 0 => share(self.need_of(piece).whole_gpus(), cap.saturating_sub(most_gpus) + 1),
            _ => 0.0,
        };
        of_gpus.max(of_jobs(limits.jobs_per_user)).max(of_jobs(job_cap))
    }
}

/// For how many seconds the rivals can weigh 1, if that counts only from `from` on. Each list has the longest first.
fn longest_hold(mut settled: Vec<(i64, f64)>, mut movable: Vec<(i64, f64)>, from: i64) -> Option<i64> {
    let total = |all: &[(i64, f64)]| all.iter().map(|(_, weight)| weight).sum::<f64>();
    let (mut start, mut held) = (from, total(&settled));
    while let Some((seconds, weight)) = settled.pop_if(|(seconds, _)| *seconds <= start || held >= 1.0 - ROUNDING) {
        (start, held) = (start.max(seconds), held - weight);
    }
    // From here on the movable ones make up the rest. What they could weigh beyond that, they save for later.
    let (mut now, mut excess, mut saved) = (start, held + total(&movable) - 1.0, 0.0);
    while now < ENDLESS {
        let ends = [settled.last().map(|(seconds, _)| *seconds), movable.last().map(|(seconds, _)| start + seconds)];
        let [of_settled, of_movable] = ends.map(|end| end.unwrap_or(ENDLESS).min(ENDLESS));
        let next = of_settled.min(of_movable);
        if excess < -ROUNDING && saved / -excess < real(next - now) {
            return Some(now + whole((saved / -excess).max(0.0)));
        }
        (now, saved) = (next, saved + excess * real(next - now));
        excess -= if of_settled == next { settled.pop() } else { movable.pop() }?.1;
    }
    None
}

//! How much other work it takes to keep a need from starting.
//!
//! Each rival has a *weight*, such that the need starts whenever the rivals that run weigh less than 1 together.

use smallvec::SmallVec;

use super::amount::{Amount, Charge, ENDLESS, real};
use super::need::{Need, Needs, Offer};
use super::rules::Rules;

/// So much of an account, held under a node, leaves no room.
struct Threshold {
    node: usize,
    account: usize,
    amount: Amount,
}

/// For one need in one era: by group, each flavor's part in that group, and its thresholds.
pub struct Crowd(Vec<Vec<(f64, SmallVec<[Threshold; 2]>)>>);

/// Which quota a need counts on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Room {
    /// All that it may borrow, against all the work that may borrow the same.
    Shared,
    /// What its queue never lends, against its queue's work alone.
    Kept,
    /// Likewise all of its queue's quota, since it takes back what is lent.
    Reclaimed,
}

impl Crowd {
    /// `None` if it does not fit that room. All that is held of each resource is a multiple of its `grain`.
    pub fn new(needs: &Needs, era: usize, need: usize, room: Room, grains: &[Amount]) -> Option<Self> {
        let (rules, queue) = (&needs.rules, needs.all[need].queue);
        let thresholds = |offer: &Offer| -> Option<SmallVec<[Threshold; 2]>> {
            let all = offer.charges.iter().flat_map(|&Charge { account, amount }| {
                let grain = grains[rules.accounts[account].resource];
                ceilings(rules, era, queue, account, room).map(move |(node, most)| {
                    (amount <= most).then(|| Threshold { node, account, amount: ((most - amount) / grain + 1) * grain })
                })
            });
            all.collect()
        };
        let group = |offers: &Vec<Offer>| {
            let flavors: Vec<_> = offers.iter().filter_map(thresholds).collect();
            let size = |own: &[Threshold]| real(own.last().map_or(1, |last| last.amount));
            let all: f64 = flavors.iter().map(|own| size(own)).sum();
            (!flavors.is_empty()).then(|| flavors.into_iter().map(|own| (size(&own) / all, own)).collect())
        };
        needs.choices(era)[need].iter().map(group).collect::<Option<_>>().map(Self)
    }

    /// It is kept out once any group is full, and that is once each of its flavors is. A rival is in one flavor at a time.
    pub fn weight(&self, rules: &Rules, rival: &Need, may_move: bool) -> f64 {
        let share = |&Threshold { node, account, amount }: &Threshold| {
            let named = rules.accounts[account];
            let is_there = (may_move || !rival.barred_flavors.contains(&named.flavor))
                && rules.nodes[rival.queue].accounts.binary_search(&account).is_ok()
                && rules.ancestry(rival.queue).any(|above| above == node);
            if is_there { real(rival.of(named.resource).min(amount)) / real(amount) } else { 0.0 }
        };
        self.0.iter().flatten().flat_map(|(part, all)| all.iter().map(move |own| part * share(own))).fold(0.0, f64::max)
    }
}

/// The nodes that limit what the queue can hold, each with the most that it allows.
fn ceilings(
    rules: &Rules,
    era: usize,
    queue: usize,
    account: usize,
    room: Room,
) -> impl Iterator<Item = (usize, Amount)> {
    let mut kept_below = 0;
    rules.ancestry(queue).take(if room == Room::Shared { usize::MAX } else { 1 }).filter_map(move |node| {
        let pool = rules.pool(era, node, account);
        let most = match room {
            Room::Kept => pool.kept,
            Room::Shared if node != rules.root => pool.nominal + pool.borrowing + kept_below,
            Room::Shared | Room::Reclaimed => pool.nominal + kept_below,
        };
        kept_below += pool.kept;
        (most < ENDLESS).then_some((node, most))
    })
}

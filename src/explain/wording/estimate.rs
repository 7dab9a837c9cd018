//! What an estimate rests on. It names nobody's work, so every reader gets the same.

use crate::base::text;
use crate::explain::estimate::Estimate;
use crate::simulate::NoBound;

impl Estimate {
    pub fn basis(&self) -> String {
        let (likely, like_runs, latest, can_be_passed) = match *self {
            Self::NotSimulated(setting) => return format!("There is no estimate, since it depends on {setting}."),
            Self::Made { likely, like_runs, latest, can_be_passed } => (likely, like_runs, latest, can_be_passed),
        };
        let of_likely = match (like_runs, likely) {
            (None, _) => "No likely time: too few runs of like work are recorded.".to_owned(),
            (Some(_), None) => "No likely time: no end of its wait is in sight.".to_owned(),
            (Some(runs), Some(_)) => format!("Likely goes by {} of like work.", text::count(runs, "past run")),
        };
        let of_latest = match latest {
            Ok(_) => "Latest holds even if all work runs to its time limit.",
            Err(NoBound::Unlimited) => "No latest time: work in its way has no time limit.",
            Err(NoBound::Budget) => "No latest time: work ahead of it may spend the budget.",
            Err(NoBound::NoRoom) => "No latest time: it needs a hold to be lifted, or a window beyond the next.",
        };
        let assumption = match (likely.is_some() || latest.is_ok(), can_be_passed) {
            (false, _) => "",
            (true, false) => " It assumes that nothing more urgent arrives.",
            (true, true) => " It assumes that nothing more urgent arrives, and that no new work passes it.",
        };
        format!("{of_likely} {of_latest}{assumption}")
    }
}

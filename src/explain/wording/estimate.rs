//! What an estimate rests on. It names nobody's work, so every reader gets the same.

use crate::base::text;
use crate::explain::estimate::Estimate;
use crate::simulate::NoBound;

impl Estimate {
    pub fn basis(&self) -> String {
        let (likely, like_runs, is_record_unread, latest, can_be_passed) = match *self {
            Self::NotSimulated(setting) => return format!("There is no estimate, since it depends on {setting}."),
            Self::Made { likely, like_runs, is_record_unread, latest, can_be_passed } => {
                (likely, like_runs, is_record_unread, latest, can_be_passed)
            }
        };
        let of_likely = match (like_runs, likely) {
            (None, _) if is_record_unread => "No likely time: the record of runs cannot be read.".to_owned(),
            (None, _) => "No likely time: too few runs of like work are recorded.".to_owned(),
            (Some(_), None) => "No likely time: no end of its wait is in sight.".to_owned(),
            (Some(runs), Some(_)) => format!("Likely goes by {} of like work.", text::count(runs, "past run")),
        };
        let of_latest = match latest {
            Ok(_) => "Latest holds even if all work runs to its time limit.",
            Err(NoBound::Unlimited) => "No latest time: work in its way has no time limit.",
            Err(NoBound::Budget) => "No latest time: work ahead of it may spend the budget.",
            Err(NoBound::NoRoom) => "No latest time: no quota that is known has room for it, or for work ahead.",
            Err(NoBound::BeyondWindows) => {
                "No latest time: it may wait beyond the next window, and no further is known."
            }
            Err(NoBound::FarBack) => "No latest time: it is too far back in a long line.",
        };
        let assumption = match (likely.is_some() || latest.is_ok(), can_be_passed) {
            (false, _) => "",
            (true, false) => " It assumes that nothing more urgent arrives.",
            (true, true) => " It assumes that nothing more urgent arrives, and that no new work passes it.",
        };
        format!("{of_likely} {of_latest}{assumption}")
    }
}

//! How things stand, in a few words.

use crate::api::status::{Phase, Status};
use crate::base::text;
use crate::explain::{Cause, Outlook};
use crate::view::list::WorkState;
use crate::view::work::WhyReport;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Doubtful,
    Bad,
    Plain,
}

/// It continues a sentence that starts with the work.
pub fn of_work(why: &WhyReport, is_draft: bool) -> (Tone, &'static str) {
    match (why.outlook, why.reason) {
        (_, Cause::NamespaceNotQueued | Cause::IntegrationDisabled) => (Tone::Bad, "will never be admitted"),
        (_, Cause::RolloutBlocked) => (Tone::Bad, "will never finish its rollout"),
        (_, Cause::CannotGrow) => (Tone::Bad, "will never grow as it is"),
        (_, Cause::LabelMisplaced) => (Tone::Bad, "is not queued"),
        (_, Cause::TimedOut) => (Tone::Bad, "has been stopped"),
        (_, Cause::WouldStart) => (Tone::Good, "would start now"),
        (Outlook::Stuck, _) if is_draft => (Tone::Bad, "would never start as it is"),
        (Outlook::Stuck, _) => (Tone::Bad, "will never start as it is"),
        (Outlook::Waiting, _) => (Tone::Doubtful, if is_draft { "would wait" } else { "is waiting" }),
        (Outlook::NotWaiting, _) => (Tone::Good, if is_draft { "would not wait" } else { "is not waiting" }),
    }
}

/// As [`of_work`], for a heading.
pub fn plainly(why: &WhyReport) -> (Tone, &'static str) {
    match why.reason {
        Cause::Admitted => (Tone::Good, "runs"),
        Cause::Finished => (Tone::Plain, "has finished"),
        Cause::Held => (Tone::Doubtful, "is held"),
        _ => of_work(why, false),
    }
}

pub fn of_state(state: WorkState) -> Tone {
    match state {
        WorkState::Running => Tone::Good,
        WorkState::Waiting => Tone::Doubtful,
        WorkState::Stuck => Tone::Bad,
        WorkState::Ended => Tone::Plain,
    }
}

pub fn of_phase(phase: Phase) -> Tone {
    match phase {
        Phase::Deployed => Tone::Good,
        Phase::Refused | Phase::Failed => Tone::Bad,
        _ => Tone::Doubtful,
    }
}

/// With its word and its sentence.
pub fn of_addon(status: &Status) -> Option<(Tone, String, String)> {
    let phase = status.phase?;
    let message = text::plain(status.message.trim_start_matches("paused: "), 1000);
    let is_paused = status.condition("Ready").is_some_and(|ready| ready.reason == "Paused");
    Some(if is_paused {
        (Tone::Doubtful, "Paused".to_owned(), message)
    } else {
        (of_phase(phase), phase.to_string(), message)
    })
}

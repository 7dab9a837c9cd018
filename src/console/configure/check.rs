//! The dry run: the draft planned on the cluster as `wq plan` does it, and then tried on the API server.

use std::sync::Arc;

use super::draft::Draft;
use super::stored;
use crate::base::text;
use crate::console::errand::Done;
use crate::inquiry::{Inquiry, Reading};
use crate::plan::changes::Change;
use crate::plan::{self, Inputs, Unchecked};
use crate::settings::Findings;
use crate::state::Installation;
use crate::view::PlanReport;

/// Reading a large cluster takes far longer than planning, so one reading serves several checks.
pub type KeptReading = Arc<Done<Result<Reading, String>>>;

pub struct Check {
    pub revision: usize,
    pub edition: usize,
    pub reading: KeptReading,
    pub findings: Findings,
    pub changes: Vec<Change>,
    pub unchecked: Vec<Unchecked>,
    /// The API server's answer, if it was asked.
    trial: Option<Result<(), String>>,
}

pub fn inputs(reading: &Reading) -> Inputs<'_> {
    let addon = reading.snapshot.addon.as_ref();
    reading.snapshot.inputs(&reading.installation, |key| addon.is_some_and(|addon| addon.is_annotated(key)))
}

impl Check {
    pub async fn run(inquiry: &Inquiry, draft: &Draft, kept: Option<KeptReading>, tries: bool) -> Self {
        let read = async {
            Reading::for_planning(inquiry, Installation::default()).await.map_err(|error| text::causes(&error))
        };
        let reading = match kept {
            Some(kept) => kept,
            None => Done::of(read).await.into(),
        };
        let (mut findings, mut changes, mut unchecked, mut trial) = Default::default();
        if let Ok(reading) = &reading.value {
            let verdict = plan::plan(&draft.document, inputs(reading));
            PlanReport { changes, unchecked, .. } =
                PlanReport::of(&verdict, &reading.snapshot.facts, reading.knows_state);
            findings = verdict.review().findings.clone();
            if tries && verdict.plan().is_some() {
                trial = Some(stored::write(&inquiry.client, &draft.document, &draft.identity, true).await);
            }
        }
        Self { revision: draft.revision, edition: draft.edition, reading, findings, changes, unchecked, trial }
    }

    /// Why it does not pass, but for the refusals.
    pub fn failure(&self) -> Option<&String> {
        self.reading.value.as_ref().err().or_else(|| self.trial.as_ref()?.as_ref().err())
    }

    pub fn passes(&self) -> bool {
        self.failure().is_none() && self.findings.refusals.is_empty()
    }
}

//! The latest runs, as far as estimates go by them.

use kube::Client;

use super::Shelf;
use crate::cluster::request::CallError;
use crate::usage::stored::{self, File, Filed};
use crate::usage::{Experience, Ledger, Run};

/// With the ledger's own, these have at least the last 4,000 runs.
const PARTS: u64 = 3;

/// A file that is damaged is passed over.
pub async fn experience(client: &Client, namespace: &str) -> Result<Experience, CallError> {
    let (shelf, mut experience) = (Shelf::new(client, namespace), Experience::default());
    let Some(ledger) = shelf.read::<Ledger>(stored::LEDGER).await?.and_then(|head| head.contents.ok()) else {
        return Ok(experience);
    };
    for part in stored::last_parts(&ledger, PARTS) {
        let found = shelf.read::<Filed<Vec<Run>>>(&File::Part(part).name()).await?;
        let runs = found.into_iter().flat_map(|found| found.contents).flat_map(|part| part.before(&ledger));
        runs.for_each(|run| experience.learn_from(&run));
    }
    ledger.unfiled().for_each(|(_, run)| experience.learn_from(run));
    Ok(experience)
}

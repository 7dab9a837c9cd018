//! The latest runs, as far as estimates go by them.

use kube::Client;

use super::shelf::{Found, Shelf};
use crate::cluster::request::CallError;
use crate::usage::stored::{self, File, Filed};
use crate::usage::{Experience, Ledger, Run};

/// With the ledger's own, these have at least the last 4,000 runs.
const PARTS: u64 = 3;

/// A file that is damaged is passed over.
pub async fn experience(client: &Client, namespace: &str) -> Result<Experience, CallError> {
    let shelf = Shelf::new(client, namespace);
    let mut experience = Experience::default();
    let Some(ledger) = shelf.read::<Ledger>(stored::LEDGER).await?.and_then(|head| head.contents.ok()) else {
        return Ok(experience);
    };
    for part in stored::last_parts(&ledger, PARTS) {
        let found = shelf.read::<Filed<Vec<Run>>>(&File::Part(part).name()).await?;
        let Some(Found { contents: Ok(filed), .. }) = found else { continue };
        for run in filed.before(&ledger) {
            experience.learn_from(&run);
        }
    }
    for (_, run) in ledger.unfiled() {
        experience.learn_from(run);
    }
    Ok(experience)
}

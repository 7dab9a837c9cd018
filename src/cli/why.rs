//! `wq why`: why one piece of work waits.

use serde_json::json;

use super::Error;
use super::connection::Connection;
use super::output::{self, BAD, DOUBTFUL, Format, GOOD, paint};
use super::view::{Found, Target, View};
use crate::explain::{Cause, Outlook};

#[derive(clap::Args)]
pub struct Args {
    /// The work, such as job/train or deployment/llm
    #[arg(value_name = "KIND/NAME")]
    target: Target,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
}

pub async fn run(connection: &Connection, args: Args) -> Result<(), Error> {
    let (view, snapshot) = View::read(connection, Some(&args.target)).await?;
    let explainer = view.explainer(&snapshot);
    let found = view.find(&snapshot, &explainer, &args.target)?;
    match args.output {
        Format::Json => output::print_json(&json(&found, &view))?,
        Format::Text => output::print_lines(&[lines(&found), output::note(view.missing.as_deref())].concat())?,
    }
    Ok(())
}

pub fn json(found: &Found<'_>, view: &View) -> serde_json::Value {
    let Found { subject, explanation, .. } = found;
    json!({
        "kind": subject.kind,
        "namespace": subject.namespace,
        "name": subject.name,
        "outlook": explanation.outlook,
        "reason": explanation.reason,
        "message": explanation.message,
        "missing": view.missing,
    })
}

pub fn lines(Found { subject, explanation, .. }: &Found<'_>) -> Vec<String> {
    let verdict = match (explanation.outlook, explanation.reason) {
        (_, Cause::NamespaceNotQueued | Cause::IntegrationDisabled) => paint(BAD, "will never be admitted"),
        (_, Cause::RolloutBlocked) => paint(BAD, "will never finish its rollout"),
        (Outlook::Stuck, _) => paint(BAD, "will never start as it is"),
        (Outlook::Waiting, _) => paint(DOUBTFUL, "is waiting"),
        (Outlook::NotWaiting, _) => paint(GOOD, "is not waiting"),
    };
    std::iter::once(format!("{subject} {verdict}: {}", explanation.reason))
        .chain(output::wrap(&explanation.message))
        .collect()
}

//! `wq why`: why one piece of work waits.

use jiff::Timestamp;

use super::connection::Connection;
use super::error::Error;
use super::output::{self, BAD, DOUBTFUL, Format, GOOD, paint};
use super::scope::Scope;
use crate::explain::{Cause, Outlook};
use crate::view::{Target, WhyReport};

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
    let (scope, snapshot) = Scope::read(connection, Some(&args.target)).await?;
    let scene = scope.scene(&snapshot);
    let why = scope.report(&scene, &args.target, Timestamp::now().as_second())?.why;
    match args.output {
        Format::Json => output::print(&output::json(&why))?,
        Format::Text => output::print_lines(&[lines(&why), output::note(why.missing)].concat())?,
    }
    Ok(())
}

pub fn lines(why: &WhyReport<'_>) -> Vec<String> {
    let verdict = match (why.outlook, why.reason) {
        (_, Cause::NamespaceNotQueued | Cause::IntegrationDisabled) => paint(BAD, "will never be admitted"),
        (_, Cause::RolloutBlocked) => paint(BAD, "will never finish its rollout"),
        (_, Cause::CannotGrow) => paint(BAD, "will never grow as it is"),
        (Outlook::Stuck, _) => paint(BAD, "will never start as it is"),
        (Outlook::Waiting, _) => paint(DOUBTFUL, "is waiting"),
        (Outlook::NotWaiting, _) => paint(GOOD, "is not waiting"),
    };
    std::iter::once(format!("{} {verdict}: {}", why.subject, why.reason)).chain(output::wrap(&why.message)).collect()
}

//! `wq hold` and `wq release`.

use super::connection::Connection;
use super::error::Error;
use super::output::{self, Format};
use super::why;
use crate::inquiry::hold::{self, Outcome};
use crate::view::Target;

#[derive(clap::Args)]
pub struct Args {
    /// The work, such as job/train or deployment/llm
    #[arg(value_name = "KIND/NAME")]
    target: Target,
    /// Return at once, without waiting for it to take effect
    #[arg(long)]
    no_wait: bool,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
}

/// Returns whether it was done, and not refused.
pub async fn run(connection: &Connection, args: Args, holds: bool) -> Result<bool, Error> {
    let (after, is_done) = match hold::set(&connection.inquiry().await?, &args.target, holds, !args.no_wait).await? {
        Outcome::Written { after, is_done } => (after, is_done),
        Outcome::Refused(problem) => {
            output::tell(&format!("refused: {problem}"))?;
            return Ok(false);
        }
    };
    if !is_done {
        output::tell(
            "note: the annotation is written, and has not taken effect yet. That takes a running operator, and pods that have stopped.",
        )?;
    }
    output::print(&match args.output {
        Format::Json => output::json(&after.why),
        Format::Text => output::page(&why::lines(&after.why, false, jiff::Timestamp::now().as_second()), None),
    })?;
    Ok(true)
}

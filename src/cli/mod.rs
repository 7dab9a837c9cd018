//! The command line: one file for each command.

mod addon_file;
mod assumed;
mod capacity;
mod cluster_files;
mod connection;
mod console;
mod error;
mod history;
mod hold;
mod import;
mod input;
mod list;
mod output;
mod past;
mod plan;
mod planning;
mod progress;
mod queue_table;
mod replay;
mod replay_lines;
mod run;
mod status;
mod usage;
mod watch;
mod why;
mod work_table;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::connection::Connection;
use self::error::Error;
use crate::api::crd;
use crate::base::{text, yaml};

const EXIT_REFUSED: u8 = 1;
const EXIT_ERROR: u8 = 2;

/// Runs Kueue from one short resource, and checks GPU quota against what the cluster can provision
#[derive(Parser)]
#[command(name = "wq", version)]
struct Cli {
    #[command(flatten)]
    connection: Connection,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Give the verdict on an add-on file, and what applying it would change
    ///
    /// Exits with 0 if the add-on is accepted, 1 if it is refused or --fail-on-warning meets a warning, and 2 if a
    /// file or the cluster cannot be read.
    Plan(plan::Args),
    /// Print the add-on that adopts the queues and the Kueue that a cluster has now
    ///
    /// It writes nothing to the cluster. Exits with 0 if it printed one, 1 if the set-up does not fit an
    /// add-on, and 2 if a file or the cluster cannot be read.
    Import(import::Args),
    /// Show how many GPUs the cluster can provision, source by source
    Capacity(capacity::Args),
    /// Show each queue's use against its quota, or the state of one queue, cohort or piece of work
    Status(status::Args),
    /// List the work that runs and waits, in Kueue's order
    List(list::Args),
    /// Say why a Job, a Deployment or other work waits, or whether it would
    Why(why::Args),
    /// Take work out of its queue until it is released. If it runs, it is stopped and gives up its quota
    ///
    /// Exits with 1 if that work cannot be held.
    Hold(hold::Args),
    /// Put held work back in line, at the place that its age gives it
    Release(hold::Args),
    /// Show the GPU-hours, CPU-hours and cost that work has reserved, by queue, user or another key
    Usage(usage::Args),
    /// List the runs: each stretch in which a piece of work held quota
    History(history::Args),
    /// Run recorded work against a proposed add-on, and show whose waits would change
    ///
    /// It writes nothing to the cluster. Exits with 1 if the add-on would be refused.
    Replay(replay::Args),
    /// Serve the queues, the work, its cost and the add-on to your browser, with your own rights
    ///
    /// It listens on loopback only, and prints its address, which holds a token, on the first line.
    Console(console::Args),
    /// Run the operator
    Run(Box<run::Args>),
    /// Print the CustomResourceDefinition
    Crd,
    /// Print shell completions
    Completions { shell: clap_complete::Shell },
}

/// Runs `wq` with the process's arguments.
#[must_use]
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    // The work is mostly waiting, and each further thread costs memory.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    runtime.map_err(Error::from).and_then(|runtime| runtime.block_on(dispatch(cli))).unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "error: {}", text::causes(&error));
        ExitCode::from(EXIT_ERROR)
    })
}

async fn dispatch(Cli { connection, command }: Cli) -> Result<ExitCode, Error> {
    let verdict = |is_accepted| if is_accepted { ExitCode::SUCCESS } else { EXIT_REFUSED.into() };
    match command {
        Command::Plan(args) => return plan::run(&connection, args).await.map(verdict),
        Command::Import(args) => return import::run(&connection, args).await.map(verdict),
        Command::Replay(args) => return replay::run(&connection, args).await.map(verdict),
        Command::Hold(args) => return hold::run(&connection, args, true).await.map(verdict),
        Command::Release(args) => return hold::run(&connection, args, false).await.map(verdict),
        Command::List(args) => list::run(&connection, args).await?,
        Command::Capacity(args) => capacity::run(&connection, args).await?,
        Command::Status(args) => status::run(&connection, args).await?,
        Command::Why(args) => why::run(&connection, args).await?,
        Command::Usage(args) => usage::run(&connection, args).await?,
        Command::History(args) => history::run(&connection, args).await?,
        Command::Console(args) => console::run(connection, args).await?,
        Command::Run(args) => run::run(&connection, *args).await?,
        Command::Crd => output::print(&yaml::to_string(&crd::definition()))?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "wq", &mut script);
            output::print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

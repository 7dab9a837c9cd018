//! What ends a command with exit code 2.

use crate::{inquiry, kueue, operator};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file}: {problem}")]
    File { file: String, problem: String },
    #[error("cannot set up a connection; check --kubeconfig and --context, or work from files with --cluster")]
    Connect(#[source] Box<dyn std::error::Error>),
    #[error("{0}")]
    Message(String),
    #[error(transparent)]
    Inquiry(#[from] inquiry::Error),
    #[error(transparent)]
    Releases(#[from] kueue::LoadError),
    #[error(transparent)]
    Start(#[from] operator::StartError),
    #[error("cannot listen on port {0}; choose another with --port, or leave that out to get a free one")]
    Listen(u16, #[source] std::io::Error),
    #[error("cannot write the output")]
    Output(#[from] std::io::Error),
}

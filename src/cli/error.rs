//! What ends a command with exit code 2.

use crate::{cluster, kueue, operator};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file}: {problem}")]
    File { file: String, problem: String },
    #[error("cannot set up a connection; check --kubeconfig and --context, or work from files with --cluster")]
    Connect(#[source] Box<dyn std::error::Error>),
    #[error(transparent)]
    Call(#[from] cluster::CallError),
    #[error("{0}")]
    Cluster(String),
    #[error("the operator has answered another question")]
    WrongAnswer,
    #[error(transparent)]
    Record(#[from] cluster::record::ReadError),
    #[error(transparent)]
    Releases(#[from] kueue::LoadError),
    #[error(transparent)]
    Start(#[from] operator::StartError),
    #[error("cannot write the output")]
    Output(#[from] std::io::Error),
}

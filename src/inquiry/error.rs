//! Why there is no answer.

use crate::cluster;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Call(#[from] cluster::CallError),
    #[error("{0}")]
    Cluster(String),
    #[error("the operator has answered another question")]
    WrongAnswer,
    #[error(transparent)]
    Record(#[from] cluster::record::ReadError),
}

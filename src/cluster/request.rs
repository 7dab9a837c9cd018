//! Every request but a watch goes through [`call`], which gives it a deadline and a name.

use std::time::Duration;

const DEADLINE: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error("cannot {action}")]
    Failed { action: String, source: Box<kube::Error> },
    #[error("cannot {action}: the API server did not answer within {} seconds", DEADLINE.as_secs())]
    TimedOut { action: String },
    #[error("cannot {action}: the lease has run out")]
    Deposed { action: String },
}

impl CallError {
    /// The HTTP status, if the API server answered.
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Failed { source, .. } => match &**source {
                kube::Error::Api(status) => Some(status.code),
                _ => None,
            },
            Self::TimedOut { .. } | Self::Deposed { .. } => None,
        }
    }

    pub fn is_forbidden(&self) -> bool {
        self.code() == Some(403)
    }

    pub fn is_not_found(&self) -> bool {
        self.code() == Some(404)
    }

    /// Someone else wrote first. The watch brings their version, and the next pass starts from it.
    pub fn is_conflict(&self) -> bool {
        self.code() == Some(409)
    }

    /// The request itself is rejected, so sending it again will not help. A 403 does not count:
    /// new roles take a moment to apply, and a terminating namespace answers with it.
    pub fn is_terminal(&self) -> bool {
        matches!(self.code(), Some(400 | 413 | 422))
    }
}

/// `action` completes "cannot ...".
pub async fn call<T>(
    action: impl Into<String>,
    request: impl Future<Output = kube::Result<T>>,
) -> Result<T, CallError> {
    match tokio::time::timeout(DEADLINE, request).await {
        Ok(Ok(answer)) => Ok(answer),
        Ok(Err(source)) => Err(CallError::Failed { action: action.into(), source: Box::new(source) }),
        Err(_) => Err(CallError::TimedOut { action: action.into() }),
    }
}

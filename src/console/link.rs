//! The connection to the cluster, which is made anew when it fails: the kubeconfig may hold new credentials by then.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures::future::LocalBoxFuture;

use super::reply::Trouble;
use super::session::{Session, addon_right};
use crate::base::text;
use crate::cluster::CallError;
use crate::inquiry::Inquiry;

/// Giving up replaces the page and drops what was being sent, which a busy server is no reason for.
const PATIENCE: Duration = Duration::from_secs(15);
/// Connecting may run a login program, and seldom helps if the server is away.
const PAUSE: Duration = Duration::from_secs(5);
const PAUSE_WHILE_AWAY: Duration = Duration::from_mins(1);

type Connect = dyn Fn() -> LocalBoxFuture<'static, Result<Inquiry, String>> + Send + Sync;

pub struct Link {
    connect: Box<Connect>,
    /// With when it was last tried to make one.
    session: Mutex<(Arc<Session>, Instant)>,
}

impl Link {
    pub fn new(
        first: Inquiry,
        connect: impl Fn() -> LocalBoxFuture<'static, Result<Inquiry, String>> + Send + Sync + 'static,
    ) -> Self {
        Self { connect: Box::new(connect), session: Mutex::new((Session::new(first).into(), Instant::now())) }
    }

    /// A session that has just worked, and whether the user may read the add-on.
    pub(super) async fn open(&self) -> Result<(Arc<Session>, bool), Trouble> {
        let lock = || self.session.lock().unwrap_or_else(PoisonError::into_inner);
        let (session, tried) = lock().clone();
        let trouble = match tokio::time::timeout(PATIENCE, session.may(addon_right("get"))).await {
            Ok(Ok(reads_addon)) => return Ok((session, reads_addon)),
            Ok(Err(error)) if is_about_credentials(&error) => Trouble::Credentials(cause(&error)),
            Ok(Err(error)) => Trouble::Away(cause(&error)),
            Err(_) => Trouble::Away(format!("no answer within {} seconds", PATIENCE.as_secs())),
        };
        let pause = if matches!(trouble, Trouble::Away(_)) { PAUSE_WHILE_AWAY } else { PAUSE };
        if tried.elapsed() > pause {
            lock().1 = Instant::now();
            if let Ok(inquiry) = (self.connect)().await {
                lock().0 = Session::new(inquiry).into();
            }
        }
        Err(trouble)
    }
}

fn cause(error: &CallError) -> String {
    text::causes(std::error::Error::source(error).unwrap_or(error))
}

/// Anyone who is logged in may ask what they may do.
fn is_about_credentials(error: &CallError) -> bool {
    let is_of_login = |error: &kube::Error| match error {
        kube::Error::Service(inner) => inner.is::<kube::client::AuthError>(),
        other => matches!(other, kube::Error::Auth(_)),
    };
    matches!(error.code(), Some(401 | 403)) || matches!(error, CallError::Failed { source, .. } if is_of_login(source))
}

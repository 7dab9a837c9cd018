//! Leader election on a Lease, with client-go's timings.
//!
//! Every write names the resource version that it read, so two copies cannot both win. Expiry is
//! judged by how long the Lease has stood unchanged on this copy's clock, so clocks need not agree.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client, ResourceExt};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tracing::{info, warn};

use crate::api;
use crate::base::text;
use crate::cluster::{CallError, call};
use crate::usage::stored::RECORDED_UNTIL;

const LEASE_SECONDS: u8 = 15;
/// The leader stops this long after its last renewal, well before anyone else may start.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Election {
    leases: Api<Lease>,
    identity: String,
    recorded_until: RecordedUntil,
}

/// The Unix second until which the record of runs is whole. It is handed on in the lease, so that the next
/// leader knows where its gap starts, and nothing else need be written while no run starts or ends.
#[derive(Clone, Default)]
pub struct RecordedUntil(Arc<AtomicI64>);

impl RecordedUntil {
    pub fn get(&self) -> i64 {
        self.0.load(Ordering::Relaxed)
    }

    pub fn raise_to(&self, second: i64) {
        self.0.fetch_max(second, Ordering::Relaxed);
    }
}

/// Until when this copy may write.
#[derive(Clone, Default)]
pub struct Tenure(watch::Sender<Option<Instant>>);

impl Tenure {
    /// By the clock, so a copy that wakes from a pause writes nothing even before the election has noticed.
    pub fn is_held(&self) -> bool {
        self.0.borrow().is_some_and(|deadline| Instant::now() < deadline)
    }

    /// Resolves once the election says that this copy leads, or that it does not.
    pub async fn until(&self, is_leading: bool) {
        let _ = self.0.subscribe().wait_for(|deadline| deadline.is_some() == is_leading).await;
    }
}

impl Election {
    pub fn new(client: &Client, namespace: &str, identity: &str, recorded_until: RecordedUntil) -> Self {
        Self { leases: Api::namespaced(client.clone(), namespace), identity: identity.to_owned(), recorded_until }
    }

    pub async fn run(self, tenure: Tenure) -> Infallible {
        loop {
            let sent = self.acquire().await;
            info!("leading");
            self.hold(sent, &tenure).await;
            tenure.0.send_replace(None);
            warn!("lost the lease; writing nothing until it is regained");
        }
    }

    /// Returns when the claim that won was sent.
    async fn acquire(&self) -> Instant {
        let mut unchanged: Option<(Option<LeaseSpec>, Instant)> = None;
        loop {
            let sent = Instant::now();
            let has_expired = |lease: &Lease| {
                unchanged.take_if(|(spec, _)| *spec != lease.spec);
                let (_, since) = unchanged.get_or_insert_with(|| (lease.spec.clone(), Instant::now()));
                since.elapsed() >= Duration::from_secs(LEASE_SECONDS.into())
            };
            match self.claim(has_expired).await {
                Ok(true) => return sent,
                Err(error) if !error.is_conflict() => {
                    warn!(error = text::causes(&error), "cannot take part in the election");
                }
                _ => {}
            }
            sleep(RETRY).await;
        }
    }

    /// Renews the lease, and returns once it is lost.
    async fn hold(&self, mut renewed: Instant, tenure: &Tenure) {
        loop {
            tenure.0.send_replace(Some(renewed + RENEW_DEADLINE));
            let renewal = async {
                sleep(RETRY).await;
                (Instant::now(), self.claim(|_| false).await)
            };
            match timeout_at(renewed + RENEW_DEADLINE, renewal).await {
                Ok((sent, Ok(true))) => renewed = sent,
                Ok((_, Err(error))) => warn!(error = text::causes(&error), "cannot renew the lease"),
                Ok((_, Ok(false))) | Err(_) => return,
            }
        }
    }

    /// Lets the other copy take over at once. If this fails, the lease runs out by itself.
    pub async fn release(&self) {
        let release = async {
            let mut lease = self.leases.get(api::NAME).await.ok()?;
            lease.spec.as_mut()?.holder_identity.take_if(|holder| *holder == self.identity)?;
            self.leases.replace(api::NAME, &PostParams::default(), &lease).await.ok()
        };
        let _ = timeout(RETRY, release).await;
    }

    /// Takes or renews the lease, unless another copy holds it and it has not expired.
    async fn claim(&self, has_expired: impl FnOnce(&Lease) -> bool) -> Result<bool, CallError> {
        let found = call("read the lease", self.leases.get_opt(api::NAME)).await?;
        let spec = found.as_ref().and_then(|lease| lease.spec.clone()).unwrap_or_default();
        let holder = spec.holder_identity.as_deref().unwrap_or_default();
        let is_ours = holder == self.identity;
        if !is_ours && !holder.is_empty() && !found.as_ref().is_some_and(has_expired) {
            return Ok(false);
        }
        let now = MicroTime(Timestamp::now());
        let spec = Some(LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(LEASE_SECONDS.into()),
            acquire_time: if is_ours { spec.acquire_time } else { Some(now.clone()) },
            renew_time: Some(now),
            lease_transitions: Some(spec.lease_transitions.map_or(0, |count| count.saturating_add((!is_ours).into()))),
            ..LeaseSpec::default()
        });
        let params = PostParams::default();
        if let Some(mut lease) = found {
            let handed_on = lease.annotations().get(RECORDED_UNTIL).and_then(|second| second.parse().ok());
            self.recorded_until.raise_to(handed_on.unwrap_or_default());
            lease.annotations_mut().insert(RECORDED_UNTIL.to_owned(), self.recorded_until.get().to_string());
            call("write the lease", self.leases.replace(api::NAME, &params, &Lease { spec, ..lease })).await?;
        } else {
            let metadata = ObjectMeta { name: Some(api::NAME.to_owned()), ..ObjectMeta::default() };
            call("create the lease", self.leases.create(&params, &Lease { metadata, spec })).await?;
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenure_ends_at_its_deadline_without_being_told() {
        let tenure = Tenure::default();
        assert!(!tenure.is_held());
        for (deadline, is_held) in [(Instant::now() + Duration::from_hours(1), true), (Instant::now(), false)] {
            tenure.0.send_replace(Some(deadline));
            assert_eq!(tenure.is_held(), is_held);
        }
    }
}

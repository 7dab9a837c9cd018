//! The webhook's self-signed certificate. The leader issues it into a Secret and registers it with
//! the API server; every copy serves it from there.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::ByteString;
use serde_json::json;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};
use tracing::{error, info};

use super::registration;
use crate::cluster::own::{CertificateSecret, WEBHOOK};
use crate::cluster::{CallError, Snapshot, Store};
use crate::object::{Key, Kind};
use crate::operator::runtime::Context;

const CERTIFICATE: &str = "tls.crt";
const KEY: &str = "tls.key";
/// The certificate and the one before it, which open connections and slower copies may still use.
const BUNDLE: &str = "ca.crt";
const RENEW_AFTER: &str = "renew-after";
const LIFETIME: SignedDuration = SignedDuration::from_hours(365 * 24);
const RENEWAL_AGE: SignedDuration = SignedDuration::from_hours(240 * 24);

/// Only the leader waits for the registration. An earlier release does not make it, and leads until this copy is ready.
pub fn is_ready(context: &Context) -> bool {
    let snapshot = context.store.partial_snapshot();
    let is_registered = snapshot.webhooks().all(|hook| !hook.bundle.is_empty() && !hook.path.is_empty());
    (is_registered || !context.tenure.is_held()) && trusted_acceptor(&context.store).is_some()
}

pub fn trusted_acceptor(store: &Store) -> Option<TlsAcceptor> {
    let snapshot = store.partial_snapshot();
    let secret = snapshot.certificate.as_ref()?;
    let is_trusted =
        snapshot.webhooks().all(|hook| hook.bundle.is_empty() || hook.bundle.contains(secret.file(CERTIFICATE)));
    if is_trusted { acceptor(secret) } else { None }
}

/// `None` unless the Secret holds a certificate and its key.
fn acceptor(secret: &CertificateSecret) -> Option<TlsAcceptor> {
    let certificate = CertificateDer::from_pem_slice(secret.file(CERTIFICATE).as_bytes()).ok()?;
    let key = PrivateKeyDer::from_pem_slice(secret.file(KEY).as_bytes()).ok()?;
    #[expect(
        deprecated,
        reason = "ring is the provider that kube already uses; rustls marks it for lacking post-quantum key exchange"
    )]
    let builder = ServerConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()
        .ok()?;
    Some(Arc::new(builder.with_no_client_auth().with_single_cert(vec![certificate], key).ok()?).into())
}

/// Issues or renews the certificate if that is due, and otherwise registers it.
/// Only issuing waits until all is read, since a rollback takes away the right to read some of it.
pub async fn keep(context: &Context, has_read_all: bool) -> Result<(), CallError> {
    if context.config.webhook_address.is_none() {
        return Ok(());
    }
    let snapshot = &context.store.partial_snapshot();
    let usable = snapshot.certificate.as_deref().filter(|secret| acceptor(secret).is_some());
    let is_fresh = |secret: &&CertificateSecret| {
        secret.file(BUNDLE).contains(secret.file(CERTIFICATE))
            && secret.file(RENEW_AFTER).parse().is_ok_and(|due: Timestamp| Timestamp::now() < due)
    };
    match usable.filter(is_fresh) {
        Some(secret) => registration::keep(context, snapshot, secret.file(BUNDLE)).await,
        None if has_read_all => issue(context, snapshot, usable.map_or("", |secret| secret.file(CERTIFICATE))).await,
        None => Ok(()),
    }
}

async fn issue(context: &Context, snapshot: &Snapshot, previous: &str) -> Result<(), CallError> {
    let namespace = &context.config.namespace;
    let now = Timestamp::now();
    let (certificate, private_key) = match generate(&format!("{WEBHOOK}.{namespace}.svc"), now) {
        Ok(pair) => pair,
        Err(error) => {
            error!(%error, "cannot make a certificate, so the webhook stays off");
            return Ok(());
        }
    };
    let data = json!({
        CERTIFICATE: bytes(&certificate),
        KEY: bytes(&private_key),
        BUNDLE: bytes(&format!("{certificate}{previous}")),
        RENEW_AFTER: bytes(&(now + RENEWAL_AGE).to_string()),
    });
    let read_at =
        snapshot.certificate.as_ref().and_then(|secret| secret.resource_version.as_deref()).unwrap_or_default();
    let body = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"resourceVersion": read_at}, "data": data});
    context.writer().apply_body(&Key::namespaced(Kind::Secret, namespace, WEBHOOK), body).await?;
    info!("issued a certificate for the webhook");
    Ok(())
}

fn generate(host: &str, now: Timestamp) -> Result<(String, String), rcgen::Error> {
    let day = |time: Timestamp| {
        let date = time.to_zoned(jiff::tz::TimeZone::UTC).date();
        rcgen::date_time_ymd(date.year().into(), date.month().unsigned_abs(), date.day().unsigned_abs())
    };
    let mut params = rcgen::CertificateParams::new([host.to_owned()])?;
    params.distinguished_name.push(rcgen::DnType::CommonName, WEBHOOK);
    // A day early, for an API server whose clock is behind.
    params.not_before = day(now - SignedDuration::from_hours(24));
    params.not_after = day(now + LIFETIME);
    let key = rcgen::KeyPair::generate()?;
    Ok((params.self_signed(&key)?.pem(), key.serialize_pem()))
}

fn bytes(text: &str) -> ByteString {
    ByteString(text.as_bytes().to_vec())
}

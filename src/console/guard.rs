//! Who is let in. Any program on this machine and any page in the browser can send a request to loopback.

use axum::http::header::{COOKIE, HOST, ORIGIN};
use axum::http::{HeaderMap, HeaderValue};
use ring::digest::{SHA256, digest};

/// On every answer.
pub const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    // With no referrer at all, a form's Origin would be "null".
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

pub struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub fn new(port: u16, token: String) -> Self {
        Self { port, token }
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// It lets the other addresses do without the token. Cookies know no ports, so the name has it.
    pub fn cookie(&self) -> String {
        format!("wq-{}={}; Path=/; HttpOnly; SameSite=Strict", self.port, self.token)
    }

    /// The error is for whoever is turned away.
    pub fn check(&self, headers: &HeaderMap, token_in_address: &str) -> Result<(), &'static str> {
        let text = |value: &HeaderValue| value.to_str().unwrap_or_default().to_owned();
        let host = headers.get(HOST).map(text).unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((&host, "80"));
        if !["127.0.0.1", "localhost"].contains(&name) || port != self.port.to_string() {
            return Err(
                "The console answers only as 127.0.0.1 or localhost, on its own port. Through a tunnel, use the same port at both ends.",
            );
        }
        if headers.get_all(ORIGIN).iter().any(|origin| text(origin) != format!("http://{host}")) {
            return Err("The console answers no other site's page.");
        }
        let cookies: Vec<_> = headers.get_all(COOKIE).iter().map(text).collect();
        let start = format!("wq-{port}=");
        let offered = cookies.iter().flat_map(|line| line.split(';')).filter_map(|own| own.trim().strip_prefix(&start));
        // Comparing digests takes a time that tells nothing about the token.
        let hashed = |token: &str| digest(&SHA256, token.as_bytes());
        if !offered.chain([token_in_address]).any(|own| hashed(own).as_ref() == hashed(&self.token).as_ref()) {
            return Err(
                "Open the address that wq console has printed, with its token. Each start of the console makes a new one.",
            );
        }
        Ok(())
    }
}

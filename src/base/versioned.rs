//! Gzipped JSON with the number of its format.

use std::io::{self, Read, Write};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

const MOST_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("it is not gzip")]
    Gzip(#[from] io::Error),
    #[error("it is not the JSON that the operator writes")]
    Json(#[from] serde_json::Error),
    #[error("it has format {found}, written by a newer release, and this one reads format {known}")]
    Newer { found: u64, known: u64 },
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u64,
    state: T,
}

pub fn json(format: u64, state: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&Versioned { format, state }).unwrap_or_default()
}

pub fn encode(format: u64, state: &impl Serialize) -> Vec<u8> {
    gzip(&json(format, state))
}

pub fn decode<T: DeserializeOwned>(known: u64, bytes: &[u8]) -> Result<T, DecodeError> {
    let mut json = Vec::new();
    GzDecoder::new(bytes).take(MOST_BYTES).read_to_end(&mut json)?;
    let found = serde_json::from_slice::<Versioned<IgnoredAny>>(&json)?.format;
    if found > known {
        return Err(DecodeError::Newer { found, known });
    }
    Ok(serde_json::from_slice::<Versioned<T>>(&json)?.state)
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    // Writing to memory cannot fail.
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap_or_default()
}

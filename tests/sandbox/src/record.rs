//! The files of the record of runs.

use std::io::{Read, Write};

use k8s_openapi::ByteString;
use serde_json::{Value, json};

/// As a ConfigMap's `binaryData` takes it.
pub fn gzipped(value: &Value) -> Value {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(value.to_string().as_bytes()).unwrap();
    json!(ByteString(encoder.finish().unwrap()))
}

pub fn gunzipped(data: &Value) -> Value {
    let (ByteString(bytes), mut text) = (serde_json::from_value(data.clone()).unwrap(), String::new());
    flate2::read::GzDecoder::new(&bytes[..]).read_to_string(&mut text).unwrap();
    serde_json::from_str(&text).unwrap()
}

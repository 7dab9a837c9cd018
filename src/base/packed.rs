//! JSON that is kept for long and seldom read.

use std::io::Read;

use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use serde_json::Value;

/// Only CRDs and the like are longer. Kueue's have a megabyte in each release, and deflate to a tenth.
const LONGEST_PLAIN: usize = 16 << 10;

/// As text, it takes a tenth of the memory of a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Packed {
    Plain(Box<str>),
    Deflated(Box<[u8]>),
}

impl Packed {
    pub fn new(json: String) -> Self {
        let mut bytes = Vec::new();
        if json.len() > LONGEST_PLAIN
            && DeflateEncoder::new(json.as_bytes(), Compression::fast()).read_to_end(&mut bytes).is_ok()
        {
            Self::Deflated(bytes.into())
        } else {
            Self::Plain(json.into())
        }
    }

    /// Null for an empty text.
    pub fn value(&self) -> Value {
        match self {
            Self::Plain(json) => serde_json::from_str(json),
            Self::Deflated(bytes) => {
                serde_json::from_str(&std::io::read_to_string(DeflateDecoder::new(&**bytes)).unwrap_or_default())
            }
        }
        .unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_text_shrinks_and_any_reads_back() {
        let (short, long) = (json!({"é": [1, null]}), json!({"description": "é".repeat(LONGEST_PLAIN)}));
        assert!(matches!(Packed::new(long.to_string()), Packed::Deflated(bytes) if bytes.len() < 1000));
        for value in [short, long] {
            assert_eq!(Packed::new(value.to_string()).value(), value);
        }
    }
}

//! An add-on without its type, metadata and status.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Settings;
use super::finding::Findings;

/// It is parsed at most once, however many passes and reviews look at it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Document {
    pub value: Value,
    #[serde(skip)]
    parsed: OnceLock<(Settings, Findings)>,
}

impl Document {
    pub fn new(value: Value) -> Self {
        Self { value, parsed: OnceLock::new() }
    }

    /// If there is a refusal among the findings, the settings are good only for finding further ones.
    pub fn settings(&self) -> &Settings {
        &self.parsed().0
    }

    pub fn findings(&self) -> &Findings {
        &self.parsed().1
    }

    fn parsed(&self) -> &(Settings, Findings) {
        self.parsed.get_or_init(|| {
            let mut findings = Findings::default();
            (Settings::read(&self.value, &mut findings), findings)
        })
    }
}

impl PartialEq for Document {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

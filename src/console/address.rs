//! Addresses. All that a page shows follows from its path and its query, so each can be bookmarked.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::base::json::ValueExt;
use crate::kueue::submission::WorkName;
use crate::view::{Selection, Target};

const ROWS: usize = 100;
/// What the last action has met with. No link passes it on.
pub const PROBLEM: &str = "problem";

/// Of a query or a form.
#[derive(Clone, Default)]
pub struct Fields(pub Vec<(String, String)>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    /// Empty if there is none.
    pub fn text(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    pub fn get(&self, name: &str) -> Option<String> {
        Some(self.text(name).to_owned()).filter(|text| !text.is_empty())
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(own, _)| own == name).map(|(_, value)| value.trim())
    }

    /// A variant, by the name that [`word`] gives it.
    pub fn choice<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_value(Value::from(self.text(name))).ok()
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.text(name).parse().ok()
    }
}

pub fn word(choice: impl Serialize) -> String {
    json!(choice).text().to_owned()
}

#[derive(Clone)]
pub struct Address {
    pub path: String,
    pub query: Fields,
}

impl Address {
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), query: Fields::default() }
    }

    pub fn queue(name: &str) -> Self {
        Self::new(format!("/queues/{name}"))
    }

    pub fn cohort(name: &str) -> Self {
        Self::new(format!("/cohorts/{name}"))
    }

    /// `None` for a kind that cannot be asked about.
    pub fn work(WorkName { kind, namespace, name }: &WorkName) -> Option<Self> {
        let target = format!("{}/{name}", kind.to_lowercase());
        target.parse::<Target>().is_ok().then(|| Self::new(format!("/work/{namespace}/{target}")))
    }

    /// An empty value takes the field away.
    #[must_use]
    pub fn with(&self, name: &str, value: impl fmt::Display) -> Self {
        let mut changed = self.clone();
        let value = value.to_string();
        changed.query.0.retain(|(own, text)| ![name, "token", PROBLEM].contains(&own.as_str()) && !text.is_empty());
        if !value.is_empty() {
            changed.query.0.push((name.to_owned(), value));
        }
        changed
    }

    /// As [`Self::with`], and back on the first page.
    #[must_use]
    pub fn anew_with(&self, name: &str, value: impl fmt::Display) -> Self {
        self.with("skip", "").with(name, value)
    }

    pub fn selection(&self) -> Selection {
        Selection {
            search: self.query.text("q").to_owned(),
            order: self.query.choice("sort").unwrap_or_default(),
            is_reversed: self.query.get("reverse").is_some(),
            skip: self.query.number("skip").unwrap_or_default(),
            take: ROWS,
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query.0).finish();
        write!(f, "{}{}{query}", self.path, if query.is_empty() { "" } else { "?" })
    }
}

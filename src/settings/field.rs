//! Where in the add-on a finding is.

use std::fmt;
use std::sync::Arc;

use crate::base::{names, text};

/// A path into the add-on. A large spec makes 100,000 of these, so their steps are shared.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field(Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Key(Arc<str>),
    /// An entry is shown by its name, if it has a usable one.
    Entry {
        index: usize,
        name: Option<Arc<str>>,
    },
}

const QUEUEING: &str = "spec.configuration.workloadQueueing";

impl Field {
    pub fn at(path: &str) -> Self {
        Self(path.split('.').map(|key| Step::Key(key.into())).collect())
    }

    /// A field under `workloadQueueing`.
    pub fn queueing(path: &str) -> Self {
        Self::at(&format!("{QUEUEING}.{path}"))
    }

    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.into()))
    }

    pub fn entry(&self, index: usize, name: Option<&str>) -> Self {
        let is_named_list = matches!(self.0.last(), Some(Step::Key(list)) if &**list != "localQueues");
        let name = name.filter(|name| is_named_list && names::is_object_name(name));
        self.then(Step::Entry { index, name: name.map(Arc::from) })
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// The path from the root of the resource.
    pub fn full(&self) -> String {
        let step = |(position, step): (usize, &Step)| match step {
            Step::Key(key) => format!("{}{}", if position == 0 { "" } else { "." }, text::plain(key, 80)),
            Step::Entry { name: Some(name), .. } => format!("[{name}]"),
            Step::Entry { index, .. } => format!("[{index}]"),
        };
        self.0.iter().enumerate().map(step).collect()
    }

    /// As a JSON pointer, for keys that need no escape.
    pub fn pointer(&self) -> String {
        self.0.iter().fold(String::new(), |path, step| match step {
            Step::Key(key) => format!("{path}/{key}"),
            Step::Entry { index, .. } => format!("{path}/{index}"),
        })
    }

    /// This field and each one above it.
    pub(super) fn ancestors(&self) -> impl Iterator<Item = Self> {
        (1..=self.0.len()).map(|length| Self(self.0.iter().take(length).cloned().collect()))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }
}

/// The path as messages give it, without the long prefix that most fields share.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let full = self.full();
        f.write_str(full.strip_prefix(QUEUEING).and_then(|rest| rest.strip_prefix('.')).unwrap_or(&full))
    }
}

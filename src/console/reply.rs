//! What a request comes to.

use maud::Markup;

use super::address::Address;
use crate::base::text;
use crate::cluster::CallError;
use crate::inquiry;

pub struct Page {
    pub title: String,
    pub body: Markup,
}

pub enum Reply {
    Page(Page),
    GoTo(Address),
    Download {
        name: &'static str,
        text: String,
    },
    /// In place of a page, for the script: what went wrong, or nothing.
    Saved(&'static str),
}

/// Why the page that was asked for cannot be made. Most have their cause with them.
pub enum Trouble {
    NoSuchPage,
    Credentials(String),
    Away(String),
    StillReading,
    /// In this namespace.
    NoRights(String),
    Unanswered(String),
}

impl Reply {
    pub fn page(title: impl Into<String>, body: Markup) -> Self {
        Self::Page(Page { title: title.into(), body })
    }
}

impl From<inquiry::Error> for Trouble {
    fn from(error: inquiry::Error) -> Self {
        Self::Unanswered(text::causes(&error))
    }
}

impl From<CallError> for Trouble {
    fn from(error: CallError) -> Self {
        inquiry::Error::from(error).into()
    }
}

//! A scene, as one person may see it.

use super::selection::Selection;
use crate::explain::{Estimates, Reader, Scene};

#[derive(Clone, Copy)]
pub struct Viewer<'a> {
    pub scene: &'a Scene<'a>,
    pub reader: Reader<'a>,
    pub estimates: Option<&'a Estimates<'a>>,
    pub selection: Option<&'a Selection>,
    /// What could not be read, in a sentence.
    pub missing: Option<&'a str>,
    /// In Unix seconds.
    pub now: i64,
}

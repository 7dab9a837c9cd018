//! What an import leaves out or assumes.

/// Each is one line of plain text.
pub type Notes = Vec<String>;

/// Starts a note on objects of other kinds.
pub const LEFT_ALONE: &str = "the add-on has no field for these, which stay as they are:";

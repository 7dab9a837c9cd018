//! The objects that the operator manages: each has a [`Key`], a [`Manifest`] that says how it
//! should be, and a [`Stored`] form that says how it is.

mod drift;
mod keeper;
mod key;
mod kind;
mod manifest;
mod meaning;
mod ownership;

pub use drift::{covers, field_set, is_opened};
pub use keeper::{Keeper, is_tools_mark};
pub use key::Key;
pub use kind::Kind;
pub use manifest::{APPLIED, Extras, Manifest, Stored, as_ours, without_identity};
pub use meaning::{Meaning, defaults, is_same_value};
pub use ownership::Ownership;

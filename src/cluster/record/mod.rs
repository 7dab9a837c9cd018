//! The record of runs in the API server: ConfigMaps in the operator's namespace.

mod reading;
mod recent;
mod shelf;

pub use reading::{ReadError, answer};
pub use recent::experience;
pub use shelf::{Found, Shelf};

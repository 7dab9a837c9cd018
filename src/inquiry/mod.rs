//! Asking a cluster with the user's own rights, for the command line and the console alike.

mod asking;
pub mod dry_run;
mod error;
mod following;
pub mod hold;
mod past;
mod reading;
mod scope;

pub use asking::Inquiry;
pub use error::Error;
pub use following::Following;
pub use reading::Reading;

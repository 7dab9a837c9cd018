//! Reads a cluster into [`Facts`](crate::facts::Facts).
//!
//! A [`Source`] is a query and a table. Each object that the query brings is cut down to a small
//! projection as it arrives, whether from a watch ([`Store`]), from one round of lists, or from
//! files. A [`Snapshot`] is all tables at one moment.

mod file_checks;
pub mod files;
mod installation;
mod list;
pub mod lookup;
pub mod own;
mod projection;
mod query;
mod received;
pub mod record;
pub mod report;
mod request;
mod snapshot;
mod source;
mod sources;
mod store;
mod table;
mod watch;

pub use installation::{find_installation, find_operator_namespace};
pub use list::{list, list_strictly};
pub use projection::Arrival;
pub use received::Received;
pub use request::{CallError, call};
pub use snapshot::Snapshot;
pub use source::Source;
pub use store::{Changes, Store, Unready};
pub use watch::watch;

//! The pages that show the cluster: one file for each.

mod overview;
mod piece;
mod queue;
mod trouble;
mod usage;
mod work_list;

pub use overview::overview;
pub use piece::Piece;
pub use queue::queue;
pub use trouble::{trouble, trouble_words};
pub use usage::{usage, usage_csv};
pub use work_list::work_list;

//! The pieces that pages are made of. maud escapes all text, and nothing here is marked as safe.

mod chart;
mod frame;
pub mod parts;
mod queue_table;
mod work_table;

pub use chart::chart;
pub use frame::Frame;
pub use queue_table::queue_table;
pub use work_table::work_table;

//! Values and text, with nothing of Kueue or of the add-on in them.

mod bound;
pub mod bounded;
pub mod calendar;
mod duration;
pub mod hash;
pub mod json;
pub mod labels;
pub mod names;
pub mod packed;
pub mod quantity;
pub mod recent;
pub mod retry;
pub mod secret;
pub mod taint;
pub mod text;
pub mod versioned;
pub mod yaml;

pub use bound::Bound;
pub use duration::Duration;
pub use quantity::Quantity;

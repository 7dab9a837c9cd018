//! Setting up and changing the add-on, in steps that end in a review.
//!
//! The draft is the whole document as it was read, and a control changes one value in it. So whatever the form
//! does not show is kept. The draft lives here and not in the browser, which saves to it as the user types.

mod actions;
mod check;
mod controls;
mod draft;
mod form;
mod replay;
mod review;
mod steps;
mod stored;

pub use actions::Configure;

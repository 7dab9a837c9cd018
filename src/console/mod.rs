//! The console: `view`'s reports as pages, made on the server with the user's own rights.
//!
//! A page is a function of its address and the cluster. The browser fetches it again and again, and one small
//! script carries the differences over. The only state is the [draft](configure) of the add-on.

mod address;
mod configure;
mod errand;
mod guard;
mod html;
mod link;
mod pages;
mod reply;
mod server;
mod session;

pub use guard::Guard;
pub use link::Link;
pub use server::Console;

//! `wq console`, in a real Chromium.

mod configure;
mod guard;
mod pages;
mod trouble;

//! What `make test-upgrade` runs. It all starts from Kueue v0.17.0, which `make test` does not compile.

mod kueue;
mod stored;

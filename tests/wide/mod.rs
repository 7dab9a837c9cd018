//! What `make test-wide` runs: older releases, other projects' real controllers, the image, and the simulator's many seeds.

mod accounting;
mod first_release;
mod flux;
mod image;
mod installed;
mod karpenter;
mod kinds;
mod old_kubernetes;
mod old_kueue;
mod simulation;
mod upgrade;

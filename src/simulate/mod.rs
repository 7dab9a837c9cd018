//! Kueue's admission over time. It is pure, and behind the estimates of `wq why` and `wq replay` alike.
//!
//! Trees of cohorts never affect each other, so each is simulated by itself. Its [`Rules`] number its queues and
//! accounts. A *piece* of work has a *need*, which many share, and arrives at a *line*, perhaps through a *gate*. Each
//! *cycle* takes the head of each line, and puts what fits on the *floor*. Times are Unix seconds.

mod amount;
mod bound;
mod crowd;
mod cycle;
mod fair;
mod flavor;
mod floor;
mod forecast;
mod gate;
mod history;
mod hope;
mod left_out;
mod line;
mod need;
mod policy;
mod pools;
mod present;
mod replay;
mod rivals;
mod rules;
mod share;
mod simulation;
#[cfg(test)]
mod tests;
mod trial;
mod victims;
mod worst_case;

pub use amount::ENDLESS;
pub use bound::NoBound;
pub use forecast::{Forecast, Guess, Likely};
pub use history::History;
pub use left_out::LeftOut;
pub use need::{Needs, Piece};
pub use present::Present;
pub use replay::{Options, Replay, Setting, Sums};
pub use rules::{Quotas, Rules, Schedule};
pub use trial::Errors;

//! Quantities as plain numbers, since a replay adds up billions of them.

use smallvec::SmallVec;

use crate::base::Quantity;

/// Memory in bytes, and anything else in thousandths.
pub type Amount = i64;

pub const ONE: Amount = 1000;
/// It is the "no limit" of memory. Thousands of them still add up without overflow.
const LARGEST: Amount = 1 << 50;
/// A time, a duration or a limit that is never reached. It too can be added to.
pub const ENDLESS: i64 = 1 << 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charge {
    pub account: usize,
    pub amount: Amount,
}

pub type Charges = SmallVec<[Charge; 3]>;

pub fn of_quantity(resource: &str, quantity: Quantity) -> Amount {
    let nanos = if resource == "memory" { 1_000_000_000 } else { 1_000_000 };
    Amount::try_from(quantity.nanos().div_ceil(nanos)).map_or(LARGEST, |amount| amount.min(LARGEST))
}

pub fn of_units(resource: &str, units: f64) -> Amount {
    whole(if resource == "memory" { units } else { units * real(ONE) }).clamp(0, LARGEST)
}

#[expect(clippy::cast_precision_loss, reason = "it is exact up to the largest amount")]
pub fn real(number: i64) -> f64 {
    number as f64
}

#[expect(clippy::cast_possible_truncation, reason = "the cast saturates")]
pub fn whole(number: f64) -> i64 {
    (number.round() as i64).min(ENDLESS)
}

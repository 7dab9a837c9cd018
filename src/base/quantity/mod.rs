//! Kubernetes quantities, held exactly and printed in the API server's canonical form.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

const NANO: u128 = 1_000_000_000;
const LARGEST_NANOS: u128 = i64::MAX as u128 * NANO;
const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// Each is a thousand times the one before.
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

/// A quantity that is not negative. Two are equal when their values are, however they were written.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    nanos: u128,
    notation: Notation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Notation {
    Binary,
    Decimal,
    Exponent,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("is not a quantity; write a number with an optional suffix, such as 4, 500m or 16Gi")]
    Malformed,
    #[error("is not a quantity; write {0}")]
    Misspelt(String),
    #[error("is negative; write 0 or more")]
    Negative,
    #[error("is too large; Kubernetes counts up to 2^63 - 1")]
    TooLarge,
}

impl Quantity {
    pub const ZERO: Self = Self::whole(0);

    pub const LARGEST: Self = Self { nanos: LARGEST_NANOS, notation: Notation::Decimal };

    pub const fn whole(units: u64) -> Self {
        Self { nanos: units as u128 * NANO, notation: Notation::Decimal }
    }

    pub const fn milli(millis: u64) -> Self {
        Self { nanos: millis as u128 * 1_000_000, notation: Notation::Decimal }
    }

    pub const fn mebi(mebis: u64) -> Self {
        Self { nanos: ((mebis as u128) << 20) * NANO, notation: Notation::Binary }
    }

    /// Reads a JSON string or number.
    pub fn from_json(value: &Value) -> Result<Self, Error> {
        match value {
            Value::String(text) => text.parse(),
            Value::Number(number) => number.to_string().parse(),
            _ => Err(Error::Malformed),
        }
    }

    /// The whole units, rounded down.
    pub fn floor(self) -> u64 {
        u64::try_from(self.nanos / NANO).unwrap_or(u64::MAX)
    }

    /// So many parts of so many.
    pub fn scaled(self, parts: u64, of: u64) -> Self {
        Self { nanos: self.nanos.checked_div(of.into()).unwrap_or_default(), ..self } * parts
    }

    /// Rounded up, as the API server stores a container's resources.
    pub fn rounded_to_millis(self) -> Self {
        Self { nanos: self.nanos.next_multiple_of(1_000_000), ..self }
    }

    /// Rounded up.
    pub fn rounded_to_units(self) -> Self {
        Self { nanos: self.nanos.next_multiple_of(NANO), ..self }
    }

    /// Saturates.
    pub fn times(self, other: Self) -> Self {
        let by_whole = self.nanos.saturating_mul(other.nanos / NANO);
        Self { nanos: by_whole.saturating_add(self.nanos * (other.nanos % NANO) / NANO).min(LARGEST_NANOS), ..self }
    }

    /// In at most five characters, for a table: `4`, `0.5`, `1.5Gi`, `12k`.
    pub fn rounded(self) -> String {
        let (base, suffixes) = match self.notation {
            Notation::Binary => (1024, BINARY_SUFFIXES.as_slice()),
            Notation::Decimal | Notation::Exponent => (1000, DECIMAL_SUFFIXES.split_at(4).1),
        };
        let (mut tenths, mut suffix) = (self.nanos.div_ceil(NANO / 10), "");
        for larger in suffixes {
            if tenths < 10_000 {
                break;
            }
            (tenths, suffix) = ((tenths + base / 2) / base, larger);
        }
        match (tenths / 10, tenths % 10) {
            (whole @ ..10, tenth @ 1..) => format!("{whole}.{tenth}{suffix}"),
            _ => format!("{}{suffix}", (tenths + 5) / 10),
        }
    }

    /// For sums that need not be exact.
    #[expect(clippy::cast_precision_loss, reason = "sixteen digits are enough for those")]
    pub fn as_f64(self) -> f64 {
        self.nanos as f64 / 1e9
    }

    pub fn nanos(self) -> u128 {
        self.nanos
    }

    pub fn has_binary_suffix(self) -> bool {
        self.notation == Notation::Binary
    }

    fn parse_strictly(text: &str) -> Result<Self, Error> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (number, suffix) = split_number(unsigned);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if fraction.contains('.') || whole.len() + fraction.len() == 0 {
            return Err(Error::Malformed);
        }
        let (notation, power) = parse_suffix(suffix).ok_or(Error::Malformed)?;

        let mut digits: Vec<u8> = whole.bytes().chain(fraction.bytes()).map(|b| b - b'0').rev().collect();
        let mut exponent = 9 - i64::try_from(fraction.len()).map_err(|_| Error::Malformed)?;
        match notation {
            Notation::Binary => (0..power).for_each(|_| multiply(&mut digits, 1024)),
            Notation::Decimal | Notation::Exponent => exponent += power,
        }
        match scale_rounding_up(&digits, exponent).filter(|nanos| *nanos <= LARGEST_NANOS) {
            Some(0) => Ok(Self::ZERO),
            _ if text.starts_with('-') => Err(Error::Negative),
            Some(nanos) => Ok(Self { nanos, notation }),
            None => Err(Error::TooLarge),
        }
    }
}

fn split_number(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()))
}

/// The notation, and the power of 1024 or of ten that the suffix stands for.
fn parse_suffix(suffix: &str) -> Option<(Notation, i64)> {
    if let Some((_, power)) = BINARY_SUFFIXES.into_iter().zip(1..).find(|(known, _)| *known == suffix) {
        return Some((Notation::Binary, power));
    }
    if let Some((_, power)) = DECIMAL_SUFFIXES.into_iter().zip((-9..).step_by(3)).find(|(known, _)| *known == suffix) {
        return Some((Notation::Decimal, power));
    }
    let power: i32 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
    Some((Notation::Exponent, power.into()))
}

/// `digits` are decimal, least significant first.
fn multiply(digits: &mut Vec<u8>, factor: u32) {
    let mut carry = 0;
    for digit in digits.iter_mut() {
        let product = u32::from(*digit) * factor + carry;
        *digit = (product % 10) as u8;
        carry = product / 10;
    }
    while carry > 0 {
        digits.push((carry % 10) as u8);
        carry /= 10;
    }
}

/// `digits` times ten to the `exponent`, rounded up as Kubernetes does. `None` on overflow.
fn scale_rounding_up(digits: &[u8], exponent: i64) -> Option<u128> {
    let dropped = usize::try_from(-exponent).unwrap_or(0).min(digits.len());
    let (below, kept) = digits.split_at(dropped);
    let value = kept.iter().rev().try_fold(0u128, |sum, digit| sum.checked_mul(10)?.checked_add((*digit).into()))?;
    if value > 0 && exponent > 0 {
        return value.checked_mul(10u128.checked_pow(u32::try_from(exponent).ok()?)?);
    }
    value.checked_add(below.iter().any(|digit| *digit > 0).into())
}

/// What `16GB`, `8 Gi` or `4 cores` most likely meant.
fn likely_meant(text: &str) -> Option<String> {
    let (number, suffix) = split_number(text);
    if number.len() > 20 || Quantity::parse_strictly(number).is_err() {
        return None;
    }
    let suffix = suffix.trim();
    if Quantity::parse_strictly(&format!("{number}{suffix}")).is_ok()
        && !suffix.starts_with(|c: char| c.is_ascii_digit())
    {
        return Some(format!("{number}{suffix}"));
    }
    let suffix = suffix.to_lowercase();
    if matches!(suffix.as_str(), "core" | "cores" | "cpu" | "cpus" | "vcpu" | "vcpus") {
        return Some(number.to_owned());
    }
    let letter = suffix.trim_end_matches('b').trim_end_matches('i');
    let binary =
        BINARY_SUFFIXES.iter().take(4).find(|known| known.trim_end_matches('i').eq_ignore_ascii_case(letter))?;
    Some(format!("{number}{binary}"))
}

impl FromStr for Quantity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        Self::parse_strictly(text).map_err(|error| match error {
            Error::Malformed => likely_meant(text).map_or(Error::Malformed, Error::Misspelt),
            other => other,
        })
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nanos == 0 {
            return f.write_str("0");
        }
        if self.notation == Notation::Binary && self.nanos.is_multiple_of(NANO) {
            let units = self.nanos / NANO;
            let steps = units.trailing_zeros() as usize / 10;
            if let Some(suffix) = steps.checked_sub(1).and_then(|step| BINARY_SUFFIXES.get(step)) {
                return write!(f, "{}{suffix}", units >> (10 * steps));
            }
        }
        let (mut mantissa, mut exponent, mut suffix) = (self.nanos, -9, "n");
        for larger in DECIMAL_SUFFIXES.into_iter().skip(1) {
            if !mantissa.is_multiple_of(1000) {
                break;
            }
            (mantissa, exponent, suffix) = (mantissa / 1000, exponent + 3, larger);
        }
        if self.notation == Notation::Exponent && exponent != 0 {
            write!(f, "{mantissa}e{exponent}")
        } else {
            write!(f, "{mantissa}{suffix}")
        }
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.nanos == other.nanos
    }
}

impl Eq for Quantity {}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        self.nanos.cmp(&other.nanos)
    }
}

impl Default for Quantity {
    fn default() -> Self {
        Self::ZERO
    }
}

impl std::ops::Add for Quantity {
    type Output = Self;

    /// Saturates, and keeps the notation of the larger operand.
    fn add(self, other: Self) -> Self {
        Self { nanos: (self.nanos + other.nanos).min(LARGEST_NANOS), ..self.max(other) }
    }
}

impl std::ops::AddAssign for Quantity {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl std::iter::Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(quantities: I) -> Self {
        quantities.fold(Self::ZERO, std::ops::Add::add)
    }
}

impl std::ops::Sub for Quantity {
    type Output = Self;

    /// Stops at zero.
    fn sub(self, other: Self) -> Self {
        Self { nanos: self.nanos.saturating_sub(other.nanos), ..self }
    }
}

impl std::ops::Mul<u64> for Quantity {
    type Output = Self;

    fn mul(self, factor: u64) -> Self {
        Self { nanos: self.nanos.saturating_mul(factor.into()).min(LARGEST_NANOS), ..self }
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        Self::from_json(&value).map_err(|error| de::Error::custom(format_args!("{value} {error}")))
    }
}

#[cfg(test)]
mod tests;

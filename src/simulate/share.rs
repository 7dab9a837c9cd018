//! The figure that fair sharing evens out.

/// What a node borrows of the resource of which it borrows most, against what there is to borrow, by its weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Share {
    /// A node of weight 0 that borrows comes after all others.
    is_weightless: bool,
    /// The bits of a number that is not negative, which sort as it does.
    bits: u64,
}

impl Share {
    pub fn new(ratio: f64, weight: f64) -> Self {
        match weight {
            0.0 => Self { is_weightless: ratio > 0.0, bits: ratio.to_bits() },
            weight => Self { is_weightless: false, bits: (ratio / weight).to_bits() },
        }
    }
}

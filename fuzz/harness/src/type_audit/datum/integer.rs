//! An integer of any of Rust's widths.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::type_audit) struct Width {
    pub bits: u32,
    pub is_signed: bool,
}

/// Its width can hold it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::type_audit) struct Integer {
    pub magnitude: u128,
    pub is_negative: bool,
    pub width: Width,
}

impl Width {
    pub const U64: Self = Self::unsigned(64);
    pub const I64: Self = Self::signed(64);

    pub const fn signed(bits: u32) -> Self {
        Self { bits, is_signed: true }
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self { bits, is_signed: false }
    }

    /// That of a type such as `u8`.
    pub fn named(name: &str) -> Option<Self> {
        let bits = match name.get(1..)? {
            "size" => usize::BITS,
            bits => bits.parse().ok().filter(|bits| [8, 16, 32, 64, 128].contains(bits))?,
        };
        name.starts_with(['i', 'u']).then(|| Self { bits, is_signed: name.starts_with('i') })
    }

    pub fn max(self) -> Integer {
        let magnitude = u128::MAX >> (128 - self.bits + u32::from(self.is_signed));
        Integer { magnitude, is_negative: false, width: self }
    }

    pub fn min(self) -> Integer {
        self.wrapping(if self.is_signed { 1 << (self.bits - 1) } else { 0 })
    }

    /// The integer that has the low bits of `bits`.
    pub fn wrapping(self, bits: u128) -> Integer {
        let spare = 128 - self.bits;
        let signed = (bits << spare) as i128 >> spare;
        let magnitude = if self.is_signed { signed.unsigned_abs() } else { bits << spare >> spare };
        Integer { magnitude, is_negative: self.is_signed && signed < 0, width: self }
    }

    /// `None` if it does not fit.
    pub fn holding(self, magnitude: u128, is_negative: bool) -> Option<Integer> {
        let limit = if is_negative { self.min() } else { self.max() };
        let is_negative = is_negative && magnitude > 0;
        (magnitude <= limit.magnitude).then_some(Integer { magnitude, is_negative, width: self })
    }
}

impl Integer {
    /// In two's complement.
    pub fn bits(self) -> u128 {
        if self.is_negative { self.magnitude.wrapping_neg() } else { self.magnitude }
    }

    pub fn with_width(self, width: Width) -> Option<Self> {
        width.holding(self.magnitude, self.is_negative)
    }

    /// With no width.
    pub fn digits(self) -> String {
        format!("{}{}", if self.is_negative { "-" } else { "" }, self.magnitude)
    }
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_signed { 'i' } else { 'u' }, self.bits)
    }
}

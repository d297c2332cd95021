//! Whether a number with a fraction or an exponent is an f64 or an exact decimal.
//!
//! It is an f64 if it is a way of printing one: the shortest, or rounded to as many digits as it has.

use num_bigint::BigInt;

use crate::document::{decimal, integer};
use crate::graph::cell::Cell;
use crate::{Error, Graph, Result};

/// With this many digits before the point, two ways of printing one f64 can differ by a cent or more.
const COARSE_DIGITS: usize = 14;
/// No f64 has more significant digits.
const LONGEST_FLOAT: usize = 767;

/// A JSON number, in its parts.
#[derive(Clone, Copy)]
pub(super) struct Literal<'a> {
    pub text: &'a str,
    pub whole: &'a str,
    pub fraction: &'a str,
    /// Empty, or digits with any sign.
    pub exponent: &'a str,
}

impl<'a> Literal<'a> {
    pub fn split(text: &'a str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, ""));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        Self { text, whole: whole.trim_start_matches('-'), fraction, exponent }
    }

    #[inline]
    pub fn store(self, graph: &mut Graph) -> Result<Cell> {
        match self.float() {
            Some(float) => graph.cell_for(float.into()),
            None => self.store_decimal(graph),
        }
    }

    #[cold]
    fn store_decimal(self, graph: &mut Graph) -> Result<Cell> {
        let digits = self.digits();
        let magnitude = integer::parse(&digits).ok_or_else(|| {
            Error::malformed(format!("a decimal has more than {} digits", integer::MAX_DIGITS))
        })?;
        let mantissa: BigInt = if self.text.starts_with('-') { -magnitude } else { magnitude };
        decimal::store(decimal::unscaled(&mantissa, graph)?, self.power(), graph)
    }

    /// The f64 that this prints, if there is one.
    #[inline]
    pub fn float(self) -> Option<f64> {
        let float: f64 = self.text.parse().ok()?;
        let is_short = self.whole.len() + self.fraction.len() <= f64::DIGITS as usize;
        let is_plain = float.is_normal() && (is_short || !self.is_coarse() && self.rounds_from(float.abs()));
        (is_plain || self.prints(float.abs())).then_some(float)
    }

    /// The writer prints the shortest way, so such a number is an f64 only if that has the same value.
    fn is_coarse(self) -> bool {
        self.exponent.is_empty() && self.whole.len() >= COARSE_DIGITS
    }

    /// A shortcut for [`Literal::prints`], in integers, for up to 19 digits at everyday sizes. `false` proves nothing.
    #[inline]
    fn rounds_from(self, float: f64) -> bool {
        const FIVES: [u128; 32] = {
            let (mut fives, mut power) = ([0; 32], 0);
            while power < fives.len() {
                fives[power] = 5_u128.pow(power as u32);
                power += 1;
            }
            fives
        };
        let append = |number: u64, digits: &str| {
            digits
                .bytes()
                .try_fold(number, |number, digit| number.checked_mul(10)?.checked_add((digit - b'0').into()))
        };
        let check = || {
            let digits = append(append(0, self.whole)?, self.fraction)?;
            let places = usize::try_from(-self.power()).ok()?;
            // The float times 10^places is `scaled` / 2^`shift`.
            let scaled = u128::from(float.to_bits() & ((1 << 52) - 1) | 1 << 52) * FIVES.get(places)?;
            let shift = (1075 - places)
                .checked_sub((float.to_bits() >> 52) as usize)
                .filter(|shift| (1..128).contains(shift))?;
            let (half, rounded) = (1 << (shift - 1), (scaled + (1 << (shift - 1))) >> shift);
            // Left to the long way: a tie, and a power of ten, below which digits are finer.
            let is_edge = scaled & (2 * half - 1) == half
                || digits % 10 == 0 && digits == 10_u64.pow(digits.checked_ilog10()?);
            Some(!is_edge && rounded == digits.into())
        };
        check() == Some(true)
    }

    fn prints(self, float: f64) -> bool {
        let digits = self.digits();
        if digits.is_empty() || float == 0.0 || float.is_infinite() {
            return digits.is_empty();
        }
        let value = self.value();
        let shortest = serde_json::to_string(&float).expect("a finite f64 is JSON");
        let shortest = Literal::split(&shortest);
        let is_kept = shortest.value() == value;
        if is_kept && digits.len() <= shortest.digits().len() {
            return true;
        }
        let rounded = || format!("{float:.*e}", digits.len().min(LONGEST_FLOAT) - 1);
        (is_kept || !self.is_coarse()) && Literal::split(&rounded()).value() == value
    }

    /// From the first that is not zero.
    fn digits(self) -> String {
        [self.whole, self.fraction].concat().trim_start_matches('0').to_owned()
    }

    /// The power of ten of the last digit. An exponent too long for an i64 is far out of range, whatever its sign.
    #[inline]
    fn power(self) -> i128 {
        let exponent = if self.exponent.is_empty() { 0 } else { self.exponent.parse().unwrap_or(i64::MAX) };
        i128::from(exponent) - self.fraction.len() as i128
    }

    /// Equal for numbers of equal magnitude.
    fn value(self) -> (String, i128) {
        let mut digits = self.digits();
        let place = self.power() + digits.len() as i128;
        digits.truncate(digits.trim_end_matches('0').len());
        (digits, place)
    }
}

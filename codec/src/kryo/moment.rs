//! Dates, instants and durations: records of a few whole numbers.

use crate::Kind;

#[derive(Clone, Copy)]
pub(super) enum Moment {
    Date,
    Timestamp,
    Instant,
    Duration,
    LocalDate,
}

/// The values of the fields, and then zeros.
pub(super) type Parts = [i64; 3];

/// The second of `new Timestamp(Long.MIN_VALUE)`. In milliseconds it wraps around, in Java too.
pub(super) const FIRST_TIMESTAMP: i64 = i64::MIN.div_euclid(1000);

impl Moment {
    pub fn fields(self) -> &'static [(&'static str, Kind)] {
        match self {
            Moment::Date => &[("millis", Kind::I64)],
            Moment::LocalDate => &[("year", Kind::I32), ("month", Kind::I32), ("day", Kind::I32)],
            _ => &[("seconds", Kind::I64), ("nanos", Kind::I32)],
        }
    }

    /// Whether Java has such a value.
    pub fn exists(self, [first, second, third]: Parts) -> bool {
        let has_nanos = (0..1_000_000_000).contains(&second);
        match self {
            Moment::Date => true,
            Moment::Timestamp => has_nanos && (FIRST_TIMESTAMP..=i64::MAX / 1000).contains(&first),
            Moment::Instant => {
                has_nanos && (-31_557_014_167_219_200..=31_556_889_864_403_199).contains(&first)
            }
            Moment::Duration => has_nanos,
            Moment::LocalDate => first.abs() <= 999_999_999 && (1..=days_in(first, second)).contains(&third),
        }
    }
}

fn days_in(year: i64, month: i64) -> i64 {
    match month {
        2 => 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    }
}

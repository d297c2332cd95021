//! The JDK's values that a serializer writes whole, and that a graph holds as records: times, and a few more.

use crate::Kind::{self, Bool, I32, I64, Record, Text};
use crate::kryo::class::ClassId;
use crate::kryo::jdk::{LOCAL_DATE, LOCAL_DATE_TIME, LOCAL_TIME, ZONE_OFFSET};

/// The fields that are whole numbers or flags, by position, and zero for the rest.
pub(in crate::kryo) type Numbers = [i64; 6];

/// The second of `new Timestamp(Long.MIN_VALUE)`. In milliseconds it wraps around, in Java too.
pub(in crate::kryo) const FIRST_TIMESTAMP: i64 = i64::MIN.div_euclid(1000);

pub(in crate::kryo) struct Compound {
    /// Within `java`, where `!` marks a final class.
    pub classes: &'static str,
    /// The kind `Null` is for a field that has several.
    pub fields: &'static [(&'static str, Kind)],
    /// For Flink 1.x and 2.x: the position and the spelling of each field, in the order written. A version that
    /// has none writes the class [in another way](super::classes).
    pub wires: [Wire; 2],
    /// Whether Java has such a value.
    pub exists: fn(&Numbers) -> bool,
}

pub(in crate::kryo) type Wire = &'static [(usize, Part)];

#[derive(Clone, Copy)]
pub(in crate::kryo) enum Part {
    Unsigned32,
    Unsigned64,
    Zigzag32,
    Zigzag64,
    Byte,
    Short,
    Fixed64,
    Flag,
    /// Seconds and the nanos after them, as milliseconds with or without the fraction, and then the nanos.
    Timestamp {
        has_fraction: bool,
    },
    /// An hour and the minute, second and nano after it. Zeros at the end are left out, and the last byte inverted.
    Clock,
    /// Seconds, as a byte of quarter hours, or else 127 and four bytes.
    QuarterHours,
    /// It is not written, and is null, or the zero of this kind.
    Unwritten(Kind),
    String,
    /// A string that always has its length.
    Counted,
    /// A string of ASCII, whose form with no length has no limit.
    Ascii,
    /// A flag, and a number of this kind. The field is null if the flag is not set.
    Optional(Kind),
    /// The body of another compound.
    Value(ClassId),
    /// A `ZoneOffset` or a `ZoneRegion`, by its id.
    Zone,
}

use Part::{Ascii, Byte, Flag, Short, String, Unsigned32, Unsigned64, Unwritten, Value, Zigzag32, Zigzag64};

const SECONDS_AND_NANOS: &[(&str, Kind)] = &[("seconds", I64), ("nanos", I32)];
const NANOS_THEN_SECONDS: Wire = &[(1, Zigzag32), (0, Zigzag64)];

const fn alike(wire: Wire) -> [Wire; 2] {
    [wire, wire]
}

const fn of(classes: &'static str, fields: &'static [(&str, Kind)], wires: [Wire; 2]) -> Compound {
    Compound { classes, fields, wires, exists: |_| true }
}

impl Compound {
    const fn only_if(self, exists: fn(&Numbers) -> bool) -> Self {
        Self { exists, ..self }
    }
}

/// Calls `$work` with the layout of `$class`. Those that jobs hold most get code of their own, with the layout
/// compiled in, which takes half the time.
macro_rules! with_layout {
    ($class:expr, $layout:expr, |$compound:ident| $work:expr) => {
        with_layout!($class, $layout, |$compound| $work, 0 => 0, 8 => 8, 11 => 9, 12 => 10, 13 => 11)
    };
    ($class:expr, $layout:expr, |$compound:ident| $work:expr, $($place:literal => $row:literal),*) => {
        match $class.wrapping_sub($crate::kryo::jdk::LOCAL_DATE) {
            $($place => {
                let $compound = const { &$crate::kryo::version::compounds::COMPOUNDS[$row] };
                debug_assert_eq!($compound.classes, $layout.classes);
                $work
            })*
            _ => {
                let $compound = $layout;
                $work
            }
        }
    };
}
pub(in crate::kryo) use with_layout;

/// Their classes have the same places in every table, in this order. The first five are parts of others.
pub(in crate::kryo) const COMPOUNDS: &[Compound] = &[
    of(
        "time.LocalDate!",
        &[("year", I32), ("month", I32), ("day", I32)],
        [&[(2, Short), (1, Short), (0, Zigzag32)], &[(0, Unsigned32), (1, Byte), (2, Byte)]],
    )
    .only_if(|&[year, month, day, ..]| is_year(year) && (1..=days_in(year, month)).contains(&day)),
    of(
        "time.LocalTime!",
        &[("hour", I32), ("minute", I32), ("second", I32), ("nano", I32)],
        [&[(0, Byte), (1, Byte), (3, Zigzag32), (2, Byte)], &[(0, Part::Clock)]],
    )
    .only_if(|&[hour, minute, second, nano, ..]| {
        (0..24).contains(&hour) && (0..60).contains(&minute) && (0..60).contains(&second) && is_nanos(nano)
    }),
    of(
        "time.LocalDateTime!",
        &[("date", Record), ("time", Record)],
        [&[], &[(0, Value(LOCAL_DATE)), (1, Value(LOCAL_TIME))]],
    ),
    of("time.ZoneOffset!", &[("seconds", I32)], [&[(0, Zigzag32)], &[(0, Part::QuarterHours)]])
        .only_if(|&[seconds, ..]| seconds.abs() <= 18 * 3600),
    of("time.ZoneRegion!", &[("id", Text)], [&[], &[(0, String)]]),
    of(
        "time.ZonedDateTime!",
        &[("dateTime", Record), ("offset", Kind::Null), ("zone", Record)],
        [&[], &[(0, Value(LOCAL_DATE_TIME)), (1, Unwritten(Kind::Null)), (2, Part::Zone)]],
    ),
    of(
        "time.OffsetDateTime!",
        &[("dateTime", Record), ("offset", Record)],
        [&[], &[(0, Value(LOCAL_DATE_TIME)), (1, Value(ZONE_OFFSET))]],
    ),
    of(
        "time.OffsetTime!",
        &[("offset", Record), ("time", Record)],
        [&[], &[(1, Value(LOCAL_TIME)), (0, Value(ZONE_OFFSET))]],
    ),
    of("util.Date sql.Date sql.Time", &[("millis", I64)], alike(&[(0, Unsigned64)])),
    of(
        "sql.Timestamp",
        SECONDS_AND_NANOS,
        [&[(0, Part::Timestamp { has_fraction: true })], &[(0, Part::Timestamp { has_fraction: false })]],
    )
    .only_if(|&[seconds, nanos, ..]| {
        is_nanos(nanos) && (FIRST_TIMESTAMP..=i64::MAX / 1000).contains(&seconds)
    }),
    of("time.Instant!", SECONDS_AND_NANOS, [NANOS_THEN_SECONDS, &[(0, Unsigned64), (1, Unsigned32)]])
        .only_if(|&[seconds, nanos, ..]| {
            is_nanos(nanos) && (-31_557_014_167_219_200..=31_556_889_864_403_199).contains(&seconds)
        }),
    of("time.Duration!", SECONDS_AND_NANOS, [NANOS_THEN_SECONDS, &[(0, Part::Fixed64), (1, Unsigned32)]])
        .only_if(|&[_, nanos, ..]| is_nanos(nanos)),
    of("time.Year!", &[("year", I32)], [&[(0, Zigzag32)], &[(0, Unsigned32)]])
        .only_if(|&[year, ..]| is_year(year)),
    of(
        "time.YearMonth!",
        &[("year", I32), ("month", I32)],
        [&[(1, Zigzag32), (0, Zigzag32)], &[(0, Unsigned32), (1, Byte)]],
    )
    .only_if(|&[year, month, ..]| is_year(year) && (1..=12).contains(&month)),
    of(
        "time.MonthDay!",
        &[("month", I32), ("day", I32)],
        [&[(1, Zigzag32), (0, Zigzag32)], &[(0, Byte), (1, Byte)]],
    )
    .only_if(|&[month, day, ..]| (1..=days_in(A_LEAP_YEAR, month)).contains(&day)),
    of(
        "time.Period!",
        &[("years", I32), ("months", I32), ("days", I32)],
        [
            &[(2, Zigzag32), (1, Zigzag32), (0, Zigzag32)],
            &[(0, Unsigned32), (1, Unsigned32), (2, Unsigned32)],
        ],
    ),
    of(
        "util.GregorianCalendar",
        &[
            ("zone", Text),
            ("millis", I64),
            ("lenient", Bool),
            ("firstDayOfWeek", I32),
            ("minimalDaysInFirstWeek", I32),
            ("gregorianChange", I64),
        ],
        alike(&[(0, String), (1, Unsigned64), (2, Flag), (3, Unsigned32), (4, Unsigned32), (5, Zigzag64)]),
    ),
    of("util.OptionalInt!", &[("value", Kind::Null)], alike(&[(0, Part::Optional(I32))])),
    of("util.OptionalLong!", &[("value", Kind::Null)], alike(&[(0, Part::Optional(I64))])),
    of("util.OptionalDouble!", &[("value", Kind::Null)], alike(&[(0, Part::Optional(Kind::F64))])),
    of(
        "util.Locale!",
        &[("language", Text), ("country", Text), ("variant", Text)],
        [&[], &[(0, Ascii), (1, Ascii), (2, String)]],
    ),
    of(
        "util.regex.Pattern!",
        &[("pattern", Text), ("flags", I32)],
        [&[(0, String), (1, Unwritten(I32))], &[(0, String), (1, Unsigned32)]],
    ),
    of("net.InetSocketAddress", &[("host", Text), ("port", I32)], alike(&[(0, String), (1, Unsigned32)]))
        .only_if(|&[_, port, ..]| u16::try_from(port).is_ok()),
    of("lang.StringBuilder! lang.StringBuffer!", &[("text", Text)], [&[(0, Part::Counted)], &[(0, String)]]),
];

const A_LEAP_YEAR: i64 = 2000;

#[inline]
fn is_year(year: i64) -> bool {
    year.abs() <= 999_999_999
}

#[inline]
fn is_nanos(nanos: i64) -> bool {
    (0..1_000_000_000).contains(&nanos)
}

#[inline]
fn days_in(year: i64, month: i64) -> i64 {
    match month {
        2 => 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    }
}

/// What `ZoneOffset.getId` gives.
pub(in crate::kryo) fn offset_id(seconds: i64) -> std::string::String {
    let (sign, size) = (if seconds < 0 { '-' } else { '+' }, seconds.abs());
    match (size / 3600, size / 60 % 60, size % 60) {
        (0, 0, 0) => "Z".to_owned(),
        (hours, minutes, 0) => format!("{sign}{hours:02}:{minutes:02}"),
        (hours, minutes, seconds) => format!("{sign}{hours:02}:{minutes:02}:{seconds:02}"),
    }
}

/// The inverse of [`offset_id`], for exactly the ids that Java gives.
pub(in crate::kryo) fn offset_of(id: &str) -> Option<i64> {
    let Some(digits) = id.strip_prefix(['+', '-']) else { return (id == "Z").then_some(0) };
    let mut parts = digits.split(':').zip([3600, 60, 1]);
    let size =
        parts.try_fold(0, |size, (part, unit)| Some(size + unit * i64::from(part.parse::<u8>().ok()?)))?;
    Some(if id.starts_with('-') { -size } else { size })
        .filter(|&seconds| size <= 18 * 3600 && offset_id(seconds) == id)
}

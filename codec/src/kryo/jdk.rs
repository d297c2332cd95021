//! The classes that need no descriptor, and the registrations that every Flink job has.

use std::sync::{Arc, LazyLock};

use super::class::{Body, ClassId, Container, Layout, Object, Table, is_plausible};
use super::descriptor;
use super::serialized::Stream;
use super::version::compounds::COMPOUNDS;
use super::version::{FlinkVersion, classes};
use crate::BIG_INTEGER;
use crate::document::decimal;
use crate::graph::tag::{LABELLED, MEANINGS};
use crate::{Kind, Result};

/// One for each version, in order.
pub(super) static TABLES: LazyLock<[Arc<Table>; 2]> = LazyLock::new(|| {
    [FlinkVersion::V1, FlinkVersion::V2]
        .map(|version| Arc::new(table(version).expect("the JDK's classes are sound")))
});

/// The classes whose values carry no name, each with the kind that it is. They open the table.
const NATURAL: [(&str, Kind); 21] = [
    ("null", Kind::Null),
    ("java.lang.Integer", Kind::I32),
    ("java.lang.String", Kind::Text),
    ("java.lang.Float", Kind::F32),
    ("java.lang.Boolean", Kind::Bool),
    ("java.lang.Byte", Kind::I8),
    ("java.lang.Character", Kind::Char16),
    ("java.lang.Short", Kind::I16),
    ("java.lang.Long", Kind::I64),
    ("java.lang.Double", Kind::F64),
    ("[B", Kind::Bytes),
    ("[Z", Kind::BoolArray),
    ("[S", Kind::I16Array),
    ("[C", Kind::U16Array),
    ("[I", Kind::I32Array),
    ("[J", Kind::I64Array),
    ("[F", Kind::F32Array),
    ("[D", Kind::F64Array),
    ("java.util.ArrayList", Kind::List),
    ("java.util.LinkedHashSet", Kind::Set),
    ("java.util.LinkedHashMap", Kind::Map),
];

pub(super) const NULL: ClassId = 0;
/// The classes from 1 to this have the registrations from 0 on.
pub(super) const LAST_BASIC: ClassId = 9;
pub(super) const BIG_INTEGER_CLASS: ClassId = NATURAL.len() as ClassId;
pub(super) const OBJECT: ClassId = BIG_INTEGER_CLASS + 1;
pub(super) const LOCAL_DATE: ClassId = OBJECT + 1;
pub(super) const LOCAL_TIME: ClassId = OBJECT + 2;
pub(super) const LOCAL_DATE_TIME: ClassId = OBJECT + 3;
pub(super) const ZONE_OFFSET: ClassId = OBJECT + 4;
pub(super) const ZONE_REGION: ClassId = OBJECT + 5;

/// Flink's own registrations, from this id on. It gives a job's the ids from `FIRST_JOB_ID` on, where the
/// last two here are only what a `KryoSerializer<Object>` with no others has.
const FIRST_FLINK_ID: u32 = 73;
pub(super) const FIRST_JOB_ID: u32 = 85;
const REGISTERED: [&str; 14] = [
    "java.util.Arrays$ArrayList",
    "java.util.BitSet",
    "java.util.PriorityQueue",
    "java.util.regex.Pattern",
    "java.sql.Date",
    "java.sql.Time",
    "java.sql.Timestamp",
    "java.net.URI",
    "java.net.InetSocketAddress",
    "java.util.UUID",
    "java.util.Locale",
    "java.text.SimpleDateFormat",
    "java.lang.Object",
    AVRO_PLACEHOLDER,
];
const AVRO_PLACEHOLDER: &str = "org.apache.avro.generic.GenericData$Array";

/// The class of a value of this kind that has no name.
#[inline(always)]
pub(super) const fn natural(kind: Kind) -> Option<ClassId> {
    const BY_KIND: [Option<ClassId>; Kind::ALL.len()] = {
        let (mut classes, mut class) = ([None; Kind::ALL.len()], 0);
        while class < NATURAL.len() {
            classes[NATURAL[class].1 as usize] = Some(class as ClassId);
            class += 1;
        }
        classes[Kind::Text16 as usize] = classes[Kind::Text as usize];
        classes
    };
    (&BY_KIND)[kind as usize]
}

/// As [`natural`], straight from a cell's tag.
#[inline(always)]
pub(super) fn natural_by_tag(tag: u8) -> Option<ClassId> {
    const NONE: u8 = u8::MAX;
    static BY_TAG: [u8; 256] = {
        let (mut classes, mut tag) = ([NONE; 256], 0);
        while tag < LABELLED.first as usize {
            if let Some(class) = natural(MEANINGS[tag].kind) {
                classes[tag] = class as u8;
            }
            tag += 1;
        }
        classes
    };
    Some(BY_TAG[usize::from(tag)]).filter(|&class| class != NONE).map(ClassId::from)
}

/// The primitive type of each class up to [`LAST_BASIC`] that is a box.
const PRIMITIVES: [&str; 10] = ["", "int", "", "float", "boolean", "byte", "char", "short", "long", "double"];

/// The box of the primitive type called `name`.
pub(super) fn primitive(name: &str) -> Option<ClassId> {
    (0..).zip(PRIMITIVES).find_map(|(class, known)| (known == name && !name.is_empty()).then_some(class))
}

/// The inverse of [`primitive`].
pub(super) fn unboxed(class: ClassId) -> Option<&'static str> {
    PRIMITIVES.get(class as usize).copied().filter(|name| !name.is_empty())
}

/// The body, the kind and the finality of one of the JDK's exceptions or charsets, which are too many to list.
pub(super) fn by_rule(name: &str, version: FlinkVersion) -> Option<(Body, Kind, bool)> {
    let is_throwable = ["java.", "javax."].iter().any(|package| name.starts_with(package))
        && ["Exception", "Error", "lang.Throwable"].iter().any(|end| name.ends_with(end));
    match () {
        () if !is_plausible(name) => None,
        () if is_throwable => Some((Body::Serialized(Stream::Throwables), Kind::Bytes, false)),
        () if name.starts_with("sun.nio.cs.") => Some((classes::charset(version), Kind::Text, false)),
        () => None,
    }
}

// In the lists below, names are within a package, and `!` marks a final class.

const LIST: Container = Container::new(Kind::List);
const SET: Container = Container::new(Kind::Set);
const MAP: Container = Container::new(Kind::Map);

const fn sized(container: Container, layout: Layout, fewest: u32, most: u32) -> Container {
    Container { layout, sizes: (fewest, most), ..container }
}

const fn without_null(container: Container) -> Container {
    Container { holds_null: false, ..container }
}

/// In `java.util`.
const CONTAINERS: [(Container, &str); 19] = [
    (
        LIST,
        "LinkedList Vector Stack Arrays$ArrayList ArrayList$SubList concurrent.CopyOnWriteArrayList \
         Collections$UnmodifiableCollection Collections$UnmodifiableList Collections$UnmodifiableRandomAccessList \
         Collections$SynchronizedList Collections$SynchronizedRandomAccessList \
         HashMap$Values! LinkedHashMap$LinkedValues!",
    ),
    (without_null(LIST), "ArrayDeque concurrent.ConcurrentLinkedQueue concurrent.ConcurrentLinkedDeque"),
    (
        SET,
        "HashSet concurrent.CopyOnWriteArraySet Collections$UnmodifiableSet Collections$SynchronizedSet \
         HashMap$KeySet! LinkedHashMap$LinkedKeySet!",
    ),
    (without_null(SET), "concurrent.ConcurrentSkipListSet concurrent.ConcurrentHashMap$KeySetView"),
    (MAP, "HashMap WeakHashMap EnumMap Collections$UnmodifiableMap Collections$SynchronizedMap"),
    (without_null(MAP), "Hashtable Properties concurrent.ConcurrentHashMap"),
    (Container { distinct: false, ..MAP }, "IdentityHashMap"),
    (sized(LIST, Layout::Fixed, 0, 0), "Collections$EmptyList"),
    (sized(SET, Layout::Fixed, 0, 0), "Collections$EmptySet"),
    (sized(MAP, Layout::Fixed, 0, 0), "Collections$EmptyMap"),
    (sized(LIST, Layout::Fixed, 1, 1), "Collections$SingletonList"),
    (sized(SET, Layout::Fixed, 1, 1), "Collections$SingletonSet"),
    (sized(MAP, Layout::Fixed, 1, 1), "Collections$SingletonMap"),
    (sized(without_null(LIST), Layout::Immutable, 1, 2), "ImmutableCollections$List12!"),
    // `Stream.toList` makes these too, and lets null in.
    (
        sized(LIST, Layout::Immutable, 0, u32::MAX),
        "ImmutableCollections$ListN! ImmutableCollections$SubList!",
    ),
    (sized(without_null(SET), Layout::Immutable, 1, 2), "ImmutableCollections$Set12!"),
    (sized(without_null(SET), Layout::Immutable, 0, u32::MAX), "ImmutableCollections$SetN!"),
    (sized(without_null(MAP), Layout::Immutable, 1, 1), "ImmutableCollections$Map1!"),
    (sized(without_null(MAP), Layout::Immutable, 0, u32::MAX), "ImmutableCollections$MapN!"),
];

/// In `java.util`.
const SORTED: [(Container, &str); 4] = [
    (SET, "TreeSet"),
    (MAP, "TreeMap"),
    (without_null(LIST), "PriorityQueue"),
    (without_null(MAP), "concurrent.ConcurrentSkipListMap"),
];

/// In `java`, as are the rest.
const LEAVES: [(&str, Body, Kind); 8] = [
    ("util.UUID!", Body::Uuid, Kind::Text),
    ("net.URI! net.URL! util.Currency! util.SimpleTimeZone", Body::Text, Kind::Text),
    ("lang.Class!", Body::ClassName, Kind::Text),
    ("util.BitSet", Body::BitSet, Kind::I64Array),
    ("util.RegularEnumSet", Body::EnumSet { is_jumbo: false }, Kind::Set),
    ("util.JumboEnumSet", Body::EnumSet { is_jumbo: true }, Kind::Set),
    ("text.SimpleDateFormat", Body::Serialized(Stream::DateFormats), Kind::Bytes),
    ("lang.Void!", Body::Unsupported, Kind::Bytes),
];

const WITHOUT_FIELDS: &str = "lang.String$CaseInsensitiveComparator util.Collections$ReverseComparator";

const ENUMS: [(&str, &str); 6] = [
    ("util.Comparators$NaturalOrderComparator!", "INSTANCE"),
    ("time.DayOfWeek!", "MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY"),
    ("time.Month!", "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"),
    (
        "time.temporal.ChronoUnit!",
        "NANOS MICROS MILLIS SECONDS MINUTES HOURS HALF_DAYS DAYS WEEKS MONTHS YEARS DECADES CENTURIES MILLENNIA \
         ERAS FOREVER",
    ),
    ("util.concurrent.TimeUnit!", "NANOSECONDS MICROSECONDS MILLISECONDS SECONDS MINUTES HOURS DAYS"),
    ("math.RoundingMode!", "UP DOWN CEILING FLOOR HALF_UP HALF_DOWN HALF_EVEN UNNECESSARY"),
];

/// These have no instances, but there are arrays of them.
const ABSTRACT: &str = "lang.Number lang.CharSequence lang.Comparable lang.Iterable lang.Enum lang.Record \
    lang.Cloneable io.Serializable util.Collection util.List util.Set util.SortedSet util.Queue util.Deque util.Map \
    util.SortedMap util.Map$Entry util.Comparator util.AbstractCollection util.AbstractList util.AbstractSet \
    util.AbstractMap util.EnumSet util.Calendar util.TimeZone time.ZoneId time.temporal.Temporal nio.charset.Charset";

/// Those that Kryo writes field by field, as it does a job's.
const OBJECTS: &[u8] = include_bytes!("jdk.json");

fn table(version: FlinkVersion) -> Result<Table> {
    let mut table = Table::new(version);
    for (name, kind) in NATURAL {
        let class = table.declare(name, !kind.is_container());
        table.classes[class as usize].body = match kind {
            Kind::Null => Body::Null,
            Kind::Text => Body::String,
            _ if kind.is_container() => Body::Container(Container::new(kind)),
            _ if kind.is_node() => Body::Packed(kind),
            _ => Body::Boxed(kind),
        };
    }
    table.forget(NULL);
    define(&mut table, ("", BIG_INTEGER), Body::BigInteger, Kind::Bytes, &[])?;
    let no_fields = Body::Object(Object::default());
    define(&mut table, ("java.", "lang.Object"), no_fields, Kind::Record, &[])?;
    for compound in COMPOUNDS {
        let fields = Vec::from_iter(compound.fields.iter().map(|&(name, _)| name));
        define(&mut table, ("java.", compound.classes), Body::Compound(compound), Kind::Record, &fields)?;
    }
    define(&mut table, ("java.", "math.BigDecimal"), Body::BigDecimal, Kind::Record, &decimal::FIELDS)?;
    define(&mut table, ("java.", WITHOUT_FIELDS), no_fields, Kind::Record, &[])?;
    for (names, body, kind) in LEAVES {
        define(&mut table, ("java.", names), body, kind, &[])?;
    }
    define(&mut table, ("", "sun.util.calendar.ZoneInfo"), Body::Text, Kind::Text, &[])?;
    define(&mut table, ("", AVRO_PLACEHOLDER), Body::Unsupported, Kind::Record, &[])?;
    for (containers, is_sorted) in [(&CONTAINERS[..], false), (&SORTED[..], true)] {
        for &(container, names) in containers {
            for class in declare(&mut table, "java.util.", names) {
                table.define_container(class, container, is_sorted)?;
            }
        }
    }
    for (name, constants) in ENUMS {
        let family = declare(&mut table, "java.", name)[0];
        table.define_enum(family, &Vec::from_iter(constants.split(' ').map(|name| (name, family))))?;
    }
    declare(&mut table, "java.", ABSTRACT);
    descriptor::add(&mut table, OBJECTS)?;
    classes::adapt(&mut table)?;
    (1..=LAST_BASIC).for_each(|class| table.register(class - 1, class));
    for (id, name) in (FIRST_FLINK_ID..).zip(REGISTERED) {
        table.register(id, table.find(name).expect("Flink registers only what is built in"));
    }
    Ok(table)
}

fn declare(table: &mut Table, package: &str, names: &str) -> Vec<ClassId> {
    let one =
        |name: &str| table.declare(&[package, name.trim_end_matches('!')].concat(), name.ends_with('!'));
    names.split(' ').map(one).collect()
}

fn define(
    table: &mut Table,
    (package, names): (&str, &str),
    body: Body,
    kind: Kind,
    members: &[&str],
) -> Result<()> {
    declare(table, package, names).into_iter().try_for_each(|class| table.define(class, body, kind, members))
}

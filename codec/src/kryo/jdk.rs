//! The classes that need no descriptor, and the registrations that every Flink 2.x job has.

use std::sync::{Arc, LazyLock};

use super::class::{Body, ClassId, Container, Layout, Object, Table};
use super::moment::Moment;
use crate::BIG_INTEGER;
use crate::document::decimal;
use crate::graph::tag::{LABELLED, MEANINGS};
use crate::{Kind, Result};

pub(super) static TABLE: LazyLock<Arc<Table>> =
    LazyLock::new(|| Arc::new(table().expect("a few names do not fill a table")));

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
    "org.apache.avro.generic.GenericData$Array",
];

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

/// The box of the primitive type called `name`.
pub(super) fn primitive(name: &str) -> Option<ClassId> {
    let names = ["int", "", "float", "boolean", "byte", "char", "short", "long", "double"];
    (1..).zip(names).find_map(|(class, known)| (known == name && !name.is_empty()).then_some(class))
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
const SORTED: [(Container, &str); 3] =
    [(SET, "TreeSet"), (MAP, "TreeMap"), (without_null(MAP), "concurrent.ConcurrentSkipListMap")];

/// In `java`, as are the rest.
const MOMENTS: [(Moment, &str); 5] = [
    (Moment::Date, "util.Date sql.Date sql.Time"),
    (Moment::Timestamp, "sql.Timestamp"),
    (Moment::Instant, "time.Instant!"),
    (Moment::Duration, "time.Duration!"),
    (Moment::LocalDate, "time.LocalDate!"),
];

const WITHOUT_FIELDS: &str =
    "lang.Object lang.String$CaseInsensitiveComparator util.Collections$ReverseComparator";

/// These have no instances, but there are arrays of them.
const ABSTRACT: &str = "lang.Number lang.CharSequence lang.Comparable lang.Iterable lang.Enum lang.Record \
    io.Serializable util.Collection util.List util.Set util.SortedSet util.Queue util.Deque util.Map \
    util.SortedMap util.Map$Entry util.Comparator";

const UNSUPPORTED: &str = "lang.Class! lang.StringBuilder! lang.StringBuffer! lang.Void! lang.Throwable \
    net.URI! net.URL! net.InetSocketAddress text.SimpleDateFormat util.BitSet util.PriorityQueue \
    util.regex.Pattern! util.Locale! util.Currency! util.GregorianCalendar util.SimpleTimeZone \
    util.RegularEnumSet util.JumboEnumSet util.Optional! util.OptionalInt! util.OptionalLong! \
    util.OptionalDouble! time.LocalTime! time.LocalDateTime! time.ZonedDateTime! time.OffsetTime! \
    time.OffsetDateTime! time.ZoneOffset! time.ZoneRegion! time.Year! time.YearMonth! time.MonthDay! \
    time.Period!";

fn table() -> Result<Table> {
    let mut table = Table::new();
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
    define(&mut table, ("java.", "math.BigDecimal"), Body::BigDecimal, Kind::Record, &decimal::FIELDS)?;
    define(&mut table, ("java.", "util.UUID!"), Body::Uuid, Kind::Text, &[])?;
    define(&mut table, ("java.", WITHOUT_FIELDS), Body::Object(Object::default()), Kind::Record, &[])?;
    for (moment, names) in MOMENTS {
        let fields: Vec<_> = moment.fields().iter().map(|&(name, _)| name).collect();
        define(&mut table, ("java.", names), Body::Moment(moment), Kind::Record, &fields)?;
    }
    for (containers, is_sorted) in [(&CONTAINERS[..], false), (&SORTED[..], true)] {
        for &(container, names) in containers {
            for class in declare(&mut table, "java.util.", names) {
                table.define_container(class, container, is_sorted)?;
            }
        }
    }
    let natural_order = table.declare("java.util.Comparators$NaturalOrderComparator", true);
    table.define_enum(natural_order, &[("INSTANCE", natural_order)])?;
    declare(&mut table, "java.", ABSTRACT);
    declare(&mut table, "java.", UNSUPPORTED).into_iter().for_each(|class| table.refuse(class));
    (1..=LAST_BASIC).for_each(|class| table.register(class - 1, class));
    for (id, name) in (FIRST_FLINK_ID..).zip(REGISTERED) {
        let class = table.find(name).unwrap_or_else(|| {
            let placeholder = table.declare(name, false);
            table.refuse(placeholder);
            placeholder
        });
        table.register(id, class);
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

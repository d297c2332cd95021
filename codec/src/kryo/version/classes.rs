//! The JDK's classes that one version writes in quite another way than the other.

use super::FlinkVersion;
use crate::kryo::class::{Body, ClassId, Container, Layout, Object, Stretch, Table};
use crate::kryo::generics::{Form, NO_HINT, Slot};
use crate::kryo::jdk::{LOCAL_DATE, LOCAL_DATE_TIME, LOCAL_TIME, ZONE_OFFSET, natural};
use crate::kryo::serialized::Stream;
use crate::{Kind, Result};

pub(in crate::kryo) const LOCALE: &str = "java.util.Locale";
pub(in crate::kryo) const URL: &str = "java.net.URL";

/// With Flink 1.x's Scala jar, these ids are Scala's own types.
pub(in crate::kryo) fn is_scalas(version: FlinkVersion, id: u32) -> bool {
    version == FlinkVersion::V1 && (10..=72).contains(&id)
}

/// How a `Charset` is written.
pub(in crate::kryo) fn charset(version: FlinkVersion) -> Body {
    if version == FlinkVersion::V1 { Body::Unwritten } else { Body::Text }
}

/// Changes a table that has the bodies of Flink 2.x to those of its own version.
pub(in crate::kryo) fn adapt(table: &mut Table) -> Result<()> {
    if table.version == FlinkVersion::V2 {
        return Ok(());
    }
    let known = |table: &Table, name| table.find(name).expect("the class is built in");
    // `Plain` is what Kryo writes for a field that is never null.
    let [date, time, date_time, offset, text, int] = [
        LOCAL_DATE,
        LOCAL_TIME,
        LOCAL_DATE_TIME,
        ZONE_OFFSET,
        known(table, "java.lang.String"),
        known(table, "java.lang.Integer"),
    ]
    .map(|class| Slot { form: Form::Plain, class, hint: NO_HINT });
    let optional_text = Slot::of(natural(Kind::Text), Form::Nullable, NO_HINT);
    let by_fields: [(&str, &[(&str, Slot)]); 6] = [
        ("java.time.LocalDateTime", &[("date", date), ("time", time)]),
        ("java.time.ZoneRegion", &[("id", text)]),
        ("java.time.ZonedDateTime", &[("dateTime", date_time), ("offset", offset), ("zone", Slot::ANY)]),
        ("java.time.OffsetDateTime", &[("dateTime", date_time), ("offset", offset)]),
        ("java.time.OffsetTime", &[("offset", offset), ("time", time)]),
        (
            URL,
            &[
                ("authority", optional_text),
                ("file", optional_text),
                ("hashCode", int),
                ("host", optional_text),
                ("port", int),
                ("protocol", text),
                ("ref", optional_text),
            ],
        ),
    ];
    for (name, fields) in by_fields {
        define_fields(table, known(table, name), fields)?;
    }
    table.define(known(table, LOCALE), Body::Serialized(Stream::Locales), Kind::Bytes, &[])?;

    let list = |layout, holds_null| Container { layout, holds_null, ..Container::new(Kind::List) };
    let map = Container { holds_null: false, ..Container::new(Kind::Map) };
    table.define_container(known(table, "java.util.Arrays$ArrayList"), list(Layout::Typed, true), false)?;
    table.define_container(known(table, "java.util.PriorityQueue"), list(Layout::Unhinted, false), true)?;
    // It loses its comparator.
    table.define_container(known(table, "java.util.concurrent.ConcurrentSkipListMap"), map, false)
}

fn define_fields(table: &mut Table, class: ClassId, fields: &[(&str, Slot)]) -> Result<()> {
    let slots = Stretch { start: table.fields.len() as u32, len: fields.len() as u32 };
    table.fields.extend(fields.iter().map(|&(_, slot)| slot));
    let names = Vec::from_iter(fields.iter().map(|&(name, _)| name));
    table.define(class, Body::Object(Object { fields: slots, ..Object::default() }), Kind::Record, &names)
}

//! What Flink's own records hold, as the vectors state it.

use std::collections::HashMap;

use num_bigint::BigInt;
use serde_json::Value as Json;
use truecopy::{Kind, Value, View};

use crate::flink_versions::{codec, vectors};

fn number(view: View<'_>) -> i64 {
    match view.value() {
        Value::I8(number) => number.into(),
        Value::I16(number) => number.into(),
        Value::I32(number) => number.into(),
        Value::I64(number) => number,
        Value::Char16(unit) | Value::U16(unit) => unit.into(),
        Value::Bool(flag) => flag.into(),
        other => panic!("{other:?} is no number"),
    }
}

fn big(view: View<'_>) -> BigInt {
    view.as_bytes().map_or_else(|| number(view).into(), BigInt::from_signed_bytes_be)
}

/// A scalar of the notation, whose long numbers are strings.
fn plain(stated: &Json) -> String {
    stated.as_str().map_or_else(|| stated.to_string(), str::to_owned)
}

/// What `toString` gives, apart from the offset of a `ZonedDateTime` in a region.
fn text(view: View<'_>) -> String {
    let (part, of) = (|name| number(view.field(name).unwrap()), |name| text(view.field(name).unwrap()));
    match view.type_name().unwrap_or_default().rsplit('.').next().unwrap() {
        _ if view.kind() == Kind::Text => view.as_str().unwrap().to_owned(),
        "LocalDate" if part("year").abs() > 9999 => {
            format!("{:+}-{:02}-{:02}", part("year"), part("month"), part("day"))
        }
        "LocalDate" => format!("{:04}-{:02}-{:02}", part("year"), part("month"), part("day")),
        "LocalTime" => {
            match (format!("{:02}:{:02}", part("hour"), part("minute")), part("second"), part("nano")) {
                (start, 0, 0) => start,
                (start, second, 0) => format!("{start}:{second:02}"),
                (start, second, nano) => format!("{start}:{second:02}.{nano:09}"),
            }
        }
        "LocalDateTime" => format!("{}T{}", of("date"), of("time")),
        "ZoneOffset" => match (if part("seconds") < 0 { '-' } else { '+' }, part("seconds").abs()) {
            (_, 0) => "Z".to_owned(),
            (sign, size) if size % 60 == 0 => format!("{sign}{:02}:{:02}", size / 3600, size / 60 % 60),
            (sign, size) => format!("{sign}{:02}:{:02}:{:02}", size / 3600, size / 60 % 60, size % 60),
        },
        "ZonedDateTime" => of("dateTime") + &of("zone"),
        "OffsetDateTime" => of("dateTime") + &of("offset"),
        "OffsetTime" => of("time") + &of("offset"),
        "YearMonth" => format!("{}-{:02}", part("year"), part("month")),
        "MonthDay" => format!("--{:02}-{:02}", part("month"), part("day")),
        "Period" => {
            let parts = [("years", 'Y'), ("months", 'M'), ("days", 'D')]
                .into_iter()
                .filter(|(name, _)| part(name) != 0);
            parts.fold("P".to_owned(), |text, (name, unit)| format!("{text}{}{unit}", part(name)))
        }
        "URL" => format!("{}://{}{}", of("protocol"), of("authority"), of("file")),
        "AtomicBoolean" => (part("value") == 1).to_string(),
        _ => view
            .get(0)
            .map(|only| only.as_str().map_or_else(|| number(only).to_string(), str::to_owned))
            .unwrap(),
    }
}

#[derive(Default)]
struct Checker {
    nodes: HashMap<u64, Value>,
}

impl Checker {
    fn all<'a>(&mut self, holder: View<'_>, stated: impl Iterator<Item = &'a Json>) {
        let (stated, is_packed) = (Vec::from_iter(stated), holder.kind().is_array());
        let items =
            Vec::from_iter((0..holder.len()).filter(|_| is_packed).filter_map(|index| holder.get(index)));
        let items = if is_packed { items } else { holder.children().collect() };
        assert_eq!(items.len(), stated.len());
        items.into_iter().zip(stated).for_each(|(item, stated)| self.check(item, stated));
    }

    fn check(&mut self, view: View<'_>, stated: &Json) {
        let Some(kind) = stated["t"].as_str() else { return assert_eq!(view.value(), Value::Null) };
        if kind == "ref" {
            return assert_eq!(view.value(), self.nodes[&stated["id"].as_u64().unwrap()]);
        } else if let Some(id) = stated["id"].as_u64() {
            assert!(self.nodes.values().all(|&earlier| earlier != view.value()), "two objects became one");
            self.nodes.insert(id, view.value());
        }
        if let (Some(name), Some(class)) = (view.type_name(), stated["class"].as_str()) {
            assert_eq!(name.split('<').next(), Some(class));
        }
        let field = |name: &str| view.field(name).unwrap_or_else(|| panic!("{view} has no {name}"));
        let is = |key: &str, found: String| assert_eq!(found, plain(&stated[key]), "{key} of {view}");
        match (kind, view.value()) {
            ("bool", Value::Bool(flag)) => is("v", flag.to_string()),
            ("i8", Value::I8(_))
            | ("i16", Value::I16(_))
            | ("i32", Value::I32(_))
            | ("i64", Value::I64(_)) => {
                is("v", number(view).to_string());
            }
            ("char", Value::Char16(unit) | Value::U16(unit)) => is("v", unit.to_string()),
            // Kryo writes one NaN for all.
            ("f32", Value::F32(float)) if float.is_nan() => {
                assert!(f32::from_bits(u32::from_str_radix(&plain(&stated["bits"]), 16).unwrap()).is_nan());
            }
            ("f64", Value::F64(float)) if float.is_nan() => {
                assert!(f64::from_bits(u64::from_str_radix(&plain(&stated["bits"]), 16).unwrap()).is_nan());
            }
            ("f32", Value::F32(float)) => is("bits", format!("{:08x}", float.to_bits())),
            ("f64", Value::F64(float)) => is("bits", format!("{:016x}", float.to_bits())),
            ("enum", _) => {
                let (ordinal, name) = view.variant().unwrap();
                is("ordinal", ordinal.to_string());
                is("name", name.to_owned());
            }
            ("str", _) if stated["v"].is_null() => {
                assert_eq!(Json::from(view.to_utf16().unwrap()), stated["utf16"])
            }
            ("str" | "uuid", _) => is("v", view.as_str().unwrap().to_owned()),
            ("bytes", _) => assert_eq!(view.as_bytes().unwrap(), crate::kryo::unhex(&plain(&stated["hex"]))),
            ("bigint", _) => is("v", big(view).to_string()),
            ("timestamp", _) => {
                let (seconds, nanos) = (number(field("seconds")), number(field("nanos")));
                is("millis", (seconds * 1000 + nanos / 1_000_000).to_string());
                is("nanos", nanos.to_string());
            }
            ("bigdec" | "date" | "instant" | "duration" | "localdate", _) => {
                view.fields().for_each(|(name, part)| is(name, big(part).to_string()));
            }
            ("obj", _) => {
                let fields = stated["fields"].as_array().unwrap();
                assert!(
                    view.fields()
                        .map(|(name, _)| name)
                        .eq(fields.iter().map(|field| field[0].as_str().unwrap()))
                );
                self.all(view, fields.iter().map(|field| &field[1]));
            }
            ("array" | "coll" | "map" | "jdk", _)
                if !(stated["items"].is_null() && stated["entries"].is_null()) =>
            {
                let has_comparator = !stated["comparator"].is_null();
                has_comparator.then(|| self.check(field("comparator"), &stated["comparator"]));
                let entries = stated["entries"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .flat_map(|entry| entry.as_array().unwrap());
                let items = stated["items"].as_array().into_iter().flatten().chain(entries);
                self.all(if has_comparator { view.get(1).unwrap() } else { view }, items);
            }
            ("jdk", _) => self.jdk(view, stated),
            _ => panic!("{view} is not {stated}"),
        }
    }

    fn jdk(&mut self, view: View<'_>, stated: &Json) {
        if let Some(stream) = view.as_bytes() {
            let mut words = ["message", "language", "country", "variant", "script"]
                .into_iter()
                .filter_map(|key| stated[key].as_str());
            return assert!(words.all(|word| word.is_empty() || stream.windows(word.len()).any(|it| it == word.as_bytes())));
        }
        for (key, part) in stated.as_object().unwrap() {
            let field =
                || view.fields().find(|(name, _)| name.to_lowercase() == key.replace('_', "")).unwrap().1;
            match key.as_str() {
                "t" | "id" | "class" => {}
                "key" | "value" => self.check(field(), part),
                "text" => {
                    // Such as 02:30+02:00[Europe/Berlin].
                    let whole = plain(part);
                    let zoned = whole.strip_suffix(']').and_then(|zoned| zoned.split_once('['));
                    let (time, offset) =
                        zoned.map_or((&*whole, ""), |(time, _)| time.split_at(time.len() - 6));
                    assert_eq!(text(view), [time, zoned.map_or("", |(_, region)| region)].concat());
                    let written =
                        view.field("offset").filter(|it| zoned.is_some() && it.kind() != Kind::Null);
                    assert!(written.is_none_or(|written| text(written) == offset));
                }
                "set_bits" => {
                    let words = view.to_array::<i64>().unwrap();
                    let set = (0..64 * words.len()).filter(|bit| words[bit / 64] >> (bit % 64) & 1 == 1);
                    assert_eq!(Json::from_iter(set), *part);
                }
                // Flink 2.x does not write the one, nor Flink 1.x the other.
                "script" => {}
                "flags" if number(field()) == 0 => {}
                _ if part.is_boolean() => assert_eq!(field().value(), Value::Bool(*part == true)),
                _ => assert_eq!(
                    field().as_str().map_or_else(|| number(field()).to_string(), str::to_owned),
                    plain(part)
                ),
            }
        }
    }
}

#[test]
fn every_vector_reads_as_its_stated_value() {
    for vector in vectors() {
        println!("{} of Flink {}", vector.name, vector.version);
        let (graph, _) = codec(Some(vector.version)).decode_kryo(&vector.record).unwrap();
        Checker::default().check(graph.root(), &vector.value);
    }
}

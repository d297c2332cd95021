//! Any graph read as many types, against a model of what fits that uses the public accessors alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Debug, Display};
use std::rc::Rc;
use std::str::FromStr;

use num_bigint::BigInt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;
use truecopy::sharing::{Shared, WeakRef};
use truecopy::{
    BIG_DECIMAL, BIG_INTEGER, ErrorKind, Graph, Kind, Limits, Value, View, from_graph, from_graph_with,
};
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{FindingKind, Source};

use super::{Bridge, Document, holds, refused_unless, succeeds};
use crate::oracle::Checked;

/// How many of a graph's values are read.
const MAX_VALUES: usize = 8;

/// The start of the path to what does not fit. The model spells only steps into sequences.
type Modelled<T> = Result<T, String>;

trait Model: DeserializeOwned + Debug {
    fn of(view: View<'_>) -> Modelled<Self>;
}

/// The digits of an integer of any width.
fn digits(view: View<'_>) -> Option<String> {
    if let Some(bytes) = view.as_bytes().filter(|_| view.type_name() == Some(BIG_INTEGER)) {
        return Some(BigInt::from_signed_bytes_be(bytes).to_string());
    }
    let kind = view.kind().to_string();
    let is_integer = kind.starts_with(['i', 'u']) && kind[1..].parse::<u8>().is_ok();
    is_integer.then(|| view.to_string().replace(&kind, ""))
}

fn decimal(view: View<'_>) -> Option<String> {
    let parts = view.field("unscaled").zip(view.field("scale"));
    let (unscaled, scale) = parts.filter(|_| view.type_name() == Some(BIG_DECIMAL))?;
    Some(format!("{}e{}", digits(unscaled)?, -digits(scale)?.parse::<i64>().ok()?))
}

/// The nearest float, unless that is infinite or changes an integer that has a Rust type.
fn float<F: FromStr + Display + Copy + Into<f64>>(view: View<'_>) -> Option<F> {
    let nearest = |digits: &str| digits.parse().ok().filter(|&x: &F| x.into().is_finite());
    let fraction = match view.value() {
        Value::F32(x) => Some(x.into()),
        Value::F64(x) => Some(x),
        _ => None,
    };
    match (fraction, digits(view)) {
        (Some(x), _) if x.is_finite() => nearest(&x.to_string()),
        (Some(x), _) => x.to_string().parse().ok(),
        (_, Some(digits)) if digits.parse::<i128>().is_ok() || digits.parse::<u128>().is_ok() => {
            nearest(&digits).filter(|x| [x.to_string(), format!("{x:.0}")].contains(&digits))
        }
        (_, digits) => nearest(&digits.or_else(|| decimal(view))?),
    }
}

fn text(view: View<'_>) -> Option<String> {
    match view.value() {
        Value::Char(character) => Some(character.into()),
        Value::Char16(unit) => String::from_utf16(&[unit]).ok(),
        _ => view.as_str().map(str::to_owned),
    }
}

macro_rules! leaves {
    ($($($type:ty),+ => |$view:ident| $model:expr;)*) => {$($(
        impl Model for $type {
            fn of($view: View<'_>) -> Modelled<Self> {
                Option::ok_or_else($model, String::new)
            }
        }
    )+)*};
}

leaves! {
    i8, i16, i32, i64, i128, u8, u16, u32, u64, u128 => |view| digits(view).and_then(|digits| digits.parse().ok());
    bool => |view| [false, true].into_iter().find(|&value| view.value() == value.into());
    () => |view| (matches!(view.kind(), Kind::Null | Kind::Unit | Kind::Newtype) && view.is_empty()).then_some(());
    String => |view| text(view);
    char => |view| text(view).and_then(|text| text.parse().ok());
    f64 => |view| float(view);
    f32 => |view| float(view);
}

impl<T: Model> Model for Option<T> {
    fn of(view: View<'_>) -> Modelled<Self> {
        match view.kind() {
            Kind::Null | Kind::Optional => view.get(0).map(T::of).transpose(),
            _ => T::of(view).map(Some),
        }
    }
}

fn items(view: View<'_>) -> Modelled<Vec<View<'_>>> {
    // A scalar belongs to no graph in particular.
    static SCALARS: std::sync::LazyLock<Graph> = std::sync::LazyLock::new(Graph::new);
    if let Some(bytes) = view.as_bytes().filter(|_| digits(view).is_none()) {
        return Ok(bytes.iter().filter_map(|&byte| SCALARS.view(byte.into()).ok()).collect());
    }
    let fits = view.kind().is_array() || matches!(view.kind(), Kind::List | Kind::Set | Kind::Tuple);
    fits.then(|| (0..).map_while(|index| view.get(index)).collect()).ok_or_else(String::new)
}

fn item<T: Model>(items: &[View<'_>], index: usize) -> Modelled<T> {
    T::of(*items.get(index).ok_or_else(String::new)?).map_err(|path| format!("[{index}]{path}"))
}

impl<T: Model> Model for Vec<T> {
    fn of(view: View<'_>) -> Modelled<Self> {
        let items = items(view)?;
        (0..items.len()).map(|index| item(&items, index)).collect()
    }
}

impl Model for ByteBuf {
    fn of(view: View<'_>) -> Modelled<Self> {
        Vec::of(view).map(ByteBuf::from)
    }
}

impl Model for (u8, u8) {
    fn of(view: View<'_>) -> Modelled<Self> {
        let items = items(view)?;
        Some((item(&items, 0)?, item(&items, 1)?)).filter(|_| items.len() == 2).ok_or_else(String::new)
    }
}

impl Model for Shared<Rc<u8>> {
    fn of(view: View<'_>) -> Modelled<Self> {
        u8::of(view).map(|value| Shared(value.into()))
    }
}

#[derive(Deserialize, Debug)]
struct Id(#[expect(dead_code, reason = "compared as printed")] u8);

impl Model for Id {
    fn of(view: View<'_>) -> Modelled<Self> {
        u8::of(view.get(0).filter(|_| view.kind() == Kind::Newtype).unwrap_or(view)).map(Id)
    }
}

impl Model for BTreeMap<u8, ()> {
    fn of(view: View<'_>) -> Modelled<Self> {
        let key = |key: View<'_>| {
            u8::of(key).ok().or_else(|| (0..=255).find(|n: &u8| key.as_str() == Some(&n.to_string())))
        };
        // A record with the name of a decimal is a number, whatever its fields.
        let is_plain_record = view.kind() == Kind::Record && view.type_name() != Some(BIG_DECIMAL);
        let fits = view.kind() == Kind::Map || (is_plain_record && view.is_empty());
        let entries = view.entries().map(|(name, value)| key(name).zip(<()>::of(value).ok()));
        entries.collect::<Option<_>>().filter(|_| fits).ok_or_else(String::new)
    }
}

#[derive(Deserialize, Debug)]
#[serde(deny_unknown_fields)]
struct Strict {
    #[expect(dead_code, reason = "compared as printed")]
    a: u8,
}

impl Model for Strict {
    fn of(view: View<'_>) -> Modelled<Self> {
        let field = view.field("a").filter(|_| view.len() == 1).and_then(|field| u8::of(field).ok());
        field.map(|a| Strict { a }).ok_or_else(String::new)
    }
}

#[derive(Deserialize, Debug)]
#[serde(rename_all = "lowercase")]
enum Choice {
    A,
    B(#[expect(dead_code, reason = "compared as printed")] u8),
}

impl Model for Choice {
    fn of(view: View<'_>) -> Modelled<Self> {
        let key = view.entries().next().filter(|_| view.len() == 1).and_then(|(key, _)| key.as_str());
        let choice =
            match (view.variant().map(|(_, name)| name).or(key).or(view.as_str()), view.children().last()) {
                (Some("a"), payload) => payload.map_or(Ok(()), <()>::of).ok().map(|()| Choice::A),
                (Some("b"), Some(payload)) => u8::of(payload).ok().map(Choice::B),
                _ => None,
            };
        choice.ok_or_else(String::new)
    }
}

/// A container that nearly fits one of the keyed types, as few generated graphs do.
pub(super) fn near_miss(source: &mut Source<'_>) -> Plan {
    let value = |source: &mut Source<'_>| source.pick(&[&Plan::Null, &Plan::I64(7), &Plan::I64(256)]).clone();
    let entries =
        source.several(0, 2, |source| (source.pick(&["a", "b", "1", "01"]).to_owned(), value(source)));
    let (names, values): (Vec<String>, Vec<Plan>) = entries.iter().cloned().unzip();
    match source.below(3) {
        0 => Plan::node("", Body::Record(names), values),
        1 => Plan::node("", Body::Variant(0, source.pick(&["a", "b"]).to_owned()), values),
        _ => Plan::node(
            "",
            Body::Map,
            entries.into_iter().flat_map(|(key, value)| [Plan::text(key), value]).collect(),
        ),
    }
}

/// What a JSON number of any length becomes.
pub(super) fn long_number(source: &mut Source<'_>) -> Plan {
    let digits = String::from_iter(source.several(0, 48, |source| char::from(b'0' + source.below(10) as u8)));
    let exponent = [String::new(), format!("e{}", source.below(900) as i32 - 450)];
    let literal = format!("{}1{digits}{}", source.pick(&["", "-"]), exponent[source.below(2)]);
    let graph = truecopy::json::read(literal.as_bytes(), Limits::default());
    graph.map_or(Plan::Null, |graph| Plan::capture(graph.root()))
}

/// A value that `serde_json::Value` reads by itself, it reads from serde's buffer too.
fn check_buffered(view: View<'_>, limits: Limits) -> Checked {
    #[derive(Deserialize)]
    struct Flat {
        #[serde(flatten)]
        fields: serde_json::Map<String, serde_json::Value>,
    }
    let is_wide = |kind| matches!(kind, Kind::I128 | Kind::U128);
    let Ok(serde_json::Value::Object(direct)) = from_graph_with(view, limits) else { return Ok(()) };
    // The read above shows that this walk ends. The buffer has no place for 128 bits, and does not take a
    // character for the text of a key.
    let mut pending = vec![view];
    while let Some(view) = pending.pop() {
        let has_character_key =
            view.entries().any(|(key, _)| matches!(key.kind(), Kind::Char | Kind::Char16));
        if has_character_key || is_wide(view.kind()) || view.get(0).is_some_and(|first| is_wide(first.kind()))
        {
            return Ok(());
        }
        pending.extend(view.children());
    }
    let buffered: Flat = succeeds("reading through a buffer", from_graph_with(view, limits))?;
    holds(buffered.fields == direct, FindingKind::ValueChanged, "a value changed in serde's buffer")
}

fn agrees<T: Model>(view: View<'_>, read: truecopy::Result<T>) -> Checked {
    let printed = |value: T| format!("{value:?}");
    agrees_as_printed(view, std::any::type_name::<T>(), T::of(view).map(printed), read.map(printed))
}

fn agrees_as_printed(
    view: View<'_>,
    type_name: &str,
    modelled: Modelled<String>,
    read: truecopy::Result<String>,
) -> Checked {
    let verdict = match (modelled, read) {
        (Ok(expected), Ok(actual)) => {
            holds(expected == actual, FindingKind::ValueChanged, format_args!("{expected} became {actual}"))
        }
        (modelled, read) => {
            refused_unless(modelled.is_ok(), "it", read, |error| match (error.kind(), &modelled) {
                (ErrorKind::DoesNotFit { path, expected, found, .. }, Err(start)) => {
                    let is_unspelled = view.kind().is_container() && path[1..].starts_with(start);
                    let is_named = view.kind().is_node() || found.starts_with(&view.kind().to_string());
                    (path[1..] == *start || is_unspelled) && !expected.is_empty() && is_named
                }
                _ => false,
            })
        }
    };
    verdict.map_err(|finding| finding.during(format_args!("reading as {type_name}")).with_value(view))
}

fn check_value(bridge: &Bridge, view: View<'_>) -> Checked {
    macro_rules! each {
        ($($type:ty),*) => { $(agrees::<$type>(view, from_graph(view))?;)* };
    }
    agrees(view, (bridge.read_u8)(view))?;
    each!(i8, i16, i32, i64, i128, u16, u32, u64, u128, f32, f64, bool, (), char, String, ByteBuf);
    each!(Option<Option<u8>>, Vec<Option<f64>>, (u8, u8), Shared<Rc<u8>>, Id, BTreeMap<u8, ()>, Choice);
    // Serde takes a field's number or bytes for its name, which the model leaves out.
    if view.entries().all(|(key, _)| key.kind() == Kind::Text) {
        each!(Strict);
    }
    let can_dangle = view.kind().is_node() || view.kind() == Kind::Null;
    refused_as!(can_dangle, "reading a weak pointer", from_graph::<WeakRef<Rc<u8>>>(view),
         ErrorKind::DoesNotFit { expected, .. } if expected == "a weak pointer")
}

pub(super) fn check(bridge: &Bridge, graph: &Graph) -> Checked {
    let (mut values, mut met, mut next) = (vec![graph.root()], BTreeSet::new(), 0);
    while let Some(&view) = values.get(next).filter(|_| next < MAX_VALUES) {
        check_value(bridge, view)?;
        if met.insert(view.node_id()) {
            values.extend(view.children().take(MAX_VALUES));
        }
        next += 1;
    }
    // These types take any depth, so on a cyclic graph only the limits make them return.
    let limits = Limits::default().with_max_depth(40).with_max_expansion(1024);
    if graph.root().kind() == Kind::Record && graph.root().type_name() != Some(BIG_DECIMAL) {
        check_buffered(graph.root(), limits)?;
    }
    let errors = [
        from_graph_with::<serde_json::Value>(graph, limits).err(),
        from_graph_with::<super::documents::Flat<super::documents::Key>>(graph, limits).err(),
        from_graph_with::<Document>(graph, limits).err(),
    ];
    let raw = errors.iter().flatten().find(|error| error.to_string().contains(char::is_control));
    holds(raw.is_none(), FindingKind::Refused, "a message holds a control character")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_with_no_fields_need_not_read_as_a_map() {
        let decimal = Plan::node(BIG_DECIMAL, Body::Record(Vec::new()), Vec::new());
        assert_eq!(check(&Bridge::default(), &decimal.to_graph()), Ok(()));
    }

    #[test]
    fn a_character_as_a_key_is_not_held_against_the_bridge() {
        for key in [Plan::Char('\0'), Plan::Char16(97)] {
            let map = Plan::node("", Body::Map, vec![key, Plan::Null]);
            let record = Plan::node("", Body::Record(vec![String::new()]), vec![map]);
            assert_eq!(check(&Bridge::default(), &record.to_graph()), Ok(()));
        }
    }
}

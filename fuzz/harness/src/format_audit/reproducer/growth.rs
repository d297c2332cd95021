//! The test of a value that is made ever larger.

use super::{Script, Source, abridged, indented, nested, or_panic, with_test};
use crate::Finding;
use crate::format_audit::format::Entry;
use crate::format_audit::growth::{Growth, Outgrown, STEP};
use crate::format_audit::route::{Route, Taken, Trouble};
use crate::format_audit::{FormatAudit, Harm};

/// Between the 16 of work that grows with its input and the 50 at which an audit reports it.
const MOST_TIMES_AS_LONG: usize = 36;

pub(in crate::format_audit) fn of_growth(
    format: &FormatAudit,
    growth: &Growth,
    Outgrown { size, entry, failure }: Outgrown,
) -> Finding {
    let script = Script { format, harm: failure.harm() };
    let (definitions, ty, value, types) = match (growth, growth.unit()) {
        (&Growth::Deeper(nest), _) => {
            let (definitions, value) = nested(nest, "size");
            (definitions + "\n\n", format!("{nest:?}"), value, Some(nest.source()[0].to_owned()))
        }
        (Growth::Wider(_), unit) => {
            let unit = unit.expect("it was attacked");
            let source = Source::of(&unit.ty, false);
            (source.definitions(), source.ty().to_owned(), source.stretched(&unit.value), source.summary())
        }
    };
    let slow = (script.harm == Harm::Slow).then_some(entry);
    let streamed = |route| script.route(&Taken { route, at: 0 }, &ty);
    let trip = match entry {
        Entry::EncodeTo => streamed(Route::Writer(Trouble::None)),
        Entry::DecodeFrom => streamed(Route::Reader(Trouble::None)),
        _ => script.round_trip(&ty),
    };
    let steps = match slow {
        None => format!("let size = {size};\nlet value = &{value};\n{trip}"),
        Some(entry) => {
            let timed = match entry {
                Entry::EncodeTo => format!(
                    "let out: &mut dyn std::io::Write = &mut Vec::new();\nlet outcome = {};",
                    format.expression(entry)
                ),
                Entry::DecodeFrom => format!(
                    "let input: &mut dyn std::io::Read = &mut {{ bytes }};\n{}\nlet outcome = read;",
                    script.read(entry, &ty)
                ),
                Entry::Decode => format!("{}\nlet outcome = read;", script.read(entry, &ty)),
                _ => format!("let outcome = {};", format.expression(entry)),
            };
            let timed = format!(
                "let started = std::time::Instant::now();\n{timed}\nlet seconds = started.elapsed().as_secs_f64();\nassert!(outcome.is_ok());\nseconds"
            );
            let measure = format!(
                "let value = &{value};\nlet written = {};\nlet bytes: &[u8] = &written.{};\nlet seconds = (0..3).map(|_| {{\n{}\n}});
(seconds.fold(f64::MAX, f64::min), bytes.len() as f64)",
                format.expression(Entry::Encode),
                or_panic("refused"),
                indented(&timed)
            );
            format!(
                "let measure = |size: usize| {{\n{}\n}};\nlet (small, large) = (measure({}), measure({size}));
let (longer, larger) = (large.0 / small.0, (large.1 / small.1).max({span}.0));
assert!(longer / larger < {MOST_TIMES_AS_LONG}.0 / {span}.0, \"slow: {{larger:.0}} times the input takes {{longer:.0}} times as long\");",
                indented(&measure),
                size / STEP / STEP,
                span = STEP * STEP,
            )
        }
    };
    let way = slow.map_or(format!("with a size of {size}"), |entry| format!("in `{}`", entry.name()));
    with_test(
        failure.finding.showing(&format!("{}, {way}", abridged(&value)), None),
        None,
        types,
        &[definitions + &steps],
    )
}

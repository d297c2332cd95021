//! The test of a loss that needs earlier calls.

use super::route::stream;
use super::{Script, Source, abridged, indented, literals, with_test};
use crate::Finding;
use crate::format_audit::FormatAudit;
use crate::format_audit::failure::Failure;
use crate::format_audit::format::Entry;
use crate::format_audit::history::{Earlier, History};
use crate::format_audit::hostile::Damaged;
use crate::format_audit::route::Trouble;

const AT_EXIT: &str = "struct Last(fn());
impl Drop for Last {
    fn drop(&mut self) { self.0() }
}
thread_local!(static LAST: std::cell::OnceCell<Last> = const { std::cell::OnceCell::new() });
// It is used before the format's own thread-locals, and so is dropped after them. A failure there aborts.
let thread = std::thread::spawn(move || {
    LAST.with(|last| last.set(Last(round_trip)).is_ok());
    round_trip();
});
thread.join().unwrap();";

pub(in crate::format_audit) fn of_history(
    format: &FormatAudit,
    history: &History,
    input: Option<&Damaged>,
    failure: Failure,
) -> Finding {
    let (script, times) = (Script { format, harm: failure.harm() }, history.times);
    let source = Source::of_all(
        [&history.sample].into_iter().chain(history.earlier.sample()).map(|sample| &sample.ty),
    );
    let (ty, value) = (source.part(0).ty(), source.part(0).expression(&history.sample.value));
    let declared = format!("let value: &{ty} = &{value};");
    let steps = match history.earlier.sample() {
        None if matches!(history.earlier, Earlier::Exit) => {
            format!(
                "let round_trip = || {{\n{}\n}};\n{AT_EXIT}",
                indented(&format!("{declared}\n{}", script.round_trip(ty)))
            )
        }
        None => {
            let declared = declared.replace(&literals::string("k0"), r#"format!("k{number}")"#);
            format!(
                "for number in 0..{times} {{\n{}\n}}",
                indented(&format!("{declared}\n{}", script.round_trip(ty)))
            )
        }
        Some(earlier) => {
            let other = source.part(1);
            let written = format!("let value: &{} = &{};", other.ty(), other.expression(&earlier.value));
            let bytes = input.map_or(&[][..], |input| &input.bytes);
            let given = format!("let bytes: &[u8] = {};", literals::byte_string(bytes));
            let [encode, encode_to] = [Entry::Encode, Entry::EncodeTo].map(|entry| format.expression(entry));
            let read = |entry| format!("{}\nlet _ = read;", script.read(entry, other.ty()));
            let once = match history.earlier {
                Earlier::Refusal(_) => {
                    format!("{written}\nlet written = {encode};\nassert!(written.is_err(), \"accepted\");")
                }
                Earlier::BadInput(..) => format!("{given}\n{}", read(Entry::Decode)),
                Earlier::BrokenReader(..) => format!(
                    "{given}\n{}\n{}",
                    stream(false, Trouble::Fails, bytes.len()),
                    read(Entry::DecodeFrom)
                ),
                Earlier::BrokenWriter(_, at) => {
                    format!("{written}\n{}\nlet _ = {encode_to};", stream(true, Trouble::Fails, at))
                }
                _ => format!("{written}\n{}\n{}", script.write(Entry::Encode), read(Entry::Decode)),
            };
            let repeat = if times == 1 {
                "earlier();".to_owned()
            } else {
                format!("(0..{times}).for_each(|_| earlier());")
            };
            let earlier = format!("let earlier = || {{\n{}\n}};", indented(&once));
            [
                earlier,
                declared,
                repeat,
                script.write(Entry::Encode),
                "earlier();".to_owned(),
                script.read(Entry::Decode, ty),
                script.compare(),
            ]
            .join("\n")
        }
    };
    let came_back = failure.came_back.as_ref().map(|back| abridged(&source.part(0).expression(back)));
    let finding = failure.finding.showing(&format!("{}, {history}", abridged(&value)), came_back.as_deref());
    with_test(finding, None, source.summary(), &[source.definitions() + &steps])
}

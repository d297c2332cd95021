//! The lines of a test that go through a format's other functions.

use super::{SAME, Script, or_panic};
use crate::format_audit::Harm;
use crate::format_audit::format::Entry;
use crate::format_audit::route::{Route, Taken, Trouble};

/// Defines `stream`, and lends it as `out` or as `input`. A reader takes its data from `bytes`.
pub(super) fn stream(is_writer: bool, trouble: Trouble, at: usize) -> String {
    let broken = r#"return Err(std::io::Error::other("the stream broke"))"#;
    let most = match trouble {
        Trouble::None => "let most = usize::MAX;".to_owned(),
        Trouble::Short(most) => format!("let most = {most};"),
        Trouble::Interrupted => {
            "self.0 = !self.0;\n        let most = if self.0 { return Err(std::io::ErrorKind::Interrupted.into()) } else { 255 };".to_owned()
        }
        Trouble::Fails => format!("let most = if moved == {at} {{ {broken} }} else {{ {at} - moved }};"),
        Trouble::FailsOnce => format!(
            "if moved == {at} && !std::mem::replace(&mut self.0, true) {{ {broken} }}
        let most = if self.0 {{ usize::MAX }} else {{ {at} - moved }};"
        ),
        Trouble::Ends => format!("let most = {at} - moved;"),
    };
    let moved = if trouble.breaks() { "let moved = self.1.position() as usize;\n        " } else { "" };
    let flag = if matches!(trouble, Trouble::Interrupted | Trouble::FailsOnce) {
        "bool"
    } else {
        "#[allow(dead_code)] bool"
    };
    let (name, method, buffer, rest, data, lent) = match is_writer {
        true => (
            "Write",
            "write",
            "&",
            "\n    fn flush(&mut self) -> std::io::Result<()> { Ok(()) }",
            "Vec::new()",
            "out",
        ),
        false => ("Read", "read", "&mut ", "", "bytes.to_vec()", "input"),
    };
    format!(
        "struct Stream({flag}, std::io::Cursor<Vec<u8>>);
impl std::io::{name} for Stream {{
    fn {method}(&mut self, buffer: {buffer}[u8]) -> std::io::Result<usize> {{
        {moved}{most}
        let len = buffer.len().min(most);
        self.1.{method}({buffer}buffer[..len])
    }}{rest}
}}
let mut stream = Stream(false, std::io::Cursor::new({data}));
let {lent}: &mut dyn std::io::{name} = &mut stream;"
    )
}

impl Script<'_> {
    /// From `value` to the verdict.
    pub(super) fn route(self, Taken { route, at }: &Taken, ty: &str) -> String {
        let is_accepted = self.harm == Harm::Accepted;
        let lines = match *route {
            Route::Option(ref name) => {
                vec![format!("let option = {name:?};"), self.write(Entry::EncodeWith), self.read(Entry::Decode, ty), self.compare()]
            }
            Route::Writer(trouble) => vec![
                stream(true, trouble, *at),
                format!("let wrote = {};", self.format.expression(Entry::EncodeTo)),
                match self.harm {
                    Harm::Refused => format!("wrote.{};", or_panic("refused")),
                    _ => "let Ok(()) = wrote else { return };".to_owned(),
                },
                "let bytes: &[u8] = stream.1.get_ref();".to_owned(),
                self.read(Entry::Decode, ty),
                match is_accepted {
                    true => r#"assert!(read.is_ok_and(|back| format!("{back:?}") == format!("{value:?}")), "accepted");"#.to_owned(),
                    false => self.compare(),
                },
            ],
            Route::Reader(trouble) => {
                let (allowed, before) = match trouble {
                    Trouble::Ends if is_accepted => {
                        ("sliced", format!("let sliced = {{\n    let bytes = &bytes[..{at}];\n    {}\n    read.ok()\n}};\n", self.read(Entry::Decode, ty)))
                    }
                    _ => ("Some(value)", String::new()),
                };
                let verdict = format!(r#"assert!(read.is_err() || format!("{{:?}}", read.ok()) == format!("{{:?}}", {allowed}), "accepted");"#);
                vec![
                    self.write(Entry::Encode),
                    before + &stream(false, trouble, *at),
                    self.read(Entry::DecodeFrom, ty),
                    if is_accepted { verdict } else { self.compare() },
                ]
            }
            Route::Remainder | Route::Ignored => vec![
                self.write(Entry::Encode),
                format!("let (len, copies) = (bytes.len(), bytes.repeat({}));\nlet bytes: &[u8] = &copies;", 1 + at),
                self.read(Entry::DecodePrefix, ty),
                format!("let (back, used) = read.{};\n{SAME}", or_panic("unreadable")),
                r#"assert_eq!(bytes[..len].get(used..).map(<[u8]>::trim_ascii), Some(&[][..]), "changed");"#.to_owned(),
            ],
        };
        lines.join("\n")
    }
}

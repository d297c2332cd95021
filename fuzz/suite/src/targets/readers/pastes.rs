//! Bytes as programs print them.

use std::fmt::Write;

use truecopy_payload::Pasted;

/// `choice` picks among those that are only digits, unless `dialect` picks one that a language or a tool has.
pub(super) fn spell(bytes: &[u8], choice: u8, dialect: u8) -> (Pasted, String) {
    let each = |spell: fn(&u8) -> String| String::from_iter(bytes.iter().map(spell));
    let signed = || Vec::from_iter(bytes.iter().map(|&byte| byte as i8));
    let text = match (dialect % 12, choice % 6) {
        (1, _) => format!("{:?}", signed()),
        (2, _) => format!("{bytes:?}"),
        (3, _) => format!("{bytes:#?}"),
        (4, _) => format!("{bytes:?}").replace(',', ""),
        (5, _) => format!("new byte[]{{{}}};", each(|byte| format!("(byte) {byte:#04x}, "))),
        (6, _) => format!("b'{}'", bytes.escape_ascii()),
        (7, _) => format!("bytearray(b'{}')", bytes.escape_ascii()),
        (8, _) => {
            dump(bytes, |offset, line, text| format!("{offset:08x}  {:48}  |{text}|", line.join(" ")))
                + &format!("{:08x}\n", bytes.len())
        }
        (9, _) => dump(bytes, |offset, line, text| {
            let groups = Vec::from_iter(line.chunks(2).map(<[String]>::concat));
            format!("{offset:08x}: {:39}  {text}", groups.join(" "))
        }),
        (10, _) => format!("<Buffer {}>", each(|byte| format!("{byte:02x} "))),
        (_, 0) => each(|byte| format!("{byte:02x}")),
        (_, 1) => each(|byte| format!("{byte:02X} \r\n")),
        (_, 2) => format!("[{}]", each(|byte| format!("{byte:#x}, "))),
        (_, 3) => format!("'{}'", each(|byte| format!("\\x{byte:02x}"))),
        (_, 4) => {
            return (Pasted::Base64, format!("\"{}\",\n", base64_simd::STANDARD.encode_to_string(bytes)));
        }
        _ => return (Pasted::Base64, base64_simd::URL_SAFE_NO_PAD.encode_to_string(bytes)),
    };
    (Pasted::Hex, text)
}

/// Sixteen bytes a line, with a `*` for lines that repeat, but for the last.
fn dump(bytes: &[u8], spell: fn(usize, &[String], &str) -> String) -> String {
    let (mut text, lines) = (String::new(), Vec::from_iter(bytes.chunks(16)));
    for (number, line) in lines.iter().enumerate() {
        if number > 0 && number + 1 < lines.len() && lines[number - 1] == *line {
            text += if text.ends_with("\n*\n") { "" } else { "*\n" };
            continue;
        }
        let shown = line.iter().map(|&byte| if matches!(byte, b' '..=b'~') { char::from(byte) } else { '.' });
        let hex = Vec::from_iter(line.iter().map(|byte| format!("{byte:02x}")));
        let _ = writeln!(text, "{}", spell(16 * number, &hex, &String::from_iter(shown)));
    }
    text
}

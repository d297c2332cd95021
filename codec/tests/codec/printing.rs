use truecopy::Value;

use crate::fixtures::{build, from_json};

#[test]
fn control_characters_are_escaped_wherever_they_are() {
    const HOSTILE: &str = "\u{1b}[2J\r\n\u{9b}\u{202e}";
    let graph = build(|graph| {
        let units: Vec<u16> = HOSTILE.encode_utf16().chain([0xd800]).collect();
        let items = [
            graph.text(HOSTILE)?,
            graph.utf16(&units)?,
            graph.bytes(HOSTILE.as_bytes())?,
            graph.variant(HOSTILE, 0, HOSTILE, Some('\u{1b}'.into()))?,
            graph.record(HOSTILE, [(HOSTILE, Value::Char16(0x1b))])?,
        ];
        graph.list(items)
    });
    let shown = graph.to_string();
    assert!(shown.bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{shown:?}");
    assert_eq!(shown.matches("[2J").count(), 7);
}

#[test]
fn the_alternate_form_breaks_lines_and_a_precision_cuts() {
    let graph = from_json(r#"{"é": [1, 2], "b": {}}"#);
    assert_eq!(format!("{graph:#}"), "{\n  \"é\": [1i64, 2i64],\n  \"b\": {}\n}");
    assert_eq!(format!("{graph:.3}"), "{\"é…");
}

#[test]
fn a_long_name_on_many_nodes_does_not_multiply_the_output() {
    let name = "n".repeat(10_000);
    let graph = build(|graph| {
        let nodes = (0..1000).map(|_| graph.newtype(&name, None)).collect::<Result<Vec<_>, _>>()?;
        graph.list(nodes)
    });
    assert!(graph.to_string().len() < 200 * 1000);
}

//! A finding as a JUnit test. The file holds the very code that ran the case, so it needs only Flink and the job.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::json;
use truecopy_harness::Finding;
use truecopy_harness::text::printable;

use super::case::{Case, Job, name_of};
use crate::flink::CONTRACT;

const LINE: usize = 100;

/// For a string or a comment. Java reads `\u` before anything else, so a backslash is doubled even in a comment.
fn escaped(text: &str) -> String {
    let unit = |unit: u16| match u8::try_from(unit).map(char::from) {
        Ok(mark @ ('\\' | '"')) => format!("\\{mark}"),
        Ok(plain @ ' '..='~') => plain.to_string(),
        Ok(control @ '\0'..='\x1f') => format!("\\{:03o}", u32::from(control)),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(unit).collect()
}

fn capitalised(name: &str) -> String {
    let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}

/// The name of its class, and its source.
pub(super) fn test(case: &Case, finding: &Finding) -> (String, String) {
    let json = json!(Case {
        job: Job { class_path: Vec::new(), flink_jar: None, ..case.job.clone() },
        ..case.clone()
    })
    .to_string();
    let subject = capitalised(case.subject.name().rsplit(['.', '$']).next().unwrap_or_default());
    let subject = subject.trim_start_matches(|it: char| it.is_ascii_digit());
    let class = format!("{subject:.80}{}Test", capitalised(&name_of(case.check)));
    let (mut imports, mut support) = (BTreeSet::from(["import org.junit.jupiter.api.Test;"]), String::new());
    for line in CONTRACT.iter().flat_map(|(_, source)| source.lines().skip(1)) {
        if line.starts_with("import ") {
            imports.insert(line);
        } else if !(line.is_empty() && support.ends_with("\n\n")) {
            // A file has one public class.
            support.extend([line.strip_prefix("public ").unwrap_or(line), "\n"]);
        }
    }
    let imports = Vec::from_iter(imports).join("\n");
    let mut source =
        format!("package truecopy.finding_{:08x};\n\n{imports}\n\n", crc32fast::hash(json.as_bytes()));
    let heading = [format!("{}: {}", case.subject.name(), case.check.about()), finding.message().to_owned()];
    for line in heading.into_iter().chain(case.lines()) {
        let _ = writeln!(source, "// {}", escaped(&printable(&line)).replace("\\\"", "\""));
    }
    let characters = Vec::from_iter(json.chars());
    let pieces = characters
        .chunks(LINE)
        .map(|piece| format!(",\n                \"{}\"", escaped(&String::from_iter(piece))));
    let _ = write!(
        source,
        "public class {class} {{\n    @Test\n    public void keepsTheContract() throws Throwable {{\n        \
         Trial.test(String.join(\"\"{}));\n    }}\n}}\n\n// The rest runs the case, and is the same in every test.\n{support}",
        String::from_iter(pieces)
    );
    (class, source)
}

#[test]
fn text_cannot_end_a_string_or_a_comment() {
    assert_eq!(escaped("\"\\u000a\n\r€😀"), r#"\"\\u000a\012\015\u20ac\ud83d\ude00"#);
}

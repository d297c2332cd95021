//! `truecopy audit`.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::{Run, checkout, command, read_json, truecopy};

static REPORT: LazyLock<Value> = LazyLock::new(|| truecopy(checkout(), "audit --json").exits(1).json());

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn audit_of(format: &str) -> &'static Value {
    list(&REPORT["formats"]).iter().find(|audit| audit["format"] == format).unwrap()
}

#[test]
fn generation_alone_finds_the_well_known_losses() {
    let expected = [
        ("serde_json", "changed", "nested-option", "Some("),
        ("ciborium", "changed", "nested-option", "Some("),
        ("rmp-serde", "changed", "nested-option", "Some("),
        ("serde_json", "changed", "float", "`float_roundtrip` feature mends"),
        ("serde_json", "changed", "non-finite", "NAN"),
        ("serde_json", "unreadable", "non-finite", "invalid type: null"),
        ("serde_json", "refused", "compound-key", "key must be a string"),
        ("serde_json", "refused", "optional-key", "key must be a string"),
        ("serde_json", "unreadable", "internally-tagged", "invalid type: string"),
        ("rmp-serde", "unreadable", "adjacently-tagged", "expected struct variant"),
        ("bincode", "unreadable", "untagged", "AnyNotSupported"),
        ("bincode", "unreadable", "adjacently-tagged", "IdentifierNotSupported"),
        ("postcard", "unreadable", "internally-tagged", "will never implement"),
        ("postcard", "refused", "flatten", "length of a sequence must be known"),
        ("rmp-serde", "changed", "skipped-field", "skip_serializing_if"),
        ("ciborium", "unreadable", "long", "deserialize_str"),
        ("ciborium", "accepted", "trailing-bytes", "is_err"),
        ("bincode", "aborted", "length-prefix", "memory allocation of"),
        ("bincode", "aborted", "deep-nesting", "overflowed its stack"),
        ("postcard", "aborted", "deep-nesting", "overflowed its stack"),
    ];
    for (format, harm, feature, words) in expected {
        let mut findings = list(&audit_of(format)["findings"]).iter();
        let finding = findings.find(|finding| finding["harm"] == harm && finding["feature"] == feature);
        assert!(
            finding.is_some_and(|found| found.to_string().contains(words)),
            "{format} {harm} {feature}: {finding:?}"
        );
    }
}

#[test]
fn serdes_own_losses_are_listed_by_cause_and_held_against_no_format() {
    let caveat = |format: &str, cause: &str| {
        let caveats = list(&audit_of(format)["caveats"]).iter().filter(|caveat| caveat["cause"] == cause);
        String::from_iter(caveats.map(Value::to_string))
    };
    let expected = [
        ("integer-width", "Untagged::Other(0"),
        ("float-cast", "Untagged::Newtype(0.0_f"),
        ("alike-text", "char"),
        ("alike-text", "ByteBuf"),
        ("first-variant", "Untagged::"),
        ("integer-128", "128"),
        ("flattened-option", "inner: None"),
        ("shared-key", "Internal::Newtype(Internal2::Unit)"),
        ("buffered-key", "BTreeMap<"),
        ("not-a-map", "can only flatten"),
        ("shifted-field", "skip_serializing_if"),
    ];
    for (cause, words) in expected {
        assert!(caveat("truecopy", cause).contains(words), "{cause}: {}", caveat("truecopy", cause));
    }
    for format in ["serde_json", "ciborium", "rmp-serde"] {
        assert!(!caveat(format, "integer-width").is_empty(), "{format}");
    }
    assert!(caveat("ciborium", "human-readable").contains("Ipv4Addr"));
    assert_eq!(caveat("serde_json", "human-readable"), "");
    // It cannot read an untagged enum at all, which is its own finding.
    assert_eq!(caveat("postcard", "integer-128"), "");
    let run = truecopy(checkout(), "audit truecopy").exits(0).says("changed by serde: integer-width");
    assert!(!run.out.contains("no findings"), "{}", run.out);
}

#[test]
fn each_format_declares_just_what_it_loses_and_truecopy_loses_nothing() {
    let lock = fs::read_to_string(checkout().join("Cargo.lock")).unwrap();
    for audit in list(&REPORT["formats"]) {
        let (name, version) = (text(&audit["format"]), text(&audit["version"]));
        assert!(lock.contains(&format!("name = {name:?}\nversion = {version:?}")), "{name} {version}");
        assert_eq!(list(&audit["stale"]), [Value::Null; 0], "{name}");
        list(&audit["findings"])
            .iter()
            .for_each(|finding| assert_eq!(finding["declared"], true, "{name}: {finding}"));
    }
    assert_eq!(list(&audit_of("truecopy")["findings"]), [Value::Null; 0]);
}

#[test]
fn every_example_is_saved_and_fails_again_in_the_same_way() {
    let findings = list(&REPORT["formats"])
        .iter()
        .flat_map(|audit| list(&audit["findings"]).iter().chain(list(&audit["caveats"])));
    let paths = Vec::from_iter(
        findings.flat_map(|finding| list(&finding["examples"])).map(|example| text(&example["path"])),
    );
    assert!(paths.len() > 100, "{}", paths.len());
    for path in paths {
        // Outside the checkout, where no time goes on comparing its sources.
        let (path, elsewhere) = (checkout().join(path), std::env::temp_dir());
        let (saved, again) =
            (read_json(&path), Run::of(command(elsewhere, "replay --json").arg(&path)).exits(1).json());
        for field in ["oracle", "kind", "value", "came_back"] {
            assert_eq!(again["finding"][field], saved["finding"][field], "{field} of {}", path.display());
        }
    }
}

#[test]
fn several_formats_give_a_matrix_and_one_gives_its_tests() {
    let matrix = truecopy(checkout(), "audit postcard ciborium --seed 2").exits(1).notes("2/2 postcard").out;
    let row = |name: &str| {
        matrix
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>())
            .find(|row| row.first() == Some(&name))
    };
    assert_eq!(row("ciborium").unwrap(), ["ciborium", "postcard"]);
    assert_eq!(row("deep-nesting").unwrap(), ["deep-nesting", "ok", "aborted"]);
    truecopy(checkout(), "audit postcard --seed 2")
        .exits(1)
        .says("(seed 2)")
        .says("postcard::from_bytes(bytes)");
    truecopy(checkout(), "audit yaml").exits(2).notes("serde_json");
}

/// Adds every example's test to `source`. Gives the name of each, what its output must hold, and whether
/// it asks for a cap on memory.
fn reproducers(source: &mut String) -> Vec<(String, String, bool)> {
    let mut tests = Vec::new();
    for audit in list(&REPORT["formats"]) {
        for finding in list(&audit["findings"]).iter().chain(list(&audit["caveats"])) {
            for example in list(&finding["examples"]) {
                let (module, harm) = (format!("example_{}", tests.len()), text(&finding["harm"]));
                *source += &format!("mod {module} {{\n{}}}\n", text(&example["test"]));
                let message = text(&example["message"]);
                let words = match harm {
                    "aborted" => message.trim_start_matches("a thread ").to_owned(),
                    "panicked" => message.rsplit_once(", at ").unwrap().0.to_owned(),
                    "changed" => "failed: changed".to_owned(),
                    "accepted" => "\naccepted\n".to_owned(),
                    _ => format!("\n{harm}: {}", message.trim_end_matches("...")),
                };
                tests.push((
                    format!("{module}::"),
                    words,
                    text(&example["test"]).contains("ulimit -v 1000000"),
                ));
            }
        }
    }
    tests
}

#[test]
#[ignore = "compiles a crate"]
fn slowly_every_pasted_test_compiles_and_fails_as_its_finding_says() {
    let folder = checkout().join("target/reproducers");
    let mut source = "#![deny(warnings)]\n".to_owned();
    let tests = reproducers(&mut source);
    assert!(tests.len() > 30, "{}", tests.len());
    let manifest = format!(
        r#"[package]
name = "reproducers"
edition = "2021"
[workspace]
[profile.dev]
debug = false
[dependencies]
bincode = {{ version = "2", default-features = false, features = ["std", "serde"] }}
ciborium = "*"
postcard = {{ version = "*", default-features = false, features = ["use-std"] }}
rmp-serde = "*"
serde = {{ version = "*", features = ["derive"] }}
serde_bytes = "*"
serde_json = "*"
truecopy = {{ path = {:?} }}
"#,
        checkout().join("codec")
    );
    fs::create_dir_all(folder.join("src")).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.join("src/lib.rs"), source).unwrap();
    // Our lock file chooses the versions that were audited.
    fs::copy(checkout().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(&folder).args([
        "test",
        "--offline",
        "--lib",
        "--no-run",
        "--message-format=json-render-diagnostics",
    ]);
    let built = Run::of(&mut cargo).exits(0).out;
    let executable =
        |line| serde_json::from_str::<Value>(line).unwrap()["executable"].as_str().map(str::to_owned);
    let program = built.lines().find_map(executable).unwrap();

    let wrong: Vec<_> = tests
        .iter()
        .filter_map(|(name, words, is_capped)| {
            let script = if *is_capped { r#"ulimit -v 1000000; exec "$@""# } else { r#"exec "$@""# };
            let run = Run::of(Command::new("sh").current_dir(&folder).args([
                "-c",
                script,
                "sh",
                &program,
                name,
                "--nocapture",
            ]));
            let is_as_stated = run.code != 0 && run.err.contains(words);
            (!is_as_stated).then(|| format!("{name} should say {words:?}:\n{}", run.err))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_page_of_findings_lists_what_is_found_today() {
    let page = fs::read_to_string(checkout().join("docs/findings.md")).unwrap();
    for audit in list(&REPORT["formats"]) {
        let heading = format!("\n## {} {}\n", text(&audit["format"]), text(&audit["version"]));
        let section = page.split_once(&heading).unwrap_or_else(|| panic!("no section {heading}")).1;
        let rows =
            section.lines().take_while(|line| !line.starts_with("## ")).filter(|line| line.contains(" | `"));
        let listed: Vec<_> = rows.map(|row| row.split(" | ").take(2).collect::<Vec<_>>().join(" ")).collect();
        let row = |finding: &Value| format!("| {} {}", text(&finding["harm"]), text(&finding["feature"]));
        assert_eq!(listed, list(&audit["findings"]).iter().map(row).collect::<Vec<_>>(), "{heading}");
    }
}

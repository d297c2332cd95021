//! `truecopy report`, and the results that the other commands save for it.

mod browser;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{Run, checkout, command, read_json};

const HOSTILE: &str = "</code></style></title><img src=//example.invalid/x id=injected>\"'\u{202e}\u{1b}[31m";

/// With results in their usual place.
fn truecopy(folder: impl AsRef<Path>, arguments: &str) -> Run {
    Run::of(command(folder, arguments).env_remove("TRUECOPY_RESULTS"))
}

fn page(folder: impl AsRef<Path>) -> String {
    truecopy(&folder, "report -o -").exits(0).out
}

fn saved(folder: &TempDir, job: &str) -> Vec<PathBuf> {
    let files =
        fs::read_dir(folder.path().join("truecopy-results")).unwrap().map(|file| file.unwrap().path());
    files.filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with(job)).collect()
}

/// A folder with results for every part of the page, after `edit` has seen each value in them with its key.
fn every_part(edit: fn(&str, &mut Value)) -> TempDir {
    fn visit(key: &str, value: &mut Value, edit: fn(&str, &mut Value)) {
        match value {
            Value::Object(fields) => fields.iter_mut().for_each(|(key, value)| visit(key, value, edit)),
            Value::Array(items) => items.iter_mut().for_each(|item| visit(key, item, edit)),
            _ => edit(key, value),
        }
    }
    let folder = tempdir().unwrap();
    let results = folder.path().join("truecopy-results");
    fs::create_dir(&results).unwrap();
    for file in fs::read_dir(checkout().join("cli/tests/golden/0.1/results")).unwrap().map(Result::unwrap) {
        let mut document = read_json(&file.path());
        ["origin", "result"].iter().for_each(|part| visit(part, &mut document[part], edit));
        fs::write(results.join(file.file_name()), document.to_string()).unwrap();
    }
    folder
}

/// Every string that is not a date, base64, or one of a fixed vocabulary.
fn make_hostile(key: &str, value: &mut Value) {
    let is_fixed =
        ["harm", "feature", "oracle", "kind", "check", "engine", "sanitizer", "date"].contains(&key);
    if let Value::String(text) = value
        && !is_fixed
        && !(key == "input" && base64_simd::STANDARD.check(text.as_bytes()).is_ok())
    {
        text.insert_str(0, HOSTILE);
    }
}

#[test]
fn with_no_results_every_part_says_how_to_run_it() {
    let folder = tempdir().unwrap();
    let contents = truecopy(&folder, "report -o out/page.html --json").exits(0).json();
    assert_eq!(contents["shown"], json!([]));
    let page = fs::read_to_string(folder.path().join("out/page.html")).unwrap();
    for part in contents["not_run"].as_array().unwrap() {
        let command = part["command"].as_str().unwrap();
        assert!(page.contains(&format!("Not run. To fill this in: <code>{command}</code>")), "{command}");
    }
    assert_eq!(page.matches("Not run. ").count(), 7);
}

#[test]
fn what_the_commands_found_is_on_the_page_with_its_origin() {
    let folder = tempdir().unwrap();
    truecopy(&folder, "bench --dataset record --contender envelope-*,serde_json-plain --time 0.1").exits(0);
    truecopy(&folder, "score untyped-json --trials 2").exits(0);
    truecopy(&folder, "audit postcard").exits(1);
    truecopy(&folder, "hunt --defect shared-codec --seed 1 --time 60 --timeout 60").exits(1);
    let page = page(&folder);
    for words in [
        "envelope-cbor",
        "lossy",
        "1 of 1 found",
        "aborted: deep-nesting",
        "Not run: serde_json, ciborium, bincode, rmp-serde, truecopy",
        "with the planted defect shared-codec",
        "interrupted at point",
        &format!("truecopy {}, on ", env!("CARGO_PKG_VERSION")),
        std::env::consts::ARCH,
    ] {
        assert!(page.contains(words), "{words:?} is not in:\n{page}");
    }
    assert_eq!(page.matches("Not run. ").count(), 3);
}

#[test]
fn a_run_replaces_only_what_it_covers() {
    let folder = tempdir().unwrap();
    for arguments in
        ["untyped-json shallow-copy --trials 3", "untyped-json --trials 1", "untyped-json --trials 2"]
    {
        truecopy(&folder, &format!("score {arguments}")).exits(0);
    }
    let page = page(&folder);
    let rows = ["1/1", "2/2", "3/3"].map(|tally| page.matches(&format!(">{tally}</td>")).count());
    assert_eq!((rows, saved(&folder, "score").len()), ([0, 1, 1], 2));
    assert!(page.contains("untyped-json: 20") && page.contains("shallow-copy: 20"), "each has its own date");
}

#[test]
fn a_saved_string_stays_text() {
    let page = page(every_part(make_hostile));
    assert!(page.matches("&lt;img src=").count() > 100);
    assert!(!page.contains("<img") && !page.contains(['\u{202e}', '\u{1b}']));
}

#[test]
fn absurd_numbers_are_shown_and_do_no_harm() {
    let edits: [fn(&str, &mut Value); 2] = [
        |_, value| *value = if value.is_number() { json!(0) } else { value.take() },
        |key, value| {
            if value.is_number() && !["trials", "found", "seed", "version"].contains(&key) {
                *value = json!(u64::MAX);
            }
        },
    ];
    for edit in edits {
        let page = page(every_part(edit));
        assert!(!page.contains("Not run. ") && !page.contains("width:NaN") && !page.contains("width:inf"));
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_the_rest_are_shown() {
    let folder = every_part(|_, _| ());
    let (whole, file) = (page(&folder), saved(&folder, "coverage").remove(0));
    let json = fs::read_to_string(&file).unwrap();
    let utf16 = Vec::from_iter(format!("\u{feff}{json}\r\n").encode_utf16().flat_map(u16::to_le_bytes));
    fs::write(&file, utf16).unwrap();
    assert_eq!(page(&folder), whole);

    let later = json.replace(r#""version":1"#, r#""version":2"#);
    let local = json.replacen(r#"Z""#, r#"+05:30""#, 1);
    for (contents, reason) in [
        (&json[..json.len() / 2], "damaged: EOF"),
        (&later, "version 2"),
        (&local, "not in UTC"),
        ("", "damaged"),
    ] {
        fs::write(&file, contents).unwrap();
        truecopy(&folder, "report -o -")
            .exits(1)
            .notes("coverage-")
            .notes(reason)
            .says(reason)
            .says("envelope-json");
    }
}

#[test]
fn what_cannot_be_written_is_named() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("file"), "").unwrap();
    truecopy(&folder, "report -o file/page.html").exits(2).notes("cannot write file/page.html");
    truecopy(&folder, "report -o page.html --results resutls").exits(2).notes("there is no folder resutls");
    truecopy(&folder, "report -o page.html --results file").exits(2).notes("cannot list file");
    truecopy(&folder, "score untyped-json --trials 1 --results file")
        .exits(0)
        .notes("cannot save the results in file");
}

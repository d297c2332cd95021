//! What `replay` takes, and what it refuses.

use std::fs::{self, File};

use serde_json::{Value, json};
use tempfile::tempdir;
use truecopy_suite::{Defect, reference};

use crate::{Run, command, read_json, regression, truecopy};

const DEFECT: &str = "untyped-json";

fn saved() -> Value {
    let mut saved = read_json(&regression(Defect::named(DEFECT).unwrap()));
    saved["needs_fuzz_build"] = Value::Null;
    saved
}

/// The file has no extension, so only its content can tell what it is.
fn replay(content: impl AsRef<[u8]>, options: &str) -> Run {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("file"), content).unwrap();
    truecopy(&folder, &format!("replay {} file {options}", Defect::named(DEFECT).unwrap().target().name()))
}

#[test]
fn a_finding_its_case_and_its_input_all_fail_with_the_defect_only() {
    let saved = saved();
    let input = base64_simd::STANDARD.decode_to_vec(saved["input"].as_str().unwrap()).unwrap();
    for content in [saved.to_string().into_bytes(), saved["case"].to_string().into_bytes(), input] {
        replay(&content, "--defect untyped-json").exits(1).says("A finding in");
        replay(&content, "").exits(0).says("on the clean codec");
    }
    replay(saved.to_string(), "").notes("found with --defect untyped-json");
}

#[test]
fn a_finding_reads_the_same_however_an_editor_saved_it() {
    let clean = format!("{:#}\n", saved());
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = replay(clean, "--defect untyped-json").exits(1).says("A finding in").out;
    for content in [windows.into_bytes(), utf16] {
        assert_eq!(replay(content, "--defect untyped-json").out, expected);
    }
}

#[test]
fn a_damaged_finding_is_refused_and_not_run_as_raw_bytes() {
    let whole = fs::read_to_string(regression(Defect::named(DEFECT).unwrap())).unwrap();
    let with = |pointer, value| {
        let mut saved = saved();
        *saved.pointer_mut(pointer).unwrap() = value;
        saved.to_string()
    };
    for (content, reason) in [
        (whole[..whole.len() / 2].to_owned(), "damaged JSON"),
        (whole[1..].to_owned(), "damaged JSON"),
        (with("/version", json!(2)), "version 2"),
        (with("/input", json!("?")), "not base64"),
        (whole.replace("\"input\"", "\"lost\""), "missing field `input`"),
        (with("/case/target", json!("decode")), "for the target \"decode\""),
        (with("/case/version", json!(99)), "99"),
        (with("/case/body", json!("\u{1b}[31m")), "is refused"),
    ] {
        let run = replay(&content, "").exits(1).notes(reason);
        assert_eq!(run.out, "");
        assert!(!run.err.contains('\u{1b}'));
        replay(&content, "--raw").exits(0);
    }
}

#[test]
fn a_pass_with_another_targets_defect_is_an_error() {
    replay(saved().to_string(), "--defect shared-codec").exits(2).notes("its target is concurrent_duplicate");
}

#[test]
fn a_finding_passes_only_if_its_whole_input_does_too() {
    let mut saved = saved();
    saved["case"] = json!(Defect::named(DEFECT).unwrap().target().runner(reference).case(&[]));
    replay(saved["case"].to_string(), "--defect untyped-json").exits(0);
    replay(saved.to_string(), "--defect untyped-json").exits(1).says("A finding in");
}

#[test]
fn what_only_a_fuzz_binary_showed_does_not_pass_without_one() {
    let mut saved = saved();
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("found.json"), saved.to_string()).unwrap();
    fs::write(folder.path().join("found.input"), "").unwrap();
    truecopy(&folder, "replay type_fidelity found.json").exits(2).notes("only a fuzz binary showed");
    saved["needs_fuzz_build"] = json!(true);
    replay(saved.to_string(), "").exits(2).notes("only a fuzz binary showed");
}

#[test]
fn standard_input_is_read_and_a_missing_file_is_named() {
    let (folder, defect) = (tempdir().unwrap(), Defect::named(DEFECT).unwrap());
    let mut piped = command(&folder, &format!("replay {} - --defect {DEFECT}", defect.target().name()));
    Run::of(piped.stdin(File::open(regression(defect)).unwrap())).exits(1).says("A finding in");
    truecopy(&folder, "replay decode absent").exits(2).notes("cannot read absent");
}

#[test]
fn only_a_raw_input_needs_its_target() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("found"), saved().to_string()).unwrap();
    fs::write(folder.path().join("raw"), "x").unwrap();
    truecopy(&folder, "replay found --defect untyped-json").exits(1).says("A finding in type_fidelity");
    truecopy(&folder, "replay type_fidelity --defect untyped-json found").exits(1).says("A finding in");
    truecopy(&folder, "replay raw --subject postcard").exits(0).says("Passed in postcard");
    truecopy(&folder, "replay found --subject postcard").exits(1).notes("not for the subject postcard");
    truecopy(&folder, "replay raw").exits(2).notes("names no target");
    truecopy(&folder, "replay rountrip raw").exits(2).notes("roundtrip");
}

#[test]
fn a_finding_in_utf16_with_no_mark_is_refused_for_that() {
    let unmarked = Vec::from_iter(saved().to_string().encode_utf16().flat_map(u16::to_le_bytes));
    replay(unmarked, "").exits(1).notes("no byte-order mark");
}

/// The harness's tests have the other side, in a real test program.
#[cfg(unix)]
#[test]
fn a_users_finding_goes_to_their_test_and_only_a_tests_name_reaches_cargo() {
    let folder = tempdir().unwrap();
    crate::nightly::script(&folder.path().join("bin/cargo"), r#"echo "$*" > asked"#);
    let replay = |test: &str| {
        let mut saved = saved();
        (saved["test"], saved["case"]["target"], saved["case"]["subject"]) =
            (test.into(), "audit".into(), "Mine".into());
        fs::write(folder.path().join("found.json"), saved.to_string()).unwrap();
        Run::of(command(&folder, "replay found.json").env("PATH", folder.path().join("bin"))).exits(2)
    };
    for name in ["main", "--logfile=x", "a b"] {
        replay(name).notes("Put the command that runs it after --");
        assert!(!folder.path().join("asked").exists());
    }
    replay("format::audit").notes("did not replay the case on Mine");
    assert!(fs::read_to_string(folder.path().join("asked")).unwrap().contains("-- format::audit --exact"));
}

#[cfg(target_os = "linux")]
#[test]
fn what_a_subject_starts_ends_when_the_command_is_killed() {
    use std::io::{BufRead, BufReader, Read};

    let (folder, mut saved) = (tempdir().unwrap(), saved());
    (saved["case"]["target"], saved["case"]["subject"]) = ("audit".into(), "Mine".into());
    fs::write(folder.path().join("found.json"), saved.to_string()).unwrap();
    Run::of(std::process::Command::new("mkfifo").arg(folder.path().join("pipe"))).exits(0);
    let mut replay = command(&folder, "replay found.json -- sh -c");
    let mut replay = replay
        .arg("(echo started; sleep 60; echo survived) > pipe; true")
        .env("TMPDIR", folder.path())
        .spawn()
        .unwrap();
    let (mut pipe, mut said) =
        (BufReader::new(File::open(folder.path().join("pipe")).unwrap()), String::new());
    pipe.read_line(&mut said).unwrap();
    replay.kill().and_then(|()| replay.wait()).unwrap();
    pipe.read_to_string(&mut said).unwrap();
    assert_eq!(said, "started\n");
}

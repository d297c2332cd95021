//! Modes, links, pipes and terminals.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use serde_json::json;

use super::{Folder, HOSTILE, assert_harmless};
use crate::{Run, command};

#[test]
fn an_existing_file_keeps_its_mode_and_a_link_stays_a_link() {
    let folder = Folder::new().with("in", "[ 1 ]").with("old", "");
    fs::set_permissions(folder.path("old"), Permissions::from_mode(0o640)).unwrap();
    for (link, target) in [("link", "old"), ("dangling", "new")] {
        symlink(target, folder.path(link)).unwrap();
        folder.run(&format!("convert in --to json -o {link}")).exits(0);
        assert!(folder.path(link).is_symlink());
        assert_eq!(folder.read(target), b"[1]\n");
    }
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("old"), mode("new")), (0o640, mode("in")));
}

#[test]
fn dev_stdout_is_written_to_and_not_replaced() {
    let folder = Folder::new().with("in", "[1]").with("log", "earlier\n");
    let log = OpenOptions::new().append(true).open(folder.path("log")).unwrap();
    Run::of(command(&folder.0, "convert in --to json -o /dev/stdout").stdout(log)).exits(0);
    assert_eq!(folder.read("log"), b"earlier\n[1]\n");
    folder.run("convert in --to json -o /dev/full").exits(2).notes("cannot write /dev/full: No space");
}

#[test]
fn a_closed_pipe_ends_each_command_quietly() {
    let folder = Folder::new().with("in", "[1]").with("other", "[2]");
    for (arguments, code) in
        [("inspect in", 0), ("inspect in --dot", 0), ("convert in --to json", 0), ("diff in other", 1)]
    {
        let (_, writer) = std::io::pipe().unwrap();
        assert_eq!(Run::of(command(&folder.0, arguments).stdout(writer)).exits(code).err, "");
    }
}

#[test]
fn a_journal_is_converted_before_it_ends() {
    let folder = Folder::new();
    let mut convert = command(&folder.0, "convert - --to json");
    let mut child = convert.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, line) = (child.stdin.take().unwrap(), format!("\"{}\"\n", "x".repeat(1000)));
    input.write_all(line.repeat(80).as_bytes()).unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), line.trim());
    drop(input);
    assert_eq!(lines.count(), 79);
    assert!(child.wait().unwrap().success());
}

/// Both ends of a new pseudo-terminal, which the standard library cannot make.
#[allow(unsafe_code)]
fn terminal() -> (File, File) {
    let screen = OpenOptions::new().read(true).write(true).open("/dev/ptmx").unwrap();
    // SAFETY: both calls take an open descriptor and no pointer, and the second gives one that nothing else owns.
    let terminal = unsafe {
        assert_eq!(libc::unlockpt(screen.as_raw_fd()), 0);
        let peer = libc::ioctl(
            screen.as_raw_fd(),
            libc::TIOCGPTPEER,
            libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC,
        );
        assert!(peer >= 0);
        File::from_raw_fd(peer)
    };
    (screen, terminal)
}

/// The exit status, and all that the command sent to its terminal.
fn on_a_terminal(folder: &Folder, arguments: &str) -> (Option<i32>, String) {
    let (mut screen, terminal) = terminal();
    let out = terminal.try_clone().unwrap();
    let mut child =
        command(&folder.0, arguments).env("TERM", "xterm").stdout(out).stderr(terminal).spawn().unwrap();
    let mut shown = Vec::new();
    // Linux reports the closing of the other end as an error.
    screen.read_to_end(&mut shown).unwrap_err();
    (child.wait().unwrap().code(), String::from_utf8(shown).unwrap().replace("\r\n", "\n"))
}

#[test]
fn a_large_file_has_a_progress_bar_on_a_terminal_and_none_elsewhere() {
    let folder = Folder::new().with("in", json!(vec!["x".repeat(1024); 2048]).to_string());
    let (code, shown) = on_a_terminal(&folder, "convert in --to cbor -o out");
    assert!(code == Some(0) && shown.contains(" of 2.01 MiB read"), "{shown:?}");
    assert_eq!(folder.run("convert in --to cbor -o out").exits(0).err, "");
}

#[test]
fn a_terminal_gets_no_binary_and_json_that_means_the_same() {
    let folder = Folder::new().with("in", json!([HOSTILE]).to_string());
    let (code, shown) = on_a_terminal(&folder, "convert in --to cbor");
    assert!(code == Some(2) && shown.contains("name a file with -o"), "{shown:?}");
    for arguments in ["convert in --to json", "convert in --to json -o /dev/stdout"] {
        let (_, shown) = on_a_terminal(&folder, arguments);
        assert_harmless(&shown);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&shown).unwrap(), json!([HOSTILE]));
    }
}

#[test]
fn an_endless_input_is_refused_within_a_cap_on_memory() {
    let folder = Folder::new().with("list.cbor", b"\x80").with("two", "1\n2\n");
    let wide = format!("yes '[{}0]'", "0,".repeat(500));
    for (source, arguments) in [
        (&*wide, "convert - --to kryo -o out"),
        (&wide, "convert - --to cbor -o out"),
        (&wide, "convert - --to envelope-bincode -o out"),
        (&wide, "diff - list.cbor"),
        ("yes '[]'", "diff - two --all"),
        ("cat /dev/zero", "inspect -"),
        ("cat /dev/zero | tr '\\0' 7", "inspect -"),
        (
            "{ echo [; yes 0, | head -200000; echo 18446744073709551615]; }",
            "convert - --to kryo --lossy -o out",
        ),
        ("yes 00", "inspect --hex -"),
        (
            "{ echo [; seq -s, 400000; echo ]; } >a.json; { echo [; seq -s, 2 400000; echo ]; }",
            "diff a.json -",
        ),
    ] {
        let script = format!("ulimit -d 100000; {source} | \"$0\" {arguments}");
        let mut shell = std::process::Command::new("sh");
        shell.current_dir(&folder.0).args(["-c", &script, env!("CARGO_BIN_EXE_truecopy")]);
        Run::of(&mut shell).exits(1).notes("more than the limit of");
        assert!(!folder.path("out").exists());
    }
}

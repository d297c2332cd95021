//! Accepting losses, adapters that cannot be used, and a driver of the user's own.

use std::fs;

use super::{Project, headlines, losses};
use crate::{Run, checkout, command, truecopy};

#[test]
#[ignore = "needs Python"]
fn an_accepted_loss_passes_and_a_new_one_still_fails() {
    let source = r#"
import json, os
examples = [[(1,), 1.5]]
def encode(value): return json.dumps(value)
def decode(data): return json.loads(data, parse_float=str if os.environ["FAULTS"] else float)
"#;
    // The adapter's name is that of a module which it imports.
    let project = Project::with("json.py", source);
    let known = project.folder.path().join("json.py.known");
    project.audit("", "--only-own").exits(1).says("tuple becomes list").says("add --accept");
    assert!(!known.exists());
    project.audit("", "--only-own --accept").exits(0).says("Losses added to json.py.known: 1.");
    let edited =
        fs::read_to_string(&known).unwrap().replace('\n', "\r\n") + "# a reason\r\nset becomes list | set";
    fs::write(&known, &edited).unwrap();
    project
        .audit("", "--only-own --seed 7")
        .exits(0)
        .says("0 new findings; 1 known")
        .says("no longer seen: set becomes list");

    let report = project.audit("text", "--only-own --json").exits(1).json();
    let new = Vec::from_iter(headlines(&report).into_iter().filter(|example| example["known"] == false));
    assert!(
        matches!(new[..], [only] if only["title"] == "float becomes str" && project.passes(only, "")),
        "{report}"
    );
    project.audit("text", "--only-own --accept").exits(0);
    assert!(fs::read_to_string(&known).unwrap().starts_with(&(edited + "\r\nfloat becomes str")));
    project.audit("", "--known missing").exits(2).notes("cannot read missing");
}

#[test]
#[ignore = "needs Python and Node"]
fn an_adapter_that_cannot_be_tested_exits_2_and_says_why() {
    for (name, source, reason) in [
        ("a.py", "import missing", "ModuleNotFoundError: No module named 'missing'"),
        ("a.py", "def encode(:", "SyntaxError"),
        ("a.py", "import sys; sys.exit('needs a key')", "needs a key"),
        ("a.py", "encode = input()", "EOFError"),
        ("a.py", "encode = repr", "no function named decode"),
        ("a.py", "encode = decode = repr; examples = 1", "`examples` must be a list"),
        ("a.py", "encode = decode = repr; models = [int]", "not a dataclass"),
        (
            "a.py",
            "decode = repr\ndef encode(value): return oops",
            "every value was refused, as with NameError",
        ),
        ("a.mjs", "import 'missing';", "Cannot find package 'missing'"),
        ("a.mjs", "export const encode = (;", "a.mjs:1"),
    ] {
        Project::with(name, source).audit("", "").exits(2).notes(reason);
    }
    Project::with("a.py", "encode = decode = repr").audit("", "--only-own").exits(2).notes("no `examples`");
}

#[test]
fn a_missing_adapter_or_interpreter_exits_2() {
    let project = Project::with("a.py", "");
    truecopy(&project.folder, "audit python b.py").exits(2).notes("cannot read b.py");
    truecopy(&project.folder, "audit python a.py --python ./nothing")
        .exits(2)
        .notes("cannot start ./nothing");
}

#[test]
#[ignore = "needs Python"]
fn one_file_adds_a_language() {
    let source = "import json\nencode = json.dumps\ndecode = lambda data: json.loads(data, parse_int=lambda it: int(float(it[:99])))";
    let project = Project::with("mine.py", source);
    let mut audit = command(&project.folder, "audit driver mine.py --json --time 600 -- python3");
    let report = Run::of(audit.arg(checkout().join("cli/tests/adapters/driver.py"))).exits(1).json();
    assert_eq!(
        losses(&report),
        [
            "int changes | int beyond 53 bits",
            "int becomes str | int as a key | map",
            "an entry is lost | int as a key | map | text as a key | text with a digit"
        ]
    );
    assert!(headlines(&report).into_iter().all(|example| !project.passes(example, "")));
}

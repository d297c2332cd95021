//! Faults in what one call leaves for another, and deaths.

use std::process::Command;

use super::{Project, headlines, losses};
use crate::Run;

fn is_the_only_finding(project: &Project, fault: &str, options: &str, loss: &str) {
    let report = project.audit(fault, &format!("--json {options}")).exits(1).json();
    assert!(
        matches!(losses(&report)[..], [only] if only.starts_with(loss)),
        "{fault}: {:#?}",
        losses(&report)
    );
    let example = headlines(&report)[0];
    assert!(!project.passes(example, fault) && project.passes(example, "locked"), "{example}");
}

#[test]
#[ignore = "needs Python"]
fn what_one_call_leaves_for_another_is_found_and_a_lock_is_no_finding() {
    let project = Project::of("calls.py");
    project.audit("locked", "--only-own").exits(0);
    for (fault, loss) in [
        ("threads", "a sound value goes wrong | two threads"),
        ("failure", "a sound value goes wrong | a call that failed"),
        ("late", "a sound value goes wrong | data that is decoded after a later call"),
        ("stale", "a sound value goes wrong | a value that changed since it was last encoded"),
        ("cached", "a sound value goes wrong | an equal value that was decoded before"),
        ("many", "a sound value goes wrong | another call"),
        ("cut", "data that is cut short is read as another value"),
        ("shallow", "the copy holds an object of its source"),
    ] {
        is_the_only_finding(&project, fault, "--only-own", loss);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_crash_a_hang_and_runaway_memory_are_findings_and_leave_no_child() {
    let project = Project::of("calls.py");
    is_the_only_finding(&project, "crash", "--only-own", "the process crashes");
    is_the_only_finding(&project, "hang", "--only-own --timeout 1", "a call hangs");
    is_the_only_finding(&project, "memory", "--only-own --timeout 20", "a call runs away with memory");
    Run::of(Command::new("pgrep").args(["-f", &format!("^sleep {}", project.mark())])).exits(1);
}

#[test]
#[ignore = "needs Node"]
fn node_s_own_ways_to_die_are_findings() {
    let source = r#"
        export const examples = [[2]];
        const deaths = {
          loop: () => { for (;;); },
          unsettled: () => new Promise(() => {}),
          stray: () => { Promise.reject(new Error("nobody waits")); },
        };
        export async function encode(value) {
          if (value[0] === -1) await deaths[process.env.FAULTS]?.();
          return [value];
        }
        export const decode = (data) => data[0];"#;
    let project = Project::with("mine.mjs", source);
    for (fault, loss) in
        [("loop", "a call hangs"), ("unsettled", "a call hangs"), ("stray", "the process crashes")]
    {
        is_the_only_finding(&project, fault, "--only-own --timeout 1", loss);
    }
}

#[test]
#[ignore = "needs Python and Node"]
fn the_calls_of_an_async_adapter_overlap() {
    let python = r#"
import asyncio, copy, os
examples, last = [[1]], {}
async def encode(value):
    last["value"] = value
    await asyncio.sleep(0)
    return copy.deepcopy(value if os.environ["FAULTS"] == "locked" else last["value"])
def decode(data): return data
"#;
    let node = r#"
        export const examples = [[1]], decode = (data) => data;
        let last;
        export async function encode(value) {
          last = value;
          await null;
          return structuredClone(process.env.FAULTS === "locked" ? value : last);
        }"#;
    for project in [Project::with("mine.py", python), Project::with("mine.mjs", node)] {
        project.audit("locked", "--only-own").exits(0);
        is_the_only_finding(
            &project,
            "shared",
            "--only-own",
            "a sound value goes wrong | two calls in flight",
        );
    }
}

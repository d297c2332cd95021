//! Faults that depend on the value.

use super::{Project, headlines, losses};

/// With all on at once, each fault is one finding, whose script fails for that fault alone.
fn each_is_found(adapter: &'static str, planted: &[(&str, &str)]) {
    let (project, faults) = (Project::of(adapter), Vec::from_iter(planted.iter().map(|(fault, _)| *fault)));
    let report = project.audit(&faults.join(","), "--json").exits(1).json();
    assert_eq!(losses(&report).len(), planted.len(), "{:#?}", losses(&report));
    for (fault, loss) in planted {
        let found = headlines(&report).into_iter().find(|example| example["loss"] == *loss);
        let example = found.unwrap_or_else(|| panic!("{loss:?} is not in {:#?}", losses(&report)));
        let others = Vec::from_iter(faults.iter().copied().filter(|other| other != fault)).join(",");
        assert!(!project.passes(example, &faults.join(",")) && !project.passes(example, fault), "{loss}");
        assert!(project.passes(example, &others), "{loss}");
        // That one is in `decode`.
        assert!(*fault == "marker" || project.passes(example, &format!("{fault},refuse")), "{loss}");
    }
}

#[test]
#[ignore = "needs Python"]
fn each_fault_of_a_python_value_is_one_finding() {
    each_is_found(
        "values.py",
        &[
            ("tuple", "tuple becomes list | tuple"),
            ("zero", "float changes | float that is -0 | tuple"),
            ("micros", "time changes its microsecond | time with microseconds"),
            ("long", "bytes changes | bytes that are long"),
            ("key", "an entry is lost | dict | str as a key | str with `~`"),
            ("split", "one object becomes two | a container | a shared object | set"),
            ("argument", "encode changes its argument | bytearray"),
            ("unreadable", "decode fails with ValueError: no such tag | Decimal that is NaN"),
        ],
    );
}

#[test]
#[ignore = "needs Node"]
fn each_fault_of_a_javascript_value_is_one_finding() {
    each_is_found(
        "values.mjs",
        &[
            ("bigint", "bigint changes | bigint beyond 64 bits | bigint that is negative"),
            ("view", "Int16Array changes | Int16Array over part of a buffer"),
            ("hole", "Array changes its first hole | Array with a hole"),
            ("order", "the order changes | Set out of order"),
            (
                "marker",
                "Object becomes URL | Object | property that the format itself writes | string that the format itself writes",
            ),
            ("merge", "two objects become one | a container | a value that occurs twice | RegExp"),
        ],
    );
}

#[test]
#[ignore = "needs Python and Node"]
fn slowly_with_no_fault_nothing_is_found() {
    for adapter in ["values.py", "values.mjs"] {
        let report = Project::of(adapter).audit("", "--json").exits(0).json();
        assert!(report["cases"].as_u64().unwrap() > 20_000, "{report}");
    }
}

#[test]
#[ignore = "needs Python and Node"]
fn slowly_every_loss_of_the_controls_is_true() {
    let pickle = Project::with("mine.py", "from pickle import dumps as encode, loads as decode");
    let clone = Project::with(
        "mine.cjs",
        "module.exports = { encode: (it) => structuredClone(it), decode: (it) => it };",
    );
    for project in [pickle, clone] {
        let report = project.audit("", "--json").exits(1).json();
        for example in
            report["findings"].as_array().unwrap().iter().flat_map(|it| it["examples"].as_array().unwrap())
        {
            assert!(!project.passes(example, ""), "{example}");
        }
    }
}

#[test]
#[ignore = "needs Python with pydantic"]
fn a_loss_in_a_model_is_shrunk_within_its_type() {
    let project = Project::of("orders.py");
    project.audit("", "--only-own").exits(0);
    for (fault, step) in [
        ("round", "Order(lines=…, weight=0.3333333333333333)"),
        ("unit", "Order(lines=[Line(count=1, unit=Unit.OUNCE)])"),
    ] {
        let report = project.audit(fault, "--only-own --json").exits(1).json();
        let [example] = headlines(&report)[..] else { panic!("{:#?}", losses(&report)) };
        assert_eq!(example["steps"][0], step);
        assert!(!project.passes(example, fault) && project.passes(example, ""));
    }
}

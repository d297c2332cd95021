//! Cargo gives a crate one version and one set of features, so what we ask of a serializer changes the one that is
//! audited. `ci/install-check` builds the harness beside the oldest versions.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};

use crate::{Run, checkout};

fn cargo(arguments: &str) -> Run {
    Run::of(Command::new(env!("CARGO")).current_dir(checkout()).args(arguments.split(' '))).exits(0)
}

/// The dependencies that each of our crates declares, other than for its own tests.
fn declared() -> Vec<(String, Value)> {
    let metadata = cargo("metadata --offline --no-deps --format-version 1").json();
    let of = |package: &Value| {
        let needed = package["dependencies"].as_array().unwrap().iter().filter(|it| it["kind"] != "dev");
        Vec::from_iter(needed.map(|it| (package["name"].as_str().unwrap().to_owned(), it.clone())))
    };
    metadata["packages"].as_array().unwrap().iter().flat_map(of).collect()
}

#[test]
fn the_harness_forces_no_feature_on_a_serializer() {
    let tree =
        cargo("tree --offline --package truecopy-harness --edges normal --prefix none --format {lib}:{f}")
            .out;
    let is_serializer = |line: &&str| {
        ["bincode", "ciborium", "postcard", "rmp", "serde_json", "serde:"]
            .iter()
            .any(|name| line.starts_with(name))
    };
    let features =
        BTreeSet::from_iter(tree.lines().filter(is_serializer).map(|line| line.trim_end_matches(" (*)")));
    let expected = [
        "bincode:",
        "ciborium:",
        // ciborium itself asks for this one.
        "ciborium_io:alloc",
        "ciborium_ll:",
        "serde:alloc,default,derive,serde_derive,std",
        "serde_json:default,std",
    ];
    assert_eq!(features, expected.into());
}

#[test]
fn the_harness_takes_old_versions_of_the_serializers() {
    let oldest = json!({"bincode": "^2.0.0-rc.3", "ciborium": "^0.2.0", "ciborium-ll": "^0.2.0", "serde_json": "^1.0.40", "bincode1": "^1.0", "postcard": "^1.0", "rmp-serde": "^1.0"});
    let mut seen = 0;
    for (_, needed) in declared().iter().filter(|(user, _)| user == "truecopy" || user == "truecopy-harness")
    {
        if let Some(requirement) = oldest.get(needed["rename"].as_str().or(needed["name"].as_str()).unwrap())
        {
            assert_eq!(needed["req"], *requirement, "{}", needed["name"]);
            seen += 1;
        }
    }
    assert_eq!(seen, 10);
}

#[test]
fn the_command_has_the_default_build_of_serde_json() {
    for (user, needed) in declared().iter().filter(|(_, needed)| needed["name"] == "serde_json") {
        assert_eq!(needed["features"], json!([]), "{user}");
    }
    let eleventh = 1.0_f64 / 11.0;
    assert_ne!(serde_json::from_str::<f64>(&eleventh.to_string()).unwrap(), eleventh);
}

//! Samples that are kept in a file, and read by later types.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use truecopy_harness::formats::{Json, Postcard};
use truecopy_harness::{SerdeFormat, TypeCause, audit_stored};

macro_rules! versions {
    ($($version:ident { $($item:item)* })*) => {
        $(mod $version { serde! { $($item)* } })*

        fn audit<F: SerdeFormat>(version: &str, file: &str) {
            match version {
                $(stringify!($version) => audit_stored::<$version::Order, F>(file).assert_no_new_losses(),)*
                "declared" => audit_stored::<renamed::Order, F>(file).removed("Order.note").assert_no_new_losses(),
                _ => unreachable!(),
            }
        }
    };
}

versions! {
    first {
        pub struct Order { id: u64, width: u8, height: u8, note: Option<String>, state: State }
        enum State { Open, Paid { cents: i32 } }
    }
    grown {
        pub struct Order { id: u64, width: u8, height: u8, #[serde(alias = "note")] remark: Option<String>, state: State }
        enum State { Open, Paid { cents: i64 }, Refunded }
    }
    renamed {
        pub struct Order { id: u64, width: u8, height: u8, remark: Option<String>, state: State }
        enum State { Open, Paid { cents: i32 } }
    }
    swapped {
        pub struct Order { id: u64, height: u8, width: u8, note: Option<String>, state: State }
        enum State { Open, Paid { cents: i32 } }
    }
    narrowed {
        pub struct Order { id: u32, width: u8, height: u8, note: Option<String>, state: State }
        enum State { Open, Paid { cents: i32 } }
    }
    inserted {
        pub struct Order { id: u64, width: u8, height: u8, note: Option<String>, state: State }
        enum State { Draft, Open, Paid { cents: i32 } }
    }
}

/// A user's test, as the types change. Each run is this test again, since only a process has an environment of its own.
struct Project(tempfile::TempDir);

impl Project {
    fn new<F: SerdeFormat>() -> Self {
        if let Ok(version) = env::var("VERSION_OF_ORDER") {
            audit::<F>(&version, "samples/order.samples");
            std::process::exit(0);
        }
        Self(tempfile::tempdir().unwrap())
    }

    fn file(&self) -> PathBuf {
        self.0.path().join("samples/order.samples")
    }

    fn text(&self) -> String {
        fs::read_to_string(self.file()).unwrap()
    }

    /// What the run said, as an error if it failed.
    fn run(&self, version: &str, variables: &[(&str, &str)]) -> Result<String, String> {
        let mut test = Command::new(env::current_exe().unwrap());
        test.args([thread::current().name().unwrap(), "--exact", "--nocapture"]).env_clear();
        test.env("VERSION_OF_ORDER", version).env("CARGO_MANIFEST_DIR", self.0.path());
        let output = test.envs(variables.iter().copied()).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        if output.status.success() { Ok(said) } else { Err(said) }
    }

    #[track_caller]
    fn fails(&self, version: &str, words: &[&str]) {
        let said = self.run(version, &[]).unwrap_err();
        assert!(words.iter().all(|words| said.contains(words)), "{said}");
    }
}

#[test]
fn the_first_run_stores_samples_which_later_types_must_read_by_name() {
    let project = Project::new::<Json>();
    assert!(project.run("first", &[]).unwrap().contains("commit that file"));
    let stored = project.text();
    assert!(
        stored.contains(r#"text: {"id":18446744073709551615,"#) && stored.lines().count() < 60,
        "{stored}"
    );
    assert_eq!(project.run("first", &[]).unwrap(), "");
    assert_eq!(project.run("swapped", &[]).unwrap(), "");
    project.run("inserted", &[]).unwrap();
    project.fails("renamed", &["dropped:", "at Order.note", "- Some(", "+ nothing", "at line "]);
    project.run("declared", &[]).unwrap();
    project.fails("narrowed", &["narrowed:", "at Order.id"]);
    assert_eq!(project.text(), stored);
}

#[test]
fn or_by_position() {
    let project = Project::new::<Postcard>();
    project.run("first", &[]).unwrap();
    project.run("renamed", &[]).unwrap();
    project.run("grown", &[]).unwrap();
    project.fails("swapped", &["moved:", "at Order.width"]);
    project.fails("inserted", &["variant-moved:", "at State::Open"]);
    project.fails("narrowed", &["narrowed:", "at Order.id"]);
}

#[test]
fn samples_of_what_is_new_are_added_on_request_and_the_old_ones_stay() {
    let (project, add) = (Project::new::<Json>(), [("TRUECOPY_SAMPLES", "add")]);
    project.run("first", &[]).unwrap();
    let stored = project.text();
    assert!(
        project
            .run("grown", &[])
            .unwrap()
            .contains("State::Refunded: run the test with TRUECOPY_SAMPLES=add")
    );
    project.run("renamed", &add).unwrap_err();
    assert!(project.run("grown", &[("TRUECOPY_SAMPLES", "always")]).unwrap_err().contains("can only be"));
    assert_eq!(project.text(), stored);
    project.run("grown", &add).unwrap();
    let longer = project.text();
    assert!(longer.strip_prefix(&stored).unwrap().contains("Refunded"));
    assert_eq!((project.run("grown", &add).unwrap(), project.text()), (String::new(), longer));
    project.fails("first", &["variant-removed:", "at State::Refunded"]);
}

#[test]
fn nothing_is_written_in_ci() {
    let (project, ci) = (Project::new::<Json>(), [("CI", "true"), ("TRUECOPY_SAMPLES", "add")]);
    assert!(project.run("first", &ci).unwrap_err().contains("none is written in CI"));
    assert!(!project.file().exists());
    project.run("first", &[("CI", "false")]).unwrap();
    let stored = project.text();
    project.run("grown", &ci).unwrap();
    assert_eq!(project.text(), stored);
}

#[test]
fn a_file_is_read_however_it_was_saved_and_damage_is_named() {
    let project = Project::new::<Json>();
    project.run("first", &[]).unwrap();
    let stored = project.text();
    fs::write(project.file(), format!("\u{feff}{}", stored.trim_end().replace('\n', " \r\n"))).unwrap();
    assert_eq!(project.run("first", &[]).unwrap(), "");
    project.run("grown", &[("TRUECOPY_SAMPLES", "add")]).unwrap();
    assert!(!project.text().replace("\r\n", "").contains('\n'));
    project.fails("first", &["at State::Refunded"]);
    for (damaged, words) in [
        (stored.replacen("meant:", "<<<<<<< HEAD\nmeant:", 1), "line 5: expected `meant:`"),
        (stored.replacen("samples 1", "samples 2", 1), "it has version 2"),
        (stored[..stored.find("text:").unwrap()].to_owned(), "line 6: expected `text:`"),
        (stored[..stored.find("meant:").unwrap()].to_owned(), "it has no samples"),
        (String::new(), "does not start with"),
    ] {
        fs::write(project.file(), &damaged).unwrap();
        project.fails("first", &["order.samples", words]);
        assert_eq!(project.text(), damaged);
    }
}

#[test]
fn the_files_of_version_1_still_open() {
    let [json, postcard] = ["json", "postcard"]
        .map(|format| Path::new("tests/types/golden").join(format).with_extension("samples"));
    assert!(json.exists() && postcard.exists());
    audit_stored::<grown::Order, Json>(&json).assert_no_new_losses();
    audit_stored::<grown::Order, Postcard>(&postcard).assert_no_new_losses();
    crate::assert_only(
        &audit_stored::<narrowed::Order, Postcard>(&postcard).run(),
        "Order.id",
        TypeCause::Narrowed,
    );
}

//! `truecopy audit java`, on the jobs in `tests/job`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::{Run, checkout, command};

/// Each has a twin, and one check that it fails.
const FAULTY: [(&str, &str); 28] = [
    ("Classes$Counts", "round-trip"),
    ("Classes$Depth", "round-trip"),
    ("Classes$Dictionary", "restart"),
    ("Classes$Ranking", "copy"),
    ("Classes$Sentinel", "round-trip"),
    ("Classes$Shipped", "shipping"),
    ("Methods$CopyInto", "copy-reuse"),
    ("Methods$Duplicate", "duplicate"),
    ("Methods$Length", "length"),
    ("Methods$Padded", "framing"),
    ("Methods$Restore", "snapshot"),
    ("Methods$Shallow", "copy"),
    ("Methods$ShortRead", "short-reads"),
    ("Methods$Stale", "reuse"),
    ("Methods$StreamCopy", "stream-copy"),
    ("Threads$DateFormat", "threads"),
    ("Threads$Downgrade", "threads"),
    ("Threads$HalfLocked", "threads"),
    ("Threads$Itself", "threads"),
    ("Threads$LockOrder", "threads"),
    ("Threads$Pool", "threads"),
    ("Threads$Static", "threads"),
    ("Values$KryoScale", "round-trip"),
    ("Values$Latin", "round-trip"),
    ("Values$NarrowId", "round-trip"),
    ("Values$NullAsEmpty", "round-trip"),
    ("Values$ShortSize", "round-trip"),
    ("Values$Sliced", "round-trip"),
];

/// Where Debian has them.
const JUNIT: &str = "junit-jupiter-api junit-jupiter-engine junit-platform-commons junit-platform-console \
    junit-platform-engine junit-platform-launcher junit-platform-reporting opentest4j opentest4j-reporting-events \
    opentest4j-reporting-schema apiguardian-api picocli";

/// A folder to work in, and one version of Flink.
struct Desk {
    folder: TempDir,
    home: PathBuf,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn sources(package: &str) -> Vec<PathBuf> {
    fs::read_dir(checkout().join("cli/tests/job").join(package))
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect()
}

fn report<'a>(audit: &'a Value, name: &str) -> &'a Value {
    list(&audit["serializers"]).iter().find(|report| text(&report["name"]).ends_with(name)).expect(name)
}

fn failed_checks(report: &Value) -> Vec<&str> {
    Vec::from_iter(BTreeSet::from_iter(list(&report["findings"]).iter().map(|it| text(&it["check"]))))
}

impl Desk {
    fn with(variable: &str) -> Self {
        Self { folder: TempDir::new().unwrap(), home: env::var_os(variable).expect(variable).into() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// With Flink and JUnit on its class path, besides these folders.
    fn tool(&self, name: &str, folders: &[&str]) -> Command {
        let junit = JUNIT.split(' ').map(|jar| Path::new("/usr/share/java").join(jar).with_extension("jar"));
        let class_path =
            [self.home.join("lib/*")].into_iter().chain(folders.iter().map(PathBuf::from)).chain(junit);
        let mut tool = Command::new(name);
        tool.current_dir(&self.folder).arg("-cp").arg(env::join_paths(class_path).unwrap());
        tool
    }

    fn compile(&self, into: &str, files: &[PathBuf]) {
        Run::of(self.tool("javac", &[]).args(["-proc:none", "-d", into]).args(files)).exits(0);
    }

    fn truecopy(&self, arguments: &str) -> Run {
        Run::of(command(&self.folder, arguments).env("FLINK_HOME", &self.home))
    }

    /// Runs the tests that were compiled into `tests`.
    fn junit(&self, job: &str) -> Run {
        let mut java = self.tool("java", &["tests", job]);
        java.args([
            "--add-opens=java.base/java.util=ALL-UNNAMED",
            "org.junit.platform.console.ConsoleLauncher",
        ]);
        Run::of(java.args(["--scan-class-path", "tests", "--disable-ansi-colors"]))
    }
}

fn assert_found_and_its_twin_sound(audit: &Value, (name, check): (&str, &str)) {
    let (faulty, twin) = (report(audit, name), report(audit, &format!("{name}Twin")));
    assert_eq!(failed_checks(faulty), [check], "{name}");
    assert_eq!(twin["status"], "sound", "{name}: {:?}", failed_checks(twin));
    assert!(list(&twin["checks"]).len() == 13 && list(&twin["checks"]).iter().all(|it| it["cases"] != 0));
}

fn every_fault_is_found_and_no_twin_blamed(desk: &Desk) {
    desk.compile("classes", &sources("shop"));
    Run::of(Command::new("jar").current_dir(&desk.folder).args(["cf", "job.jar", "-C", "classes", "."]))
        .exits(0);
    let audit = desk.truecopy("audit java --classpath job.jar --json").exits(1).json();
    assert_eq!(list(&audit["serializers"]).len(), 2 * FAULTY.len());
    FAULTY.into_iter().for_each(|pair| assert_found_and_its_twin_sound(&audit, pair));
    let steps = |name| text(&report(&audit, name)["findings"][0]["steps"][0]);
    assert_eq!(
        steps("ShortSize"),
        r#"value 1: Order{id=0, name="", counts=ArrayList[0] x 65536, counting up}"#
    );
    assert_eq!(report(&audit, "Stale")["findings"][0]["finding"]["filing"]["at"], "Order.counts");
    let refused = report(&audit, "LatinTwin")["refused"].to_string();
    assert!(refused.contains("Order.name = null") && refused.contains("UTFDataFormatException"), "{refused}");
}

#[test]
#[ignore = "needs a JDK and FLINK_HOME"]
fn the_sample_job_on_flink_2() {
    every_fault_is_found_and_no_twin_blamed(&Desk::with("FLINK_HOME"));
}

#[test]
#[ignore = "needs a JDK and FLINK1_HOME"]
fn slowly_the_sample_job_on_flink_1() {
    every_fault_is_found_and_no_twin_blamed(&Desk::with("FLINK1_HOME"));
}

#[test]
#[ignore = "needs a JDK and FLINK1_HOME"]
fn a_fault_of_each_check_on_flink_1() {
    let desk = Desk::with("FLINK1_HOME");
    desk.compile("job", &sources("shop"));
    let pairs = BTreeMap::from(FAULTY.map(|(name, check)| (check, name)));
    let named = String::from_iter(
        pairs.values().map(|it| format!(" --serializer shop.{it} --serializer shop.{it}Twin")),
    );
    let audit = desk.truecopy(&format!("audit java --classpath job --json{named}")).exits(1).json();
    pairs.into_iter().for_each(|(check, name)| assert_found_and_its_twin_sound(&audit, (name, check)));
}

#[test]
#[ignore = "needs a JDK, FLINK_HOME and FLINK1_HOME"]
fn of_flinks_own_serializers_only_the_kryo_of_2_has_a_fault() {
    let own = "audit java --json --own pojo --own tuple --own row --own list --own map \
        --serializer org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer";
    Desk::with("FLINK1_HOME").truecopy(own).exits(0);
    let audit = Desk::with("FLINK_HOME").truecopy(own).exits(1).json();
    let statuses = Vec::from_iter(list(&audit["serializers"]).iter().map(|it| text(&it["status"])));
    assert_eq!(statuses, ["faulty", "sound", "sound", "sound", "sound", "sound"]);
    let found = &report(&audit, "kryo")["findings"][0];
    assert_eq!((text(&found["check"]), text(&found["steps"][0])), ("framing", "value 1: short[]{0}"));
}

#[test]
#[ignore = "needs a JDK, JUnit 5 and FLINK_HOME"]
fn a_finding_and_its_test_fail_until_the_job_is_mended() {
    let desk = Desk::with("FLINK_HOME");
    desk.compile("job", &sources("shop"));
    let named = "--serializer shop.Methods.Stale --serializer shop.Threads.Itself";
    let audit = desk.truecopy(&format!("audit java --classpath job {named} --json")).exits(1).json();
    let findings = ["Stale", "Itself"].map(|name| &report(&audit, name)["findings"][0]);
    desk.compile("tests", &findings.map(|it| text(&it["test_path"]).into()));
    assert_eq!(fs::read_to_string(desk.path(text(&findings[0]["test_path"]))).unwrap(), findings[0]["test"]);
    desk.junit("job").exits(1).says(" 2 tests failed").says("at Order.counts");
    let replay = |more| desk.truecopy(&format!("replay {} {more}", text(&findings[1]["path"])));
    replay("").exits(1).says("interrupted at point");

    let edit = |into, edits: &[(&str, &str)]| {
        let files = Vec::from_iter(sources("shop").iter().map(|file| {
            let source =
                edits.iter().fold(fs::read_to_string(file).unwrap(), |all, (old, new)| all.replace(old, new));
            let path = desk.folder.path().join(file.file_name().unwrap());
            fs::write(&path, source).map(|()| path).unwrap()
        }));
        desk.compile(into, &files);
    };
    // Every line has another number, and the race is still there.
    edit("moved", &[("package shop;", "\npackage shop;")]);
    replay("--classpath moved").exits(1);
    edit(
        "mended",
        &[
            ("return scratch;", "return scratch.clone();"),
            ("order.id = read", "order.counts.clear(); order.id = read"),
        ],
    );
    replay("--classpath mended").exits(0);
    desk.junit("mended").exits(0).says(" 2 tests successful");
    replay("--classpath tests").exits(2).notes("shop.Threads$Itself is not on the class path");
}

#[test]
#[ignore = "needs a JDK and FLINK_HOME"]
fn code_that_gets_in_the_way_is_a_finding_or_is_not_audited() {
    let desk = Desk::with("FLINK_HOME");
    desk.compile(
        "job",
        &[sources("trouble"), vec![checkout().join("cli/tests/job/shop/Plain.java")]].concat(),
    );
    fs::remove_file(desk.path("job/trouble/Trouble$Gone.class")).unwrap();
    let mut newer = fs::read(desk.path("job/trouble/Trouble$Newer.class")).unwrap();
    newer[7] = 200;
    fs::write(desk.path("job/trouble/Trouble$Newer.class"), newer).unwrap();

    let audit = desk.truecopy("audit java --classpath job --json --junit-xml out.xml").exits(1).json();
    for (name, status, words) in [
        ("Prints", "sound", "printed, starting with"),
        ("Exits", "faulty", "it would end the JVM, with status 3"),
        ("Loops", "faulty", "still running after 4 s, in Trouble$Loops.before"),
        ("Initialiser", "not-audited", "a static initialiser threw java.lang.NumberFormatException"),
        ("Lacks", "not-audited", "it needs trouble.Trouble$Gone, which is not on the class path"),
        ("Newer", "not-audited", "built for a newer Java"),
        ("RefusesAll", "not-audited", "it refused every value"),
        ("Configured", "not-audited", "--factory"),
        ("Wrapper", "faulty", "duplicate gives the serializer itself"),
        ("Cache", "faulty", "came_back"),
    ] {
        let report = report(&audit, name);
        assert!(
            report["status"] == status && report.to_string().contains(words),
            "{name}: {}",
            report["error"]
        );
    }
    // It needs a value of an earlier case.
    desk.truecopy(&format!("replay {}", text(&report(&audit, "Cache")["findings"][0]["path"]))).exits(1);
    let xml = fs::read_to_string(desk.path("out.xml")).unwrap();
    let mut reader = quick_xml::Reader::from_str(&xml);
    while reader.read_event().unwrap() != quick_xml::events::Event::Eof {}
    assert_eq!(
        ["<testsuite ", "<failure ", "<error "].map(|tag| xml.matches(tag).count()),
        [10, 4, 5],
        "{xml}"
    );
    assert!(
        !Run::of(Command::new("ps").args(["-e", "-ww", "-o", "args"]))
            .out
            .contains(desk.folder.path().to_str().unwrap())
    );

    let classes = "audit java --classpath job --class trouble.Trouble.Cart --class trouble.Trouble.Hidden";
    desk.truecopy(&format!("{classes} --serializer com.acme.Absent"))
        .exits(2)
        .says("com.acme.Absent is not on the class path")
        .says("Flink chose org.apache.flink.api.java.typeutils.runtime.PojoSerializer")
        .says("Field Cart#voucher will be processed as GenericType")
        .says("not built: trouble.Trouble$Voucher, in Cart.voucher")
        .says("does not contain a getter for field prices");
    let factories = "--factory trouble.Trouble#voucher --factory trouble.Trouble::configured";
    let built = "--class trouble.Trouble.Cart --serializer trouble.Trouble.Configured";
    desk.truecopy(&format!("audit java --classpath job {built} {factories}")).exits(0).says("2 sound");
}

#[test]
#[ignore = "needs a JDK and FLINK1_HOME"]
fn a_jobs_registrations_reach_kryo() {
    let desk = Desk::with("FLINK1_HOME");
    desk.compile("job", &sources("shop"));
    let audit = |more: &[&str]| {
        let mut audit = command(&desk.folder, "audit java --classpath job --class shop.Values.Money");
        Run::of(audit.args(more).env("FLINK_HOME", &desk.home))
    };
    audit(&["--register-serializer", "shop.Values.Money=shop.Values.KryoScale"])
        .exits(1)
        .says("Money.amount");
    let config = "[shop.Values$Money: {type: kryo, kryo-type: default, class: shop.Values$KryoScale}]";
    audit(&["-D", &format!("pipeline.serialization-config={config}")]).exits(1).says("Money.amount");
}

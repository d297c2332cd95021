//! The serializers inside the JVM, as subjects of the graph audit.

use truecopy_harness::supervisor::{Notation, Remote};
use truecopy_harness::{Abilities, GraphChecks};

use super::Bridge;
use super::values::JavaValues;
use crate::java::notation;

const JAVA: Notation =
    Notation { spell: |value| Ok(notation::from_graph(value)?), read: |json| Ok(notation::to_graph(json)?) };

impl Bridge {
    /// Puts generated Java values through the serializer that `Codec.java` calls `codec`.
    pub fn checks(&self, codec: &'static str) -> GraphChecks<'static> {
        let bridge = self.clone();
        GraphChecks::new(move || Box::new(Remote::new(&bridge.0, codec, JAVA, Abilities::all())))
            .with_values(JavaValues(self.clone()))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::time::Duration;

    use truecopy_harness::plan::{Body, Plan};
    use truecopy_harness::{Check, FindingKind, Reach, Source, SubjectAudit, Values};

    use super::super::bridge::QUICK_START;
    use super::*;

    const TRAPS: &str = "
        class Exits { static { System.err.println(\"goodbye\"); if (true) Runtime.getRuntime().halt(3); } }
        class Sleeps { static { while (Math.abs(1) > 0) java.util.concurrent.locks.LockSupport.park(); } }";

    /// One object of this class for the first case, and then numbers.
    struct First(Cell<Option<&'static str>>);

    impl Values for First {
        fn generate(&self, _: &mut Source<'_>, _: Reach, _: usize) -> Plan {
            self.0
                .take()
                .map_or(Plan::I64(1), |class| Plan::node(class, Body::Record(Vec::new()), Vec::new()))
        }

        fn fit(&self, plan: &Plan, _: Reach) -> Option<Plan> {
            Some(plan.clone())
        }

        fn not_tested(&self) -> Vec<String> {
            Vec::new()
        }
    }

    #[test]
    #[ignore = "needs a JDK and FLINK_HOME"]
    fn a_jvm_that_dies_or_hangs_is_reported_with_its_case_and_started_again() {
        let bridge = Bridge::start(None, &[("Traps.java", TRAPS)], &[], QUICK_START).unwrap();
        let findings = tempfile::tempdir().unwrap();
        for (class, seconds, kind, words) in
            [("Exits", 60, FindingKind::Crash, "goodbye"), ("Sleeps", 10, FindingKind::Timeout, "after 10 s")]
        {
            bridge.connection().limit = Duration::from_secs(seconds);
            let checks = bridge.checks("kryo").with_values(First(Cell::new(Some(class))));
            let report = SubjectAudit::new().cases(3).run_here(&checks, "kryo", findings.path());
            let found = report.findings().iter().find(|found| found.kind() == kind);
            let finding = found.unwrap_or_else(|| panic!("{report}")).examples()[0].finding();
            assert!(
                finding.message().contains(words) && finding.value().unwrap().contains(class),
                "{report}"
            );
            assert!(report.findings().len() == 1 && report.cases(Check::Copy) == 3, "{report}");
        }
    }
}

//! A serializer inside the JVM, as one more [`Subject`].

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde_json::{Value as Json, json};
use truecopy::{Codec, Graph, Value, View};
use truecopy_harness::internals::Oracle;
use truecopy_harness::internals::graph_audit::nodes_of;
use truecopy_harness::internals::oracle::exact;
use truecopy_harness::internals::plan::Body;
use truecopy_harness::internals::schedule::locked;
use truecopy_harness::{Failure, Finding, FindingKind, Outcome, Subject};
use truecopy_suite::java::notation;

use super::bridge::Bridge;

/// A serializer in Flink's jar.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JavaCodec {
    /// `KryoSerializer<Object>`.
    Kryo,
    /// A plain `ObjectMapper`, reading as `Object`.
    Jackson,
}

pub(super) struct Remote {
    bridge: Arc<Mutex<Bridge>>,
    codec: JavaCodec,
    instance: u64,
    /// The JVM in which the instance is open, by the number that had ended before it.
    opened_in: Option<u64>,
}

impl Remote {
    pub fn new(bridge: &Arc<Mutex<Bridge>>, codec: JavaCodec) -> Self {
        static INSTANCES: AtomicU64 = AtomicU64::new(0);
        let instance = INSTANCES.fetch_add(1, Ordering::Relaxed);
        Self { bridge: Arc::clone(bridge), codec, instance, opened_in: None }
    }

    fn ask(&mut self, op: &str, key: &str, argument: Json) -> Outcome<Json> {
        let mut bridge = locked(&self.bridge);
        if self.opened_in != Some(bridge.deaths) {
            outcome(&mut bridge, &json!({"op": "open", "instance": self.instance, "codec": self.codec}))?;
            self.opened_in = Some(bridge.deaths);
        }
        outcome(&mut bridge, &json!({"op": op, "instance": self.instance, key: argument}))
    }

    fn copy_within(&mut self, graph: &mut Graph, value: Value) -> Outcome<Value> {
        let reply = self.ask("copy", "value", notation::from_graph(graph.view(value)?)?)?;
        let pair = Codec::new().copy_into(&notation::to_graph(&reply["value"])?, graph)?;
        let pair = graph.view(pair)?;
        let (twin, copy) = pair.get(0).zip(pair.get(1)).ok_or("the reply is not a pair")?;
        // Java's source is a twin of ours. Where its copy holds a node of that, ours must hold the original.
        let originals = exact::paired_nodes(Oracle::TrueCopy, twin, graph.view(value)?)
            .map_err(|finding| Finding::during(finding, "the source was changed"))?;
        let originals = BTreeMap::from_iter(originals);
        let original = |view: View<'_>| Some(Value::from(*originals.get(&view.node_id()?)?));
        let mut edits = Vec::new();
        for holder in nodes_of(copy).into_values() {
            let aliased =
                holder.children().enumerate().filter_map(|(offset, child)| Some((offset, original(child)?)));
            edits.extend(
                aliased.map(|(offset, child)| (Body::capture(holder), holder.value(), offset, child)),
            );
        }
        let copy = original(copy).unwrap_or(copy.value());
        edits
            .into_iter()
            .try_for_each(|(body, holder, offset, child)| body.set_child(holder, offset, child, graph))?;
        Ok(copy)
    }
}

/// An exception is an ordinary failure. Anything worse stays a [`Finding`], which the audit reports as it is.
fn outcome(bridge: &mut Bridge, request: &Json) -> Outcome<Json> {
    let answer =
        bridge.ask(request).map_err(|error| Finding::new(Oracle::Survives, FindingKind::Crash, error))?;
    answer.map_err(|finding| match finding.kind() {
        FindingKind::Refused => Failure::from(finding.message()),
        _ => finding.into(),
    })
}

impl Subject for Remote {
    fn write_to(&mut self, value: View<'_>, out: &mut dyn Write) -> Outcome<()> {
        let reply = self.ask("write", "value", notation::from_graph(value)?)?;
        Ok(out.write_all(&reply["hex"].as_str().and_then(notation::unhex).ok_or("the reply has no hex")?)?)
    }

    /// If the input fails, Java still gets the part before that, as it would from a stream.
    fn read_from(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
        let mut message = Vec::new();
        let whole = input.read_to_end(&mut message);
        let reply = self.ask("read", "hex", notation::hex(&message).into())?;
        whole?;
        Ok(notation::to_graph(&reply["value"])?)
    }

    fn copy(&mut self, graph: &mut Graph, value: Value) -> Option<Outcome<Value>> {
        (self.codec == JavaCodec::Kryo).then(|| self.copy_within(graph, value))
    }

    /// One that has not been used is no different from a new one, and nor is its duplicate.
    fn duplicate(&self) -> Option<Box<dyn Subject>> {
        let mut duplicate = Self::new(&self.bridge, self.codec);
        let mut bridge = locked(&self.bridge);
        if self.opened_in == Some(bridge.deaths) {
            let made = outcome(
                &mut bridge,
                &json!({"op": "duplicate", "instance": duplicate.instance, "of": self.instance}),
            );
            duplicate.opened_in = self.opened_in.filter(|_| made.is_ok());
        }
        Some(Box::new(duplicate))
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        let mut bridge = locked(&self.bridge);
        if self.opened_in == Some(bridge.deaths) {
            // If this fails, the JVM has gone and the instance with it.
            let _ = bridge.ask(&json!({"op": "close", "instance": self.instance}));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use truecopy_harness::internals::generate::Source;
    use truecopy_harness::internals::graph_audit::values::{Reach, Values};
    use truecopy_harness::internals::plan::Plan;
    use truecopy_harness::{Check, SubjectAudit};

    use super::super::bridge::Tuning;
    use super::*;

    const TRAPS: &str = "
        class Exits { static { System.err.println(\"goodbye\"); if (true) Runtime.getRuntime().halt(3); } }
        class Sleeps { static { while (Math.abs(1) > 0) java.util.concurrent.locks.LockSupport.park(); } }";

    /// One object of this class for the first case, and then numbers.
    struct First(Mutex<Option<&'static str>>);

    impl Values for First {
        fn generate(&self, _: &mut Source<'_>, _: Reach, _: usize) -> Plan {
            locked(&self.0)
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
        let bridge = Bridge::start(None, &[("Traps.java", TRAPS)], &[], Tuning::QuickStart).unwrap();
        let bridge = Arc::new(Mutex::new(bridge));
        for (class, seconds, kind, words) in
            [("Exits", 60, FindingKind::Crash, "goodbye"), ("Sleeps", 10, FindingKind::Timeout, "after 10 s")]
        {
            locked(&bridge).limit = Duration::from_secs(seconds);
            let make = || Box::new(Remote::new(&bridge, JavaCodec::Kryo)) as _;
            let report = SubjectAudit::new().cases(3).run_with(&make, &First(Mutex::new(Some(class))));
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

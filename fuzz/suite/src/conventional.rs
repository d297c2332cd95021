//! The baseline that the fuzzers are scored against: a test in the manner of Flink's serializer test base.
//!
//! It takes fixed values through a round trip, a stream and a copy, and then has ten free-running threads
//! do the same through duplicates for 120 ms. Like its model, it compares with `equals`: types count, but
//! it does not look at sharing or at whether a copy is independent, and it injects no faults.

use std::sync::Barrier;
use std::time::{Duration, Instant};

use truecopy::{Carrier, Graph, PayloadFormat, View};
use truecopy_harness::plan::{Body, Element, Plan};
use truecopy_harness::{Finding, FindingKind, Oracle, checks, panics};

use crate::oracle::Checked;
use crate::tested::{Maker, Tested, Wire, with_registry};

const THREADS: usize = 10;
const DURATION: Duration = Duration::from_millis(120);

/// What a careful author would think to list: each common kind, a few edges, and some nesting.
fn values() -> Vec<Graph> {
    let tuple = |number, text| Plan::node("Tuple2", Body::Tuple, vec![Plan::I64(number), Plan::text(text)]);
    let fields = ["id", "name", "tags"].map(str::to_owned).to_vec();
    let plans = [
        Plan::Null,
        Plan::Bool(true),
        Plan::I32(i32::MIN),
        Plan::I64(7),
        Plan::I64(i64::MAX),
        Plan::F64(1.5_f64.to_bits()),
        Plan::F64(f64::NAN.to_bits()),
        Plan::text(""),
        Plan::text("grüß dich"),
        Plan::node("", Body::Bytes(vec![0, 1, 255]), Vec::new()),
        Plan::node("", Body::Array(Element::I32, vec![1, 2, 3]), Vec::new()),
        Plan::node("", Body::Optional, vec![Plan::I32(1)]),
        Plan::node("", Body::List, vec![tuple(1, "one"), tuple(2, "two")]),
        Plan::node("", Body::Map, vec![Plan::text("a"), Plan::I32(1), Plan::text("b"), Plan::Null]),
        Plan::node("Delta", Body::List, vec![Plan::I64(10), Plan::I64(11), Plan::I64(15)]),
        Plan::node(
            "Point",
            Body::Record(fields),
            vec![Plan::I64(1), Plan::text("a"), Plan::node("", Body::Set, Vec::new())],
        ),
    ];
    plans.iter().map(Plan::to_graph).collect()
}

/// Runs the test once on subjects from `make`. Its threads run freely, so the result can vary.
pub fn conventional_test(make: Maker) -> Result<(), Finding> {
    let values = &values();
    let subject = panics::catch(|| {
        let mut subject = with_registry(make, true)?;
        for wire in [Wire::default(), Wire::enveloped(PayloadFormat::Truecopy, Carrier::Json)] {
            write_read_and_copy(Oracle::RoundTrip, &mut *subject, values.iter(), wire)?;
        }
        as_one_stream(&mut *subject, values).map(|()| subject)
    })??;
    let duplicates: Vec<_> = (0..THREADS).map(|_| subject.duplicate()).collect();
    let start = &Barrier::new(duplicates.len());
    std::thread::scope(|scope| {
        let spawn = |mut duplicate: Box<dyn Tested>| {
            scope.spawn(move || {
                start.wait();
                let end = Instant::now() + DURATION;
                let rounds = values.iter().cycle().take_while(|_| Instant::now() < end);
                panics::catch(|| {
                    write_read_and_copy(Oracle::SoloRun, &mut *duplicate, rounds, Wire::default())
                })?
            })
        };
        let threads = Vec::from_iter(duplicates.into_iter().map(spawn));
        threads.into_iter().try_for_each(|thread| thread.join().expect("the thread catches its panics"))
    })
}

fn write_read_and_copy<'g>(
    oracle: Oracle,
    subject: &mut dyn Tested,
    mut values: impl Iterator<Item = &'g Graph>,
    wire: Wire,
) -> Checked {
    values.try_for_each(|value| {
        let message = checks::encode(oracle, &mut subject.on(wire), value.root())?;
        let mut back = checks::succeeds(oracle, "decoding", subject.read_on(wire, &mut &message[..]))?;
        equals(oracle, value.root(), back.root())?;
        let root = back.root().value();
        let copy = subject.copy(&mut back, root).and_then(|copy| Ok(back.view(copy)?));
        equals(oracle, value.root(), checks::succeeds(oracle, "copying", copy)?)
    })
}

fn as_one_stream(subject: &mut dyn Tested, values: &[Graph]) -> Checked {
    let mut stream = Vec::new();
    for value in values {
        checks::writes(Oracle::Framing, &mut subject.on(Wire::default()), value.root(), &mut stream)?;
    }
    let mut unread = &stream[..];
    values.iter().try_for_each(|value| {
        let back =
            checks::succeeds(Oracle::Framing, "decoding", subject.read_on(Wire::default(), &mut unread))?;
        equals(Oracle::Framing, value.root(), back.root())
    })
}

fn equals(oracle: Oracle, expected: View<'_>, actual: View<'_>) -> Checked {
    match checks::same(oracle, expected, actual) {
        Err(finding) if finding.kind() == FindingKind::SharingChanged => Ok(()),
        verdict => verdict,
    }
}

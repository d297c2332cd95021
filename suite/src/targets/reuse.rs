//! One codec through a sequence of calls, some of which fail. It must go on behaving like a new one.

use serde::{Deserialize, Serialize};
use truecopy::{Graph, PayloadFormat, View};
use truecopy_harness::internals::generate::Source;
use truecopy_harness::internals::oracle::calls;
use truecopy_harness::internals::plan::{Body, Plan, Style};
use truecopy_harness::internals::streams::{Breakage, Reader, Splits, Valve, Writer};
use truecopy_harness::internals::subject::types::{ORDINARY, Reentry, Spring, Type};
use truecopy_harness::internals::{Maker, Oracle, Wire, panics};
use truecopy_harness::{Finding, FindingKind, Outcome, Subject};

use crate::Shape;
use crate::target::Property;

pub(crate) struct Reuse;

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    /// Whether the codec is a handle to a thread-safe instance, which handlers then truly re-enter.
    shared: bool,
    registered: bool,
    wire: Wire,
    steps: Vec<Step>,
    /// Every step works on this value, so that what one leaves behind is what the next would use.
    value: Plan,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    RoundTrip(Splits),
    Copy,
    /// A round trip in which a handler writes the value as a message of its own.
    Nested,
    /// The stream breaks after this many bytes, modulo the message's length.
    BrokenWriter(Breakage, u8),
    BrokenReader(Breakage, u8),
    /// A round trip, or else a copy, of the value beside a node whose handler fails.
    Trapped {
        spring: Spring,
        copy: bool,
    },
    Register(Type),
    /// Registers a new name under the id of a type that is registered already.
    Clash,
}

fn step(source: &mut Source<'_>) -> Step {
    let breakage = |source: &mut Source<'_>| {
        source.pick(&[Breakage::Fails, Breakage::Ends, Breakage::Fails, Breakage::Panics])
    };
    match source.below(12) {
        0 | 1 => Step::RoundTrip(source.splits()),
        2 => Step::Copy,
        3 => Step::Nested,
        4 | 5 => Step::BrokenWriter(breakage(source), source.byte()),
        6 => Step::BrokenReader(breakage(source), source.byte()),
        7 | 8 => Step::Trapped { spring: source.pick(Spring::ALL), copy: source.one_in(3) },
        9 | 10 => Step::Register(source.pick(ORDINARY)),
        _ => Step::Clash,
    }
}

impl Property for Reuse {
    const NAME: &str = "reuse";
    const ABOUT: &str =
        "after failures, panics, re-entry and late registration, a codec behaves like a new one";
    type Case = Case;

    fn generate(source: &mut Source<'_>) -> Case {
        let (shared, registered) = (source.one_in(3), source.one_in(3));
        let wire = if source.one_in(4) { source.wire() } else { Wire::default() };
        Case { shared, registered, wire, steps: source.several(1, 4, step), value: source.small_graph() }
    }

    fn check(case: &Case, make: Maker) -> Result<Shape, Finding> {
        let own = make();
        let used = if case.shared { own.shared_handle().unwrap_or(own) } else { own };
        let mut session = Session {
            case,
            make,
            used,
            types: Vec::new(),
            graph: case.value.to_graph(),
            expected: None,
            reentry: None,
        };
        if case.registered {
            ORDINARY.iter().try_for_each(|&each| session.register(each).map(drop))?;
        }
        for (number, step) in (1..).zip(&case.steps) {
            session.perform(step).map_err(|finding| finding.during(format_args!("step {number}")))?;
        }
        session.round_trip(&Splits::default()).map_err(|finding| finding.during("after the last step"))?;
        Ok(Shape::of([&case.value]))
    }

    fn describe(case: &Case) -> Vec<String> {
        let through = if case.shared { "a shared codec" } else { "one codec" };
        let setting = [
            format!("value: {}", case.value),
            format!("wire: {}, through {through}", case.wire),
            calls::describe_registry(case.registered),
        ];
        setting
            .into_iter()
            .chain((1..).zip(&case.steps).map(|(number, step)| format!("step {number}: {step:?}")))
            .collect()
    }
}

struct Session<'a> {
    case: &'a Case,
    make: Maker,
    used: Box<dyn Subject>,
    /// What has been registered so far.
    types: Vec<Type>,
    graph: Graph,
    /// The value as a new codec with those types writes it.
    expected: Option<Vec<u8>>,
    reentry: Option<Reentry>,
}

impl Session<'_> {
    fn fresh(&self) -> Result<Box<dyn Subject>, Finding> {
        let mut fresh = (self.make)();
        calls::register(Oracle::LikeNew, &mut *fresh, &self.types).map(|()| fresh)
    }

    /// False if the subject has no registry.
    fn register(&mut self, new: Type) -> Result<bool, Finding> {
        if !self.types.contains(&new) {
            let Some(outcome) = new.register_as(new.id(), &mut *self.used) else { return Ok(false) };
            calls::succeeds(Oracle::LikeNew, "registering", outcome)?;
            self.types.push(new);
            // The trap never occurs in the value.
            self.expected.take_if(|_| ORDINARY.contains(&new));
        }
        Ok(true)
    }

    /// False if the subject cannot be re-entered.
    fn allow_reentry(&mut self) -> Result<bool, Finding> {
        if self.reentry.is_none() {
            let Some(reentry) = Reentry::of(&*self.used) else { return Ok(false) };
            let Some(outcome) = reentry.register(&mut *self.used) else { return Ok(false) };
            calls::succeeds(Oracle::LikeNew, "registering", outcome)?;
            self.reentry = Some(reentry);
        }
        Ok(true)
    }

    /// The used codec is held to these very bytes, so checking that they decode alone covers its messages too.
    fn expected(&mut self) -> Result<Vec<u8>, Finding> {
        if self.expected.is_none() {
            let (value, wire) = (self.graph.root(), self.case.wire);
            let message = calls::encode(Oracle::RoundTrip, &mut *self.fresh()?, value, wire)?;
            calls::decodes_to(Oracle::RoundTrip, &mut *self.fresh()?, (&message, wire), value)?;
            self.expected = Some(message);
        }
        Ok(self.expected.clone().unwrap_or_default())
    }

    fn perform(&mut self, step: &Step) -> Result<(), Finding> {
        let wire = self.case.wire;
        match *step {
            Step::RoundTrip(ref splits) => self.round_trip(splits),
            Step::Copy => {
                calls::copy_root((Oracle::LikeNew, Oracle::LikeNew), &mut *self.used, &mut self.graph)
                    .map(drop)
            }
            Step::Nested if self.allow_reentry()? => {
                let graph = self.beside(|graph| {
                    let inner = self.case.value.build(graph, Style::Direct);
                    graph.newtype(Reentry::NAME, Some(inner))
                });
                calls::round_trip(Oracle::LikeNew, &mut *self.used, graph.root(), wire).map(drop)
            }
            Step::BrokenWriter(breakage, after) => {
                let Some(after) = usize::from(after).checked_rem(self.expected()?.len()) else {
                    return Ok(());
                };
                let mut writer = Writer::new(Valve::default().breaking_after(after, breakage));
                surfaces("the writer broke", self.graph.root(), || {
                    self.used.write_on(self.graph.root(), wire, &mut writer)
                })
            }
            Step::BrokenReader(breakage, after) => {
                let message = self.expected()?;
                let Some(after) = usize::from(after).checked_rem(message.len()) else { return Ok(()) };
                let mut reader = Reader::new(&message, Valve::default().breaking_after(after, breakage));
                surfaces("the reader broke", self.graph.root(), || self.used.read_on(wire, &mut reader))
            }
            Step::Trapped { spring, copy } if self.register(Type::Trap)? => self.trapped(spring, copy),
            Step::Register(new) => self.register(new).map(drop),
            Step::Clash => {
                let Some(taken) = self.types.first() else { return Ok(()) };
                let outcome = self.used.register_type(taken.id(), "harness.type.Clash", None);
                surfaces("a second type took an id", self.graph.root(), || {
                    outcome.unwrap_or(Err("no registry".into()))
                })
            }
            Step::Nested | Step::Trapped { .. } => Ok(()),
        }
    }

    fn round_trip(&mut self, splits: &Splits) -> Result<(), Finding> {
        let (expected, value, wire) = (self.expected()?, self.graph.root(), self.case.wire);
        let message = calls::encode(Oracle::LikeNew, &mut *self.used, value, wire)?;
        calls::same_bytes(Oracle::LikeNew, "by a used codec", value, &expected, &message)?;
        let back = self.used.read_on(wire, &mut Reader::new(&message, Valve::split(splits)));
        truecopy_harness::internals::oracle::exact::same(
            Oracle::LikeNew,
            value,
            calls::succeeds(Oracle::LikeNew, "decoding", back)?.root(),
        )
    }

    /// The value, then another node two levels down: the codec is well into its work when it meets it.
    fn beside(&self, other: impl FnOnce(&mut Graph) -> truecopy::Result<truecopy::Value>) -> Graph {
        let mut graph = self.case.value.to_graph();
        let root = other(&mut graph).and_then(|other| {
            let below = Body::List.build("", &[other], &mut graph)?;
            Body::Tuple.build("", &[graph.root().value(), below], &mut graph)
        });
        root.and_then(|root| graph.set_root(root)).expect("every node is in this graph");
        graph
    }

    fn trapped(&mut self, spring: Spring, copy: bool) -> Result<(), Finding> {
        let mut graph = self.beside(|graph| spring.build(graph));
        // Only the native format runs handlers.
        let (wire, root) = (Wire { format: PayloadFormat::Truecopy, ..self.case.wire }, graph.root().value());
        surfaces("a handler failed", self.graph.root(), || {
            if copy {
                return self.used.copy(&mut graph, root).unwrap_or(Err("it cannot copy".into())).map(drop);
            }
            let mut message = Vec::new();
            self.used.write_on(graph.root(), wire, &mut message)?;
            self.used.read_on(wire, &mut &message[..]).map(drop)
        })
    }
}

/// Checks that `call` fails, or passes on the panic that the case injected.
fn surfaces<T>(fault: &str, value: View<'_>, call: impl FnOnce() -> Outcome<T>) -> Result<(), Finding> {
    match panics::catch_injected(call) {
        Some(Ok(_)) => {
            let message = format!("{fault}, but the call succeeded");
            Err(Finding::new(Oracle::FaultSurfaces, FindingKind::Accepted, message).with_value(value))
        }
        Some(Err(_)) | None => Ok(()),
    }
}

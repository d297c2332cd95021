//! One codec through a sequence of calls, some of which fail. It must go on behaving like a new one.

mod large;

use serde::{Deserialize, Serialize};
use truecopy::{Graph, PayloadFormat};
use truecopy_harness::plan::{Body, Plan, Style};
use truecopy_harness::streams::{Breakage, Flaky, Splits};
use truecopy_harness::{Oracle, Property, Shape, Source, Subject, Verdict, checks};

use crate::oracle::Checked;
use crate::scale::history::History;
use crate::tested::types::{ORDINARY, Reentry, Spring, Type};
use crate::tested::{Maker, Tested, Wire, describe_registry, with_registry};
pub(crate) use large::Large;

pub(crate) struct Reuse(pub Maker);

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    #[serde(flatten)]
    setting: Setting,
    /// In the place of the steps: many more calls, of fewer sorts and on several values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    history: Option<History>,
    steps: Vec<Step>,
    /// Every step works on this value, so that what one leaves behind is what the next would use.
    value: Plan,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Setting {
    /// Whether the codec is a handle to a thread-safe instance, which handlers then truly re-enter.
    shared: bool,
    registered: bool,
    wire: Wire,
}

impl Setting {
    /// `choice` may be any number.
    fn generate(choice: u8, source: &mut Source<'_>) -> Self {
        let (shared, registered) = (choice % 3 == 2, source.one_in(3));
        Self {
            shared,
            registered,
            wire: if source.one_in(4) { Wire::generate(source) } else { Wire::default() },
        }
    }

    fn codec(self, make: Maker) -> Checked<impl Subject> {
        let own = with_registry(make, self.registered)?;
        Ok(if self.shared { own.shared_handle() } else { own }.into_wire(self.wire))
    }

    fn describe(self) -> Vec<String> {
        let through = if self.shared { "a shared codec" } else { "one codec" };
        vec![format!("wire: {}, through {through}", self.wire), describe_registry(self.registered)]
    }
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
    match source.kind(&[2, 3, 4, 6, 7, 9, 11, 12]) {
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
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let choice = source.byte();
        let setting = Setting::generate(choice, source);
        if choice >= 0x80 {
            return Case {
                setting,
                history: Some(History::generate(source)),
                steps: Vec::new(),
                value: Plan::Null,
            };
        }
        Case { setting, history: None, steps: source.several(1, 4, step), value: source.small_graph() }
    }

    fn check(&self, case: &Case) -> Verdict {
        if let Some(history) = &case.history {
            return history.check(case.setting.codec(self.0)?, || case.setting.codec(self.0));
        }
        let own = self.0();
        let used = if case.setting.shared { own.shared_handle() } else { own };
        let mut session = Session {
            case,
            make: self.0,
            used,
            types: Vec::new(),
            graph: case.value.to_graph(),
            expected: None,
            reentry: None,
        };
        if case.setting.registered {
            ORDINARY.iter().try_for_each(|&each| session.register(each))?;
        }
        for (number, step) in (1..).zip(&case.steps) {
            session.perform(step).map_err(|finding| finding.during(format_args!("step {number}")))?;
        }
        session.round_trip(&Splits::default()).map_err(|finding| finding.during("after the last step"))?;
        Ok(Shape::of([&case.value]))
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        if let Some(history) = &case.history {
            return [case.setting.describe(), history.describe()].concat();
        }
        [format!("value: {}", case.value)]
            .into_iter()
            .chain(case.setting.describe())
            .chain((1..).zip(&case.steps).map(|(number, step)| format!("step {number}: {step:?}")))
            .collect()
    }
}

struct Session<'a> {
    case: &'a Case,
    make: Maker,
    used: Box<dyn Tested>,
    /// What has been registered so far.
    types: Vec<Type>,
    graph: Graph,
    /// The value as a new codec with those types writes it.
    expected: Option<Vec<u8>>,
    reentry: Option<Reentry>,
}

impl Session<'_> {
    fn fresh(&self) -> Checked<Box<dyn Tested>> {
        let mut fresh = (self.make)();
        self.types.iter().try_for_each(|each| each.register_as(each.id(), Oracle::LikeNew, &mut *fresh))?;
        Ok(fresh)
    }

    fn register(&mut self, new: Type) -> Checked {
        if !self.types.contains(&new) {
            new.register_as(new.id(), Oracle::LikeNew, &mut *self.used)?;
            self.types.push(new);
            // The trap never occurs in the value.
            self.expected.take_if(|_| ORDINARY.contains(&new));
        }
        Ok(())
    }

    /// The used codec is held to these very bytes, so checking that they decode alone covers its messages too.
    fn expected(&mut self) -> Checked<Vec<u8>> {
        if self.expected.is_none() {
            let (value, wire) = (self.graph.root(), self.case.setting.wire);
            let message = checks::encode(Oracle::RoundTrip, &mut self.fresh()?.on(wire), value)?;
            checks::reads(Oracle::RoundTrip, &mut self.fresh()?.on(wire), &mut &message[..], value)?;
            self.expected = Some(message);
        }
        Ok(self.expected.clone().unwrap_or_default())
    }

    fn perform(&mut self, step: &Step) -> Checked {
        let wire = self.case.setting.wire;
        match *step {
            Step::RoundTrip(ref splits) => self.round_trip(splits),
            Step::Copy => {
                checks::copies(Oracle::LikeNew, &mut self.used.on(Wire::default()), &mut self.graph).map(drop)
            }
            Step::Nested => {
                if self.reentry.is_none() {
                    let reentry = Reentry::register(&mut *self.used);
                    self.reentry = Some(checks::succeeds(Oracle::LikeNew, "registering", reentry)?);
                }
                let graph = self.beside(|graph| {
                    let inner = self.case.value.build(graph, Style::Direct);
                    graph.newtype(Reentry::NAME, Some(inner))
                });
                checks::round_trip(Oracle::LikeNew, &mut self.used.on(wire), graph.root()).map(drop)
            }
            Step::BrokenWriter(breakage, after) => {
                let Some(after) = usize::from(after).checked_rem(self.expected()?.len()) else {
                    return Ok(());
                };
                let mut writer = Flaky::new(Vec::new()).breaking_after(after, breakage);
                checks::fails("the writer broke", self.graph.root(), || {
                    self.used.write_on(self.graph.root(), wire, &mut writer)
                })
            }
            Step::BrokenReader(breakage, after) => {
                let message = self.expected()?;
                let Some(after) = usize::from(after).checked_rem(message.len()) else { return Ok(()) };
                let mut reader = Flaky::new(&message[..]).breaking_after(after, breakage);
                checks::fails("the reader broke", self.graph.root(), || self.used.read_on(wire, &mut reader))
            }
            Step::Trapped { spring, copy } => self.trapped(spring, copy),
            Step::Register(new) => self.register(new),
            Step::Clash => {
                let Some(taken) = self.types.first() else { return Ok(()) };
                let outcome = self.used.register_type(taken.id(), "harness.type.Clash", None);
                checks::fails("a second type took an id", self.graph.root(), || outcome)
            }
        }
    }

    fn round_trip(&mut self, splits: &Splits) -> Checked {
        let (expected, value, wire) = (self.expected()?, self.graph.root(), self.case.setting.wire);
        let message = checks::encode(Oracle::LikeNew, &mut self.used.on(wire), value)?;
        checks::same_bytes(Oracle::LikeNew, "by a used codec", value, &expected, &message)?;
        let mut reader = Flaky::new(&message[..]).split(splits);
        checks::reads(Oracle::LikeNew, &mut self.used.on(wire), &mut reader, value).map(drop)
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

    fn trapped(&mut self, spring: Spring, copy: bool) -> Checked {
        self.register(Type::Trap)?;
        let mut graph = self.beside(|graph| spring.build(graph));
        // Only the native format runs handlers.
        let (wire, root) =
            (Wire { format: PayloadFormat::Truecopy, ..self.case.setting.wire }, graph.root().value());
        checks::fails("a handler failed", self.graph.root(), || {
            if copy {
                return self.used.copy(&mut graph, root).map(drop);
            }
            let mut message = Vec::new();
            self.used.write_on(graph.root(), wire, &mut message)?;
            self.used.read_on(wire, &mut &message[..]).map(drop)
        })
    }
}

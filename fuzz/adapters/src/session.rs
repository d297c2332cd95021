//! An interpreter that has the adapter loaded. It is started again after a death, and ends when this is dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::json;
use truecopy_harness::supervisor::Connection;
use truecopy_harness::{AuditError, FindingKind};

use crate::case::{Case, Verb};
use crate::description::Description;
use crate::language::{KindSpec, Language};
use crate::symptom::{Raised, Symptom, Told, judge};
use crate::vocabulary::Vocabulary;
use crate::{AdapterError, Driver, Result};

const LOAD_LIMIT: Duration = Duration::from_secs(120);
const MEMORY_LIMIT: usize = 1 << 30;
/// How many times the timeout a case may take on the clock, and a heavy one of the processor.
const SLACK: u32 = 3;
/// After so many cases the process is started again, so that all it has run can be replayed in a few seconds.
const LONGEST_LOG: usize = 8192;

/// The reply to `open`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Loaded {
    failed: Option<String>,
    pub functions: Vec<String>,
    pub frame: String,
    pub examples: Description,
    pub notes: Vec<String>,
    kinds: Vec<KindSpec>,
    definitions: BTreeMap<String, String>,
    language: Option<Language>,
}

/// What does not change while an adapter is audited.
pub(crate) struct Adapter {
    pub path: PathBuf,
    pub about: String,
    pub vocabulary: Vocabulary,
    pub loaded: Loaded,
    /// The names of the definitions that import from it, or from its packages.
    pub own_definitions: Vec<String>,
    /// The processor time that a case may take.
    pub timeout: Duration,
}

impl Adapter {
    pub fn timeout_of(&self, case: &Case) -> Duration {
        self.timeout * if case.is_heavy() { SLACK } else { 1 }
    }
}

/// What became of a case.
#[derive(Default)]
pub(crate) struct Outcome {
    pub symptoms: Vec<Symptom>,
    /// Why a value could not be made.
    pub unmade: Option<String>,
    /// The first error of any call.
    pub raised: Option<Raised>,
    /// How many lines the first of two threads ran.
    pub lines: u32,
    /// If it was asked to show them: what came back from each call, and the data of the last.
    pub shown: Vec<Option<String>>,
    pub data: Vec<String>,
}

impl Outcome {
    /// Changed or not.
    pub fn has_come_back(&self) -> bool {
        self.unmade.is_none() && self.raised.is_none() && !self.symptoms.iter().any(Symptom::is_fatal)
    }
}

#[derive(Deserialize)]
struct Reply {
    calls: Vec<Told>,
    #[serde(default)]
    lines: u32,
    #[serde(default)]
    awaited: bool,
}

#[derive(Clone, Serialize)]
struct Step {
    steps: Vec<String>,
    value: String,
    #[serde(rename = "do")]
    verb: &'static str,
    judged: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    cut: Option<u32>,
}

pub(crate) struct Session {
    connection: Connection,
    opening: serde_json::Value,
    /// The process that has the adapter loaded.
    opened_in: Option<u64>,
    defined: BTreeSet<String>,
    /// The cases that this process has run.
    pub log: Vec<Rc<Case>>,
    /// How long it took to start.
    pub start_time: Duration,
    /// A function has returned something to wait for.
    pub is_async: bool,
    /// A call that fails is known to harm the next.
    pub restarts_after_errors: bool,
}

/// The calls of a case as the protocol has them, each with the number of the call that it is a part of.
fn steps(case: &Case, vocabulary: &Vocabulary) -> Vec<(usize, Step)> {
    let assign =
        |name: &str, value: &str| vocabulary.language.syntax.assign.fill(&[("name", name), ("value", value)]);
    let mut steps = Vec::new();
    for (number, call) in case.calls.iter().enumerate() {
        let spelled = call.value.spell(vocabulary, "value", "");
        let bindings = Vec::from_iter(spelled.bindings.iter().map(|(name, value)| assign(name, value)));
        let (verb, cut) = match call.verb {
            _ if !case.pauses.is_empty() => ("race", None),
            Verb::Copy => ("copy", None),
            Verb::Late => ("late", None),
            Verb::Anew => ("anew", None),
            Verb::Overlap => ("overlap", None),
            Verb::Cut(count) => ("cut", Some(count)),
            Verb::Trip | Verb::Again | Verb::Times(_) => ("trip", None),
        };
        let step = |steps, judged| (number, Step { steps, value: spelled.root.clone(), verb, judged, cut });
        let whole = [&bindings[..], &spelled.ties].concat();
        match call.verb {
            Verb::Again => steps.extend([step(bindings, false), step(spelled.ties.clone(), call.is_judged)]),
            Verb::Anew => {
                let (_, again) = step(whole, call.is_judged);
                steps.extend(
                    [Step { verb: "trip", judged: false, ..again.clone() }, again].map(|step| (number, step)),
                );
            }
            Verb::Times(times) => steps.extend(
                (0..times)
                    .map(|index| step([&[assign("i", &index.to_string())], &whole[..]].concat(), false)),
            ),
            _ => steps.push(step(whole, call.is_judged)),
        }
    }
    steps
}

/// The same for cases that the adapter cannot tell apart.
pub(crate) fn source_of(case: &Case, vocabulary: &Vocabulary) -> String {
    let steps = Vec::from_iter(steps(case, vocabulary).into_iter().map(|(_, step)| step));
    let calls = serde_json::to_string(&steps).expect("they hold only text and numbers");
    let pauses =
        if case.pauses.is_empty() { String::new() } else { format!(r#","pauses":{:?}"#, case.pauses) };
    format!(r#""calls":{calls}{pauses}"#)
}

impl Session {
    pub fn start(driver: &Driver, given: &Path, timeout: Duration) -> Result<(Self, Adapter)> {
        let path =
            given.canonicalize().and(path::absolute(given)).map_err(AdapterError::io("read", given))?;
        let unusable = |reason: String| AdapterError::Load { adapter: given.to_owned(), reason };
        let name = path.to_str().ok_or_else(|| unusable("its path is not UTF-8".to_owned()))?;
        let language = driver.language();
        let taken = language
            .iter()
            .flat_map(|it| it.kinds.iter().map(|kind| &kind.name).chain(it.definitions.keys()));
        let opening = json!({"op": "open", "adapter": name, "taken": Vec::from_iter(taken)});
        let started = Instant::now();
        let connection =
            Connection::start(driver.launcher()?).map_err(|error| AdapterError::Interpreter {
                program: driver.program().clone(),
                reason: if let AuditError::Protocol(reason) = error { reason } else { error.to_string() },
            })?;
        let (opened_in, defined, log, start_time, is_async, restarts_after_errors) = Default::default();
        let mut session = Self {
            connection,
            opening,
            opened_in,
            defined,
            log,
            start_time,
            is_async,
            restarts_after_errors,
        };
        let mut loaded = session.open(given)?;
        session.start_time = started.elapsed();
        if let Some(missing) =
            ["encode", "decode"].iter().find(|&it| !loaded.functions.iter().any(|has| has == it))
        {
            return Err(unusable(format!("it has no function named {missing}")));
        }
        let examples = loaded.examples.nodes.get(loaded.examples.root);
        if let Some(other) = examples.filter(|it| it.layout != crate::description::Layout::Items) {
            return Err(unusable(format!(
                "its `examples` must be a list, and is of type {}",
                other.short_type()
            )));
        }
        let mut language =
            language.or(loaded.language.take()).ok_or(AdapterError::protocol("`open` gave no language"))?;
        if !language.script.frames.contains_key(&loaded.frame) {
            return Err(AdapterError::protocol(format!("the language has no frame {:?}", loaded.frame)));
        }
        let own_definitions = loaded.definitions.keys().cloned().collect();
        language.definitions.append(&mut loaded.definitions);
        let vocabulary = Vocabulary::new(language, std::mem::take(&mut loaded.kinds))?;
        let about = session.connection.about().to_owned();
        Ok((session, Adapter { path, about, vocabulary, loaded, own_definitions, timeout }))
    }

    fn open(&mut self, adapter: &Path) -> Result<Loaded> {
        let connection = &mut self.connection;
        (connection.limit, connection.processor_limit, connection.memory_limit) = (LOAD_LIMIT, None, None);
        let failed = |reason: &str| AdapterError::Load {
            adapter: adapter.to_owned(),
            reason: reason.trim_end().to_owned(),
        };
        let reply = match connection.ask(&self.opening).map_err(AdapterError::protocol)? {
            Ok(reply) => reply,
            Err(death) if connection.last_words().trim().is_empty() => return Err(failed(death.message())),
            Err(_) => {
                let is_own = |line: &&str| !(line.starts_with("    at ") && line.contains("node:internal"));
                return Err(failed(
                    &Vec::from_iter(connection.last_words().lines().filter(is_own)).join("\n"),
                ));
            }
        };
        let loaded: Loaded = serde_json::from_value(reply).map_err(AdapterError::protocol)?;
        (self.opened_in, self.defined, self.log) = (connection.generation(), BTreeSet::new(), Vec::new());
        loaded.failed.as_deref().map(failed).map_or(Ok(loaded), Err)
    }

    /// Makes sure that the next case is the first of its process.
    pub fn refresh(&mut self) {
        if !self.log.is_empty() {
            self.connection.stop();
        }
    }

    /// Sends all the cases at once. Those after a death get no outcome, and are for the caller to send again.
    pub fn run(&mut self, adapter: &Adapter, cases: &[Rc<Case>], shows: bool) -> Result<Vec<Outcome>> {
        if self.log.len() >= LONGEST_LOG {
            self.refresh();
        }
        if self.connection.generation().is_none_or(|now| Some(now) != self.opened_in) {
            self.open(&adapter.path)?;
        }
        let requests =
            Vec::from_iter(cases.iter().map(|case| self.request(case, &adapter.vocabulary, shows)));
        self.connection.send(requests.join("\n")).map_err(AdapterError::protocol)?;
        let mut outcomes = Vec::new();
        for case in cases {
            let (limit, connection) = (adapter.timeout_of(case), &mut self.connection);
            (connection.limit, connection.processor_limit) =
                (limit + adapter.timeout * (SLACK - 1), Some(limit));
            connection.memory_limit = Some(MEMORY_LIMIT);
            self.log.push(Rc::clone(case));
            let outcome = match connection.receive().map_err(AdapterError::protocol)? {
                Ok(reply) => {
                    self.judge(case, serde_json::from_value(reply).map_err(AdapterError::protocol)?, adapter)?
                }
                Err(error) if error.kind() == FindingKind::Refused => {
                    return Err(AdapterError::protocol(error.message()));
                }
                Err(death) => Outcome { symptoms: vec![Symptom::of_death(&death)], ..Outcome::default() },
            };
            let is_spoiled = outcome.symptoms.iter().any(Symptom::is_fatal)
                || outcome.raised.is_some() && self.restarts_after_errors;
            outcomes.push(outcome);
            if is_spoiled {
                self.connection.stop();
                break;
            }
        }
        Ok(outcomes)
    }

    fn request(&mut self, case: &Case, vocabulary: &Vocabulary, shows: bool) -> String {
        let (mut names, language) = (BTreeSet::new(), &vocabulary.language);
        case.calls.iter().for_each(|call| call.value.names(vocabulary, &mut names));
        let mut names =
            Vec::from_iter(names.into_iter().filter(|&name| !self.defined.contains(name)).cloned());
        names.extend(
            language.script.race.iter().filter(|_| !case.pauses.is_empty()).flat_map(|race| race.names()),
        );
        let new = language.needed(&names).into_iter().filter(|&name| self.defined.insert(name.to_owned()));
        let define = json!(Vec::from_iter(new.map(|name| &language.definitions[name])));
        format!(r#"{{"op":"run","define":{define},"show":{shows},{}}}"#, source_of(case, vocabulary))
    }

    fn judge(&mut self, case: &Case, reply: Reply, adapter: &Adapter) -> Result<Outcome> {
        self.is_async |= reply.awaited;
        let mut outcome = Outcome { lines: reply.lines, ..Outcome::default() };
        let mut answers = reply.calls.into_iter();
        for (number, call) in case.calls.iter().enumerate() {
            let before_last = match call.verb {
                Verb::Again | Verb::Anew => 1,
                Verb::Times(times) => times as usize - 1,
                _ => 0,
            };
            let told = answers.nth(before_last).ok_or(AdapterError::protocol("a call has no answer"))?;
            outcome.symptoms.extend(judge(number, call, &told, &adapter.vocabulary.language.syntax));
            outcome.shown.push(told.shown);
            (outcome.unmade, outcome.raised) =
                (outcome.unmade.or(told.unmade), outcome.raised.or(told.raised));
            outcome.data = told.data;
        }
        Ok(outcome)
    }
}

#[test]
#[ignore = "needs Node, and Python with numpy and pydantic"]
fn every_form_can_be_made_at_its_simplest() {
    let folder = tempfile::tempdir().unwrap();
    for (driver, name, source) in [
        (Driver::Python("python3".into()), "same.py", "encode = decode = lambda it: it"),
        (Driver::Node("node".into()), "same.mjs", "export const encode = (it) => it, decode = encode;"),
    ] {
        std::fs::write(folder.path().join(name), source).unwrap();
        let (mut session, adapter) =
            Session::start(&driver, &folder.path().join(name), Duration::from_secs(20)).unwrap();
        let vocabulary = &adapter.vocabulary;
        // Node 20 lacks it.
        let kinds = vocabulary.common_kinds().filter(|(_, kind)| kind.name != "Float16Array");
        let cases =
            kinds.flat_map(|(_, kind)| &kind.forms).map(|&form| Rc::new(vocabulary.simplest(form).into()));
        let cases: Vec<Rc<Case>> = cases.collect();
        let outcomes = session.run(&adapter, &cases, true).unwrap();
        assert!(outcomes.len() == cases.len() && cases.len() > 100);
        for (case, outcome) in cases.iter().zip(outcomes) {
            assert!(
                outcome.has_come_back() && outcome.symptoms.is_empty(),
                "{}: {:?}",
                source_of(case, vocabulary),
                outcome.unmade
            );
        }
    }
}

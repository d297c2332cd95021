//! Learning an [`Atlas`]: each place in turn, nearest first, and sooner where another cannot do without it.

use std::collections::{BTreeSet, HashMap};
use std::mem;
use std::rc::Rc;

use super::identity::Identity;
use super::route::{Frame, Route, poison};
use super::site::Site;
use super::source::Sources;
use super::{Atlas, Flaw, Form, Id, Place, ROOT, Way};
use crate::type_audit::binding::Binding;
use crate::type_audit::datum::{Ask, Complaint, Datum, Name, short_name};
use crate::type_audit::edges::Kind;
use crate::type_audit::tidy::{Fill, Tidy};
use crate::type_audit::{TypeCause, generate, grid};

/// Only a type that cannot be told from itself goes this deep, or has this many places.
const DEEPEST: usize = 64;
const MOST_PLACES: usize = 50_000;
/// How many values of each sort are tried on a place that refuses its simplest.
const RESCUES: usize = 64;
const RESCUES_KEPT: usize = 4;
/// Each pass learns the fields that the values of the one before were seen to write.
const PASSES: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    New,
    Open,
    /// It needed a place that was still open, and is to be learnt again.
    Blocked,
    Learnt,
}

/// What one pass leaves to the next.
#[derive(Default)]
pub(super) struct Clues {
    pub sources: Sources,
    /// Fields that were written and not known to be read, each after the name of its record.
    pub written: BTreeSet<(Name, Name)>,
    /// Every part of the user's examples, the smallest first.
    pub seeds: Rc<[Datum]>,
}

pub(super) struct Survey<'s, 't> {
    pub binding: &'s Binding<'t>,
    pub clues: &'s mut Clues,
    pub atlas: Atlas,
    /// These two have an item for each place.
    pub sites: Vec<Rc<Site>>,
    states: Vec<State>,
    known: HashMap<Identity, Id>,
    children: HashMap<(Id, Frame), Option<Id>>,
    pub deaths: usize,
}

pub(in crate::type_audit) fn survey(binding: &Binding<'_>, examples: &[Datum]) -> Atlas {
    let mut seeds = BTreeSet::new();
    examples.iter().for_each(|example| example.each(&mut |_, part| _ = seeds.insert(part)));
    let mut seeds = Vec::from_iter(seeds.into_iter().cloned());
    seeds.sort_by_cached_key(|seed| seed.to_string().len());
    let (mut clues, mut passes) = (Clues { seeds: seeds.into(), ..Clues::default() }, 1..PASSES);
    loop {
        let (atlas, lists_every_field) = Survey::run(binding, &mut clues, examples);
        let known = clues.written.len();
        if !lists_every_field {
            let mut note = |written: &Datum| clues.written.extend(unknown_fields(&atlas, written));
            examples.iter().for_each(&mut note);
            grid::samples(&atlas, &mut |input| binding.replay(input).iter().for_each(&mut note));
        }
        if clues.written.len() == known || passes.next().is_none() {
            return atlas;
        }
    }
}

fn unknown_fields(atlas: &Atlas, written: &Datum) -> Vec<(Name, Name)> {
    let mut unknown = Vec::new();
    for visit in atlas.walk(written) {
        let Some(record) = visit.record().filter(|record| !record.lists_fields) else { continue };
        unknown.extend(visit.datum.entries().iter().filter_map(|(key, _)| match key {
            Datum::Name(field) if record.field(field).is_none() => Some((record.name.clone(), field.clone())),
            _ => None,
        }));
    }
    unknown
}

fn is_standard(type_name: &str) -> bool {
    let mut paths = type_name.split(|it: char| !it.is_alphanumeric() && it != '_' && it != ':');
    let is_standard =
        |path: &str| path.split_once("::").is_none_or(|(root, _)| ["core", "alloc", "std"].contains(&root));
    !type_name.is_empty() && paths.all(is_standard)
}

impl<'s, 't> Survey<'s, 't> {
    fn run(binding: &'s Binding<'t>, clues: &'s mut Clues, examples: &[Datum]) -> (Atlas, bool) {
        let (atlas, sites, states, known, children, deaths) = Default::default();
        let mut survey = Self { binding, clues, atlas, sites, states, known, children, deaths };
        let name = short_name(binding.type_name).to_owned();
        let reply = survey.probe(&Route::default(), poison(), &name);
        survey.add(Site::watched(Route::default(), reply, ""), name);
        survey.learn_all();
        examples.iter().for_each(|example| _ = survey.try_example(ROOT, example));
        let reachable = survey.atlas.reachable();
        for &id in &reachable {
            survey.check_optional_fields(id);
            survey.note_skipped_values(id);
            survey.check_flattened_fields(id);
            survey.tell_variants_apart(id);
        }
        let mut ways = reachable.iter().flat_map(|&id| &survey.atlas.places[id].ways);
        let lists_every_field =
            !ways.any(|way| matches!(&way.form, Form::Record(it) if !it.lists_fields && !it.name.is_empty()));
        (survey.atlas, lists_every_field)
    }

    fn learn_all(&mut self) {
        let (mut next, mut most) = (0, 0);
        loop {
            while next < self.sites.len() {
                self.least(next);
                next += 1;
            }
            // The deepest first, since a way needs the places below it.
            for id in (0..next).rev() {
                (0..self.atlas.places[id].ways.len()).for_each(|at| self.settle(id, at));
            }
            let ways = self.atlas.places.iter().flat_map(|place| &place.ways);
            let progress = next + ways.filter(|way| way.sample.is_some()).count();
            if progress <= mem::replace(&mut most, progress) {
                return;
            }
            for id in 0..next {
                if self.states[id] == State::Blocked {
                    self.learn(id);
                }
            }
        }
    }

    /// The place of [`site`](Self::site).
    pub fn child(&mut self, parent: Id, frame: Frame, name: String, context: &[Complaint]) -> Option<Id> {
        let key = (parent, frame);
        if let Some(&child) = self.children.get(&key) {
            return child;
        }
        let child = self.site(parent, key.1.clone(), &name, context).map(|site| self.add(site, name));
        self.children.insert(key, child);
        child
    }

    fn add(&mut self, site: Site, name: String) -> Id {
        let identity = self.identify(&site, &name);
        if let Some(&id) = identity.as_ref().and_then(|identity| self.known.get(identity)) {
            return id;
        }
        let id = self.sites.len();
        self.known.extend(identity.map(|identity| (identity, id)));
        self.clues.sources.note_crates(site.seen.type_name);
        let is_too_far = site.route.frames.len() > DEEPEST || id >= MOST_PLACES;
        self.atlas.places.push(Place {
            name,
            is_buffered: site.route.is_buffered(),
            asks_for_any: site.seen.ask == Some(Ask::Any),
            is_void: matches!(site.seen.ask, Some(Ask::Enum(_, []))),
            is_standard: is_standard(site.seen.type_name),
            refusal: is_too_far
                .then(|| format!("it is past the limits of {DEEPEST} levels and {MOST_PLACES} places")),
            ..Place::default()
        });
        self.states.push(if is_too_far { State::Learnt } else { State::New });
        self.sites.push(site.into());
        id
    }

    /// The simplest value of a place, which is learnt first if need be.
    fn least(&mut self, id: Id) -> Option<Datum> {
        if self.states[id] == State::New {
            self.learn(id);
        }
        self.atlas.least(id).cloned()
    }

    /// As [`least`](Self::least), for a `parent` that cannot go on without it.
    pub fn needed(&mut self, parent: Id, child: Id) -> Option<Datum> {
        let least = self.least(child);
        if least.is_none() && self.states[child] != State::Learnt {
            self.states[parent] = State::Blocked;
        }
        least
    }

    fn learn(&mut self, id: Id) {
        self.states[id] = State::Open;
        // What is learnt again keeps its simplest value meanwhile, for the places below that lead back to it.
        let place = &mut self.atlas.places[id];
        place.examples = Vec::from_iter(place.least().cloned());
        (place.pool, place.free, place.ways, place.aliases) = Default::default();
        self.learn_shapes(id);
        self.atlas.places[id].examples.clear();
        for at in 0..self.atlas.places[id].ways.len() {
            if self.atlas.least(id).is_none() {
                let parts = self.atlas.places[id].ways[at].form.places();
                parts.into_iter().for_each(|part| drop(self.needed(id, part)));
                self.settle(id, at);
            }
        }
        if self.atlas.least(id).is_none() {
            self.clues.seeds.clone().iter().for_each(|seed| _ = self.try_example(id, seed));
        }
        if self.states[id] == State::Open {
            self.states[id] = State::Learnt;
        }
    }

    fn try_example(&mut self, id: Id, example: &Datum) -> bool {
        let is_taken = self.ask(id, example.clone()).is_taken;
        let examples = &mut self.atlas.places[id].examples;
        if is_taken && !examples.contains(example) {
            examples.push(example.clone());
        }
        is_taken
    }

    /// Finds a sample of a way that has none.
    fn settle(&mut self, id: Id, at: usize) {
        let Way { form, sample: None } = self.atlas.places[id].ways[at].clone() else { return };
        let simplest = self.atlas.instance(&form);
        let mut sample = simplest.clone().filter(|simplest| self.ask(id, simplest.clone()).is_taken);
        if sample.is_none() {
            let attempts = simplest.map(|simplest| self.rescues(&form, &simplest)).unwrap_or_default();
            // Most of the values that are made for such a place will be refused, so several are kept.
            let taken = attempts.into_iter().filter(|attempt| self.try_example(id, attempt));
            sample = Vec::from_iter(taken.take(RESCUES_KEPT)).into_iter().next();
            for seed in self.clues.seeds.clone().iter().filter(|seed| form.fit(seed).is_some()) {
                if self.try_example(id, seed) {
                    sample.get_or_insert_with(|| seed.clone());
                }
            }
        }
        self.atlas.places[id].ways[at].sample = sample;
    }

    /// What checks its parts may want so many of them, each to be 1, each above the last, or text of a certain form.
    fn rescues(&self, form: &Form, simplest: &Datum) -> Vec<Datum> {
        let mut attempts = match simplest {
            Datum::List(one) => {
                Vec::from_iter((2..=RESCUES).map(|len| Datum::List(vec![one[0].clone(); len])))
            }
            _ => Vec::new(),
        };
        let fills =
            [Fill::Ones, Fill::Rising, Fill::Falling].into_iter().flat_map(|fill| [(fill, 0), (fill, 1)]);
        attempts.extend(fills.filter_map(|(fill, round)| Tidy::new(&self.atlas, fill, round).form(form)));
        let mut texts = Vec::new();
        simplest.each(&mut |path, part| texts.extend(matches!(part, Datum::Text(_)).then(|| path.to_vec())));
        for guess in Kind::Text.guesses() {
            attempts.extend(texts.iter().take(RESCUES_KEPT).map(|path| simplest.with(path, guess.clone())));
            attempts.extend(
                (texts.len() > 1)
                    .then(|| texts.iter().fold(simplest.clone(), |all, path| all.with(path, guess.clone()))),
            );
        }
        attempts
            .extend((0..RESCUES as u64).filter_map(|seed| generate::seeded_form(&self.atlas, form, seed)));
        attempts
    }

    pub fn flaw(&mut self, at: String, cause: TypeCause, message: String) {
        if !self.atlas.flaws.iter().any(|flaw| flaw.at == at && flaw.cause == cause) {
            self.atlas.flaws.push(Flaw { at, cause, message });
        }
    }
}

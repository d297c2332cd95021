//! Learning what kinds of value a place takes: options, lists, tuples and variants.

use super::route::{Frame, poison};
use super::site::{Answer, Site};
use super::survey::Survey;
use super::{Form, Id, Way};
use crate::type_audit::TypeCause;
use crate::type_audit::datum::{Ask, Complaint, Datum, Name, Width};
use crate::type_audit::edges::Kind;

/// Text that no type has as a name.
pub(super) const NO_NAME: &str = "qzjxv";
const LONGEST_TUPLE: usize = 4096;
const LONGEST_ARRAY: usize = 32;
const LONGEST_BY_HAND: usize = 16;

/// What a type wants, as far as serde's own words for it tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Leaf(Kind),
    Enum,
    List,
    Record,
}

/// The name of the struct or the tagged enum that wanted this.
pub(super) fn record_name(wanted: &str) -> Option<&str> {
    let kinds = ["struct variant ", "struct ", "internally tagged enum ", "adjacently tagged enum "];
    kinds.into_iter().find_map(|kind| wanted.strip_prefix(kind))
}

/// Whether this says nothing of what is inside.
pub(super) fn is_anonymous(wanted: &str) -> bool {
    ["a sequence", "a map", "a tuple", "an array"].iter().any(|kind| wanted.starts_with(kind))
}

impl Family {
    const ALL: [Self; 10] = [
        Self::Leaf(Kind::Unit),
        Self::Leaf(Kind::Bool),
        Self::Leaf(Kind::Int(Width::U64)),
        Self::Leaf(Kind::Int(Width::I64)),
        Self::Leaf(Kind::F64),
        Self::Leaf(Kind::Text),
        Self::Enum,
        Self::List,
        Self::Record,
        Self::Leaf(Kind::Bytes),
    ];

    /// `None` for a type that describes itself in words of its own.
    pub fn of(complaint: &Complaint) -> Option<Self> {
        Some(match complaint.wanted() {
            _ if matches!(complaint, Complaint::UnknownVariant(..)) => Self::Enum,
            "string or map" | "variant identifier" => Self::Enum,
            "a boolean" => Self::Leaf(Kind::Bool),
            "f32" => Self::Leaf(Kind::F32),
            "f64" => Self::Leaf(Kind::F64),
            "a character" => Self::Leaf(Kind::Char),
            "a string" | "a borrowed string" | "path string" => Self::Leaf(Kind::Text),
            wanted if wanted == "unit" || wanted.starts_with("unit ") => Self::Leaf(Kind::Unit),
            wanted if wanted == "a map" || record_name(wanted).is_some() => Self::Record,
            wanted if is_anonymous(wanted) || wanted.starts_with("tuple ") => Self::List,
            wanted => Self::Leaf(Kind::Int(Width::named(wanted.trim_start_matches("a nonzero "))?)),
        })
    }

    pub fn all_in(site: &Site) -> Vec<Self> {
        let told = Vec::from_iter(site.alternatives().map(Self::of));
        let rest = Self::ALL.into_iter().filter(|_| told.is_empty() || told.contains(&None));
        let mut families = Vec::new();
        for family in told.iter().flatten().copied().chain(rest) {
            if !families.contains(&family) {
                families.push(family);
            }
        }
        families
    }
}

impl Survey<'_, '_> {
    pub fn learn_shapes(&mut self, id: Id) {
        match self.sites[id].seen.ask {
            Some(Ask::Option) => drop(self.option(id)),
            Some(Ask::Seq) => self.list(id),
            Some(Ask::Tuple(len)) => self.tuple(id, Some(len)),
            Some(Ask::Map | Ask::Struct(..)) => self.records(id),
            Some(Ask::Enum(of, names)) => self.variants(id, of.into(), names),
            Some(Ask::Identifier) => self.named_variants(id),
            // The entry holds a piece of the format's own text, which it does not check.
            Some(Ask::Token(token)) => drop(
                self.offer(id, Datum::Map(token.into(), vec![(Datum::Name(token.into()), Datum::text("0"))])),
            ),
            Some(Ask::Any) | None => self.unannounced(id),
            Some(leaf) => Kind::asked(leaf).into_iter().for_each(|kind| self.leaves(id, kind)),
        }
    }

    /// A place that does not say what it wants until it is given something else.
    fn unannounced(&mut self, id: Id) {
        let site = self.sites[id].clone();
        if site.is_silent() || !site.route.is_buffered() && site.untagged().is_none() {
            self.offer(id, Datum::None);
        } else if self.option(id) {
            return;
        }
        for family in Family::all_in(&site) {
            match family {
                // Text types take bytes too, and they would tell nothing new.
                Family::Leaf(Kind::Bytes)
                    if self.atlas.places[id].pool.iter().any(|it| it.as_text().is_some())
                        && !site.is_silent() => {}
                Family::Leaf(kind) => self.leaves(id, kind),
                Family::Enum => self.named_variants(id),
                Family::List if site.is_silent() => drop(self.offer(id, Datum::List(Vec::new()))),
                Family::Record if site.is_silent() => drop(self.offer(id, Datum::map(Vec::new()))),
                Family::Record => self.records(id),
                Family::List => self.list_or_tuple(id),
            }
        }
        if let Some(wide) =
            site.own.iter().map(Complaint::to_string).find(|it| it.ends_with("128 is not supported"))
        {
            self.flaw(self.atlas.places[id].name.clone(), TypeCause::WideInteger, wide);
        }
    }

    fn list_or_tuple(&mut self, id: Id) {
        let answer = self.ask(id, Datum::List(Vec::new()));
        if answer.is_taken {
            self.list(id);
        }
        if self.wants_more(id, &[], &answer) {
            let is_list = self.sites[id].alternatives().any(|it| it.wanted() == "a sequence");
            if is_list && !answer.is_taken && !answer.new.iter().any(|it| matches!(it, Complaint::Length(..)))
            {
                self.list(id)
            } else {
                self.tuple(id, None)
            }
        }
    }

    /// Whether `items` are too few. A type that is read by hand may say so in words of its own.
    fn wants_more(&mut self, id: Id, items: &[Datum], answer: &Answer) -> bool {
        let is_short = |it: &Complaint| matches!(it, Complaint::Length(len, wanted) if *len == items.len() && record_name(wanted).is_none());
        let may_be_short = !answer.is_taken
            && items.len() < LONGEST_BY_HAND
            && answer.new.iter().any(|it| matches!(it, Complaint::Other(_)));
        answer.new.iter().any(is_short)
            || may_be_short
                && self
                    .ask(id, Datum::List([items, &[poison()]].concat()))
                    .new
                    .iter()
                    .any(Complaint::is_of_poison)
    }

    /// Adds `input` to the pool if the place takes it.
    pub fn offer(&mut self, id: Id, input: Datum) -> Answer {
        let answer = self.ask(id, input.clone());
        let pool = &mut self.atlas.places[id].pool;
        if answer.is_taken && !pool.contains(&input) {
            pool.push(input);
        }
        answer
    }

    pub fn add_way(&mut self, id: Id, form: Form, sample: Option<Datum>) {
        self.atlas.places[id].ways.push(Way { form, sample });
    }

    fn inner(&mut self, id: Id, frame: Frame) -> Option<Id> {
        self.child(id, frame, self.atlas.places[id].name.clone(), &[])
    }

    /// Whether it is an option and nothing else.
    fn option(&mut self, id: Id) -> bool {
        let is_announced = self.sites[id].seen.ask == Some(Ask::Option);
        if !self.offer(id, Datum::None).is_taken && !is_announced {
            return false;
        }
        let Some(inner) = self.inner(id, Frame::Some) else { return false };
        // In a buffer an option is also the value that it holds, and says the same of poison.
        let is_alike = self.sites[inner].alternatives().eq(self.sites[id].alternatives());
        if is_announced || is_alike || self.sites[inner].own.iter().any(Complaint::is_of_poison) {
            self.add_way(id, Form::Option(inner), None);
        }
        is_alike && inner != id
    }

    fn list(&mut self, id: Id) {
        self.offer(id, Datum::List(Vec::new()));
        if let Some(item) = self.inner(id, Frame::Item(Vec::new())) {
            self.add_way(id, Form::List(item), None);
        }
    }

    fn tuple(&mut self, id: Id, len: Option<usize>) {
        let (mut items, mut parts) = (Vec::new(), Vec::new());
        while items.len() < len.unwrap_or(LONGEST_TUPLE).min(LONGEST_TUPLE) {
            if len.is_none() && !items.is_empty() {
                let answer = self.ask(id, Datum::Tuple(items.clone()));
                if !self.wants_more(id, &items, &answer) && !self.has_longer_variant(id, &items) {
                    break;
                } else if answer.is_taken {
                    // A shorter variant of an untagged enum.
                    self.add_way(id, Form::Tuple(parts.clone()), Some(Datum::Tuple(items.clone())));
                }
            }
            let Some(part) = self.inner(id, Frame::Item(items.clone())) else { break };
            parts.push(part);
            let Some(least) = self.needed(id, part) else { break };
            items.push(least);
        }
        self.add_way(id, Form::Tuple(parts), None);
    }

    /// Whether a variant after the tuple that takes `items` reads one more.
    fn has_longer_variant(&mut self, id: Id, items: &[Datum]) -> bool {
        let is_tuple = |it: &&Complaint| Family::of(it) == Some(Family::List) && it.wanted() != "a sequence";
        let met = self.atlas.places[id].ways.iter().filter(|way| matches!(way.form, Form::Tuple(_))).count();
        self.sites[id].alternatives().filter(is_tuple).count() > met + 1
            && items.len() < LONGEST_ARRAY
            && self
                .ask(id, Datum::List([items, &[poison()]].concat()))
                .new
                .iter()
                .any(Complaint::is_of_poison)
    }

    /// An enum that does not give its name, or a tag.
    pub fn named_variants(&mut self, id: Id) {
        let answer = self.ask(id, Datum::text(NO_NAME));
        for complaint in &answer.new {
            if let Complaint::UnknownVariant(_, names) = complaint {
                self.variants(id, Name::default(), names);
            }
        }
        // `#[serde(other)]` takes every name, and so lists none.
        if answer.is_taken && self.atlas.least(id).is_none() {
            self.offer(id, Datum::text(NO_NAME));
        }
    }

    pub fn variants(&mut self, id: Id, of: Name, names: &[impl Clone + Into<Name>]) {
        let (mut met, names) = (Vec::new(), Vec::from_iter(names.iter().cloned().map(Into::<Name>::into)));
        let place = self.atlas.places[id].name.clone();
        let owner = if of.is_empty() { &place } else { &*of };
        for (at, name) in names.iter().cloned().enumerate() {
            if names[..at].contains(&name) {
                let is_tag = self.sites[id]
                    .alternatives()
                    .any(|it| it.is_of_poison() && it.wanted() != "string or map");
                let owner = owner.rsplit_once('.').filter(|_| is_tag).map_or(owner, |(of, _)| of);
                self.flaw(
                    format!("{owner}::{name}"),
                    TypeCause::DuplicateName,
                    "the first variant that has this name is read".to_owned(),
                );
            }
            let is_known =
                |way: &Way| matches!(&way.form, Form::Variant { name: known, .. } if *known == name);
            let (index, bare) = (met.len() as u32, Datum::variant(&of, &name, met.len() as u32, None));
            let answer = self.ask(id, bare.clone());
            let is_alias = answer.variant.is_some() && met.contains(&answer.variant);
            if is_alias {
                self.atlas.places[id].aliases.push((name, index - 1));
                continue;
            } else if self.atlas.places[id].ways.iter().any(is_known) {
                continue;
            }
            met.push(answer.variant);
            let (frame, title) = (Frame::Payload(of.clone(), name.clone()), format!("{owner}::{name}"));
            let payload = if answer.is_taken { None } else { self.child(id, frame, title, &[]) };
            self.add_way(
                id,
                Form::Variant { of: of.clone(), name, index, payload },
                answer.is_taken.then_some(bare),
            );
        }
        // Those that hold nothing are the simplest.
        self.atlas.places[id].ways.sort_by_key(|way| way.sample.is_none());
    }
}

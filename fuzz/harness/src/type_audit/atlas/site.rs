//! What the survey knows of a place beyond the atlas: how to get there, and how to tell what it says from what the
//! places around it say.

use std::slice;

use super::Id;
use super::route::{Frame, Reply, Route, besides, poison};
use super::shapes::Family;
use super::source::module_of;
use super::survey::Survey;
use crate::Finding;
use crate::type_audit::datum::{Ask, Complaint, Datum, Seen, short_name};

/// After so many, no more input is tried on a place that has killed once.
const MOST_DEATHS: usize = 4;

#[derive(Default, Clone)]
pub(super) struct Site {
    pub route: Route,
    /// Nothing, inside a buffer.
    pub seen: Seen,
    /// That of its type, or of the nearest type above it that is known.
    pub module: &'static str,
    /// What it says of poison: one complaint for each variant, if it is an untagged enum.
    pub own: Vec<Complaint>,
    /// What the places around it say when it fails.
    ambient: Vec<Complaint>,
    /// Whether the anchor succeeds though this place fails, as when a later variant ignores it.
    is_dispensable: bool,
}

/// What a place made of one input.
#[derive(Default)]
pub(super) struct Answer {
    pub is_taken: bool,
    /// The complaints that the input caused.
    pub new: Vec<Complaint>,
    pub variant: Option<u64>,
    pub has_crashed: bool,
}

impl Site {
    pub fn watched(route: Route, reply: Reply, module_above: &'static str) -> Self {
        let module = module_of(reply.seen.type_name).unwrap_or(module_above);
        Self { route, seen: reply.seen, module, own: reply.complaints, ..Self::default() }
    }

    /// The name of the untagged enum that it is.
    pub fn untagged(&self) -> Option<&str> {
        self.own
            .iter()
            .rev()
            .find_map(|it| if let Complaint::Unmatched(name) = it { Some(&**name) } else { None })
    }

    /// Its name in Rust, unless it is read by a function.
    pub fn own_type(&self) -> Option<&str> {
        Some(short_name(self.seen.type_name)).filter(|name| name.starts_with(char::is_uppercase))
    }

    /// What each variant says of poison. The variants of an untagged enum inside another count as its own.
    pub fn alternatives(&self) -> impl Iterator<Item = &Complaint> {
        // Several variants of an enum above may read this place, each in the same way.
        let is_last =
            |it: &Complaint| matches!(it, Complaint::Unmatched(name) if Some(&**name) == self.untagged());
        self.own.iter().take_while(move |it| !is_last(it)).filter(|it| !it.is_unmatched())
    }

    /// Whether it is inside a buffer and objects to nothing. It may not be read at all.
    pub fn is_silent(&self) -> bool {
        self.route.is_buffered() && self.own.is_empty()
    }

    fn is_passed(&self, complaint: &Complaint) -> bool {
        self.route.is_buffered() && self.route.is_passed(slice::from_ref(complaint))
    }
}

impl Answer {
    /// Whether the variants of an untagged enum have each had their say. Some types make an error of their own in case
    /// they need it, and that is no sign of one.
    pub fn has_several(&self) -> bool {
        self.new.iter().filter(|it| !matches!(it, Complaint::Other(_))).count() > 1
    }

    /// Which variant of an untagged enum made `complaint`.
    pub fn asker(&self, complaint: &Complaint) -> Option<usize> {
        self.new.iter().filter(|it| !it.is_unmatched()).position(|it| it == complaint)
    }

    /// Which variant of an untagged enum took the input: each one before it has complained once.
    pub fn alternative(&self) -> Option<usize> {
        self.is_taken.then(|| self.new.iter().filter(|it| !it.is_unmatched()).count())
    }
}

impl Survey<'_, '_> {
    /// A panic or a death is noted against `name`.
    pub fn probe(&mut self, route: &Route, part: Datum, name: &str) -> Reply {
        let (reply, crashed) = route.probe(self.binding, part);
        let Some((input, crash)) = crashed else { return reply };
        self.deaths += usize::from(crash.is_fatal());
        let crash = crash.filed(|filing| filing.at = Some(name.to_owned()));
        // A panic has its place in the source, whichever field led there. A death has only the field.
        let is_alike = |(_, known): &(_, Finding)| {
            known.place_of_panic() == crash.place_of_panic()
                && (!crash.is_fatal() || (known.kind(), known.filing()) == (crash.kind(), crash.filing()))
        };
        if !self.atlas.crashes.iter().any(is_alike) {
            self.atlas.crashes.push((input, crash));
        }
        reply
    }

    /// All that is said when the place is given `input`, its own or not.
    pub fn overhear(&mut self, id: Id, input: Datum, name: &str) -> Vec<Complaint> {
        let site = self.sites[id].clone();
        self.probe(&site.route, input, name).complaints
    }

    pub fn ask(&mut self, id: Id, input: Datum) -> Answer {
        let place = &self.atlas.places[id];
        if place.is_deadly && (place.least().is_some() || self.deaths >= MOST_DEATHS) {
            return Answer::default();
        }
        let (site, name, deaths) = (self.sites[id].clone(), place.name.clone(), self.deaths);
        let answer = self.ask_site(&site, input, &name);
        let place = &mut self.atlas.places[id];
        place.is_deadly |= self.deaths > deaths;
        if let Some(reason) = answer.new.iter().find(|it| it.is_of_value() && !answer.is_taken) {
            place.refusal.get_or_insert_with(|| reason.to_string());
        }
        answer
    }

    pub fn ask_site(&mut self, site: &Site, input: Datum, name: &str) -> Answer {
        let reply = self.probe(&site.route, input, name);
        let mut new = besides(&reply.complaints, &site.ambient);
        let passed = new.iter().position(|it| site.is_passed(it)).inspect(|&end| new.truncate(end));
        let is_anchor_taken = reply.seen.is_taken == Some(true) && (!site.is_dispensable || new.is_empty());
        Answer {
            is_taken: passed.is_some() || is_anchor_taken,
            new,
            variant: reply.seen.variant,
            has_crashed: reply.has_crashed,
        }
    }

    /// The site in the hole of `frame`, or `None` if the type does not read it. `context` is what `parent` says of the
    /// frame without the hole.
    pub fn site(&mut self, parent: Id, frame: Frame, name: &str, context: &[Complaint]) -> Option<Site> {
        let mut route = self.sites[parent].route.then(frame);
        let mut reply = self.probe(&route, poison(), name);
        if !route.is_buffered() {
            if route.frames.last() == Some(&Frame::Some) {
                reply.seen.type_name = self.sites[parent].seen.type_name;
            }
            let is_taken = reply.seen.is_taken.or(reply.has_crashed.then_some(false))?;
            if !is_taken || !matches!(reply.seen.ask, Some(Ask::Any | Ask::Identifier)) {
                return Some(Site::watched(route, reply, self.sites[parent].module));
            }
            // Only a buffer takes anything at all. It is read later, by the place above.
            route.anchor -= 1;
            reply = self.probe(&route, poison(), name);
        }
        let is_own =
            |it: &Complaint| it.is_of_poison() || it.is_unmatched() || matches!(it, Complaint::Other(_));
        let sort = |ambient: &[Complaint]| -> (Vec<_>, Vec<_>) {
            besides(&reply.complaints, ambient).into_iter().partition(is_own)
        };
        let above = self.sites[parent].clone();
        let (mut ambient, mut is_dispensable) =
            (above.ambient.clone(), above.is_dispensable || reply.seen.is_taken == Some(true));
        // An option says nothing of its own, and so adds nothing to what is said around its value.
        if route.frames.last() != Some(&Frame::Some) || sort(&ambient).0 != above.own {
            let catch_alls = self.catch_alls(parent, name);
            is_dispensable |= !catch_alls.is_empty();
            let unmatched = Vec::from_iter(above.own.iter().filter(|it| it.is_unmatched()).cloned());
            let is_given = |it: &Complaint| matches!((it, route.frames.last()), (Complaint::MissingField(missing), Some(Frame::Value(_, key))) if key.as_text() == Some(missing));
            ambient.extend(
                besides(context, &unmatched)
                    .into_iter()
                    .filter(|it| !is_given(it))
                    .chain(unmatched)
                    .chain(catch_alls),
            );
        }
        let (own, outer) = sort(&ambient);
        // What is left comes from the other variants of an enum above, unless the poison was taken.
        if !own.is_empty() {
            ambient.extend(outer.into_iter().filter(|it| !route.is_passed(slice::from_ref(it))));
        }
        Some(Site { route, own, ambient, is_dispensable, seen: Seen::default(), module: above.module })
    }

    /// The variants of an untagged enum that hold any value, such as serde_json's. They object to poison at any depth.
    fn catch_alls(&mut self, id: Id, name: &str) -> Vec<Complaint> {
        let site = self.sites[id].clone();
        let mut suspects = Vec::from_iter(
            site.alternatives().filter(|it| site.untagged().is_some() && Family::of(it).is_none()).cloned(),
        );
        if !suspects.is_empty() {
            let deep = self.ask_site(&site, Datum::List(vec![Datum::List(vec![poison()])]), name).new;
            suspects.retain(|suspect| suspect.is_of_poison() && deep.contains(suspect));
        }
        suspects
    }
}

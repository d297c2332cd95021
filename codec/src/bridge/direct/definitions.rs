//! A record's labels, for the direct reader. Records of one type have the same ones, so the last few are kept.

use std::cell::Cell;
use std::ops::Range;
use std::ptr;

use super::super::access::FREE_NAME_BYTES;
use super::super::identity::{STRONG, WEAK};
use crate::graph::label::Labels;
use crate::native::{Cursor, read_spelled_label, varint_len};
use crate::{BIG_DECIMAL, Kind};

const MOST_KEPT: usize = 16;
/// So that all that are kept stay small.
const LONGEST_KEPT: usize = 64 << 10;

pub(super) struct Name {
    /// In the labels section.
    span: Range<usize>,
    /// The same name as a type has it, once one has, which spares checking the record's bytes again.
    known: Cell<Option<&'static str>>,
}

pub(super) struct Definition {
    pub kind: Kind,
    /// Of a record's fields, or of a variant.
    pub names: Box<[Name]>,
    /// The fields and the visitor that last asked for this record, and whether that may read it as a sequence.
    asked_by: Cell<(&'static [&'static str], &'static str, bool)>,
}

pub(super) struct Definitions {
    section: Box<[u8]>,
    pub all: Vec<Definition>,
}

impl Name {
    #[inline(always)]
    pub fn get<'de>(&self, section: &'de [u8]) -> &'de str {
        self.known.get().unwrap_or_else(|| str::from_utf8(&section[self.span.clone()]).unwrap_or_default())
    }

    /// As [`Name::get`], for one that is likely to be among `names`.
    #[inline(always)]
    pub fn among<'de>(&self, names: &[&'static str], section: &'de [u8]) -> &'de str {
        self.known.get().unwrap_or_else(|| self.learn(names, section))
    }

    #[cold]
    fn learn<'de>(&self, names: &[&'static str], section: &'de [u8]) -> &'de str {
        let name = self.get(section);
        self.known.set(names.iter().copied().find(|&known| known == name));
        name
    }
}

impl Definition {
    /// Whether this record may be given to `visitor` as a sequence, which spares matching each name. Only a derived
    /// visitor is sure to take that for its `fields` in order.
    #[inline(always)]
    pub fn is_in_order(
        &self,
        fields: &'static [&'static str],
        visitor: &'static str,
        section: &[u8],
    ) -> bool {
        match self.asked_by.get() {
            (last, by, answer) if ptr::eq(last, fields) && ptr::eq(by, visitor) => answer,
            _ => self.compare(fields, visitor, section),
        }
    }

    #[cold]
    fn compare(&self, fields: &'static [&'static str], visitor: &'static str, section: &[u8]) -> bool {
        // Its own parameters may follow its name. If more than those does, it is a parameter of some other visitor.
        let is_own = |rest: &str| {
            rest.is_empty() || rest.starts_with('<') && rest.matches('<').count() == rest.matches('>').count()
        };
        let is_derived = visitor
            .rsplit_once("::__Visitor")
            .is_some_and(|(path, rest)| path.contains("Deserialize") && is_own(rest));
        // Aliases are among the fields, and then the lengths differ.
        let names = self.names.iter().map(|name| name.among(fields, section));
        let answer = names.fold(0, |same, name| same + usize::from(fields.get(same) == Some(&name)))
            == fields.len()
            && self.names.len() == fields.len()
            && is_derived;
        self.asked_by.set((fields, visitor, answer));
        answer
    }
}

impl Definitions {
    /// Takes them out of `kept`, or reads them. `None` if the graph's reader is needed.
    #[inline]
    pub fn of(section: &[u8], kept: &mut Vec<Self>) -> Option<Self> {
        // With AVX-512, glibc takes longer than all of a small read to compare nothing at a dangling address.
        let is_same = |known: &[u8]| if section.is_empty() { known.is_empty() } else { known == section };
        match kept.iter().rposition(|known| is_same(&known.section)) {
            Some(at) => Some(kept.remove(at)),
            None => Self::read(section),
        }
    }

    #[inline]
    pub fn keep(self, kept: &mut Vec<Self>) {
        if self.section.len() <= LONGEST_KEPT {
            kept.drain(..(kept.len() + 1).saturating_sub(MOST_KEPT));
            kept.push(self);
        }
    }

    fn read(section: &[u8]) -> Option<Self> {
        let (mut cursor, mut labels, mut all) = (Cursor::new(section, 0), Labels::default(), Vec::new());
        labels.reserve(section.len(), section.len() / 4);
        while !cursor.rest().is_empty() {
            read_spelled_label(&mut cursor, &mut labels).ok()?;
            let label = labels.get(labels.len() as u32);
            // Only the graph's reader counts what a long name expands to.
            let is_long = label.members().any(|name| name.len() > FREE_NAME_BYTES);
            if is_long
                || !label.kind.is_container()
                || [STRONG, WEAK, BIG_DECIMAL].contains(&label.type_name())
            {
                return None;
            }
            // The names are the last of a label.
            let spelled = |name: &str| varint_len(name.len() as u64) + name.len();
            let mut end = cursor.offset() - label.members().map(spelled).sum::<usize>();
            let name = |name: &str| {
                end += spelled(name);
                Name { span: end - name.len()..end, known: Cell::new(None) }
            };
            let (names, asked_by) = (label.members().map(name).collect(), Cell::new((&[][..], "", false)));
            all.push(Definition { kind: label.kind, names, asked_by });
        }
        Some(Self { section: section.into(), all })
    }
}

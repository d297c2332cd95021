//! What a conversion does to whatever holds the values: a snapshot, envelopes, or a journal.
//!
//! The format that is asked for has its own way to hold them. Where the old way can be told from that, or is still
//! there in the input, the difference is a change and is reported. Where it would be gone, it is a loss.

use super::read::Layout;
use super::{Convert, Format, Item, Lost, Place};

pub(crate) struct Containers {
    settings: Convert,
    snapshot: Lost,
    listed: Lost,
    opened: Lost,
    /// The values that are in an envelope though the first is not, or the other way round.
    mixed: Lost,
    is_first_sealed: bool,
}

impl Containers {
    pub fn new(settings: Convert, layout: Layout) -> Self {
        let mut snapshot =
            Lost::new("snapshot", "a snapshot loses its header and checksum, and cannot be restored");
        if layout.is_snapshot && settings.to != Format::Truecopy {
            snapshot.add(|| "$".to_owned());
        }
        let mut listed = Lost::new("journal", "the values of a journal become one list");
        if layout.is_journal && settings.to.lists(layout.format) {
            listed.add(|| "$".to_owned());
        }
        Self {
            settings,
            snapshot,
            listed,
            opened: Lost::new("envelope", "an envelope becomes the value in it"),
            mixed: Lost::new("some-envelopes", "values in an envelope and values in none become alike"),
            is_first_sealed: layout.format.carrier().is_some(),
        }
    }

    pub fn meet(&mut self, item: &Item) {
        let (is_sealed, place) = (item.document.seal.is_some(), || Place::before(item.place, "$"));
        if is_sealed != self.is_first_sealed {
            self.mixed.add(place);
        }
        if is_sealed && self.settings.to.carrier().is_none() {
            self.opened.add(place);
        }
    }

    /// Each kind that has occurred, and whether it is a loss.
    fn kinds(&self) -> impl Iterator<Item = (&Lost, bool)> {
        let in_place = self.settings.in_place;
        let kinds =
            [(&self.snapshot, true), (&self.mixed, true), (&self.opened, in_place), (&self.listed, in_place)];
        kinds.into_iter().filter(|(kind, _)| kind.count > 0)
    }

    pub fn are_lost(&self) -> bool {
        self.kinds().any(|(_, is_loss)| is_loss)
    }

    /// The losses, and the changes.
    pub fn finish(&self) -> (Vec<Lost>, Vec<Lost>) {
        let those =
            |losses| self.kinds().filter(|kind| kind.1 == losses).map(|kind| kind.0.clone()).collect();
        (those(true), those(false))
    }
}

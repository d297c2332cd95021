//! Where each value of a file ends, and where the next begins after damage.

mod binary;
mod json;
mod nesting;

pub(crate) use binary::{Row, cbor_items};
pub(crate) use json::Text;

use super::document::Parser;
use super::error::Fault;
use super::window::Window;
use super::{Document, Place, Refusal};

/// One value's worth of a file. The window has passed it.
pub(crate) struct Part {
    pub place: Place,
    pub start: u64,
    pub contents: Result<Document, Flaw>,
}

/// Why a part holds no value.
pub(crate) struct Flaw {
    pub reason: Refusal,
    /// Where it breaks off, if `reason` is only that the next part does not continue it.
    pub cut_at: Option<u64>,
}

impl<T: Into<Refusal>> From<T> for Flaw {
    fn from(reason: T) -> Self {
        Self { reason: reason.into(), cut_at: None }
    }
}

pub(crate) enum Splitter {
    Text(Text),
    Row(Row),
    /// The value of a format that holds only one, until it is taken.
    Whole(Option<Box<Document>>),
}

impl Splitter {
    /// For reading what is left a second time.
    pub fn fork(&self) -> Self {
        match self {
            Self::Text(text) => Self::Text(text.clone()),
            Self::Row(row) => Self::Row(row.clone()),
            Self::Whole(_) => Self::Whole(None),
        }
    }

    /// Passes whatever may stand between values, and says whether anything follows.
    pub fn has_more(&mut self, window: &mut Window<'_>) -> Result<bool, Fault> {
        match self {
            Self::Text(text) => text.pass_gap(window),
            Self::Row(_) => window.fill(1),
            Self::Whole(document) => Ok(document.is_some()),
        }
    }

    pub fn next(&mut self, window: &mut Window<'_>, parser: &mut Parser<'_>) -> Result<Option<Part>, Fault> {
        if !self.has_more(window)? {
            return Ok(None);
        }
        let start = window.offset();
        let (place, contents) = match self {
            Self::Text(text) => text.next(window, parser)?,
            Self::Row(row) => row.next(window, parser)?,
            Self::Whole(document) => {
                window.pass(window.bytes().len());
                (Place::Record(1), Ok(*document.take().expect("it has more")))
            }
        };
        Ok(Some(Part { place, start, contents }))
    }
}

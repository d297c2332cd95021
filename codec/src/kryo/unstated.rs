//! Reading and writing with no version stated. Nothing is guessed.

use super::read::Strictness;
use super::version::{One, Two};
use super::{FlinkVersion, Kryo};
use crate::{Error, ErrorKind, Graph, Limits, Result, View, compare};

/// How much of each reading an error shows.
const SHOWN_CHARACTERS: usize = 100;

impl Kryo {
    /// Also gives the one version that accepts the record, or `None` if both read it alike.
    #[inline(never)]
    pub(super) fn decode_either(
        &mut self,
        record: &[u8],
        limits: Limits,
    ) -> Result<(Graph, Option<FlinkVersion>)> {
        let new = self.decode_in::<Two>(record, limits, Strictness::Exact);
        let new_progress = self.reading.progress();
        let old = self.decode_in::<One>(record, limits, Strictness::Exact);
        match (old, new) {
            (Ok(old), Ok(new)) => {
                agree(old.root(), new.root()).map(|()| (new, None)).map_err(|error| error.at(0))
            }
            (Ok(old), Err(_)) => Ok((old, Some(FlinkVersion::V1))),
            (Err(_), Ok(new)) => Ok((new, Some(FlinkVersion::V2))),
            // The wrong version soon goes astray. But the right one too stops early at a length that the rest
            // of a record cannot fill.
            (Err(old), Err(new)) => {
                let is_telling = *new.kind() != ErrorKind::Truncated || is_about_a_class(&old);
                Err(if is_telling && self.reading.progress() > new_progress { old } else { new })
            }
        }
    }

    /// Refuses the 2.x `record` of `value` if Flink 1.x would read it with no exception, as another value.
    #[inline(never)]
    pub(super) fn check_unmistakable(
        &mut self,
        value: View<'_>,
        record: &[u8],
        limits: Limits,
    ) -> Result<()> {
        self.decode_in::<One>(record, limits, Strictness::AsJava)
            .map_or(Ok(()), |old| agree(old.root(), value))
    }
}

fn is_about_a_class(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::UnknownClass(_))
}

fn agree(old: View<'_>, new: View<'_>) -> Result<()> {
    let Some(difference) = compare(old, new) else { return Ok(()) };
    let [flink1, flink2] = [old, new].map(|reading| format!("{reading:.SHOWN_CHARACTERS$}"));
    let is_cut = flink1.ends_with('…') || flink2.ends_with('…');
    let place = if is_cut { format!(" (from one to the other, {difference})") } else { String::new() };
    Err(ErrorKind::FlinkVersionNeeded { flink1, flink2, place }.into())
}

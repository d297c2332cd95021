//! The keys of keyed state.

use std::fmt;

use crate::native::frame;
use crate::{Codec, Error, ErrorKind, Graph, Limits, Result, Value, View};

/// A snapshot spells a name once, but every restored key holds its own copy. Without a cap, restoring
/// would take memory quadratic in the size of the snapshot.
const MAX_NAME_BYTES: usize = 1024;

/// A key of keyed [`State`](crate::State): any value, frozen as it was when the key was made.
///
/// Keys are equal when [`compare`](crate::compare) finds no difference, so the i64 1, the i32 1 and
/// the text "1" are three keys.
///
/// ```
/// use truecopy::Key;
///
/// assert_ne!(Key::scalar(1_i64)?, Key::scalar(1_i32)?);
/// assert_eq!(Key::text("ada")?, Key::new(&truecopy::to_graph("ada")?)?);
/// # Ok::<(), truecopy::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key(
    /// The native record, which is canonical.
    Box<[u8]>,
);

thread_local! {
    /// Has no registered types, so a key's bytes do not depend on any state's codec.
    static PLAIN: std::cell::RefCell<Codec> = Codec::new().into();
}

impl Key {
    /// A key from any value, such as a tuple. Its type and field names may take up to 1 KiB together.
    pub fn new<'g>(value: impl Into<View<'g>>) -> Result<Self> {
        Ok(Self::measured(value.into())?.0)
    }

    /// The key, and its size in bytes apart from its names.
    pub(super) fn measured(value: View<'_>) -> Result<(Self, usize)> {
        let record = PLAIN.with_borrow_mut(|codec| codec.encode(value))?;
        let names = frame::labels_len(&record, &Limits::default())?;
        if names > MAX_NAME_BYTES {
            return Err(ErrorKind::TooManyBytes { limit: MAX_NAME_BYTES }.into());
        }
        let size = record.len() - names;
        Ok((Self(record.into()), size))
    }

    /// A key from a scalar. A node is refused: use [`Key::new`].
    pub fn scalar(value: impl Into<Value>) -> Result<Self> {
        Self::new(Graph::new().view(value.into())?)
    }

    /// A key from text.
    pub fn text(text: &str) -> Result<Self> {
        let mut graph = Graph::new();
        let text = graph.text(text)?;
        Self::new(graph.view(text)?)
    }

    fn to_graph(&self) -> Result<Graph> {
        PLAIN.with_borrow_mut(|codec| codec.decode(&self.0))
    }

    pub(super) fn build_in(&self, graph: &mut Graph) -> Result<Value> {
        let key = self.to_graph()?;
        PLAIN.with_borrow_mut(|codec| codec.copy_into(&key, graph))
    }

    pub(super) fn repeated(&self) -> Error {
        ErrorKind::Malformed(format!("the key {self:?} is there twice")).into()
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.80}", self.to_graph().map_err(|_| fmt::Error)?)
    }
}

//! The values that are being written at this moment, by address.
//!
//! Serde holds a `Mutex` while it writes the contents, so a pointer that leads back into one must be refused
//! before it is followed. If the way in was not a tracked pointer, only these addresses can show that.

use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::sharing::Pointer;

/// The outermost ancestors. Few values have more, or ever ask about them, and so one costs two stores.
struct Stack {
    first: [Cell<usize>; 32],
    /// How many there are, counting those that do not fit.
    len: Cell<usize>,
    /// How many of them [`Ancestors`] has.
    noted: Cell<usize>,
}

#[derive(Default)]
struct Ancestors {
    /// Each one's address, outermost first.
    values: Vec<usize>,
    /// The position and the type of each that is an `Arc` with no wrapper, and that [hides](Ancestor::hide) its target.
    hidden: Vec<(usize, &'static str)>,
    /// The addresses and positions of the first so many. It is brought up to date when it is asked.
    sorted: BTreeSet<(usize, usize)>,
}

thread_local! {
    static STACK: Stack =
        const { Stack { first: [const { Cell::new(0) }; _], len: Cell::new(0), noted: Cell::new(0) } };
    static ANCESTORS: RefCell<Ancestors> = RefCell::default();
}

/// Gives `work` all of them. There are none to speak of while the thread is being torn down.
fn with<R: Default>(work: impl FnOnce(&mut Ancestors) -> R) -> R {
    let with_all = |ancestors: &RefCell<Ancestors>| {
        let ancestors = &mut *ancestors.borrow_mut();
        STACK.with(|Stack { first, len, noted }| {
            ancestors.values.extend(first.iter().take(len.get()).skip(noted.get()).map(Cell::get));
            let result = work(ancestors);
            noted.set(ancestors.values.len());
            result
        })
    };
    ANCESTORS.try_with(with_all).unwrap_or_default()
}

/// Counts a value as being written until it is dropped. It holds the value's position.
pub(super) struct Ancestor(usize);

/// The type of `T`, if that is an `Arc` or a reference to one.
#[inline]
pub(super) fn bare_arc<T: ?Sized>() -> Option<&'static str> {
    let name = type_name::<T>();
    // The usual names meet no loop, so that the compiler works them out.
    let name = if name.starts_with("&&") {
        name.trim_start_matches('&')
    } else {
        name.strip_prefix("&").unwrap_or(name)
    };
    name.starts_with("alloc::sync::Arc<").then_some(name)
}

impl Ancestor {
    /// Passes over plain data, which owns no pointer.
    #[inline(always)]
    pub fn enter<T: ?Sized>(value: &T) -> Option<Self> {
        (std::mem::needs_drop::<T>() || type_name::<T>().starts_with('&')).then(|| Self::at(address(value)))
    }

    #[inline(always)]
    fn at(address: usize) -> Self {
        let position = STACK.with(|stack| stack.len.get());
        if STACK.with(|stack| stack.first.get(position).map(|slot| slot.set(address))).is_none() {
            note(address);
        }
        STACK.with(|stack| stack.len.set(position + 1));
        Self(position)
    }

    /// Says that the innermost value is an `Arc` of this type whose contents lie outside its allocation, as a
    /// collection's do. Serde shows no address in it then, so any pointer of that type may be the same one.
    #[cold]
    pub fn hide(arc: &'static str) {
        with(|Ancestors { values, hidden, .. }| hidden.push((values.len() - 1, arc)));
    }
}

/// Whether the contents of `arc` are boxed, or are a collection, behind a lock.
#[inline]
pub(super) fn locks_a_box(arc: &str) -> bool {
    arc.contains("::Mutex<alloc::") || arc.contains("::Mutex<core::option::Option<alloc::boxed::")
}

impl Drop for Ancestor {
    #[inline(always)]
    fn drop(&mut self) {
        STACK.with(|stack| stack.len.set(self.0));
        if STACK.with(|stack| stack.noted.get()) > self.0 {
            forget_innermost();
        }
    }
}

#[cold]
fn note(address: usize) {
    with(|ancestors| ancestors.values.push(address));
}

#[cold]
fn forget_innermost() {
    with(|Ancestors { values, hidden, sorted }| {
        if let Some(address) = values.pop()
            && sorted.len() > values.len()
        {
            sorted.remove(&(address, values.len()));
        }
        while hidden.pop_if(|&mut (position, _)| position >= values.len()).is_some() {}
    });
}

fn address<T: ?Sized>(value: &T) -> usize {
    std::ptr::from_ref(value).addr()
}

/// Whether following `pointer` could take a lock that this thread holds.
///
/// A cycle with no lock in it needs no warning: the writer meets its pointer a second time.
pub(super) fn would_reenter<P: Pointer>(pointer: &P, owners: usize) -> bool {
    // The way in and the way back are two owners.
    if owners < 2 || !(P::IS_ATOMIC || type_name::<P>().contains("Mutex<")) {
        return false;
    }
    let (start, size) = (address(&**pointer), size_of_val(&**pointer));
    with(|Ancestors { values, hidden, sorted }| {
        let unsorted = values.iter().enumerate().skip(sorted.len());
        sorted.extend(unsorted.map(|(position, &address)| (address, position)));
        sorted.range((start, 0)..(start + size, 0)).next().is_some()
            || hidden.iter().any(|&(_, arc)| arc == type_name::<P>())
    })
}

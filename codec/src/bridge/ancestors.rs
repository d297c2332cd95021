//! The values that are being written at this moment, by address.
//!
//! Serde holds a `Mutex` while it writes the contents, so a pointer that leads back into one must be refused
//! before it is followed. If the way in was not a tracked pointer, only these addresses can show that.

use std::any::type_name;
use std::cell::RefCell;
use std::collections::BTreeSet;

use super::sharing::Pointer;

#[derive(Default)]
struct Ancestors {
    /// Each one's address and type, outermost first.
    values: Vec<(usize, &'static str)>,
    /// The addresses and positions of the first so many. It is brought up to date when it is asked.
    sorted: BTreeSet<(usize, usize)>,
}

thread_local! {
    static ANCESTORS: RefCell<Ancestors> = RefCell::default();
}

/// There are none to speak of while the thread is being torn down.
#[inline]
fn with<R: Default>(work: impl FnOnce(&mut Ancestors) -> R) -> R {
    ANCESTORS.try_with(|ancestors| work(&mut ancestors.borrow_mut())).unwrap_or_default()
}

/// Counts a value as being written until it is dropped.
pub(super) struct Ancestor(());

impl Ancestor {
    /// Passes over plain data, which owns no pointer.
    #[inline]
    pub fn enter<T: ?Sized>(value: &T) -> Option<Self> {
        let name = type_name::<T>();
        (std::mem::needs_drop::<T>() || name.starts_with('&')).then(|| {
            with(|ancestors| ancestors.values.push((address(value), name)));
            Self(())
        })
    }
}

impl Drop for Ancestor {
    #[inline]
    fn drop(&mut self) {
        with(|Ancestors { values, sorted }| {
            if let Some((address, _)) = values.pop()
                && sorted.len() > values.len()
            {
                sorted.remove(&(address, values.len()));
            }
        });
    }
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
    with(|Ancestors { values, sorted }| {
        let unsorted = values.iter().enumerate().skip(sorted.len());
        sorted.extend(unsorted.map(|(position, &(address, _))| (address, position)));
        sorted.range((start, 0)..(start + size, 0)).next().is_some()
            || (locks_a_collection::<P>()
                && values.iter().any(|(_, name)| name.trim_start_matches('&') == type_name::<P>()))
    })
}

/// Such contents lie elsewhere, and serde shows neither their address nor a bare `Arc`'s. So any bare `Arc` of
/// that type may be this one.
fn locks_a_collection<P: Pointer>() -> bool {
    type_name::<P::Target>().split_once('<').is_some_and(|(lock, contents)| {
        lock.ends_with("::Mutex")
            && (contents.starts_with("alloc::") || contents.starts_with("std::collections::"))
    })
}

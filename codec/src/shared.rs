//! One codec for many threads: a template that is never used, and a duplicate of it per thread.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use thread_local::ThreadLocal;

use crate::kryo::{Classes, FlinkVersion};
use crate::seams::{Seams, Standard};
use crate::{Codec, ErrorKind, Graph, Handler, Result, View};

/// Each level of re-entry is a real call, so nested input could otherwise overflow the stack.
const MAX_REENTRY: usize = 64;

/// A [`Codec`] that any number of threads may use at once, and that handlers may re-enter.
///
/// Calls take no lock, except a thread's first and the first after a registration.
///
/// ```
/// use truecopy::{Graph, SharedCodec};
///
/// let codec = SharedCodec::default();
/// std::thread::scope(|scope| {
///     for number in 0..4_i64 {
///         let codec = &codec;
///         scope.spawn(move || {
///             let mut graph = Graph::new();
///             graph.set_root(number).unwrap();
///             assert_eq!(codec.decode(&codec.encode(&graph).unwrap()).unwrap(), graph);
///         });
///     }
/// });
/// ```
pub struct SharedCodec<S: Seams = Standard> {
    /// Replaced, never changed, so it can be duplicated without the lock: that runs users' code.
    template: Mutex<Arc<Codec<S>>>,
    /// The template's configuration, where it can be read without the lock.
    configuration: AtomicU64,
    threads: ThreadLocal<Lender<S>>,
}

/// Aligned so that two threads' entries never share a cache line.
#[repr(align(128))]
struct Lender<S> {
    /// More than one only after re-entry.
    idle: RefCell<Vec<Box<Codec<S>>>>,
    lent: Cell<usize>,
}

/// Counts one codec as lent until dropped, even by a panic.
struct Loan<'a>(&'a Cell<usize>);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}

impl<S: Seams> SharedCodec<S> {
    /// Shares `template`'s types, classes and limits.
    pub fn new(template: Codec<S>) -> Self {
        Self {
            configuration: AtomicU64::new(template.configuration),
            template: Mutex::new(Arc::new(template)),
            threads: ThreadLocal::new(),
        }
    }

    /// Lends `work` a codec that nothing else is using. Re-entry may go 64 calls deep.
    ///
    /// A type that `work` registers on that codec lasts only until it returns.
    pub fn with<T>(&self, work: impl FnOnce(&mut Codec<S>) -> Result<T>) -> Result<T> {
        let lender = self.threads.get_or(|| Lender { idle: RefCell::default(), lent: Cell::new(0) });
        if lender.lent.get() == MAX_REENTRY {
            return Err(ErrorKind::TooDeep { limit: MAX_REENTRY }.into());
        }
        lender.lent.set(lender.lent.get() + 1);
        let _loan = Loan(&lender.lent);
        S::pause();
        let idle = lender.idle.borrow_mut().pop();
        let current = idle.filter(|codec| codec.configuration == self.configuration.load(Ordering::Acquire));
        let mut codec = current.unwrap_or_else(|| Box::new(self.duplicate()));
        let result = work(&mut codec);
        lender.idle.borrow_mut().push(codec);
        result
    }

    /// A codec of the caller's own, with the types registered so far.
    pub fn duplicate(&self) -> Codec<S> {
        let template = Arc::clone(&self.lock());
        S::pause();
        template.duplicate()
    }

    /// As [`Codec::register`]. Every call that starts afterwards, on any thread, knows the type.
    pub fn register(&self, id: u32, type_name: &str) -> Result<()> {
        self.change(|codec| codec.install(id, type_name, None))
    }

    /// As [`Codec::register_handler`]. Each thread gets its own duplicate of `handler`.
    pub fn register_handler(&self, id: u32, type_name: &str, handler: impl Handler + 'static) -> Result<()> {
        self.change(|codec| codec.install(id, type_name, Some(handler.duplicate())))
    }

    /// As [`Codec::set_classes`], for every call that starts afterwards.
    pub fn set_classes(&self, classes: Classes) {
        self.set(|codec| codec.set_classes(classes.clone()));
    }

    /// As [`Codec::set_flink_version`], for every call that starts afterwards.
    pub fn set_flink_version(&self, version: FlinkVersion) {
        self.set(|codec| codec.set_flink_version(version));
    }

    fn set(&self, set: impl Fn(&mut Codec<S>)) {
        let Ok(()) = self.change(|codec| {
            set(codec);
            Ok::<(), Infallible>(())
        });
    }

    /// As [`Codec::encode`].
    pub fn encode<'g>(&self, value: impl Into<View<'g>>) -> Result<Vec<u8>> {
        self.with(|codec| codec.encode(value))
    }

    /// As [`Codec::decode`].
    pub fn decode(&self, record: &[u8]) -> Result<Graph> {
        self.with(|codec| codec.decode(record))
    }

    /// As [`Codec::copy`].
    pub fn copy<'g>(&self, value: impl Into<View<'g>>) -> Result<Graph> {
        self.with(|codec| codec.copy(value))
    }

    fn change<E>(&self, change: impl Fn(&mut Codec<S>) -> Result<(), E>) -> Result<(), E> {
        loop {
            let mut next = self.duplicate();
            let based_on = next.configuration;
            change(&mut next)?;
            S::pause();
            let mut template = self.lock();
            if template.configuration == based_on {
                self.configuration.store(next.configuration, Ordering::Release);
                let replaced = std::mem::replace(&mut *template, Arc::new(next));
                // Dropping handlers runs users' code too.
                drop(template);
                drop(replaced);
                return Ok(());
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, Arc<Codec<S>>> {
        // Nothing that can panic runs under the lock, and the pointer is whole at every moment.
        self.template.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for SharedCodec {
    fn default() -> Self {
        Self::new(Codec::new())
    }
}

impl<S: Seams> fmt::Debug for SharedCodec<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedCodec").finish_non_exhaustive()
    }
}

//! The only code that is compiled for each of the user's types, and the plain functions that the rest of the audit sees.

use std::any::type_name;
use std::cell::RefCell;
use std::error::Error;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_path_to_error::Segment;

use super::datum::{Complaint, Datum, Player, Recorder, Unrecorded, Watch};
use crate::{Finding, SerdeFormat, supervisor};

pub(super) type Attempt<T> = Result<T, Box<dyn Error>>;

/// A value of the user's type.
pub(super) trait Held {
    fn record(&self, recorder: &Recorder) -> Result<Datum, Unrecorded>;
    fn encode(&self) -> Attempt<Vec<u8>>;
    /// The way to the part that the format refuses.
    fn trace(&self) -> Vec<Segment>;
}

pub(super) type Value<'t> = Box<dyn Held + 't>;

/// One type in one format.
#[derive(Clone, Copy)]
pub(super) struct Binding<'t> {
    pub type_name: &'static str,
    build: for<'d> fn(&'d Datum, &Watch<'d>) -> Result<Value<'t>, Complaint>,
    pub decode: fn(&[u8]) -> Attempt<Value<'t>>,
    /// The way to the part that cannot be read.
    pub trace: fn(&[u8]) -> Vec<Segment>,
}

struct In<T, F>(T, PhantomData<F>);

pub(super) fn held<'t, T: Serialize + 't, F: SerdeFormat>(value: T) -> Value<'t> {
    Box::new(In::<T, F>(value, PhantomData))
}

pub(super) fn build<'d, T: DeserializeOwned>(datum: &'d Datum, watch: &Watch<'d>) -> Result<T, Complaint> {
    Player { datum, watch }.feed(datum, PhantomData)
}

impl<T: Serialize, F: SerdeFormat> Held for In<T, F> {
    fn record(&self, recorder: &Recorder) -> Result<Datum, Unrecorded> {
        recorder.record(&self.0)
    }

    fn encode(&self) -> Attempt<Vec<u8>> {
        F::encode(&self.0)
    }

    fn trace(&self) -> Vec<Segment> {
        tracing(|| drop(F::encode(&Traced(&self.0))))
    }
}

impl<'t> Binding<'t> {
    pub fn of<T: Serialize + DeserializeOwned + 't, F: SerdeFormat>() -> Self {
        Self {
            type_name: type_name::<T>(),
            build: |datum, watch| build::<T>(datum, watch).map(held::<T, F>),
            decode: |bytes| F::decode(bytes).map(held::<T, F>),
            trace: |bytes| tracing(|| drop(F::decode::<Traced<T>>(bytes))),
        }
    }

    /// Runs the type's `Deserialize` as one call to the subject.
    pub fn build<'d>(
        &self,
        datum: &'d Datum,
        watch: &Watch<'d>,
    ) -> Result<Result<Value<'t>, Complaint>, Finding> {
        supervisor::guarded(("build", self.type_name, datum), || (self.build)(datum, watch))
    }

    /// What the type holds once it is made from `datum`, if nothing goes wrong.
    pub fn replay(&self, datum: &Datum) -> Option<Datum> {
        let value = self.build(datum, &Watch::default()).ok()?.ok()?;
        supervisor::guarded(("replay", self.type_name, datum), move || value.record(&Recorder::default()))
            .ok()?
            .ok()
    }
}

thread_local! {
    /// A format's functions have no room for a second result.
    static TRACE: RefCell<Vec<Segment>> = const { RefCell::new(Vec::new()) };
}

/// Only ever used to explain a failure, so that no verdict depends on the wrapper.
struct Traced<T>(T);

fn tracing(work: impl FnOnce()) -> Vec<Segment> {
    TRACE.take();
    work();
    TRACE.take()
}

fn noted<E>(error: serde_path_to_error::Error<E>) -> E {
    TRACE.set(error.path().iter().cloned().collect());
    error.into_inner()
}

impl<T: Serialize> Serialize for Traced<&T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_path_to_error::serialize(self.0, serializer).map_err(noted)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Traced<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        serde_path_to_error::deserialize(from).map(Self).map_err(noted)
    }
}

//! Pointers that cross the edge of a tracked value: into a typed field, or back to a root with no wrapper.

use std::sync::{Arc, Mutex};

use serde::Serialize;
use truecopy::ErrorKind::{SplitPointer, StrongCycle};
use truecopy::sharing::{Shared, Standalone};
use truecopy::to_graph;
use truecopy_harness::FindingKind;

use super::holds;
use crate::oracle::Checked;

#[derive(Serialize)]
struct Typed<T: Serialize>(#[serde(with = "truecopy::field::typed")] T);

/// Two typed fields are refused exactly if they hold one allocation.
pub(super) fn check_typed_fields(picks: [usize; 3]) -> Checked {
    let pool = [0, 1, 2, 3].map(|number| Shared(Arc::new(number)));
    let [first, second, third] = picks.map(|pick| pool[pick % pool.len()].clone());
    let is_apart = first != third && second != third;
    let fields = (Typed([first, second]), Typed(third));
    refused_as!(is_apart, "writing typed fields", to_graph(&fields), SplitPointer { .. })?;
    for written in [serde_json::to_string(&fields), serde_json::to_string(&Standalone(&fields))] {
        holds(
            written.is_ok() == is_apart,
            FindingKind::SharingChanged,
            "typed fields in JSON were misjudged",
        )?;
    }
    Ok(())
}

#[derive(Serialize, Default)]
struct Locked {
    next: Option<Shared<Arc<Mutex<Locked>>>>,
}

/// A row of locks whose last leads back to one of them, or nowhere, is refused exactly if it is a cycle.
pub(super) fn check_locks(length: usize, back_to: usize) -> Checked {
    let row = Vec::from_iter((0..length).map(|_| Shared::<Arc<Mutex<Locked>>>::default()));
    let link = |from: usize, to: usize| {
        row[from].lock().expect("nothing panics while it is locked").next = row.get(to).cloned();
    };
    (0..length).for_each(|node| link(node, if node + 1 < length { node + 1 } else { back_to }));
    let written = [to_graph(&row[0]), to_graph(&**row[0]), to_graph(&row[0].0)];
    link(length - 1, length);
    written
        .into_iter()
        .try_for_each(|written| refused_as!(back_to >= length, "writing locks", written, StrongCycle { .. }))
}

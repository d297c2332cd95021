//! Simpler cases for any property, by edits to their stored form.
//!
//! Each edit makes the JSON strictly smaller, so shrinking ends.

use std::cell::Cell;
use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schedule::Schedule;

const SCHEDULE: &str = "/schedule";

thread_local! {
    /// Set by a search that will accept no more. Its refusals look like passes, and a bulky case has enough candidates
    /// to take minutes even if none is run.
    pub(super) static IS_SPENT: Cell<bool> = const { Cell::new(false) };
}

/// One pass over `case`.
pub(crate) fn simplify_stored<C: Serialize + DeserializeOwned>(
    case: &C,
    still_fails: &mut dyn FnMut(C) -> bool,
) {
    let best = serde_json::to_value(case).expect("a case holds only what JSON can");
    Editor { best, still_fails: &mut |edited| C::deserialize(edited).is_ok_and(&mut *still_fails) }.pass();
}

struct Editor<'f> {
    best: Value,
    still_fails: &'f mut dyn FnMut(&Value) -> bool,
}

fn schedule_of(case: &Value) -> Option<Schedule> {
    Schedule::deserialize(case.pointer(SCHEDULE)?).ok()
}

fn replaced(case: &Value, pointer: &str, part: Value) -> Value {
    let mut edited = case.clone();
    *edited.pointer_mut(pointer).expect("the pointer was taken from this case") = part;
    edited
}

impl Editor<'_> {
    fn pass(&mut self) {
        // Retiming multiplies the cost of every candidate, so it waits until the cheap edits run out.
        if !(self.reduce_switches() | self.reduce(&mut String::new(), false))
            && schedule_of(&self.best).is_some()
        {
            self.reduce(&mut String::new(), true);
        }
    }

    fn accept(&mut self, candidate: Value) -> bool {
        let fails = (self.still_fails)(&candidate);
        if fails {
            self.best = candidate;
        }
        fails
    }

    fn accept_with_any(&mut self, case: &Value, schedules: Vec<Schedule>) -> bool {
        let mut stored = schedules.into_iter().filter_map(|schedule| serde_json::to_value(schedule).ok());
        stored.any(|schedule| self.accept(replaced(case, SCHEDULE, schedule)))
    }

    fn reduce_switches(&mut self) -> bool {
        let case = self.best.clone();
        schedule_of(&case).is_some_and(|schedule| self.accept_with_any(&case, schedule.with_fewer_switches()))
    }

    /// Shrinks the part at `pointer`, then everything inside it.
    fn reduce(&mut self, pointer: &mut String, retime: bool) -> bool {
        if IS_SPENT.get() {
            return false;
        }
        let mut progress = false;
        while let Some(part) = self.best.pointer(pointer) {
            let candidates = simpler(part);
            if !candidates
                .into_iter()
                .take_while(|_| !IS_SPENT.get())
                .any(|part| self.try_part(pointer, part, retime))
            {
                break;
            }
            progress = true;
        }
        let steps: Vec<String> = match self.best.pointer(pointer) {
            Some(Value::Array(items)) => {
                (0..items.len().min(LONGEST_SEARCHED)).map(|at| at.to_string()).collect()
            }
            // Sorted, whether or not serde_json has `preserve_order`.
            Some(Value::Object(fields)) => BTreeSet::from_iter(fields.keys().cloned()).into_iter().collect(),
            _ => Vec::new(),
        };
        for step in steps {
            let outer = pointer.len();
            pointer.extend(["/", &step]);
            progress |= self.reduce(pointer, retime);
            pointer.truncate(outer);
        }
        progress
    }

    /// A smaller value has fewer scheduling points, so the same switch may need to come earlier.
    fn try_part(&mut self, pointer: &str, part: Value, retime: bool) -> bool {
        let moves_points = retime && !pointer.starts_with(SCHEDULE) && !part.is_number();
        let candidate = replaced(&self.best, pointer, part);
        let earlier =
            schedule_of(&candidate).filter(|_| moves_points).map(|schedule| schedule.brought_forward());
        self.accept(candidate.clone()) || self.accept_with_any(&candidate, earlier.unwrap_or_default())
    }
}

/// Past this many items, an array is cut in chunks, and its items are left as they are.
const LONGEST_SEARCHED: usize = 64;

/// Replacements for `part`, boldest first.
fn simpler(part: &Value) -> Vec<Value> {
    match part {
        Value::Null | Value::Bool(false) => Vec::new(),
        Value::Bool(true) => vec![false.into()],
        Value::Number(number) => match (number.as_u64(), number.as_i64()) {
            (Some(n), _) => smaller_magnitudes(n).map(Value::from).collect(),
            (None, Some(n)) => {
                smaller_magnitudes(n.unsigned_abs()).map(|n| Value::from(-(n as i64))).collect()
            }
            (None, None) => Vec::new(),
        },
        Value::String(text) => {
            let characters: Vec<char> = text.chars().collect();
            with_chunks_removed(&characters).into_iter().map(|kept| String::from_iter(kept).into()).collect()
        }
        Value::Array(items) => with_chunks_removed(items).into_iter().map(Value::from).collect(),
        Value::Object(fields) => {
            // Null suits an optional part. The rest suit a planned value: null, a zero, or one of its children.
            let zero = fields.contains_key("node").then(|| serde_json::json!({ "i64": 0 }));
            let children = fields.get("node").and_then(|node| node.get("children")?.as_array());
            [Value::Null, "null".into()]
                .into_iter()
                .chain(zero)
                .chain(children.into_iter().flatten().cloned())
                .collect()
        }
    }
}

/// Steps that close in on any threshold in logarithmic time.
fn smaller_magnitudes(n: u64) -> impl Iterator<Item = u64> {
    let mut steps =
        vec![0, 1, n >> 32, n >> 8, n / 2, n - n / 8, if n < 64 { n.saturating_sub(1) } else { n }];
    steps.retain(|&step| step < n);
    steps.sort_unstable();
    steps.dedup();
    steps.into_iter()
}

fn with_chunks_removed<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let mut candidates = Vec::new();
    let mut size = items.len();
    while size > 0 {
        // Pairs matter because a map's children are keys and values in turn.
        let starts =
            (0..items.len()).step_by(size).take(if items.len() > LONGEST_SEARCHED { 4 } else { usize::MAX });
        candidates.extend(
            starts.map(|start| [&items[..start], &items[(start + size).min(items.len())..]].concat()),
        );
        size = if size == 3 { 2 } else { size / 2 };
    }
    candidates
}

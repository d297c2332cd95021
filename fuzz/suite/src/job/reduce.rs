//! Simpler cases.

use super::case::{Call, Case, Switch};
use super::generate::is_number;
use super::value::{STRING, Value};

type StillFails<'f> = &'f mut dyn FnMut(Case) -> bool;

/// One pass, which goes on from each candidate that `still_fails`.
pub(super) fn simplify(case: &Case, still_fails: StillFails<'_>) {
    let mut best = case.clone();
    while let Some(simpler) = smaller_casts(&best).into_iter().find(|it| still_fails(it.clone())) {
        best = simpler;
    }
    for at in 0..best.values.len() {
        simplify_part(&mut best, at, &mut Vec::new(), still_fails);
    }
}

fn without<T: Clone>(all: &[T], start: usize, count: usize) -> Vec<T> {
    [&all[..start], &all[start + count..]].concat()
}

/// With fewer values, calls or switches, or an earlier switch.
fn smaller_casts(case: &Case) -> Vec<Case> {
    let Some(race) = &case.race else {
        let count = if case.values.len() > 1 { case.values.len() } else { 0 };
        let alone = (0..count).map(|at| vec![case.values[at].clone()]);
        let fewer = (0..count).filter(|_| count > 2).map(|at| without(&case.values, at, 1));
        return alone.chain(fewer).map(|values| Case { values, ..case.clone() }).collect();
    };
    let mut races = Vec::new();
    // Fewer calls make fewer visits to a site.
    let firsts = Vec::from_iter(race.schedule.iter().map(|it| Switch { nth: 1, ..it.clone() }));
    for (thread, calls) in race.threads.iter().enumerate().filter(|(_, calls)| calls.len() > 1) {
        let alone = calls.iter().map(|&call| vec![call]);
        for calls in
            Vec::<Vec<Call>>::from_iter(alone.chain((0..calls.len()).map(|at| without(calls, at, 1))))
        {
            let mut fewer = race.clone();
            fewer.threads[thread] = calls;
            races.extend((firsts != race.schedule).then(|| fewer.scheduled(firsts.clone())));
            races.push(fewer);
        }
    }
    races.extend((0..race.schedule.len()).map(|at| race.scheduled(without(&race.schedule, at, 1))));
    races.extend((firsts != race.schedule).then(|| race.scheduled(firsts)));
    races.into_iter().map(|race| Case { race: Some(race), ..case.clone() }).collect()
}

fn simplify_part(best: &mut Case, at: usize, path: &mut Vec<usize>, still_fails: StillFails<'_>) {
    loop {
        let Some(part) = best.values[at].at(path) else { return };
        let mut candidates = simpler(part).into_iter().map(|part| {
            let mut case = best.clone();
            case.values[at] = case.values[at].with(path, part);
            case
        });
        let Some(case) = candidates.find(|it| still_fails(it.clone())) else { break };
        *best = case;
    }
    for child in 0..best.values[at].at(path).map_or(0, |part| part.children().len()) {
        path.push(child);
        simplify_part(best, at, path, still_fails);
        path.pop();
    }
}

/// The boldest first. None has a null that `value` lacks, which would be another cause.
fn simpler(value: &Value) -> Vec<Value> {
    let limits = (0..17).flat_map(|power| [1 << power, (1 << power) + 1]);
    let mut all =
        Vec::from_iter(limits.filter(|&times| times < value.times()).map(|times| value.repeated(times)));
    match value {
        Value::Leaf { r#type, text, times: 1 } if r#type == STRING => {
            let (start, end) = text.split_at(text.floor_char_boundary(text.len() / 2));
            let texts = ["", "a", start, end]
                .into_iter()
                .filter(|it| (it.len(), *it != "a") < (text.len(), text != "a"));
            all.extend(texts.map(|text| Value::leaf(STRING, text)));
        }
        Value::Leaf { r#type, text, .. } if is_number(r#type) => {
            let plainer = ["0", "1", "-1"].into_iter().take_while(|plain| plain != text);
            all.extend(plainer.map(|text| Value::leaf(r#type, text)));
        }
        Value::List { items, .. } | Value::Map { items, .. } if !items.is_empty() => {
            let step = if matches!(value, Value::Map { .. }) { 2 } else { 1 };
            let fewer = (0..items.len() / step)
                .filter(|_| items.len() > step)
                .map(|at| without(items, at * step, step));
            for kept in [Vec::new()].into_iter().chain(fewer) {
                let mut shorter = value.repeated(if kept.is_empty() { 1 } else { value.times() });
                if let Value::List { items, .. } | Value::Map { items, .. } = &mut shorter {
                    *items = kept;
                }
                all.push(shorter);
            }
        }
        _ => {}
    }
    all.extend(
        value
            .children()
            .into_iter()
            .filter(|child| !child.class().is_empty() && child.class() == value.class())
            .cloned(),
    );
    all
}

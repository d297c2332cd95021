//! The schedules of an audit. Each race is first run with no switch, which tells where one could be.

use super::case::{Call, Case, Check, Method, Race, Switch};
use super::property::JobChecks;
use super::rounds::Rounds;
use super::value::{STRING, Value};

/// So many places are tried for one switch.
pub(super) const MOST_SINGLES: usize = 300;
/// So many pairs of places are tried for two switches in one kind of call. A long call gets fewer.
const MOST_PAIRS: usize = 400;
const PAIRED_POINTS: usize = 8000;
const FEW_SINGLES: usize = 40;
const MANY_CALLS: usize = 17;
const LONG: u32 = 4096;
const RANDOM_RACES: u64 = 12;
const SCHEDULES_OF_A_RANDOM_RACE: usize = 15;

fn calls(methods: &[Method], value: usize) -> Vec<Call> {
    methods.iter().map(|&call| Call { call, value }).collect()
}

/// With its texts and its arrays of bytes at least so long, except those in a collection.
fn lengthened(value: &Value, length: u32) -> Value {
    match value {
        Value::Leaf { r#type, text, .. } if r#type == STRING => {
            value.repeated(length.div_ceil(text.len().max(1) as u32))
        }
        Value::List { r#type, items, .. } if r#type == "[B" => {
            value.repeated(length.div_ceil(items.len().max(1) as u32))
        }
        Value::Object { .. } => {
            let parts = value.children().into_iter().enumerate();
            parts.fold(value.clone(), |whole, (at, part)| whole.with(&[at], lengthened(part, length)))
        }
        _ => value.clone(),
    }
}

/// A task copies its state while a checkpoint is being written.
pub(super) fn checkpoint(shared: bool) -> Race {
    let threads = [calls(&[Method::Copy], 0), calls(&[Method::Serialize], 1)];
    Race { threads, schedule: Vec::new(), warm: true, shared }
}

/// At most so many, in their own order. Those in the job's code come before those in Flink and Kryo.
pub(super) fn chosen(forks: &[Switch], most: usize, random: &mut fastrand::Rng) -> Vec<Switch> {
    let is_library = |fork: &Switch| {
        ["org.apache.flink.", "com.esotericsoftware."].iter().any(|it| fork.site.starts_with(it))
    };
    let mut places = Vec::from_iter(0..forks.len());
    random.shuffle(&mut places);
    places.sort_by_key(|&at| is_library(&forks[at]));
    places.truncate(most);
    places.sort_unstable();
    places.into_iter().map(|at| forks[at].clone()).collect()
}

impl JobChecks<'_> {
    pub(super) fn race(&self, values: &[Value; 2], race: Race) -> Case {
        self.case(Check::Threads, values.to_vec(), Some(race))
    }
}

impl Rounds<'_, '_> {
    pub fn try_races(&mut self, values: &[Value; 2]) {
        let random = &mut fastrand::Rng::with_seed(self.settings.seed);
        let first = checkpoint(self.settings.is_shared);
        let with = |threads| Race { threads, ..first.clone() };
        // A thread is stopped at each place, and the other makes all its calls meanwhile.
        let singles = |random: &mut _, forks: &[Vec<Switch>]| {
            Vec::from_iter(chosen(&forks[0], MOST_SINGLES, random).into_iter().map(|fork| vec![fork]))
        };
        self.try_race(values, &first, |forks| singles(random, forks));
        let forks =
            self.try_race(values, &with([0, 1].map(|at| calls(&Method::ALL, at))), |it| singles(random, it));
        // Both are stopped in the middle of a call, as two that share a pool must be.
        for method in &Method::ALL[..4] {
            self.try_race(values, &with([0, 1].map(|at| calls(&[*method], at))), |forks| {
                let side = MOST_PAIRS.min(PAIRED_POINTS / forks[0].len().max(1)).isqrt();
                let [ours, theirs] = [0, 1].map(|thread| chosen(&forks[thread], side, random));
                ours.iter()
                    .flat_map(|one| theirs.iter().map(|other| vec![one.clone(), other.clone()]))
                    .collect()
            });
        }
        // A buffer may be shared only by long values, and a pool may take many calls to come round.
        let length = self.checks.shapes.constants.lengths().max().unwrap_or_default().max(LONG) + 1;
        let long = values.each_ref().map(|value| lengthened(value, length));
        for method in [Method::Serialize, Method::Deserialize] {
            let few = |random: &mut _, forks: &[Vec<Switch>]| {
                Vec::from_iter(chosen(&forks[0], FEW_SINGLES, random).into_iter().map(|it| vec![it]))
            };
            self.try_race(values, &with([calls(&[method], 0), calls(&[method; MANY_CALLS], 1)]), |it| {
                few(random, it)
            });
            if long != *values {
                self.try_race(&long, &with([0, 1].map(|at| calls(&[method], at))), |it| few(random, it));
            }
        }
        // A cache needs one value twice, and a lazy field a serializer that is new.
        for _ in 0..RANDOM_RACES {
            let mut call =
                |_| Call { call: Method::ALL[random.usize(..Method::ALL.len())], value: random.usize(..2) };
            let threads = [0, 1].map(|_| Vec::from_iter((0..3).map(&mut call)));
            let race = Race { warm: random.bool(), ..with(threads) };
            self.try_race(values, &race, |forks| {
                let count = if forks[0].len() > MOST_SINGLES { 3 } else { SCHEDULES_OF_A_RANDOM_RACE };
                let schedule = |_| {
                    Vec::from_iter(
                        forks.iter().take(random.usize(1..=2)).flat_map(|it| chosen(it, 1, random)),
                    )
                };
                (0..count).map(schedule).collect()
            });
        }
        // If one call fails alone, the others can still race.
        for method in Method::ALL.iter().filter(|_| forks == 0) {
            self.try_race(values, &with([0, 1].map(|at| calls(&[*method], at))), |it| singles(random, it));
        }
    }

    /// Nothing is tried after a race that has a finding. Gives how many places its first thread has.
    fn try_race(
        &mut self,
        values: &[Value; 2],
        race: &Race,
        schedules: impl FnOnce(&[Vec<Switch>]) -> Vec<Vec<Switch>>,
    ) -> usize {
        if self.has_found(Check::Threads) {
            return 0;
        }
        let forks = self.attempt(self.checks.race(values, race.clone())).forks;
        if forks.len() == 2 {
            for schedule in schedules(&forks) {
                self.attempt(self.checks.race(values, race.scheduled(schedule)));
            }
        }
        forks.first().map_or(0, Vec::len)
    }
}

//! The child's side: saying which call is about to be made, and not making one that is known to kill.

use std::cell::Cell;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{process, thread};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{
    CALL_FILE, HISTORY_FILE, History, OUTCOME_FILE, PROGRESS_FILE, TASK_FILE, folder, load, store, system,
};
use crate::schedule::locked;
use crate::{Finding, panics};

/// The least time between two saves of progress. It is longer if saving would take over a tenth of the time.
const SAVE_INTERVAL: Duration = Duration::from_millis(50);
/// How long past its time a search looks for the call that killed the last child.
const CATCH_UP: Duration = Duration::from_secs(30);

thread_local! {
    /// Only the thread that serves has it, since a program's other threads may run other audits.
    static GUARD: Cell<Option<&'static Guard>> = const { Cell::new(None) };
}

/// The latest call to the subject.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Call {
    pub number: u64,
    pub key: u64,
    /// Not the child itself, if that is a `cargo test`.
    pub process: u32,
    pub is_heavy: bool,
}

impl Call {
    /// `None` if the child has made no call yet.
    pub fn latest(path: &Path) -> Option<Self> {
        let bytes = fs::read(path).ok()?;
        let [number, key, process, is_heavy] =
            <[_; 4]>::try_from(bytes.as_chunks().0).ok()?.map(u64::from_le_bytes);
        Some(Self { number, key, process: process as u32, is_heavy: is_heavy == 1 })
    }

    fn write_to(self, mut file: &File) -> io::Result<()> {
        file.rewind()?;
        file.write_all(
            [self.number, self.key, self.process.into(), self.is_heavy.into()]
                .map(u64::to_le_bytes)
                .as_flattened(),
        )
    }
}

struct Guard {
    folder: PathBuf,
    history: History,
    calls: File,
    state: Mutex<State>,
}

struct State {
    call: Call,
    has_met_the_last_death: bool,
    next_save: Instant,
}

/// What the parent gave to [`supervise`](super::supervise). `None` in a process that has no such parent.
pub fn task<Task: DeserializeOwned>() -> Option<Task> {
    load(&folder()?.join(TASK_FILE)).ok()
}

/// Does `work` under the parent's limits, hands over what it gives, and ends the process.
pub fn serve<Outcome: Serialize>(work: impl FnOnce() -> Outcome) -> ! {
    let serve = || {
        let folder = folder().ok_or_else(|| io::Error::other("no parent supervises this process"))?;
        let (history, calls): (History, _) =
            (load(&folder.join(HISTORY_FILE))?, File::create(folder.join(CALL_FILE))?);
        system::confine()?;
        history.limits.memory.map_or(Ok(()), system::cap_memory)?;
        let call = Call { process: process::id(), ..Call::default() };
        let state = State {
            call,
            has_met_the_last_death: history.deaths.is_empty(),
            next_save: Instant::now() + SAVE_INTERVAL,
        };
        let outcome = folder.join(OUTCOME_FILE);
        GUARD.set(Some(Box::leak(Box::new(Guard { folder, history, calls, state: Mutex::new(state) }))));
        store(&outcome, &work())
    };
    process::exit(serve().inspect_err(|error| eprintln!("{error}")).is_err().into())
}

/// Makes a call to the subject. A panic is a finding. In a supervised process so is a death, which the next process
/// learns of here. `key` must tell this call from all others, in every run of the child.
pub fn guarded<T>(key: impl Hash, call: impl FnOnce() -> T) -> Result<T, Finding> {
    announce(key)?;
    panics::catch(call)
}

/// The first half of [`guarded`].
pub(crate) fn announce(key: impl Hash) -> Result<(), Finding> {
    GUARD.get().map_or(Ok(()), |guard| guard.announce(key_of(key)))
}

/// The same in every run of the program.
pub(crate) fn key_of(what: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(what)
}

impl Guard {
    fn announce(&self, key: u64) -> Result<(), Finding> {
        let (mut state, deaths) = (locked(&self.state), &self.history.deaths);
        if let Some(at) = deaths.iter().position(|(fatal, _)| *fatal == key) {
            state.has_met_the_last_death |= at + 1 == deaths.len();
            return Err(deaths[at].1.clone());
        }
        state.call = Call { number: state.call.number + 1, key, ..state.call };
        state.call.write_to(&self.calls).expect("the file was created, and does not grow");
        Ok(())
    }
}

/// Runs `work` on a thread with a stack of this size, so that no verdict depends on the user's `ulimit`.
pub fn on_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> io::Result<T> {
    let guard = GUARD.get();
    let guarded_work = move || {
        GUARD.set(guard);
        work()
    };
    thread::scope(|scope| {
        let ended = thread::Builder::new().stack_size(bytes).spawn_scoped(scope, guarded_work)?.join();
        Ok(ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Runs `work` with more time, for calls that have megabytes to work on or threads that wait for one another, and
/// with `extra_bytes` more memory.
pub(crate) fn with_room<T>(extra_bytes: usize, work: impl FnOnce() -> T) -> T {
    let set = |is_heavy, extra_bytes: usize| {
        let Some(guard) = GUARD.get() else { return };
        locked(&guard.state).call.is_heavy = is_heavy;
        let cap = guard.history.limits.memory.map_or(Ok(()), |bytes| system::cap_memory(bytes + extra_bytes));
        cap.expect("the child has set this limit before");
    };
    set(true, extra_bytes);
    let result = work();
    set(false, 0);
    result
}

/// Runs `work` as part of the call that was last announced: its own calls cost no write, and take no blame.
pub(crate) fn as_one_call<T>(work: impl FnOnce() -> T) -> Result<T, Finding> {
    let guard = GUARD.take();
    let outcome = panics::catch(work);
    GUARD.set(guard);
    outcome
}

pub(crate) fn is_supervised() -> bool {
    GUARD.get().is_some()
}

/// Whether an earlier child died of this task.
pub(crate) fn has_died() -> bool {
    GUARD.get().is_some_and(|guard| !guard.history.deaths.is_empty())
}

pub(crate) fn time_of_earlier_children() -> Duration {
    GUARD.get().map_or(Duration::ZERO, |guard| guard.history.elapsed)
}

pub(crate) fn time_to_catch_up() -> Duration {
    GUARD
        .get()
        .filter(|guard| !locked(&guard.state).has_met_the_last_death)
        .map_or(Duration::ZERO, |_| CATCH_UP)
}

pub(crate) fn saved_progress<T: DeserializeOwned>() -> Option<T> {
    load(&GUARD.get()?.folder.join(PROGRESS_FILE)).ok()
}

/// Progress that is not saved is only made again.
pub(crate) fn save_progress(progress: &impl Serialize) {
    let Some(guard) = GUARD.get() else { return };
    let (mut state, started) = (locked(&guard.state), Instant::now());
    if started >= state.next_save {
        let _ = store(&guard.folder.join(PROGRESS_FILE), progress);
        state.next_save = Instant::now() + SAVE_INTERVAL.max(10 * started.elapsed());
    }
}

//! An owner thread edits state while other threads write its snapshots to files.
//!
//! Run it with `cargo run -p truecopy --example checkpoint`.

use std::path::Path;
use std::{fs, io, thread};

use tempfile::NamedTempFile;
use truecopy::{Codec, Key, Result, Snapshot, State, compare};

const CHECKPOINTS: u64 = 4;
const EVENTS_PER_CHECKPOINT: u64 = 10_000;

fn codec() -> Result<Codec> {
    let mut codec = Codec::new();
    codec.register(1, "Event")?;
    Ok(codec)
}

/// Logs an event and makes the same node its user's latest, so the two parts of the state share it.
fn process(state: &mut State, sequence: u64) -> Result<()> {
    let log = state.list("log")?;
    let event = state.graph_mut().record("Event", [("sequence", sequence.into())])?;
    state.graph_mut().push(log, event)?;
    state.put("latest", &Key::text(&format!("user-{}", sequence % 100))?, event)
}

/// The file gets its name only once it is whole and on disk, so a crash never leaves half of one.
fn store(mut snapshot: Snapshot, path: &Path) -> Result<()> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    snapshot.write_to(&mut file)?;
    file.as_file().sync_all()?;
    file.persist(path).map_err(io::Error::from)?;
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let directory = tempfile::tempdir()?;
    let path = |checkpoint: u64| directory.path().join(format!("checkpoint-{checkpoint}"));
    let events =
        |checkpoint: u64| checkpoint * EVENTS_PER_CHECKPOINT..(checkpoint + 1) * EVENTS_PER_CHECKPOINT;

    let mut state = State::new(codec()?);
    let mut writers = Vec::new();
    for checkpoint in 0..CHECKPOINTS {
        events(checkpoint).try_for_each(|sequence| process(&mut state, sequence))?;
        // The owner waits for the copy only, and goes on while this and earlier writes run.
        let (snapshot, path) = (state.snapshot()?, path(checkpoint));
        writers.push(thread::spawn(move || store(snapshot, &path)));
    }
    for writer in writers {
        writer.join().map_err(|_| "a writer panicked")??;
    }

    // Processing the same events again gives what each checkpoint must hold.
    let mut expected = State::new(codec()?);
    for checkpoint in 0..CHECKPOINTS {
        events(checkpoint).try_for_each(|sequence| process(&mut expected, sequence))?;
        let restored = State::restore(codec()?, fs::File::open(path(checkpoint))?)?;
        if let Some(difference) = compare(expected.graph(), restored.graph()) {
            return Err(format!("checkpoint {checkpoint} differs at {difference}").into());
        }
        let logged = restored.view("log").map_or(0, |log| log.len());
        println!("checkpoint {checkpoint}: {logged} events, restored exactly");
    }
    Ok(())
}

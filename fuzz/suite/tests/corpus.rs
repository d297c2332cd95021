//! Corpus replay, in a binary of its own: `ci/coverage` and `ci/mutants` must run this and nothing else.

use std::fs;
use std::path::Path;

use truecopy_harness::meter::Meter;
use truecopy_suite::{Target, reference};

#[global_allocator]
static METER: Meter = Meter::new(std::alloc::System);

#[test]
fn the_corpus_replays_without_a_finding() {
    let mut inputs = Vec::new();
    for target in Target::all() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpus").join(target.name());
        let files = fs::read_dir(&folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
        let before = inputs.len();
        inputs.extend(files.map(|file| (target, file.unwrap().path())));
        assert!(inputs.len() > before, "{} is empty", folder.display());
    }
    // Names are hashes, so this mixes the targets, and a fault that only the last can see is met early too.
    inputs.sort_by(|(_, ours), (_, theirs)| ours.file_name().cmp(&theirs.file_name()));
    for (target, path) in inputs {
        let (runner, input) = (target.runner(reference), fs::read(&path).unwrap());
        if let Err(finding) = runner.run(&input) {
            panic!("{}: {finding}\n{}", path.display(), runner.describe(&runner.case(&input)).unwrap());
        }
    }
}

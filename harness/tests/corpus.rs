//! Corpus replay, in a binary of its own: `ci/coverage` and `ci/mutants` must run this and nothing else.

use std::fs;
use std::path::Path;

use truecopy_harness::meter::Meter;
use truecopy_harness::{Target, reference};

#[global_allocator]
static METER: Meter = Meter::new(std::alloc::System);

#[test]
fn the_corpus_replays_without_a_finding() {
    for target in Target::all() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus").join(target.name());
        let files = fs::read_dir(&folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
        let paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
        assert!(!paths.is_empty(), "{} is empty", folder.display());
        for path in paths {
            let input = fs::read(&path).unwrap();
            if let Err(finding) = target.run(&input, reference) {
                panic!("{}: {finding}\n{}", path.display(), target.describe(&target.case(&input)).unwrap());
            }
        }
    }
}

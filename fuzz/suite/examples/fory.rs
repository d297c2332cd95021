//! Audits Apache Fory: `cargo run -p truecopy-suite --features peers --example fory`.
//!
//! The `Subject` is in `src/subjects/fory.rs`, where `truecopy audit fory` finds it too.

use truecopy_harness::audit_subject;
use truecopy_suite::subjects::fory::{BackEdge, ForySubject};

fn main() {
    for back_edge in [BackEdge::Weak, BackEdge::Strong] {
        println!("== Fory, with {back_edge:?} back edges ==\n");
        println!("{}\n", audit_subject(|| Box::new(ForySubject::new(back_edge))));
    }
}

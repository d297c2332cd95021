//! Audits Apache Fory: `cargo run -p truecopy-formats --features peers --example fory`.
//!
//! The `Subject` is in `src/fory.rs`, where `truecopy audit fory` finds it too.

use truecopy_formats::fory::{BackEdge, ForySubject};
use truecopy_harness::audit_subject;

fn main() {
    for back_edge in [BackEdge::Weak, BackEdge::Strong] {
        println!("== Fory, with {back_edge:?} back edges ==\n");
        println!("{}\n", audit_subject(|| Box::new(ForySubject::new(back_edge))));
    }
}

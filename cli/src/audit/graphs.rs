//! The audit of a graph codec, in words.

use std::fmt::Write;

use truecopy_suite::subjects::{CheckpointCrash, GraphAudit};

use crate::output;

pub fn text(audit: &GraphAudit) -> String {
    let crash = audit.checkpoint_crash.as_ref().map(crash).unwrap_or_default();
    format!("{}: {}\n\n{}{crash}", audit.name, audit.about, audit.report)
}

fn crash(crash: &CheckpointCrash) -> String {
    let races = [("shared", &crash.shared), ("duplicated", &crash.duplicated)];
    let rows = races.iter().map(|(serializer, race)| {
        let counts = [
            race.trials,
            race.crashes,
            race.index_minus_one,
            race.hung.into(),
            race.calls,
            race.wrong_values,
        ];
        [(*serializer).to_owned()].into_iter().chain(counts.map(output::count)).collect()
    });
    let headings =
        ["serializer", ">trials", ">crashes", ">at index -1", ">hangs", ">calls", ">silent wrong values"];
    let mut text = format!(
        "\n\nThe checkpoint crash: one thread copies list state while another writes it.\n\
             Each trial stops the copy at another place.\n\n{}\n",
        output::table(&headings, rows)
    );
    for (serializer, race) in races {
        if let Some(finding) = &race.finding {
            let _ = write!(text, "\nWith the serializer {serializer}, {finding}");
        }
    }
    text
}

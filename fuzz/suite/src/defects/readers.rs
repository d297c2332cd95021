//! Faults in the tools that read, show and compare users' files. They belong to several classes.

use std::collections::BTreeSet;

use truecopy::{DifferenceKind, View};
use truecopy_payload::{Envelopes, Format};

use super::wrappers::replacing;
use crate::targets::readers::{Contents, Line, Tools};

defects! {
    "blank-line-ends-journal", C14, readers: "a blank line is taken for the end of the file"
        => replacing(Tools { read: up_to_a_blank_line, ..Tools::default() });
    "names-printed-raw", C16, readers: "type names are trusted, and printed unescaped"
        => replacing(Tools { tree: with_raw_names, ..Tools::default() });
    "diff-ignores-identity", C8, readers: "a diff looks at contents, and not at sharing"
        => replacing(Tools { differences: by_contents, ..Tools::default() });
}

fn up_to_a_blank_line(file: &[u8], from: Option<Format>) -> Contents {
    let lines = file.split_inclusive(|&byte| byte == b'\n').take_while(|line| !line.trim_ascii().is_empty());
    (Tools::default().read)(&file[..lines.map(<[u8]>::len).sum()], from)
}

fn with_raw_names(root: View<'_>, envelopes: &Envelopes, all: bool) -> String {
    let mut tree = (Tools::default().tree)(root, envelopes, all);
    let (mut pending, mut seen) = (vec![root], BTreeSet::new());
    while let Some(view) = pending.pop() {
        if let Some(name) = view.type_name() {
            tree = tree.replace(&format!(" {name:?}"), &format!(" {name}"));
        }
        pending.extend(view.children().filter(|child| seen.insert(child.node_id())));
    }
    tree
}

fn by_contents(before: View<'_>, after: View<'_>) -> Vec<Line> {
    let mut lines = (Tools::default().differences)(before, after);
    lines.retain(|(kind, _)| *kind != DifferenceKind::Sharing);
    lines
}

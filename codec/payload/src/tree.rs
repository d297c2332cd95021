//! A value as a tree, one line for each child. A shared node is marked `&1` where it is shown, and `*1`
//! wherever else it is held.

use std::collections::BTreeSet;
use std::io::{self, Write};

use truecopy::{Kind, View};

use super::label::{self, Steps};
use super::walk::{Meeting, Walk};
use super::{Envelopes, counted};

/// Deeper lines give their depth as a number, which keeps the output linear in the size of the value.
const DEEPEST_INDENT: usize = 24;

/// What an elided tree aims for. One that fits is shown whole.
const LINES: usize = 200;
const CHILDREN: [usize; 2] = [20, 5];
const CHARACTERS: usize = 100;
/// How much of a shared value is repeated beside a reference to it.
const REMINDER: usize = 30;

/// How much of a value is shown.
#[derive(Clone, Copy)]
struct Extent {
    depth: usize,
    children: usize,
    characters: Option<usize>,
}

impl Extent {
    const ALL: Self = Self { depth: usize::MAX, children: usize::MAX, characters: None };

    /// Whole levels, so that a large first child cannot crowd out the later ones. Long lists give way
    /// before depth does, since their items tend to be alike.
    fn fitting(root: View<'_>) -> Self {
        let with = |children| {
            let extent = Self { children, characters: Some(CHARACTERS), ..Self::ALL };
            Self { depth: extent.levels_that_fit(root), ..extent }
        };
        let extents = [usize::MAX, CHILDREN[0], CHILDREN[1]].map(with);
        extents.into_iter().rev().max_by_key(|extent| extent.depth).unwrap_or(Self::ALL)
    }

    /// The keys of a map or record tell more than further items of a list do.
    fn shown_of(self, container: View<'_>) -> usize {
        let is_keyed = matches!(container.kind(), Kind::Map | Kind::Record);
        container.len().min(if is_keyed { self.children.max(CHILDREN[0]) } else { self.children })
    }

    fn levels_that_fit(self, root: View<'_>) -> usize {
        let (mut level, mut seen, mut lines) = (vec![root], BTreeSet::new(), 1);
        for depth in 0.. {
            level.retain(|view| view.kind().is_container() && seen.insert(view.node_id()));
            lines += level.iter().map(|&container| self.shown_of(container)).sum::<usize>();
            if level.is_empty() {
                break;
            } else if lines > LINES {
                return depth;
            }
            let shown = |&container: &View<'_>| self.shown_of(container) * label::stride(container);
            level = level.iter().flat_map(|container| container.children().take(shown(container))).collect();
        }
        usize::MAX
    }
}

/// An open container: the names of its children, and whether lines follow its own at its level.
struct Level<'g> {
    steps: Steps<'g>,
    has_later_siblings: bool,
}

struct Tree<'a, 'g> {
    out: &'a mut dyn Write,
    envelopes: &'a Envelopes,
    extent: Extent,
    walk: Walk<'g>,
    levels: Vec<Level<'g>>,
    /// The key that is waiting for its value's line.
    key: Option<String>,
    elided: bool,
}

/// Writes the tree, and says whether anything was left out. Nothing is if `all` is set.
pub fn write_tree(root: View<'_>, envelopes: &Envelopes, all: bool, out: &mut dyn Write) -> io::Result<bool> {
    let extent = if all { Extent::ALL } else { Extent::fitting(root) };
    let mut tree =
        Tree { out, envelopes, extent, walk: Walk::new(root), levels: Vec::new(), key: None, elided: false };
    while let Some((view, meeting)) = tree.walk.next() {
        tree.value(view, meeting)?;
    }
    Ok(tree.elided)
}

impl<'g> Tree<'_, 'g> {
    fn value(&mut self, view: View<'g>, meeting: Meeting) -> io::Result<()> {
        self.levels.truncate(self.walk.depth());
        let mut is_last = true;
        if let Some((container, offset)) = self.walk.holder() {
            let position = offset / label::stride(container);
            if position == self.extent.shown_of(container) {
                let rest = counted(
                    (container.len() - position) as u64,
                    &format!("more {}", label::child_noun(container.kind())),
                );
                self.elided = true;
                self.walk.leave();
                return self.line(true, &format!("… {rest}"));
            }
            if container.kind() == Kind::Map && offset % 2 == 0 && !view.kind().is_container() {
                self.hold_key(view, meeting);
                return Ok(());
            }
            is_last = offset + 1 == container.children().len();
        }
        let step = self.key.take().or_else(|| Some(self.levels.last()?.steps.name(self.walk.holder()?.1)));
        let opening = label::opening(self.envelopes.at(self.walk.slot()));
        let is_too_deep = self.walk.depth() >= self.extent.depth && view.children().len() > 0;
        let heading = |characters| label::heading(view, characters);
        let text = match meeting {
            Meeting::Only => heading(self.extent.characters),
            Meeting::First(label) => format!("&{label} {}", heading(self.extent.characters)),
            Meeting::Again(label) => format!("*{label} (shared: {})", heading(Some(REMINDER))),
            Meeting::Cycle(label) => format!("*{label} (cycle: {})", heading(Some(REMINDER))),
        };
        let is_new = matches!(meeting, Meeting::Only | Meeting::First(_));
        let more = if is_new && is_too_deep { " …" } else { "" };
        self.elided |= is_new && (is_too_deep || self.is_cut(view));
        self.line(is_last, &format!("{}{opening}{text}{more}", step.unwrap_or_default()))?;
        if is_new && !is_too_deep {
            self.walk.enter(view);
            let steps = Steps::new(view, self.extent.shown_of(view));
            self.levels.push(Level { steps, has_later_siblings: !is_last });
        }
        Ok(())
    }

    fn is_cut(&self, view: View<'_>) -> bool {
        let shown = || label::key(view, self.extent.characters);
        self.extent.characters.is_some() && !view.kind().is_container() && shown().ends_with('…')
    }

    fn hold_key(&mut self, key: View<'g>, meeting: Meeting) {
        let opening = label::opening(self.envelopes.at(self.walk.slot()));
        let text = match meeting {
            Meeting::Only => label::key(key, self.extent.characters),
            Meeting::First(label) => format!("&{label} {}", label::key(key, self.extent.characters)),
            Meeting::Again(label) | Meeting::Cycle(label) => {
                format!("*{label} {}", label::key(key, Some(REMINDER)))
            }
        };
        self.key = Some(format!("{opening}{text}: "));
        self.elided |= self.is_cut(key);
        self.walk.enter(key);
    }

    fn line(&mut self, is_last: bool, text: &str) -> io::Result<()> {
        let depth = self.levels.len();
        for level in self.levels.iter().take(DEEPEST_INDENT).skip(1) {
            self.out.write_all(if level.has_later_siblings { "│  " } else { "   " }.as_bytes())?;
        }
        let branch = if is_last { "└─" } else { "├─" };
        match depth {
            0 => writeln!(self.out, "{text}"),
            1..=DEEPEST_INDENT => writeln!(self.out, "{branch} {text}"),
            _ => writeln!(self.out, "{branch} (depth {depth}) {text}"),
        }
    }
}

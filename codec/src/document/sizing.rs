//! The first pass: losses, sharing and exact size, from one look at each node.

use std::collections::HashSet;
use std::io::{self, Write};
use std::marker::PhantomData;

use indexmap::IndexMap;
use indexmap::map::Entry;

use super::descent::{Edge, Pass, Trail, descend};
use super::form::{Dialect, Leaf};
use super::{LossKind, Losses};
use crate::hash::{HashMap, Hasher};
use crate::{Limits, Result, View};

/// What the second pass must know beforehand.
#[derive(Default)]
pub(super) struct Layout {
    pub bytes: usize,
    /// The edges that are written as null. Where shared nodes are expanded, the rest form no cycle.
    pub cut: HashSet<Option<Edge>, Hasher>,
    /// The number of each node that is referred to.
    pub marks: HashMap<u32, u32>,
}

#[derive(Clone, Copy, Default)]
struct Size {
    bytes: u64,
    values: u64,
}

impl Write for Size {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.bytes += bytes.len() as u64;
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A node that may be met again.
struct Met {
    /// While it is open, the size of all before it; afterwards, its own.
    size: Size,
    open_at_depth: Option<u32>,
    references: u32,
}

struct Sizing<D> {
    limits: Limits,
    /// Checked at every value, so it never gets near overflowing.
    size: Size,
    /// In the order of first mention.
    met: IndexMap<u32, Met, Hasher>,
    absorbed: HashSet<u32, Hasher>,
    losses: Losses,
    layout: Layout,
    dialect: PhantomData<D>,
}

pub(super) fn run<D: Dialect>(root: View<'_>, limits: Limits) -> Result<(Losses, Layout)> {
    let (size, met, absorbed, losses, layout, dialect) = Default::default();
    let mut sizing = Sizing::<D> { limits, size, met, absorbed, losses, layout, dialect };
    descend::<D>(root, &mut sizing)?;
    let Sizing { mut size, met, losses, mut layout, .. } = sizing;
    if let Some(sharing) = D::SHARING {
        for (number, (&node, met)) in (0..).zip(met.iter().filter(|(_, met)| met.references > 0)) {
            layout.marks.insert(node, number);
            (sharing.mark)(&mut size)?;
            (0..met.references).try_for_each(|_| (sharing.refer)(number, &mut size))?;
        }
    }
    limits.check_values(size.values)?;
    layout.bytes = limits.check_bytes(size.bytes)?;
    Ok((losses, layout))
}

impl<D: Dialect> Pass for Sizing<D> {
    #[inline]
    fn out(&mut self) -> &mut impl Write {
        &mut self.size
    }

    #[inline]
    fn count(&mut self) -> Result<()> {
        self.size.values += 1;
        self.limits.check_values(self.size.values)?;
        self.limits.check_bytes(self.size.bytes).map(drop)
    }

    fn lose(&mut self, kind: LossKind, trail: &Trail<'_>) {
        self.losses.add(kind, || trail.path());
    }

    fn enter(&mut self, node: u32, trail: &Trail<'_>) -> Result<bool> {
        let met = match self.met.entry(node) {
            Entry::Occupied(met) => met.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Met { size: self.size, open_at_depth: Some(trail.depth), references: 0 });
                if self.absorbed.contains(&node) {
                    self.lose(LossKind::Sharing, trail);
                }
                return Ok(true);
            }
        };
        // A cycle of bare wrappers adds no depth, and leaves nothing in the document to refer to.
        if D::SHARING.is_some() && met.open_at_depth != Some(trail.depth) {
            met.references += 1;
        } else if met.open_at_depth.is_some() {
            self.layout.cut.insert(trail.edge());
            D::leaf(Leaf::Null, false, &mut self.size)?;
            self.lose(LossKind::Cycle, trail);
        } else {
            self.size.bytes += met.size.bytes;
            self.size.values += met.size.values;
            self.lose(LossKind::Sharing, trail);
        }
        Ok(false)
    }

    fn absorb(&mut self, node: u32, trail: &Trail<'_>) {
        if !self.absorbed.insert(node) || self.met.contains_key(&node) {
            self.lose(LossKind::Sharing, trail);
        }
    }

    fn leave(&mut self, node: u32) {
        let met = &mut self.met[&node];
        met.open_at_depth = None;
        met.size =
            Size { bytes: self.size.bytes - met.size.bytes, values: self.size.values - met.size.values };
    }
}

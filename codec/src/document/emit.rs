//! The second pass: the document itself, streamed.

use std::io::{BufWriter, IntoInnerError, Write};
use std::marker::PhantomData;

use super::descent::{Pass, Trail, descend};
use super::form::{Dialect, Leaf};
use super::sizing::Layout;
use crate::{Result, View};

const BUFFER_BYTES: usize = 65_536;

struct Emitter<'a, D> {
    out: BufWriter<&'a mut dyn Write>,
    layout: &'a Layout,
    marks_written: u32,
    dialect: PhantomData<D>,
}

/// Does not flush `out`, whose owner may have many more small documents to write.
pub(super) fn run<D: Dialect>(root: View<'_>, layout: &Layout, out: &mut dyn Write) -> Result<()> {
    let out = BufWriter::with_capacity(layout.bytes.min(BUFFER_BYTES), out as &mut dyn Write);
    let mut emitter = Emitter::<D> { out, layout, marks_written: 0, dialect: PhantomData };
    descend::<D>(root, &mut emitter)?;
    emitter.out.into_inner().map_err(IntoInnerError::into_error)?;
    Ok(())
}

impl<D: Dialect> Pass for Emitter<'_, D> {
    #[inline]
    fn out(&mut self) -> &mut impl Write {
        &mut self.out
    }

    fn enter(&mut self, node: u32, trail: &Trail<'_>) -> Result<bool> {
        if self.layout.cut.contains(&trail.edge()) {
            D::leaf(Leaf::Null, false, &mut self.out)?;
            return Ok(false);
        }
        let (Some(sharing), Some(&number)) = (D::SHARING, self.layout.marks.get(&node)) else {
            return Ok(true);
        };
        if number < self.marks_written {
            (sharing.refer)(number, &mut self.out)?;
            return Ok(false);
        }
        (sharing.mark)(&mut self.out)?;
        self.marks_written += 1;
        Ok(true)
    }
}

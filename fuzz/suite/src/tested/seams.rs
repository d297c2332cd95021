//! The suite's side of the codec's seams: the shipped parts, scheduling points, and room for a stand-in.

use truecopy::seams::{Seams, Standard, Walk};
use truecopy_harness::schedule;

/// Stands in for some of the codec's parts. What it leaves alone goes to the shipped ones.
pub trait StandIn: Send + Sync {
    fn duplicate(&self) -> Box<dyn StandIn>;

    fn begin_walk(&mut self, shipped: &mut Standard, walk: Walk, nodes: usize) {
        shipped.begin_walk(walk, nodes);
    }

    fn meet(&mut self, shipped: &mut Standard, walk: Walk, node: u32, position: u32) -> Option<u32> {
        shipped.meet(walk, node, position)
    }

    fn begin_read(&mut self) {}

    fn node_read(&mut self, _position: u32) {}

    fn resolve(&mut self, shipped: &mut Standard, reference: u32) -> u32 {
        shipped.resolve(reference)
    }

    fn recycle(&mut self, shipped: &mut Standard, buffer: &mut Vec<u8>) {
        shipped.recycle(buffer);
    }
}

/// One type for the clean codec and every faulty one, so that the codec is compiled once.
#[derive(Default)]
pub struct Scheduled {
    shipped: Standard,
    stand_in: Option<Box<dyn StandIn>>,
}

impl Scheduled {
    pub fn with(stand_in: impl StandIn + 'static) -> Self {
        Self { shipped: Standard::default(), stand_in: Some(Box::new(stand_in)) }
    }
}

impl Seams for Scheduled {
    fn pause() {
        schedule::pause();
    }

    fn duplicate(&self) -> Self {
        Self {
            shipped: self.shipped.duplicate(),
            stand_in: self.stand_in.as_ref().map(|stand_in| stand_in.duplicate()),
        }
    }

    fn begin_walk(&mut self, walk: Walk, nodes: usize) {
        match &mut self.stand_in {
            Some(stand_in) => stand_in.begin_walk(&mut self.shipped, walk, nodes),
            None => self.shipped.begin_walk(walk, nodes),
        }
    }

    fn begin_tracking(&mut self) {
        self.shipped.begin_tracking();
    }

    fn meet(&mut self, walk: Walk, node: u32, position: u32) -> Option<u32> {
        match &mut self.stand_in {
            Some(stand_in) => stand_in.meet(&mut self.shipped, walk, node, position),
            None => self.shipped.meet(walk, node, position),
        }
    }

    fn begin_read(&mut self) {
        match &mut self.stand_in {
            Some(stand_in) => stand_in.begin_read(),
            None => self.shipped.begin_read(),
        }
    }

    fn node_read(&mut self, position: u32) {
        match &mut self.stand_in {
            Some(stand_in) => stand_in.node_read(position),
            None => self.shipped.node_read(position),
        }
    }

    fn resolve(&mut self, reference: u32) -> u32 {
        match &mut self.stand_in {
            Some(stand_in) => stand_in.resolve(&mut self.shipped, reference),
            None => self.shipped.resolve(reference),
        }
    }

    fn recycle(&mut self, buffer: &mut Vec<u8>) {
        match &mut self.stand_in {
            Some(stand_in) => stand_in.recycle(&mut self.shipped, buffer),
            None => self.shipped.recycle(buffer),
        }
    }
}

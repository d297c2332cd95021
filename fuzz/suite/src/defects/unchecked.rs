//! C16: lengths, indexes or alias expansion from the input are trusted.

use std::io::Read;

use truecopy::seams::Standard;
use truecopy::{Carrier, Codec, Graph, Limits};
use truecopy_harness::Outcome;

use super::wrappers::{decoding, read_all, read_frame, replacing, with_stand_in};
use crate::targets::limits::Limited;
use crate::tested::seams::StandIn;
use crate::tested::{Tested, Wire};

defects! {
    "trusted-length", C16, decode: "a record's stated length is reserved before any of it is read"
        => decoding(reserving_first);
    "unchecked-reference", C16, decode: "a reference id from the input is used as an index"
        => with_stand_in(IndexedTable::default());
    "spin-on-eof", C16, decode, fatal: "the loop that fills a record does not notice the end of the input"
        => decoding(spinning);
    "bincode-without-limit", C16, envelope, fatal:
        "the bincode carrier is read into owned fields with no size limit"
        => decoding(without_limit);
    "alias-expansion", C16, roundtrip, fatal: "decoding lists the path to every value, through every alias"
        => decoding(listing_paths);
    "limit-on-bytes-only", C16, limits:
        "the reader is set up with the limit on bytes, and not the one on values"
        => replacing(Limited { reader: limited_in_bytes, ..Limited::default() });
}

fn limited_in_bytes(limits: Limits) -> Codec {
    Codec::with_limits(Limits::default().with_max_bytes(limits.max_bytes()))
}

fn reserving_first(inner: &mut dyn Tested, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
    if !wire.is_stream() {
        return inner.read_on(wire, input);
    }
    let (mut record, length) = read_frame(input)?;
    record.reserve(length as usize);
    input.take(length.into()).read_to_end(&mut record)?;
    inner.read_on(wire, &mut &record[..])
}

/// Has a slot for each position up to the last node read.
#[derive(Default)]
struct IndexedTable(Vec<u32>);

impl StandIn for IndexedTable {
    fn duplicate(&self) -> Box<dyn StandIn> {
        Box::new(Self::default())
    }

    fn begin_read(&mut self) {
        self.0.clear();
    }

    fn node_read(&mut self, position: u32) {
        self.0.extend(self.0.len() as u32..=position);
    }

    fn resolve(&mut self, _: &mut Standard, reference: u32) -> u32 {
        self.0[reference as usize]
    }
}

fn spinning(inner: &mut dyn Tested, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
    if !wire.is_stream() {
        return inner.read_on(wire, input);
    }
    let (mut record, length) = read_frame(input)?;
    let end = record.len() + length as usize;
    while record.len() < end {
        input.take((end - record.len()) as u64).read_to_end(&mut record)?;
    }
    inner.read_on(wire, &mut &record[..])
}

fn without_limit(inner: &mut dyn Tested, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
    if wire.carrier != Some(Carrier::Bincode) {
        return inner.read_on(wire, input);
    }
    let wrapped = read_all(input)?;
    bincode::decode_from_slice::<(String, u32, Vec<u8>), _>(&wrapped, bincode::config::standard())?;
    inner.read_on(wire, &mut &wrapped[..])
}

/// Prepares a path for each value, as if for error messages.
fn listing_paths(inner: &mut dyn Tested, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
    let graph = inner.read_on(wire, input)?;
    let (mut paths, mut pending) = (Vec::new(), vec![(graph.root(), Vec::new())]);
    while let Some((value, path)) = pending.pop() {
        let step = |(offset, child): (usize, _)| (child, [&path[..], &[(offset, value.value())]].concat());
        pending.extend(value.children().enumerate().map(step));
        paths.push(path);
    }
    Ok(graph)
}

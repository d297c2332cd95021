use std::io::{self, Read};

use truecopy::{Codec, ErrorKind, Graph};

use crate::fixtures::{every_kind, from_json};

/// Gives one byte at a time, and is interrupted before each.
struct Trickle<'a>(&'a [u8], bool);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1 = !self.1;
        if self.1 { Err(io::ErrorKind::Interrupted.into()) } else { (&mut self.0).take(1).read(buffer) }
    }
}

#[test]
fn records_follow_one_another_however_the_reads_are_split() {
    let (graphs, mut codec, mut stream) =
        ([every_kind(), Graph::new(), from_json("[1]")], Codec::new(), vec![]);
    graphs.iter().for_each(|graph| codec.write_to(graph, &mut stream).unwrap());
    let inputs: [&mut dyn Read; 2] = [&mut &stream[..], &mut Trickle(&stream, false)];
    for input in inputs {
        let read: Vec<_> = std::iter::from_fn(|| codec.read_from(&mut *input).unwrap()).collect();
        assert_eq!(read, graphs);
    }
    refused!(codec.decode(&stream), ErrorKind::TrailingBytes);
}

#[test]
fn a_stream_that_ends_inside_a_record_is_truncated() {
    let mut codec = Codec::new();
    let record = codec.encode(&every_kind()).unwrap();
    for len in 1..record.len() {
        assert_eq!(refused!(codec.read_from(&record[..len]), ErrorKind::Truncated).offset(), Some(len));
    }
}

#[test]
fn a_failed_write_leaves_nothing_for_the_next() {
    let (mut codec, mut out) = (Codec::new(), Vec::new());
    refused!(codec.write_to(&every_kind(), &mut [0; 10][..]), ErrorKind::Io(io::ErrorKind::WriteZero));
    codec.write_to(&from_json("[1]"), &mut out).unwrap();
    assert_eq!(codec.decode(&out).unwrap(), from_json("[1]"));
}

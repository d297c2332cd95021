//! Faults in a serde format, each of which has declared losses that the fault must not hide among.

use super::wrappers::replacing;
use crate::targets::serde_formats::ReadFilter;

defects! {
    "utf8-by-the-buffer", C14, serde_formats: "JSON is decoded as UTF-8 one buffer at a time"
        => replacing(ReadFilter(Some(("serde_json", utf8_by_the_buffer))));
    "text-ends-at-nul", C11, serde_formats: "MessagePack's text is read as a C string"
        => replacing(ReadFilter(Some(("rmp-serde", text_ends_at_nul))));
    "short-text-fast-path", C16, serde_formats: "CBOR's short text is sliced at its announced length"
        => replacing(ReadFilter(Some(("ciborium", short_text_fast_path))));
}

fn utf8_by_the_buffer(bytes: &[u8]) -> Vec<u8> {
    String::from_iter(bytes.chunks(4096).map(String::from_utf8_lossy)).into_bytes()
}

/// MessagePack is a flat series of items, for a container's head only counts those that follow.
fn text_ends_at_nul(mut unread: &[u8]) -> Vec<u8> {
    const LONG_TEXT: u8 = 0xdb;
    let mut filtered = Vec::new();
    while let Some(&head) = unread.first() {
        // The width of the length after the head, and the bytes that the length does not count.
        let (width, fixed) = match head {
            0xa0..=0xbf => (0, usize::from(head - 0xa0)),
            0xc4..=0xc6 => (1 << (head - 0xc4), 0),
            0xc7..=0xc9 => (1 << (head - 0xc7), 1),
            0xca..=0xd3 => (0, 1 << (head % 4)),
            0xd4..=0xd8 => (0, 1 + (1 << (head - 0xd4))),
            0xd9..=0xdb => (1 << (head - 0xd9), 0),
            0xdc..=0xdf => (0, 2 << (head % 2)),
            _ => (0, 0),
        };
        let length = unread[1..].iter().take(width).fold(0, |length, &byte| length << 8 | usize::from(byte));
        let Some((item, rest)) = unread.split_at_checked(1 + width + length + fixed) else { break };
        let (contents, is_text) = (&item[1 + width..], matches!(head, 0xa0..=0xbf | 0xd9..=0xdb));
        match contents.iter().position(|&byte| is_text && byte == 0) {
            Some(end) => {
                filtered.extend([&[LONG_TEXT][..], &(end as u32).to_be_bytes(), &contents[..end]].concat())
            }
            None => filtered.extend(item),
        }
        unread = rest;
    }
    [&filtered, unread].concat()
}

fn short_text_fast_path(bytes: &[u8]) -> Vec<u8> {
    match bytes.first() {
        Some(&head @ 0x60..0x78) => bytes[..=usize::from(head - 0x60)].to_vec(),
        _ => bytes.to_vec(),
    }
}

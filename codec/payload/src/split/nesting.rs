//! Finding the end of a JSON value by its brackets and quotes alone. The codec judges what lies between.

/// Follows one value, a byte at a time.
#[derive(Default)]
pub(super) struct Nesting {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    /// The last byte that was not white space or inside a string.
    last: u8,
    is_new_line: bool,
}

impl Nesting {
    /// Whether the value ends with `byte`, or cannot go on. The second is what keeps a line that was cut off from
    /// taking in the rest of a journal.
    #[inline]
    pub fn ends_with(&mut self, byte: u8) -> bool {
        if self.in_string {
            self.in_string = self.is_escaped || byte != b'"';
            self.is_escaped = !self.is_escaped && byte == b'\\';
            return byte < b' ' || !self.in_string && self.depth == 0;
        } else if matches!(byte, b' ' | b'\t' | b'\r' | b'\n') {
            self.is_new_line |= matches!(byte, b'\n' | b'\r');
            return self.depth == 0;
        }
        let lacks_comma = std::mem::take(&mut self.is_new_line)
            && !matches!(self.last, b'[' | b'{' | b',' | b':')
            && !matches!(byte, b']' | b'}' | b',' | b':' | 0x80..);
        self.last = byte;
        match byte {
            b'"' => self.in_string = true,
            b'[' | b'{' => self.depth += 1,
            b']' | b'}' if self.depth <= 1 => return true,
            b']' | b'}' => self.depth -= 1,
            _ => {}
        }
        lacks_comma || byte < b' '
    }
}

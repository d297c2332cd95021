//! RFC 8259 with Python's three words for what is not finite, a character at a time.

use truecopy::Value;

use super::decimal_model;
use super::model::{self, Flaw, MAX_DEPTH, Reading, Stop, built};

pub(super) const MAX_DIGITS: usize = 10_000;

pub(super) fn read(file: &[u8]) -> Result<Reading, Stop> {
    let mut model =
        Model { characters: characters(file)?, next: 0, end: file.len(), reading: Reading::default() };
    model.eat("\u{feff}");
    let root = model.value(0)?;
    model.skip_space();
    if model.offset() < model.end {
        return Flaw::Trailing.at(model.offset());
    }
    built(model.reading.graph.set_root(root));
    Ok(model.reading)
}

/// Each character, after its offset in the file.
pub(super) fn characters(file: &[u8]) -> Result<Vec<(usize, char)>, Stop> {
    let is_little_endian = match *file {
        [0xff, 0xfe, ..] => true,
        [0xfe, 0xff, ..] => false,
        // One zero beside the first character means UTF-16, and a run of them means damage.
        [first, second, ..]
            if (first == 0) != (second == 0) && first < 0xfe && file.get(1..4) != Some(&[0; 3][..]) =>
        {
            return Flaw::UnmarkedUtf16.at(0);
        }
        _ => {
            let text = str::from_utf8(file).or_else(|error| Flaw::InvalidText.at(error.valid_up_to()))?;
            return Ok(text.char_indices().collect());
        }
    };
    let unit = if is_little_endian { u16::from_le_bytes } else { u16::from_be_bytes };
    let (mut characters, mut offset) = (Vec::new(), 0);
    for decoded in char::decode_utf16(file.as_chunks().0.iter().copied().map(unit)) {
        let character = decoded.or(Flaw::InvalidText.at(offset))?;
        characters.push((offset, character));
        offset += 2 * character.len_utf16();
    }
    if offset < file.len() { Flaw::Truncated.at(file.len()) } else { Ok(characters) }
}

struct Model {
    characters: Vec<(usize, char)>,
    next: usize,
    end: usize,
    reading: Reading,
}

impl Model {
    fn offset(&self) -> usize {
        self.characters.get(self.next).map_or(self.end, |&(offset, _)| offset)
    }

    fn peek(&self) -> Option<char> {
        self.characters.get(self.next).map(|&(_, character)| character)
    }

    fn eat(&mut self, any_of: &str) -> Option<char> {
        self.peek().filter(|&character| any_of.contains(character)).inspect(|_| self.next += 1)
    }

    /// As `eat`, but anything else is the fault of what began at `start`.
    fn demand(&mut self, any_of: &str, start: usize) -> Result<char, Stop> {
        match self.eat(any_of) {
            Some(character) => Ok(character),
            None if self.peek().is_none() => Flaw::Truncated.at(self.end),
            None => Flaw::Malformed.at(start),
        }
    }

    fn skip_space(&mut self) {
        while self.eat(" \t\r\n").is_some() {}
    }

    fn punctuation(&mut self, any_of: &str) -> Result<char, Stop> {
        self.skip_space();
        self.demand(any_of, self.offset())
    }

    fn value(&mut self, depth: usize) -> Result<Value, Stop> {
        self.skip_space();
        let start = self.offset();
        self.reading.starts.push(start);
        let (rest, value) = match self.demand("[{\"ntfNI-0123456789", start)? {
            '[' | '{' if depth == MAX_DEPTH => return Err(Stop::TooDeep),
            '[' => {
                return self
                    .items("]", |model| model.value(depth + 1))
                    .map(|items| built(self.reading.graph.list(items)));
            }
            '{' => {
                return self
                    .items("}", |model| model.entry(depth + 1))
                    .map(|entries| built(self.reading.graph.map(entries)));
            }
            '"' => return self.string(),
            'n' => ("ull", Value::Null),
            't' => ("rue", true.into()),
            'f' => ("alse", false.into()),
            'N' => ("aN", f64::from_bits(0x7ff8_0000_0000_0000).into()),
            'I' => ("nfinity", f64::INFINITY.into()),
            '-' if self.peek() == Some('I') => ("Infinity", f64::NEG_INFINITY.into()),
            _ => return self.number(start),
        };
        self.reading.is_exotic |= matches!(value, Value::F64(_));
        (0..rest.len()).try_for_each(|at| self.demand(&rest[at..=at], start).map(drop))?;
        Ok(value)
    }

    fn items<T>(
        &mut self,
        closer: &str,
        item: impl Fn(&mut Self) -> Result<T, Stop>,
    ) -> Result<Vec<T>, Stop> {
        self.skip_space();
        let mut items = Vec::new();
        while self.eat(closer).is_none() {
            if !items.is_empty() {
                self.punctuation(",")?;
            }
            items.push(item(self)?);
            self.skip_space();
        }
        Ok(items)
    }

    fn entry(&mut self, depth: usize) -> Result<(Value, Value), Stop> {
        self.punctuation("\"")?;
        self.reading.starts.push(self.characters[self.next - 1].0);
        let key = self.string()?;
        self.punctuation(":")?;
        Ok((key, self.value(depth)?))
    }

    fn string(&mut self) -> Result<Value, Stop> {
        let mut units = Vec::new();
        loop {
            let (start, character) = (self.offset(), self.peek());
            self.next += 1;
            match character {
                None => return Flaw::Truncated.at(self.end),
                Some('"') => return Ok(built(self.reading.graph.utf16(&units))),
                Some('\\') => units.push(self.escape(start)?),
                Some(..' ') => return Flaw::Malformed.at(start),
                Some(plain) => units.extend_from_slice(plain.encode_utf16(&mut [0; 2])),
            }
        }
    }

    fn escape(&mut self, backslash: usize) -> Result<u16, Stop> {
        const LETTERS: &str = "\"\\/bfnrtu";
        let letter = self.demand(LETTERS, backslash)?;
        if let Some(&meaning) = LETTERS.find(letter).and_then(|at| b"\"\\/\x08\x0c\n\r\t".get(at)) {
            return Ok(meaning.into());
        }
        let start = self.offset();
        let digits: Result<String, _> =
            (0..4).map(|_| self.demand("0123456789abcdefABCDEF", start)).collect();
        Ok(u16::from_str_radix(&digits?, 16).expect("four hex digits"))
    }

    fn digits(&mut self) -> Result<usize, Stop> {
        self.demand("0123456789", self.offset())?;
        Ok(1 + std::iter::from_fn(|| self.eat("0123456789")).count())
    }

    /// Its first character has been taken.
    fn number(&mut self, start: usize) -> Result<Value, Stop> {
        self.next -= 1;
        let first = self.next;
        self.eat("-");
        let (first_digit, leading) = (self.offset(), self.peek());
        let digits = self.digits()?;
        if leading == Some('0') && digits > 1 {
            return Flaw::Malformed.at(first_digit);
        }
        if self.eat(".").is_some() {
            self.digits()?;
        }
        if self.eat("eE").is_some() {
            self.eat("+-");
            self.digits()?;
        }
        let literal =
            String::from_iter(self.characters[first..self.next].iter().map(|&(_, character)| character));
        match literal.parse() {
            Ok(_) if digits > MAX_DIGITS => Flaw::Malformed.at(start),
            Ok(whole) if literal != "-0" => Ok(model::integer(&whole, &mut self.reading.graph)),
            _ => decimal_model::read(&literal, &mut self.reading.graph).map_or(Flaw::Malformed.at(start), Ok),
        }
    }
}

//! Reads the [notation](super::notation). People may write it too, so space is free and a number needs no width.

use std::str::FromStr;

use super::notation::is_in_word;
use super::{Datum, Name, Width};

/// Far above what an audit makes, and below what overflows a test's stack in a debug build.
const DEEPEST: usize = 256;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected} at character {column} of the value")]
pub(in crate::type_audit) struct Malformed {
    expected: &'static str,
    column: usize,
}

impl FromStr for Datum {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let mut parser = Parser { rest: text, depth: 0 };
        let whole =
            parser.datum().and_then(|datum| parser.skip_space().is_empty().then_some(datum).ok_or("the end"));
        whole.map_err(|expected| Malformed {
            expected,
            column: text[..text.len() - parser.rest.len()].chars().count() + 1,
        })
    }
}

struct Parser<'t> {
    rest: &'t str,
    depth: usize,
}

/// The error is what was expected.
type Parsed<T = Datum> = Result<T, &'static str>;

impl<'t> Parser<'t> {
    fn skip_space(&mut self) -> &'t str {
        self.rest = self.rest.trim_start();
        self.rest
    }

    fn takes(&mut self, token: &str) -> bool {
        self.skip_space().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &'static str) -> Parsed<()> {
        self.takes(token).then_some(()).ok_or(token)
    }

    fn run_of(&mut self, is_in: impl Fn(char) -> bool) -> &'t str {
        let len = self.rest.find(|character| !is_in(character)).unwrap_or(self.rest.len());
        let (run, rest) = self.rest.split_at(len);
        self.rest = rest;
        run
    }

    fn list<T>(&mut self, close: &'static str, one: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut all = Vec::new();
        while !self.takes(close) {
            all.push(one(self)?);
            if !self.takes(",") {
                self.expect(close)?;
                break;
            }
        }
        Ok(all)
    }

    fn entries(&mut self) -> Parsed<Vec<(Datum, Datum)>> {
        self.list("}", |parser| Ok((parser.datum()?, parser.expect(":").and_then(|()| parser.datum())?)))
    }

    fn enclosed(&mut self) -> Parsed<Box<Datum>> {
        let inner = self.datum()?;
        self.expect(")").map(|()| Box::new(inner))
    }

    /// After the opening quote. A byte is given as the character that has its number.
    fn quoted(&mut self, quote: char) -> Parsed<String> {
        let mut text = String::new();
        loop {
            text += self.run_of(|character| character != quote && character != '\\');
            match self.next().ok_or("a closing quote")? {
                '\\' => text.push(self.escape().ok_or("an escape as in Rust")?),
                _ => return Ok(text),
            }
        }
    }

    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn escape(&mut self) -> Option<char> {
        let (digits, rest) = match self.next()? {
            'n' => return Some('\n'),
            'r' => return Some('\r'),
            't' => return Some('\t'),
            '0' => return Some('\0'),
            'x' => self.rest.split_at_checked(2)?,
            'u' => self.rest.strip_prefix('{')?.split_once('}')?,
            other => return ['\\', '"', '\''].contains(&other).then_some(other),
        };
        self.rest = rest;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    }

    fn name(&mut self) -> Parsed<Name> {
        if self.takes("@\"") {
            return self.quoted('"').map(Name::from);
        }
        Some(self.run_of(is_in_word))
            .filter(|word| !word.is_empty())
            .map(|word| word.to_owned().into())
            .ok_or("a value")
    }

    fn datum(&mut self) -> Parsed {
        if self.depth == DEEPEST {
            return Err("no more than 256 levels");
        }
        self.depth += 1;
        let datum = self.unnested();
        self.depth -= 1;
        datum
    }

    fn unnested(&mut self) -> Parsed {
        if self.takes("\"") {
            self.quoted('"').map(Datum::Text)
        } else if self.takes("'") {
            self.quoted('\'')?.parse().map(Datum::Char).or(Err("one character"))
        } else if self.takes("b\"") {
            let bytes = Result::from_iter(self.quoted('"')?.chars().map(u8::try_from));
            bytes.map(Datum::Bytes).or(Err("bytes"))
        } else if self.takes("[") {
            self.list("]", Self::datum).map(Datum::List)
        } else if self.takes("set[") {
            self.list("]", Self::datum).map(Datum::Set)
        } else if self.takes("{") {
            self.entries().map(Datum::map)
        } else if self.takes("()") {
            Ok(Datum::Unit)
        } else if self.takes("(,)") {
            Ok(Datum::Tuple(Vec::new()))
        } else if self.takes("(") {
            self.list(")", Self::datum).map(Datum::Tuple)
        } else if self.takes("::") {
            self.variant(Name::default())
        } else {
            self.worded()
        }
    }

    fn worded(&mut self) -> Parsed {
        let start = self.rest;
        let word = self.run_of(|character| is_in_word(character) || ['-', '+', '.'].contains(&character));
        match word {
            "true" | "false" => return Ok(Datum::Bool(word == "true")),
            "None" => return Ok(Datum::None),
            "Some" => return self.expect("(").and_then(|()| self.enclosed()).map(Datum::Some),
            "skipped" => return self.takes("(").then(|| self.enclosed()).transpose().map(Datum::Skipped),
            _ => {}
        }
        let is_number = ["inf", "NaN", "inf_f32", "NaN_f32"].contains(&word)
            || word.starts_with(|first: char| first.is_ascii_digit() || first == '-');
        if is_number {
            return number(word).ok_or("a number that fits its type").inspect_err(|_| self.rest = start);
        }
        self.rest = start;
        let name = self.name()?;
        // With a space between, the colons are a key's and those of a variant whose enum has no name.
        if let Some(rest) = self.rest.strip_prefix("::") {
            self.rest = rest;
            self.variant(name)
        } else if self.takes("{") {
            Ok(Datum::Map(name, self.entries()?))
        } else {
            Ok(Datum::Name(name))
        }
    }

    fn variant(&mut self, of: Name) -> Parsed {
        let name = self.name()?;
        let index = if self.takes("#") { self.run_of(is_in_word).parse().or(Err("an index"))? } else { 0 };
        let payload = if self.takes("{") {
            Some(Datum::Map(format!("{of}::{name}").into(), self.entries()?))
        } else if self.takes("(") {
            let mut items = self.list(")", Self::datum)?;
            Some(if items.len() == 1 { items.remove(0) } else { Datum::Tuple(items) })
        } else {
            None
        };
        Ok(Datum::variant(&of, &name, index, payload))
    }
}

fn number(word: &str) -> Option<Datum> {
    if let Some(float) = word.strip_suffix("f32") {
        return float.trim_end_matches('_').parse().ok().map(Datum::f32);
    }
    let unsigned = word.strip_prefix('-').unwrap_or(word);
    let (digits, suffix) =
        unsigned.split_at(unsigned.find(|it: char| !it.is_ascii_digit()).unwrap_or(unsigned.len()));
    let is_negative = word.starts_with('-');
    let width = if suffix.is_empty() {
        Some(if is_negative { Width::I64 } else { Width::U64 })
    } else {
        Width::named(suffix)
    };
    match width {
        Some(width) => width.holding(digits.parse().ok()?, is_negative).map(Datum::Int),
        None => word.trim_end_matches("f64").parse().ok().map(Datum::f64),
    }
}

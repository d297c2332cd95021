//! Source text with holes, such as `<name> = <value>`.

use serde::Deserialize;

/// A hole is `<`, a letter or `...`, and the rest of a word up to `>`. So `a < b` and `=>` are only text.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Template {
    /// One more than there are holes.
    texts: Vec<String>,
    holes: Vec<String>,
}

impl From<String> for Template {
    fn from(source: String) -> Self {
        let (mut texts, mut holes) = (vec![String::new()], Vec::new());
        for (index, piece) in source.split('<').enumerate() {
            let is_hole = |(name, _): &(&str, &str)| {
                (*name == "..." || name.starts_with(is_in_word)) && !name.contains(char::is_whitespace)
            };
            match piece.split_once('>').filter(|_| index > 0).filter(is_hole) {
                Some((name, rest)) => {
                    holes.push(name.to_owned());
                    texts.push(rest.to_owned());
                }
                None => texts[holes.len()].extend([if index > 0 { "<" } else { "" }, piece]),
            }
        }
        Self { texts, holes }
    }
}

pub(crate) fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl Template {
    pub fn holes(&self) -> &[String] {
        &self.holes
    }

    /// Appends the text, and has `hole` append what stands in each hole.
    pub fn write(&self, out: &mut String, mut hole: impl FnMut(&str, &mut String)) {
        for (index, text) in self.texts.iter().enumerate() {
            out.push_str(text);
            self.holes.get(index).iter().for_each(|name| hole(name, out));
        }
    }

    /// What is put in a hole is never searched for holes. Its later lines are indented as its first is.
    pub fn fill(&self, values: &[(&str, &str)]) -> String {
        let mut filled = String::new();
        self.write(&mut filled, |name, out| {
            let value = values.iter().find(|(hole, _)| *hole == name).map_or("", |(_, value)| value);
            let line = &out[out.rfind('\n').map_or(0, |at| at + 1)..];
            let indent = line[..line.len() - line.trim_start().len()].to_owned();
            for (index, line) in value.split('\n').enumerate() {
                let indent = if line.is_empty() { "" } else { &indent };
                out.extend(if index == 0 { ["", "", line] } else { ["\n", indent, line] });
            }
        });
        filled
    }

    /// Those of its text, as for [`names_in`].
    pub fn names(&self) -> Vec<String> {
        names_in(&self.texts.join(" "))
    }
}

/// The words of `source` that may name a definition: those that are neither quoted nor attributes.
pub(crate) fn names_in(source: &str) -> Vec<String> {
    let (mut names, mut rest) = (Vec::new(), source);
    while let Some(first) = rest.chars().next() {
        let word = |text: &str| text.find(|character| !is_in_word(character)).unwrap_or(text.len());
        let length = match first {
            '.' if rest.starts_with("...") => 3,
            '.' => 1 + word(&rest[1..]),
            '"' | '\'' => quoted_length(rest, first),
            _ if is_in_word(first) => {
                names.push(rest[..word(rest)].to_owned());
                word(rest)
            }
            _ => first.len_utf8(),
        };
        rest = &rest[length..];
    }
    names
}

/// Up to the closing quote, or else the end of the line.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let is_end = |&(_, character): &(usize, char)| {
        let ends = character == '\n' || character == quote && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        ends
    };
    text.char_indices().skip(1).find(is_end).map_or(text.len(), |(at, _)| at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_word_in_angle_brackets_is_a_hole_and_a_filling_stays_text() {
        let template = Template::from("for (i < <n>) => {\n  <body>\n}".to_owned());
        assert_eq!(template.holes(), ["n", "body"]);
        assert_eq!(
            template.fill(&[("n", "<body>"), ("body", "a\n\nb")]),
            "for (i < <body>) => {\n  a\n\n  b\n}"
        );
    }

    #[test]
    fn a_quoted_word_or_an_attribute_names_nothing() {
        assert_eq!(names_in(r#"f("a \" b", c.d, ...e, 'g\\', h)"#), ["f", "c", "e", "h"]);
    }
}

//! The fields and variants that an audit's values have, by the type's own `Debug`.

use std::any::type_name;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use serde::{Deserialize, Serialize, Serializer};

use crate::Real;
use crate::declared::{Declared, Mentions};

/// Logs each value that is written. That is to a file, since the audit runs in another process.
#[derive(Deserialize)]
pub struct Logged<T>(T);

fn log<T>() -> PathBuf {
    let test = std::thread::current().name().unwrap_or_default().replace(':', "-");
    std::env::current_exe().unwrap().with_file_name(format!("{test}-{}.log", type_name::<T>().len()))
}

impl<T: Real> Serialize for Logged<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut file = File::options().create(true).append(true).open(log::<T>()).unwrap();
        file.write_all(format!("{:?}\n", self.0).as_bytes()).unwrap();
        serializer.serialize_newtype_struct("Logged", &self.0)
    }
}

/// What the values that `work` logs have. A field that is `None` or empty does not count.
pub fn parts<T>(declared: &Declared, root: &Mentions, work: impl FnOnce()) -> BTreeSet<String> {
    File::create(log::<T>()).unwrap();
    work();
    let (values, mut seen) = (fs::read_to_string(log::<T>()).unwrap(), BTreeSet::new());
    fs::remove_file(log::<T>()).unwrap();
    for value in BTreeSet::from_iter(values.lines()) {
        note(declared, &tokens(value.parse().unwrap_or_default()), root, &mut seen);
    }
    seen
}

fn tokens(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

/// `types` are those that the nearest field above mentions.
fn note(declared: &Declared, value: &[TokenTree], types: &Mentions, seen: &mut BTreeSet<String>) {
    for (at, token) in value.iter().enumerate() {
        let body = |token: &TokenTree| {
            let TokenTree::Ident(name) = token else { return None };
            declared.bodies(types, |alias| alias.name.is_empty()).into_iter().find(|body| *name == body.name)
        };
        seen.extend(body(token).map(|body| body.title.clone()));
        let TokenTree::Group(group) = token else { continue };
        let inside = tokens(group.stream());
        let Some(body) = value[..at].last().and_then(body) else {
            note(declared, &inside, types, seen);
            continue;
        };
        let parts = inside.split(|token| matches!(token, TokenTree::Punct(it) if it.as_char() == ','));
        for (at, part) in parts.enumerate().filter(|(_, part)| !part.is_empty()) {
            let (field, part) = match group.delimiter() {
                Delimiter::Brace => {
                    let name = Some(part[0].to_string());
                    (body.fields.iter().find(|(known, _)| *known == name), part.get(2..).unwrap_or_default())
                }
                _ => (body.fields.get(at), part),
            };
            let Some((name, mentions)) = field else { continue };
            let text = TokenStream::from_iter(part.iter().cloned()).to_string().replace(' ', "");
            let has_something = !["None", "[]", "{}", "Some([])", "Some({})"].contains(&&*text);
            seen.extend(name.iter().filter(|_| has_something).map(|name| format!("{}.{name}", body.title)));
            // A name of one letter is a parameter, which stands for something that was mentioned above.
            let is_generic = mentions.iter().any(|name| name.len() == 1);
            note(declared, part, &if is_generic { mentions | types } else { mentions.clone() }, seen);
        }
    }
}

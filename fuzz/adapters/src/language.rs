//! All that the audit knows of a language, as data. `docs/drivers.md` explains each field.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::template::{Template, names_in};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Language {
    #[serde(default)]
    pub words: Vec<String>,
    pub unwritable: String,
    #[serde(default)]
    pub counted: Vec<String>,
    pub plain: Plain,
    pub syntax: Syntax,
    pub script: Script,
    #[serde(default)]
    pub definitions: BTreeMap<String, String>,
    pub kinds: Vec<KindSpec>,
}

/// What JSON's values are: the names of three kinds, and the source of three constants.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Plain {
    pub text: String,
    pub list: String,
    pub map: String,
    pub null: String,
    pub yes: String,
    pub no: String,
}

/// Expressions.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Syntax {
    pub power: Template,
    pub nan: String,
    pub infinity: String,
    pub astral: Template,
    /// Characters that need a backslash in a string, besides the quote and the backslash.
    pub escaped: String,
    pub assign: Template,
    pub item: Template,
    pub member: Template,
    pub entry: Template,
    pub nth_key: Template,
    pub nth_value: Template,
    pub field: Template,
    pub odd_field: Template,
    pub field_or_entry: Template,
    pub has_field: Template,
    pub has_field_or_entry: Template,
    pub size: Template,
    pub members: Template,
    pub keys: Template,
    pub field_names: Template,
    /// For a type of leaf on which the script's `equal` is not exact.
    pub exact: BTreeMap<String, Template>,
}

/// Statements of a finding's script.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Script {
    pub comment: Template,
    /// How the lines begin that belong at the top.
    pub import: Vec<String>,
    /// Whether two blank lines surround a definition, and not one.
    pub spacious: bool,
    pub bind: Template,
    pub statement: Template,
    pub call: Template,
    pub awaited_call: Template,
    pub cut: Template,
    pub unless_refused: Template,
    pub attempt: Template,
    pub repeat: Template,
    pub descend: Template,
    /// Without it, threads are not tried.
    pub race: Option<Template>,
    /// Without it, the calls of an async adapter do not overlap.
    pub overlap: Option<Template>,
    pub same_type: Template,
    pub equal: Template,
    pub holds: Template,
    pub fails: Template,
    pub identical: Template,
    pub distinct: Template,
    pub limited: Template,
    pub frames: BTreeMap<String, Template>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct KindSpec {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub family: Option<String>,
    pub like: Option<String>,
    #[serde(default)]
    pub inner: bool,
    /// The adapter asked for it by name.
    #[serde(default)]
    pub named: bool,
    pub each: Option<Template>,
    pub tie: Option<Template>,
    pub forms: Vec<FormSpec>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a form: its source, [variant, source] or [variant, source, fields]")]
pub(crate) enum FormSpec {
    Plain(Template),
    Variant(String, Template),
    Record(String, Template, Vec<String>),
}

impl Language {
    /// The names of the definitions that `names` need, each after those that it needs itself.
    pub fn needed<'l>(&'l self, names: &[String]) -> Vec<&'l str> {
        fn visit<'l>(language: &'l Language, name: &str, open: &mut Vec<&'l str>, done: &mut Vec<&'l str>) {
            let Some((name, source)) = language.definitions.get_key_value(name) else { return };
            if open.contains(&&**name) {
                return;
            }
            open.push(name);
            let code = source.lines().filter(|line| !language.is_import(line));
            code.flat_map(names_in).for_each(|inner| visit(language, &inner, open, done));
            done.push(name);
        }
        let (mut open, mut done) = (Vec::new(), Vec::new());
        names.iter().for_each(|name| visit(self, name, &mut open, &mut done));
        done
    }

    pub fn is_import(&self, line: &str) -> bool {
        self.script.import.iter().any(|start| line.starts_with(start))
    }
}

//! Names from the type's source, as a dictionary for the survey.
//!
//! Beside a flattened field, serde names an optional field neither when it reads nor, if the field is skipped, when it
//! writes. Nor does it name the variants of an untagged enum. Every field that is suggested here is tried on the real
//! type before it counts. The files are those that rustc lists beside each crate that it builds.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::declaration::{Declaration, Declarations};

/// Their types are known to serde, or name all their fields.
const NEVER_READ: [&str; 6] = ["core", "alloc", "std", "serde", "serde_core", "serde_json"];

/// What the source says of the types of one name.
#[derive(Default)]
pub(super) struct Item {
    /// As they would be written, with those of the types that are flattened into it.
    pub declared: Vec<String>,
    pub tags: Vec<String>,
    pub flattened: Vec<String>,
    pub literals: Vec<String>,
    /// Whether it is read by hand, or as another type.
    pub is_converted: bool,
}

#[derive(Default)]
pub(super) struct Sources {
    /// Those that are noted, and whether their files have been listed.
    crates: BTreeMap<String, bool>,
    /// The files that seem to define each name, and have not been parsed.
    files: HashMap<String, Vec<PathBuf>>,
    listed: BTreeSet<PathBuf>,
    parsed: BTreeSet<PathBuf>,
    declarations: Declarations,
}

/// The source files of every build of this crate that is beside the running program.
fn files_of(name: &str) -> BTreeSet<PathBuf> {
    let (program, here) = (env::current_exe().unwrap_or_default(), env::current_dir().unwrap_or_default());
    let folders =
        program.ancestors().skip(1).take(2).flat_map(|folder| [folder.to_owned(), folder.join("deps")]);
    let lists = BTreeSet::from_iter(
        folders.flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path()).filter(|path| {
            let stem = path.file_name().and_then(|file| file.to_str()?.strip_suffix(".d"));
            stem.and_then(|stem| stem.rsplit_once('-')).is_some_and(|(stem, _)| stem == name)
        }),
    );
    // After its rules, the list has a line for each file. One in the workspace is named from the workspace's root.
    let roots = || here.ancestors().chain(program.ancestors());
    let files = |list: String| {
        let names = list
            .lines()
            .filter_map(|line| line.strip_suffix(".rs:"))
            .map(|name| name.replace("\\ ", " ") + ".rs");
        Vec::from_iter(
            names.filter_map(|name| roots().map(|root| root.join(&name)).find(|path| path.is_file())),
        )
    };
    lists.iter().flat_map(fs::read_to_string).flat_map(files).collect()
}

/// The names after `struct`, `enum` and `for`, by a glance at each line.
fn names_in(file: &Path) -> BTreeSet<String> {
    let text = fs::read_to_string(file).unwrap_or_default();
    let lines = text.lines().map(str::trim_start).filter(|line| !line.starts_with("//"));
    let mut names = BTreeSet::new();
    for line in lines
        .filter(|line| line.contains("struct ") || line.contains("enum ") || line.contains("Deserialize<"))
    {
        let words = Vec::from_iter(
            line.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty()),
        );
        names.extend(
            words
                .windows(2)
                .filter(|pair| ["struct", "enum", "for"].contains(&pair[0]))
                .map(|pair| pair[1].to_owned()),
        );
    }
    names
}

impl Sources {
    /// Notes every crate that `type_name` mentions.
    pub fn note_crates(&mut self, type_name: &str) {
        let paths = type_name.split(|it: char| !it.is_alphanumeric() && it != '_' && it != ':');
        for (name, _) in paths.filter_map(|path| path.split_once("::")) {
            if !name.is_empty() && !NEVER_READ.contains(&name) && !self.crates.contains_key(name) {
                self.crates.insert(name.to_owned(), false);
            }
        }
    }

    fn declared(&mut self, name: &str) -> Vec<Declaration> {
        let imports = self.declarations.imports.get(name).cloned().unwrap_or_default();
        imports.iter().for_each(|root| self.note_crates(&format!("{root}::")));
        for (name, is_listed) in self.crates.iter_mut().filter(|(_, is_listed)| !**is_listed) {
            *is_listed = true;
            for file in files_of(name).into_iter().filter(|file| self.listed.insert(file.clone())) {
                names_in(&file)
                    .into_iter()
                    .for_each(|name| self.files.entry(name).or_default().push(file.clone()));
            }
        }
        for file in
            self.files.remove(name).into_iter().flatten().filter(|file| self.parsed.insert(file.clone()))
        {
            self.declarations.read(&fs::read_to_string(file).unwrap_or_default());
        }
        self.declarations.by_name.get(name).cloned().unwrap_or_default()
    }

    /// `name` is that of a record: a struct, or an enum with a variant.
    pub fn item(&mut self, name: &str) -> Option<Item> {
        let (name, variant) = name.split_once("::").map_or((name, None), |(of, variant)| (of, Some(variant)));
        let own = self.declared(name);
        // Types of one name in several modules are not told apart.
        let mut flattened = own.iter().map(|it| &it.flattened).filter(|names| !names.is_empty());
        let flattened = flattened
            .next()
            .filter(|&first| flattened.all(|other| other == first))
            .cloned()
            .unwrap_or_default();
        let mut item = Item { flattened, ..Item::default() };
        let (mut open, mut met) = (own.clone(), BTreeSet::from([name.to_owned()]));
        // Only the variant's own fields, if it has the same name in the source.
        for declaration in &mut open {
            if declaration.variants.iter().any(|it| Some(&*it.name) == variant) {
                declaration.variants.retain(|it| Some(&*it.name) == variant);
            }
        }
        while let Some(declaration) = open.pop() {
            // It is read as another type, whose fields count as its own.
            if item.is_converted && item.flattened.is_empty() {
                item.flattened = declaration.flattened;
            }
            item.is_converted |= declaration.is_converted;
            item.declared.extend(declaration.fields);
            item.literals.extend(declaration.literals);
            item.tags.extend(declaration.variants.iter().map(|variant| variant.written.clone()));
            open.extend(declaration.variants.into_iter().map(|variant| variant.body));
            for inner in declaration.holds.into_iter().filter(|inner| met.insert(inner.clone())) {
                open.extend(self.declared(&inner));
            }
        }
        (!own.is_empty()).then_some(item)
    }

    /// The variants of the enum of this name that has so many, if there is no doubt.
    pub fn untagged_variants(&mut self, name: &str, count: usize) -> Option<Vec<String>> {
        let names = |it: Declaration| Vec::from_iter(it.variants.into_iter().map(|variant| variant.name));
        let mut all = self.declared(name).into_iter().map(names).filter(|names| names.len() == count);
        all.next().filter(|first| all.all(|other| other == *first))
    }
}

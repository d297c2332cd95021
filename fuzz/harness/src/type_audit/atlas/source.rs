//! Names from the type's source, as a dictionary for the survey.
//!
//! Beside a flattened field, serde names an optional field neither when it reads nor, if the field is skipped, when it
//! writes. Nor does it name the variants of an untagged enum. Every field that is suggested here is tried on the real
//! type before it counts, and so is every value that a `skip_serializing_if` mentions. The files are those that rustc lists beside each crate that it builds.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{env, fs, mem};

use super::declaration::{Declaration, Declarations, Flattened, Variant};

/// Their types are known to serde, or name all their fields.
const NEVER_READ: [&str; 6] = ["core", "alloc", "std", "serde", "serde_core", "serde_json"];

/// A predicate that leaves out a certain value names it, or calls what does.
const MOST_CALLS: usize = 2;
const MOST_LITERALS: usize = 32;

/// What the source says of the types of one name.
#[derive(Default)]
pub(super) struct Item {
    /// As they would be written, with those of the types that are flattened into it.
    pub declared: Vec<String>,
    pub tags: Vec<String>,
    pub flattened: Vec<Flattened>,
    /// The variants of the untagged enums that are flattened into it, each with the names of each of its fields.
    pub alternatives: Vec<(String, Vec<Vec<String>>)>,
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
    /// Each file, with its module.
    listed: BTreeMap<PathBuf, String>,
    /// The names in the files that have a `skip_serializing_if` of their own.
    with_predicates: BTreeSet<String>,
    parsed: BTreeSet<PathBuf>,
    declarations: Declarations,
}

/// The source files of every build of this crate that is beside the running program, each with its module.
fn files_of(name: &str) -> BTreeMap<PathBuf, String> {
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
        let files = Vec::from_iter(
            names.filter_map(|name| roots().map(|root| root.join(&name)).find(|path| path.is_file())),
        );
        // The first is the crate's root.
        let module = |file: &PathBuf| {
            let below =
                files[0].parent().and_then(|root| file.strip_prefix(root).ok()).filter(|_| *file != files[0]);
            let below = below.unwrap_or(Path::new("")).with_extension("");
            let parts = below.iter().filter_map(|part| part.to_str()).filter(|&part| part != "mod");
            (file.clone(), Vec::from_iter([name].into_iter().chain(parts)).join("::"))
        };
        Vec::from_iter(files.iter().map(module))
    };
    lists.iter().flat_map(fs::read_to_string).flat_map(files).collect()
}

/// The names of the types, functions and constants in a file, by a glance at each line.
fn names_in(text: &str) -> BTreeSet<String> {
    const KEYWORDS: [&str; 6] = ["struct", "enum", "for", "fn", "const", "static"];
    let lines = text.lines().map(str::trim_start).filter(|line| !line.starts_with("//"));
    let mut names = BTreeSet::new();
    for line in lines.filter(|line| {
        ["struct ", "enum ", "Deserialize<", "fn ", "const ", "static "].iter().any(|it| line.contains(it))
    }) {
        let words = Vec::from_iter(
            line.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty()),
        );
        names.extend(
            words.windows(2).filter(|pair| KEYWORDS.contains(&pair[0])).map(|pair| pair[1].to_owned()),
        );
    }
    names
}

fn has_predicate(text: &str) -> bool {
    let mut paths = text.split("skip_serializing_if").skip(1).filter_map(|rest| rest.split('"').nth(1));
    paths.any(|path| !path.ends_with("::is_none") && !path.ends_with("::is_empty"))
}

/// Those that are in `module`, or else all.
fn nearest(mut all: Vec<Declaration>, module: &str) -> Vec<Declaration> {
    if all.iter().any(|it| it.module == module) {
        all.retain(|it| it.module == module);
    }
    all
}

/// The module of the first type in `type_name` whose source may be read.
pub(super) fn module_of(type_name: &str) -> Option<&str> {
    let paths = type_name.split(|it: char| !it.is_alphanumeric() && it != '_' && it != ':');
    let mut modules = paths.filter_map(|path| Some(path.rsplit_once("::")?.0));
    modules.find(|module| {
        module.split("::").next().is_some_and(|root| !root.is_empty() && !NEVER_READ.contains(&root))
    })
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

    fn list_files(&mut self) {
        for (name, is_listed) in self.crates.iter_mut().filter(|(_, is_listed)| !**is_listed) {
            *is_listed = true;
            for (file, module) in files_of(name) {
                let text = fs::read_to_string(&file).unwrap_or_default();
                let names = names_in(&text);
                if has_predicate(&text) {
                    self.with_predicates.extend(names.clone());
                }
                names.into_iter().for_each(|name| self.files.entry(name).or_default().push(file.clone()));
                self.listed.insert(file, module);
            }
        }
    }

    /// Parses the files that seem to define `name`.
    fn load(&mut self, name: &str) {
        let imports = self.declarations.imports.get(name).cloned().unwrap_or_default();
        imports.iter().for_each(|root| self.note_crates(&format!("{root}::")));
        self.list_files();
        for file in
            self.files.remove(name).into_iter().flatten().filter(|file| self.parsed.insert(file.clone()))
        {
            self.declarations.read(&fs::read_to_string(&file).unwrap_or_default(), &self.listed[&file]);
        }
    }

    fn declared(&mut self, name: &str) -> Vec<Declaration> {
        self.load(name);
        self.declarations.by_name.get(name).cloned().unwrap_or_default()
    }

    /// The bodies that a record is read from: its own, and those of the types that are flattened into it. `name` is that
    /// of a struct, or of an enum with a variant. With no `module`, every type of each name counts.
    fn bodies(&mut self, name: &str, module: Option<&str>) -> Vec<Declaration> {
        let (name, variant) = name.split_once("::").map_or((name, None), |(of, variant)| (of, Some(variant)));
        let (mut bodies, mut met) =
            (nearest(self.declared(name), module.unwrap_or_default()), BTreeSet::from([name.to_owned()]));
        // Only the variant's own fields, if it has the same name in the source.
        let is_meant =
            |it: &Variant| [&it.name, &it.written].iter().any(|name| Some(name.as_str()) == variant);
        for declaration in bodies.iter_mut().filter(|it| it.variants.iter().any(is_meant)) {
            declaration.variants.retain(is_meant);
        }
        for at in 0.. {
            let Some(Declaration { variants, holds, module: own, .. }) = bodies.get(at).cloned() else {
                break;
            };
            bodies.extend(variants.into_iter().map(|it| Declaration { module: own.clone(), ..it.body }));
            for inner in holds.into_iter().filter(|inner| met.insert(inner.clone())) {
                bodies.extend(nearest(self.declared(&inner), module.map_or("", |_| &own)));
            }
        }
        bodies
    }

    /// `module` is that of the record's type, or of the nearest type above it.
    pub fn item(&mut self, name: &str, module: &str) -> Option<Item> {
        let (all, near) = (self.bodies(name, None), self.bodies(name, Some(module)));
        // A name that is tried on the type can do no harm, and so may come from any namesake.
        let mut item = Item {
            declared: all.iter().flat_map(|it| &it.fields).flat_map(|field| field.names.clone()).collect(),
            literals: all.iter().flat_map(|it| it.literals.clone()).collect(),
            tags: near.iter().flat_map(|it| &it.variants).map(|variant| variant.written.clone()).collect(),
            is_converted: near.iter().any(|it| it.is_converted),
            ..Item::default()
        };
        let own = nearest(self.declared(name.split("::").next()?), module);
        if let [own] = &*own {
            let is_one_record = own.variants.is_empty() || own.is_converted || name.contains("::");
            let flattened =
                near.iter().map(|it| &it.flattened).find(|fields| is_one_record && !fields.is_empty());
            item.flattened = flattened.cloned().unwrap_or_default();
            for inner in own.holds.iter().filter(|_| !item.is_converted) {
                item.alternatives.extend(self.alternatives(inner, &own.module));
            }
        } else {
            // Namesakes that cannot be told apart must agree.
            let mut names = own
                .iter()
                .map(|it| Vec::from_iter(it.flattened.iter().map(|it| &it.name)))
                .filter(|it| !it.is_empty());
            let agreed = names.next().filter(|first| names.all(|other| other == *first)).unwrap_or_default();
            item.flattened =
                agreed.into_iter().map(|name| Flattened { name: name.clone(), is_option: false }).collect();
        }
        (!own.is_empty()).then_some(item)
    }

    fn alternatives(&mut self, name: &str, module: &str) -> Vec<(String, Vec<Vec<String>>)> {
        let Ok([it]) = <[_; 1]>::try_from(nearest(self.declared(name), module)) else { return Vec::new() };
        let alternative = |variant: &Variant| {
            let title = format!("{name}::{}", variant.name);
            let mut fields = variant.body.fields.clone();
            if let [held] = &*variant.body.holds
                && let [held] = &*nearest(self.declared(held), &it.module)
            {
                fields.extend(held.fields.iter().filter(|_| !held.is_converted).cloned());
            }
            (title, fields.into_iter().filter(|field| field.is_read).map(|field| field.names).collect())
        };
        it.variants.iter().filter(|_| it.is_untagged).map(alternative).collect()
    }

    /// The numbers and texts in the `skip_serializing_if` of each field of a record, by each name of the field.
    pub fn skipped_values(&mut self, name: &str, module: &str) -> BTreeMap<String, Vec<String>> {
        self.list_files();
        let mut values = BTreeMap::<_, Vec<_>>::new();
        if name.split("::").next().is_some_and(|name| self.with_predicates.contains(name)) {
            for field in self.bodies(name, Some(module)).into_iter().flat_map(|body| body.fields) {
                let literals = field.predicate.map(|it| self.literals_in(it)).unwrap_or_default();
                field
                    .names
                    .into_iter()
                    .for_each(|name| values.entry(name).or_default().extend(literals.clone()));
            }
        }
        values
    }

    fn literals_in(&mut self, function: String) -> Vec<String> {
        let (mut names, mut met, mut literals) = (vec![function], BTreeSet::new(), Vec::new());
        for _ in 0..=MOST_CALLS {
            for name in mem::take(&mut names).into_iter().filter(|name| met.insert(name.clone())) {
                // One that many files define, such as `default`, could be any of them.
                if self.files.get(&name).is_some_and(|files| files.len() <= 2) {
                    self.load(&name);
                }
                for body in self.declarations.bodies.get(&name).into_iter().flatten() {
                    names.extend(body.words.iter().cloned());
                    literals.extend(body.literals.iter().cloned());
                }
            }
        }
        literals.truncate(MOST_LITERALS);
        literals
    }

    /// The variants of the enum of this name that has so many, if there is no doubt.
    pub fn untagged_variants(&mut self, name: &str, module: &str, count: usize) -> Option<Vec<String>> {
        let names = |it: Declaration| Vec::from_iter(it.variants.into_iter().map(|variant| variant.name));
        let mut all =
            nearest(self.declared(name), module).into_iter().map(names).filter(|names| names.len() == count);
        all.next().filter(|first| all.all(|other| other == *first))
    }
}

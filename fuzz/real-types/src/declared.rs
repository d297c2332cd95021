//! The fields and variants that a crate's source declares. The audit's own count has only those that it has found.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use cargo_metadata::MetadataCommand;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Fields, Item};

/// The names in a field's type.
pub type Mentions = BTreeSet<String>;

/// A struct, an alias, or one variant of an enum.
pub struct Body {
    /// What `Debug` calls it.
    pub name: String,
    /// `Struct` or `Enum::Variant`.
    pub title: String,
    /// Those of a tuple have no names.
    pub fields: Vec<(Option<String>, Mentions)>,
}

/// The bodies of each type, by its name.
pub struct Declared(BTreeMap<String, Vec<Body>>);

fn mentions(tokens: TokenStream) -> Mentions {
    let names = |token| match token {
        TokenTree::Ident(name) => Mentions::from([name.to_string()]),
        TokenTree::Group(group) => mentions(group.stream()),
        _ => Mentions::new(),
    };
    tokens.into_iter().flat_map(names).collect()
}

/// Whether it is compiled with no feature, and serde sees it.
fn is_there(attributes: &[Attribute]) -> bool {
    let hides = |attribute: &Attribute| {
        let words = mentions(attribute.meta.to_token_stream());
        attribute.path().is_ident("cfg") && !words.contains("not")
            || attribute.path().is_ident("serde") && words.contains("skip")
    };
    !attributes.iter().any(hides)
}

fn body(name: String, title: String, fields: &Fields) -> Body {
    let field = |field: &syn::Field| {
        (
            field.ident.as_ref().map(|name| name.to_string().replace("r#", "")),
            mentions(field.ty.to_token_stream()),
        )
    };
    Body { name, title, fields: fields.iter().filter(|it| is_there(&it.attrs)).map(field).collect() }
}

impl Declared {
    /// Reads these folders of a dependency, which is named as `name@version`. Of two types with one name, the first counts.
    pub fn of(package: &str, folders: &[&str]) -> Self {
        let metadata = MetadataCommand::new().other_options(["--locked".to_owned()]).exec().unwrap();
        let package =
            metadata.packages.iter().find(|it| format!("{}@{}", it.name, it.version) == package).unwrap();
        let mut declared = Self(BTreeMap::new());
        folders
            .iter()
            .for_each(|folder| declared.read(package.manifest_path.with_file_name(folder).as_ref()));
        declared
    }

    fn read(&mut self, path: &Path) {
        if path.is_dir() {
            let paths = BTreeSet::from_iter(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            paths.iter().for_each(|path| self.read(path));
        } else if path.extension().is_some_and(|it| it == "rs") {
            syn::parse_file(&fs::read_to_string(path).unwrap())
                .unwrap()
                .items
                .iter()
                .for_each(|it| self.add(it));
        }
    }

    fn add(&mut self, item: &Item) {
        let (name, bodies) = match item {
            Item::Struct(it) => {
                (&it.ident, vec![body(it.ident.to_string(), it.ident.to_string(), &it.fields)])
            }
            Item::Enum(it) => {
                let variant = |one: &syn::Variant| {
                    body(one.ident.to_string(), format!("{}::{}", it.ident, one.ident), &one.fields)
                };
                (&it.ident, it.variants.iter().filter(|one| is_there(&one.attrs)).map(variant).collect())
            }
            Item::Type(it) => {
                let fields = vec![(None, mentions(it.ty.to_token_stream()))];
                (&it.ident, vec![Body { name: String::new(), title: String::new(), fields }])
            }
            _ => return,
        };
        self.0.entry(name.to_string()).or_insert(bodies);
    }

    /// The bodies of these types, and of those that are below them where `is_open`.
    pub fn bodies(&self, names: &Mentions, is_open: fn(&Body) -> bool) -> Vec<&Body> {
        let (mut open, mut met, mut bodies) = (Vec::from_iter(names), BTreeSet::from_iter(names), Vec::new());
        while let Some(name) = open.pop() {
            for body in self.0.get(name).into_iter().flatten() {
                let below = body.fields.iter().filter(|_| is_open(body)).flat_map(|(_, names)| names);
                open.extend(below.filter(|name| met.insert(name)));
                bodies.push(body);
            }
        }
        bodies
    }

    /// Every `Struct.field` and `Enum::Variant` that a value of `root` may have.
    pub fn parts(&self, root: &Mentions) -> BTreeSet<String> {
        let parts = |body: &Body| {
            let fields =
                body.fields.iter().filter_map(|(name, _)| Some(format!("{}.{}", body.title, name.as_ref()?)));
            Vec::from_iter(fields.chain(body.title.contains("::").then(|| body.title.clone())))
        };
        self.bodies(root, |_| true).into_iter().flat_map(parts).collect()
    }
}

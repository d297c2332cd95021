//! What a driver says of a value: a flat list of nodes, so that neither side recurses however deep the value is.

use serde::Deserialize;
use serde_json::Value as Json;

/// A node's place in its description.
pub(crate) type Id = usize;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Identity {
    /// One of them cannot be told from two.
    #[default]
    None,
    Own,
    /// It is only what the value's parts stand on, so two that become one do no harm.
    Borrowed,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Layout {
    #[default]
    None,
    Items,
    /// Items that have no index.
    Members,
    /// Keys and values in turn.
    Entries,
}

/// One thing that tells values of a type apart: its name, the expression that gives it, and what that gave.
#[derive(Debug)]
pub(crate) struct Aspect {
    pub name: String,
    pub expression: String,
    pub text: String,
}

#[derive(Debug, Default)]
pub(crate) struct Node {
    pub type_name: String,
    /// The source of a leaf.
    pub literal: Option<String>,
    pub layout: Layout,
    pub parts: Vec<Id>,
    /// Names and values in turn.
    pub fields: Vec<Id>,
    pub aspects: Vec<Aspect>,
    pub identity: Identity,
    pub is_unordered: bool,
    /// It is in a copy, and is an object of the source.
    pub is_aliased: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Vec<Json>")]
pub(crate) struct Description {
    pub nodes: Vec<Node>,
    pub root: Id,
}

impl Node {
    /// Without its module, or the class around it.
    pub fn short_type(&self) -> &str {
        self.type_name.rsplit('.').next().unwrap_or_default()
    }

    /// The name that a leaf of text holds, if it is one that may follow a dot.
    pub fn identifier(&self) -> Option<&str> {
        let name = self.literal.as_ref()?.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?;
        let is_word = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        (is_word && name.starts_with(|first: char| !first.is_ascii_digit())).then_some(name)
    }
}

impl TryFrom<Vec<Json>> for Description {
    type Error = String;

    /// The first element is the root's part, and stays an empty node so that the others keep their numbers.
    fn try_from(elements: Vec<Json>) -> Result<Self, String> {
        let count = elements.len();
        let mut nodes = Vec::from_iter((0..count).map(|_| Node::default()));
        let part = |json: &Json, nodes: &mut Vec<Node>| match json {
            // A type of leaf has no space in its name.
            Json::String(leaf) if let Some((type_name, literal)) = leaf.split_once(' ') => {
                let (type_name, literal) = (type_name.to_owned(), Some(literal.to_owned()));
                nodes.push(Node { type_name, literal, ..Node::default() });
                Ok(nodes.len() - 1)
            }
            _ => (json.as_u64().map(|id| id as Id).filter(|id| (1..count).contains(id)))
                .ok_or_else(|| format!("{json} is neither a leaf nor the number of a node")),
        };
        let root = part(elements.first().ok_or("a description is empty")?, &mut nodes)?;
        for (id, json) in elements.iter().enumerate().skip(1) {
            let list = |key| json[key].as_array().map_or(&[][..], Vec::as_slice);
            let mut parts =
                |key| list(key).iter().map(|it| part(it, &mut nodes)).collect::<Result<Vec<_>, _>>();
            let layouts =
                [("items", Layout::Items), ("members", Layout::Members), ("entries", Layout::Entries)];
            let (key, layout) = layouts.into_iter().find(|(key, _)| json[key].is_array()).unwrap_or_default();
            let (parts, fields) = (parts(key)?, parts("fields")?);
            if fields.len() % 2 == 1 || layout == Layout::Entries && parts.len() % 2 == 1 {
                return Err(format!("node {id} has a key with no value"));
            }
            let text = |json: &Json| json.as_str().unwrap_or_default().to_owned();
            let aspect =
                |it: &Json| Aspect { name: text(&it[0]), expression: text(&it[1]), text: text(&it[2]) };
            nodes[id] = Node {
                type_name: json["type"].as_str().ok_or_else(|| format!("node {id} has no type"))?.to_owned(),
                literal: None,
                layout,
                parts,
                fields,
                aspects: list("aspects").iter().map(aspect).collect(),
                identity: match json["identity"].as_str() {
                    Some("own") => Identity::Own,
                    Some("borrowed") => Identity::Borrowed,
                    _ => Identity::None,
                },
                is_unordered: json["unordered"] == true,
                is_aliased: json["aliased"] == true,
            };
        }
        Ok(Self { nodes, root })
    }
}

impl Description {
    /// Equal for keys and members that are equal as far as `depth`, whatever their order where that is no part of them.
    pub fn fingerprint(&self, id: Id, depth: u32) -> u64 {
        use std::hash::{DefaultHasher, Hash, Hasher};

        let (node, mut hasher) = (&self.nodes[id], DefaultHasher::new());
        (&node.type_name, &node.literal, node.parts.len()).hash(&mut hasher);
        node.aspects.iter().for_each(|aspect| aspect.text.hash(&mut hasher));
        if depth > 0 && node.parts.len() + node.fields.len() <= 16 {
            let inner = node.parts.iter().chain(&node.fields).map(|&part| self.fingerprint(part, depth - 1));
            let mut inner = Vec::from_iter(inner);
            if node.is_unordered {
                inner.sort_unstable();
            }
            inner.hash(&mut hasher);
        }
        hasher.finish()
    }
}

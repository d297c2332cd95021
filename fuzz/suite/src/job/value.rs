//! How to make one Java object. It needs no shape beside it, so a saved one means the same to a later audit.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

pub(super) const STRING: &str = "java.lang.String";

/// Text and items are repeated `times` over, which keeps a large value small here. Java counts up the whole numbers and the
/// texts of an item from one round to the next, so that a set keeps them all.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Value {
    Null,
    Leaf {
        r#type: String,
        text: String,
        times: u32,
    },
    List {
        r#type: String,
        items: Vec<Value>,
        times: u32,
    },
    /// Its items are keys and values in turn.
    Map {
        r#type: String,
        items: Vec<Value>,
        times: u32,
    },
    /// `maker` is called with the arguments, and then the fields are assigned.
    Object {
        r#type: String,
        maker: String,
        arguments: Vec<Member>,
        fields: Vec<Member>,
    },
    /// Its first item is a link, whose hole is the next link, or at last the second item.
    Chain {
        items: Vec<Value>,
        times: u32,
    },
    Hole,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Member {
    pub name: String,
    pub value: Value,
}

/// `Order` for `com.acme.Job$Order`, and `int[]` for `[I`.
pub(super) fn short_name(class: &str) -> String {
    let Some(item) = class.strip_prefix('[') else {
        return class.trim_end_matches(';').rsplit(['.', '$']).next().unwrap_or(class).to_owned();
    };
    let primitives = ["Zboolean", "Bbyte", "Sshort", "Cchar", "Iint", "Jlong", "Ffloat", "Ddouble"];
    let primitive = primitives.iter().find_map(|name| name.strip_prefix(item).filter(|_| item.len() == 1));
    primitive.map_or_else(|| short_name(item.strip_prefix('L').unwrap_or(item)), str::to_owned) + "[]"
}

impl Value {
    pub fn leaf(class: &str, text: impl ToString) -> Self {
        Self::Leaf { r#type: class.to_owned(), text: text.to_string(), times: 1 }
    }

    pub fn class(&self) -> &str {
        match self {
            Self::Null | Self::Hole | Self::Chain { .. } => "",
            Self::Leaf { r#type, .. }
            | Self::List { r#type, .. }
            | Self::Map { r#type, .. }
            | Self::Object { r#type, .. } => r#type,
        }
    }

    pub fn times(&self) -> u32 {
        match self {
            Self::Leaf { times, .. }
            | Self::List { times, .. }
            | Self::Map { times, .. }
            | Self::Chain { times, .. } => *times,
            _ => 1,
        }
    }

    pub fn repeated(&self, count: u32) -> Self {
        let mut value = self.clone();
        if let Self::Leaf { times, .. }
        | Self::List { times, .. }
        | Self::Map { times, .. }
        | Self::Chain { times, .. } = &mut value
        {
            *times = count;
        }
        value
    }

    pub fn children(&self) -> Vec<&Value> {
        match self {
            Self::List { items, .. } | Self::Map { items, .. } | Self::Chain { items, .. } => {
                items.iter().collect()
            }
            Self::Object { arguments, fields, .. } => {
                arguments.iter().chain(fields).map(|it| &it.value).collect()
            }
            _ => Vec::new(),
        }
    }

    fn child_mut(&mut self, at: usize) -> Option<&mut Value> {
        match self {
            Self::List { items, .. } | Self::Map { items, .. } | Self::Chain { items, .. } => {
                items.get_mut(at)
            }
            Self::Object { arguments, fields, .. } => {
                arguments.iter_mut().chain(fields).nth(at).map(|it| &mut it.value)
            }
            _ => None,
        }
    }

    pub fn at(&self, path: &[usize]) -> Option<&Value> {
        path.iter().try_fold(self, |part, &at| part.children().get(at).copied())
    }

    /// A copy that has `part` at `path`.
    pub fn with(&self, path: &[usize], part: Value) -> Self {
        let mut whole = self.clone();
        if let Some(place) = path.iter().try_fold(&mut whole, |above, &at| above.child_mut(at)) {
            *place = part;
        }
        whole
    }

    /// About how many objects Java makes of it.
    pub fn weight(&self) -> u64 {
        let inside = self.children().into_iter().map(Self::weight).fold(0, u64::saturating_add);
        let characters = if matches!(self, Self::Leaf { .. }) { self.times() / 16 } else { 0 };
        inside.saturating_mul(self.times().into()).saturating_add(1 + u64::from(characters))
    }

    fn spell(&self, out: &mut String) -> fmt::Result {
        let (name, mut names) = (short_name(self.class()), Vec::new());
        let end = match self {
            Self::Null => return out.write_str("null"),
            Self::Hole => return out.write_str("_"),
            Self::Leaf { r#type, text, .. } => match &*name {
                "String" | "Character" => write!(out, "{text:?}"),
                _ if r#type.starts_with("java.lang.") => out.write_str(text),
                _ => write!(out, "{name}({text})"),
            }
            .map(|()| ""),
            Self::List { .. } if name.ends_with("[]") => write!(out, "{name}{{").map(|()| "}"),
            Self::List { .. } | Self::Map { .. } => write!(out, "{name}[").map(|()| "]"),
            Self::Chain { .. } => out.write_str("nested(").map(|()| ")"),
            Self::Object { maker, arguments, fields, .. } => {
                names.extend(arguments.iter().chain(fields).map(|it| &it.name));
                match maker.split('(').next().filter(|method| !method.is_empty() && !method.ends_with("#new"))
                {
                    Some(method) => write!(out, "{}{{", short_name(method)),
                    None => write!(out, "{name}{{"),
                }
                .map(|()| "}")
            }
        }?;
        for (at, child) in self.children().into_iter().enumerate() {
            let is_value = matches!(self, Self::Map { .. }) && at % 2 == 1;
            *out += if at == 0 {
                ""
            } else if is_value {
                "="
            } else {
                ", "
            };
            names.get(at).iter().try_for_each(|name| write!(out, "{name}="))?;
            child.spell(out)?;
        }
        *out += end;
        match (self, self.times()) {
            (_, 1) => Ok(()),
            (Self::Leaf { .. }, times) => write!(out, " x {times}"),
            (_, times) => write!(out, " x {times}, counting up"),
        }
    }
}

/// A precision cuts it after so many bytes.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.spell(&mut text)?;
        if let Some(longest) = f.precision().filter(|&longest| text.len() > longest) {
            text.replace_range(text.floor_char_boundary(longest).., "...");
        }
        f.write_str(&text)
    }
}

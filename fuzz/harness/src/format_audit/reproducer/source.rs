//! The Rust that a generated type stands for, and expressions for its values.

use std::net::Ipv4Addr;

use super::adapters::{ORDERED, adapter, bits_adapter};
use super::literals;
use crate::format_audit::model::{FLATTENED_FIELDS, Form, Role, Type, Typed, Value};

/// A type, with what it and its parts are called in the test.
struct Named {
    ty: Type,
    /// How the type is written. For a variant, how a value of it begins.
    rust: String,
    parts: Vec<Named>,
}

pub(super) struct Source {
    root: Named,
    writer: Writer,
}

#[derive(Default)]
struct Writer {
    items: Vec<String>,
    /// The derived types again, each on one line and without its derives.
    outlines: Vec<String>,
    titles: Vec<&'static str>,
    /// Floats are wrapped so that `Debug` tells one NaN from another.
    shows_bits: bool,
}

/// One of the types of a [`Source::of_all`].
#[derive(Clone, Copy)]
pub(super) struct Part<'s>(&'s Writer, &'s Named);

impl<'s> Part<'s> {
    pub fn ty(self) -> &'s str {
        &self.1.rust
    }

    pub fn expression(self, value: &Value) -> String {
        self.0.expression(self.1, value)
    }
}

impl Source {
    /// Several types, whose definitions get distinct names.
    pub fn of_all<'t>(types: impl IntoIterator<Item = &'t Type>) -> Self {
        Self::of(&Type::new(Form::Tuple, types.into_iter().cloned().collect()), false)
    }

    pub fn part(&self, at: usize) -> Part<'_> {
        Part(&self.writer, &self.root.parts[at])
    }

    pub fn of(ty: &Type, shows_bits: bool) -> Self {
        let mut writer = Writer { shows_bits, ..Writer::default() };
        Self { root: writer.name(ty, false), writer }
    }

    pub fn ty(&self) -> &str {
        &self.root.rust
    }

    /// Empty, or ending in a blank line.
    pub fn definitions(&self) -> String {
        let items = &self.writer.items;
        items.iter().map(|item| format!("{item}\n")).collect::<String>()
            + if items.is_empty() { "" } else { "\n" }
    }

    /// The derived types on one line.
    pub fn outline(&self) -> String {
        self.writer.outlines.join(" ")
    }

    /// The outline, if it has attributes, which no value shows.
    pub fn summary(&self) -> Option<String> {
        Some(self.outline()).filter(|summary| summary.contains("#[serde"))
    }

    /// `value`, with its outermost texts and collections `size` times as long.
    pub fn stretched(&self, value: &Value) -> String {
        self.writer.stretched(&self.root, value)
    }

    pub fn expression(&self, value: &Value) -> String {
        self.writer.expression(&self.root, value)
    }
}

fn attribute(settings: impl IntoIterator<Item = Option<String>>) -> String {
    let settings: Vec<_> = settings.into_iter().flatten().collect();
    if settings.is_empty() { String::new() } else { format!("#[serde({})] ", settings.join(", ")) }
}

fn rename(wire: &str, rust: &str) -> Option<String> {
    (wire != rust).then(|| format!("rename = {wire:?}"))
}

fn role_setting(field: &Type) -> Option<String> {
    let is_empty = match field.form {
        Form::Option => "Option::is_none",
        Form::Seq => "Vec::is_empty",
        Form::Map => "BTreeMap::is_empty",
        _ => "String::is_empty",
    };
    match field.role {
        Role::Plain => None,
        Role::Defaulted => Some("default".to_owned()),
        Role::Omitted => Some(format!("default, skip_serializing_if = {is_empty:?}")),
        Role::Skipped => Some("skip".to_owned()),
        Role::Unread => Some("skip_deserializing".to_owned()),
    }
}

fn field_names(ty: &Type) -> &'static [&'static str] {
    if ty.form == Form::Flatten { &FLATTENED_FIELDS } else { ty.ordinary_names() }
}

fn listed(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// What follows the name of a struct or a variant: its fields' types, or their values.
fn body(ty: &Type, fields: impl Iterator<Item = String>) -> String {
    match ty.form {
        Form::UnitStruct => String::new(),
        Form::Newtype | Form::TupleStruct => format!("({})", listed(fields)),
        _ if ty.parts.is_empty() => " {}".to_owned(),
        _ => format!(" {{ {} }}", listed(fields)),
    }
}

fn declared_body(named: &Named) -> String {
    let ty = &named.ty;
    let fields = ty.named_parts().zip(&named.parts).zip(field_names(ty)).enumerate();
    let declared = fields.map(|(at, (((wire, part), named), name))| match ty.form {
        Form::Struct => {
            let renamed = rename(wire, name).filter(|_| part.role != Role::Skipped);
            format!("{}{name}: {}", attribute([renamed, role_setting(part)]), named.rust)
        }
        Form::Flatten => {
            format!("{}{name}: {}", attribute([(at > 0).then(|| "flatten".to_owned())]), named.rust)
        }
        _ => attribute([role_setting(part)]) + &named.rust,
    });
    body(ty, declared)
}

fn tuple(items: Vec<String>, empty: &str) -> String {
    match &items[..] {
        [] => empty.to_owned(),
        [only] => format!("({only},)"),
        _ => format!("({})", listed(items)),
    }
}

impl Writer {
    fn add_once(&mut self, item: String) {
        if !self.items.contains(&item) {
            self.items.push(item);
        }
    }

    fn fields(&mut self, ty: &Type, in_key: bool) -> Vec<Named> {
        let parts = ty.parts.iter().enumerate();
        parts.map(|(at, part)| self.name(part, in_key || (ty.form.is_map() && at == 0))).collect()
    }

    fn name(&mut self, ty: &Type, in_key: bool) -> Named {
        if ty.form.is_enum()
            || matches!(
                ty.form,
                Form::UnitStruct | Form::Newtype | Form::TupleStruct | Form::Struct | Form::Flatten
            )
        {
            return self.define(ty, in_key);
        }
        let parts = self.fields(ty, in_key);
        let inner: Vec<_> = parts.iter().map(|part| part.rust.clone()).collect();
        adapter(ty.form).into_iter().for_each(|item| self.add_once(item));
        let form = format!("{:?}", ty.form);
        let rust = match ty.form {
            Form::Bytes => "serde_bytes::ByteBuf".to_owned(),
            Form::Address => "std::net::Ipv4Addr".to_owned(),
            Form::Unit => "()".to_owned(),
            Form::Tuple => tuple(inner, "[u8; 0]"),
            Form::Seq => format!("Vec<{}>", listed(inner)),
            Form::Map => {
                self.add_once("use std::collections::BTreeMap;".to_owned());
                format!("BTreeMap<{}>", listed(inner))
            }
            Form::Option | Form::UnsizedSeq | Form::UnsizedMap => format!("{form}<{}>", listed(inner)),
            Form::String
            | Form::Displayed
            | Form::Parsed
            | Form::Borrowed
            | Form::Slice
            | Form::BorrowedBytes => form,
            hand_written if hand_written.is_hand_written() || hand_written == Form::Refusing => form,
            Form::F32 | Form::F64 if self.shows_bits => {
                self.add_once(bits_adapter(&form.to_lowercase()));
                form
            }
            _ => form.to_lowercase(),
        };
        Named { ty: ty.clone(), rust, parts }
    }

    fn define(&mut self, ty: &Type, in_key: bool) -> Named {
        let title = ty.ordinary_title();
        let rust = match self.titles.iter().filter(|&&taken| taken == title).count() {
            0 => title.to_owned(),
            taken => format!("{title}{}", taken + 1),
        };
        self.titles.push(title);
        let mut named = Named { ty: ty.clone(), rust, parts: Vec::new() };
        let declaration = if ty.form.is_enum() {
            let variants = self.variants(&mut named, in_key);
            format!("enum {} {{ {} }}", named.rust, listed(variants))
        } else {
            named.parts = self.fields(ty, in_key);
            let end = if matches!(ty.form, Form::Struct | Form::Flatten) { "" } else { ";" };
            format!("struct {}{}{end}", named.rust, declared_body(&named))
        };
        let tagging = match ty.form {
            Form::Untagged => Some("untagged"),
            Form::Internal => Some(r#"tag = "t""#),
            Form::Adjacent => Some(r#"tag = "t", content = "c""#),
            _ => None,
        };
        let settings = attribute([rename(ty.wire_title(), &named.rust), tagging.map(str::to_owned)]);
        let ordered = if in_key { format!(" {ORDERED},") } else { String::new() };
        let derives = format!("#[derive(Debug, Clone,{ordered} serde::Serialize, serde::Deserialize)]");
        self.outlines.push(format!("{settings}{declaration}"));
        let lines = [&derives, settings.trim_end(), &declaration];
        self.items.push(lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"));
        named
    }

    /// Fills in the parts of an enum, and gives the declaration of each.
    fn variants(&mut self, named: &mut Named, in_key: bool) -> Vec<String> {
        let (ty, seats) = (&named.ty, named.ty.seats());
        let mut declarations = Vec::new();
        for (at, (wire, variant)) in ty.named_parts().enumerate() {
            let name = seats
                .as_ref()
                .map_or_else(|| ty.ordinary_names()[at].to_owned(), |seats| format!("{:?}", seats[at]));
            let rust = format!("{}::{name}", named.rust);
            let variant = Named { ty: variant.clone(), rust, parts: self.fields(variant, in_key) };
            let renamed = attribute([rename(wire, &name).filter(|_| seats.is_none())]);
            declarations.push(format!("{renamed}{name}{}", declared_body(&variant)));
            named.parts.push(variant);
        }
        declarations
    }

    fn stretched(&self, named: &Named, value: &Value) -> String {
        let (form, children) = (named.ty.form, value.children());
        let last = || self.expression(&named.parts[named.parts.len() - 1], &children[children.len() - 1].1);
        match value {
            Value::Text(text) => format!("{text:?}.repeat(size)"),
            Value::Bytes(bytes) => {
                format!("{}::from({}.repeat(size))", named.rust, literals::byte_string(bytes))
            }
            Value::Parts(_) if form.is_seq() => format!("vec![{}; size]", last()),
            Value::Parts(_) if form.is_map() => {
                format!(r#"(0..size).map(|key| (format!("k{{key:06}}"), {})).collect()"#, last())
            }
            Value::Parts(_) => compound(
                named,
                children.iter().map(|(part, child)| self.stretched(&named.parts[*part], child)).collect(),
            ),
            _ => self.expression(named, value),
        }
    }

    fn expression(&self, named: &Named, value: &Value) -> String {
        let (form, rust) = (named.ty.form, &named.rust);
        match (form, value) {
            (Form::Bool, Value::Uint(number)) => (*number == 1).to_string(),
            (Form::Char, Value::Uint(number)) => {
                format!("{:?}", char::from_u32(*number as u32).unwrap_or('?'))
            }
            (Form::Address, Value::Uint(number)) => {
                format!("{rust}::from({:?})", Ipv4Addr::from(*number as u32).octets())
            }
            (form, Value::Uint(number)) if form.is_hand_written() => {
                format!("{rust} {{ a: {number} }}")
            }
            (Form::U8, Value::Uint(number)) => number.to_string(),
            (_, Value::Uint(number)) => format!("{number}_{rust}"),
            (_, Value::Int(number)) => format!("{number}_{rust}"),
            (_, Value::Float(_)) => {
                let literal = literals::float(Typed { ty: &named.ty, value });
                if self.shows_bits { format!("{rust}({literal})") } else { literal }
            }
            (Form::String, Value::Text(text)) => literals::string(text),
            (_, Value::Text(text)) => format!("{rust}({})", literals::string(text)),
            (Form::Bytes, Value::Bytes(bytes)) => format!("{rust}::from({})", literals::byte_vector(bytes)),
            (_, Value::Bytes(bytes)) => format!("{rust}({}.into())", literals::byte_vector(bytes)),
            (_, Value::Parts(children)) => compound(
                named,
                children.iter().map(|(part, child)| self.expression(&named.parts[*part], child)).collect(),
            ),
        }
    }
}

fn compound(named: &Named, children: Vec<String>) -> String {
    let form = named.ty.form;
    let collection = match form {
        Form::Unit | Form::Refusing => return named.rust.clone(),
        Form::Option => return children.first().map_or("None".to_owned(), |inner| format!("Some({inner})")),
        Form::Tuple => return tuple(children, "[0_u8; 0]"),
        form if form.is_enum() => return children.concat(),
        form if form.is_seq() && children.len() > 3 && children.iter().all(|child| *child == children[0]) => {
            format!("vec![{}; {}]", children[0], children.len())
        }
        form if form.is_seq() => format!("vec![{}]", listed(children)),
        form if form.is_map() => {
            format!("[{}]", listed(children.chunks(2).map(|entry| tuple(entry.to_vec(), ""))))
        }
        Form::Struct | Form::Flatten => {
            let fields =
                field_names(&named.ty).iter().zip(children).map(|(name, child)| format!("{name}: {child}"));
            return named.rust.clone() + &body(&named.ty, fields);
        }
        _ => return named.rust.clone() + &body(&named.ty, children.into_iter()),
    };
    match form {
        Form::Map => format!("BTreeMap::from({collection})"),
        Form::UnsizedMap => format!("UnsizedMap({collection}.into())"),
        Form::UnsizedSeq => format!("UnsizedSeq({collection})"),
        _ => collection,
    }
}

//! The table of losses in `docs/formats.md` as a model: what should read back, and what should be reported.

use std::collections::{BTreeMap, BTreeSet};

use truecopy::{Graph, Kind, LossKind, NodeId, Value, View};

use super::cbor_model::fits_under;
use super::decimal_model::{self, Decimal};
use super::json_model::MAX_DIGITS;
use super::model::{self, built};
use crate::parts::documents::Format;

pub(super) struct StandIn {
    /// What should read back, except that for JSON its shared nodes are still to be expanded.
    pub graph: Graph,
    /// Every place of each loss.
    pub losses: BTreeMap<LossKind, Vec<String>>,
    /// What counts towards the limit on values.
    pub values: usize,
    is_json: bool,
    steps: Vec<String>,
    /// What each node became; and, once it is finished, how many values it holds.
    met: BTreeMap<NodeId, (Option<Value>, Option<usize>)>,
    /// The nodes that become the next value made: one, and any wrappers around it.
    waiting: Vec<NodeId>,
    inside_decimals: BTreeSet<NodeId>,
}

impl StandIn {
    pub fn of(value: View<'_>, format: Format) -> Self {
        let (graph, losses, values, steps, met, waiting, inside_decimals) = Default::default();
        let mut model = StandIn {
            graph,
            losses,
            values,
            is_json: format == Format::Json,
            steps,
            met,
            waiting,
            inside_decimals,
        };
        let root = model.value(value);
        built(model.graph.set_root(root));
        model
    }

    fn lose(&mut self, kind: LossKind) {
        let path = match self.steps.len().saturating_sub(48) {
            0 => self.steps.concat(),
            hidden => format!(
                "{}…({hidden} more)…{}",
                self.steps[..24].concat(),
                self.steps[24 + hidden..].concat()
            ),
        };
        self.losses.entry(kind).or_default().push(["$", &path].concat());
    }

    fn lossy(&mut self, kind: LossKind, stand_in: Value) -> Value {
        self.lose(kind);
        stand_in
    }

    fn made(&mut self, value: Value) -> Value {
        self.met.extend(self.waiting.drain(..).map(|node| (node, (Some(value), None))));
        value
    }

    fn child(&mut self, step: String, child: View<'_>) -> Value {
        self.steps.push(step);
        let value = self.value(child);
        self.steps.pop();
        value
    }

    fn value(&mut self, view: View<'_>) -> Value {
        self.values += 1;
        let value = match view.node_id().map(|node| (node, self.met.get(&node).copied())) {
            None => self.scalar(view.value()),
            Some((_, Some((Some(earlier), _)))) if !self.is_json => earlier,
            Some((_, Some((Some(earlier), Some(values))))) => {
                self.values = self.values.saturating_add(values).min(usize::MAX / 2);
                self.lossy(LossKind::Sharing, earlier)
            }
            Some((_, Some(_))) => self.lossy(LossKind::Cycle, Value::Null),
            Some((node, None)) => {
                if self.inside_decimals.contains(&node) {
                    self.lose(LossKind::Sharing);
                }
                let before = self.values;
                self.met.insert(node, (None, None));
                self.waiting.push(node);
                let value = self.node(view);
                self.made(value);
                self.met.insert(node, (Some(value), Some(self.values - before)));
                value
            }
        };
        self.made(value)
    }

    fn scalar(&mut self, value: Value) -> Value {
        let back = match value {
            Value::Unit if self.is_json => return self.lossy(LossKind::Unit, Value::Null),
            Value::Char(letter) => return self.character(letter.encode_utf16(&mut [0; 2])),
            Value::Char16(unit) => return self.character(&[unit]),
            Value::F32(float) if self.is_json => Value::F64(
                serde_json::to_string(&float).ok().and_then(|digits| digits.parse().ok()).unwrap_or(f64::NAN),
            ),
            Value::F32(float) => Value::F64(float.into()),
            _ => model::fixed_width(value).map_or(value, |number| model::integer(&number, &mut self.graph)),
        };
        if back != value {
            self.lose(LossKind::NumberType);
        }
        match back {
            Value::F64(float) if self.is_json && !float.is_finite() => {
                self.lossy(LossKind::NonFinite, Value::Null)
            }
            _ => back,
        }
    }

    fn character(&mut self, units: &[u16]) -> Value {
        self.lose(LossKind::Char);
        self.text(units)
    }

    fn text(&mut self, units: &[u16]) -> Value {
        if self.is_json || String::from_utf16(units).is_ok() {
            return built(self.graph.utf16(units));
        }
        self.lose(LossKind::LoneSurrogate);
        built(self.graph.text(&String::from_utf16_lossy(units)))
    }

    fn node(&mut self, view: View<'_>) -> Value {
        if let Some(name) = view.type_name() {
            if let Some(value) = self
                .big_integer(view)
                .or_else(|| self.decimal(view))
                .or_else(|| self.tag_or_simple(name, view))
            {
                return value;
            }
            self.lose(LossKind::TypeName);
        }
        match (view.kind(), view.variant(), view.get(0)) {
            (Kind::Text | Kind::Text16, ..) => self.text(&view.to_utf16().unwrap_or_default()),
            (Kind::Bytes, ..) if self.is_json => {
                self.lose(LossKind::Bytes);
                built(
                    self.graph
                        .text(&base64_simd::STANDARD.encode_to_string(view.as_bytes().unwrap_or_default())),
                )
            }
            (Kind::Bytes, ..) => built(self.graph.bytes(view.as_bytes().unwrap_or_default())),
            (Kind::Optional | Kind::Newtype, _, content) => {
                self.lose(LossKind::Wrapper);
                content.map_or(Value::Null, |content| self.child("[0]".to_owned(), content))
            }
            (_, Some((_, name)), Some(payload)) => self.named(LossKind::Variant, [(name, payload)]),
            (_, Some((_, name)), None) => {
                self.lose(LossKind::Variant);
                built(self.graph.text(name))
            }
            (Kind::Record, ..) => self.named(LossKind::Record, view.fields()),
            (Kind::Map, ..) => self.map(view),
            _ => self.list(view),
        }
    }

    fn decimal(&mut self, view: View<'_>) -> Option<Value> {
        let decimal = if self.is_json { Decimal::short(view) } else { Decimal::of(view) }?;
        let literal = decimal.literal();
        let back = match literal.parse() {
            _ if !self.is_json => decimal.node(&mut self.graph)?,
            Ok(whole) => model::integer(&whole, &mut self.graph),
            Err(_) => decimal_model::read(&literal, &mut self.graph)?,
        };
        if Decimal::of(built(self.graph.view(back))) != Some(decimal) {
            self.lose(LossKind::NumberType);
        }
        if let Some(part) = view.get(0)?.node_id()
            && (!self.inside_decimals.insert(part) || self.met.contains_key(&part))
        {
            self.lose(LossKind::Sharing);
        }
        self.values += if self.is_json { 0 } else { 3 };
        Some(back)
    }

    fn big_integer(&mut self, view: View<'_>) -> Option<Value> {
        let number = model::whole(view)?;
        if self.is_json && number.magnitude().to_string().len() > MAX_DIGITS {
            return None;
        }
        let back = model::integer(&number, &mut self.graph);
        if built(self.graph.view(back)).as_bytes() != view.as_bytes() {
            self.lose(LossKind::NumberType);
        }
        Some(back)
    }

    fn tag_or_simple(&mut self, name: &str, view: View<'_>) -> Option<Value> {
        let number: u64 = name.trim_start_matches(|letter: char| !letter.is_ascii_digit()).parse().ok()?;
        let is_kept = match view.get(0) {
            _ if self.is_json || view.kind() != Kind::Newtype => false,
            None => name == format!("cbor.simple{number}") && matches!(number, ..20 | 32..256),
            Some(content) => {
                name == format!("cbor.tag{number}")
                    && ![2, 3, 4, 25, 28, 29, 256, 296, 55_799].contains(&number)
                    && fits_under(number, content.kind())
            }
        };
        let newtype = is_kept.then(|| built(self.graph.newtype(name, view.get(0).map(|_| Value::Null))))?;
        self.made(newtype);
        if let Some(content) = view.get(0) {
            let content = self.child("[0]".to_owned(), content);
            built(self.graph.set(newtype, 0, content));
        }
        Some(newtype)
    }

    fn empty(&mut self, kind: Kind) -> Value {
        let container =
            built(if kind == Kind::Map { self.graph.map([]) } else { self.graph.list([Value::Null; 0]) });
        self.made(container)
    }

    fn list(&mut self, view: View<'_>) -> Value {
        if view.kind() != Kind::List {
            self.lose(LossKind::Collection);
        }
        let list = self.empty(Kind::List);
        for (index, item) in (0..).map_while(|index| Some((index, view.get(index)?))) {
            let item = self.child(format!("[{index}]"), item);
            built(self.graph.push(list, item));
        }
        list
    }

    fn named<'g>(&mut self, loss: LossKind, fields: impl IntoIterator<Item = (&'g str, View<'g>)>) -> Value {
        self.lose(loss);
        let map = self.empty(Kind::Map);
        for (name, field) in fields {
            self.values += 1;
            let (key, field) = (built(self.graph.text(name)), self.child(step_to(name), field));
            built(self.graph.push_entry(map, key, field));
        }
        map
    }

    fn map(&mut self, view: View<'_>) -> Value {
        let odd_keys = Vec::from_iter(
            view.entries().map(|(key, _)| key).filter(|key| self.is_json && key.to_utf16().is_none()),
        );
        if !odd_keys.is_empty() {
            self.lose(LossKind::MapKey);
        }
        let as_pairs = odd_keys
            .iter()
            .any(|key| key.kind().is_node() && (key.as_bytes().is_none() || key.type_name().is_some()));
        let map = self.empty(if as_pairs { Kind::List } else { Kind::Map });
        for (index, (key, value)) in view.entries().enumerate() {
            let step = key.as_str().map_or_else(|| format!("[{key:.40}]"), step_to);
            let (mut back, value) = (self.child(format!(".keys()[{index}]"), key), self.child(step, value));
            if as_pairs {
                self.values += 1;
                let pair = built(self.graph.list([back, value]));
                built(self.graph.push(map, pair));
                continue;
            }
            if self.is_json && back.node_id().is_none() {
                let spelled = match (key.value(), back) {
                    (Value::F32(float), _) => serde_json::to_string(&float).ok(),
                    (_, Value::F64(float)) => serde_json::to_string(&float).ok(),
                    (_, Value::Bool(truth)) => Some(truth.to_string()),
                    _ => model::fixed_width(back).map(|number| number.to_string()),
                };
                back = built(self.graph.text(spelled.as_deref().unwrap_or("null")));
            }
            built(self.graph.push_entry(map, back, value));
        }
        map
    }
}

fn step_to(name: &str) -> String {
    let shown = String::from_iter(name.chars().take(120).chain(name.chars().nth(120).map(|_| '…')));
    let is_plain = name.bytes().all(|byte| byte == b'_' || byte.is_ascii_alphanumeric());
    if is_plain && name.bytes().next() > Some(b'9') { format!(".{shown}") } else { format!("[{shown:?}]") }
}

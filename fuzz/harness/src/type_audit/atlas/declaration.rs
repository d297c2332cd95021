//! The names that a Rust file gives serde. It reads tokens and no grammar, so that types inside macros count too.

use std::collections::HashMap;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A struct, an enum, the body of a variant, or a hand-written `Deserialize`.
#[derive(Default, Clone)]
pub(super) struct Declaration {
    /// As `type_name` has it, unless a macro names it.
    pub module: String,
    pub fields: Vec<Field>,
    pub flattened: Vec<Flattened>,
    /// The types whose fields may be read as its own.
    pub holds: Vec<String>,
    pub variants: Vec<Variant>,
    pub literals: Vec<String>,
    pub is_converted: bool,
    pub is_untagged: bool,
}

#[derive(Clone)]
pub(super) struct Field {
    /// Every name by which it may be read.
    pub names: Vec<String>,
    /// The function of its `skip_serializing_if`.
    pub predicate: Option<String>,
    pub is_read: bool,
}

#[derive(Clone)]
pub(super) struct Flattened {
    pub name: String,
    /// Whether it is an `Option` that serde reads in its own way.
    pub is_option: bool,
}

/// What a function or a constant mentions.
#[derive(Default, Clone)]
pub(super) struct Body {
    pub words: Vec<String>,
    pub literals: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Variant {
    pub name: String,
    pub written: String,
    pub body: Declaration,
}

#[derive(Default)]
pub(super) struct Declarations {
    pub by_name: HashMap<String, Vec<Declaration>>,
    pub bodies: HashMap<String, Vec<Body>>,
    /// The crates that each name may come from.
    pub imports: HashMap<String, Vec<String>>,
}

/// The words of the attributes before an item, each with the text that it is set to.
#[derive(Default)]
struct Attributes(Vec<(String, String)>);

fn tokens_of(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

fn flat(tokens: &[TokenTree]) -> Vec<TokenTree> {
    let open = |token: &TokenTree| match token {
        TokenTree::Group(group) => flat(&tokens_of(group.stream())),
        leaf => vec![leaf.clone()],
    };
    tokens.iter().flat_map(open).collect()
}

fn word(token: &TokenTree) -> Option<String> {
    if let TokenTree::Ident(word) = token {
        Some(word.to_string().trim_start_matches("r#").to_owned())
    } else {
        None
    }
}

fn text(token: &TokenTree) -> Option<String> {
    let TokenTree::Literal(literal) = token else { return None };
    Some(literal.to_string().strip_prefix('"')?.strip_suffix('"')?.to_owned())
}

fn is_mark(token: Option<&TokenTree>, mark: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == mark)
}

fn inside(token: &TokenTree, delimiter: Delimiter) -> Option<Vec<TokenTree>> {
    let TokenTree::Group(group) = token else { return None };
    (group.delimiter() == delimiter).then(|| tokens_of(group.stream()))
}

fn after(words: &[String], keywords: &[&str]) -> Option<String> {
    words.windows(2).find(|pair| keywords.contains(&&*pair[0])).map(|pair| pair[1].clone())
}

fn type_names(tokens: &[TokenTree]) -> Vec<String> {
    flat(tokens).iter().filter_map(word).filter(|word| word.starts_with(char::is_uppercase)).collect()
}

/// What serde's `rename_all` makes of a field or a variant.
fn spelled(name: &str, rule: &str) -> String {
    let mut snake = String::new();
    for (at, letter) in name.char_indices() {
        snake.extend((at > 0 && letter.is_uppercase()).then_some('_'));
        snake.push(letter.to_ascii_lowercase());
    }
    let capital = |word: &str| {
        word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
    };
    let pascal = String::from_iter(snake.split('_').map(capital));
    match rule {
        "lowercase" => name.to_ascii_lowercase(),
        "UPPERCASE" => name.to_ascii_uppercase(),
        "PascalCase" => pascal,
        "camelCase" => {
            pascal.chars().take(1).flat_map(char::to_lowercase).chain(pascal.chars().skip(1)).collect()
        }
        "snake_case" => snake,
        "SCREAMING_SNAKE_CASE" => snake.to_ascii_uppercase(),
        "kebab-case" => snake.replace('_', "-"),
        "SCREAMING-KEBAB-CASE" => snake.to_ascii_uppercase().replace('_', "-"),
        _ => name.to_owned(),
    }
}

impl Body {
    fn of(tokens: &[TokenTree]) -> Self {
        let tokens = flat(tokens);
        let number = |(at, token): (usize, &TokenTree)| {
            let TokenTree::Literal(literal) = token else { return None };
            let digits = literal.to_string().replace('_', "");
            let sign = if is_mark(tokens[..at].last(), '-') { "-" } else { "" };
            digits
                .split(['i', 'u', 'f'])
                .next()
                .filter(|it| it.parse::<f64>().is_ok())
                .map(|it| format!("{sign}{it}"))
        };
        let literals = tokens.iter().filter_map(text).chain(tokens.iter().enumerate().filter_map(number));
        Self { words: tokens.iter().filter_map(word).collect(), literals: literals.collect() }
    }
}

impl Attributes {
    /// Takes in `token`, if it is the brackets of an attribute that may mention serde.
    fn add(&mut self, before: Option<&TokenTree>, token: &TokenTree) {
        let Some(tokens) = inside(token, Delimiter::Bracket).filter(|_| is_mark(before, '#')) else { return };
        if tokens
            .first()
            .and_then(word)
            .is_some_and(|first| ["serde", "cfg_attr", "derive"].contains(&&*first))
        {
            let tokens = flat(&tokens);
            let value =
                |at: usize| tokens.get(at + 2).filter(|_| is_mark(tokens.get(at + 1), '=')).and_then(text);
            let set = |(at, token)| Some((word(token)?, value(at).unwrap_or_default()));
            self.0.extend(tokens.iter().enumerate().filter_map(set));
        }
    }

    fn values<'a>(&'a self, keys: &'a [&str]) -> impl Iterator<Item = String> {
        self.0.iter().filter(|(key, _)| keys.contains(&&**key)).map(|(_, value)| value.clone())
    }

    fn has(&self, keys: &[&str]) -> bool {
        self.values(keys).next().is_some()
    }

    /// The rules for the names inside the item. `rename_all(deserialize = ..)` gives one too.
    fn rules(&self) -> Vec<String> {
        self.values(&["rename_all", "rename_all_fields", "deserialize"])
            .filter(|rule| !rule.is_empty())
            .collect()
    }

    fn names(&self, name: &str, rules: &[String]) -> Vec<String> {
        let given = self.values(&["rename", "deserialize"]).filter(|name| !name.is_empty());
        given.chain(rules.iter().map(|rule| spelled(name, rule))).chain([name.to_owned()]).collect()
    }
}

fn fields(tokens: &[TokenTree], rules: &[String]) -> Declaration {
    let (mut declaration, mut attributes, mut is_flattened) =
        (Declaration::default(), Attributes::default(), false);
    for (at, token) in tokens.iter().enumerate() {
        attributes.add(tokens[..at].last(), token);
        let is_name = is_mark(tokens.get(at + 1), ':') && !is_mark(tokens.get(at + 2), ':');
        match word(token) {
            Some(name) if is_name => {
                let attributes = std::mem::take(&mut attributes);
                is_flattened = attributes.has(&["flatten"]);
                if is_flattened {
                    let is_option = tokens.get(at + 2).and_then(word).is_some_and(|it| it == "Option")
                        && !attributes.has(&["with", "deserialize_with", "skip_deserializing"]);
                    declaration.flattened.push(Flattened { name, is_option });
                } else {
                    let path = attributes.values(&["skip_serializing_if"]).next();
                    declaration.fields.push(Field {
                        names: attributes.names(&name, rules),
                        predicate: path.and_then(|path| path.rsplit("::").next().map(str::to_owned)),
                        is_read: !attributes.has(&["skip", "skip_deserializing"]),
                    });
                }
            }
            Some(name) if is_flattened => declaration.holds.push(name),
            _ => {}
        }
    }
    declaration
}

fn variants(tokens: &[TokenTree], rules: &[String]) -> Vec<Variant> {
    let variant = |tokens: &[TokenTree]| {
        let mut attributes = Attributes::default();
        tokens.windows(2).for_each(|pair| attributes.add(pair.first(), &pair[1]));
        let at = tokens.iter().position(|token| word(token).is_some())?;
        let (name, after) = (word(&tokens[at])?, tokens.get(at + 1));
        let body = match after.and_then(|body| inside(body, Delimiter::Brace)) {
            Some(body) => fields(&body, &[rules, &attributes.rules()].concat()),
            None => Declaration { holds: type_names(&tokens[at + 1..]), ..Declaration::default() },
        };
        let is_read = !attributes.has(&["skip", "skip_deserializing"]);
        is_read.then(|| Variant { written: attributes.names(&name, rules).remove(0), name, body })
    };
    tokens.split(|token| is_mark(Some(token), ',')).filter_map(variant).collect()
}

impl Declarations {
    /// A file that does not lex adds nothing.
    pub fn read(&mut self, file: &str, module: &str) {
        self.items(&tokens_of(file.trim_start_matches('\u{feff}').parse().unwrap_or_default()), module);
    }

    /// Gives the names that `tokens` declare, at any depth.
    fn items(&mut self, tokens: &[TokenTree], module: &str) -> Vec<String> {
        let (mut declared, mut attributes, mut start) = (Vec::new(), Attributes::default(), 0);
        for (at, token) in tokens.iter().enumerate() {
            attributes.add(tokens[..at].last(), token);
            let body = inside(token, Delimiter::Brace);
            let head = || Vec::from_iter(tokens[start..at].iter().filter_map(word));
            let is_in_use = || head().iter().any(|word| word == "use");
            if is_mark(Some(token), ';') && is_in_use() {
                self.import(&tokens[start..at]);
            } else if body.is_some() && is_in_use() {
                continue;
            } else if body.is_some() || is_mark(Some(token), ';') {
                if let Some(name) = after(&head(), &["fn"]).or_else(|| after(&head(), &["const", "static"])) {
                    self.bodies.entry(name).or_default().push(Body::of(&tokens[start..=at]));
                }
                let below = after(&head(), &["mod", "fn"])
                    .map_or(module.to_owned(), |name| format!("{module}::{name}"));
                let inner = body.as_ref().map(|body| self.items(body, &below)).unwrap_or_default();
                let item = Self::item(&tokens[start..at], body, &attributes, &inner)
                    .map(|(name, item)| (name, Declaration { module: module.to_owned(), ..item }));
                declared.extend(inner.into_iter().chain(item.iter().map(|(name, _)| name.clone())));
                item.into_iter().for_each(|(name, item)| self.by_name.entry(name).or_default().push(item));
            } else {
                declared.extend(
                    inside(token, Delimiter::Parenthesis).iter().flat_map(|group| self.items(group, module)),
                );
                self.note_path(&tokens[..=at]);
                continue;
            }
            (attributes, start) = (Attributes::default(), at + 1);
        }
        declared
    }

    /// Notes where a type comes from, if `tokens` end with its whole path.
    fn note_path(&mut self, tokens: &[TokenTree]) {
        let mut root = tokens.len() - 1;
        while root >= 3 && is_mark(tokens.get(root - 1), ':') && is_mark(tokens.get(root - 2), ':') {
            root -= 3;
        }
        if let (Some(first), Some(last)) = (word(&tokens[root]), tokens[root + 1..].last().and_then(word)) {
            let roots = self.imports.entry(last).or_default();
            roots.extend((!roots.contains(&first)).then_some(first));
        }
    }

    fn import(&mut self, tokens: &[TokenTree]) {
        let mut words = flat(tokens)
            .into_iter()
            .filter_map(|token| word(&token))
            .skip_while(|word| word != "use")
            .skip(1);
        let Some(root) = words.next() else { return };
        words.for_each(|name| self.imports.entry(name).or_default().push(root.clone()));
    }

    fn item(
        head: &[TokenTree],
        body: Option<Vec<TokenTree>>,
        attributes: &Attributes,
        inner: &[String],
    ) -> Option<(String, Declaration)> {
        let words = Vec::from_iter(head.iter().filter_map(word));
        let after = |keyword| after(&words, &[keyword]);
        let (name, mut declaration) = match (after("struct"), after("enum"), body) {
            (Some(name), _, Some(body)) => (name, fields(&body, &attributes.rules())),
            (Some(name), _, None) => {
                (name, Declaration { holds: type_names(&head[head.len() - 1..]), ..Declaration::default() })
            }
            (_, Some(name), Some(body)) => (
                name,
                Declaration { variants: variants(&body, &attributes.rules()), ..Declaration::default() },
            ),
            (_, _, Some(body))
                if after("impl").is_some() && words.iter().any(|word| word == "Deserialize") =>
            {
                let is_word = |text: &String| !text.is_empty() && !text.contains(char::is_whitespace);
                let mut literals = Vec::from_iter(flat(&body).iter().filter_map(text).filter(is_word));
                literals.sort();
                literals.dedup();
                let holds = inner.to_vec();
                (after("for")?, Declaration { holds, literals, is_converted: true, ..Declaration::default() })
            }
            _ => return None,
        };
        // It stands in for the type that is written.
        declaration.is_converted |= attributes.has(&["Deserialize"]) && !attributes.has(&["Serialize"]);
        declaration.is_untagged = attributes.has(&["untagged"]);
        for from in attributes.values(&["from", "try_from"]) {
            declaration.holds.extend(type_names(&tokens_of(from.parse().unwrap_or_default())));
            declaration.is_converted = true;
        }
        Some((name, declaration))
    }
}

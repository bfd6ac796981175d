//! What a query asks for: words to match, and names whose definition is wanted.

use schemars::JsonSchema;
use serde::Serialize;

use super::Weights;
use crate::index::extract::Role;
use crate::index::lexicon::words;

/// Beyond this many tokens, a query is a pasted text whose start says enough.
const MAX_TOKENS: usize = 64;

/// The kind of a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "QueryClassification")]
pub enum Classification {
    /// One name, such as `Router` or `Rack::Response`.
    Symbol,
    /// Words, or a question.
    Text,
    /// A regular expression.
    Pattern,
}

pub struct Word {
    pub term: String,
    pub weight: f32,
    /// As typed, in lower case. Empty for the term of a whole identifier.
    pub written: String,
}

/// A term of definitions, with how sure it is that the query means that name.
pub struct Name {
    pub term: String,
    pub certainty: f32,
    pub is_exact: bool,
    /// Names of one group are readings of the same piece of the query, and the best one counts.
    pub group: usize,
}

pub struct Query {
    pub classification: Classification,
    pub words: Vec<Word>,
    pub names: Vec<Name>,
    /// The pieces that look like code, as typed.
    pub symbols: Vec<String>,
    /// The whole query in lower case.
    pub lower: String,
}

impl Query {
    pub fn parse(text: &str, weights: &Weights) -> Self {
        let text = &text[..text.floor_char_boundary(MAX_TOKENS * 64)];
        let pieces: Vec<&str> = text.split_whitespace().take(MAX_TOKENS).collect();
        let classification =
            if pieces.len() == 1 && text.is_ascii() { Classification::Symbol } else { Classification::Text };
        let mut query = Self {
            classification,
            words: Vec::new(),
            names: Vec::new(),
            symbols: Vec::new(),
            lower: text.to_lowercase(),
        };

        let tokens: Vec<&str> = words::tokens(text).take(MAX_TOKENS).collect();
        let says_something = |token: &str| !words::is_stop_word(&token.to_lowercase());
        let keeps_all = !tokens.iter().any(|token| says_something(token));
        for (place, token) in tokens.iter().enumerate().filter(|(_, token)| keeps_all || says_something(token)) {
            query.add_token(token);
            query.add_name(words::loose_definition(token), 1.0, false, MAX_TOKENS + place);
            if let Some(next) =
                tokens.get(place + 1).filter(|next| says_something(next) && next.is_ascii() && token.is_ascii())
            {
                let joined = format!("{token}{next}");
                query.add_word(words::compound(&joined), weights.pair, "");
                query.add_word(words::fold(&joined), weights.pair, "");
                query.add_name(words::loose_definition(&joined), 2.0, false, MAX_TOKENS + place);
            }
        }
        for (place, piece) in pieces.iter().enumerate() {
            query.add_symbol(piece, place, pieces.len() == 1, weights);
        }
        query
    }

    fn add_token(&mut self, token: &str) {
        let parts = words::parts(token);
        for part in &parts {
            for term in words::words(part) {
                self.add_word(term, 1.0, &part.to_lowercase());
            }
        }
        if parts.len() > 1 && token.is_ascii() {
            self.add_word(words::compound(token), 1.0, "");
            self.add_word(words::fold(token), 1.0, "");
        }
    }

    fn add_word(&mut self, term: String, weight: f32, written: &str) {
        if weight > 0.0 && self.words.len() < 4 * MAX_TOKENS && self.words.iter().all(|word| word.term != term) {
            self.words.push(Word { term, weight, written: written.to_owned() });
        }
    }

    fn add_name(&mut self, term: String, certainty: f32, is_exact: bool, group: usize) {
        if !self.names.iter().any(|name| name.term == term && name.is_exact == is_exact) {
            self.names.push(Name { term, certainty, is_exact, group });
        }
    }

    fn add_symbol(&mut self, piece: &str, place: usize, is_alone: bool, weights: &Weights) {
        let called = piece.split(['(', '<', '/']).find(|part| !part.is_empty()).unwrap_or(piece);
        let name = called.trim_matches(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '$'));
        let qualified = words::last_two(name);
        let short = qualified.rsplit('.').next().unwrap_or(name);
        let is_marked = piece.starts_with(['`', '.']) || piece.contains("()") || name.contains(['_', '.', ':', '#']);
        let has_hump = name.chars().skip(1).any(char::is_uppercase) && name.contains(char::is_lowercase);
        let certainty = match () {
            () if name.is_empty() => return,
            () if is_alone => 1.0,
            () if is_marked || has_hump => weights.embedded,
            () if name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase) => weights.capital,
            () => return,
        };
        self.symbols.push(qualified.clone());
        if short.len() < qualified.len() {
            self.add_name(words::definition(&qualified), certainty * 1.5, true, place);
        }
        self.add_name(words::definition(short), certainty, true, place);
        self.add_name(words::loose_definition(short), certainty * 0.6, true, place);
    }

    /// Whether the query asks for files of a kind that is otherwise ranked low.
    pub fn asks_for(&self, role: Role) -> bool {
        let signs: &[&str] = match role {
            Role::Source => return true,
            Role::Test => &["tests", "spec", "specs", "fixture", "fixtures"],
            Role::Aside => &["example", "examples", "demo", "benchmark", "benchmarks", "compat", "legacy", "vendored"],
            Role::Prose => &["docs", "documentation", "readme", "guide", "changelog"],
            Role::Other => &["yaml", "yml", "toml", "dockerfile", "makefile", "workflow", "css"],
        };
        self.words.iter().any(|word| signs.contains(&word.written.as_str()))
    }
}

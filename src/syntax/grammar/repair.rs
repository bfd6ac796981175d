//! Mends the brackets of a file that is being edited, going by its indentation. A parser cannot
//! tell where a missing brace belongs, and takes the rest of the file for the inside of a function.

use memchr::memmem;

use super::macros::directive_end;
use crate::syntax::lines::{blanks_at, line_end, line_start};
use crate::syntax::outline::MAX_SCOPES;
use crate::syntax::signature::closing_quote;
use crate::syntax::{Language, Span, is_word_byte};

struct Open {
    bracket: u8,
    at: usize,
    /// The indentation of the statement that opened it.
    indent: usize,
    /// That of its own line, which is deeper if the statement began on an earlier one.
    line_indent: usize,
    /// Its first line is indented no further, as in many a namespace, so indentation says nothing.
    is_flush: Option<bool>,
}

struct Mender<'s> {
    source: &'s [u8],
    mended: Vec<u8>,
    needs_semicolons: bool,
    open: Vec<Open>,
    indent: usize,
    /// The indentation and start of the current line, and of each line that it is indented under.
    outer_lines: Vec<(usize, usize)>,
    /// The end of the last token.
    code_end: usize,
}

/// A copy of `source` whose brackets match, or `None` if they already do.
pub(super) fn balance(language: Language, source: &[u8]) -> Option<Vec<u8>> {
    if is_balanced(language, source) {
        return None;
    }
    let needs_semicolons = matches!(language, Language::C | Language::Cpp);
    let mut mender = Mender {
        source,
        mended: source.to_vec(),
        needs_semicolons,
        open: Vec::new(),
        indent: 0,
        outer_lines: Vec::new(),
        code_end: 0,
    };
    for token in tokens(language, source) {
        mender.read(token);
    }
    // What is still open closes after the last token, as a final `#endif` may follow it.
    let room = source[mender.code_end..].iter().take_while(|byte| byte.is_ascii_whitespace()).count().saturating_sub(1);
    mender.mended.push(b'\n');
    for (number, open) in mender.open.iter().rev().enumerate() {
        match number < room {
            true => mender.mended[mender.code_end + number] = closer(open.bracket),
            false => mender.mended.push(closer(open.bracket)),
        }
    }
    Some(mender.mended)
}

fn is_balanced(language: Language, source: &[u8]) -> bool {
    let mut open = Vec::new();
    let matched = tokens(language, source).all(|token| match source[token.span.start] {
        _ if token.is_broken => false,
        bracket @ (b'(' | b'[' | b'{') => {
            open.push(closer(bracket));
            true
        }
        bracket @ (b')' | b']' | b'}') => open.pop() == Some(bracket),
        _ => true,
    });
    matched && open.is_empty()
}

fn closer(bracket: u8) -> u8 {
    match bracket {
        b'(' => b')',
        b'[' => b']',
        _ => b'}',
    }
}

impl Mender<'_> {
    fn read(&mut self, Token { span, indent, is_broken }: Token) {
        let byte = self.source[span.start];
        let block_start = indent.and_then(|indent| self.start_line(span.start, indent));
        match byte {
            _ if is_broken => blank(&mut self.mended[span.clone()]),
            b'(' | b'[' | b'{' => self.open.push(Open {
                bracket: byte,
                at: span.start,
                indent: self.indent,
                line_indent: self.outer_lines.last().map_or(0, |&(indent, _)| indent),
                is_flush: None,
            }),
            b')' | b']' | b'}' => {
                // A closer that is indented under the innermost bracket has lost its own.
                let is_own = |open: &mut Open| {
                    closer(open.bracket) == byte
                        && (byte != b'}' || indent.is_none_or(|indent| indent <= open.line_indent))
                };
                match self.open.pop_if(is_own) {
                    Some(open) => self.indent = open.indent,
                    // Without its first line, the rest of the block would be read as part of the one around it.
                    None => blank(&mut self.mended[block_start.unwrap_or(span.start)..span.end]),
                }
            }
            _ => {}
        }
        self.code_end = span.end;
    }

    /// Closes the brackets that a line which starts at `first` can no longer be inside.
    /// Gives the start of the last line with the same indentation, if only deeper ones lie between.
    fn start_line(&mut self, first: usize, indent: usize) -> Option<usize> {
        let line = self.source[first..line_end(self.source, first)].trim_ascii_end();
        let is_label = line.ends_with(b":") || line.starts_with(b"case ") || line.starts_with(b"default:");
        if is_label {
            return None;
        }
        let closes = matches!(self.source[first], b')' | b']' | b'}');
        if let Some(open) = self.open.last_mut() {
            let opens_namespace = || {
                [&b"namespace"[..], b"extern", b"switch"]
                    .iter()
                    .any(|word| memmem::find(&self.source[open.at.saturating_sub(80)..open.at], word).is_some())
            };
            open.is_flush.get_or_insert_with(|| open.bracket == b'{' && indent == open.indent && opens_namespace());
        }
        let is_left = |open: &mut Open| {
            let goes_on = (closes && closer(open.bracket) == self.source[first]) || open.is_flush == Some(true);
            indent < open.indent || (indent == open.indent && !goes_on)
        };
        // A closer takes the place of white space, so that every offset stays as it is.
        let space = self.source[..first].trim_ascii_end().len();
        // If a comment comes last, the newline that ends it has to stay.
        let mut room = if space == self.code_end { space } else { line_end(self.source, space) + 1 }..first;
        while let Some(open) = self.open.pop_if(is_left) {
            match (open.bracket == b'{').then(|| room.next()).flatten() {
                Some(at) => {
                    self.mended[at] = b'}';
                    // A C++ class needs its semicolon too.
                    if let Some(after) = self.needs_semicolons.then(|| room.next()).flatten() {
                        self.mended[after] = b';';
                    }
                }
                None if open.bracket == b'{' => self.mended[open.at] = b';',
                None => {
                    let line = line_start(self.source, open.at)..line_end(self.source, open.at);
                    // Whatever else the line opened goes with it.
                    while self.open.pop_if(|other| other.at >= line.start).is_some() {}
                    blank(&mut self.mended[line]);
                }
            }
        }
        let continues_statement =
            !matches!(self.source[..self.code_end], [] | [.., b';' | b'{' | b'}' | b'(' | b'[' | b':']);
        self.indent = if continues_statement { self.indent.min(indent) } else { indent };
        let ends_block = std::iter::from_fn(|| self.outer_lines.pop_if(|(outer, _)| *outer > indent)).count() > 0;
        let sibling = self.outer_lines.pop_if(|(outer, _)| *outer == indent);
        self.outer_lines.push((indent, first));
        sibling.map(|(_, start)| start).filter(|_| ends_block && self.outer_lines.len() <= MAX_SCOPES)
    }
}

/// Overwrites all but the newlines with spaces.
pub(super) fn blank(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

struct Token {
    span: Span,
    /// The indentation, if the token is the first on its line.
    indent: Option<usize>,
    /// A string that is never closed, up to the end of its line.
    is_broken: bool,
}

/// Every literal and other byte of code, without comments and preprocessor lines.
fn tokens(language: Language, source: &[u8]) -> impl Iterator<Item = Token> {
    let mut at = 0;
    let mut line = Some(0);
    std::iter::from_fn(move || {
        loop {
            let start = at;
            let byte = *source.get(at)?;
            let literal = literal_end(language, source, at);
            at = literal.map_or(at + 1, |end| end.unwrap_or_else(|| line_end(source, start)));
            match byte {
                b'\n' => line = Some(at),
                b'#' if language != Language::Rust && source.get(at) != Some(&b'[') => {
                    at = directive_end(source, at, drop)
                }
                _ if byte.is_ascii_whitespace() || (byte == b'/' && literal.is_some()) => {}
                _ => {
                    return Some(Token {
                        span: start..at,
                        indent: line.take().map(|line| blanks_at(source, line)),
                        is_broken: literal == Some(None),
                    });
                }
            }
        }
    })
}

/// If a comment or string starts at `at`, its end; `Some(None)` if it has none.
pub(super) fn literal_end(language: Language, source: &[u8], at: usize) -> Option<Option<usize>> {
    let until = |skip: usize, close: &[u8]| {
        Some(Some(
            memmem::find(&source[at + skip..], close).map_or(source.len(), |found| at + skip + found + close.len()),
        ))
    };
    let one_line = || Some(closing_quote(source, at).map(|close| close + 1));
    match (language, &source[..at], &source[at..]) {
        (_, _, [b'/', b'/', ..]) => Some(Some(line_end(source, at))),
        (_, _, [b'/', b'*', ..]) => until(2, b"*/"),
        (Language::Go, _, [b'`', ..]) => until(1, b"`"),
        (Language::Java | Language::CSharp, _, [b'"', b'"', b'"', ..]) => until(3, b"\"\"\""),
        (Language::CSharp, [.., b'@'], [b'"', ..]) | (Language::Rust, [.., b' ' | b'(', b'r'], [b'"', ..]) => {
            until(1, b"\"")
        }
        (Language::Rust, [.., b'#'], [b'"', ..]) => until(1, b"\"#"),
        (Language::C | Language::Cpp, [.., b'R'], [b'"', b'(', ..]) => until(2, b")\""),
        // A lifetime, or a separator between digits.
        (Language::Rust, _, [b'\'', first, second, ..]) if *first != b'\\' && *second != b'\'' => None,
        (_, [.., before], [b'\'', ..])
            if before.is_ascii_digit() && source.get(at + 1).is_some_and(|&next| is_word_byte(next)) =>
        {
            None
        }
        (_, _, [b'"' | b'\'', ..]) => one_line(),
        _ => None,
    }
}

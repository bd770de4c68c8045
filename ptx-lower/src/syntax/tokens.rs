//! Splits PTX into tokens, with one token of lookahead.

use logos::{FilterResult, Logos};

use super::Span;
use crate::error::{Error, ErrorKind};
use crate::limits;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0B\x0C]+")]
#[logos(skip r"//[^\n]*")]
#[logos(skip r"#[ \t]*(line)?[ \t]*[0-9][^\n]*")]
pub(super) enum Token {
    /// A name or an opcode, with any suffixes: `%tid.x`, `ld.shared::cta.b32`.
    #[regex(r"[A-Za-z_$%][A-Za-z0-9_$]*(\.[A-Za-z0-9_$]+(::[A-Za-z0-9_]+)*)*")]
    Word,
    #[regex(r"\.[A-Za-z_][A-Za-z0-9_]*(::[A-Za-z0-9_]+)*")]
    Directive,
    #[regex(r"[0-9][0-9A-Za-z]*")]
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")]
    #[regex(r"[0-9]+[eE][+-][0-9]+")]
    Number,
    #[regex(r#""([^"\\\n]|\\.)*""#)]
    Text,
    #[regex(r"[-+*/&|^~!?:;,=<>@(){}\[\]]", |lexer| lexer.slice().as_bytes()[0])]
    Mark(u8),
    /// Never produced: its callback skips a block comment, or fails if that is not closed.
    #[token("/*", skip_comment)]
    End,
}

fn skip_comment(lexer: &mut logos::Lexer<'_, Token>) -> FilterResult<(), ()> {
    match lexer.remainder().find("*/") {
        Some(length) => {
            lexer.bump(length + 2);
            FilterResult::Skip
        }
        None => FilterResult::Error(()),
    }
}

pub(super) struct Tokens<'a> {
    pub source: &'a str,
    lexer: logos::Lexer<'a, Token>,
    pub token: Token,
    pub span: Span,
    /// The span of the token before.
    pub last: Span,
    kept: usize,
    declared: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Result<Self, Error> {
        if source.len() > limits::MODULE_BYTES {
            let limit = limits::MODULE_BYTES;
            return Err(Error::new(ErrorKind::Limit {
                what: "bytes in a module",
                limit,
            }));
        }
        // NVRTC ends its output with a NUL.
        let end = source.trim_end_matches(['\0', ' ', '\r', '\n']).len();
        let mut lexer = Token::lexer(&source[..end]);
        lexer.bump(text_start(source));
        let span = Span::default();
        let mut tokens = Self {
            source,
            lexer,
            token: Token::End,
            span,
            last: span,
            kept: 0,
            declared: 0,
        };
        tokens.advance()?;
        Ok(tokens)
    }

    pub fn text(&self) -> &'a str {
        self.span.of(self.source)
    }

    /// Moves to the next token, and returns the span of the one that it leaves.
    #[inline]
    pub fn advance(&mut self) -> Result<Span, Error> {
        self.last = self.span;
        let next = self.lexer.next();
        let range = self.lexer.span();
        self.span = Span {
            start: range.start as u32,
            end: range.end as u32,
        };
        self.token = match next {
            Some(Ok(token)) => token,
            None => Token::End,
            Some(Err(())) => return Err(self.stray()),
        };
        Ok(self.last)
    }

    #[cold]
    fn stray(&self) -> Error {
        self.expected(match self.source.as_bytes().get(self.span.start as usize) {
            Some(b'/') => "`*/` to close this comment",
            Some(b'"') => "`\"` to close this string",
            Some(b'#') => "no preprocessor directives: run the preprocessor first",
            _ => "a PTX token",
        })
    }

    pub fn eat(&mut self, mark: u8) -> Result<bool, Error> {
        let found = self.token == Token::Mark(mark);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub fn expect(&mut self, token: Token, what: &'static str) -> Result<Span, Error> {
        if self.token == token {
            self.advance()
        } else {
            Err(self.expected(what))
        }
    }

    pub fn integer(&mut self) -> Result<u64, Error> {
        let value = (self.token == Token::Number)
            .then(|| integer(self.text()))
            .flatten();
        let value = value.ok_or_else(|| self.expected("an integer"))?;
        self.advance()?;
        Ok(value)
    }

    /// Skips past the next `mark` that is outside all brackets.
    pub fn skip_past(&mut self, mark: u8, what: &'static str) -> Result<(), Error> {
        self.skip_until(&[mark], what)?;
        self.advance().map(drop)
    }

    /// Skips to the next of `marks` that is outside all brackets.
    pub fn skip_until(&mut self, marks: &[u8], what: &'static str) -> Result<(), Error> {
        let mut depth = 0usize;
        loop {
            match self.token {
                Token::Mark(mark) if depth == 0 && marks.contains(&mark) => return Ok(()),
                Token::Mark(b'(' | b'[' | b'{') => depth += 1,
                Token::Mark(b')' | b']' | b'}') if depth > 0 => depth -= 1,
                Token::Mark(b')' | b']' | b'}' | b';') | Token::End => {
                    return Err(self.expected(what));
                }
                _ => {}
            }
            self.advance()?;
        }
    }

    /// Counts one more statement or operand held in memory.
    pub fn keep(&mut self) -> Result<(), Error> {
        self.kept += 1;
        self.within(self.kept, limits::TOKENS, "tokens in a module")
    }

    /// Counts one more declared name.
    pub fn declare(&mut self) -> Result<(), Error> {
        self.declared += 1;
        self.within(
            self.declared,
            limits::DECLARATIONS,
            "declarations in a module",
        )
    }

    pub fn within(&self, count: usize, limit: usize, what: &'static str) -> Result<(), Error> {
        if count > limit {
            Err(self.error(ErrorKind::Limit { what, limit }))
        } else {
            Ok(())
        }
    }

    #[cold]
    pub fn expected(&self, what: &'static str) -> Error {
        self.error(ErrorKind::Malformed(what))
    }

    #[cold]
    pub fn error(&self, kind: ErrorKind) -> Error {
        Error::at(kind, self.source, self.span.start as usize)
    }
}

/// Windows editors start a file with a byte order mark, which ptxas refuses.
pub(super) fn text_start(source: &str) -> usize {
    source.len() - source.strip_prefix('\u{feff}').unwrap_or(source).len()
}

/// The value of an integer literal in any of PTX's bases.
pub(super) fn integer(text: &str) -> Option<u64> {
    let text = text.strip_suffix('U').unwrap_or(text);
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', _, ..] => (&text[1..], 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}

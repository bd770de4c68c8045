//! A cursor over the tokens, with one of lookahead, which also counts towards the limits.

use super::Span;
use super::lex::{Lexer, Token, integer};
use crate::error::{Error, ErrorKind};
use crate::limits;

#[derive(Clone)]
pub(super) struct Tokens<'a> {
    pub source: &'a str,
    lexer: Lexer<'a>,
    pub token: Token,
    pub span: Span,
    /// The span of the token before.
    pub last: Span,
    kept: usize,
    declared: usize,
}

impl<'a> Tokens<'a> {
    /// The tokens in `part` of the source.
    pub fn new(source: &'a str, part: Span) -> Result<Self, Error> {
        let lexer = Lexer {
            text: &source.as_bytes()[..part.end as usize],
            at: part.start as usize,
        };
        let span = part.before();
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
        let (start, token) = self.lexer.next();
        self.span = Span {
            start: start as u32,
            end: self.lexer.at as u32,
        };
        self.token = token.map_err(|what| self.expected(what))?;
        Ok(self.last)
    }

    /// The byte right after the token.
    pub fn next_byte(&self) -> u8 {
        self.lexer.peek(0)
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
                // Each may become a reference to a symbol.
                Token::Word => self.keep()?,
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

/// The spans of the names in a part of the source that has been parsed.
pub(crate) fn names_in(source: &str, part: Span) -> Vec<Span> {
    let names = tokens_in(source, part).filter(|&(token, _)| token == Token::Word);
    names.map(|(_, span)| span).collect()
}

/// The tokens in a part of the source that has been parsed.
pub(super) fn tokens_in(source: &str, part: Span) -> impl Iterator<Item = (Token, Span)> {
    let mut tokens = Tokens::new(source, part).ok();
    std::iter::from_fn(move || {
        let tokens = tokens
            .as_mut()
            .filter(|tokens| tokens.token != Token::End)?;
        Some((tokens.token, tokens.advance().ok()?))
    })
}

//! Folds the constant expressions that people write in operands, such as `0x10 | 2`.
//!
//! Only the operators whose result does not depend on signedness are folded.

use super::Span;
use super::lex::{Token, integer};
use super::tokens::Tokens;

/// Bounds the recursion. A deeper expression is left unfolded.
const MAX_DEPTH: u32 = 32;

/// Moves past an integer expression that ends its operand, and returns its value and its span.
/// For anything else, the tokens stay where they are.
#[cold]
pub(super) fn fold(tokens: &mut Tokens<'_>) -> Option<(u64, Span)> {
    let mut rest = tokens.clone();
    let value = binary(&mut rest, 0, MAX_DEPTH)?;
    let span = tokens.span.to(rest.last);
    let is_whole = matches!(rest.token, Token::Mark(mark) if ends_operand(mark));
    is_whole.then(|| *tokens = rest)?;
    Some((value, span))
}

pub(super) fn ends_operand(byte: u8) -> bool {
    matches!(byte, b',' | b';' | b']' | b'}' | b')')
}

/// An expression whose operators bind more tightly than `floor`.
fn binary(tokens: &mut Tokens<'_>, floor: u32, depth: u32) -> Option<u64> {
    let mut left = unary(tokens, depth)?;
    loop {
        let (precedence, apply): (_, fn(u64, u64) -> Option<u64>) = match tokens.token {
            Token::Mark(b'|') => (1, |a, b| Some(a | b)),
            Token::Mark(b'^') => (2, |a, b| Some(a ^ b)),
            Token::Mark(b'&') => (3, |a, b| Some(a & b)),
            Token::Mark(b'<') if tokens.next_byte() == b'<' => {
                (4, |a, b| a.checked_shl(b.try_into().ok()?))
            }
            Token::Mark(b'+') => (5, |a, b| Some(a.wrapping_add(b))),
            Token::Mark(b'-') => (5, |a, b| Some(a.wrapping_sub(b))),
            Token::Mark(b'*') => (6, |a, b| Some(a.wrapping_mul(b))),
            _ => return Some(left),
        };
        if precedence <= floor {
            return Some(left);
        }
        // The shift is the only operator of two marks.
        tokens.eat(b'<').ok()?;
        tokens.advance().ok()?;
        left = apply(left, binary(tokens, precedence, depth)?)?;
    }
}

fn unary(tokens: &mut Tokens<'_>, depth: u32) -> Option<u64> {
    let (token, text, depth) = (tokens.token, tokens.text(), depth.checked_sub(1)?);
    tokens.advance().ok()?;
    match token {
        Token::Number => integer(text),
        Token::Mark(b'+') => unary(tokens, depth),
        Token::Mark(b'-') => unary(tokens, depth).map(u64::wrapping_neg),
        Token::Mark(b'~') => unary(tokens, depth).map(|value| !value),
        Token::Mark(b'!') => unary(tokens, depth).map(|value| (value == 0).into()),
        Token::Mark(b'(') => {
            let value = binary(tokens, 0, depth)?;
            tokens.eat(b')').ok()?.then_some(value)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(expression: &str) -> Option<i64> {
        let source = format!("{expression};");
        let whole = Span {
            start: 0,
            end: source.len() as u32,
        };
        fold(&mut Tokens::new(&source, whole).unwrap()).map(|(value, _)| value.cast_signed())
    }

    #[test]
    fn operators_bind_as_in_c() {
        assert_eq!(value("1 + 2 * 3 << 1 | 1"), Some(15));
        assert_eq!(value("10 - 3 - 2"), Some(5));
        assert_eq!(value("6 ^ 3 & -(2)"), Some(4));
        assert_eq!(value("!0 + ~0 * 4"), Some(-3));
    }

    #[test]
    fn what_depends_on_types_is_left_alone() {
        for expression in [
            "4 / 2",
            "1 + 4 >> 1",
            "1 < 2",
            "1 && 2",
            "1 << 64",
            "-1.0",
            "!%p",
        ] {
            assert_eq!(value(expression), None, "{expression}");
        }
    }
}

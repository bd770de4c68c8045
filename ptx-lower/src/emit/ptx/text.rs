//! Appends operands to a string.
//!
//! Printing is most of the cost of lowering a module, and this is several times as fast as `write!`.

use super::{Address, Class, Geometry, Label, Names, Scope, Special, Temp, Value};

/// A string that is being written, with the names that operands refer to.
pub struct Text<'a> {
    pub(super) out: &'a mut String,
    pub(super) names: &'a Names,
}

/// Something that can be written as PTX.
pub trait Spell {
    /// Appends it.
    fn spell(self, text: &mut Text<'_>);
}

/// Appends each of some things.
macro_rules! spell {
    ($text:expr, $($item:expr),+) => {{
        $($crate::emit::ptx::text::Spell::spell($item, $text);)+
    }};
}
pub(super) use spell;

/// Appends a number in decimal.
#[inline]
pub(crate) fn push_decimal(out: &mut String, number: u32) {
    let digit = |value: u32| char::from(b'0' + (value % 10) as u8);
    if number >= 100 {
        push_hundreds(out, number / 100);
    }
    if number >= 10 {
        out.push(digit(number / 10));
    }
    out.push(digit(number));
}

/// Keeps the recursion out of `push_decimal`, which can then be inlined.
#[inline(never)]
fn push_hundreds(out: &mut String, hundreds: u32) {
    push_decimal(out, hundreds);
}

impl Spell for &str {
    #[inline]
    fn spell(self, text: &mut Text<'_>) {
        text.out.push_str(self);
    }
}

impl Spell for char {
    #[inline]
    fn spell(self, text: &mut Text<'_>) {
        text.out.push(self);
    }
}

impl Spell for u32 {
    #[inline]
    fn spell(self, text: &mut Text<'_>) {
        push_decimal(text.out, self);
    }
}

/// Bits in hexadecimal, with at least so many digits.
pub(super) struct Hex(pub u32, pub u32);

impl Spell for Hex {
    fn spell(self, text: &mut Text<'_>) {
        let Self(bits, least) = self;
        for place in (0..least.max(8 - bits.leading_zeros() / 4)).rev() {
            spell!(
                text,
                char::from(b"0123456789ABCDEF"[(bits >> (4 * place)) as usize % 16])
            );
        }
    }
}

/// The start of a private name: this character, and more underscores than any name of the caller's has.
pub(super) struct Private(pub char);

impl Spell for Private {
    #[inline]
    fn spell(self, text: &mut Text<'_>) {
        spell!(text, self.0, '_');
        (0..text.names.underscores).for_each(|_| spell!(text, '_'));
    }
}

/// The start of the names of a class's temporaries.
impl Spell for Class {
    #[inline]
    fn spell(self, text: &mut Text<'_>) {
        let letter = match self {
            Self::Pred => 'p',
            Self::B16 => 'h',
            Self::B32 => 'r',
            Self::B64 => 'd',
        };
        spell!(text, Private('%'), letter);
    }
}

impl Spell for Value {
    fn spell(self, text: &mut Text<'_>) {
        match self {
            Self::Temp(Temp { class, index }) => spell!(text, class, u32::from(index)),
            Self::Named(name) => spell!(text, text.names.get(name)),
            Self::Imm(bits @ 0..256) => spell!(text, bits),
            Self::Imm(bits) => spell!(text, "0x", Hex(bits, 1)),
            Self::Special(register, axis) => {
                let name = match register {
                    Special::ThreadId => "%tid.",
                    Special::BlockSize => "%ntid.",
                    Special::BlockId => "%ctaid.",
                    Special::GridSize => "%nctaid.",
                };
                spell!(text, name, char::from(b'x' + axis));
            }
        }
    }
}

/// Operands with commas between them.
impl Spell for &[Value] {
    fn spell(self, text: &mut Text<'_>) {
        if let [first, rest @ ..] = self {
            spell!(text, *first);
            rest.iter().for_each(|&value| spell!(text, ", ", value));
        }
    }
}

impl Spell for Label {
    fn spell(self, text: &mut Text<'_>) {
        spell!(
            text,
            Private('$'),
            text.names.label_infix(),
            'l',
            u32::from(self.0)
        );
    }
}

impl Spell for Address {
    fn spell(self, text: &mut Text<'_>) {
        match self.offset {
            0 => spell!(text, '[', self.base, ']'),
            offset => spell!(text, '[', self.base, '+', offset, ']'),
        }
    }
}

impl Spell for Geometry {
    fn spell(self, text: &mut Text<'_>) {
        text.out.push_str(match self {
            Self::D1 => ".1d",
            Self::D2 => ".2d",
            Self::D3 => ".3d",
            Self::D1Array => ".a1d",
            Self::D2Array => ".a2d",
        });
    }
}

impl Spell for Scope {
    fn spell(self, text: &mut Text<'_>) {
        text.out.push_str(match self {
            Self::Block => ".cta",
            Self::Device => ".gpu",
            Self::System => ".sys",
        });
    }
}

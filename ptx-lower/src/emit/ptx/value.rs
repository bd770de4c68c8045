//! The operands of instructions, and the table of names that they refer to.

use std::fmt::Write;

use smallvec::SmallVec;

/// The type that a temporary is declared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// `.pred`
    Pred,
    /// `.b16`
    B16,
    /// `.b32`
    B32,
    /// `.b64`
    B64,
}

impl Class {
    /// Every class.
    pub const ALL: [Self; 4] = [Self::Pred, Self::B16, Self::B32, Self::B64];
}

/// A register that lives only inside one piece of code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Temp {
    /// Its type.
    pub class: Class,
    /// Its number, which no temporary of any class shares.
    pub index: u16,
}

/// One of the caller's identifiers. [`Names::get`] spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(u16);

/// A special register with three components.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    /// `%tid`
    ThreadId,
    /// `%ntid`
    BlockSize,
    /// `%ctaid`
    BlockId,
    /// `%nctaid`
    GridSize,
}

/// An operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(align(8))]
pub enum Value {
    /// A temporary.
    Temp(Temp),
    /// A register of the caller's.
    Named(Name),
    /// The bits of a constant, zero-extended in a 64-bit operation. A predicate is 0 or 1.
    Imm(u32),
    /// Component 0, 1 or 2 of a special register.
    Special(Special, u8),
}

impl From<u32> for Value {
    fn from(value: u32) -> Self {
        Self::Imm(value)
    }
}

impl From<i32> for Value {
    fn from(value: i32) -> Self {
        Self::Imm(value.cast_unsigned())
    }
}

impl From<f32> for Value {
    fn from(value: f32) -> Self {
        Self::Imm(value.to_bits())
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Imm(value.into())
    }
}

/// Whether some text and a letter make a PTX identifier.
pub(crate) fn starts_identifier(text: &str) -> bool {
    let follows = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
    let rest = text.strip_prefix('%').unwrap_or(text);
    rest.bytes().all(follows) && !text.starts_with(|first: char| first.is_ascii_digit())
}

/// The identifiers that one piece of code uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Names {
    text: String,
    ends: SmallVec<[usize; 12]>,
    /// The most underscores that follow any first character. Temporaries and labels have more.
    pub(super) underscores: usize,
    /// The length of what starts `text` and goes into every label.
    label_infix: usize,
}

impl Names {
    /// No names yet. ptxas takes a forward branch to mean any variable of the label's name, even
    /// in an outer scope, so a caller who knows some text to be absent from the module gives it.
    pub(crate) fn new(label_infix: &str) -> Self {
        let mut text = String::with_capacity(128);
        text.push_str(label_infix.trim_start_matches('%'));
        Self {
            label_infix: text.len(),
            text,
            ends: SmallVec::new(),
            underscores: 0,
        }
    }

    pub(super) fn label_infix(&self) -> &str {
        &self.text[..self.label_infix]
    }

    /// The identifier that a name stands for.
    pub fn get(&self, name: Name) -> &str {
        &self.text[self.range(name)]
    }

    fn range(&self, name: Name) -> std::ops::Range<usize> {
        let index = usize::from(name.0);
        let start = index
            .checked_sub(1)
            .map_or(self.label_infix, |before| self.ends[before]);
        start..self.ends[index]
    }

    /// Adds an identifier, unless PTX would not take it for one.
    pub(crate) fn add(&mut self, identifier: &str) -> Option<Name> {
        if !starts_identifier(identifier) || matches!(identifier, "" | "_" | "$" | "%") {
            return None;
        }
        let underscores = identifier
            .bytes()
            .skip(1)
            .take_while(|&byte| byte == b'_')
            .count();
        self.underscores = self.underscores.max(underscores);
        self.text.push_str(identifier);
        Some(self.end_name())
    }

    /// Adds the identifier that an earlier one and a suffix of letters make.
    pub(crate) fn add_suffixed(&mut self, stem: Name, suffix: impl std::fmt::Display) -> Name {
        self.text.extend_from_within(self.range(stem));
        write!(self.text, "{suffix}").expect("a string takes any text");
        self.end_name()
    }

    fn end_name(&mut self) -> Name {
        self.ends.push(self.text.len());
        Name(self.ends.len() as u16 - 1)
    }
}

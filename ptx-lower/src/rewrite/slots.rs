//! Moves values into and out of the registers that stand for `.param` variables.

use std::fmt;

use super::access::Access;
use super::frames::Slot;
use super::names::Prefix;
use super::writer::{Writer, put};
use crate::emit::ptx::push_decimal;
use crate::syntax::{Atom, Body, Instruction, Space, Term, type_bytes};

/// The register for one word of a slot.
#[derive(Clone, Copy)]
pub(super) struct SlotWord<'a>(pub &'a Prefix, pub u32);

impl SlotWord<'_> {
    /// Appends the register's name.
    pub fn write_to(self, out: &mut String) {
        out.push('%');
        out.push_str(self.0.as_str());
        out.push('w');
        push_decimal(out, self.1);
    }

    pub fn name(self) -> String {
        let mut name = String::with_capacity(16);
        self.write_to(&mut name);
        name
    }
}

impl fmt::Display for SlotWord<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}

/// One side of a `mov`.
#[derive(Clone, Copy)]
pub(super) enum Side<'a> {
    /// A register of the source's, and its component if it is a vector.
    Register(&'a str, &'a str),
    Number(u32),
    /// The slot word with this index.
    Word(u32),
    /// Two slot words from this index, as the halves of a 64-bit value.
    Pair(u32),
}

/// Appends a `mov`. There are several for each call, so this avoids `write!`.
pub(super) fn mov(out: &mut Writer<'_>, guard: Guard<'_>, to: Side<'_>, from: Side<'_>) {
    let prefix = &out.setting.prefix;
    out.indent();
    if guard.0.is_some() {
        out.append(guard);
    }
    let is_wide = matches!((to, from), (Side::Pair(_), _) | (_, Side::Pair(_)));
    let text = &mut out.text;
    text.push_str(if is_wide { "mov.b64 " } else { "mov.b32 " });
    for (side, end) in [(to, ", "), (from, ";\n")] {
        match side {
            Side::Register(name, component) => text.extend([name, component]),
            Side::Number(number) => push_decimal(text, number),
            Side::Word(word) => SlotWord(prefix, word).write_to(text),
            Side::Pair(word) => {
                text.push('{');
                SlotWord(prefix, word).write_to(text);
                text.push_str(", ");
                SlotWord(prefix, word + 1).write_to(text);
                text.push('}');
            }
        }
        text.push_str(end);
    }
}

/// `@%p ` or `@!%p `, or nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Guard<'a>(Option<(bool, &'a str)>);

impl<'a> Guard<'a> {
    pub fn of(instruction: &Instruction<'_>, source: &'a str) -> Self {
        Self(
            instruction
                .guard
                .map(|guard| (guard.negated, guard.span.of(source))),
        )
    }

    /// The opposite guard, if there is a guard.
    pub fn inverse(self) -> Option<Self> {
        self.0.map(|(negated, name)| Self(Some((!negated, name))))
    }
}

impl fmt::Display for Guard<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some((negated, name)) => write!(f, "@{}{name} ", if negated { "!" } else { "" }),
            None => Ok(()),
        }
    }
}

/// One element's place in the slot registers.
#[derive(Clone, Copy)]
pub(super) struct Element {
    /// Its offset from the first slot's start.
    pub byte: u32,
    pub bytes: u32,
    pub signed: bool,
}

/// Rewrites a `ld.param` or `st.param` of a slot. `None` means that it makes no sense.
pub(super) fn access(
    out: &mut Writer<'_>,
    body: &Body<'_>,
    instruction: &Instruction<'_>,
    slot: Slot,
) -> Option<()> {
    let access = Access::of(body, instruction, slot.bytes)?;
    let guard = Guard::of(instruction, out.setting.program.module.source);
    let transfer = if access.is_load { load } else { store };
    let components = if access.lanes == 1 {
        &[""]
    } else {
        &[".x", ".y", ".z", ".w"][..access.lanes]
    };
    let mut element = Element {
        byte: 4 * slot.first_word + access.offset,
        bytes: access.bytes,
        signed: access.signed,
    };
    for value in access.values {
        for component in components {
            transfer(out, body, guard, (value, component), element)?;
            element.byte += access.bytes;
        }
    }
    Some(())
}

/// The size of the register that a term names, or of each of its components.
fn register_bytes(body: &Body<'_>, term: &Term) -> Option<u32> {
    match term.atom {
        Atom::Variable(id) => {
            let declaration = body.declaration(id);
            type_bytes(declaration.element).filter(|_| declaration.space == Space::Register)
        }
        _ => None,
    }
}

pub(super) fn store(
    out: &mut Writer<'_>,
    body: &Body<'_>,
    guard: Guard<'_>,
    (value, suffix): (&Term, &str),
    Element { byte, bytes, .. }: Element,
) -> Option<()> {
    let prefix = &out.setting.prefix;
    let word = SlotWord(prefix, byte / 4);
    let text = value.span.of(out.setting.program.module.source);
    let (position, length) = (byte % 4 * 8, bytes * 8);
    let atom = if text == "WARP_SZ" {
        Atom::Int(32)
    } else {
        value.atom
    };
    match (atom.bits(bytes), register_bytes(body, value), bytes) {
        (Some(bits), _, 4 | 8) => {
            for half in 0..bytes / 4 {
                let number = Side::Number((bits >> (32 * half)) as u32);
                mov(out, guard, Side::Word(byte / 4 + half), number);
            }
        }
        (Some(bits), _, _) => put!(
            out,
            "{guard}bfi.b32 {word}, {bits}, {word}, {position}, {length};"
        ),
        (_, Some(8), 8) => mov(
            out,
            guard,
            Side::Pair(byte / 4),
            Side::Register(text, suffix),
        ),
        (_, Some(8), 4) => put!(out, "{guard}mov.b64 {{{word}, _}}, {text}{suffix};"),
        (_, Some(4), 4) => mov(
            out,
            guard,
            Side::Word(byte / 4),
            Side::Register(text, suffix),
        ),
        (_, Some(held @ 1..=8), 1 | 2) if held >= bytes => {
            put!(out, "{{ .reg .b32 %{prefix}t;");
            match held {
                1 => put!(out, "cvt.u32.u8 %{prefix}t, {text}{suffix};"),
                2 => put!(
                    out,
                    "mov.b32 %{prefix}t, {{{text}{suffix}, {text}{suffix}}};"
                ),
                4 => put!(out, "mov.b32 %{prefix}t, {text}{suffix};"),
                _ => put!(out, "mov.b64 {{%{prefix}t, _}}, {text}{suffix};"),
            }
            put!(
                out,
                "{guard}bfi.b32 {word}, %{prefix}t, {word}, {position}, {length}; }}"
            );
        }
        _ if value.atom == Atom::Sink => {}
        _ => return None,
    }
    Some(())
}

pub(super) fn load(
    out: &mut Writer<'_>,
    body: &Body<'_>,
    guard: Guard<'_>,
    (value, suffix): (&Term, &str),
    Element {
        byte,
        bytes,
        signed,
    }: Element,
) -> Option<()> {
    let prefix = &out.setting.prefix;
    let word = SlotWord(prefix, byte / 4);
    let text = value.span.of(out.setting.program.module.source);
    let sign = if signed { 's' } else { 'u' };
    match (register_bytes(body, value), bytes) {
        (Some(8), 8) => mov(
            out,
            guard,
            Side::Register(text, suffix),
            Side::Pair(byte / 4),
        ),
        (Some(4), 4) => mov(
            out,
            guard,
            Side::Register(text, suffix),
            Side::Word(byte / 4),
        ),
        (Some(held @ 1..=8), _) if held >= bytes => {
            put!(out, "{{ .reg .b32 %{prefix}t;");
            put!(
                out,
                "bfe.{sign}32 %{prefix}t, {word}, {}, {};",
                byte % 4 * 8,
                bytes * 8
            );
            match held {
                1 => put!(out, "{guard}cvt.u8.u32 {text}{suffix}, %{prefix}t; }}"),
                2 => put!(out, "{guard}mov.b32 {{{text}{suffix}, _}}, %{prefix}t; }}"),
                4 => put!(out, "{guard}mov.b32 {text}{suffix}, %{prefix}t; }}"),
                _ => put!(
                    out,
                    "{guard}cvt.{sign}64.{sign}32 {text}{suffix}, %{prefix}t; }}"
                ),
            }
        }
        _ if value.atom == Atom::Sink => {}
        _ => return None,
    }
    Some(())
}

/// Copies a slot to a variable in memory, or back from it.
pub(super) fn spill(out: &mut Writer<'_>, slot: Slot, opcode: &str, name: &str, align: u32) {
    let prefix = &out.setting.prefix;
    let whole_words = if align >= 4 { slot.bytes / 4 } else { 0 };
    let is_load = opcode.starts_with("ld");
    for index in 0..whole_words {
        let word = SlotWord(prefix, slot.first_word + index);
        if is_load {
            put!(out, "{opcode}.b32 {word}, [{name}+{}];", 4 * index);
        } else {
            put!(out, "{opcode}.b32 [{name}+{}], {word};", 4 * index);
        }
    }
    for byte in 4 * whole_words..slot.bytes {
        let (word, position) = (SlotWord(prefix, slot.first_word + byte / 4), byte % 4 * 8);
        put!(out, "{{ .reg .b32 %{prefix}t;");
        if is_load {
            put!(
                out,
                "{opcode}.u8 %{prefix}t, [{name}+{byte}]; bfi.b32 {word}, %{prefix}t, {word}, {position}, 8; }}"
            );
        } else {
            put!(
                out,
                "bfe.u32 %{prefix}t, {word}, {position}, 8; {opcode}.u8 [{name}+{byte}], %{prefix}t; }}"
            );
        }
    }
}

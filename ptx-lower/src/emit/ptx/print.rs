//! Prints instructions as PTX text.

use std::fmt;

use super::text::{Hex, Private, Spell, Text, spell};
use super::{Call, Class, Instruction, Names, Space, Statement, SurfaceAccess, Tex, Value};

impl Names {
    /// Prints a [`Statement`] reference, a [`Value`] or a [`Label`](super::Label).
    pub fn print<T: Spell + Copy>(&self, item: T) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let mut out = String::new();
            item.spell(&mut Text {
                out: &mut out,
                names: self,
            });
            f.write_str(&out)
        })
    }

    /// Appends statements as a block that declares their temporaries.
    pub(crate) fn write_block(&self, out: &mut String, statements: &[Statement]) {
        let mut counts = [0; Class::ALL.len()];
        for statement in statements {
            statement.results(|result| {
                if let Value::Temp(temp) = result {
                    let count = &mut counts[temp.class as usize];
                    *count = u32::max(*count, u32::from(temp.index) + 1);
                }
            });
        }
        let text = &mut Text { out, names: self };
        spell!(text, '{');
        for (class, count) in Class::ALL
            .into_iter()
            .zip(counts)
            .filter(|&(_, count)| count > 0)
        {
            spell!(
                text,
                " .reg ",
                type_name(class),
                ' ',
                class,
                '<',
                count,
                ">;"
            );
        }
        statements
            .iter()
            .for_each(|statement| spell!(text, "\n\t", statement));
        spell!(text, "\n\t}\n");
    }
}

fn type_name(class: Class) -> &'static str {
    match class {
        Class::Pred => ".pred",
        Class::B16 => ".b16",
        Class::B32 => ".b32",
        Class::B64 => ".b64",
    }
}

/// The `.v2` or `.v4` of a vector, and the braces around it.
fn vector_syntax(values: &[Value]) -> [&'static str; 3] {
    match values.len() {
        1 => ["", "", ""],
        2 => [".v2", "{", "}"],
        _ => [".v4", "{", "}"],
    }
}

fn tex(text: &mut Text<'_>, tex: &Tex) {
    let name = if tex.level.is_some() {
        "tex.level"
    } else {
        "tex"
    };
    let results = if tex.returns_floats {
        ".v4.f32"
    } else {
        ".v4.u32"
    };
    let coordinates = if tex.at_floats { ".f32" } else { ".s32" };
    spell!(
        text,
        name,
        tex.geometry,
        results,
        coordinates,
        " {",
        &tex.into[..],
        "}, ["
    );
    spell!(text, tex.handle, ", {", &tex.at[..], "}]");
    if let Some(level) = tex.level {
        spell!(text, ", ", level);
    }
}

fn surface(text: &mut Text<'_>, access: &SurfaceAccess, loads: bool) {
    let ([width, ..], data) = (vector_syntax(&access.data), &access.data[..]);
    let name = if loads { "suld.b" } else { "sust.b" };
    spell!(
        text,
        name,
        access.geometry,
        width,
        ".b",
        access.bits,
        ".zero "
    );
    if loads {
        spell!(text, '{', data, "}, ");
    }
    spell!(text, '[', access.handle, ", {", &access.at[..], "}]");
    if !loads {
        spell!(text, ", {", data, '}');
    }
}

fn call(text: &mut Text<'_>, call: &Call) {
    let (function, arguments) = (text.names.get(call.function), &call.arguments[..]);
    if call.into.is_empty() {
        return spell!(text, "call ", function, ", (", arguments, ");");
    }
    spell!(
        text,
        "{ .param .align 16 .b8 ",
        Private('$'),
        "result[16]; "
    );
    spell!(
        text,
        "call (",
        Private('$'),
        "result), ",
        function,
        ", (",
        arguments,
        "); "
    );
    spell!(
        text,
        "ld.param.v4.b32 {",
        &call.into[..],
        "}, [",
        Private('$'),
        "result]; }"
    );
}

impl Spell for &Statement {
    fn spell(self, text: &mut Text<'_>) {
        if let Some(guard) = self.guard {
            spell!(
                text,
                if guard.when { "@" } else { "@!" },
                Value::Temp(guard.predicate),
                ' '
            );
        }
        match &self.instruction {
            Instruction::Alu { op, into, from } => {
                spell!(text, op.mnemonic(), ' ', *into);
                for &source in &from[..op.sources()] {
                    match source {
                        Value::Imm(bits) if op.takes_floats() => spell!(text, ", 0f", Hex(bits, 8)),
                        _ => spell!(text, ", ", source),
                    }
                }
            }
            Instruction::Split { into, from } => spell!(text, "mov.b32 {", &into[..], "}, ", *from),
            Instruction::Join { into, from } => {
                let whole = Value::Temp(*into);
                spell!(
                    text,
                    "mov",
                    type_name(into.class),
                    ' ',
                    whole,
                    ", {",
                    &from[..],
                    '}'
                );
            }
            Instruction::Load {
                space,
                bits,
                into,
                address,
            } => {
                let name = if *space == Space::ReadOnly {
                    "ld.global.nc"
                } else {
                    "ld.global"
                };
                let [width, open, close] = vector_syntax(into);
                spell!(
                    text,
                    name,
                    width,
                    ".u",
                    *bits,
                    ' ',
                    open,
                    &into[..],
                    close,
                    ", ",
                    *address
                );
            }
            Instruction::LoadParameter {
                into,
                prefix,
                field,
            } => {
                let (bits, prefix) = (8 * field.bytes() as u32, text.names.get(*prefix));
                spell!(
                    text,
                    "ld.param.u",
                    bits,
                    ' ',
                    *into,
                    ", [",
                    prefix,
                    &*field.to_string(),
                    ']'
                );
            }
            Instruction::Store {
                bits,
                address,
                from,
            } => {
                let [width, open, close] = vector_syntax(from);
                spell!(text, "st.global", width, ".u", *bits, ' ', *address, ", ");
                spell!(text, open, &from[..], close);
            }
            Instruction::Tex(operands) => tex(text, operands),
            Instruction::SurfaceLoad(access) => surface(text, access, true),
            Instruction::SurfaceStore(access) => surface(text, access, false),
            Instruction::Fence {
                sequential: true,
                scope,
            } => spell!(text, "fence.sc", *scope),
            Instruction::Fence { scope, .. } => spell!(text, "fence.acq_rel", *scope),
            Instruction::BlockBarrier => spell!(text, "barrier.sync 0"),
            Instruction::WarpBarrier => spell!(text, "bar.warp.sync 0xffffffff"),
            Instruction::Branch(label) => spell!(text, "bra ", *label),
            Instruction::Call(operands) => return call(text, operands),
            Instruction::Label(label) => return spell!(text, *label, ':'),
        }
        spell!(text, ';');
    }
}

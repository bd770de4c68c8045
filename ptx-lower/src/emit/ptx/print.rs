//! Prints instructions as PTX text.

use std::fmt::{self, Display, Formatter};

use super::{
    Address, Call, Class, Geometry, Instruction, Label, Names, Scope, Space, Special, Statement,
    SurfaceAccess, Temp, Tex, Value,
};

/// Something that prints as PTX, with the names that it needs for that.
#[derive(Clone, Copy, Debug)]
pub struct Printed<'a, T> {
    names: &'a Names,
    item: T,
}

impl Names {
    /// Makes a [`Statement`] reference, a [`Value`] or a [`Label`] printable.
    pub fn print<T>(&self, item: T) -> Printed<'_, T> {
        Printed { names: self, item }
    }

    /// Writes a private name, which has more underscores than any of the caller's.
    fn private(&self, f: &mut Formatter<'_>, sigil: &str, stem: &str) -> fmt::Result {
        f.write_str(sigil)?;
        (0..self.underscores).try_for_each(|_| f.write_str("_"))?;
        f.write_str(stem)
    }

    /// Declares the first `count` temporaries of a class.
    pub(crate) fn declare(&self, f: &mut Formatter<'_>, class: Class, count: u16) -> fmt::Result {
        let (declared, stem) = class.spelling();
        write!(f, ".reg {declared} ")?;
        self.private(f, "%_", stem)?;
        write!(f, "<{count}>;")
    }
}

impl Class {
    /// The declared type, and the letter of a temporary's name.
    const fn spelling(self) -> (&'static str, &'static str) {
        match self {
            Self::Pred => (".pred", "p"),
            Self::B16 => (".b16", "h"),
            Self::B32 => (".b32", "r"),
            Self::B64 => (".b64", "d"),
        }
    }
}

impl Display for Printed<'_, Value> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.item {
            Value::Temp(Temp { class, index }) => {
                self.names.private(f, "%_", class.spelling().1)?;
                index.fmt(f)
            }
            Value::Named(name) => f.write_str(self.names.get(name)),
            Value::Imm(bits @ 0..256) => bits.fmt(f),
            Value::Imm(bits) => write!(f, "{bits:#x}"),
            Value::Special(register, axis) => {
                let name = match register {
                    Special::ThreadId => "tid",
                    Special::BlockSize => "ntid",
                    Special::BlockId => "ctaid",
                    Special::GridSize => "nctaid",
                };
                write!(f, "%{name}.{}", char::from(b'x' + axis))
            }
        }
    }
}

impl Display for Printed<'_, Label> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.names.private(f, "$_", "l")?;
        self.item.0.fmt(f)
    }
}

impl Display for Printed<'_, Address> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let base = self.names.print(self.item.base);
        match self.item.offset {
            0 => write!(f, "[{base}]"),
            offset => write!(f, "[{base}+{offset}]"),
        }
    }
}

/// Operands with commas between them.
impl Display for Printed<'_, &[Value]> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (position, &value) in self.item.iter().enumerate() {
            f.write_str(if position == 0 { "" } else { ", " })?;
            self.names.print(value).fmt(f)?;
        }
        Ok(())
    }
}

impl Display for Geometry {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::D1 => ".1d",
            Self::D2 => ".2d",
            Self::D3 => ".3d",
            Self::D1Array => ".a1d",
            Self::D2Array => ".a2d",
        })
    }
}

impl Display for Scope {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Block => ".cta",
            Self::Device => ".gpu",
            Self::System => ".sys",
        })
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

impl Display for Printed<'_, &Tex> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (names, tex) = (self.names, self.item);
        write!(
            f,
            "tex{}{}.v4{}{} {{{}}}, [{}, {{{}}}]",
            if tex.level.is_some() { ".level" } else { "" },
            tex.geometry,
            if tex.returns_floats { ".f32" } else { ".u32" },
            if tex.at_floats { ".f32" } else { ".s32" },
            names.print(&tex.into[..]),
            names.print(tex.handle),
            names.print(&tex.at[..]),
        )?;
        tex.level
            .map_or(Ok(()), |level| write!(f, ", {}", names.print(level)))
    }
}

impl Display for Printed<'_, &Call> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (names, call) = (self.names, self.item);
        let function = names.get(call.function);
        let arguments = names.print(&call.arguments[..]);
        if call.into.is_empty() {
            return write!(f, "call {function}, ({arguments});");
        }
        let result = fmt::from_fn(|f| names.private(f, "$_", "result"));
        write!(
            f,
            "{{ .param .align 16 .b8 {result}[16]; call ({result}), {function}, ({arguments}); \
             ld.param.v4.b32 {{{}}}, [{result}]; }}",
            names.print(&call.into[..])
        )
    }
}

impl Printed<'_, &Statement> {
    fn surface(&self, f: &mut Formatter<'_>, access: &SurfaceAccess, loads: bool) -> fmt::Result {
        let SurfaceAccess {
            handle,
            geometry,
            at,
            bits,
            data,
        } = access;
        let [width, ..] = vector_syntax(data);
        let (handle, at) = (self.names.print(*handle), self.names.print(&at[..]));
        let data = self.names.print(&data[..]);
        if loads {
            write!(
                f,
                "suld.b{geometry}{width}.b{bits}.zero {{{data}}}, [{handle}, {{{at}}}]"
            )
        } else {
            write!(
                f,
                "sust.b{geometry}{width}.b{bits}.zero [{handle}, {{{at}}}], {{{data}}}"
            )
        }
    }
}

impl Display for Printed<'_, &Statement> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let names = self.names;
        if let Some(guard) = self.item.guard {
            f.write_str(if guard.when { "@" } else { "@!" })?;
            write!(f, "{} ", names.print(Value::Temp(guard.predicate)))?;
        }
        match &self.item.instruction {
            Instruction::Alu { op, into, from } => {
                f.write_str(op.mnemonic())?;
                f.write_str(" ")?;
                names.print(*into).fmt(f)?;
                for &source in &from[..op.sources()] {
                    f.write_str(", ")?;
                    match source {
                        Value::Imm(bits) if op.takes_floats() => write!(f, "0f{bits:08X}")?,
                        _ => names.print(source).fmt(f)?,
                    }
                }
            }
            Instruction::Split { into, from } => {
                write!(
                    f,
                    "mov.b32 {{{}}}, {}",
                    names.print(&into[..]),
                    names.print(*from)
                )?;
            }
            Instruction::Join { into, from } => {
                let (whole, halves) = (names.print(Value::Temp(*into)), names.print(&from[..]));
                write!(f, "mov{} {whole}, {{{halves}}}", into.class.spelling().0)?;
            }
            Instruction::Load {
                space,
                bits,
                into,
                address,
            } => {
                let cache = if *space == Space::ReadOnly { ".nc" } else { "" };
                let [width, open, close] = vector_syntax(into);
                let (into, address) = (names.print(&into[..]), names.print(*address));
                write!(
                    f,
                    "ld.global{cache}{width}.u{bits} {open}{into}{close}, {address}"
                )?;
            }
            Instruction::LoadParameter {
                into,
                prefix,
                field,
            } => {
                let (into, prefix) = (names.print(*into), names.get(*prefix));
                write!(
                    f,
                    "ld.param.u{} {into}, [{prefix}{field}]",
                    8 * field.bytes()
                )?;
            }
            Instruction::Store {
                bits,
                address,
                from,
            } => {
                let [width, open, close] = vector_syntax(from);
                let (address, from) = (names.print(*address), names.print(&from[..]));
                write!(f, "st.global{width}.u{bits} {address}, {open}{from}{close}")?;
            }
            Instruction::Tex(tex) => names.print(tex).fmt(f)?,
            Instruction::SurfaceLoad(access) => self.surface(f, access, true)?,
            Instruction::SurfaceStore(access) => self.surface(f, access, false)?,
            Instruction::Fence { sequential, scope } => {
                write!(
                    f,
                    "fence{}{scope}",
                    if *sequential { ".sc" } else { ".acq_rel" }
                )?;
            }
            Instruction::BlockBarrier => f.write_str("barrier.sync 0")?,
            Instruction::WarpBarrier => f.write_str("bar.warp.sync 0xffffffff")?,
            Instruction::Branch(label) => write!(f, "bra {}", names.print(*label))?,
            Instruction::Call(call) => return names.print(call).fmt(f),
            Instruction::Label(label) => return write!(f, "{}:", names.print(*label)),
        }
        f.write_str(";")
    }
}

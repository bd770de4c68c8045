//! A whole code generator: it turns an expression into a PTX kernel and runs it on a picture.
//!
//! ```text
//! cargo run -p ptx-runtime --example filter_expression -- \
//!     '2 * abs(p(1, 0) - p(-1, 0))' photo.png edges.png
//! ```
//!
//! `p(dx, dy)` is the colour that far from the current pixel. The generator writes the
//! arithmetic itself, and leaves reads, writes and work-item ids to the `Emitter`.

use std::fmt::Write as _;

use anyhow::{Context, Result, bail, ensure};
use image::RgbaImage;
use ptx_defines::{Access, Format, ImageKind, Storage};
use ptx_lower::{
    ArgumentKind, Coord, Declared, Emitter, Operand, Operation, Read, Reg, Signature, Texel,
    WorkItem, WorkItemQuery, Write,
};
use ptx_runtime::{Device, Image, ImageDesc, Module, NdRange, Rewriter};
use ptx_sampler::{AddressMode, Sampler};

const FORMAT: Format = Format::RGBA8;
const EDGE: Sampler = Sampler::new().with_address(AddressMode::ClampToEdge);
const MAX_EXPRESSION_BYTES: usize = 1000;

/// The registers that hold red, green and blue.
type Colour = [String; 3];

/// A recursive-descent parser that writes code as it goes.
struct Generator<'a> {
    rest: &'a str,
    emitter: Emitter,
    body: String,
    registers: usize,
}

impl Generator<'_> {
    fn lower<'o>(&mut self, operation: impl Into<Operation<'o>>) -> Result<()> {
        Ok(write!(self.body, "{}", self.emitter.lower(operation)?)?)
    }

    fn new_colour(&mut self) -> Colour {
        self.registers += 3;
        [3, 2, 1].map(|back| format!("%f{}", self.registers - back))
    }

    fn per_channel(&mut self, opcode: &str, operands: impl Fn(usize) -> String) -> Colour {
        let result = self.new_colour();
        for (channel, register) in result.iter().enumerate() {
            self.body += &format!("\t{opcode}.f32 {register}, {};\n", operands(channel));
        }
        result
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        rest.map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        ensure!(self.eat(token), "expected `{token}` at `{}`", self.rest);
        Ok(())
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        let text = self.rest.trim_start();
        let sign = usize::from(text.starts_with('-'));
        self.rest = text[sign..].trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number = text[..text.len() - self.rest.len()].parse().ok();
        number.with_context(|| format!("expected a number at `{text}`"))
    }

    /// Parses operators of the given precedence and higher.
    fn expression(&mut self, precedence: usize) -> Result<Colour> {
        let levels = [
            [("+", "add"), ("-", "sub")],
            [("*", "mul"), ("/", "div.rn")],
        ];
        let Some(operators) = levels.get(precedence) else {
            return self.operand();
        };
        let mut left = self.expression(precedence + 1)?;
        while let Some((_, opcode)) = operators.iter().find(|(token, _)| self.eat(token)) {
            let right = self.expression(precedence + 1)?;
            left = self.per_channel(opcode, |c| format!("{}, {}", left[c], right[c]));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Colour> {
        if self.eat("p(") {
            let (dx, _, dy, _) = (
                self.number()?,
                self.expect(",")?,
                self.number()?,
                self.expect(")")?,
            );
            let colour = self.new_colour();
            self.lower(Read {
                image: ptx_lower::Image::known(FORMAT, Storage::Pitched, "%source"),
                sampler: EDGE.into(),
                at: Coord::i32_2d("%x", "%y").offset([dx, dy, 0]),
                into: Texel::f32(&colour),
            })?;
            Ok(colour)
        } else if self.eat("(") {
            (self.expression(0)).and_then(|inner| self.expect(")").map(|()| inner))
        } else if let Some((_, opcode)) = [("abs", "abs"), ("-", "neg")]
            .iter()
            .find(|op| self.eat(op.0))
        {
            let inner = self.operand()?;
            Ok(self.per_channel(opcode, |c| inner[c].clone()))
        } else {
            let bits = self.number::<f32>()?.to_bits();
            Ok(self.per_channel("mov", |_| format!("0f{bits:08X}")))
        }
    }
}

/// A module whose kernel `filter(source, target)` computes `expression` for each pixel.
fn generate(expression: &str) -> Result<String> {
    ensure!(
        expression.len() <= MAX_EXPRESSION_BYTES,
        "the expression is too long"
    );
    let emitter = Emitter::new("sm_75".parse()?);
    let mut generator = Generator {
        rest: expression,
        emitter,
        body: String::new(),
        registers: 0,
    };
    generator.lower(WorkItem::new(WorkItemQuery::GlobalId, 0, Reg::B32("%x")))?;
    generator.lower(WorkItem::new(WorkItemQuery::GlobalId, 1, Reg::B32("%y")))?;
    let colour = generator.expression(0)?;
    ensure!(
        generator.rest.trim().is_empty(),
        "unexpected `{}`",
        generator.rest
    );
    generator.lower(Write {
        image: ptx_lower::Image::known(FORMAT, Storage::Pitched, "%target"),
        at: Coord::i32_2d("%x", "%y"),
        from: Texel::f32(colour.iter().map(Operand::from).chain([1.0.into()])),
    })?;

    let Generator {
        body, registers, ..
    } = generator;
    Ok(format!(
        ".version 8.0\n.target sm_75\n.address_size 64\n\
         .visible .entry filter(.param .u64 source, .param .u64 target) {{\n\
         \t.reg .b64 %source, %target;\n\t.reg .b32 %x, %y;\n\t.reg .f32 %f<{registers}>;\n\
         \tld.param.u64 %source, [source];\n\tld.param.u64 %target, [target];\n{body}\tret;\n}}\n"
    ))
}

/// Runs `expression` on every pixel of `picture`.
pub fn filter(device: &Device, expression: &str, picture: &RgbaImage) -> Result<RgbaImage> {
    // The code has no calls left that could show what its parameters are, so we say.
    let arguments = [Access::ReadOnly, Access::WriteOnly].map(|access| {
        let kind = ArgumentKind::Image {
            kind: ImageKind::D2,
            access,
        };
        Declared {
            kind,
            name: None,
            type_name: None,
        }
    });
    let (name, symbol) = ("filter".to_owned(), "filter".to_owned());
    let signature = Signature {
        name,
        symbol,
        arguments: arguments.into(),
        required_group_size: None,
    };
    let module = Module::new(
        device,
        generate(expression)?,
        Rewriter::new().signatures(vec![signature]),
    )?;

    let (width, height) = picture.dimensions();
    let desc = ImageDesc::d2(FORMAT, width, height).with_storage(Storage::Pitched);
    let (source, target) = (
        Image::with_data(device, desc, picture)?,
        Image::new(device, desc)?,
    );
    let range = NdRange::new([width.into(), height.into()]);
    // SAFETY: the kernel touches only its images, which have the format that it was made for.
    unsafe {
        module
            .kernel("filter")?
            .launch(range, &[(&source).into(), (&target).into()])?
    };
    RgbaImage::from_raw(width, height, target.download()?).context("the download is too short")
}

fn main() -> Result<()> {
    match &std::env::args().collect::<Vec<_>>()[1..] {
        [expression] => print!("{}", generate(expression)?),
        [expression, input, output] => {
            let picture = image::open(input)
                .with_context(|| input.clone())?
                .into_rgba8();
            let result = filter(&Device::new(0)?, expression, &picture)?;
            image::DynamicImage::from(result).into_rgb8().save(output)?;
        }
        _ => bail!(
            "usage: filter_expression EXPRESSION [INPUT OUTPUT]; without pictures it prints the PTX"
        ),
    }
    Ok(())
}

//! The ways in which a random kernel reads an image, as OpenCL C expressions.

use ptx_defines::{ImageKind, NumericClass};
use ptx_sampler::{AddressMode, Filter, Sampler};

use super::dice::Dice;
use super::scene::Picture;

/// What keeps a read defined near the edges.
#[derive(Clone, Copy, PartialEq)]
enum Coordinates {
    /// Integers, left to the sampler.
    Integer,
    /// Integers that the kernel clamps itself.
    Clamped,
    /// Integers that the kernel reflects at 0 and leaves to the sampler beyond the far edge.
    Reflected,
    /// Floats, this far into the texel.
    Float(f32),
    Normalized,
}

/// One input with a sampler and a mapping from work-items to texels.
#[derive(Clone)]
pub struct Access {
    pub image: String,
    pub picture: Picture,
    /// An expression, or nothing for a read with no sampler.
    sampler: Option<String>,
    coordinates: Coordinates,
    origin: [&'static str; 2],
    layer: &'static str,
}

/// The name of a constant sampler, which [`declarations`] defines.
fn name(sampler: Sampler) -> String {
    format!("sampler{}", sampler.bits())
}

/// Program-scope definitions of every sampler that an access can name.
pub fn declarations() -> String {
    let legal = |sampler: &Sampler| {
        let plain = Sampler::new()
            .with_address(sampler.address())
            .with_normalized(sampler.normalized());
        [plain, plain.with_filter(Filter::Linear)].contains(sampler)
    };
    Sampler::all()
        .filter(legal)
        .map(|sampler| format!("constant sampler_t {} = {sampler};\n", name(sampler)))
        .collect()
}

impl Access {
    pub fn random(dice: &Dice, input: usize, picture: Picture) -> Self {
        use AddressMode::{Clamp, ClampToEdge, MirroredRepeat, Repeat};
        let coordinates = dice.weighted(&[
            (12, Coordinates::Integer),
            (4, Coordinates::Clamped),
            (1, Coordinates::Reflected),
            (2, Coordinates::Float(0.5)),
            (1, Coordinates::Float(dice.pick(&[0.0, 0.3, -0.25]))),
            (2, Coordinates::Normalized),
        ]);
        let address = match coordinates {
            Coordinates::Clamped => dice.pick(&[AddressMode::None, ClampToEdge, Clamp]),
            Coordinates::Normalized => dice.pick(&[ClampToEdge, Clamp, Repeat, MirroredRepeat]),
            _ => dice.pick(&[ClampToEdge, ClampToEdge, Clamp]),
        };
        let normalized = coordinates == Coordinates::Normalized;
        let mut sampler = Sampler::new()
            .with_address(address)
            .with_normalized(normalized);
        let filters = picture.class() == NumericClass::Float && !picture.wild;
        if filters
            && (normalized || matches!(coordinates, Coordinates::Float(_)))
            && dice.chance(40)
        {
            sampler = sampler.with_filter(Filter::Linear);
        }
        let sampler = match dice.count(0..=19) {
            0..=5 if coordinates == Coordinates::Clamped => None,
            6..=8 if !normalized => Some("given".to_owned()),
            _ => Some(name(sampler)),
        };
        let origin = dice.weighted(&[
            (24, ["x", "y"]),
            (2, ["2 * x", "2 * y"]),
            (1, ["3 * x + 1", "y"]),
            (1, ["x / 2", "y / 2"]),
            (1, ["(x >> 1)", "y"]),
            (1, ["(x & ~1)", "(y | 1)"]),
            (1, ["y", "x"]),
            (1, ["width - 1 - x", "y"]),
            (1, ["x", "height - 1 - y"]),
            (2, ["x + shift", "y - shift"]),
            (1, ["x * stride", "y"]),
            (1, ["x + y", "y"]),
            (1, ["x", "0"]),
            (1, ["2", "3"]),
            (
                1,
                [
                    "clamp(x, 1, max(width - 2, 1))",
                    "min(max(y, 2), height - 3)",
                ],
            ),
            (1, ["(short)(x * 300)", "(uchar)y"]),
        ]);
        let layer = dice.pick(&["0", "1", "y % 3", "x - 2", "radius"]);
        Self {
            image: format!("in{input}"),
            picture,
            sampler,
            coordinates,
            origin,
            layer,
        }
    }

    /// Reads the work-item's own pixel, as long as the offsets are 0.
    pub fn own_pixel(image: &str, picture: Picture) -> Self {
        Self {
            image: image.to_owned(),
            picture,
            sampler: None,
            coordinates: Coordinates::Integer,
            origin: ["x", "y"],
            layer: "0",
        }
    }

    /// The call that reads the texel at these offsets from the work-item's origin.
    pub fn read(&self, dx: &str, dy: &str) -> String {
        let (image, kind) = (&self.image, self.picture.desc.kind);
        let mut axes = vec![
            self.axis(
                format!("{} + ({dx})", self.origin[0]),
                &format!("get_image_width({image})"),
            ),
            self.axis(
                format!("{} + ({dy})", self.origin[1]),
                &format!("get_image_height({image})"),
            ),
        ];
        match kind {
            ImageKind::D3 => axes.extend([
                self.axis(self.layer.to_owned(), &format!("get_image_depth({image})")),
                "0".into(),
            ]),
            ImageKind::D2Array => axes.extend([format!("clamp({}, 0, 1)", self.layer), "0".into()]),
            _ => {}
        }
        let element = match self.coordinates {
            Coordinates::Float(_) | Coordinates::Normalized => "float",
            _ => "int",
        };
        let sampler = self
            .sampler
            .as_ref()
            .map(|sampler| format!("{sampler}, "))
            .unwrap_or_default();
        format!(
            "read_image{}({image}, {sampler}({element}{})({}))",
            self.picture.suffix(),
            axes.len(),
            axes.join(", ")
        )
    }

    fn axis(&self, texel: String, side: &str) -> String {
        match self.coordinates {
            Coordinates::Integer => texel,
            Coordinates::Clamped => format!("clamp({texel}, 0, {side} - 1)"),
            Coordinates::Reflected => format!("(int)abs({texel})"),
            Coordinates::Float(inset) => format!("({texel}) + {inset:?}f"),
            Coordinates::Normalized => format!("(({texel}) + 0.5f) / {side}"),
        }
    }

    /// A read as a `float4` that is safe to compute with.
    pub fn value(&self, dx: &str, dy: &str) -> String {
        let read = self.read(dx, dy);
        if self.picture.class() == NumericClass::Float && !self.picture.wild {
            read
        } else {
            format!("tame(as_uint4({read}))")
        }
    }
}

//! What a random kernel is launched on: its range, its images and its scalars.

use ptx_defines::{ChannelOrder, ChannelType, Format, ImageKind, NumericClass, Storage};
use ptx_runtime::ImageDesc;
use ptx_sampler::{AddressMode, Sampler};

use super::dice::Dice;

/// The floats in each of a kernel's two tables.
pub const TABLE_LENGTH: usize = 128;

/// An image and the kind of texels that fill it.
#[derive(Clone, Copy, Debug)]
pub struct Picture {
    pub desc: ImageDesc,
    /// Its floats include denormals, infinities and NaNs, so kernels only hash their bits.
    pub wild: bool,
}

impl Picture {
    pub fn class(&self) -> NumericClass {
        self.desc.format.class()
    }

    /// The letters that end the names of its `read_image` and `write_image`.
    pub fn suffix(&self) -> &'static str {
        match self.class() {
            NumericClass::Float => "f",
            NumericClass::Signed => "i",
            NumericClass::Unsigned => "ui",
        }
    }
}

/// Which arguments are the same object. Kernels keep to the uses whose result is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Nothing,
    /// `in0` and `in1`.
    Inputs,
    /// `out0` and `out1`, which take the even and the odd columns.
    Outputs,
    /// `in2` and `out0`: each work-item reads its own pixel, and later writes it.
    InPlace,
    /// `out0` is `read_write`: each work-item reads back what it wrote.
    ReadWrite,
    /// `cells` and `old_cells`: each work-item reads and writes its own element.
    Buffers,
}

/// The scalar arguments of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Scalars {
    /// The size that kernels compare their ids with.
    pub limit: [i32; 2],
    pub radius: i32,
    pub stride: i32,
    pub shift: i32,
    pub gain: f32,
}

/// Everything about a kernel's launches but its source.
#[derive(Clone, Debug)]
pub struct Scene {
    /// Whether the kernel may do things that forbid tiling, such as barriers and atomics.
    pub obstacles: bool,
    pub size: [u32; 2],
    /// With more than one, the range has three dimensions, and the planes interleave as rows.
    pub planes: u32,
    pub offset: [u32; 2],
    pub group: Option<[u32; 2]>,
    pub inputs: [Picture; 3],
    pub outputs: [Picture; 2],
    pub sharing: Sharing,
    /// The sampler argument: nearest and unnormalized, so that it suits every read.
    pub sampler: Sampler,
    pub launches: Vec<Scalars>,
}

impl Scene {
    /// A launch with sides of about `side`, or for a fifth of the small ones much thinner.
    pub fn random(dice: &Dice, side: u32, obstacles: bool) -> Self {
        let group = dice
            .chance(if obstacles { 50 } else { 25 })
            .then(|| dice.pick(&[[16, 16], [32, 8], [8, 8], [64, 1], [1, 16], [5, 3], [32, 4]]));
        let mut size = [dice.count(side..=2 * side), dice.count(side / 2..=side)];
        if side < 512 && dice.chance(20) {
            size[dice.pick(&[0, 1])] = dice.count(1..=5);
        }
        if let Some(group) = group.or(dice.chance(25).then_some([64, 16])) {
            size = [0, 1].map(|axis| size[axis].next_multiple_of(group[axis]));
        }
        let offset = if dice.chance(25) {
            [dice.count(0..=9), dice.count(0..=9)]
        } else {
            [0, 0]
        };
        let planes = if dice.chance(8) { dice.count(2..=3) } else { 1 };
        size[1] = (size[1] / planes)
            .max(1)
            .next_multiple_of(group.map_or(1, |group| group[1]));
        let end = [size[0] + offset[0], (size[1] + offset[1]) * planes];
        let near_end = || end.map(|side| side.saturating_add_signed(dice.int(-7..=7)).max(1));
        let some_size = || match dice.count(0..=9) {
            0..=5 => end,
            6 | 7 => near_end(),
            8 => [dice.count(1..=9), dice.count(1..=9)],
            _ => [2 * end[0], end[1] + end[1] / 2],
        };

        let mut inputs = [(); 3].map(|()| picture(dice, some_size()));
        let mut outputs =
            [(); 2].map(|()| picture(dice, if dice.chance(70) { end } else { near_end() }));
        let rare = if obstacles { 2 } else { 0 };
        let sharing = dice.weighted(&[
            (8, Sharing::Nothing),
            (1, Sharing::Inputs),
            (rare, Sharing::Outputs),
            (rare, Sharing::InPlace),
            (rare, Sharing::ReadWrite),
            (rare, Sharing::Buffers),
        ]);
        match sharing {
            Sharing::Inputs => inputs[1] = inputs[0],
            Sharing::Outputs => outputs[1] = outputs[0],
            // Large enough that no work-item's own pixel is clamped to another's.
            Sharing::InPlace | Sharing::ReadWrite => {
                inputs[2] = picture(dice, end);
                outputs[0] = inputs[2];
            }
            Sharing::Nothing if dice.chance(30) => {
                let size = [dice.count(1..=40), dice.count(1..=40), dice.count(2..=5)];
                let kind = dice.pick(&[ImageKind::D3, ImageKind::D2Array]);
                inputs[2].desc = ImageDesc::new(kind, inputs[2].desc.format, size);
            }
            Sharing::Nothing | Sharing::Buffers => {}
        }

        let scalars = || Scalars {
            limit: if dice.chance(50) { end } else { near_end() }.map(|side| side as i32),
            radius: dice.weighted(&[(1, -1), (2, 0), (6, 1), (6, 2), (2, 3)]),
            stride: dice.pick(&[1, 1, 1, 2, 2, 3, 8, 0, -1]),
            shift: dice.pick(&[0, 1, -1, 3, -6, 17, 70_000, -70_000]),
            gain: dice.pick(&[1.0, 0.5, 0.3, -0.7, 0.0, 1.9]),
        };
        // Enough launches that the runtime stops treating the scalars as facts.
        let launches = (0..dice.weighted(&[(16, 1), (3, 2), (1, 7)]))
            .map(|_| scalars())
            .collect();
        let sampler =
            Sampler::new().with_address(dice.pick(&[AddressMode::ClampToEdge, AddressMode::Clamp]));
        Self {
            obstacles,
            size,
            planes,
            offset,
            group,
            inputs,
            outputs,
            sharing,
            sampler,
            launches,
        }
    }

    /// The same formats and scalars at other sizes, which code specialised for `self` must serve.
    pub fn resized(&self, dice: &Dice) -> Self {
        let mut scene = self.clone();
        let step = self.group.unwrap_or([1, 1]);
        scene.size = [0, 1].map(|axis| {
            (self.size[axis] * dice.count(70..=100) / 100)
                .max(1)
                .next_multiple_of(step[axis])
        });
        scene.offset = self.offset.map(|offset| dice.count(0..=offset));
        // The images that may be bound in place keep their size, which still covers the range.
        let [first, second, _] = &mut scene.inputs;
        for picture in [first, second, &mut scene.outputs[1]] {
            for side in [&mut picture.desc.width, &mut picture.desc.height] {
                *side = (*side * dice.count(40..=130) / 100).max(1);
            }
        }
        scene.launches.truncate(1);
        scene.launches[0].limit = self.launches[0]
            .limit
            .map(|limit| limit * dice.int(60..=110) / 100);
        scene
    }
}

/// Mostly the formats that applications use, which have the most special cases in the optimiser.
fn picture(dice: &Dice, [width, height]: [u32; 2]) -> Picture {
    let formats: Vec<Format> = Format::all().filter(|format| !format.is_depth()).collect();
    let common = [
        Format::R8,
        Format::R16,
        Format::R32F,
        Format::RGBA8,
        Format::BGRA8,
        Format::RGBA16F,
        Format::RGBA32F,
    ];
    let narrow = |format: &Format| matches!(format.order(), ChannelOrder::R | ChannelOrder::Rg);
    let format = match dice.count(0..=9) {
        0..=4 => dice.pick(&common),
        5 | 6 => dice.pick(&formats.into_iter().filter(narrow).collect::<Vec<_>>()),
        _ => dice.pick(&formats),
    };
    let storage = if dice.chance(75) {
        Storage::Pitched
    } else {
        Storage::Array
    };
    let floats = matches!(
        format.channel_type(),
        ChannelType::Float | ChannelType::HalfFloat
    );
    Picture {
        desc: ImageDesc::d2(format, width, height).with_storage(storage),
        wild: floats && dice.chance(25),
    }
}

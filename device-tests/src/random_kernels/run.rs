//! Runs one random kernel on fresh copies of its data, and collects all that it could have written.

use anyhow::{Result, bail};
use half::f16;
use ptx_defines::ChannelType;
use ptx_lower::{Geometry, Shape};
use ptx_runtime::{Arg, Buffer, Device, Image, Kernel, NdRange};

use super::scene::{Picture, Scene, Sharing, TABLE_LENGTH};

/// The elements of `counters`.
const COUNTERS: usize = 64;

/// The bytes that a scene's images and buffers start with.
pub struct Contents {
    inputs: [Vec<u8>; 3],
    outputs: [Vec<u8>; 2],
    table: Vec<f32>,
    cells: Vec<u32>,
}

fn texels(random: &mut fastrand::Rng, picture: Picture) -> Vec<u8> {
    let texels: u32 = picture.desc.extent(0).iter().product();
    let mut bytes = vec![0; (texels * picture.desc.format.texel_bytes()) as usize];
    match (picture.desc.format.channel_type(), picture.wild) {
        (ChannelType::Float, false) => bytes
            .as_chunks_mut()
            .0
            .fill_with(|| random.f32().to_le_bytes()),
        (ChannelType::HalfFloat, false) => bytes
            .as_chunks_mut()
            .0
            .fill_with(|| f16::from_f32(random.f32()).to_le_bytes()),
        // Clearing or setting the whole exponent makes denormals and NaNs common.
        (ChannelType::Float, true) => bytes.as_chunks_mut().0.fill_with(|| {
            let bits = random.u32(..);
            [
                bits,
                bits & 0x807F_FFFF,
                bits | 0x7F80_0000,
                bits & 0xFF80_0000,
            ][random.usize(..4)]
            .to_le_bytes()
        }),
        // OpenCL leaves open which NaN a half's NaN converts to.
        (ChannelType::HalfFloat, true) => bytes.as_chunks_mut().0.fill_with(|| {
            let value = f16::from_bits(random.u16(..));
            if value.is_nan() { f16::INFINITY } else { value }.to_le_bytes()
        }),
        _ => random.fill(&mut bytes),
    }
    bytes
}

impl Contents {
    pub fn random(seed: u64, scene: &Scene) -> Self {
        let random = &mut fastrand::Rng::with_seed(seed);
        Self {
            inputs: scene.inputs.map(|picture| texels(random, picture)),
            outputs: scene.outputs.map(|picture| texels(random, picture)),
            table: (0..=TABLE_LENGTH).map(|_| random.f32()).collect(),
            cells: (0..scene.size[0] * scene.size[1] * scene.planes)
                .map(|_| random.u32(..))
                .collect(),
        }
    }
}

/// The bytes of one image or buffer after one launch.
struct Snapshot {
    name: String,
    element_bytes: usize,
    row_elements: usize,
    bytes: Vec<u8>,
}

/// What a kernel's launches wrote.
pub struct Outcome {
    snapshots: Vec<Snapshot>,
    /// Whether a thread ran several work-items in any launch.
    pub tiled: bool,
}

impl Outcome {
    /// Fails with the first place at which `self` is not `expected`.
    pub fn must_equal(&self, expected: &Self) -> Result<()> {
        for (ours, theirs) in self.snapshots.iter().zip(&expected.snapshots) {
            if ours.bytes == theirs.bytes {
                continue;
            }
            let pairs = ours
                .bytes
                .chunks(ours.element_bytes)
                .zip(theirs.bytes.chunks(ours.element_bytes));
            let mut wrong = pairs
                .enumerate()
                .filter(|(_, (ours, theirs))| ours != theirs);
            if let Some((index, (actual, expected))) = wrong.next() {
                let (x, y) = (index % ours.row_elements, index / ours.row_elements);
                bail!(
                    "{} at ({x}, {y}) is {actual:02x?}, not {expected:02x?}; {} more differ",
                    ours.name,
                    wrong.count()
                );
            }
        }
        Ok(())
    }
}

pub fn run(
    device: &Device,
    kernel: &Kernel,
    scene: &Scene,
    contents: &Contents,
) -> Result<Outcome> {
    let image = |picture: Picture, bytes: &[u8]| Image::with_data(device, picture.desc, bytes);
    let input = |nth: usize| image(scene.inputs[nth], &contents.inputs[nth]);
    let output = |nth: usize| image(scene.outputs[nth], &contents.outputs[nth]);
    let (in0, out0, cells) = (
        input(0)?,
        output(0)?,
        Buffer::from_slice(device, &contents.cells)?,
    );
    let in1 = if scene.sharing == Sharing::Inputs {
        in0.clone()
    } else {
        input(1)?
    };
    let in2 = if scene.sharing == Sharing::InPlace {
        out0.clone()
    } else {
        input(2)?
    };
    let out1 = if scene.sharing == Sharing::Outputs {
        out0.clone()
    } else {
        output(1)?
    };
    // The table starts one float into its allocation, so that no wide load of it is aligned.
    let table = Buffer::from_slice(device, &contents.table)?.slice(4, 4 * TABLE_LENGTH)?;
    let old_cells = if scene.sharing == Sharing::Buffers {
        &cells
    } else {
        &table
    };
    let counters = Buffer::new(device, COUNTERS * size_of::<u32>())?;

    let ([width, height], planes) = (scene.size.map(u64::from), u64::from(scene.planes));
    let range = match planes {
        1 => NdRange::new([width, height]),
        _ => NdRange::new([width, height, planes]),
    };
    let mut range = range.with_offset(scene.offset.map(u64::from));
    if let Some(group) = scene.group {
        range = range.with_group(group);
    }
    let mut outcome = Outcome {
        snapshots: Vec::new(),
        tiled: false,
    };
    for (launch, scalars) in scene.launches.iter().enumerate() {
        let mut arguments = Vec::from([&in0, &in1, &in2, &out0, &out1].map(Arg::from));
        arguments.push(scene.sampler.into());
        arguments.extend([&table, &table, old_cells, &cells, &counters].map(Arg::from));
        arguments.extend(
            [
                scalars.limit[0],
                scalars.limit[1],
                scalars.radius,
                scalars.stride,
                scalars.shift,
            ]
            .map(Arg::from),
        );
        arguments.push(scalars.gain.into());
        let prepared = kernel.prepare(range, &arguments)?;
        // A tiled kernel whose interior is empty has a thread for every work-item.
        let Geometry { grid, block, .. } = prepared.geometry();
        let threads: u64 = grid.into_iter().chain(block).map(u64::from).product();
        outcome.tiled |= matches!(prepared.variant().info().shape, Shape::Tiles(_))
            && threads < width * height * planes;
        // SAFETY: the kernels index the tables within their length, and `cells` by work-item.
        unsafe { prepared.launch() }?;

        let mut keep = |name: &str, element_bytes: u32, row_elements: u32, bytes| {
            let name = format!("after launch {launch}, {name}");
            outcome.snapshots.push(Snapshot {
                name,
                element_bytes: element_bytes as usize,
                row_elements: row_elements as usize,
                bytes,
            });
        };
        for (name, image) in [("out0", &out0), ("out1", &out1)] {
            keep(
                name,
                image.format().texel_bytes(),
                image.desc().width,
                image.download()?,
            );
        }
        keep("cells", 4, scene.size[0], cells.to_vec()?);
        keep("counters", 4, COUNTERS as u32, counters.to_vec()?);
    }
    Ok(outcome)
}

//! Times the Emitter on single operations: `cargo run --release --example emitter_speed`.

use std::hint::black_box;
use std::time::Instant;

use ptx_defines::{Format, Storage};
use ptx_lower::{Coord, Emitter, Image, Operation, Read, Target, Texel, Write};
use ptx_sampler::{AddressMode, Filter, Sampler};

const ROUNDS: usize = 51;
const CALLS_PER_ROUND: u32 = 500;

/// The median time of one call, in microseconds.
fn microseconds(mut call: impl FnMut()) -> f64 {
    let mut rounds: [_; ROUNDS] = std::array::from_fn(|_| {
        let start = Instant::now();
        (0..CALLS_PER_ROUND).for_each(|_| call());
        start.elapsed()
    });
    rounds.sort();
    1e6 * rounds[ROUNDS / 2].as_secs_f64() / f64::from(CALLS_PER_ROUND)
}

fn main() {
    let (integer, float) = (Coord::i32_2d("%x", "%y"), Coord::f32_2d("%u", "%v"));
    let texel = Texel::f32(["%r", "%g", "%b", "%a"]);
    let pitched = |format| Image::known(format, Storage::Pitched, "%image");
    let read = |image, filter, at| {
        let sampler = Sampler::new()
            .with_address(AddressMode::ClampToEdge)
            .with_filter(filter);
        Operation::from(Read {
            image,
            sampler: sampler.into(),
            at,
            into: texel,
        })
    };
    let cases = [
        (
            "RGBA8 read, texture",
            read(pitched(Format::RGBA8), Filter::Nearest, integer),
        ),
        (
            "RGBA8 read, linear",
            read(pitched(Format::RGBA8), Filter::Linear, float),
        ),
        (
            "R32F read, load",
            read(pitched(Format::R32F), Filter::Nearest, integer),
        ),
        (
            "RGBA16 read, load",
            read(pitched(Format::RGBA16), Filter::Nearest, integer),
        ),
        (
            "RGBA8 write",
            Write {
                image: pitched(Format::RGBA8),
                at: integer,
                from: texel,
            }
            .into(),
        ),
        (
            "generic read",
            read(Image::generic("%image"), Filter::Nearest, integer),
        ),
    ];

    let emitter = Emitter::new(Target::SM_90).sharing_helpers("image_");
    let mut text = String::new();
    println!(
        "{:20} {:>9} {:>19}",
        "operation", "lower, µs", "lower and print, µs"
    );
    for (name, operation) in cases {
        let lower = || {
            emitter
                .lower(black_box(operation))
                .expect("the operation is valid")
        };
        let lowering = microseconds(|| drop(black_box(lower())));
        let with_printing = microseconds(|| {
            text.clear();
            lower().write_to(&mut text);
        });
        println!("{name:20} {lowering:9.2} {with_printing:19.2}");
    }
}

//! The key sequences, against the text in `expected/`. `REFRESH=1 cargo test` rewrites those files.

use std::path::Path;

use ptx_defines::{Format, ImageKind, Storage};
use ptx_lower::{
    Coord, Emitter, Image, Operation, Read, RecordSource, Reg, SamplerSource, Target, Texel,
    WorkItem, WorkItemQuery, Write,
};

const RGBA: [&str; 4] = ["%r", "%g", "%b", "%a"];

fn check<'a>(name: &str, operation: impl Into<Operation<'a>>) {
    let emitter = Emitter::new(Target::SM_90).sharing_helpers("image_");
    let actual = emitter.lower(operation).unwrap().to_string();
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/emitter/expected/{name}.txt"));
    if std::env::var_os("REFRESH").is_some() {
        std::fs::write(&path, &actual).unwrap();
    }
    let expected = std::fs::read_to_string(&path).unwrap();
    assert!(
        actual.lines().eq(expected.lines()),
        "{name} is now:\n{actual}"
    );
}

fn known(format: &str, storage: Storage) -> Image<'static> {
    let image = Image::known(format.parse::<Format>().unwrap(), storage, "");
    Image {
        record: RecordSource::Parameters("in_"),
        ..image
    }
}

fn read(image: Image<'static>, sampler: &str, at: Coord<'static>) -> Read<'static> {
    let sampler = SamplerSource::Known(sampler.parse().unwrap());
    Read {
        image,
        sampler,
        at,
        into: Texel::f32(RGBA),
    }
}

#[test]
fn nearest_reads() {
    let (edge, at) = ("CLK_ADDRESS_CLAMP_TO_EDGE", Coord::i32_2d("%x", "%y"));
    check(
        "read_r8_by_load",
        read(known("R/UNORM_INT8", Storage::Pitched), edge, at),
    );
    check(
        "read_bgra8_by_texture",
        read(known("BGRA/UNORM_INT8", Storage::Pitched), edge, at),
    );
    check(
        "read_rx_with_border",
        read(known("Rx/FLOAT", Storage::Pitched), "CLK_ADDRESS_CLAMP", at),
    );
    check(
        "read_generic_plain",
        read(Image::generic("%image").assume_plain(), edge, at),
    );
    check("read_generic", read(Image::generic("%image"), edge, at));
}

#[test]
fn linear_reads() {
    let sampler = "CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR";
    let image = known("RGBA/UNORM_INT8", Storage::Array);
    let layered = Coord::f32(ImageKind::D2Array, ["%u", "%v", "%layer"]);
    check("linear_2d_array", read(image, sampler, layered));
    check(
        "linear_3d",
        read(
            image,
            sampler,
            Coord::f32(ImageKind::D3, ["%u", "%v", "%w"]),
        ),
    );
}

#[test]
fn writes() {
    let (at, from) = (Coord::i32_2d("%x", "%y"), Texel::f32(RGBA));
    check(
        "write_rgba8_by_surface",
        Write {
            image: known("RGBA/UNORM_INT8", Storage::Array),
            at,
            from,
        },
    );
    check(
        "write_565_by_store",
        Write {
            image: known("RGB/UNORM_SHORT_565", Storage::Pitched),
            at,
            from,
        },
    );
    check(
        "write_generic",
        Write {
            image: Image::generic("%image"),
            at,
            from,
        },
    );
}

#[test]
fn global_id() {
    check(
        "global_id",
        WorkItem::new(WorkItemQuery::GlobalId, 1, Reg::B64("%id")),
    );
}

//! Video filters on 3840 × 2160 frames.

use ptx_sampler::Sampler;

use super::{BGRA8, Case, Named, R8, R8UI, R16, R16UI, Section, Shrink, bell, square_bell};
use crate::call::Argument::{self, Input, Output};
use crate::call::Groups::{Any, Dividing};
use crate::call::{Picture, Source};

pub(super) fn source() -> Source {
    Source::embedded(include_str!("../../kernels/video.cl"), &[])
}

#[rustfmt::skip]
pub fn cases(shrink: Shrink) -> Vec<Case> {
    let case = |kernel, detail, groups, arguments| {
        Case::new(Section::Real, &source(), kernel, detail, arguments).groups(groups)
    };
    let [width, height] = shrink.size(3840, 2160);
    let frame = |named: Named| Picture::new(named.format(), [width, height]);
    // A filter from one frame to another of the same format.
    let filter = |named, rest: &[Argument]| [&[Input(frame(named)), Output(frame(named))], rest].concat();
    let int = |value: i32| Argument::value(value);
    let float = |value: f32| Argument::value(value);
    let taps = |count| Argument::buffer(&bell(count));

    let disc: Vec<i32> = (0..25).map(|cell| i32::from(![0, 4, 20, 24].contains(&cell))).collect();
    let relief = [-2.0f32, -1.0, 0.0, -1.0, 1.0, 1.0, 0.0, 1.0, 2.0];
    let nearest: Sampler = "CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST".parse().expect("these are sampler names");

    vec![
        case("sobel", "r8", Dividing, filter(R8, &[float(1.0), float(0.05)])),
        case("median", "r16-3x3", Any, filter(R16, &[])),
        case("erode", "r8ui-radius2", Dividing, filter(R8UI, &[Argument::buffer(&disc), int(2)])),
        case("box", "bgra8-radius2", Any, filter(BGRA8, &[int(2)])),
        case("gaussian", "bgra8-across13", Dividing, filter(BGRA8, &[taps(13), int(6), Argument::value([1, 0])])),
        case("gaussian", "r16-down13", Dividing, filter(R16, &[taps(13), int(6), Argument::value([0, 1])])),
        case("bilateral", "r8-radius3", Any, filter(R8, &[taps(7), int(3), float(30.0)])),
        case("unsharp", "r8-5x5", Dividing, filter(R8, &[
            Argument::buffer(&square_bell(5)), int(5), int(5), float(1.5),
        ])),
        case("emboss", "bgra8", Dividing, filter(BGRA8, &[Argument::Sampler(nearest), Argument::buffer(&relief)])),
        case("demosaic", "r16-to-bgra8", Dividing, vec![Input(frame(R16)), Output(frame(BGRA8))]),
        case("deinterlace", "r16ui", Dividing, vec![
            Input(frame(R16UI)), Input(frame(R16UI).numbered(1)), Input(frame(R16UI).numbered(2)),
            Output(frame(R16UI)), int(0),
        ]),
        case("downscale", "r8-6x6", Any, vec![
            Input(frame(R8)), Output(Picture::new(R8.format(), [width / 2, height / 2])), taps(6), int(6), int(2),
        ]),
    ]
}

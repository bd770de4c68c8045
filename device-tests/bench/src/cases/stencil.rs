//! The stencil grid: three window sizes over five formats.

use super::{Case, R8, R32F, RGBA8, RGBA16F, RGBA32F, Section, Shrink};
use crate::call::Argument::{Input, Output};
use crate::call::{Groups, Picture, Source};

pub fn cases(shrink: Shrink) -> Vec<Case> {
    let mut cases = Vec::new();
    for named in [R8, R32F, RGBA8, RGBA16F, RGBA32F] {
        let picture = Picture::new(named.format(), shrink.size(8192, 8192));
        for radius in 1..=3 {
            let options = [
                format!("-DRADIUS={radius}"),
                format!("-DCHANNELS={}", picture.format.channels()),
            ];
            let source = Source::embedded(include_str!("../../kernels/stencil.cl"), &options);
            let detail = format!("{}-{side}x{side}", named.0, side = 2 * radius + 1);
            let case = Case::new(
                Section::Stencil,
                &source,
                "stencil",
                &detail,
                vec![Input(picture), Output(picture)],
            );
            cases.push(case.groups(Groups::Dividing));
        }
    }
    cases
}

//! Tiling: one thread runs a rectangle of work-items, and they share their reads.
//!
//! `walk` runs each work-item of a tile symbolically, into one dataflow `graph`. Ids are linear
//! in the tile's position, so `bounds` can decide the comparisons that only matter near an edge,
//! and reads of one texel become one node. `search` picks the tile by its `cost`, and `write`
//! prints the graph in the order of its `schedule`. The work-items near the edges run the
//! kernel's plain body, in the same launch.
//!
//! Every work-item still runs the same float instructions on the same values, so the results
//! have the same bits.

mod affine;
mod bits;
mod bounds;
mod builtin;
mod cost;
mod detour;
mod float;
mod graph;
mod integer;
mod interval;
mod memory;
mod node;
mod opcode;
mod routine;
mod schedule;
mod search;
mod state;
mod step;
mod stores;
#[cfg(test)]
mod tests;
mod texel;
mod walk;
mod write;

use std::collections::BTreeSet;

use graph::{Entry, Pin};
use schedule::Schedule;
use search::Search;
use walk::Source;

use crate::error::ErrorKind;
use crate::launch::NdRange;
use crate::manifest::{Assumption, Axis, Tile, Tiling};
use crate::rewrite::writer::Writer;

/// Why a kernel is not tiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Obstacle {
    #[error("it has {0}")]
    Unsupported(&'static str),
    #[error("it has the instruction `{0}`")]
    Instruction(String),
    #[error("it indexes a private array by a value that is not known")]
    PrivateArray,
    #[error("it reads memory that it may have written")]
    ReadAfterWrite,
    #[error("an image is chosen at run time, or its format is not a fact")]
    UnknownImage,
    #[error("an image that it writes shares memory with another argument")]
    Aliased,
    #[error("it has a loop whose length is not known, or is too long once unrolled")]
    TooLarge,
    #[error("the range is too small to gain by it")]
    SmallRange,
    #[error("the range is too large for a tiled grid")]
    Oversized,
    #[error("no tile is estimated to be faster")]
    NoGain,
    /// The graph could fold more with these argument bytes assumed.
    #[error("it depends on an argument that cannot be assumed")]
    Assume(Vec<Pin>),
}

/// How a graph's work-items lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Layout {
    tile: Tile,
    row_stride: u32,
    /// Whether to tile however small the interior is.
    forced: bool,
}

impl Layout {
    const SINGLE: Self = Self {
        tile: Tile {
            width: 1,
            height: 1,
        },
        row_stride: 1,
        forced: false,
    };

    fn band_rows(self) -> u32 {
        self.tile.height * self.row_stride
    }
}

/// The code that a tiled kernel runs away from the edges.
pub(crate) struct Interior {
    kernel: usize,
    tiling: Tiling,
    entries: Vec<Entry>,
    schedule: Schedule,
    /// The reads that the source makes for a tile, and the instructions that they became.
    reads: [u32; 2],
    registers: u32,
    pins: BTreeSet<Pin>,
    images: BTreeSet<usize>,
    written: BTreeSet<usize>,
    samplers: BTreeSet<usize>,
    writes_buffers: bool,
}

/// Tiles a kernel that cannot see its group, and records in `out` what the outcome depends on.
pub(crate) fn tile(
    out: &mut Writer<'_>,
    kernel: usize,
    forced: Option<Tile>,
) -> Result<Interior, Obstacle> {
    let class = out
        .facts
        .range
        .map_or(NdRange::OVERSIZED, |range| range.class());
    let mut search = Search {
        source: Source::new(out.setting, kernel),
        facts: out.facts,
        pins: BTreeSet::new(),
    };
    let outcome = match forced {
        _ if class == NdRange::OVERSIZED => Err(Obstacle::Oversized),
        Some(tile) => search.forced(tile),
        None => search.best(class),
    };
    // Another range or radius may have another outcome, so it deserves its own variant.
    if let Ok(_) | Err(Obstacle::SmallRange | Obstacle::Oversized | Obstacle::NoGain) = outcome {
        out.assume(Assumption::SizeClass { class });
    }
    let pins = match &outcome {
        Ok(interior) => &interior.pins,
        Err(Obstacle::TooLarge | Obstacle::NoGain) => &search.pins,
        Err(_) => &BTreeSet::new(),
    };
    for &(argument, offset, length) in pins {
        let bytes = out.facts.values[&argument][offset as usize..][..length as usize].to_vec();
        out.assume(Assumption::Bytes {
            argument,
            offset: offset as usize,
            bytes,
        });
    }

    let interior = outcome?;
    let pairs = interior
        .written
        .iter()
        .flat_map(|&written| interior.images.iter().map(move |&other| [written, other]));
    for arguments in pairs.filter(|[written, other]| written != other) {
        let shared = out.facts.share_memory(arguments);
        out.assume(Assumption::Aliasing { arguments, shared });
        if shared {
            return Err(Obstacle::Aliased);
        }
    }
    if interior.images.iter().any(|&image| {
        out.image_facts(image)
            .and(out.record_parameters(image))
            .is_none()
    }) {
        return Err(Obstacle::Unsupported("more images than fit its parameters"));
    }
    for &sampler in &interior.samplers {
        out.sampler(sampler);
    }
    out.dimensions();
    out.offset(Axis::X);
    Ok(interior)
}

impl Interior {
    pub fn tiling(&self) -> &Tiling {
        &self.tiling
    }

    /// The kernel's directives. Left to itself, the assembler saves registers by making loads
    /// wait for each other, which costs more than the extra warps gain.
    pub fn directives(&self) -> String {
        let registers = [64, 80, 96, 128, 168]
            .into_iter()
            .find(|&limit| limit >= self.registers + 4)
            .unwrap_or(255);
        let [width, height] = self.tiling.block;
        format!(".reqntid {width}, {height}\n.maxnreg {registers}\n")
    }

    /// Sentences for the report.
    pub fn notes(&self) -> Vec<String> {
        let (
            Tiling {
                tile: Tile { width, height },
                row_stride,
                block: [across, down],
                ..
            },
            [before, after],
        ) = (&self.tiling, self.reads);
        let apart = if *row_stride > 1 {
            format!(", with rows {row_stride} apart")
        } else {
            String::new()
        };
        let mut notes = vec![
            format!(
                "tiled: {width} x {height} work-items in each thread{apart}, in blocks of {across} x {down} threads"
            ),
            format!(
                "in the interior, a tile's {before} reads take {after} instructions, and it holds about {} values",
                self.registers
            ),
        ];
        notes.extend(self.schedule.detour.as_ref().map(|_| {
            "a thread skips the heaviest branch if none of its work-items takes it".to_owned()
        }));
        let folded: BTreeSet<_> = self.pins.iter().map(|pin| pin.0).collect();
        notes.extend(
            folded
                .iter()
                .map(|argument| format!("argument {argument}: folded into the interior")),
        );
        notes
    }

    pub fn write(&self, out: &mut Writer<'_>) -> Result<(), ErrorKind> {
        crate::rewrite::grid::interior(out, &self.tiling);
        write::Printer::write(self, out).map_err(ErrorKind::Emit)
    }
}

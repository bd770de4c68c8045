//! Builds the graph for a tile, and looks for the tile that costs least.

use std::collections::BTreeSet;
use std::num::NonZeroU16;

use super::affine::{Affine, Unknown, gcd};
use super::cost::{Cost, DETOUR_TAKEN};
use super::graph::{Graph, Pin};
use super::node::Node;
use super::schedule::Schedule;
use super::stores::Stores;
use super::walk::{Source, Walker};
use super::{Interior, Layout, Obstacle};
use crate::facts::Facts;
use crate::launch::NdRange;
use crate::manifest::{Tile, Tiling};

/// The most work-items in a tile, for each size class of the range.
const MAX_ITEMS: [u32; NdRange::OVERSIZED as usize] = [0, 2, 4, 16, 32];
const MAX_SIDE: u32 = 16;
const MAX_ROW_STRIDE: i128 = 64;
/// Longer code misses the instruction cache, and takes seconds to assemble.
const MAX_INSTRUCTIONS: f32 = 12_000.0;
/// A larger tile must gain this much, since it also means longer code and fewer threads.
const WORTHWHILE: f32 = 0.97;
const BLOCKS: [[NonZeroU16; 2]; 2] = [
    [NonZeroU16::new(32).unwrap(), NonZeroU16::new(4).unwrap()],
    [NonZeroU16::new(8).unwrap(), NonZeroU16::new(16).unwrap()],
];

pub(super) struct Search<'a> {
    pub source: Source<'a>,
    pub facts: &'a Facts,
    /// The argument bytes that are assumed. A graph that needs more starts again.
    pub pins: BTreeSet<Pin>,
}

/// The time of a work-item.
#[derive(Clone, Copy)]
struct Clocks {
    typical: f32,
    /// With data that takes the shorter side of every branch. A tile still runs both sides.
    least: f32,
}

/// A tile that works.
struct Candidate {
    interior: Interior,
    /// For each work-item of the interior.
    clocks: Clocks,
    /// Those of plain code, if the tile is one item.
    plain: Clocks,
    instructions: f32,
    /// The distance between the rows that it reads.
    row_period: i128,
}

impl Search<'_> {
    pub fn forced(&mut self, tile: Tile) -> Result<Interior, Obstacle> {
        if ![tile.width, tile.height]
            .iter()
            .all(|side| (1..=MAX_SIDE).contains(side))
        {
            return Err(Obstacle::Unsupported("a tile with a side outside 1 to 16"));
        }
        let single = self.build(Layout {
            forced: true,
            ..Layout::SINGLE
        })?;
        let row_stride = if tile.height > 1 {
            row_stride(&single)
        } else {
            1
        };
        Ok(self
            .build(Layout {
                tile,
                row_stride,
                forced: true,
            })?
            .interior)
    }

    pub fn best(&mut self, class: u32) -> Result<Interior, Obstacle> {
        let max_items = MAX_ITEMS[class as usize];
        if max_items == 0 {
            return Err(Obstacle::SmallRange);
        }
        let single = self.build(Layout::SINGLE)?;
        if single.instructions > MAX_INSTRUCTIONS {
            return Err(Obstacle::TooLarge);
        }
        let plain = single.plain;
        let mut starts = vec![
            Layout {
                row_stride: row_stride(&single),
                ..Layout::SINGLE
            },
            Layout::SINGLE,
        ];
        starts.dedup();
        let mut best = (self.overall(&single, plain), single);
        for start in starts {
            if let Some(found) = self
                .grow(start, max_items, plain)
                .filter(|found| found.0 < best.0 * WORTHWHILE)
            {
                best = found;
            }
        }
        if best.0 < plain.typical * WORTHWHILE {
            Ok(best.1.interior)
        } else {
            Err(Obstacle::NoGain)
        }
    }

    /// Doubles one side or both for as long as that pays. Both at once is what folds a kernel
    /// that branches on the parity of its ids.
    fn grow(
        &mut self,
        mut layout: Layout,
        max_items: u32,
        plain: Clocks,
    ) -> Option<(f32, Candidate)> {
        let mut best: Option<(f32, Candidate)> = None;
        loop {
            let (from, mut to_beat) = (
                layout,
                best.as_ref().map_or(f32::MAX, |best| best.0 * WORTHWHILE),
            );
            for (across, down) in [(1, 2), (2, 1), (2, 2)] {
                let tile = Tile {
                    width: from.tile.width * across,
                    height: from.tile.height * down,
                };
                let only_try_both_first = across * down == 4 && from.tile != Layout::SINGLE.tile;
                if tile.width * tile.height > max_items
                    || tile.width.max(tile.height) > MAX_SIDE
                    || only_try_both_first
                {
                    continue;
                }
                let Ok(candidate) = self.build(Layout { tile, ..from }) else {
                    continue;
                };
                let clocks = self.overall(&candidate, plain);
                if candidate.instructions <= MAX_INSTRUCTIONS && clocks < to_beat {
                    (layout.tile, to_beat) = (tile, clocks * WORTHWHILE);
                    best = Some((clocks, candidate));
                }
            }
            if layout == from {
                return best;
            }
        }
    }

    /// The clocks for each work-item of a typical launch, border included. A tile that some data
    /// would make much slower than plain code is out of the running.
    fn overall(&self, candidate: &Candidate, plain: Clocks) -> f32 {
        const BORDER_OVERHEAD: f32 = 1.3;
        const TOLERATED: f32 = 1.4;
        if candidate.clocks.least > plain.least * TOLERATED {
            return f32::INFINITY;
        }
        let size = self.facts.range.map_or([1; 3], |range| range.size());
        let items = candidate.interior.tiling.interior_items(size, |quantity| {
            self.facts.typical(quantity).map(i128::from)
        });
        let share = items as f32 / (size[0] * size[1]) as f32;
        share * candidate.clocks.typical + (1.0 - share) * plain.typical * BORDER_OVERHEAD
    }

    fn build(&mut self, layout: Layout) -> Result<Candidate, Obstacle> {
        loop {
            match self.try_build(layout) {
                Err(Obstacle::Assume(pins)) if pins.iter().any(|pin| !self.pins.contains(pin)) => {
                    self.pins.extend(pins)
                }
                result => return result,
            }
        }
    }

    fn try_build(&mut self, layout: Layout) -> Result<Candidate, Obstacle> {
        let Layout {
            tile, row_stride, ..
        } = layout;
        let (mut graph, mut stores, mut ends) = (
            Graph::new(self.facts, layout, &self.pins),
            Stores::default(),
            Vec::new(),
        );
        let (mut detours, mut shares) = (Vec::new(), [1.0; 2]);
        let left = Affine::from(Unknown::Column).times(tile.width.into());
        let top = Affine::from(Unknown::Band)
            .times(layout.band_rows().into())
            .plus((row_stride > 1).into(), &Unknown::Phase.into());
        for row in 0..tile.height {
            for column in 0..tile.width {
                let id = [
                    left.offset(column.into()),
                    top.offset((row * row_stride).into()),
                    Unknown::Plane.into(),
                ];
                let branches = Walker::run(&mut self.source, &mut graph, &mut stores, id)?;
                detours.extend(branches.detour);
                shares = [branches.share_run, branches.least_share];
                ends.push(graph.history.len());
            }
        }
        if stores.images.is_empty() {
            return Err(Obstacle::Unsupported("no image access away from the edges"));
        }
        let roots = stores.finish(&mut graph);
        let wanted = detours.iter().copied().reduce(|a, b| graph.or(a, b));
        let live: Vec<_> = wanted.into_iter().chain(roots.iter().copied()).collect();
        let mut schedule = Schedule::new(&graph, &ends, &live)?;
        if let Some(wanted) = wanted {
            schedule.gather_detour(&graph, &detours, wanted, &roots);
        }
        let registers = schedule.pressure(&graph);

        let [wide, square] = BLOCKS.map(|block| {
            (
                block,
                Cost::of(&graph, &schedule, block[0].get(), DETOUR_TAKEN),
            )
        });
        let (block, tiled) = if square.1.clocks(0) < wide.1.clocks(0) * WORTHWHILE {
            square
        } else {
            wide
        };
        let clocks = |costs: [Cost; 2], items: u32| {
            let [typical, least] = costs.map(|cost| cost.clocks(registers) / items as f32);
            Clocks { typical, least }
        };
        let plain = clocks(shares.map(|share| Cost::plain(&graph, &schedule, share)), 1);
        let skipping = Cost::of(&graph, &schedule, block[0].get(), 0.0);
        let clocks = clocks([tiled, skipping], tile.width * tile.height);
        let first_row = graph.rows_read.first().copied().unwrap_or(0);
        let row_period = graph
            .rows_read
            .iter()
            .fold(0, |period, row| gcd(period, row - first_row));
        let is_read = |&&id: &&super::node::Id| {
            matches!(graph[id].node, Node::Memory(_) | Node::Image(_)) && !roots.contains(&id)
        };
        let interior = Interior {
            kernel: self.source.kernel,
            tiling: Tiling {
                tile,
                row_stride,
                block,
                bounds: graph.bounds.to_manifest(),
            },
            reads: [
                graph.reads * tile.width * tile.height,
                schedule.order.iter().filter(is_read).count() as u32,
            ],
            registers,
            pins: self.pins.clone(),
            written: stores.written_images().collect(),
            writes_buffers: stores.writes_buffers(),
            images: stores.images,
            samplers: stores.samplers,
            entries: graph.entries,
            schedule,
        };
        Ok(Candidate {
            interior,
            clocks,
            plain,
            instructions: tiled.instructions,
            row_period,
        })
    }
}

/// A kernel that reads every n-th row shares reads with the work-item n rows below.
fn row_stride(single: &Candidate) -> u32 {
    if (2..=MAX_ROW_STRIDE).contains(&single.row_period) {
        single.row_period as u32
    } else {
        1
    }
}

//! Estimates what a tile costs, to choose among tiles and to leave a kernel alone if none pays.
//!
//! The unit is one clock of a multiprocessor, for one warp. The figures are an H100's, and only
//! their ratios matter.

use rustc_hash::FxHashSet;

use super::graph::Graph;
use super::node::{Access, Id, Node};
use super::schedule::Schedule;
use super::state::TAKEN;
use crate::rewrite::builtin::Action;
use crate::syntax::type_bytes;

const WARP: i64 = 32;
const ISSUES_PER_CLOCK: f32 = 4.0;
const LINE_BYTES: i64 = 128;
const SECTOR_BYTES: i64 = 32;
const STORED_SECTORS_PER_CLOCK: f32 = 1.5;
const TEXTURE_CLOCKS: f32 = 6.0;
/// Finding a thread's place, and its share of starting a block.
const THREAD_INSTRUCTIONS: f32 = 40.0;
/// What a read or write spends on clamping and addressing outside the interior.
const ADDRESSING_INSTRUCTIONS: f32 = 6.0;
/// How often a tile is taken to need its detour. It covers more work-items than a plain warp.
pub(super) const DETOUR_TAKEN: f32 = 1.5 * TAKEN;
/// A multiprocessor's share of the card's memory bandwidth.
const MEMORY_BYTES_PER_CLOCK: f32 = 13.0;
/// Longer code waits for its own instructions.
const CACHED_INSTRUCTIONS: f32 = 2000.0;
/// How much of the other units' time the busiest one does not hide.
const EXPOSED: f32 = 0.3;

/// The clocks that one thread keeps each unit busy.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    pub instructions: f32,
    cache: f32,
    texture: f32,
    memory: f32,
    accesses: f32,
}

impl Cost {
    /// `block_width` decides which threads make a warp, and `taken` is how often one needs the detour.
    pub fn of(graph: &Graph<'_>, schedule: &Schedule, block_width: u16, taken: f32) -> Self {
        Self::weighted(graph, schedule, block_width, |position| {
            match &schedule.detour {
                Some((_, stretch)) if stretch.contains(&position) => taken,
                _ => 1.0,
            }
        })
    }

    /// The cost with no tile, from the graph of one work-item and the share of it that runs.
    pub fn plain(graph: &Graph<'_>, schedule: &Schedule, share_run: f32) -> Self {
        let cost = Self::weighted(graph, schedule, WARP as u16, |_| share_run);
        Self {
            instructions: cost.instructions + cost.accesses * ADDRESSING_INSTRUCTIONS,
            ..cost
        }
    }

    fn weighted(
        graph: &Graph<'_>,
        schedule: &Schedule,
        block_width: u16,
        weight: impl Fn(usize) -> f32,
    ) -> Self {
        let items = (graph.layout.tile.width * graph.layout.tile.height) as f32;
        let memory =
            graph.footprints.values().sum::<f32>() * items * WARP as f32 / MEMORY_BYTES_PER_CLOCK;
        let mut total = Self {
            instructions: THREAD_INSTRUCTIONS,
            memory,
            ..Self::default()
        };
        for (position, &id) in schedule.order.iter().enumerate() {
            let weight = weight(position);
            total.instructions += weight * instructions(graph, id);
            match &graph[id].node {
                Node::Memory(load) if load.values.is_empty() => {
                    total.cache += weight * load_clocks(load, block_width.into())
                }
                Node::Memory(store) => {
                    // A sector that is written in part takes memory as long as a whole one.
                    let sectors = touched(store, block_width.into(), SECTOR_BYTES);
                    let unused = sectors * SECTOR_BYTES as f32 - WARP as f32 * bytes(store) as f32;
                    total.cache += weight * sectors / STORED_SECTORS_PER_CLOCK;
                    total.memory += weight * unused.max(0.0) / MEMORY_BYTES_PER_CLOCK;
                }
                Node::Image(op) if !matches!(op.call.action, Action::Query(_)) => {
                    total.texture += weight * TEXTURE_CLOCKS
                }
                _ => continue,
            }
            total.accesses += weight;
        }
        total
    }

    /// The time of a thread that holds `registers` values. More of them mean fewer warps to hide
    /// latency with.
    pub fn clocks(self, registers: u32) -> f32 {
        let units = [
            self.instructions / ISSUES_PER_CLOCK,
            self.cache,
            self.texture,
            self.memory,
        ];
        let busiest = units.into_iter().fold(0.0, f32::max);
        let crowding = 1.0 + (registers.saturating_sub(40) as f32 / 160.0).powi(2);
        let fetching = 1.0 + 0.08 * (self.instructions / CACHED_INSTRUCTIONS).log2().max(0.0);
        (busiest + EXPOSED * (units.iter().sum::<f32>() - busiest)) * crowding * fetching
    }
}

fn instructions(graph: &Graph<'_>, id: Id) -> f32 {
    match &graph[id].node {
        _ if graph[id].sources.is_empty() => 0.0,
        Node::Const(_)
        | Node::Argument(..)
        | Node::Field(..)
        | Node::Result(..)
        | Node::Join(_) => 0.0,
        // It becomes part of the add that follows.
        Node::Op(opcode, _) if opcode.starts_with("mul.wide") => 0.0,
        Node::Op(opcode, _) => match opcode.split('.').next().unwrap_or_default() {
            "neg" | "abs" | "not" => 0.0,
            "div" | "rem" | "sqrt" | "rcp" if !super::opcode::is_approximate(opcode) => 16.0,
            "div" | "sqrt" | "rcp" | "rsqrt" | "ex2" | "lg2" | "sin" | "cos" | "cvt" => 4.0,
            _ => 1.0,
        },
        Node::Unpack { format, .. } | Node::Pack { format, .. } => {
            let is_pack = matches!(graph[id].node, Node::Pack { .. });
            let each = match format.texel_bytes() / format.channels() {
                _ if format.is_srgb() => 16.0,
                4.. if !format.is_packed() => 0.0,
                _ => 2.5,
            };
            each * if is_pack {
                format.channels() as f32
            } else {
                1.0
            }
        }
        Node::Image(op) => {
            if op.inside {
                3.0
            } else {
                8.0
            }
        }
        _ => 1.0,
    }
}

/// What one thread moves.
fn bytes(access: &Access) -> u32 {
    access.elements * type_bytes(&access.element).unwrap_or(4)
}

/// How many aligned pieces of `unit` bytes a warp touches.
fn touched(access: &Access, block_width: i64, unit: i64) -> f32 {
    let [across, down] = access.steps;
    let pieces: FxHashSet<_> = (0..WARP)
        .map(|thread| {
            let place = |part: usize| {
                across[part]
                    .wrapping_mul(thread % block_width)
                    .wrapping_add(down[part].wrapping_mul(thread / block_width))
            };
            (place(1), place(0).div_euclid(unit))
        })
        .collect();
    pieces.len() as f32
}

/// A load takes a clock for each line that the warp touches. Even one line takes a clock for each
/// word that it sends to every thread.
fn load_clocks(load: &Access, block_width: i64) -> f32 {
    let words = bytes(load).div_ceil(4) as f32;
    let is_broadcast = load.steps[0] == [0; 2];
    touched(load, block_width, LINE_BYTES).max(if is_broadcast { words / 2.0 } else { words })
}

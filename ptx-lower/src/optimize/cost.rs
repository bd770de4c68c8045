//! Estimates what a tile costs, to choose among tiles and to leave a kernel alone if none pays.
//!
//! The unit is one clock of a multiprocessor, for one warp. The figures are an H100's, and only
//! their ratios matter.

use rustc_hash::FxHashSet;

use super::graph::Graph;
use super::node::{Access, Id, Node};
use super::schedule::Schedule;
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
/// How often plain code is taken to run what is behind a branch. Tiles always run it.
const TAKEN: f32 = 0.4;
/// How much of the other units' time the busiest one does not hide.
const EXPOSED: f32 = 0.3;

/// The clocks that one thread keeps each unit busy.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    pub instructions: f32,
    cache: f32,
    texture: f32,
}

impl Cost {
    /// `block_width` decides which threads make a warp. `plain` estimates the same work without
    /// a tile, from the graph of one work-item.
    pub fn of(graph: &Graph<'_>, schedule: &Schedule, block_width: u16, plain: bool) -> Self {
        let mut total = Self {
            instructions: THREAD_INSTRUCTIONS,
            ..Self::default()
        };
        for &id in &schedule.order {
            let weight = if plain && graph[id].conditional {
                TAKEN
            } else {
                1.0
            };
            total.instructions += weight * instructions(graph, id);
            match &graph[id].node {
                Node::Memory(access) => {
                    total.cache += weight * cache_clocks(access, block_width.into())
                }
                Node::Image(op) if !matches!(op.call.action, Action::Query(_)) => {
                    total.texture += weight * TEXTURE_CLOCKS
                }
                _ => continue,
            }
            total.instructions += if plain {
                weight * ADDRESSING_INSTRUCTIONS
            } else {
                0.0
            };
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
        ];
        let busiest = units.into_iter().fold(0.0, f32::max);
        let crowding = 1.0 + (registers.saturating_sub(32) as f32 / 128.0).powi(2) * 1.5;
        (busiest + EXPOSED * (units.iter().sum::<f32>() - busiest)) * crowding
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

/// A load takes a clock for each line that the warp touches. A store goes on to the next cache
/// in sectors.
fn cache_clocks(access: &Access, block_width: i64) -> f32 {
    let is_store = !access.values.is_empty();
    let unit = if is_store { SECTOR_BYTES } else { LINE_BYTES };
    let [across, down] = access.steps;
    let touched: FxHashSet<_> = (0..WARP)
        .map(|thread| {
            let place = |part: usize| {
                across[part]
                    .wrapping_mul(thread % block_width)
                    .wrapping_add(down[part].wrapping_mul(thread / block_width))
            };
            (place(1), place(0).div_euclid(unit))
        })
        .collect();
    // Even one line takes a clock for each word that it sends to every thread.
    let words = (access.elements * type_bytes(&access.element).unwrap_or(4)).div_ceil(4) as f32;
    match touched.len() as f32 {
        sectors if is_store => sectors / STORED_SECTORS_PER_CLOCK,
        lines if across == [0; 2] => lines.max(words / 2.0),
        lines => lines.max(words),
    }
}

//! Orders the graph's live nodes, so that a value that work-items share is not held for long.
//!
//! The work-items of a tile advance together, read by read. Each row of the tile lags behind
//! the one above by as many reads as make them need the same texels at the same time.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Obstacle;
use super::graph::{Graph, Sources};
use super::node::{Id, Node, Object};

/// If a tile loads no more words than this, they all start at once to overlap their latency.
const WORDS_IN_FLIGHT: u32 = 48;

pub(super) struct Schedule {
    /// Every live node after its inputs. A node's live results follow it directly.
    pub order: Vec<Id>,
    /// For each node, a bit for each of its results that is live.
    pub live_results: Vec<u8>,
    /// A stretch of the order that runs only if a predicate is true.
    pub detour: Option<(Id, Range<usize>)>,
}

impl Schedule {
    /// `ends` has the end of each work-item's part of the graph's history, row by row.
    pub fn new(graph: &Graph<'_>, ends: &[usize], stores: &[Id]) -> Result<Self, Obstacle> {
        let count = graph.entries.len();
        let (mut live, mut live_results) = (vec![false; count], vec![0u8; count]);
        stores.iter().for_each(|store| live[store.index()] = true);
        for (index, entry) in graph.entries.iter().enumerate().rev() {
            match entry.node {
                _ if !live[index] => continue,
                Node::Result(of, result) => live_results[of.index()] |= 1 << result,
                Node::Address(Object::Private { .. } | Object::Parameter(_)) => {
                    return Err(Obstacle::PrivateArray);
                }
                _ => {}
            }
            entry
                .node
                .inputs()
                .iter()
                .for_each(|input| live[input.index()] = true);
        }

        let starts = std::iter::once(&0).chain(ends);
        let items: Vec<_> = starts
            .zip(ends)
            .map(|(&start, &end)| &graph.history[start..end])
            .collect();
        let width = graph.layout.tile.width as usize;
        let lag = items
            .get(width)
            .map_or(0, |below| lag(graph, items[0], below));
        let mut events: Vec<(i64, Id)> = Vec::new();
        for (index, item) in items.iter().enumerate() {
            let needed = item.iter().filter(|(_, id)| live[id.index()]);
            events.extend(
                needed.map(|&(reads, id)| (i64::from(reads) + (index / width) as i64 * lag, id)),
            );
        }
        events.sort_by_key(|&(time, _)| time);

        let is_direct_load = |id: &Id| matches!(&graph[*id].node, Node::Memory(access) if !graph[access.address].sources.contains(Sources::MEMORY) && access.guard.is_none());
        let all = (0..count as u32).map(Id);
        let words: u32 = all
            .filter(is_direct_load)
            .map(|id| live_results[id.index()].count_ones())
            .sum();
        let first = events
            .iter()
            .map(|&(_, id)| id)
            .filter(|id| words <= WORDS_IN_FLIGHT && is_direct_load(id));
        let roots = first
            .chain(events.iter().map(|&(_, id)| id))
            .chain(stores.iter().copied());

        let mut schedule = Self {
            order: Vec::new(),
            detour: None,
            live_results,
        };
        let mut placed = vec![false; count];
        roots.for_each(|root| schedule.place(graph, root, &mut placed));
        Ok(schedule)
    }

    fn place(&mut self, graph: &Graph<'_>, root: Id, placed: &mut [bool]) {
        let mut stack = vec![root];
        while let Some(&id) = stack.last() {
            if placed[id.index()] {
                stack.pop();
            } else if let Some(input) = graph[id]
                .node
                .inputs()
                .into_iter()
                .find(|input| !placed[input.index()])
            {
                stack.push(input);
            } else {
                let live = (0..8).filter(|index| self.live_results[id.index()] >> index & 1 == 1);
                let results =
                    live.filter_map(|index| graph.find(Node::Result(id, index), graph[id].bytes));
                for id in std::iter::once(id).chain(results) {
                    placed[id.index()] = true;
                    self.order.push(id);
                }
            }
        }
    }

    /// The most 32-bit registers that hold a value at one time.
    pub fn pressure(&self, graph: &Graph<'_>) -> u32 {
        let (mut is_live, mut now, mut most) = (vec![false; graph.entries.len()], 0, 0);
        let registers = |id: Id| match &graph[id].node {
            // These are operands in their own right.
            Node::Const(_) | Node::Argument(..) | Node::Field(..) => 0,
            node if node.results().is_some() || graph[id].sources.is_empty() => 0,
            _ => graph[id].bytes.div_ceil(4),
        };
        for &id in self.order.iter().rev() {
            now -= if is_live[id.index()] {
                registers(id)
            } else {
                0
            };
            for input in graph[id].node.inputs() {
                now += if std::mem::replace(&mut is_live[input.index()], true) {
                    0
                } else {
                    registers(input)
                };
            }
            most = most.max(now);
        }
        most
    }
}

/// The usual number of reads by which the work-item `below` comes to a shared value sooner.
fn lag(graph: &Graph<'_>, above: &[(u32, Id)], below: &[(u32, Id)]) -> i64 {
    let first_uses = |item: &[(u32, Id)]| -> FxHashMap<Id, u32> {
        let varying = item
            .iter()
            .rev()
            .filter(|(_, id)| graph[*id].sources.contains(Sources::POSITION));
        varying.map(|&(reads, id)| (id, reads)).collect()
    };
    let below = first_uses(below);
    let shared = first_uses(above)
        .into_iter()
        .filter_map(|(id, reads)| Some(i64::from(reads) - i64::from(*below.get(&id)?)));
    let mut lags: Vec<_> = shared.collect();
    lags.sort_unstable();
    lags.get(lags.len() / 2).copied().unwrap_or(0)
}

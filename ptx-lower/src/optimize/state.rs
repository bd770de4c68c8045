//! What one path through a work-item has in its registers and private memory.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use super::Obstacle;
use super::graph::{Graph, Sources};
use super::node::{Id, Object, Slice};

/// A place in private memory: an object and a byte offset.
pub(super) type Place = (Object, u32);

/// Stack variables and call parameters. Each cell holds its size and a register with its bytes.
#[derive(Clone, Debug, Default)]
pub(super) struct Private(BTreeMap<Place, (u32, Id)>);

impl Private {
    fn overlapping(&self, (object, offset): Place, bytes: u32) -> SmallVec<[(u32, u32, Id); 2]> {
        let near = self
            .0
            .range((object, offset.saturating_sub(7))..(object, offset.saturating_add(bytes)));
        near.map(|(&(_, start), &(size, value))| (start, size, value))
            .filter(|&(start, size, _)| start + size > offset)
            .collect()
    }

    pub fn store(
        &mut self,
        graph: &mut Graph<'_>,
        place @ (object, offset): Place,
        bytes: u32,
        value: Id,
    ) {
        for (start, size, old) in self.overlapping(place, bytes) {
            self.0.remove(&(object, start));
            for byte in
                (start..start + size).filter(|byte| !(offset..offset + bytes).contains(byte))
            {
                self.0.insert(
                    (object, byte),
                    (1, graph.part(old, Slice::unsigned(byte - start, 1), 2)),
                );
            }
        }
        let value = graph.part(value, Slice::unsigned(0, bytes), bytes.max(2));
        self.0.insert(place, (bytes, value));
    }

    /// Bytes that were never stored read as zero.
    pub fn load(&self, graph: &mut Graph<'_>, object: Object, slice: Slice, width: u32) -> Id {
        let Slice { offset, bytes, .. } = slice;
        match self.overlapping((object, offset), bytes)[..] {
            [] => graph.constant(0, width),
            [(start, size, value)] if start <= offset && offset + bytes <= start + size => graph
                .part(
                    value,
                    Slice {
                        offset: offset - start,
                        ..slice
                    },
                    width,
                ),
            _ => {
                let half = bytes / 2;
                let [low, high] = [0, half].map(|at| {
                    self.load(
                        graph,
                        object,
                        Slice::unsigned(offset + at, half),
                        half.max(2),
                    )
                });
                let whole = if half == 1 {
                    let shift = graph.constant(256, 2);
                    graph.op("mad.lo.u16", &[high, shift, low], 2)
                } else {
                    graph.join(low, high)
                };
                graph.part(whole, Slice { offset: 0, ..slice }, width)
            }
        }
    }

    /// A load at `slice` plus `index` bytes, as a choice among the elements of a small array.
    pub fn load_indexed(
        &self,
        graph: &mut Graph<'_>,
        (object, index): (Object, Id),
        (offset, slice): (i64, Slice),
        width: u32,
    ) -> Option<Id> {
        const MAX_ELEMENTS: u32 = 16;
        let (&(_, last), &(size, _)) =
            self.0.range((object, 0)..=(object, u32::MAX)).next_back()?;
        let count =
            Some((last + size).div_ceil(slice.bytes)).filter(|&count| count <= MAX_ELEMENTS)?;
        let mut elements = (0..count).map(|element| Slice {
            offset: element * slice.bytes,
            ..slice
        });
        let first = self.load(graph, object, elements.next()?, width);
        Some(elements.fold(first, |others, element| {
            let wanted = graph.constant(i128::from(element.offset) - i128::from(offset), 8);
            let (is_this, value) = (
                graph.op("setp.eq.s64", &[index, wanted], 0),
                self.load(graph, object, element, width),
            );
            graph.select(is_this, value, others)
        }))
    }

    pub fn copy(&mut self, from: Object, to: Object) {
        self.free(to);
        let cells: Vec<_> = self
            .0
            .range((from, 0)..=(from, u32::MAX))
            .map(|(&(_, offset), &cell)| ((to, offset), cell))
            .collect();
        self.0.extend(cells);
    }

    pub fn free(&mut self, object: Object) {
        while let Some((&place, _)) = self.0.range((object, 0)..=(object, u32::MAX)).next() {
            self.0.remove(&place);
        }
    }

    /// Frees the variables of a call that has returned, and of those that it made.
    pub fn free_from(&mut self, activation: u32) {
        self.0.split_off(&(
            Object::Private {
                activation,
                variable: 0,
            },
            0,
        ));
    }
}

/// A branch that skips fewer instructions than this hardly saves more than it costs.
const HEAVY_WORK: f32 = 120.0;
/// How often a warp is taken to need heavy work that its data decides on.
pub(super) const TAKEN: f32 = 0.4;

#[derive(Clone, Debug, Default)]
pub(super) struct State {
    /// The predicates that are all true on this path, each with the `work` before its branch.
    pub path: Vec<(Id, f32)>,
    /// The routine's carried registers.
    pub registers: Vec<Option<Id>>,
    pub private: Private,
    /// The images that the path has written, and `None` if it has written a buffer.
    pub stored: BTreeSet<Option<usize>>,
    /// The instructions that a warp of plain code is expected to have run by here.
    pub work: f32,
    /// The same, if ordinary data always takes it down the shorter side of a branch.
    pub least_work: f32,
}

/// Heavy work that a work-item does only if `condition` holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Detour {
    pub condition: Id,
    pub work: f32,
}

fn all(graph: &mut Graph<'_>, path: &[(Id, f32)]) -> Id {
    let always = graph.truth(true);
    path.iter()
        .fold(always, |all, &(predicate, _)| graph.and(all, predicate))
}

impl State {
    /// The work of copying or merging it.
    pub fn size(&self) -> usize {
        self.path.len() + self.registers.len() / 8 + self.private.0.len()
    }

    /// The predicate under which this path runs, unless it always does.
    pub fn guard(&self, graph: &mut Graph<'_>) -> Option<Id> {
        (!self.path.is_empty()).then(|| all(graph, &self.path))
    }

    /// Keeps the case that `condition` is false, and returns the other.
    pub fn fork(&mut self, graph: &mut Graph<'_>, condition: Id) -> Self {
        let mut taken = self.clone();
        taken.path.push((condition, self.work));
        self.path.push((graph.not(condition), self.work));
        taken
    }

    /// Joins two paths that have reached one place. No thread takes both.
    pub fn merge(
        &mut self,
        graph: &mut Graph<'_>,
        mut other: Self,
    ) -> Result<Option<Detour>, Obstacle> {
        if self.work < other.work {
            std::mem::swap(self, &mut other);
        }
        let common = self
            .path
            .iter()
            .zip(&other.path)
            .take_while(|(a, b)| a.0 == b.0)
            .count();
        let before = other.path.get(common).map_or(other.work, |&(_, work)| work);
        let is_special_case = [&self.path, &other.path].iter().all(|path| {
            let parting = path.get(common).map(|&(id, _)| graph[id].sources);
            parting.is_none_or(|sources| sources.contains(Sources::SPECIAL_CASE))
        });
        let (mine, theirs) = (
            all(graph, &self.path[common..]),
            all(graph, &other.path[common..]),
        );
        let either = graph.or(mine, theirs);
        self.path.truncate(common);
        self.path.extend(
            graph
                .as_constant(either)
                .is_none()
                .then_some((either, before)),
        );

        self.stored.append(&mut other.stored);
        let (extra, sources) = (self.work - other.work, graph[mine].sources);
        // Where the position alone decides, a warp nearly always runs both sides.
        let diverges = sources.contains(Sources::POSITION)
            && !sources.intersects(Sources::MEMORY | Sources::ROUNDING);
        let detour = (extra >= HEAVY_WORK && !diverges).then_some(Detour {
            condition: mine,
            work: extra,
        });
        self.least_work = if diverges || is_special_case {
            self.least_work.max(other.least_work)
        } else {
            self.least_work.min(other.least_work)
        };
        self.work += if diverges {
            other.work - before
        } else {
            detour.map_or(0.0, |_| (TAKEN - 1.0) * extra)
        };

        for (own, their) in self.registers.iter_mut().zip(other.registers) {
            *own = own
                .zip(their)
                .map(|(own, their)| graph.select(mine, own, their))
                .or(*own)
                .or(their);
        }
        for (place, (bytes, their)) in other.private.0 {
            let value = match self.private.overlapping(place, bytes)[..] {
                [] => their,
                [(start, size, own)] if (start, size) == (place.1, bytes) => {
                    graph.select(mine, own, their)
                }
                _ => {
                    return Err(Obstacle::Unsupported(
                        "a private variable that two paths store in different pieces",
                    ));
                }
            };
            self.private.0.insert(place, (bytes, value));
        }
        Ok(detour)
    }
}

//! A tile's stores. They all run after its loads, and neighbouring texels go out as one vector.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::Graph;
use super::node::{Access, Id, Ids, ImageOp, Node};
use super::texel::Spot;

/// `prmt` selectors that join the low bytes, or the low halves, of two registers.
const JOIN_BYTES: u32 = 0x0040;
const JOIN_HALVES: u32 = 0x5410;

struct TexelStore {
    spot: Spot,
    packed: Id,
    guard: Option<Id>,
}

#[expect(clippy::large_enum_variant, reason = "most stores are texels")]
enum Store {
    Ready(Id),
    Texel(TexelStore),
}

#[derive(Default)]
pub(super) struct Stores {
    /// The stores to each image, and to all buffers, in the order of the source.
    by_target: BTreeMap<Option<usize>, Vec<Store>>,

    /// The image and sampler arguments whose facts the graph relies on.
    pub images: BTreeSet<usize>,
    pub samplers: BTreeSet<usize>,
}

impl Stores {
    pub fn written_images(&self) -> impl Iterator<Item = usize> {
        self.by_target.keys().flatten().copied()
    }

    pub fn writes_buffers(&self) -> bool {
        self.by_target.contains_key(&None)
    }

    pub fn push_buffer(&mut self, graph: &mut Graph<'_>, access: Access) {
        self.push(
            None,
            Store::Ready(graph.add_distinct(Node::Memory(Box::new(access)), 4)),
        );
    }

    pub fn push_image(&mut self, graph: &mut Graph<'_>, op: ImageOp) {
        self.push(
            Some(op.image),
            Store::Ready(graph.add_distinct(Node::Image(Box::new(op)), 4)),
        );
    }

    pub fn push_texel(&mut self, spot: Spot, packed: Id, guard: Option<Id>) {
        self.push(
            Some(spot.image),
            Store::Texel(TexelStore {
                spot,
                packed,
                guard,
            }),
        );
    }

    fn push(&mut self, target: Option<usize>, store: Store) {
        self.by_target.entry(target).or_default().push(store);
    }

    /// The store nodes, in the order in which they must run.
    pub fn finish(&self, graph: &mut Graph<'_>) -> Vec<Id> {
        let mut nodes = Vec::new();
        for stores in self.by_target.values() {
            if let Some(texels) = by_position(stores) {
                let texels: Vec<_> = texels.into_values().collect();
                let mut rest = &texels[..];
                while !rest.is_empty() {
                    let (run, later) = rest.split_at(vector_length(rest));
                    nodes.push(store_run(graph, run));
                    rest = later;
                }
            } else {
                nodes.extend(stores.iter().map(|store| match store {
                    Store::Ready(node) => *node,
                    Store::Texel(texel) => store_run(graph, &[texel]),
                }));
            }
        }
        nodes
    }
}

/// The last store to each texel, by row and column. Stores can be reordered like this only if
/// they all run or none does, and their distances from each other are constants.
fn by_position(stores: &[Store]) -> Option<BTreeMap<[i128; 2], &TexelStore>> {
    let Store::Texel(first) = stores.first()? else {
        return None;
    };
    let positioned = stores.iter().map(|store| match store {
        Store::Texel(
            texel @ TexelStore {
                spot: Spot { at: [x, y], .. },
                guard,
                ..
            },
        ) if *guard == first.guard
            && [&x.terms, &y.terms] == first.spot.at.each_ref().map(|at| &at.terms) =>
        {
            Some(([y.constant, x.constant], texel))
        }
        _ => None,
    });
    positioned.collect()
}

/// How many of the texels, from the first, fill one aligned vector.
fn vector_length(texels: &[&TexelStore]) -> usize {
    let first = &texels[0].spot;
    let fills = |&length: &usize| {
        let bytes = length as u32 * first.format.texel_bytes();
        let ends_row = |last: &&TexelStore| {
            last.spot.at == [first.at[0].offset(length as i128 - 1), first.at[1].clone()]
        };
        bytes <= first.alignment()
            && first.byte() % i64::from(bytes) == 0
            && texels.get(length - 1).is_some_and(ends_row)
    };
    [16, 8, 4, 2].into_iter().find(fills).unwrap_or(1)
}

fn store_run(graph: &mut Graph<'_>, run: &[&TexelStore]) -> Id {
    let TexelStore { spot, guard, .. } = run[0];
    let texel_bytes = spot.format.texel_bytes();
    let mut values = Ids::new();
    for texel in run {
        values.extend((0..texel_bytes.div_ceil(4)).map(|word| graph.result(texel.packed, word)));
    }
    for (bytes, selector) in [(1, JOIN_BYTES), (2, JOIN_HALVES)] {
        if texel_bytes <= bytes && values.len() > 1 {
            let selector = graph.constant(selector, 4);
            values = values
                .chunks(2)
                .map(|pair| graph.op("prmt.b32", &[pair[0], pair[1], selector], 4))
                .collect();
        }
    }
    let access = graph.row_access(
        spot,
        "st.global",
        spot.byte(),
        run.len() as u32 * texel_bytes,
    );
    graph.add_distinct(
        Node::Memory(Box::new(Access {
            values,
            guard: *guard,
            ..access
        })),
        4,
    )
}

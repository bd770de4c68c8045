//! Direct access to the texels of a pitched image.

use ptx_defines::record::RecordField;
use ptx_defines::{Component, Format};

use super::Layout;
use super::affine::{Affine, Unknown, gcd};
use super::graph::Graph;
use super::node::{Access, Ids, Node};
use crate::emit::TexelType;

/// The widest load or store. Rows start on a multiple of it, and no row ends inside one.
const VECTOR_BYTES: i128 = 16;

/// A texel that is inside its image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Spot {
    pub image: usize,
    pub format: Format,
    pub at: [Affine; 2],
}

impl Spot {
    /// The constant part of the texel's byte offset in its row.
    pub fn byte(&self) -> i64 {
        self.at[0].constant as i64 * i64::from(self.format.texel_bytes())
    }

    /// The bytes of the image that there are for each work-item.
    pub fn footprint(&self, layout: Layout) -> f32 {
        let moves = |unknown| {
            self.at
                .iter()
                .map(|at| at.factor(unknown).abs())
                .max()
                .unwrap_or(0) as f32
        };
        let items = layout.tile.width * layout.band_rows();
        moves(Unknown::Column) * moves(Unknown::Band) / items as f32
            * self.format.texel_bytes() as f32
    }

    /// The widest access for which every thread has the texel at the same place.
    pub fn alignment(&self) -> u32 {
        gcd(
            self.at[0].period() * i128::from(self.format.texel_bytes()),
            VECTOR_BYTES,
        ) as u32
    }
}

impl Graph<'_> {
    /// An access of `bytes` at an `offset` in the spot's row, which is counted as in [`Spot::byte`].
    pub fn row_access(&mut self, spot: &Spot, mnemonic: &str, offset: i64, bytes: u32) -> Access {
        let [x, y] = &spot.at;
        let column = x.without_constant().times(spot.format.texel_bytes().into());
        let base = self.add(Node::Field(spot.image, RecordField::Base), 8);
        let pitch = self.add(Node::Field(spot.image, RecordField::Pitch), 4);
        let (across, first_row) = (
            self.linear(column.clone(), 8),
            self.linear(y.without_constant(), 4),
        );
        // All rows start from one address, so that each further row costs one instruction.
        let mut address = self.add_addresses(base, across);
        for rows in [first_row, self.constant(y.constant, 4)] {
            if self.as_constant(rows) != Some(0) {
                // ptxas fuses these two, and takes a `mad.wide` apart.
                let down = self.op("mul.wide.s32", &[rows, pitch], 8);
                address = self.op("add.s64", &[address, down], 8);
            }
        }
        let down = if self.layout.row_stride > 1 {
            Unknown::Phase
        } else {
            Unknown::Band
        };
        let steps = [Unknown::Column, down]
            .map(|unknown| [column.factor(unknown) as i64, y.factor(unknown) as i64]);
        Access {
            mnemonic: mnemonic.into(),
            element: ["u8", "u16", "b32"][bytes.min(4) as usize / 2].into(),
            elements: bytes.div_ceil(4),
            address,
            offset,
            guard: None,
            values: Ids::new(),
            image: Some(spot.image),
            steps,
        }
    }

    /// The first `count` result words of a read. It loads the whole aligned vector around the
    /// texel, which the reads of its neighbours then find in the graph.
    pub fn load_texel(
        &mut self,
        spot: &Spot,
        access: ptx_defines::Access,
        of: TexelType,
        count: usize,
    ) -> Ids {
        let (format, vector) = (spot.format, spot.alignment());
        let within = spot.byte().rem_euclid(vector.into());
        let mnemonic = if access.can_write() {
            "ld.global"
        } else {
            "ld.global.nc"
        };
        let load = self.row_access(spot, mnemonic, spot.byte() - within, vector);
        let load = self.add(Node::Memory(Box::new(load)), 4);
        let (first_word, texel) = (within as u32 / 4, within as u32 % 4 / format.texel_bytes());
        let is_raw = format.texel_bytes() == 4 * format.channels() && !format.is_packed();
        let channel = |graph: &mut Self, channel: usize| match format.swizzle()[channel] {
            Component::Zero if of != TexelType::F16x2 => graph.constant(0, 4),
            Component::One if of != TexelType::F16x2 => graph.constant(
                if of == TexelType::F32 {
                    1f32.to_bits()
                } else {
                    1
                },
                4,
            ),
            Component::Stored(stored) if of != TexelType::F16x2 && is_raw => {
                graph.result(load, first_word + u32::from(stored))
            }
            _ => {
                let words = (0..format.texel_bytes().div_ceil(4))
                    .map(|word| graph.result(load, first_word + word))
                    .collect();
                graph.add(
                    Node::Unpack {
                        format,
                        of,
                        texel,
                        channel,
                        words,
                    },
                    4,
                )
            }
        };
        (0..count).map(|index| channel(self, index)).collect()
    }
}

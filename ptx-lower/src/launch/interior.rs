//! Splits a tiled kernel's range into the interior and the border.

use super::Launch;
use crate::manifest::{Axis, Tiling};

/// The rectangle of tiles in which all of a tiled kernel's bounds hold, and the grid that runs
/// it and the border around it.
#[derive(Debug, Default)]
pub(super) struct Interior {
    pub start: [u64; 2],
    pub end: [u64; 2],
    pub border_rows: u64,
    pub grid: [u64; 2],
}

impl Interior {
    /// `None` means that the tiling does not belong to these arguments.
    pub fn of(tiling: &Tiling, launch: &Launch<'_>) -> Option<Self> {
        let [width, height, _] = launch.range.size();
        let stride = u64::from(tiling.row_stride);
        let cell = [
            u64::from(tiling.tile.width),
            u64::from(tiling.tile.height) * stride,
        ];
        let mut start = [0i128; 2];
        let mut end = [width.checked_div(cell[0])?, height.checked_div(cell[1])?].map(i128::from);
        for bound in &tiling.bounds {
            let mut slack = i128::from(bound.constant);
            for &(factor, quantity) in &bound.terms {
                slack += i128::from(factor) * launch.quantity(quantity)?;
            }
            let axis = usize::from(bound.axis != Axis::X);
            match i128::from(bound.step) {
                0 if slack < 0 => end[axis] = 0,
                0 => {}
                step @ 1.. => start[axis] = start[axis].max(-slack.div_euclid(step)),
                step => end[axis] = end[axis].min(slack.div_euclid(-step) + 1),
            }
        }
        if start[0] >= end[0] || start[1] >= end[1] {
            (start, end) = ([0; 2], [0; 2]);
        }
        let (start, end) = (
            start.map(|index| index as u64),
            end.map(|index| index as u64),
        );

        let block = tiling.block.map(|side| u64::from(side.get()));
        let bands = end[1] - start[1];
        let border_items = width * height - (end[0] - start[0]) * cell[0] * bands * cell[1];
        let border_blocks = border_items.div_ceil(block[0] * block[1]);
        // Blocks start at column zero, so that a warp's accesses start on a cache line.
        // A grid has only 65535 rows, so a large border widens it.
        let columns = end[0]
            .div_ceil(block[0])
            .max(border_blocks.div_ceil(1 << 14))
            .max(1);
        let border_rows = border_blocks.div_ceil(columns);
        let rows = border_rows + (bands * stride).div_ceil(block[1]);
        Some(Self {
            start,
            end,
            border_rows,
            grid: [columns, rows],
        })
    }
}

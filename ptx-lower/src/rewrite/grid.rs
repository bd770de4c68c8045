//! Finds a thread's work-item, in kernels whose grid is not their range.
//!
//! This is the device's half of the launch rules in [`crate::launch`].

use super::writer::{Writer, put};
use crate::manifest::{Axis, Hidden, Tiling};

/// One work-item for each thread. Threads past the range leave.
pub(super) fn items(out: &mut Writer<'_>) {
    let p = &out.setting.prefix;
    declare_ids(out);
    put!(
        out,
        "{{ .reg .b32 %{p}t<3>; .reg .b64 %{p}thread; .reg .pred %{p}outside;"
    );
    for axis in used_axes(out) {
        let (id, a) = (p.id(axis), axis.letter());
        let size = out.register(Hidden::GlobalSize { axis });
        put!(
            out,
            "mov.u32 %{p}t0, %ctaid.{a}; mov.u32 %{p}t1, %ntid.{a}; mov.u32 %{p}t2, %tid.{a};"
        );
        // Only along x can a grid have more than 2³² threads.
        if axis == Axis::X {
            put!(
                out,
                "mul.wide.u32 {id}, %{p}t0, %{p}t1; cvt.u64.u32 %{p}thread, %{p}t2; add.u64 {id}, {id}, %{p}thread;"
            );
            put!(out, "setp.ge.u64 %{p}outside, {id}, {size};");
        } else {
            put!(
                out,
                "mad.lo.u32 %{p}t0, %{p}t0, %{p}t1, %{p}t2; cvt.u64.u32 {id}, %{p}t0; cvt.u32.u64 %{p}t1, {size};"
            );
            put!(
                out,
                "setp.ge.or.u32 %{p}outside, %{p}t0, %{p}t1, %{p}outside;"
            );
        }
    }
    put!(out, "@%{p}outside ret; }}");
    add_offsets(out);
}

/// The grid's first rows run the border, one work-item for each thread. The others jump to the
/// label `interior`.
///
/// The border is numbered row by row: first the rows above and below the interior, then the
/// columns on both its sides.
pub(super) fn border(out: &mut Writer<'_>, tiling: &Tiling) {
    let p = &out.setting.prefix;
    let cell = [tiling.tile.width, tiling.tile.height * tiling.row_stride];
    let [block_width, block_height] = tiling.block;
    let border_rows = out.register(Hidden::BorderRows);
    declare_ids(out);
    put!(out, "{{ .reg .pred %{p}past, %{p}beside;");
    put!(
        out,
        ".reg .b32 %{p}item, %{p}t, %{p}x, %{p}y, %{p}row, %{p}above;"
    );
    put!(out, "mov.u32 %{p}item, %ctaid.y;");
    put!(
        out,
        "setp.ge.u32 %{p}past, %{p}item, {border_rows}; @%{p}past bra.uni {p}interior;"
    );
    put!(
        out,
        "mov.u32 %{p}x, %nctaid.x; mov.u32 %{p}t, %ctaid.x; mad.lo.u32 %{p}item, %{p}item, %{p}x, %{p}t;"
    );
    put!(
        out,
        "mov.u32 %{p}t, %tid.y; mad.lo.u32 %{p}item, %{p}item, {block_height}, %{p}t;"
    );
    put!(
        out,
        "mov.u32 %{p}t, %tid.x; mad.lo.u32 %{p}item, %{p}item, {block_width}, %{p}t;"
    );
    // Along each axis: where the interior starts, its length, and what is left of the range.
    for (axis, cell) in [Axis::X, Axis::Y].into_iter().zip(cell) {
        let hidden = [
            Hidden::InteriorStart { axis },
            Hidden::InteriorEnd { axis },
            Hidden::GlobalSize { axis },
        ];
        let ([start, end, size], a) = (hidden.map(|hidden| out.register(hidden)), axis.letter());
        put!(
            out,
            ".reg .b32 %{p}first_{a}, %{p}inner_{a}, %{p}whole_{a}, %{p}outer_{a};"
        );
        put!(out, "mul.lo.u32 %{p}first_{a}, {start}, {cell};");
        put!(
            out,
            "sub.u32 %{p}t, {end}, {start}; mul.lo.u32 %{p}inner_{a}, %{p}t, {cell};"
        );
        put!(
            out,
            "cvt.u32.u64 %{p}whole_{a}, {size}; sub.u32 %{p}outer_{a}, %{p}whole_{a}, %{p}inner_{a};"
        );
    }
    put!(out, "mul.lo.u32 %{p}above, %{p}outer_y, %{p}whole_x;");
    put!(
        out,
        "mad.lo.u32 %{p}t, %{p}inner_y, %{p}outer_x, %{p}above;"
    );
    put!(out, "setp.ge.u32 %{p}past, %{p}item, %{p}t; @%{p}past ret;");
    put!(
        out,
        "setp.ge.u32 %{p}beside, %{p}item, %{p}above; @%{p}beside sub.u32 %{p}item, %{p}item, %{p}above;"
    );
    put!(
        out,
        "selp.u32 %{p}row, %{p}outer_x, %{p}whole_x, %{p}beside;"
    );
    put!(
        out,
        "div.u32 %{p}y, %{p}item, %{p}row; mul.lo.u32 %{p}t, %{p}y, %{p}row; sub.u32 %{p}x, %{p}item, %{p}t;"
    );
    put!(
        out,
        "setp.ge.and.u32 %{p}past, %{p}y, %{p}first_y, !%{p}beside; @%{p}past add.u32 %{p}y, %{p}y, %{p}inner_y;"
    );
    put!(
        out,
        "setp.ge.and.u32 %{p}past, %{p}x, %{p}first_x, %{p}beside; @%{p}past add.u32 %{p}x, %{p}x, %{p}inner_x;"
    );
    put!(
        out,
        "@%{p}beside add.u32 %{p}y, %{p}y, %{p}first_y; mov.u32 %{p}t, %ctaid.z;"
    );
    for (axis, value) in Axis::ALL.into_iter().zip(["x", "y", "t"]) {
        put!(out, "cvt.u64.u32 {}, %{p}{value};", p.id(axis));
    }
    put!(out, "}}");
    add_offsets(out);
}

/// Sets the registers `column`, `band`, `phase` and `plane` to a thread's place in the interior.
/// Threads outside it leave.
pub(crate) fn interior(out: &mut Writer<'_>, tiling: &Tiling) {
    let p = &out.setting.prefix;
    let ([block_width, block_height], stride) = (tiling.block, tiling.row_stride);
    let border_rows = out.register(Hidden::BorderRows);
    let [[left, right], [top, bottom]] = [Axis::X, Axis::Y].map(|axis| {
        [Hidden::InteriorStart { axis }, Hidden::InteriorEnd { axis }]
            .map(|edge| out.register(edge))
    });
    put!(out, ".reg .b32 %{p}column, %{p}band, %{p}phase, %{p}plane;");
    put!(
        out,
        "{{ .reg .b32 %{p}block, %{p}thread, %{p}row; .reg .pred %{p}outside;"
    );
    put!(
        out,
        "mov.u32 %{p}block, %ctaid.x; mov.u32 %{p}thread, %tid.x; mov.u32 %{p}plane, %ctaid.z;"
    );
    put!(
        out,
        "mad.lo.u32 %{p}column, %{p}block, {block_width}, %{p}thread;"
    );
    put!(
        out,
        "mov.u32 %{p}block, %ctaid.y; mov.u32 %{p}thread, %tid.y; sub.u32 %{p}block, %{p}block, {border_rows};"
    );
    put!(
        out,
        "mad.lo.u32 %{p}row, %{p}block, {block_height}, %{p}thread;"
    );
    // ptxas divides in full even by 1.
    if stride.is_power_of_two() {
        let (mask, shift) = (stride - 1, stride.ilog2());
        put!(
            out,
            "and.b32 %{p}phase, %{p}row, {mask}; shr.u32 %{p}row, %{p}row, {shift};"
        );
    } else {
        put!(
            out,
            "rem.u32 %{p}phase, %{p}row, {stride}; div.u32 %{p}row, %{p}row, {stride};"
        );
    }
    put!(
        out,
        "add.u32 %{p}band, %{p}row, {top}; setp.ge.u32 %{p}outside, %{p}band, {bottom};"
    );
    put!(
        out,
        "setp.lt.or.u32 %{p}outside, %{p}column, {left}, %{p}outside;"
    );
    put!(
        out,
        "setp.ge.or.u32 %{p}outside, %{p}column, {right}, %{p}outside; @%{p}outside ret; }}"
    );
}

fn used_axes(out: &mut Writer<'_>) -> impl Iterator<Item = Axis> + use<> {
    Axis::ALL
        .into_iter()
        .take(out.dimensions().unwrap_or(3) as usize)
}

fn declare_ids(out: &mut Writer<'_>) {
    out.computes_ids = true;
    for id in Axis::ALL.map(|axis| out.setting.prefix.id(axis)) {
        put!(out, ".reg .b64 {id}; mov.b64 {id}, 0;");
    }
}

fn add_offsets(out: &mut Writer<'_>) {
    for axis in used_axes(out) {
        if let Some(offset) = out.offset(axis) {
            put!(
                out,
                "add.u64 {0}, {0}, {offset};",
                out.setting.prefix.id(axis)
            );
        }
    }
}

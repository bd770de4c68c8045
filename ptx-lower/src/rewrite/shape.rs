//! Chooses how a kernel's work-items map to threads.

use std::num::NonZeroU16;

use super::builtin::{Action, Builtin, Coordinates};
use super::function::Plan;
use super::program::Callee;
use super::traits::Traits;
use super::writer::Writer;
use crate::manifest::{ArgumentKind, Shape};
use crate::optimize::{self, Interior};

/// A warp of one row suits rows of texels. Coordinates that may run in any direction do better
/// with a squarer one.
const ROW_BLOCK_WIDTH: NonZeroU16 = NonZeroU16::new(32).unwrap();
const SQUARE_BLOCK_WIDTH: NonZeroU16 = NonZeroU16::new(16).unwrap();

pub(super) fn choose<'a>(
    out: &mut Writer<'a>,
    plan: &Plan<'_>,
    notes: &mut Vec<String>,
) -> (Shape, Option<Interior>) {
    let (program, rewriter) = (out.setting.program, out.setting.rewriter);
    let (header, traits) = (
        &program.module.functions[plan.function()],
        program.function(plan.function()).all,
    );
    let obstacle = if out.facts.range.is_none() {
        Some("the range is not known")
    } else if traits.contains(Traits::SEES_GROUP) || plan.has(ArgumentKind::Local) {
        Some("it uses local ids, local memory, barriers, thread registers or an open call")
    } else if header.attributes.iter().any(|(name, _)| *name != ".pragma") {
        Some("its header constrains its blocks")
    } else if plan.called.contains(Traits::READS_RANGE) {
        Some("a function that cannot be inlined reads the range")
    } else {
        None
    };
    if let Some(obstacle) = obstacle {
        notes.push(format!(
            "not tiled, and a block is a work-group: {obstacle}"
        ));
        return (Shape::Groups, None);
    }

    if !rewriter.optimise {
        notes.push("not tiled: optimisation is off".to_owned());
    } else {
        match optimize::tile(out, plan.function(), rewriter.tile) {
            Ok(interior) => {
                notes.extend(interior.notes());
                return (Shape::Tiles(interior.tiling().clone()), Some(interior));
            }
            Err(obstacle) => notes.push(format!("not tiled: {obstacle}")),
        }
    }
    let mut calls = plan
        .frames
        .list
        .iter()
        .flat_map(|frame| &program.function(frame.function).calls);
    let roams = calls.any(|&(_, callee)| {
        matches!(callee, Callee::Builtin(Builtin::Image(call))
            if matches!(call.action, Action::Read { coordinates: Coordinates::Float, .. }))
    });
    (
        Shape::Items {
            block_width: if roams {
                SQUARE_BLOCK_WIDTH
            } else {
                ROW_BLOCK_WIDTH
            },
        },
        None,
    )
}

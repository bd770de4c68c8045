//! The unmangled names, for front ends other than OpenCL C. `docs/front-ends.md` lists them.

use std::sync::LazyLock;

use ptx_defines::{Access, ImageKind};
use rustc_hash::FxHashMap;

use super::image::{Action, Convention, Coordinates, Extras, ImageCall, ImageQuery, Level};
use super::{Builtin, Recognition, SyncCall, WORK_ITEM_QUERIES};
use crate::TexelType;

/// Every plain name starts with this.
pub(super) const PREFIX: &str = "ptxl_";

/// Every built-in by its name, without the prefix.
pub(super) static BUILTINS: LazyLock<FxHashMap<String, Builtin>> = LazyLock::new(|| {
    let sync = [
        (SyncCall::Barrier { scoped: true }, "barrier"),
        (
            SyncCall::SubGroupBarrier { scoped: true },
            "sub_group_barrier",
        ),
        (SyncCall::MemFence, "mem_fence"),
        (SyncCall::Fence, "fence"),
    ];
    let images = ImageKind::ALL
        .into_iter()
        .flat_map(|kind| Access::ALL.map(|access| (kind, access)))
        .flat_map(|(kind, access)| ImageCall::all(kind, access, Convention::Plain));
    images
        .map(|call| (image_name(call), Builtin::Image(call)))
        .chain(WORK_ITEM_QUERIES.map(|(query, name)| (name.into(), Builtin::WorkItem(query))))
        .chain(sync.map(|(call, name)| (name.into(), Builtin::Sync(call))))
        .collect()
});

/// What `name`, which followed the prefix, is.
pub(super) fn recognise(name: &str) -> Recognition {
    match BUILTINS.get(name) {
        Some(&builtin) => Recognition::Ours(builtin),
        None => Recognition::Unsupported(
            "no operation has this name; image operations are named \
             ptxl_VERB_KIND_ACCESS_TEXEL[_lod|_grad][_offset][_compare]",
        ),
    }
}

fn image_name(call: ImageCall) -> String {
    let kind = call.kind.name().trim_start_matches("image");
    let access = ["ro", "wo", "rw"][call.access as usize];
    let (verb, texel, level, extras) = match call.action {
        Action::Query(query) => return format!("{}_{kind}_{access}", query_name(query)),
        Action::Write { texel, level } => ("write", texel, level, Extras::default()),
        Action::Read {
            sampled,
            coordinates,
            texel,
            level,
            extras,
        } => {
            let verb = match (extras.gather, coordinates) {
                (Some(channel), _) => {
                    ["gather_r", "gather_g", "gather_b", "gather_a"][channel as usize]
                }
                (None, Coordinates::Float) => "sample",
                (None, Coordinates::Int) if sampled => "fetch",
                (None, Coordinates::Int) => "read",
            };
            (verb, texel, level, extras)
        }
    };
    let texel = match texel {
        TexelType::F32 => "f32",
        TexelType::F16 | TexelType::F16x2 => "f16",
        TexelType::I32 => "i32",
        TexelType::U32 => "u32",
    };
    let level = match level {
        Level::None => "",
        Level::Lod => "_lod",
        Level::Gradients => "_grad",
    };
    let offset = if extras.offset { "_offset" } else { "" };
    let compare = if extras.compare { "_compare" } else { "" };
    format!("{verb}_{kind}_{access}_{texel}{level}{offset}{compare}")
}

fn query_name(query: ImageQuery) -> &'static str {
    match query {
        ImageQuery::Width => "width",
        ImageQuery::Height => "height",
        ImageQuery::Depth => "depth",
        ImageQuery::Dimensions => "dimensions",
        ImageQuery::Layers => "layers",
        ImageQuery::Levels => "levels",
        ImageQuery::ChannelOrder => "channel_order",
        ImageQuery::ChannelType => "channel_type",
    }
}

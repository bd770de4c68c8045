//! What each operation means, written once for known and unknown facts.
//!
//! A read goes `location` → `mip` → `filter` → `address` → `fetch` → `decode` →
//! the swizzle in `format`. A write goes `location` → `encode` → `memory`.

mod address;
mod cube;
mod decode;
mod encode;
mod fence;
mod fetch;
mod filter;
mod format;
mod location;
mod memory;
mod mip;
mod query;
mod read;
mod sampling;
mod view;
mod work_item;
mod write;

pub(super) use location::{Form, MipForm};

use ptx_defines::Access;

use super::builder::Builder;
use super::helper::Job;
use super::ptx::Value;
use super::{EmitError, Image, Operation};
use location::Location;
use sampling::SamplerWord;
use view::View;

type Result<T> = std::result::Result<T, EmitError>;

/// Four 32-bit values: the channels of a texel, or the words that hold it.
type Quad = [Value; 4];

pub(super) fn operation(b: &mut Builder<'_>, operation: &Operation<'_>) -> Result<()> {
    match operation {
        Operation::Read(op) => read::read(b, op),
        Operation::Gather(op) => read::gather(b, op),
        Operation::DepthCompare(op) => read::depth_compare(b, op),
        Operation::Unpack(op) => read::unpack(b, op),
        Operation::Write(op) => write::write(b, op),
        Operation::Pack(op) => write::pack(b, op),
        Operation::Query(op) => query::query(b, op),
        Operation::Dimensions(op) => query::dimensions(b, op),
        Operation::IsPlain(op) => query::is_plain(b, op),
        Operation::Fence(op) => fence::fence(b, op),
        Operation::WorkItem(op) => work_item::work_item(b, op),
    }
}

/// The body of a helper, given its arguments. Returns its result, if it has one.
pub(super) fn helper(
    b: &mut Builder<'_>,
    job: Job,
    record: &str,
    words: &[Value],
) -> Result<Option<Quad>> {
    let mut image = Image::generic(record);
    Ok(match job {
        Job::Read {
            form,
            class,
            sampler,
            coherent,
        } => {
            if coherent {
                image.access = Access::ReadWrite;
            }
            let view = View::new(b, &image, form.kind, class)?;
            let word = match sampler {
                Some(known) => SamplerWord::new(b, known.into())?,
                None => SamplerWord {
                    bits: words[form.operands()],
                    is_plain: false,
                },
            };
            Some(read::texel(
                b,
                &view,
                word,
                &Location::of_arguments(form, words),
                None,
            ))
        }
        Job::Write { form, class } => {
            let view = View::new(b, &image, form.kind, class)?;
            let texel = words.last_chunk().expect("the arguments end in a texel");
            write::texel(b, &view, &Location::of_arguments(form, words), *texel);
            None
        }
    })
}

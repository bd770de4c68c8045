//! The initializer of a PTX `.samplerref` variable.

use core::fmt;

use super::{Layout, PLAIN_FILTERS};
use crate::{AddressMode, Field, Sampler, SamplerError};

const ADDRESS_MODES: [AddressMode; 4] = [
    AddressMode::Clamp,
    AddressMode::ClampToEdge,
    AddressMode::Repeat,
    AddressMode::MirroredRepeat,
];
const ADDRESS_NAMES: [&str; 4] = ["clamp_to_border", "clamp_to_edge", "wrap", "mirror"];
const FILTER_NAMES: [&str; 2] = ["nearest", "linear"];

/// Prints the initializer of a `.samplerref`, for modules in `texmode_independent`.
///
/// With `CLK_ADDRESS_NONE` the address modes are left out, as the kernel does not depend on them.
///
/// ```
/// use ptx_sampler::{Sampler, SamplerRef};
///
/// let initializer = SamplerRef::try_from("repeat | normalized | linear".parse::<Sampler>()?)?;
/// assert_eq!(
///     format!(".global .samplerref tiled = {initializer};"),
///     ".global .samplerref tiled = { addr_mode_0 = wrap, addr_mode_1 = wrap, \
///      addr_mode_2 = wrap, filter_mode = linear };"
/// );
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SamplerRef {
    address: Option<&'static str>,
    filter: &'static str,
    normalized: bool,
}

impl TryFrom<Sampler> for SamplerRef {
    type Error = SamplerError;

    fn try_from(sampler: Sampler) -> Result<Self, SamplerError> {
        let layout = Layout::SamplerRef;
        let address = layout.encode(Field::Address, &ADDRESS_MODES, sampler.address());
        let filter = layout.encode(Field::Filter, &PLAIN_FILTERS, sampler.filter())?;
        layout.refuse_mip_and_ratio(sampler)?;
        Ok(Self {
            address: address.ok().map(|index| ADDRESS_NAMES[index as usize]),
            filter: FILTER_NAMES[filter as usize],
            normalized: sampler.normalized(),
        })
    }
}

impl fmt::Display for SamplerRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{ ")?;
        if let Some(mode) = self.address {
            (0..3).try_for_each(|axis| write!(f, "addr_mode_{axis} = {mode}, "))?;
        }
        write!(f, "filter_mode = {}", self.filter)?;
        if !self.normalized {
            f.write_str(", force_unnormalized_coords = 1")?;
        }
        f.write_str(" }")
    }
}

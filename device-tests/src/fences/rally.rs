//! A message-passing kernel: pairs of work-items take turns to check and raise a shared count.
//!
//! The count is read and written with plain accesses, and each side still has its own last value
//! in its L1 cache, so a fence that is too weak gives a stale count at once. Every wait is
//! bounded, so a fence that blocks is counted rather than hanging the GPU.

use anyhow::Result;
use ptx_defines::{FenceFlags, Format, Storage};
use ptx_lower::Target;
use ptx_runtime::{Arg, Buffer, Image, ImageDesc, Kernel, NdRange};

use super::form::{Distance, Form, OPERANDS};
use crate::matrix::device;
use crate::matrix::open_calls::{Argument, Declarations};

/// Few enough groups that they are all resident at once on any GPU.
const ITEMS: u32 = 512;
const GROUP_SIZE: u32 = Distance::OtherGroup as u32;
const TURNS: u32 = 32;
/// The most times that a work-item polls for its turns, in all.
const POLLS: u32 = 1 << 20;

/// Where the count is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    Local,
    Global,
    Image(Storage),
}

impl Medium {
    /// The flag that orders it.
    pub fn flag(self) -> FenceFlags {
        match self {
            Self::Local => FenceFlags::LOCAL,
            Self::Global => FenceFlags::GLOBAL,
            Self::Image(_) => FenceFlags::IMAGE,
        }
    }

    /// Code that loads `%count`, and code that stores `%next`.
    fn accesses(self, declarations: &mut Declarations) -> [String; 2] {
        let (space, address) = match self {
            Self::Local => ("shared", "%local"),
            Self::Global => ("global", "%global"),
            Self::Image(_) => {
                let at = [
                    Argument::B64("%data".into()),
                    Argument::word("%pair"),
                    Argument::word(0),
                ];
                let write = [&at[..], &["%next"; 4].map(Argument::word)].concat();
                return [
                    declarations.call("ptxl_read_2d_rw_u32", &at, &["%count", "%g", "%b", "%a"]),
                    declarations.call("ptxl_write_2d_rw_u32", &write, &[]),
                ];
            }
        };
        [
            format!("ld.{space}.u32 %count, [{address}];"),
            format!("st.{space}.u32 [{address}], %next;"),
        ]
    }
}

/// What went wrong in a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults {
    /// Turns that read an old count.
    pub stale: u32,
    /// Work-items that gave up waiting, or never finished.
    pub stuck: u32,
}

/// One run of the kernel.
#[derive(Clone, Copy, Debug)]
pub struct Rally {
    pub form: Form,
    pub medium: Medium,
    pub distance: Distance,
}

impl Rally {
    /// One turn. A barrier that joins the pair orders the turns by itself. Otherwise a flag
    /// does, and only the side whose turn it is takes the branch with the fences.
    fn turn(&self, target: Target, declarations: &mut Declarations) -> Result<String> {
        let [load, store] = self.medium.accesses(declarations);
        let play = format!(
            "{load}
            setp.ne.u32 %p, %count, %turn;
            @%p add.u32 %stale, %stale, 1;
            {store}"
        );
        let [acquire, release] = self.form.pair().map(|form| form.code(target, declarations));
        let (acquire, release) = (acquire?, release?);
        if self.form.joins(self.distance) {
            return Ok(format!("@!%mine bra played;\n{play}\nplayed:\n{release}"));
        }
        Ok(format!(
            "@!%mine bra played;
            poll:
            ld.volatile.global.u32 %seen, [%flag];
            add.u32 %polls, %polls, 1;
            setp.lt.u32 %p, %polls, {POLLS};
            setp.ne.and.u32 %p, %seen, %turn, %p;
            @%p bra poll;
            {acquire}
            {play}
            {release}
            st.volatile.global.u32 [%flag], %next;
            played:"
        ))
    }

    pub fn module(&self, target: Target) -> Result<String> {
        let mut declarations = Declarations::default();
        let turn = self.turn(target, &mut declarations)?;
        let (distance, [flags, order, scope]) = (self.distance as u32, OPERANDS);
        let global = match self.medium {
            Medium::Global => "mad.wide.u32 %global, %pair, 4, %data;",
            _ => "",
        };
        let kernel = format!(
            ".visible .entry rally(.param .u64 data, .param .u64 turns, .param .u64 tally)
            {{
            .shared .align 4 .b32 counts[{GROUP_SIZE}];
            .reg .b32 {flags}, {order}, {scope}, %id, %pair, %side, %local, %turn, %next;
            .reg .b32 %count, %g, %b, %a, %seen, %polls, %stale, %t;
            .reg .b64 %data, %global, %flag, %tally;
            .reg .pred %p, %mine;
            ld.param.u64 %data, [data];
            ld.param.u64 %flag, [turns];
            ld.param.u64 %tally, [tally];
            ld.global.u32 {flags}, [%tally+8];
            ld.global.u32 {order}, [%tally+12];
            ld.global.u32 {scope}, [%tally+16];
            mov.u32 %t, %tid.x;
            mov.u32 %id, %ctaid.x;
            mad.lo.u32 %id, %id, {GROUP_SIZE}, %t;
            and.b32 %side, %id, {distance};
            sub.u32 %pair, %id, %side;
            mad.wide.u32 %flag, %pair, 4, %flag;
            {global}
            rem.u32 %t, %pair, {GROUP_SIZE};
            mov.u32 %local, counts;
            mad.lo.u32 %local, %t, 4, %local;
            st.shared.u32 [%local], 0;
            barrier.sync 0;
            mov.u32 %turn, 0;
            mov.u32 %polls, 0;
            mov.u32 %stale, 0;
            setp.eq.u32 %mine, %side, 0;
            again:
            add.u32 %next, %turn, 1;
            {turn}
            not.pred %mine, %mine;
            mov.u32 %turn, %next;
            setp.lt.u32 %p, %turn, {TURNS};
            @%p bra again;
            red.global.add.u32 [%tally], %stale;
            setp.lt.u32 %p, %polls, {POLLS};
            @%p red.global.add.u32 [%tally+4], 1;
            ret;
            }}\n"
        );
        Ok(declarations.module(target, &kernel))
    }

    pub fn run(&self, kernel: &Kernel) -> Result<Faults> {
        let device = device()?;
        let zeros = [0u32; ITEMS as usize];
        let (counts, turns) = (
            Buffer::from_slice(device, &zeros)?,
            Buffer::from_slice(device, &zeros)?,
        );
        let tally = Buffer::from_slice(device, &[&[0, 0], &self.form.operands()[..]].concat())?;
        let image;
        let data: Arg<'_> = match self.medium {
            Medium::Image(storage) => {
                let format: Format = "CL_R/CL_UNSIGNED_INT32".parse()?;
                let desc = ImageDesc::d2(format, ITEMS, 1).with_storage(storage);
                image = Image::with_data(device, desc, &zeros)?;
                (&image).into()
            }
            Medium::Local | Medium::Global => (&counts).into(),
        };
        let range = NdRange::new([ITEMS.into()]).with_group([GROUP_SIZE]);
        // SAFETY: the kernel touches one word for each pair, and the five words of the tally.
        unsafe { kernel.launch(range, &[data, (&turns).into(), (&tally).into()])? };
        let tally = tally.to_vec::<u32>()?;
        Ok(Faults {
            stale: tally[0],
            stuck: ITEMS - tally[1],
        })
    }
}

//! Every fence and barrier, what each one promises, and its code.

use anyhow::Result;
use ptx_defines::{FenceFlags, MemoryOrder, MemoryScope};
use ptx_lower::{Emitter, Fence, Given, Target};

use crate::matrix::open_calls::{Argument, Declarations};

/// The registers that hold the flags, the order and the scope when they are not constants.
pub const OPERANDS: [&str; 3] = ["%flags", "%order", "%scope"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    MemFence,
    AtomicFence,
    WorkGroupBarrier,
    SubGroupBarrier,
}

impl Function {
    pub const NAMED: [(Self, &str); 4] = [
        (Self::MemFence, "mem_fence"),
        (Self::AtomicFence, "atomic_work_item_fence"),
        (Self::WorkGroupBarrier, "work_group_barrier"),
        (Self::SubGroupBarrier, "sub_group_barrier"),
    ];
}

/// How far apart two work-items are. The value is the bit in which their ids differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    SameWarp = 1,
    SameGroup = 32,
    OtherGroup = 64,
}

/// One call.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub function: Function,
    pub flags: FenceFlags,
    pub order: MemoryOrder,
    pub scope: MemoryScope,
    /// Whether the arguments are constants, or values that the kernel loads.
    pub constant: bool,
    /// Whether the `Emitter` makes the code, or the `Rewriter` from a call.
    pub emitted: bool,
}

impl Form {
    /// Every call of `function`.
    pub fn all(function: Function) -> Vec<Self> {
        let orders = match function {
            Function::AtomicFence => &MemoryOrder::ALL[..],
            _ => &[MemoryOrder::AcqRel],
        };
        let scopes = match function {
            Function::MemFence => &[MemoryScope::Device][..],
            _ => &MemoryScope::ALL,
        };
        let mut forms = Vec::new();
        for flags in (0..=FenceFlags::all().bits()).map(FenceFlags::from_bits_truncate) {
            for (&order, &scope) in orders
                .iter()
                .flat_map(|o| scopes.iter().map(move |s| (o, s)))
            {
                for (constant, emitted) in
                    [(true, true), (true, false), (false, true), (false, false)]
                {
                    forms.push(Self {
                        function,
                        flags,
                        order,
                        scope,
                        constant,
                        emitted,
                    });
                }
            }
        }
        forms
    }

    /// Whether it orders `memory` between work-items this far apart.
    pub fn orders(&self, memory: FenceFlags, distance: Distance) -> bool {
        let reach = match self.scope {
            MemoryScope::WorkItem => return false,
            MemoryScope::SubGroup => Distance::SameWarp,
            MemoryScope::Device | MemoryScope::AllSvmDevices if memory == FenceFlags::GLOBAL => {
                Distance::OtherGroup
            }
            _ => Distance::SameGroup,
        };
        self.flags.contains(memory) && self.order != MemoryOrder::Relaxed && distance <= reach
    }

    /// Whether work-items this far apart wait for each other in it.
    pub fn joins(&self, distance: Distance) -> bool {
        match self.function {
            Function::MemFence | Function::AtomicFence => false,
            Function::WorkGroupBarrier => distance <= Distance::SameGroup,
            Function::SubGroupBarrier => distance == Distance::SameWarp,
        }
    }

    /// The calls to make before reading and after writing. Acquire and release work as a pair.
    pub fn pair(self) -> [Self; 2] {
        match self.order {
            MemoryOrder::Acquire | MemoryOrder::Release => {
                [MemoryOrder::Acquire, MemoryOrder::Release].map(|order| Self { order, ..self })
            }
            _ => [self; 2],
        }
    }

    /// The values of [`OPERANDS`].
    pub fn operands(&self) -> [u32; 3] {
        [self.flags.bits(), self.order.value(), self.scope.value()]
    }

    fn given<T>(&self, value: T, operand: usize) -> Given<'static, T> {
        if self.constant {
            Given::Constant(value)
        } else {
            Given::Register(OPERANDS[operand])
        }
    }

    pub fn code(&self, target: Target, declarations: &mut Declarations) -> Result<String> {
        let flags = self.given(self.flags, 0);
        let (order, scope) = (self.given(self.order, 1), self.given(self.scope, 2));
        let (fence, name, operands): (_, _, &[usize]) = match self.function {
            Function::MemFence => (Fence::Memory { flags }, "ptxl_mem_fence", &[0]),
            Function::AtomicFence => (
                Fence::Atomic {
                    flags,
                    order,
                    scope,
                },
                "ptxl_fence",
                &[0, 1, 2],
            ),
            Function::WorkGroupBarrier => (
                Fence::WorkGroupBarrier { flags, scope },
                "ptxl_barrier",
                &[0, 2],
            ),
            Function::SubGroupBarrier => (
                Fence::SubGroupBarrier { flags, scope },
                "ptxl_sub_group_barrier",
                &[0, 2],
            ),
        };
        if self.emitted {
            return Ok(Emitter::new(target).lower(fence)?.to_string());
        }
        let argument = |&operand: &usize| match self.constant {
            true => Argument::word(self.operands()[operand]),
            false => Argument::word(OPERANDS[operand]),
        };
        Ok(declarations.call(
            name,
            &operands.iter().map(argument).collect::<Vec<_>>(),
            &[],
        ))
    }
}

//! Decides which calls are inlined.
//!
//! A callee's text is copied into a block at its call, so it must mean the same there. Any call
//! can stay a call: its callee then gets generic code.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::access::{Access, addressed_parameters};
use super::program::Program;
use super::traits::Traits;
use crate::limits;
use crate::syntax::{Body, Module, Space};

/// clang 22 puts a kernel's body in a function with this prefix, which the kernel only calls.
const WRAPPED_PREFIX: &str = "__clang_ocl_kern_imp_";
/// A larger argument is better left in memory.
const MAX_SLOT_BYTES: u32 = 4096;

/// What is inlined into kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Policy {
    Nothing,
    /// Only the body that clang wraps.
    Wrapped,
    /// Every function that reaches a built-in, so that facts reach it too.
    Helpers,
}

/// The roles that a function's text allows it.
#[derive(Clone, Copy)]
struct Roles {
    caller: bool,
    callee: bool,
    /// It has no static variable, so it can be inlined more than once.
    copy: bool,
}

/// The decisions for one output module, which share a budget.
pub(super) struct Inliner<'a> {
    program: &'a Program<'a>,
    policy: Policy,
    roles: FxHashMap<usize, Roles>,
    exposed: OnceCell<Exposed<'a>>,
    statements: usize,
    bytes: usize,
}

impl<'a> Inliner<'a> {
    pub fn new(program: &'a Program<'a>, policy: Policy) -> Self {
        Self {
            program,
            policy,
            roles: FxHashMap::default(),
            exposed: OnceCell::new(),
            statements: 0,
            bytes: 0,
        }
    }

    /// Whether to inline the call at `statement` of the last of `callers`, which are inlined into
    /// each other. `is_first` says that nothing has been inlined into them yet.
    pub fn takes(
        &mut self,
        callers: &[usize],
        statement: usize,
        callee: usize,
        is_first: bool,
    ) -> bool {
        let (program, caller) = (self.program, callers[callers.len() - 1]);
        let (root, header) = (
            &program.module.functions[callers[0]],
            &program.module.functions[callee],
        );
        let is_wrapped = is_first && header.name.strip_prefix(WRAPPED_PREFIX) == Some(root.name);
        let is_wanted = match self.policy {
            Policy::Nothing => false,
            Policy::Wrapped => is_wrapped,
            Policy::Helpers => {
                is_wrapped
                    || program.function(callee).all.contains(Traits::CALLS_BUILTIN)
                        && self.roles(callee).copy
            }
        };
        let fits = is_wanted
            && root.is_kernel
            && callers.len() <= limits::INLINE_DEPTH
            && !callers.contains(&callee)
            && self.roles(caller).caller
            && self.roles(callee).callee
            && passes_by_parameter(program, caller, statement, callee);
        fits && self.spend(callee, is_wrapped)
    }

    /// A wrapped body is moved and not copied, so only its parameters count.
    fn spend(&mut self, callee: usize, is_wrapped: bool) -> bool {
        let header = &self.program.module.functions[callee];
        let mut statements = self.statements;
        let mut bytes = self.bytes
            + header
                .formals()
                .map(|formal| formal.bytes as usize)
                .sum::<usize>();
        if !is_wrapped {
            statements += self.program.body(callee).statements.len() + 1;
            bytes += header.span.len();
        }
        let fits = statements <= limits::INLINED_STATEMENTS && bytes <= limits::INLINED_BYTES;
        if fits {
            (self.statements, self.bytes) = (statements, bytes);
        }
        fits
    }

    fn roles(&mut self, function: usize) -> Roles {
        let program = self.program;
        *self.roles.entry(function).or_insert_with(|| {
            let (header, body) = (&program.module.functions[function], program.body(function));
            let exposed = self.exposed.get_or_init(|| Exposed::of(&program.module));
            let formals = header.formals().count();
            let is_regular = has_regular_accesses(body, if header.is_kernel { formals } else { 0 });
            let result_is_addressed = || {
                let last = addressed_parameters(body, formals).pop();
                last.is_some_and(|id| id.index() >= header.parameters.len())
            };
            Roles {
                caller: is_regular && !exposed.is_hidden_by(body),
                callee: is_regular
                    && !header.is_kernel
                    && !program.function(function).own.contains(Traits::GROWS_STACK)
                    && header.formals().all(|formal| {
                        formal.space == Space::Param && formal.bytes <= MAX_SLOT_BYTES
                    })
                    && !result_is_addressed(),
                copy: !body.has_statics(),
            }
        })
    }
}

/// Whether every `.param` from the variable `first` on could become registers.
fn has_regular_accesses(body: &Body<'_>, first: usize) -> bool {
    body.instructions().all(|(_, instruction)| {
        let variable = Access::base(&instruction).and_then(|base| base.variable());
        let declaration = variable
            .filter(|id| id.index() >= first)
            .map(|id| body.declaration(id));
        declaration.is_none_or(|declaration| {
            declaration.space != Space::Param
                || Access::of(body, &instruction, declaration.bytes).is_some()
        })
    })
}

/// Whether the callee's formals can simply stand for the call's `.param` variables.
fn passes_by_parameter(
    program: &Program<'_>,
    caller: usize,
    statement: usize,
    callee: usize,
) -> bool {
    let (call, header) = (
        program.call(caller, statement),
        &program.module.functions[callee],
    );
    // The callee may set its result before it reads an argument.
    let is_argument = |atom| call.arguments.iter().any(|argument| argument.atom == atom);
    (call.arguments.len(), call.results.len()) == (header.parameters.len(), header.results.len())
        && call.results.len() <= 1
        && !call.results.iter().any(|result| is_argument(result.atom))
        && call.values().zip(header.formals()).all(|(term, formal)| {
            let actual = program.call_variable(caller, term);
            actual.is_some_and(|id| program.body(caller).declaration(id).bytes == formal.bytes)
        })
}

/// The names that a caller could hide from a body inlined into it. ptxas looks for a label among
/// the outer variables first.
struct Exposed<'a> {
    module: &'a Module<'a>,
    labels: FxHashSet<&'a str>,
    /// The symbols and labels without their final digits, as a range such as `r<4>` has them.
    stems: FxHashSet<&'a str>,
}

impl<'a> Exposed<'a> {
    fn of(module: &'a Module<'a>) -> Self {
        let bodies = module
            .functions
            .iter()
            .filter(|function| !function.is_kernel)
            .flat_map(|function| &function.body);
        let labels: FxHashSet<_> = bodies.flat_map(Body::labels).collect();
        let names = labels.iter().chain(module.symbols.keys());
        let stems = names
            .map(|name| name.trim_end_matches(|c: char| c.is_ascii_digit()))
            .collect();
        Self {
            module,
            labels,
            stems,
        }
    }

    fn is_hidden_by(&self, body: &Body<'_>) -> bool {
        let is_symbol = |name| self.module.symbols.contains_key(name);
        body.labels().any(is_symbol)
            || body
                .declarations
                .iter()
                .any(|declaration| match declaration.count {
                    Some(_) => self.stems.contains(declaration.name),
                    None => is_symbol(declaration.name) || self.labels.contains(declaration.name),
                })
    }
}

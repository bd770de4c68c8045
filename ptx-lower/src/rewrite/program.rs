//! A parsed module with its calls resolved, and what each function does that a launch must know.

use bitflags::bitflags;
use rustc_hash::{FxHashMap, FxHashSet};

use super::builtin::{Builtin, Recognition, SyncCall};
use crate::emit::WorkItemQuery;
use crate::error::{Error, ErrorKind};
use crate::syntax::{Atom, Body, Bracket, Instruction, Module, Space, Symbol, Term};

bitflags! {
    /// What a function does, itself or through the symbols that it refers to.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Traits: u8 {
        const CALLS_BUILTIN = 1;
        const USES_IMAGES = 1 << 1;
        /// It needs the range's offset, size or dimensions.
        const READS_RANGE = 1 << 2;
        /// It could tell how threads are grouped into blocks.
        const SEES_GROUP = 1 << 3;
        /// It refers to a variable that outlives a launch.
        const KEEPS_STATE = 1 << 4;
        const USES_SHARED = 1 << 5;
        /// It reads constant memory through a pointer.
        const FOLLOWS_CONST = 1 << 6;
        /// It allocates stack that only its return frees.
        const GROWS_STACK = 1 << 7;
    }
}

/// Read-only data that compilers put in global memory.
const CONSTANT_DATA_PREFIXES: [&str; 7] = [
    "__cudart_",
    "__const",
    "$str",
    "_$_str",
    "anon_",
    "alloc_",
    "switch_$_table",
];
/// Opcodes that involve other threads, but have no `.sync` or `.shared` to show it.
const COLLECTIVES: [&str; 7] = [
    "bar",
    "barrier",
    "activemask",
    "shfl",
    "vote",
    "mbarrier",
    "mapa",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    Builtin(Builtin),
    /// The function with this index.
    Defined(usize),
    /// A function that the linker supplies, or a pointer.
    Open,
}

/// The operands of a `call`.
pub(crate) struct CallOperands<'a> {
    pub results: &'a [Term],
    pub callee: &'a Term,
    pub arguments: &'a [Term],
}

impl<'a> CallOperands<'a> {
    pub fn of(instruction: &Instruction<'a>) -> Option<Self> {
        let position = instruction
            .terms
            .iter()
            .position(|term| term.bracket == Bracket::None)?;
        let (results, rest) = instruction.terms.split_at(position);
        let (callee, rest) = rest.split_first()?;
        let count = rest
            .iter()
            .take_while(|term| term.bracket == Bracket::List)
            .count();
        Some(Self {
            results,
            callee,
            arguments: &rest[..count],
        })
    }

    pub fn values(&self) -> impl Iterator<Item = &'a Term> + use<'a> {
        self.arguments.iter().chain(self.results)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Summary {
    /// Each call's statement and callee, in order.
    pub calls: Vec<(usize, Callee)>,
    /// Each mention of a symbol, with its statement.
    pub references: Vec<(usize, Symbol)>,
    /// Whether one of its own names hides a symbol, as it would from a body inlined into it.
    pub shadows_symbol: bool,
    /// How often other symbols refer to it.
    pub mentions: usize,
    pub own: Traits,
    /// Its own traits and those of all that it refers to.
    pub all: Traits,
}

#[derive(Debug)]
pub(crate) struct Program<'a> {
    pub module: Module<'a>,
    /// Whether this is OpenCL C with no address spaces on its kernels' parameters, as older clangs
    /// write for the CUDA triple.
    pub hides_spaces: bool,
    /// Whether it declares built-ins of OpenCL C.
    pub is_opencl: bool,
    /// The functions' summaries, then the variables'.
    summaries: Vec<Summary>,
    /// What each prototype's name means.
    prototypes: FxHashMap<&'a str, Recognition>,
}

impl<'a> Program<'a> {
    pub fn read(source: &'a str) -> Result<Self, Error> {
        let module = Module::parse(source)?;
        let mut program = Self {
            module,
            hides_spaces: false,
            is_opencl: false,
            summaries: Vec::new(),
            prototypes: FxHashMap::default(),
        };
        for (&name, &symbol) in &program.module.symbols {
            if matches!(symbol, Symbol::Function(index) if program.module.functions[index].body.is_none())
            {
                program.prototypes.insert(name, Builtin::recognise(name));
            }
        }
        let mut parameters = program
            .module
            .functions
            .iter()
            .flat_map(|function| &function.parameters);
        let is_mangled = |name: &&str| name.starts_with("_Z") && program.is_builtin(name);
        program.is_opencl = program.prototypes.keys().any(is_mangled);
        program.hides_spaces =
            program.is_opencl && parameters.all(|parameter| parameter.pointee.is_none());
        let names = program.module.symbols.keys();
        let stems = names
            .map(|name| name.trim_end_matches(|c: char| c.is_ascii_digit()))
            .collect();
        let mut undeclared = FxHashMap::default();
        for function in &program.module.functions {
            let summary = function
                .body
                .as_ref()
                .map(|body| program.summarise(body, &stems, &mut undeclared));
            program
                .summaries
                .push(summary.transpose()?.unwrap_or_default());
        }
        program.summarise_variables();
        program.spread_traits();
        Ok(program)
    }

    pub fn summary(&self, symbol: Symbol) -> &Summary {
        &self.summaries[self.index(symbol)]
    }

    pub fn function(&self, index: usize) -> &Summary {
        &self.summaries[index]
    }

    /// The body of a function that has one.
    pub fn body(&self, function: usize) -> &Body<'a> {
        self.module.functions[function]
            .body
            .as_ref()
            .expect("only definitions are walked")
    }

    pub fn callee(&self, function: usize, statement: usize) -> Option<Callee> {
        let calls = &self.summaries[function].calls;
        calls
            .binary_search_by_key(&statement, |call| call.0)
            .ok()
            .map(|found| calls[found].1)
    }

    /// The same, without a search for what is plainly not a call.
    pub fn callee_of(
        &self,
        function: usize,
        statement: usize,
        instruction: &Instruction<'_>,
    ) -> Option<Callee> {
        instruction
            .opcode
            .starts_with("call")
            .then(|| self.callee(function, statement))
            .flatten()
    }

    pub fn call(&self, function: usize, statement: usize) -> CallOperands<'_> {
        let body = self.body(function);
        let instruction = body.instruction(&body.statements[statement]);
        instruction
            .as_ref()
            .and_then(CallOperands::of)
            .expect("the statement was read as a call")
    }

    pub fn is_builtin(&self, name: &str) -> bool {
        matches!(self.prototypes.get(name), Some(Recognition::Ours(_)))
    }

    /// The traits of the whole module.
    pub fn traits(&self) -> Traits {
        self.summaries
            .iter()
            .fold(Traits::empty(), |traits, summary| traits | summary.own)
    }

    fn index(&self, symbol: Symbol) -> usize {
        match symbol {
            Symbol::Function(index) => index,
            Symbol::Variable(index) => self.module.functions.len() + index,
        }
    }

    fn summarise(
        &self,
        body: &Body<'a>,
        stems: &FxHashSet<&str>,
        undeclared: &mut FxHashMap<&'a str, Recognition>,
    ) -> Result<Summary, Error> {
        let module = &self.module;
        let mut summary = Summary::default();
        for declaration in &body.declarations {
            summary.own |= space_traits(declaration.space);
            summary.shadows_symbol |= match declaration.count {
                Some(_) => stems.contains(declaration.name),
                None => module.symbols.contains_key(declaration.name),
            };
        }
        for (statement, instruction) in body.instructions() {
            summary.own |= instruction_traits(&instruction);
            let mut builtin_name = None;
            if instruction.name() == "call" {
                let span = body.statements[statement].span;
                let call = CallOperands::of(&instruction).ok_or_else(|| {
                    module.error(ErrorKind::Malformed("a function to call"), span)
                })?;
                let callee = self.resolve(call.callee, undeclared)?;
                summary.own |= callee_traits(callee);
                summary.calls.push((statement, callee));
                builtin_name = matches!(callee, Callee::Builtin(_)).then_some(call.callee.span);
            }
            let names = instruction
                .terms
                .iter()
                .filter(|term| term.atom == Atom::Name);
            for term in names.filter(|term| Some(term.span) != builtin_name) {
                let name = term.span.of(module.source);
                match module.symbols.get(name) {
                    Some(_) if self.is_builtin(name) => {
                        return Err(module.unsupported("the address of a built-in", term.span));
                    }
                    Some(&symbol) => summary.references.push((statement, symbol)),
                    // A special register, such as `%tid`.
                    None if name.starts_with('%') => summary.own |= Traits::SEES_GROUP,
                    None => {}
                }
            }
        }
        Ok(summary)
    }

    fn resolve(
        &self,
        callee: &Term,
        undeclared: &mut FxHashMap<&'a str, Recognition>,
    ) -> Result<Callee, Error> {
        if callee.atom != Atom::Name {
            return Ok(Callee::Open);
        }
        let name = callee.span.of(self.module.source);
        let recognition = match (self.prototypes.get(name), self.module.symbols.get(name)) {
            (Some(&known), _) => known,
            (None, Some(&Symbol::Function(index))) => return Ok(Callee::Defined(index)),
            // Inline assembly can call a built-in without a prototype.
            _ => *undeclared
                .entry(name)
                .or_insert_with(|| Builtin::recognise(name)),
        };
        match recognition {
            Recognition::Ours(builtin) => Ok(Callee::Builtin(builtin)),
            Recognition::Foreign => Ok(Callee::Open),
            Recognition::Unsupported(reason) => Err(self
                .module
                .unsupported(format!("the built-in `{name}`: {reason}"), callee.span)),
        }
    }

    fn summarise_variables(&mut self) {
        let module = &self.module;
        for variable in &module.variables {
            let declaration = &variable.declaration;
            let mentions = declaration.mentions(module.source).into_iter();
            let symbols = mentions.filter_map(|name| module.symbols.get(name.of(module.source)));
            let is_data = declaration.initializer.is_some()
                && CONSTANT_DATA_PREFIXES
                    .iter()
                    .any(|start| declaration.name.starts_with(start));
            let own = if is_data {
                Traits::empty()
            } else {
                space_traits(declaration.space)
            };
            let references = symbols.map(|&symbol| (0, symbol)).collect();
            self.summaries.push(Summary {
                references,
                own,
                ..Summary::default()
            });
        }
        for (_, names) in &module.directives {
            if let [alias, function] = names[..]
                && let (Some(&alias), Some(&function)) =
                    (module.symbols.get(alias), module.symbols.get(function))
            {
                let index = self.index(alias);
                self.summaries[index].references.push((0, function));
            }
        }
    }

    /// Each trait crosses each reference at most once, so this is linear.
    fn spread_traits(&mut self) {
        let mut users = vec![Vec::new(); self.summaries.len()];
        for (user, summary) in self.summaries.iter().enumerate() {
            summary
                .references
                .iter()
                .for_each(|&(_, used)| users[self.index(used)].push(user));
        }
        self.summaries
            .iter_mut()
            .zip(&users)
            .for_each(|(summary, users)| summary.mentions = users.len());
        let mut pending: Vec<_> = self
            .summaries
            .iter()
            .map(|summary| summary.own)
            .enumerate()
            .collect();
        while let Some((index, traits)) = pending.pop() {
            let all = &mut self.summaries[index].all;
            if !all.contains(traits) {
                *all |= traits;
                pending.extend(users[index].iter().map(|&user| (user, traits)));
            }
        }
    }
}

fn space_traits(space: Space) -> Traits {
    match space {
        Space::Shared => Traits::SEES_GROUP | Traits::USES_SHARED,
        Space::Global | Space::Texture => Traits::KEEPS_STATE,
        _ => Traits::empty(),
    }
}

fn instruction_traits(instruction: &Instruction<'_>) -> Traits {
    let opcode = instruction.opcode;
    match instruction.name() {
        "add" | "sub" | "mul" | "fma" | "mov" | "cvt" | "setp" | "selp" | "bra" | "call" => {
            Traits::empty()
        }
        "ld" | "st" if opcode[2..].starts_with(".param") => Traits::empty(),
        "alloca" => Traits::GROWS_STACK,
        _ if opcode.contains(".shared") => space_traits(Space::Shared),
        name if COLLECTIVES.contains(&name) || opcode.contains(".sync") => Traits::SEES_GROUP,
        _ if instruction.space() == Some(Space::Const)
            && instruction
                .operand(1)
                .iter()
                .any(|term| term.variable().is_some()) =>
        {
            Traits::FOLLOWS_CONST
        }
        _ => Traits::empty(),
    }
}

fn callee_traits(callee: Callee) -> Traits {
    use WorkItemQuery::{GlobalId, GlobalLinearId, GlobalOffset, GlobalSize, WorkDim};
    let builtin = match callee {
        Callee::Builtin(builtin) => builtin,
        Callee::Defined(_) => return Traits::empty(),
        Callee::Open => return Traits::SEES_GROUP,
    };
    Traits::CALLS_BUILTIN
        | match builtin {
            Builtin::Image(_) => Traits::USES_IMAGES,
            Builtin::WorkItem(GlobalId | GlobalLinearId | GlobalOffset | GlobalSize | WorkDim) => {
                Traits::READS_RANGE
            }
            Builtin::Sync(SyncCall::MemFence | SyncCall::Fence) | Builtin::SamplerInitializer => {
                Traits::empty()
            }
            Builtin::WorkItem(_) | Builtin::Sync(_) => Traits::SEES_GROUP,
        }
}

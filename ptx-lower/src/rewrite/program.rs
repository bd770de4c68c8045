//! A parsed module with its calls resolved, and what each function does that a launch must know.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builtin::{Builtin, Recognition};
use super::traits::Traits;
use crate::error::{Error, ErrorKind};
use crate::syntax::{
    Atom, Body, Bracket, Declaration, Instruction, Module, Space, Span, StatementKind, Symbol,
    Term, VariableId, names_in,
};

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
    /// Whether the terms do not give the arguments' values.
    pub computed: bool,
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
            computed: instruction.computed,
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
    /// Whether a function that is not a kernel reads the range.
    pub helpers_read_range: bool,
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
            helpers_read_range: false,
            summaries: Vec::new(),
            prototypes: FxHashMap::default(),
        };
        let aliases: FxHashSet<_> = program.module.aliases().map(|[alias, _]| alias).collect();
        for (&name, &symbol) in &program.module.symbols {
            if matches!(symbol, Symbol::Function(index) if program.module.functions[index].body.is_none())
            {
                // An alias is a definition of the module's own.
                let meaning = if aliases.contains(name) {
                    Recognition::Foreign
                } else {
                    Builtin::recognise(name)
                };
                program.prototypes.insert(name, meaning);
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
        let mut undeclared = FxHashMap::default();
        for function in &program.module.functions {
            let summary = function
                .body
                .as_ref()
                .map(|body| program.summarise(body, &mut undeclared));
            let summary: Summary = summary.transpose()?.unwrap_or_default();
            program.helpers_read_range |=
                !function.is_kernel && summary.own.contains(Traits::READS_RANGE);
            program.summaries.push(summary);
        }
        program.summarise_variables()?;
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

    /// The variable, if the term is a `.param` that the function declared for its calls.
    pub fn call_variable(&self, function: usize, term: &Term) -> Option<VariableId> {
        let header = &self.module.functions[function];
        term.variable().filter(|&variable| {
            variable.index() >= header.parameters.len() + header.results.len()
                && self.body(function).declaration(variable).space == Space::Param
        })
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
        undeclared: &mut FxHashMap<&'a str, Recognition>,
    ) -> Result<Summary, Error> {
        let module = &self.module;
        let mut summary = Summary::default();
        for (index, statement) in body.statements.iter().enumerate() {
            let Some(instruction) = body.instruction(statement) else {
                match statement.kind {
                    StatementKind::Declarations(first, end) => {
                        for declaration in &body.declarations[first as usize..end as usize] {
                            self.note_variable(&mut summary, index, declaration)?;
                        }
                    }
                    StatementKind::Directive
                        if statement.span.of(module.source).starts_with(".calltargets") =>
                    {
                        for name in names_in(module.source, statement.span) {
                            self.note_address(&mut summary, index, name)?;
                        }
                    }
                    _ => {}
                }
                continue;
            };
            summary.own |= Traits::of_instruction(&instruction);
            let mut callee_name = None;
            if instruction.name() == "call" {
                let call = CallOperands::of(&instruction).ok_or_else(|| {
                    module.error(ErrorKind::Malformed("a function to call"), statement.span)
                })?;
                let callee = self.resolve(call.callee, undeclared)?;
                summary.own |= match callee {
                    Callee::Builtin(builtin) => Traits::of_builtin(builtin),
                    Callee::Defined(_) => Traits::empty(),
                    Callee::Open => Traits::SEES_GROUP | Traits::CALLS_OUT,
                };
                summary.calls.push((index, callee));
                callee_name = Some(call.callee.span);
                if call.callee.atom != Atom::Name {
                    summary.own |= Traits::KEEPS_STATE;
                } else if !matches!(callee, Callee::Builtin(_)) {
                    let symbol = module.symbols.get(call.callee.span.of(module.source));
                    summary
                        .references
                        .extend(symbol.map(|&symbol| (index, symbol)));
                }
            }
            for term in instruction.terms {
                if term.atom == Atom::Name && Some(term.span) != callee_name {
                    self.note_address(&mut summary, index, term.span)?;
                }
            }
        }
        Ok(summary)
    }

    /// Notes a name that is used as a value.
    fn note_address(
        &self,
        summary: &mut Summary,
        statement: usize,
        span: Span,
    ) -> Result<(), Error> {
        let name = span.of(self.module.source);
        match self.module.symbols.get(name) {
            Some(_) if self.is_builtin(name) => {
                return Err(self.module.unsupported("the address of a built-in", span));
            }
            Some(&symbol) => {
                summary.references.push((statement, symbol));
                if matches!(symbol, Symbol::Function(_)) && name != "WARP_SZ" {
                    summary.own |= Traits::KEEPS_STATE;
                }
            }
            // A special register, such as `%tid`.
            None if name.starts_with('%') => summary.own |= Traits::SEES_GROUP,
            None => {}
        }
        Ok(())
    }

    fn note_variable(
        &self,
        summary: &mut Summary,
        statement: usize,
        variable: &Declaration<'_>,
    ) -> Result<(), Error> {
        summary.own |= Traits::of_variable(variable, self.is_opencl);
        let mut names = variable.mentions(self.module.source).into_iter();
        names.try_for_each(|name| self.note_address(summary, statement, name))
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

    fn summarise_variables(&mut self) -> Result<(), Error> {
        let variables = &self.module.variables;
        for (index, variable) in variables.iter().enumerate() {
            let mut summary = Summary::default();
            self.note_variable(&mut summary, 0, &variable.declaration)?;
            // The names of one statement are kept or dropped together.
            let neighbours = [index.wrapping_sub(1), index + 1].into_iter();
            let siblings = neighbours.filter(|&other| {
                variables
                    .get(other)
                    .is_some_and(|other| other.span == variable.span)
            });
            summary
                .references
                .extend(siblings.map(|other| (0, Symbol::Variable(other))));
            self.summaries.push(summary);
        }
        for names in self.module.aliases() {
            if let [Some(&alias), Some(&function)] = names.map(|name| self.module.symbols.get(name))
            {
                let index = self.index(alias);
                self.summaries[index].references.push((0, function));
            }
        }
        Ok(())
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

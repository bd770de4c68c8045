//! The names that the pass adds, and those that it must change.

use rustc_hash::FxHashSet;

use super::edits::Edits;
use super::program::Program;
use super::traits::Traits;
use crate::manifest::{Axis, Hidden};
use crate::syntax::Declaration;

/// Legal names in the source languages that ptxas does not accept for a symbol.
const REJECTED: [&str; 6] = ["WARP_SZ", "function_name", "inlined_at", "A7", "_", "$"];

pub(crate) fn is_rejected(name: &str) -> bool {
    REJECTED.contains(&name)
}

/// Starts every generated name. It occurs nowhere in the source, so nothing can collide.
#[derive(Debug)]
pub(crate) struct Prefix(String);

impl Prefix {
    pub fn absent_from(source: &str) -> Self {
        const STEM: &str = "zl";
        let taken: FxHashSet<u32> = source
            .match_indices('z')
            .filter_map(|(at, _)| {
                let rest = source[at..].strip_prefix(STEM)?;
                rest[..rest.find(|c: char| !c.is_ascii_digit())?]
                    .parse()
                    .ok()
            })
            .collect();
        let free = (0..)
            .find(|number| !taken.contains(number))
            .unwrap_or_default();
        Self(format!("{STEM}{free}_"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name under which a symbol is written.
    pub fn symbol(&self, name: &str) -> String {
        if is_rejected(name) {
            format!("{self}named_{name}")
        } else {
            name.to_owned()
        }
    }

    /// The register that holds the global id, in a kernel whose grid is not its range.
    pub fn id(&self, axis: Axis) -> String {
        format!("%{self}id_{}", axis.letter())
    }

    /// What starts the names of the parameters that hold an image's record.
    pub fn image(&self, argument: usize) -> String {
        format!("{self}image{argument}_")
    }

    /// A hidden parameter's name. With `%` before it, that of the register that holds it.
    pub fn hidden(&self, hidden: Hidden) -> String {
        match hidden {
            Hidden::GlobalOffset { axis } => format!("{self}offset_{}", axis.letter()),
            Hidden::GlobalSize { axis } => format!("{self}size_{}", axis.letter()),
            Hidden::Dimensions => format!("{self}dimensions"),
            Hidden::Record { argument, field } => format!("{}{field}", self.image(argument)),
            Hidden::IsLocal { argument } => format!("{self}is_local{argument}"),
            Hidden::InteriorStart { axis } => format!("{self}start_{}", axis.letter()),
            Hidden::InteriorEnd { axis } => format!("{self}end_{}", axis.letter()),
            Hidden::BorderRows => format!("{self}border_rows"),
            Hidden::Zero => format!("{self}zero"),
        }
    }
}

impl std::fmt::Display for Prefix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// The source with other names for its variables that hide the thread registers, if it has any.
/// Lowered code could not read `%tid.x` where `%tid` is such a variable.
pub(super) fn reveal_thread_registers(program: &Program<'_>) -> Option<String> {
    let module = &program.module;
    let hides = |variable: &Declaration<'_>| {
        variable.count.is_none() && matches!(variable.name, "%tid" | "%ntid" | "%ctaid" | "%nctaid")
    };
    let mut names = Vec::new();
    for body in module.functions.iter().flat_map(|function| &function.body) {
        let count = names.len();
        names.extend(
            body.declarations
                .iter()
                .filter(|variable| hides(variable))
                .map(|variable| variable.name_span),
        );
        if names.len() > count {
            let terms = body
                .instructions()
                .flat_map(|(_, it)| it.terms.iter().chain(it.guard));
            let uses = terms.filter(|term| {
                term.variable()
                    .is_some_and(|id| hides(body.declaration(id)))
            });
            names.extend(uses.map(|term| term.span));
        }
    }
    if names.is_empty() || !program.traits().contains(Traits::CALLS_BUILTIN) {
        return None;
    }
    let (prefix, mut edits) = (Prefix::absent_from(module.source), Edits::default());
    for name in names {
        edits.replace(name, format!("%{prefix}{}", &name.of(module.source)[1..]));
    }
    Some(edits.apply(module.source, &[module.text]))
}

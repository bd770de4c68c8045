//! Edits what lies outside the functions' bodies, and picks the parts that one kernel needs.

use rustc_hash::FxHashSet;

use super::edits::Edits;
use super::function::{Plan, SHARED_RANGE};
use super::names::is_rejected;
use super::traits::Traits;
use super::writer::Setting;
use crate::error::Error;
use crate::launch::LOCAL_ALIGN;
use crate::manifest::ArgumentKind;
use crate::syntax::{Space, Span, Symbol};

/// Edits the header, and adds after it what the lowered functions share.
pub(super) fn header(
    setting: &Setting<'_>,
    plans: &[Plan<'_>],
    edits: &mut Edits,
) -> Result<(), Error> {
    let (module, prefix) = (&setting.program.module, &setting.prefix);
    let uses_images = setting.program.traits().contains(Traits::USES_IMAGES);
    let words = module.targets.iter().map(|word| word.of(module.source));
    let is_dropped = |word: &&str| match *word {
        // Our texture instructions take a handle that includes the sampler.
        "texmode_independent" => uses_images,
        "debug" => setting.specialised,
        _ => false,
    };
    if words.clone().any(|word| is_dropped(&word)) {
        let globals = module
            .variables
            .iter()
            .map(|variable| &variable.declaration);
        let mut declarations = globals.chain(
            module
                .functions
                .iter()
                .flat_map(|function| &function.parameters),
        );
        if let Some(sampler) =
            declarations.find(|declaration| uses_images && declaration.element == "samplerref")
        {
            return Err(module.unsupported(
                "`.samplerref` in a module with image built-ins",
                sampler.name_span,
            ));
        }
        let kept: Vec<_> = words.filter(|word| !is_dropped(word)).collect();
        edits.replace(
            module.target_directive,
            format!(".target {}", kept.join(", ")),
        );
    }

    let mut shared = String::new();
    if plans
        .iter()
        .any(|plan| plan.has(ArgumentKind::Local) || !plan.maybe_local.is_empty())
    {
        shared += &format!("\n.extern .shared .align {LOCAL_ALIGN} .b8 {prefix}local[];");
    }
    let reads_range = |plan: &Plan<'_>| {
        let is_helper = !module.functions[plan.function()].is_kernel;
        let own = if is_helper {
            setting.program.function(plan.function()).own
        } else {
            plan.called
        };
        own.contains(Traits::READS_RANGE)
    };
    if plans.iter().any(reads_range) {
        shared += &format!(
            "\n.shared .align 8 .b8 {prefix}range[{}];",
            8 * SHARED_RANGE.len()
        );
    }
    edits.replace(module.address_size.1.after(), shared);
    Ok(())
}

/// Edits the declarations of variables and functions, and removes the functions `dropped`.
pub(super) fn declarations(
    setting: &Setting<'_>,
    dropped: &FxHashSet<&str>,
    edits: &mut Edits,
) -> Result<(), Error> {
    let (program, prefix) = (setting.program, &setting.prefix);
    let module = &program.module;
    let rename = |edits: &mut Edits, span: Span| {
        let name = span.of(module.source);
        if is_rejected(name) && module.symbols.contains_key(name) {
            edits.replace(span, prefix.symbol(name));
        }
    };
    for variable in &module.variables {
        let declaration = &variable.declaration;
        if setting.const_to_global && declaration.space == Space::Const {
            if variable.is_extern {
                let what = "an `.extern .const` variable in a module with __constant arguments";
                return Err(module.unsupported(what, declaration.name_span));
            }
            edits.replace(declaration.space_span, ".global".to_owned());
        }
        rename(edits, declaration.name_span);
        declaration
            .mentions(module.source)
            .into_iter()
            .for_each(|name| rename(edits, name));
    }
    let aliases: FxHashSet<_> = module.aliases().map(|[alias, _]| alias).collect();
    for (index, function) in module.functions.iter().enumerate() {
        let symbol = module.symbols[function.name];
        let is_prototype = function.body.is_none();
        let is_own_symbol = symbol == Symbol::Function(index);
        // A kernel's prototype would lack the hidden parameters.
        let is_stale = function.is_kernel
            && is_prototype
            && !is_own_symbol
            && program.summary(symbol).mentions == 0;
        if program.is_builtin(function.name) || dropped.contains(function.name) || is_stale {
            edits.replace(function.span, String::new());
            continue;
        }
        // clang's OpenCL triple leaves `.extern` off, and ptxas then wants a definition.
        if is_prototype
            && is_own_symbol
            && function.linkage.len() == 0
            && !aliases.contains(function.name)
        {
            let dot = Span {
                end: function.span.start + 1,
                ..function.span
            };
            edits.replace(dot, ".extern .".to_owned());
        }
        rename(edits, function.name_span);
    }
    Ok(())
}

/// The header, and the parts of the source that declare `needed`.
pub(super) fn parts_for(setting: &Setting<'_>, needed: &FxHashSet<Symbol>) -> Vec<Span> {
    let module = &setting.program.module;
    let is_needed = |name: &str| {
        module
            .symbols
            .get(name)
            .is_some_and(|symbol| needed.contains(symbol))
    };
    let functions = module
        .functions
        .iter()
        .filter(|function| is_needed(function.name));
    let variables = module
        .variables
        .iter()
        .filter(|variable| is_needed(variable.declaration.name));
    let directives = module
        .directives
        .iter()
        .filter(|(_, names)| names.iter().all(|name| is_needed(name)));
    let mut parts = vec![Span {
        start: module.text.start,
        end: module.address_size.1.end,
    }];
    parts.extend(functions.map(|function| function.span));
    parts.extend(variables.map(|variable| variable.span));
    parts.extend(directives.map(|&(span, _)| span));
    parts.sort_by_key(|part| part.start);
    parts.dedup();
    parts
}

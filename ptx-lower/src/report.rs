//! What the pass chose, and why.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::manifest::{ArgumentKind, Assumption, Kernel};

/// The access paths and optimisations chosen for each kernel. It prints as text for people.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// One entry for each kernel in the manifest.
    pub kernels: Vec<KernelReport>,
}

/// The choices for one kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelReport {
    /// The kernel's name in the source.
    pub name: String,
    /// One sentence for each choice. The wording is not stable.
    pub notes: Vec<String>,
}

impl KernelReport {
    /// Adds a sentence about each image to `notes`. `paths` says how each is accessed.
    pub(crate) fn new(
        kernel: &Kernel,
        paths: &BTreeMap<usize, BTreeSet<&str>>,
        mut notes: Vec<String>,
    ) -> Self {
        let arguments = kernel.arguments.iter().enumerate();
        for (index, argument) in
            arguments.filter(|(_, argument)| matches!(argument.kind, ArgumentKind::Image { .. }))
        {
            let known = kernel
                .assumptions
                .iter()
                .find_map(|assumption| match assumption {
                    Assumption::Image {
                        argument,
                        format,
                        storage,
                    } if *argument == index => Some(format!("{format}, {storage}")),
                    _ => None,
                });
            let paths: Vec<_> = paths.get(&index).into_iter().flatten().copied().collect();
            let choice = match known {
                Some(known) if paths.is_empty() => known,
                Some(known) => format!("{known}; through {}", paths.join(", ")),
                None if argument.needs_record() => {
                    "generic, since its format is not a fact or its handle was not traced"
                        .to_owned()
                }
                None => "unused".to_owned(),
            };
            let name = argument
                .name
                .as_ref()
                .map(|name| format!(" `{name}`"))
                .unwrap_or_default();
            notes.push(format!("image {index}{name}: {choice}"));
        }
        Self {
            name: kernel.name.clone(),
            notes,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for kernel in &self.kernels {
            writeln!(f, "kernel {}", kernel.name)?;
            kernel
                .notes
                .iter()
                .try_for_each(|note| writeln!(f, "  {note}"))?;
        }
        Ok(())
    }
}

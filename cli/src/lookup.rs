//! Finds the kernel or argument that the user named, or else lists those that there are.

use anyhow::{Context, Result, bail};
use ptx_lower::{Argument, Kernel, Manifest};

/// The kernel that has this name or, without a name, the only one.
pub fn find_kernel<'a>(manifest: &'a Manifest, name: Option<&str>) -> Result<&'a Kernel> {
    let names: Vec<_> = manifest.kernels.iter().map(|one| &*one.name).collect();
    let names = names.join(", ");
    match (name, &manifest.kernels[..]) {
        (_, []) => bail!("there are no kernels"),
        (None, [only]) => Ok(only),
        (None, _) => bail!("choose one of its kernels with --kernel: {names}"),
        (Some(name), _) => manifest
            .kernel(name)
            .with_context(|| format!("there is no kernel `{name}` among [{names}]")),
    }
}

/// The argument of `kernel` that has this name or index.
pub fn find_argument<'a>(kernel: &'a Kernel, name: &str) -> Result<(usize, &'a Argument)> {
    let arguments = || kernel.arguments.iter().enumerate();
    let found = arguments().find(|(index, argument)| {
        argument.name.as_deref() == Some(name) || name.parse() == Ok(*index)
    });
    found.with_context(|| {
        let known: Vec<_> = arguments().map(|(index, one)| label(index, one)).collect();
        let (kernel, known) = (&kernel.name, known.join(", "));
        format!("`{kernel}` has no argument `{name}` among [{known}]")
    })
}

/// What the user calls an argument.
pub fn label(index: usize, argument: &Argument) -> String {
    argument.name.clone().unwrap_or_else(|| index.to_string())
}

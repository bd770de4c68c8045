//! `ptx-lower lower`: the pass on a PTX file.

use std::path::PathBuf;

use anyhow::Result;
use ptx_lower::Rewriter;

use crate::{input, pass};

/// The command line of `lower`.
#[derive(clap::Args)]
pub struct Arguments {
    /// PTX with open calls; `-` is standard input
    #[arg(value_name = "IN.ptx")]
    input: PathBuf,
    #[command(flatten)]
    pass: pass::Arguments,
}

pub fn run(Arguments { input, pass }: Arguments) -> Result<()> {
    pass.run(Rewriter::new(), &input::read(&input)?, &input::name(&input))
}

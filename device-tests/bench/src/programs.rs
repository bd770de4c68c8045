//! Our front end: OpenCL C to PTX with open image calls, once for each source.

use std::sync::Arc;

use anyhow::Result;
use ptx_clang::{Compiled, Compiler, Options};

use crate::call::{Source, Text};
use crate::memo::Memo;

/// The programs compiled so far for one architecture.
pub struct Programs {
    compiler: Compiler,
    arch: String,
    compiled: Memo<Source, Compiled>,
}

impl Programs {
    pub fn new(arch: String) -> Result<Self> {
        Ok(Self {
            compiler: Compiler::from_env()?,
            arch,
            compiled: Memo::default(),
        })
    }

    pub fn get(&self, source: &Source) -> Result<Arc<Compiled>> {
        self.compiled.get(source.clone(), || {
            let text = match &source.text {
                Text::Embedded(text) => ptx_clang::Source::Text(text),
                Text::File(path) => ptx_clang::Source::File(path),
            };
            let options = Options {
                arch: self.arch.clone(),
                flags: source.options.clone(),
            };
            Ok(self.compiler.compile(text, &options)?)
        })
    }
}

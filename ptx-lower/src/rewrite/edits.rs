//! Puts the output's text together, as edits to the source.

use std::collections::BTreeSet;

use crate::emit::{Emitter, Helper};
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::syntax::Span;

/// Replacements of spans that do not overlap. Those at one place apply in the order given.
#[derive(Default)]
pub(super) struct Edits {
    list: Vec<(Span, String)>,
    bytes: usize,
}

impl Edits {
    pub fn replace(&mut self, span: Span, mut text: String) {
        text.shrink_to_fit();
        self.bytes += text.len();
        self.list.push((span, text));
    }

    pub fn check_size(&self) -> Result<(), Error> {
        let (what, limit) = ("bytes of output", limits::OUTPUT_BYTES);
        if self.bytes > limit {
            Err(Error::new(ErrorKind::Limit { what, limit }))
        } else {
            Ok(())
        }
    }

    /// The parts `kept` of the source, with the edits inside them.
    pub fn apply(mut self, source: &str, kept: &[Span]) -> String {
        self.list.sort_by_key(|(span, _)| (span.start, span.end));
        let copied = kept.iter().map(|part| part.len() + 1).sum::<usize>();
        // Edits of a part that is not kept make this too small, and the string then grows.
        let replaced = self.list.iter().map(|(span, _)| span.len()).sum();
        let mut text = String::with_capacity(self.bytes + copied.saturating_sub(replaced) + 1);
        for (index, part) in kept.iter().enumerate() {
            text.extend((index > 0).then_some('\n'));
            let first = self
                .list
                .partition_point(|(span, _)| span.start < part.start);
            let inside = self.list[first..]
                .iter_mut()
                .take_while(|(span, _)| span.end <= part.end);
            let mut done = part.start as usize;
            // The names of one declaration each ask for the same edit, which applies once.
            for (span, replacement) in inside {
                if let Some(between) = source.get(done..span.start as usize) {
                    text.extend([between, &std::mem::take(replacement)]);
                    done = span.end as usize;
                }
            }
            text.push_str(&source[done..part.end as usize]);
        }
        text
    }
}

/// All that turns a source into its output. It does not borrow the syntax.
pub(super) struct Changes {
    pub edits: Edits,
    /// What is kept of the source, in the order of the output.
    pub parts: Vec<Span>,
    /// The functions that lowered code calls. They are defined at `header_end`.
    pub helpers: BTreeSet<Helper>,
    pub emitter: Emitter,
    pub header_end: Span,
}

impl Changes {
    pub fn apply(mut self, source: &str) -> Result<String, Error> {
        for helper in self.helpers {
            let definition = self
                .emitter
                .define(helper)
                .map_err(|error| Error::new(ErrorKind::Emit(error)))?;
            self.edits
                .replace(self.header_end, format!("\n{definition}"));
        }
        let mut ptx = self.edits.apply(source, &self.parts);
        ptx.truncate(ptx.trim_end_matches('\n').len());
        ptx.push('\n');
        Ok(ptx)
    }
}

//! Resolves a function's names, as its blocks open and close.

use rustc_hash::FxHashMap;

use super::Declaration;

/// A register, parameter or variable of one function. Parameters come first, then results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct VariableId(pub u32);

impl VariableId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a name means: its declaration, and its variable unless it names a range of registers.
type Meaning = (u32, Option<VariableId>);

const RECENT: usize = 32;

#[derive(Default)]
pub(super) struct Scopes<'a> {
    pub declarations: Vec<Declaration<'a>>,
    /// Each variable's declaration.
    pub variables: Vec<u32>,
    /// Plain names, then the stems of ranges such as `%r<10>`.
    visible: [FxHashMap<&'a str, Meaning>; 2],
    /// How many declared names could be, or could make, a name that ends in a number: by whether
    /// they are ranges, and by whether they start with `%`. Most lookups in `visible` are then needless.
    numbered: [[u32; 2]; 2],
    /// Visible ranges that were used lately, by their stem's last byte.
    recent: [Option<u32>; RECENT],
    /// The members of ranges, which become variables on first use since a range may be huge.
    members: FxHashMap<(u32, u32), VariableId>,
    /// For each declaration, the one of its name that it shadows.
    shadowed: Vec<Option<Meaning>>,
    /// The declarations of the open blocks, and where each block's start.
    live: Vec<u32>,
    blocks: Vec<usize>,
}

impl<'a> Scopes<'a> {
    pub fn depth(&self) -> usize {
        self.blocks.len()
    }

    pub fn open(&mut self) {
        self.blocks.push(self.live.len());
    }

    pub fn close(&mut self) {
        let start = self.blocks.pop().unwrap_or_default();
        for index in self.live.drain(start..).rev() {
            let declaration = &self.declarations[index as usize];
            if declaration.count.is_some() {
                self.recent = [None; RECENT];
            }
            let names = &mut self.visible[usize::from(declaration.count.is_some())];
            match self.shadowed[index as usize] {
                Some(outer) => names.insert(declaration.name, outer),
                None => names.remove(declaration.name),
            };
        }
    }

    pub fn declare(&mut self, declaration: Declaration<'a>) {
        let index = self.declarations.len() as u32;
        let is_range = declaration.count.is_some();
        if let Some(count) = declaration.count {
            self.recent = [None; RECENT];
            if self.members.is_empty() {
                self.members.reserve(count.min(4096) as usize);
            }
        }
        if is_range || declaration.name.ends_with(|c: char| c.is_ascii_digit()) {
            self.numbered[usize::from(is_range)][usize::from(declaration.name.starts_with('%'))] +=
                1;
        }
        let variable = (!is_range).then(|| {
            self.variables.push(index);
            VariableId(self.variables.len() as u32 - 1)
        });
        self.shadowed
            .push(self.visible[usize::from(is_range)].insert(declaration.name, (index, variable)));
        self.live.push(index);
        self.declarations.push(declaration);
    }

    pub fn resolve(&mut self, name: &str) -> Option<VariableId> {
        // A component of a vector register, such as `v.x`, counts as the register.
        let (mut stem, mut end, mut number) = (0, 0, 0_u32);
        for byte in name.bytes().take_while(|&byte| byte != b'.') {
            end += 1;
            if byte.is_ascii_digit() {
                number = number
                    .saturating_mul(10)
                    .saturating_add((byte - b'0').into());
            } else {
                (stem, number) = (end, 0);
            }
        }
        let is_numbered = (1..end).contains(&stem);
        let [may_be_plain, may_be_member] = self
            .numbered
            .map(|counts| counts[usize::from(name.starts_with('%'))] > 0);
        let plain =
            (!is_numbered || may_be_plain).then(|| self.visible[0].get(&name[..end]).copied());
        let member = (is_numbered && may_be_member).then(|| self.member(&name[..stem], number));
        let plain = plain.flatten();
        match member.flatten() {
            Some(member) if plain.is_none_or(|(declaration, _)| declaration < member.0) => {
                Some(*self.members.entry(member).or_insert_with(|| {
                    self.variables.push(member.0);
                    VariableId(self.variables.len() as u32 - 1)
                }))
            }
            _ => plain?.1,
        }
    }

    /// The innermost range with this stem that holds the number, and the number.
    fn member(&mut self, stem: &str, number: u32) -> Option<(u32, u32)> {
        let recent = &mut self.recent[usize::from(stem.bytes().next_back()?) % RECENT];
        let has_stem = |index: u32| {
            self.declarations[index as usize]
                .name
                .bytes()
                .eq(stem.bytes())
        };
        if !recent.is_some_and(has_stem) {
            *recent = Some(self.visible[1].get(stem)?.0);
        }
        let mut index = (*recent)?;
        for _ in 0..=self.blocks.len() {
            if Some(number) < self.declarations[index as usize].count {
                return Some((index, number));
            }
            index = self.shadowed[index as usize]?.0;
        }
        None
    }
}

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

#[derive(Default)]
pub(super) struct Scopes<'a> {
    pub declarations: Vec<Declaration<'a>>,
    /// Each variable's declaration.
    pub variables: Vec<u32>,
    /// Plain names, then the stems of ranges such as `%r<10>`.
    visible: [FxHashMap<&'a str, Meaning>; 2],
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
        let name = &name[..name
            .bytes()
            .position(|byte| byte == b'.')
            .unwrap_or(name.len())];
        let plain = self.visible[0].get(name).copied();
        match self.member(name) {
            Some(member) if plain.is_none_or(|(declaration, _)| declaration < member.0) => {
                Some(*self.members.entry(member).or_insert_with(|| {
                    self.variables.push(member.0);
                    VariableId(self.variables.len() as u32 - 1)
                }))
            }
            _ => plain?.1,
        }
    }

    /// The innermost range that holds this name, and the name's number in it.
    fn member(&self, name: &str) -> Option<(u32, u32)> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = name[stem.len()..].parse().ok()?;
        let mut meaning = self.visible[1].get(stem).copied();
        for _ in 0..=self.blocks.len() {
            let index = meaning?.0;
            if Some(number) < self.declarations[index as usize].count {
                return Some((index, number));
            }
            meaning = self.shadowed[index as usize];
        }
        None
    }
}

//! Writes PTX modules whose built-in calls are still open, as a front end would.

use std::collections::BTreeMap;

use ptx_lower::Target;

/// A register or a constant to pass.
#[derive(Clone)]
pub enum Argument {
    B32(String),
    B64(String),
}

impl Argument {
    pub fn word(value: impl ToString) -> Self {
        Self::B32(value.to_string())
    }

    fn parts(&self) -> (u32, &str) {
        match self {
            Self::B32(value) => (32, value),
            Self::B64(value) => (64, value),
        }
    }
}

/// What a module must declare before its kernel.
#[derive(Default)]
pub struct Declarations(BTreeMap<String, String>);

impl Declarations {
    /// The text of a call whose 32-bit results go to the registers `results`.
    pub fn call(&mut self, name: &str, arguments: &[Argument], results: &[&str]) -> String {
        let (mut parameters, mut names, mut text) = (Vec::new(), Vec::new(), String::from("{\n"));
        for (index, (bits, value)) in arguments.iter().map(Argument::parts).enumerate() {
            let parameter = format!(".param .b{bits} a{index}");
            text += &format!("{parameter};\nst.param.b{bits} [a{index}], {value};\n");
            parameters.push(parameter);
            names.push(format!("a{index}"));
        }
        let (parameters, names) = (parameters.join(", "), names.join(", "));
        let result = format!(".param .align 4 .b8 result[{}]", 4 * results.len());
        if results.is_empty() {
            self.add(name, format!(".extern .func {name}({parameters});"));
            text += &format!("call {name}, ({names});\n");
        } else {
            self.add(
                name,
                format!(".extern .func ({result}) {name}({parameters});"),
            );
            text += &format!("{result};\ncall (result), {name}, ({names});\n");
        }
        for (index, register) in results.iter().enumerate() {
            text += &format!("ld.param.b32 {register}, [result+{}];\n", 4 * index);
        }
        text + "}\n"
    }

    /// Declares or defines the function `name`, once.
    pub fn add(&mut self, name: &str, text: String) {
        self.0.insert(name.to_owned(), text);
    }

    /// A whole module: these declarations, then `kernel`.
    pub fn module(self, target: Target, kernel: &str) -> String {
        let (major, minor) = target.ptx_version();
        let declarations = self.0.into_values().collect::<Vec<_>>().join("\n");
        format!(
            ".version {major}.{minor}\n.target {target}\n.address_size 64\n{declarations}\n{kernel}"
        )
    }
}

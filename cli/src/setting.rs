//! The text of `--arg`: which argument it names, and the bytes that it stands for.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail};
use ptx_lower::{Argument, ArgumentKind};
use ptx_sampler::Sampler;

/// `NAME=VALUE`, where NAME may be an index and VALUE may start with `TYPE:`.
#[derive(Clone, Debug)]
pub struct Setting {
    pub name: String,
    type_name: Option<String>,
    value: String,
}

/// What a setting means for one argument.
#[derive(Debug, PartialEq)]
pub enum Parsed {
    Sampler(Sampler),
    Value(Vec<u8>),
    Buffer(Vec<u8>),
    Local(u32),
}

impl FromStr for Setting {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, rest) = text.split_once('=').ok_or("expected NAME=VALUE")?;
        let (type_name, value) = match rest.split_once(':') {
            Some((type_name, value)) => (Some(type_name.trim().to_owned()), value),
            None => (None, rest),
        };
        Ok(Self {
            name: name.trim().to_owned(),
            type_name,
            value: value.trim().to_owned(),
        })
    }
}

impl Setting {
    pub fn parse(&self, argument: &Argument) -> Result<Parsed> {
        let type_name = self.type_name.as_deref().or(argument.type_name.as_deref());
        if argument.kind == ArgumentKind::Sampler || type_name == Some("sampler") {
            return Ok(Parsed::Sampler(self.value.parse()?));
        }
        if argument.kind == ArgumentKind::Local {
            return self
                .value
                .parse()
                .map(Parsed::Local)
                .context("expected a size in bytes");
        }
        let type_name = type_name.with_context(|| {
            format!(
                "PTX does not give its type, so write it as in `{}=float:{}`",
                self.name, self.value
            )
        })?;
        let is_pointer = type_name.ends_with('*')
            || matches!(argument.kind, ArgumentKind::Global | ArgumentKind::Constant);
        let vector = type_name.trim_end_matches(['*', ' ']);
        let scalar = vector.trim_end_matches(|c: char| c.is_ascii_digit());
        let mut numbers: Vec<_> = self
            .value
            .split(',')
            .map(|text| number(scalar, text.trim()))
            .collect::<Result<_>>()?;
        if is_pointer {
            return Ok(Parsed::Buffer(numbers.concat()));
        }

        let lanes = match &vector[scalar.len()..] {
            "" => 1,
            lanes @ ("2" | "3" | "4" | "8" | "16") => lanes.parse()?,
            _ => bail!("`{vector}` is not a vector type"),
        };
        if numbers.len() != 1 && numbers.len() != lanes {
            bail!("{} numbers do not make one {vector}", numbers.len());
        }
        // One number fills a vector, and three lanes take the room of four.
        numbers.resize(usize::next_power_of_two(lanes), numbers[0].clone());
        Ok(Parsed::Value(numbers.concat()))
    }
}

fn number(scalar: &str, text: &str) -> Result<Vec<u8>> {
    macro_rules! bytes {
        ($type:ty) => {
            text.parse::<$type>()
                .map(|number| number.to_le_bytes().to_vec())
                .map_err(|_| anyhow!("`{text}` is not a value of type {scalar}"))
        };
    }
    match scalar {
        "char" => bytes!(i8),
        "uchar" => bytes!(u8),
        "short" => bytes!(i16),
        "ushort" => bytes!(u16),
        "int" => bytes!(i32),
        "uint" => bytes!(u32),
        "long" => bytes!(i64),
        "ulong" => bytes!(u64),
        "float" => bytes!(f32),
        "double" => bytes!(f64),
        _ => {
            bail!("--arg takes OpenCL's integer and float types and their vectors, not `{scalar}`")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str, kind: ArgumentKind, type_name: Option<&str>) -> Result<Parsed> {
        let type_name = type_name.map(str::to_owned);
        let argument = Argument {
            name: None,
            type_name,
            kind,
            bytes: 4,
            align: 4,
            image_use: None,
        };
        text.parse::<Setting>().unwrap().parse(&argument)
    }

    fn value(text: &str, type_name: &str) -> Result<Parsed> {
        parse(text, ArgumentKind::Value, Some(type_name))
    }

    #[test]
    fn the_declared_type_decides_the_bytes() {
        assert_eq!(
            value("x=2", "float").unwrap(),
            Parsed::Value(vec![0, 0, 0, 0x40])
        );
        assert_eq!(
            value("x = -2", "short").unwrap(),
            Parsed::Value(vec![0xfe, 0xff])
        );
        assert_eq!(
            value("x=1, 2, 3", "uchar3").unwrap(),
            Parsed::Value(vec![1, 2, 3, 1])
        );
        assert_eq!(value("x=7", "uchar2").unwrap(), Parsed::Value(vec![7, 7]));
        let table = parse("x=1,2,3", ArgumentKind::Constant, Some("uchar*"));
        assert_eq!(table.unwrap(), Parsed::Buffer(vec![1, 2, 3]));
    }

    #[test]
    fn a_value_that_does_not_fit_is_refused() {
        for (text, type_name) in [
            ("x=2.5", "int"),
            ("x=256", "uchar"),
            ("x=1,2", "int4"),
            ("x=", "int"),
        ] {
            assert!(value(text, type_name).is_err(), "{text} as {type_name}");
        }
    }

    #[test]
    fn an_unknown_type_is_never_guessed() {
        assert!(parse("2=3", ArgumentKind::Value, None).is_err());
        assert_eq!(
            parse("2=uchar:3", ArgumentKind::Value, None).unwrap(),
            Parsed::Value(vec![3])
        );
    }
}

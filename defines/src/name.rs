//! How a constant is declared once and gets its number, names, printing and parsing.
//!
//! Public only so that `ptx-sampler` can declare its constants the same way.

use core::fmt;

#[cfg(feature = "serde")]
pub use serde;

/// Text that names no constant of the wanted type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownName {
    /// What was wanted, such as `"channel order"`.
    pub what: &'static str,
    /// The names that would have been accepted, without their prefix.
    pub expected: &'static [&'static str],
}

impl fmt::Display for UnknownName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown {}; expected one of", self.what)?;
        let mut separator = " ";
        for name in self.expected {
            write!(f, "{separator}{name}")?;
            separator = ", ";
        }
        Ok(())
    }
}

impl core::error::Error for UnknownName {}

/// A number that is no constant of the wanted type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{value} ({value:#X}) is not a defined {what}")]
pub struct UnknownValue {
    /// What was wanted, such as `"channel order"`.
    pub what: &'static str,
    /// The number that was given.
    pub value: i64,
}

/// Whether `text` is `name`, bare or after one of `prefixes`, in any letter case.
pub fn matches(text: &str, prefixes: &[&str], name: &str) -> bool {
    let text = text.trim();
    text.eq_ignore_ascii_case(name)
        || prefixes.iter().any(|prefix| {
            text.split_at_checked(prefix.len())
                .is_some_and(|(head, rest)| {
                    head.eq_ignore_ascii_case(prefix) && rest.eq_ignore_ascii_case(name)
                })
        })
}

/// Reads a value from the text that it prints as.
#[cfg(feature = "serde")]
pub fn deserialize<'de, T, D>(deserializer: D) -> Result<T, D::Error>
where
    T: core::str::FromStr<Err: fmt::Display>,
    D: serde::Deserializer<'de>,
{
    struct Text<T>(core::marker::PhantomData<T>);

    impl<T: core::str::FromStr<Err: fmt::Display>> serde::de::Visitor<'_> for Text<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a name")
        }

        fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
            text.parse()
                .map_err(|error| E::custom(format_args!("{text:?}: {error}")))
        }
    }

    deserializer.deserialize_str(Text(core::marker::PhantomData))
}

/// Implements serde's traits through `Display` and `FromStr`, if the calling crate's `serde`
/// feature is on.
#[doc(hidden)]
#[macro_export]
macro_rules! serde_as_text {
    ($type:ty) => {
        #[cfg(feature = "serde")]
        const _: () = {
            use $crate::name::serde::{Deserialize, Deserializer, Serialize, Serializer};

            impl Serialize for $type {
                fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    serializer.collect_str(self)
                }
            }

            impl<'de> Deserialize<'de> for $type {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    $crate::name::deserialize(deserializer)
                }
            }
        };
    };
}

/// Declares an enum of constants. A row is `Variant = value, "NAME" | "ALIAS", version;`.
/// The two prefixes are those of `{}` and `{:#}`.
#[doc(hidden)]
#[macro_export]
macro_rules! constants {
    (
        $(#[$meta:meta])*
        pub enum $type:ident: $repr:ident, $what:literal, [$prefix:literal, $host:literal] {
            $(
                $(#[$variant_meta:meta])*
                $variant:ident = $value:literal, $name:literal $(| $alias:literal)*
                $(, $since:ident)?;
            )+
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(num_enum::IntoPrimitive, num_enum::TryFromPrimitive)]
        #[num_enum(error_type(name = $crate::UnknownValue, constructor = $type::unknown))]
        #[repr($repr)]
        pub enum $type {
            $(
                #[doc = concat!("`", $prefix, $name, "`.")]
                $(#[$variant_meta])*
                $variant = $value,
            )+
        }

        impl $type {
            #[doc = concat!("Every ", $what, ".")]
            pub const ALL: [Self; [$($name),+].len()] = [$(Self::$variant),+];

            /// The constant's number.
            pub const fn value(self) -> $repr {
                self as $repr
            }

            /// The constant with this number: `try_from` for `const` code.
            pub const fn from_value(value: $repr) -> Option<Self> {
                match value {
                    $($value => Some(Self::$variant),)+
                    _ => None,
                }
            }

            /// The constant's name, without its prefix.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }

            fn unknown(value: $repr) -> $crate::UnknownValue {
                $crate::UnknownValue { what: $what, value: value.into() }
            }
        }

        $crate::constants!(@since $type $($($variant $since)?)+);

        impl core::fmt::Display for $type {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(match (self, f.alternate()) {
                    $(
                        (Self::$variant, false) => concat!($prefix, $name),
                        (Self::$variant, true) => concat!($host, $name),
                    )+
                })
            }
        }

        impl core::str::FromStr for $type {
            type Err = $crate::UnknownName;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                [$(($name, Self::$variant), $(($alias, Self::$variant),)*)+]
                    .into_iter()
                    .find(|(name, _)| $crate::name::matches(text, &[$prefix, $host], name))
                    .map(|(_, constant)| constant)
                    .ok_or($crate::UnknownName { what: $what, expected: &[$($name),+] })
            }
        }

        $crate::serde_as_text!($type);
    };
    (@since $type:ident) => {};
    (@since $type:ident $($variant:ident $since:ident)+) => {
        impl $type {
            /// The OpenCL version that introduced the constant.
            pub const fn since(self) -> $crate::Version {
                match self {
                    $(Self::$variant => $crate::Version::$since,)+
                }
            }
        }
    };
}

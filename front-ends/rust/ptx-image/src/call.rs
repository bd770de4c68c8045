//! Declares and calls the open functions, whose names are put together from parts.

/// Calls the function whose name is `ptxl_` and the parts, with the named variables.
macro_rules! call {
    ([$($part:expr),+] ($($argument:ident: $type:ty),*) -> $result:ty) => {{
        // The pass defines these for every value of their arguments.
        unsafe extern "C" {
            #[link_name = concat!("ptxl_", $($part),+)]
            safe fn operation($($argument: $type),*) -> $result;
        }
        operation($($argument),*)
    }};
}

/// Calls the function that gives a `$texel`. Its type goes between the two lists of parts.
/// `f32` in place of `$texel` is for depths, which have one component.
macro_rules! call_for {
    (f32, [$($head:expr),+] [$($tail:expr),*] $arguments:tt) => {
        call!([$($head,)+ "_f32" $(, $tail)*] $arguments -> f32)
    };
    (Depths, [$($head:expr),+] [$($tail:expr),*] $arguments:tt) => {
        call!([$($head,)+ "_f32" $(, $tail)*] $arguments -> crate::texel::Words).0.map(f32::from_bits)
    };
    ($texel:ident, [$($head:expr),+] [$($tail:expr),*] $arguments:tt) => {{
        use crate::texel::{HalfWords, Type, Words};
        $texel::from_words(match $texel::TYPE {
            Type::F32 => call!([$($head,)+ "_f32" $(, $tail)*] $arguments -> Words).0,
            Type::I32 => call!([$($head,)+ "_i32" $(, $tail)*] $arguments -> Words).0,
            Type::U32 => call!([$($head,)+ "_u32" $(, $tail)*] $arguments -> Words).0,
            Type::F16 => {
                let HalfWords([rg, ba]) = call!([$($head,)+ "_f16" $(, $tail)*] $arguments -> HalfWords);
                [rg, ba, 0, 0]
            }
        })
    }};
}

/// Calls the function that takes `$value`, a `$texel`, after the other arguments.
macro_rules! call_with {
    (f32, $value:ident, [$($head:expr),+] [$($tail:expr),*] ($($arguments:tt)*)) => {
        call!([$($head,)+ "_f32" $(, $tail)*] ($($arguments)*, $value: f32) -> ())
    };
    ($texel:ident, $value:ident, [$($head:expr),+] [$($tail:expr),*] ($($arguments:tt)*)) => {{
        use crate::texel::Type;
        let [a, b, c, d] = $value.to_words();
        match $texel::TYPE {
            Type::F32 => call!([$($head,)+ "_f32" $(, $tail)*] ($($arguments)*, a: u32, b: u32, c: u32, d: u32) -> ()),
            Type::I32 => call!([$($head,)+ "_i32" $(, $tail)*] ($($arguments)*, a: u32, b: u32, c: u32, d: u32) -> ()),
            Type::U32 => call!([$($head,)+ "_u32" $(, $tail)*] ($($arguments)*, a: u32, b: u32, c: u32, d: u32) -> ()),
            Type::F16 => call!([$($head,)+ "_f16" $(, $tail)*] ($($arguments)*, a: u32, b: u32) -> ()),
        }
    }};
}

/// The number of identifiers.
macro_rules! count {
    ($($name:ident)*) => { [$(stringify!($name)),*].len() };
}

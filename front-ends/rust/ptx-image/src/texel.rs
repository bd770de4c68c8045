//! The types that a texel is read as or written from.

/// The bits of an IEEE 754 half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Half(pub u16);

/// Red, green, blue and alpha, in a type that suits the image's format.
///
/// | Type | Formats |
/// |---|---|
/// | `[f32; 4]`, `[Half; 4]` | normalized, half and float |
/// | `[i32; 4]` | signed integer |
/// | `[u32; 4]` | unsigned integer |
pub trait Texel: InWords {}

impl<T: InWords> Texel for T {}

/// The part of a function's name that a texel decides.
pub enum Type {
    F32,
    I32,
    U32,
    F16,
}

/// How a texel crosses a call. Other crates cannot name this, which seals [`Texel`].
pub trait InWords: Copy {
    const TYPE: Type;
    fn from_words(words: [u32; 4]) -> Self;
    fn to_words(self) -> [u32; 4];
}

/// A returned texel.
#[repr(C)]
pub struct Words(pub [u32; 4]);

/// A returned texel of halves.
#[repr(C)]
pub struct HalfWords(pub [u32; 2]);

macro_rules! one_word_each {
    ($($component:ty: $type:ident),*) => {$(
        impl InWords for [$component; 4] {
            const TYPE: Type = Type::$type;

            #[inline(always)]
            fn from_words(words: [u32; 4]) -> Self {
                words.map(|word| <$component>::from_ne_bytes(word.to_ne_bytes()))
            }

            #[inline(always)]
            fn to_words(self) -> [u32; 4] {
                self.map(|component| u32::from_ne_bytes(component.to_ne_bytes()))
            }
        }
    )*};
}

one_word_each!(f32: F32, i32: I32, u32: U32);

impl InWords for [Half; 4] {
    const TYPE: Type = Type::F16;

    #[inline(always)]
    fn from_words([rg, ba, ..]: [u32; 4]) -> Self {
        [rg, rg >> 16, ba, ba >> 16].map(|word| Half(word as u16))
    }

    #[inline(always)]
    fn to_words(self) -> [u32; 4] {
        let [r, g, b, a] = self.map(|half| u32::from(half.0));
        [r | g << 16, b | a << 16, 0, 0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_pack_with_the_first_in_the_low_bits() {
        let texel = [0x3C00, 0x8001, 0xFFFF, 0].map(Half);
        assert_eq!(texel.to_words(), [0x8001_3C00, 0x0000_FFFF, 0, 0]);
        assert_eq!(<[Half; 4]>::from_words(texel.to_words()), texel);
    }
}

//! Seeded inputs for tests: texels, colours and coordinates, weighted towards the hard ones.

mod coords;
mod texels;

pub use coords::{Reach, float_coord, gradients, int_coord, level, level_of_detail, write};
pub use texels::{Fill, colour, every_code, image, reference};

fn pick<T: Copy>(rng: &mut fastrand::Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

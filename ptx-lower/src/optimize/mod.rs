//! Runs several work-items in one thread.

use crate::error::ErrorKind;
use crate::manifest::{Tile, Tiling};
use crate::rewrite::writer::Writer;

pub(crate) enum Interior {}

impl Interior {
    pub fn notes(&self) -> Vec<String> {
        match *self {}
    }

    pub fn tiling(&self) -> &Tiling {
        match *self {}
    }

    pub fn write(&self, _: &mut Writer<'_>) -> Result<(), ErrorKind> {
        match *self {}
    }
}

pub(crate) fn tile(
    _: &mut Writer<'_>,
    _: usize,
    _: Option<Tile>,
) -> Result<Interior, &'static str> {
    Err("no tile shape is available")
}

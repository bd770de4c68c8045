//! The record through which a kernel sees an image.

//! Recognises the functions that the pass lowers.

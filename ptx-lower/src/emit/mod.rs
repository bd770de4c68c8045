//! Lowers one typed operation at a time.

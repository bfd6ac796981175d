//! The scanners against the parsers.

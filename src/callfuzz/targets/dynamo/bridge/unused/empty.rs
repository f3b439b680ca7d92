//! Stands in for a crate that is named as a dependency and never used.

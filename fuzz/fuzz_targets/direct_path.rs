//! Rust values straight to and from records, against the way through a graph.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(direct_path);

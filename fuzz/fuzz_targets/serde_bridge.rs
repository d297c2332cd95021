//! Rust types and pointers through the serde bridge.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(serde_bridge);

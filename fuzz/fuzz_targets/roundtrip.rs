//! Graphs with sharing and cycles, however reads and writes are split.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(roundtrip);
